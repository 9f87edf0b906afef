"""Vocabulary construction, with collocations (鸿星 + 尔克, 地铁 + 五号线) merged into phrases.

Pairs are scored by normalised pointwise mutual information (Bouma, 2009). A pair also needs varied
neighbours (accessor variety; Feng et al., 2004), so a frequently copied sentence yields no phrases.
"""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from .corpus import Corpus, Ids, build_list_series, count_document_frequencies, filter_offsets, flatten_lists
from .segmenting import WORD_DTYPE, normalize_texts

SAMPLE_SIZE = 20_000
MIN_NEIGHBOUR_COUNT = 4
MIN_NPMI = 0.55
MAX_PHRASE_LENGTH = 7
#: A pair with this share of both words' occurrences is one name, even if the words are search words.
MIN_EXCLUSIVE_SHARE = 0.9
#: A word in this share of the posts is assumed to be the export's search term, and is not discriminative.
MIN_SEARCH_WORD_SHARE = 0.3
MIN_SEARCH_WORD_POST_COUNT = 20
_BATCH_SIZE = 20_000


def _is_search_word(post_count: pl.Expr, total_post_count: int) -> pl.Expr:
    return post_count >= max(MIN_SEARCH_WORD_SHARE * total_post_count, MIN_SEARCH_WORD_POST_COUNT)


def _mark_search_words(
    vocabulary: pl.DataFrame, total_post_count: int, retained_words: tuple[str, ...]
) -> pl.DataFrame:
    """Mark the search words, and the words that are one of them with a character added (大暴雨, 河南省)."""
    word = pl.col("word")
    is_eligible = ~word.is_in([retained_word.lower() for retained_word in retained_words])
    search_words = vocabulary.filter(is_eligible, _is_search_word(pl.col("posts"), total_post_count))["word"].implode()
    variants = (word, word.str.head(-1), word.str.tail(-1))
    return vocabulary.with_columns(
        search_word=is_eligible & pl.any_horizontal(variant.is_in(search_words) for variant in variants)
    )


def find_phrases(words: pl.Series, texts: pl.Series) -> pl.DataFrame:
    """Return the (`first`, `second`) pairs of adjacent content words that form contiguous collocations."""
    tokens = pl.DataFrame({"first": words}).with_row_index("post").explode("first").drop_nulls()
    word, post = pl.col("first"), pl.col("post")
    counts = tokens.group_by("first").agg(count=pl.len(), posts=post.n_unique())

    def get_neighbour(offset: int) -> pl.Expr:
        return pl.when(post.shift(-offset) == post).then(word.shift(-offset))

    pairs = tokens.with_columns(second=get_neighbour(1), before=get_neighbour(-1), after=get_neighbour(2)).drop_nulls(
        "second"
    )
    observed_probability = pl.col("together") / tokens.height
    expected_probability = pl.col("count") / tokens.height * pl.col("count_right") / tokens.height
    phrase_text = word.cast(pl.String) + pl.col("second").cast(pl.String)
    candidates = (
        pairs.filter(pl.len().over("first", "second") >= MIN_NEIGHBOUR_COUNT, word != pl.col("second"))
        .group_by("first", "second")
        .agg("post", together=pl.len(), variety=pl.min_horizontal(pl.col("before", "after").n_unique()))
        .join(counts, on="first")
        .join(counts, left_on="second", right_on="first")
        .filter(
            pl.col("variety") >= MIN_NEIGHBOUR_COUNT,
            ~_is_search_word(pl.max_horizontal("posts", "posts_right"), len(words))
            | (pl.col("together") >= MIN_EXCLUSIVE_SHARE * pl.max_horizontal("count", "count_right")),
            (observed_probability / expected_probability).log() / -observed_probability.log() >= MIN_NPMI,
            phrase_text.str.len_bytes() <= 3 * MAX_PHRASE_LENGTH,
        )
        .explode("post")
    )
    # Content words can be neighbours across a comma or a dropped word; a phrase is written with nothing between.
    # One multi-pattern search per text keeps memory linear; a copy of the text per candidate would be quadratic.
    candidates = candidates.with_columns(phrase=phrase_text)
    matches = normalize_texts(texts).str.extract_many(candidates["phrase"].unique().implode(), overlapping=True)
    occurrences = matches.to_frame("phrase").with_row_index("post").explode("phrase").unique()
    return (
        candidates.join(occurrences.with_columns(is_contiguous=True), on=["post", "phrase"], how="left")
        .group_by("first", "second")
        .agg(written=pl.col("is_contiguous").is_not_null().mean())
        .filter(pl.col("written") >= 0.8)
        .select(pl.col("first", "second").cast(pl.String))
        .sort("first", "second")
    )


def _join_pairs(
    values: Ids, offsets: Ids, first_ids: Ids, second_ids: Ids, phrase_ids: Ids, vocabulary_size: int
) -> tuple[Ids, Ids]:
    """Replace each pair of ids by its phrase's id. Of overlapping pairs the leftmost wins."""
    first_word_mask, second_word_mask = np.zeros(vocabulary_size, bool), np.zeros(vocabulary_size, bool)
    first_word_mask[first_ids], second_word_mask[second_ids] = True, True
    candidate_mask = first_word_mask[values[:-1]] & second_word_mask[values[1:]]
    candidate_mask[offsets[(offsets > 0) & (offsets < len(values))] - 1] = False
    indices = np.flatnonzero(candidate_mask)
    phrase_keys = first_ids.astype(np.int64) * vocabulary_size + second_ids
    order = np.argsort(phrase_keys)
    pair_keys = values[indices].astype(np.int64) * vocabulary_size + values[indices + 1]
    match_mask = np.isin(pair_keys, phrase_keys)
    indices, matched_ids = (
        indices[match_mask],
        phrase_ids[order[np.searchsorted(phrase_keys[order], pair_keys[match_mask])]],
    )
    match_indices = np.arange(len(indices))
    run_start = np.maximum.accumulate(np.where(np.diff(indices, prepend=-2) > 1, match_indices, 0))
    non_overlapping_mask = (match_indices - run_start) % 2 == 0
    values[indices[non_overlapping_mask]] = matched_ids[non_overlapping_mask]
    retained_mask = np.ones(len(values), bool)
    retained_mask[indices[non_overlapping_mask] + 1] = False
    return values[retained_mask], filter_offsets(offsets, retained_mask)


def get_sample_stride(post_count: int) -> int:
    """Return the distance between the rows from which phrases are learned."""
    return max(1, post_count // SAMPLE_SIZE)


def _build_placeholder_series(word_by_placeholder: Mapping[str, str]) -> tuple[pl.Series, pl.Series]:
    """Return the placeholders and their words as categories."""
    return (
        pl.Series(list(word_by_placeholder), dtype=WORD_DTYPE),
        pl.Series(list(word_by_placeholder.values()), dtype=WORD_DTYPE),
    )


def learn_phrases(words: pl.Series, texts: pl.Series, word_by_placeholder: Mapping[str, str]) -> pl.DataFrame:
    """Return `find_phrases` of `texts` and their `words`, in which placeholders are first restored."""
    return find_phrases(words.list.eval(pl.element().replace(*_build_placeholder_series(word_by_placeholder))), texts)


def encode_corpus(
    words: pl.Series, phrases: pl.DataFrame, word_by_placeholder: Mapping[str, str], retained_words: tuple[str, ...]
) -> Corpus:
    """Encode the content `words` of all posts as ids, restoring the tokens in `word_by_placeholder` to their words
    and merging `phrases`. `retained_words` are never marked as search words.
    """
    placeholders, restored_words = _build_placeholder_series(word_by_placeholder)
    first_ids, second_ids, phrase_ids = (
        column.cast(WORD_DTYPE).to_physical().to_numpy()
        for column in (phrases["first"], phrases["second"], phrases["first"] + phrases["second"])
    )
    categories = WORD_DTYPE.categories.to_series()
    restored_ids = np.arange(len(categories), dtype=np.uint32)
    restored_ids[placeholders.to_physical().to_numpy()] = restored_words.to_physical().to_numpy()
    batches = [
        _join_pairs(restored_ids[values], offsets, first_ids, second_ids, phrase_ids, len(categories))
        for start in range(0, max(1, len(words)), _BATCH_SIZE)
        for values, offsets in [flatten_lists(words.slice(start, _BATCH_SIZE))]
    ]
    post_counts = sum(count_document_frequencies(values, offsets, len(categories)) for values, offsets in batches)
    return _sort_vocabulary(batches, pl.DataFrame({"word": categories, "posts": post_counts}), retained_words)


def _sort_vocabulary(
    batches: Iterable[tuple[Ids, Ids]], vocabulary: pl.DataFrame, retained_words: tuple[str, ...]
) -> Corpus:
    """Return the corpus of `batches` (values, offsets), whose values are rows of `vocabulary` (word, posts)."""
    ids = np.zeros(vocabulary.height, np.uint32)
    vocabulary = vocabulary.with_row_index("code").filter(pl.col("posts") > 0)
    vocabulary = vocabulary.sort("posts", "word", descending=[True, False])
    ids[vocabulary["code"].to_numpy()] = np.arange(vocabulary.height)
    # The ids are rewritten in place where possible, which avoids another copy of all tokens.
    words = pl.concat(
        build_list_series(ids.take(values, out=values if values.flags.writeable else None), offsets)
        for values, offsets in batches
    )
    post_count = int((words.list.len() > 0).sum())
    return Corpus(words.to_frame(), _mark_search_words(vocabulary.drop("code"), post_count, retained_words))


def build_corpus(
    words: pl.Series,
    sampled_texts: pl.Series,
    retained_words: tuple[str, ...] = (),
    word_by_placeholder: Mapping[str, str] | None = None,
) -> Corpus:
    """Return `encode_corpus` with the phrases of `sampled_texts`, the texts at the stride of `get_sample_stride`."""
    word_by_placeholder = word_by_placeholder or {}
    phrases = learn_phrases(words.gather_every(get_sample_stride(len(words))), sampled_texts, word_by_placeholder)
    return encode_corpus(words, phrases, word_by_placeholder, retained_words)


def update_corpus(previous: Corpus, previous_rows: Ids, added: Corpus, retained_words: tuple[str, ...]) -> Corpus:
    """Return the corpus that has the post of `previous` at each of the distinct `previous_rows`, and the next post
    of `added` at each -1. Only the words of added and removed posts are counted.
    """
    is_added, is_removed = previous_rows < 0, np.ones(len(previous), bool)
    is_removed[previous_rows[~is_added]] = False
    removed_counts = previous.select_posts(np.flatnonzero(is_removed)).count_posts_per_word()
    counts = pl.concat([previous.vocabulary.with_columns(pl.col("posts") - removed_counts), added.vocabulary])
    # The words of `previous` keep their ids.
    vocabulary = counts.group_by("word", maintain_order=True).agg(pl.sum("posts"))
    id_mapping = added.vocabulary.join(vocabulary.with_row_index(), on="word", maintain_order="left")["index"]
    values, offsets = flatten_lists(added.table["words"])
    words = pl.concat([previous.table["words"], build_list_series(id_mapping.to_numpy()[values], offsets)])
    rows = np.where(is_added, len(previous) + np.cumsum(is_added) - 1, previous_rows)

    def select_lists(batch_rows: Ids) -> pl.Series:
        is_range = (np.diff(batch_rows) == 1).all()
        return words.slice(batch_rows[0], len(batch_rows)) if is_range else words.gather(batch_rows)

    batches = map(select_lists, np.split(rows, range(_BATCH_SIZE, len(rows), _BATCH_SIZE)))
    return _sort_vocabulary(map(flatten_lists, batches), vocabulary, retained_words)
