"""Words that no dictionary holds yet, found from the texts alone.

A run of two to four characters is a word when its parts occur together far more often than by chance (cohesion, the
least PMI over its splits) and when many different characters stand on either side of it (branching entropy; Jin and
Tanaka-Ishii, 2006).
"""

import polars as pl

MAX_NGRAM_LENGTH = 4
MIN_COHESION = 5.0
MIN_ENTROPY = 1.2
_BOUNDARY = " "
#: A word seldom begins or ends with one of these.
_FUNCTION_CHARACTER = "[的了是在和与就都也还又我你他她这那吗呢吧啊呀着把被个不有一很]"
FUNCTION_CHARACTER_AFFIX = f"^{_FUNCTION_CHARACTER}|{_FUNCTION_CHARACTER}$"


def _compute_branching_entropy(ngrams: pl.DataFrame, side: str) -> pl.DataFrame:
    """Return each word's entropy on `side`, in nats. Each punctuation mark counts as a distinct neighbour."""
    count, total = pl.col("len"), pl.col("len").sum()
    surprisal = pl.when(pl.col(side) == _BOUNDARY).then(total.log()).otherwise((total / count).log())
    return ngrams.group_by("word", side).len().group_by("word").agg((count / total * surprisal).sum().alias(side))


def find_new_words(texts: pl.Series, min_count: int) -> pl.DataFrame:
    """Return `word, count, cohesion` (bits) and `entropy` per word-like n-gram with at least `min_count` occurrences.

    Dictionary words are included.
    """
    stream = (
        texts.str.replace_all(r"\P{Han}+", _BOUNDARY).str.join(_BOUNDARY).str.split("").explode().to_frame("letter")
    )
    character, word = pl.col("letter"), pl.col("word")
    stream = stream.with_columns(word=character, left=character.shift(fill_value=_BOUNDARY))
    character_count = (stream["letter"] != _BOUNDARY).sum()
    active_ngrams = stream.with_row_index("at").filter(character != _BOUNDARY).drop("letter")
    characters = stream["letter"].extend_constant(_BOUNDARY, MAX_NGRAM_LENGTH)
    counts, candidate_tables = [], []
    for length in range(1, MAX_NGRAM_LENGTH + 1):
        active_ngrams = active_ngrams.filter(pl.len().over("word") >= min_count)
        active_ngrams = active_ngrams.with_columns(right=characters.gather(active_ngrams["at"] + length))
        counts.append(active_ngrams.group_by("word").agg(count=pl.len()))
        if length > 1:
            candidate_tables.append(
                counts[-1]
                .join(_compute_branching_entropy(active_ngrams, "left"), on="word")
                .join(_compute_branching_entropy(active_ngrams, "right"), on="word")
            )
        active_ngrams = active_ngrams.filter(pl.col("right") != _BOUNDARY).with_columns(word=word + pl.col("right"))
    ngram_counts = pl.concat(counts)

    def get_frequency(part: pl.Expr) -> pl.Expr:
        return part.replace_strict(ngram_counts["word"], ngram_counts["count"], default=None, return_dtype=pl.Float64)

    max_split_product = pl.max_horizontal(
        get_frequency(word.str.head(split_index)) * get_frequency(word.str.slice(split_index))
        for split_index in range(1, MAX_NGRAM_LENGTH)
    )
    return (
        pl.concat(candidate_tables)
        .select(
            "word",
            "count",
            cohesion=(pl.col("count") / max_split_product * character_count).log(2),
            entropy=pl.min_horizontal("left", "right"),
        )
        .filter(pl.col("cohesion") >= MIN_COHESION, pl.col("entropy") >= MIN_ENTROPY)
        .filter(~word.str.contains(FUNCTION_CHARACTER_AFFIX))
        .sort("count", "word", descending=True)
    )
