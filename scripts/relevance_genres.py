"""Fit the relevance model's event-independent n-gram weights by naive Bayes, and its sentence vectors' whitening."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from string import ascii_lowercase

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from pipeline.features.relevance.algorithms.ngrams import (
    BUCKET_COUNT,
    TEXT_COLUMNS,
    UNIGRAM_BUCKET_COUNT,
    PostNgrams,
    count_ngrams,
)
from pipeline.features.relevance.algorithms.refinement import prepare_texts
from pipeline.features.relevance.algorithms.weights import PROMOTION_GENRES
from pipeline.text.static_encoder import encode_texts

_GENRE_SMOOTHING, _POLARITY_SMOOTHING = 0.8, 5.0
_UNIGRAM_SCALE = 0.7


def compute_background_shares(posts: pl.DataFrame) -> np.ndarray:
    """Return the smoothed share of `posts` that contain each bucket."""
    post_counts = np.bincount(PostNgrams.from_posts(posts).merge_parts().indices, minlength=BUCKET_COUNT)
    return ((post_counts + 0.3) / posts.height).astype(np.float32)


def fit_whitening(posts: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean sentence vector of `posts` and their regularised whitening matrix."""
    vectors = encode_texts(prepare_texts(posts)["content"])
    variances, directions = np.linalg.eigh(np.cov(vectors.T))
    return vectors.mean(axis=0), (directions / np.sqrt(variances + variances.mean() / 2)).astype(np.float32)


def _compute_log_ratios(
    presence: csr_array, positives: np.ndarray, negatives: np.ndarray, smoothing: float
) -> np.ndarray:
    """Return the log-ratio of each bucket's frequency in two classes, given as a weight per row of `presence`."""
    positive_counts, negative_counts = presence.T @ positives, presence.T @ negatives
    scale = np.sqrt(negative_counts.sum() / positive_counts.sum())
    ratios = np.log((positive_counts * scale + smoothing) / (negative_counts / scale + smoothing))
    # With weights on letters and digits, English text and lists of suspended routes would be classified as spam.
    ratios[count_ngrams(pl.Series(map("".join, product(ascii_lowercase + "0", repeat=2)))).indices] = 0
    ratios[:UNIGRAM_BUCKET_COUNT] *= _UNIGRAM_SCALE
    return np.asarray(ratios)


@dataclass(frozen=True)
class GenreCorpus:
    """Labelled texts with the n-grams of their content, and of their content and hashtags."""

    labels: pl.DataFrame
    content_presence: csr_array
    whole_presence: csr_array

    @classmethod
    def from_tables(cls, tables: Iterable[pl.DataFrame]) -> "GenreCorpus":
        """Count the n-grams of `tables`, which have `relevance` and `weight`, and may have `polarity` and `fold`."""
        columns = pl.selectors.by_name(*TEXT_COLUMNS, "relevance", "weight", "polarity", "fold", require_all=False)
        posts = pl.concat((table.select(columns) for table in tables), how="diagonal_relaxed")
        ngrams = PostNgrams.from_posts(posts)
        return cls(posts.drop(TEXT_COLUMNS), ngrams.merge_parts(False).sign(), ngrams.merge_parts().sign())

    def fit_weights(self, held_out_fold: int | None) -> np.ndarray:
        """Return weights with shape (bucket, `GENRE_COLUMNS`), fitted without the texts of `held_out_fold`."""
        labels = self.labels
        is_included = (
            labels["fold"] != held_out_fold if held_out_fold is not None else labels["weight"] > 0
        ).fill_null(True)

        def select_weights(*genres: str) -> np.ndarray:
            return (labels["weight"] * (is_included & labels["relevance"].is_in(genres))).to_numpy()

        plain_weights = select_weights("on_topic", "other_subject")
        columns = [
            _compute_log_ratios(self.whole_presence, select_weights(genre), plain_weights, _GENRE_SMOOTHING)
            for genre in PROMOTION_GENRES
        ]
        off_topic_weights = select_weights(*PROMOTION_GENRES, "rider", "other_subject")
        columns.append(
            _compute_log_ratios(self.content_presence, off_topic_weights, select_weights("on_topic"), _GENRE_SMOOTHING)
        )
        is_negative = labels["polarity"] == "negative"
        negatives, others = (
            (mask & is_included).fill_null(False).to_numpy() * 1.0 for mask in (is_negative, ~is_negative)
        )
        columns.append(_compute_log_ratios(self.content_presence, negatives, others, _POLARITY_SMOOTHING))
        table = np.column_stack(columns).astype(np.float32)
        # Rows without a substantial weight are dropped, which keeps the stored table small.
        return table * (np.abs(table).max(axis=1, keepdims=True) >= 0.25)
