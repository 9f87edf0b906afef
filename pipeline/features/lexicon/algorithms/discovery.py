"""Suggesting words for an event's lexicon, with polarity by SO-PMI (Turney and Littman, 2003).

SO-PMI(w) = Σ PMI(w, positive seed) − Σ PMI(w, negative seed), counted over posts. Here
PMI = log2((together + 1) / (expected + 1)): adding one pulls a rare pair toward no association, where the plain
formula would give minus infinity.
"""

import re

import polars as pl

from ....core.errors import InsufficientDataError
from ....text.lexicon import LEXICON_SCHEMA, STRENGTHS, load_base_lexicon, load_default_seeds
from ....text.lexicon_scoring import extract_sentiment_terms
from ....text.segmenting import get_tokenizer, load_stop_words, normalize_texts
from ....text.sentence_vectors import embed_words, normalize_vectors
from ..settings import DiscoverySettings
from .new_words import FUNCTION_CHARACTER_AFFIX, find_new_words

Seeds = tuple[tuple[str, str], ...]

SAMPLE_SIZE = 40_000
#: Minimum number of posts with a seed word for estimating polarity.
MIN_SEED_POST_COUNT = 20
#: Minimum z-score of a word's positive share against the positive share of all posts.
MIN_Z = 2.5
_MAX_CANDIDATE_COUNT = 1_500
_SEED_STRENGTH = 5
#: jieba's tags for names, things, times, places and numbers.
_SUBJECT_TAGS = ("n", "vn", "t", "s", "f", "m", "q", "r", "j", "eng", "b")
#: Pronouns, numbers, measures, prepositions, conjunctions, particles and directions.
_GRAMMAR_TAGS = ("r", "m", "q", "p", "c", "u", "f")
#: 出行 co-occurs with worry in a storm but is neutral, so a common word's embedding must agree in polarity.
_MIN_SEMANTIC_POLARITY = 0.12
_DEGREE_ADVERBS = "很|太|真|好|超|挺|非常|特别|这么|那么|有点"


def find_seed_occurrences(texts: pl.Series, seeds: Seeds) -> pl.DataFrame:
    """Return `post, seed, value` (signed strength) per seed occurrence, excluding negated ones (不喜欢)."""
    sign_by_seed = {word.lower(): sign for pair in seeds for word, sign in zip(pair, (1, -1), strict=True)}
    strength_by_word = dict(
        load_base_lexicon().filter(role="feeling").select("word", pl.col("value").abs()).iter_rows()
    )
    rows = [
        (word, "feeling", sign * strength_by_word.get(word, _SEED_STRENGTH), None, "seed")
        for word, sign in sign_by_seed.items()
    ]
    lexicon = pl.concat(
        [pl.DataFrame(rows, LEXICON_SCHEMA, orient="row"), load_base_lexicon().filter(pl.col("role") != "feeling")]
    )
    matches = extract_sentiment_terms(texts, lexicon).filter(pl.col("score") * pl.col("value") > 0)
    return matches.select("post", "value", seed="word").unique()


def compute_so_pmi(occurrences: pl.DataFrame, seed_occurrences: pl.DataFrame, post_count: int) -> pl.DataFrame:
    """Return `posts, so_pmi, with_positive, with_negative, z, strength` per word of `occurrences` (`post, word`).

    `strength` is the mean strength of the seeds with the word's polarity, weighted by their positive PMI with it.
    """
    seeds = seed_occurrences.group_by("seed", "value").agg(seed_posts=pl.len())
    cooccurrences = occurrences.join(seed_occurrences, on="post").group_by("word", "seed").agg(together=pl.len())
    pairs = (
        occurrences.group_by("word")
        .agg(posts=pl.len())
        .join(seeds, how="cross")
        .join(cooccurrences, on=["word", "seed"], how="left")
    )
    count, value, pmi = pl.col("together").fill_null(0), pl.col("value"), pl.col("pmi")
    expected = pl.col("posts").cast(pl.Float64) * pl.col("seed_posts") / post_count
    orientation = (value.sign() * pmi).sum()
    seed_weight = pmi.clip(lower_bound=0) * (value * orientation > 0)
    words = (
        pairs.with_columns(pmi=((count + 1) / (expected + 1)).log(2))
        .group_by("word")
        .agg(
            pl.first("posts"),
            so_pmi=orientation,
            with_positive=count.filter(value > 0).sum(),
            with_negative=count.filter(value < 0).sum(),
            strength=((seed_weight * value.abs()).sum() / seed_weight.sum()).fill_nan(STRENGTHS[0]),
        )
    )
    positive_share = ((seed_occurrences["value"] > 0).sum() + 1) / (seed_occurrences.height + 2)
    cooccurrence_count = pl.col("with_positive") + pl.col("with_negative")
    z = (pl.col("with_positive") - cooccurrence_count * positive_share) / (
        cooccurrence_count * positive_share * (1 - positive_share)
    ).sqrt()
    return words.with_columns(z=z.fill_nan(0))


def _filter_unknown_words(ngrams: pl.Series, dictionary: tuple[str, ...]) -> list[str]:
    """Return the `ngrams` that are neither dictionary words nor grammatical fragments (真的很, 件事)."""
    jieba = get_tokenizer(dictionary)
    return [
        ngram
        for ngram in ngrams
        if not jieba.has_word(ngram)
        and not any(
            tag.startswith(_GRAMMAR_TAGS) or (len(token) > 1 and token in load_stop_words())
            for token, tag in jieba.tag(ngram, False)
        )
    ]


def _compute_semantic_polarity(words: pl.Series, seeds: Seeds, dictionary: tuple[str, ...]) -> pl.Series:
    """Return each word's cosine to the positive seeds minus that to the negative seeds; null for a neologism."""
    positive, negative = (
        normalize_vectors(embed_words(list(seed_words))[0].sum(0)) for seed_words in zip(*seeds, strict=True)
    )
    neologism_mask = pl.Series([min(map(len, get_tokenizer(dictionary).cut(word, False))) == 1 for word in words])
    return pl.Series(embed_words(words.to_list())[0] @ (positive - negative)).set(neologism_mask, None)


def _find_subject_words(words: pl.Series, texts: pl.Series, dictionary: tuple[str, ...]) -> list[str]:
    """Return the nouns and names, except those used as adjectives after degree adverbs (太坑, 很离谱)."""
    nouns = [word for word in words if get_tokenizer(dictionary).tag(word)[-1][1].startswith(_SUBJECT_TAGS)]
    if not nouns:
        return []
    degree_phrases = [f"{degree}{word}" for word in nouns for degree in _DEGREE_ADVERBS.split("|")]
    degree_counts = (
        texts.str.extract_many(degree_phrases)
        .explode()
        .str.replace(f"^(?:{_DEGREE_ADVERBS})", "")
        .value_counts(name="n")
    )
    total_counts = texts.str.extract_many(nouns, overlapping=True).explode().value_counts(name="all")
    adjectival_nouns = degree_counts.join(total_counts, on=texts.name).filter(
        pl.col("n") >= 2, pl.col("n") >= pl.col("all") / 5
    )
    return sorted(set(nouns) - set(adjectival_nouns[texts.name]))


def sample_opinion_texts(posts: pl.LazyFrame) -> pl.Series:
    """Return `own_text` for a systematic sample of counted, deduplicated opinions.

    News is excluded, since its sentiment would bias every word.
    """
    opinions = posts.filter(pl.col("counted"), pl.col("kind") == "opinion", pl.col("row") == pl.col("copy_group"))
    rows = opinions.select("row").collect()["row"]
    sampled_rows = rows.gather_every(len(rows) // SAMPLE_SIZE + 1)
    return posts.filter(pl.col("row").is_in(sampled_rows.implode())).select("own_text").collect()["own_text"]


def select_candidate_keywords(
    ranked_keywords: pl.Series, vocabulary: pl.DataFrame, excluded_words: tuple[str, ...]
) -> list[str]:
    """Return the TF-IDF and TextRank keywords, then the other vocabulary words by descending frequency."""
    words = pl.concat([ranked_keywords, vocabulary.filter(~pl.col("search_word"))["word"]]).unique(maintain_order=True)
    return words.filter(~words.is_in(excluded_words)).head(_MAX_CANDIDATE_COUNT).to_list()


def _collect_candidates(
    texts: pl.Series, keywords: list[str], seeds: Seeds, min_count: int, dictionary: tuple[str, ...]
) -> dict[str, str]:
    """Map each candidate to its origin. Words containing a seed or sentiment word already have a polarity."""
    unknown_words = _filter_unknown_words(find_new_words(texts, min_count)["word"], dictionary)[:_MAX_CANDIDATE_COUNT]
    valid_keywords = [
        word
        for word in keywords
        if get_tokenizer(dictionary).has_word(word) or not re.search(FUNCTION_CHARACTER_AFFIX, word)
    ]
    origins = dict.fromkeys(valid_keywords, "keyword") | dict.fromkeys(unknown_words, "new")
    sentiment_words = load_base_lexicon().filter(pl.col("role") == "feeling", pl.col("word").str.len_chars() > 1)[
        "word"
    ]
    words = pl.Series(list(origins), dtype=pl.String)
    excluded_mask = words.str.contains_any([*sentiment_words, *(seed for pair in seeds for seed in pair)])
    excluded_mask |= words.is_in([*load_base_lexicon()["word"], *load_stop_words()])
    return {word: origins[word] for word in words.filter(~excluded_mask)}


def suggest_words(
    texts: pl.Series, keywords: list[str], settings: DiscoverySettings, dictionary: tuple[str, ...] = ()
) -> pl.DataFrame:
    """Return candidates with the columns of `compute_so_pmi`, `origin` (new or keyword), `verdict`, `value` and
    `example`.

    `verdict` is positive, negative, subject or unclear; only the first two have a non-zero `value`. `example` is
    one of `texts` that contains the word.
    """
    seeds, min_count, original_texts = settings.seeds or load_default_seeds(), settings.min_posts, texts
    texts = normalize_texts(texts).str.replace_all(r"#[^#\n]{1,40}#", " ")
    seed_occurrences = find_seed_occurrences(texts, seeds)
    if seed_occurrences["post"].n_unique() < MIN_SEED_POST_COUNT or seed_occurrences["value"].sign().n_unique() < 2:
        raise InsufficientDataError(
            "voices.lexicon.too_little", posts=seed_occurrences["post"].n_unique(), least=MIN_SEED_POST_COUNT
        )
    origins = _collect_candidates(texts, keywords, seeds, min_count, dictionary)
    words = pl.Series(list(origins), dtype=pl.String)
    occurrences = texts.str.extract_many(words.implode(), overlapping=True).to_frame("word").with_row_index("post")
    occurrences = occurrences.explode("word").unique().filter(pl.len().over("word") >= min_count)
    if occurrences.is_empty():
        raise InsufficientDataError("voices.lexicon.no_candidates", least=min_count)
    word, z, orientation = pl.col("word"), pl.col("z"), pl.col("so_pmi")
    verdict = (
        pl.when(word.is_in(_find_subject_words(occurrences["word"].unique(), texts, dictionary)))
        .then(pl.lit("subject"))
        .when((z.abs() < MIN_Z) | (z * orientation <= 0) | (pl.col("leaning") * z.sign() < _MIN_SEMANTIC_POLARITY))
        .then(pl.lit("unclear"))
        .otherwise(pl.when(z > 0).then(pl.lit("positive")).otherwise(pl.lit("negative")))
    )
    rounded_strength = (pl.col("strength") / 2).floor().clip(0, 4) * 2 + 1
    lengths = texts.str.len_chars()
    examples = occurrences.with_columns(distance=(lengths.gather(occurrences["post"]).cast(pl.Int64) - 25).abs()).sort(
        "distance", "post"
    )
    orientations = compute_so_pmi(occurrences, seed_occurrences, len(texts))
    return (
        orientations.with_columns(leaning=_compute_semantic_polarity(orientations["word"], seeds, dictionary))
        .with_columns(origin=word.replace_strict(origins), verdict=verdict)
        .with_columns(
            value=(rounded_strength * z.sign() * pl.col("verdict").is_in(["positive", "negative"])).cast(pl.Int8)
        )
        .join(examples.group_by("word").agg(example=pl.first("post")), on="word")
        .with_columns(example=pl.lit(original_texts).gather("example"))
        .drop("leaning")
        .sort(z.abs(), "word", descending=True)
    )
