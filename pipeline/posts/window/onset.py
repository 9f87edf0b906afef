"""Detection of leading posts that match a search word but predate the event."""

from collections.abc import Callable, Sequence

import polars as pl

from ...text.segmenting import extract_content_words, normalize_texts

#: Returns the text, with any quoted text, of each of the given rows.
TextReader = Callable[[Sequence[int]], pl.Series]

#: Leading days are candidates while their total is at most this share of the window's posts, and this many posts.
MAX_LEADING_SHARE, MAX_LEADING_POST_COUNT = 0.03, 5_000
_SAMPLE_SIZE = 400
#: The signature is the sample's most frequent words: at most this many, each in at least this share of the posts.
_MAX_SIGNATURE_SIZE, _MIN_WORD_SHARE = 20, 0.05
#: A post with this many distinct signature words is about the event. A search word alone matches any subject.
_MIN_EVENT_WORD_COUNT = 3
#: If a smaller share of the sample has `_MIN_EVENT_WORD_COUNT` words, as in comments, their absence is no evidence.
_MIN_EVENT_POST_SHARE = 0.3
#: A day is retained if at least this share of its posts is one word short of `_MIN_EVENT_WORD_COUNT`.
_MIN_PARTIAL_MATCH_SHARE = 1 / 3
#: The onset is the first post with `_MIN_ONSET_WORD_COUNT` signature words that starts a run of `_ONSET_RUN_LENGTH`
#: posts in which most have as many. At least half of the sample must have as many too.
_MIN_ONSET_WORD_COUNT, _ONSET_RUN_LENGTH = 2, 5


def _find_signature_words(texts: pl.Series) -> list[str]:
    words = extract_content_words(texts).list.unique().explode().drop_nulls().cast(pl.String).rename("word")
    frequent_words = words.value_counts().filter(pl.col("count") >= _MIN_WORD_SHARE * len(texts))
    return frequent_words.sort("count", "word", descending=True)["word"].head(_MAX_SIGNATURE_SIZE).to_list()


def _count_signature_words(texts: pl.Series, signature_words: list[str]) -> pl.Series:
    return normalize_texts(texts).str.extract_many(signature_words, leftmost=True).list.n_unique()


def find_onset_index(leading_texts: pl.Series, sample: pl.Series) -> int:
    """Return the index at which `leading_texts` start to use the frequent words of `sample`; 0 if undetermined."""
    sample = sample.gather_every(1 + len(sample) // _SAMPLE_SIZE)
    if not (signature_words := _find_signature_words(sample)):
        return 0
    sample_matches, matches = (
        _count_signature_words(texts, signature_words) >= _MIN_ONSET_WORD_COUNT for texts in (sample, leading_texts)
    )
    if 2 * sample_matches.sum() < len(sample):
        return 0
    run_counts = matches.cast(pl.Int32).rolling_sum(_ONSET_RUN_LENGTH).shift(1 - _ONSET_RUN_LENGTH)
    return int((matches & (2 * run_counts > _ONSET_RUN_LENGTH)).fill_null(False).arg_max() or 0)


def count_background_days(post_counts: pl.Series, first_row: int, read_texts: TextReader) -> int:
    """Return the number of leading days on which no post has the event's signature words.

    `post_counts` has the number of posts on each day of the window, whose first post is at `first_row`.
    """
    total_count = int(post_counts.sum())
    max_count = min(MAX_LEADING_SHARE * total_count, MAX_LEADING_POST_COUNT)
    candidate_counts = post_counts.filter(post_counts.cum_sum() <= max_count)
    if candidate_counts.is_empty():
        return 0
    sample = read_texts(range(first_row, first_row + total_count, 1 + total_count // _SAMPLE_SIZE))
    if not (signature_words := _find_signature_words(sample)):
        return 0
    event_post_count = (_count_signature_words(sample, signature_words) >= _MIN_EVENT_WORD_COUNT).sum()
    if event_post_count < _MIN_EVENT_POST_SHARE * len(sample):
        return 0
    leading_texts = read_texts(range(first_row, first_row + int(candidate_counts.sum())))
    word_counts = _count_signature_words(leading_texts, signature_words)
    for day_index, (end, post_count) in enumerate(zip(candidate_counts.cum_sum(), candidate_counts, strict=True)):
        missing_counts = _MIN_EVENT_WORD_COUNT - word_counts[end - post_count : end].cast(pl.Int32)
        if (missing_counts <= 0).any() or (missing_counts == 1).sum() >= _MIN_PARTIAL_MATCH_SHARE * post_count:
            return day_index
    return len(candidate_counts)
