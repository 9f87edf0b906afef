"""Detection of an event's out-of-dictionary names (温比亚, 胖东来), which the segmenter would split.

They are replaced by placeholder tokens before segmentation. Unlike a changed dictionary, this invalidates the cached
segmentation of only those posts that contain a name.
"""

import zlib
from collections.abc import Mapping

import polars as pl

from .conditional_rewrite import transform_matching
from .segmenting import get_tokenizer, load_stop_words, normalize_texts

SAMPLE_SIZE, MAX_TEXT_LENGTH = 4_000, 200
MAX_TOKEN_COUNT, MAX_WORD_LENGTH = 4, 5
#: Minimum number of distinct neighbours on one side and on the other, so that a copied sentence yields no word.
MIN_NEIGHBOUR_COUNTS = (5, 3)
#: At every token boundary, the word has this share of the rarer part's and of the commoner part's occurrences.
MIN_RARER_PART_SHARE, MIN_COMMONER_PART_SHARE = 0.7, 0.1
#: A candidate is a fragment if this share of its occurrences continues with the same single character.
MAX_CONTINUATION_SHARE = 0.7
#: The share of the occurrences that must lie on token boundaries (卫河 does not in 保卫河南).
MIN_ALIGNED_SHARE = 0.8
#: Characters that adjoin a word for grammatical reasons.
_FUNCTION_CHARACTERS = (
    "的地得了着过吗呢吧啊呀嘛么哦哈啦我你他她它这那哪是有在就都也还又才再不没很太真最更和与及或但会能要想个些到给把被让对从"
    "为说看来去上下里内中后前时等请已将而以跟像转自向好多一两几各每"
)


def _count_token_ngrams(text: str, dictionary: tuple[str, ...]) -> pl.DataFrame:
    """Return each n-gram of Han tokens that occurs often enough, with its `count` and neighbour statistics."""
    # Without the hidden Markov model, an unknown name is split in the same way in every context.
    tokens = get_tokenizer(dictionary).cut(text, False)
    token = pl.col("token")
    token_id, ngram = pl.col("token_id"), pl.col("ngram")
    table = pl.DataFrame({"token": tokens}, {"token": pl.String}).with_columns(
        token_id=token.cast(pl.Categorical(pl.Categories.random())).to_physical(),
        ngram=pl.when(token.str.contains(r"^\p{Han}+$")).then(token),
        is_affix=token.str.contains(rf"^[\p{{Han}}--[{_FUNCTION_CHARACTERS}]]$"),
    )
    affix_id, statistics = pl.when("is_affix").then(token_id), []
    for size in range(1, MAX_TOKEN_COUNT + 1):
        table = table.with_columns(ngram=pl.when(pl.len().over("ngram") >= max(MIN_NEIGHBOUR_COUNTS)).then(ngram))
        occurrences = table.select(
            ngram,
            left=token_id.shift(1),
            right=token_id.shift(-size),
            left_affix=affix_id.shift(1),
            right_affix=affix_id.shift(-size),
        ).drop_nulls("ngram")
        statistics.append(
            occurrences.group_by("ngram").agg(
                pl.len().alias("count"),
                pl.col("left", "right").n_unique(),
                pl.col("left_affix", "right_affix").drop_nulls().unique_counts().max().fill_null(0),
            )
        )
        # An n-gram is frequent only if both of its shorter n-grams are.
        table = table.with_columns(ngram=pl.when(ngram.shift(-1).is_not_null()).then(ngram) + " " + token.shift(-size))
    return pl.concat(statistics)


def _is_cohesive(tokens: list[str], count_by_ngram: Mapping[str, int]) -> bool:
    count = count_by_ngram[" ".join(tokens)]
    part_counts = (
        sorted(count_by_ngram[" ".join(part)] for part in (tokens[:index], tokens[index:]))
        for index in range(1, len(tokens))
    )
    return all(
        count >= MIN_RARER_PART_SHARE * rarer and count >= MIN_COMMONER_PART_SHARE * commoner
        for rarer, commoner in part_counts
    )


def find_unknown_words(texts: pl.Series, dictionary: tuple[str, ...] = ()) -> list[str]:
    """Return the cohesive token sequences with a single-character token that occur in varied contexts in a sample of
    `texts`. None overlaps a word of `dictionary`.
    """
    sample = texts.gather_every(max(1, len(texts) // SAMPLE_SIZE)).unique(maintain_order=True)
    sample_text = "。".join(normalize_texts(sample.str.head(MAX_TEXT_LENGTH)))
    ngrams = _count_token_ngrams(sample_text, dictionary)
    count_by_ngram = dict(ngrams.select("ngram", "count").rows())
    ngram = pl.col("ngram")
    candidates = ngrams.filter(
        ngram.str.contains(r"^. | . | .$"),
        ~ngram.str.contains(f"(?:^| )[{_FUNCTION_CHARACTERS}](?: |$)"),
        ngram.str.replace_all(" ", "").str.len_chars() <= MAX_WORD_LENGTH,
        pl.max_horizontal("left", "right") >= max(MIN_NEIGHBOUR_COUNTS),
        pl.min_horizontal("left", "right") >= min(MIN_NEIGHBOUR_COUNTS),
        pl.max_horizontal("left_affix", "right_affix") < MAX_CONTINUATION_SHARE * pl.col("count"),
    )["ngram"].str.split(" ")
    words = [
        word
        for tokens in candidates.to_list()
        if _is_cohesive(tokens, count_by_ngram)
        and load_stop_words().isdisjoint([word := "".join(tokens), *(part for part in tokens if len(part) > 1)])
        and count_by_ngram[" ".join(tokens)] >= MIN_ALIGNED_SHARE * sample_text.count(word)
    ]
    return sorted(word for word in words if not any(word in entry or entry in word for entry in dictionary))


def build_placeholders(words: list[str]) -> dict[str, str]:
    """Return `words` by their placeholders: alphanumeric tokens that the segmenter keeps whole."""
    return {f"qx{zlib.crc32(word.encode())}": word for word in words}


def insert_placeholders(texts: pl.Series, word_by_placeholder: Mapping[str, str]) -> pl.Series:
    """Replace each word of `word_by_placeholder` in `texts` by its placeholder, longest words first."""
    entries = sorted(word_by_placeholder.items(), key=lambda entry: -len(entry[1]))
    if not entries:
        return texts
    # Links, mentions and emoticons are removed first, since a placeholder inside one would break its pattern.
    return transform_matching(
        texts,
        "|".join(word for _, word in entries),
        lambda matching_texts: normalize_texts(matching_texts).str.replace_many(
            [word for _, word in entries], [f" {placeholder} " for placeholder, _ in entries], leftmost=True
        ),
    )
