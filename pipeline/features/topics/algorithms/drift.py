"""Detection of a change in the posts that a stored fit no longer describes."""

import numpy as np
import polars as pl

from ....text.corpus import Corpus

SAMPLE_SIZE = 20_000
#: The fit is replaced when the number of counted posts has grown or shrunk by this factor.
MAX_SIZE_RATIO = 1.5
#: A word is emerging when its share of posts is this many times its share at the time of the fit.
MIN_EMERGING_RATIO, MIN_EMERGING_POST_COUNT = 4, 8
#: The fit is replaced when this share of posts has two or more emerging words.
MAX_EMERGING_POST_SHARE = 0.05


def _sample_counted_posts(corpus: Corpus, counted_mask: pl.Series) -> Corpus:
    rows = counted_mask.arg_true()
    return corpus.select_posts(rows.gather_every(max(1, len(rows) // SAMPLE_SIZE)))


def compute_word_shares(corpus: Corpus, counted_mask: pl.Series) -> pl.DataFrame:
    """Return (word, share): the share of counted posts that contain each word, estimated from a sample."""
    sample = _sample_counted_posts(corpus, counted_mask)
    shares = corpus.vocabulary.select("word", share=sample.count_posts_per_word() / len(sample))
    return shares.filter(pl.col("share") > 0)


def has_drifted(corpus: Corpus, counted_mask: pl.Series, fitted_shares: pl.DataFrame, fitted_post_count: int) -> bool:
    """Return whether the counted posts differ in number or subject from those that gave `fitted_shares`."""
    if not 1 / MAX_SIZE_RATIO < counted_mask.sum() / fitted_post_count < MAX_SIZE_RATIO:
        return True
    sample = _sample_counted_posts(corpus, counted_mask)
    shares = corpus.vocabulary.select("word").join(fitted_shares, on="word", how="left", maintain_order="left")["share"]
    expected_counts = shares.fill_null(0).to_numpy() * len(sample)
    thresholds = np.maximum(MIN_EMERGING_RATIO * expected_counts, MIN_EMERGING_POST_COUNT)
    emerging_words = sample.select_words(np.flatnonzero(sample.count_posts_per_word() >= thresholds)).table["words"]
    return (emerging_words.list.n_unique() >= 2).sum() >= MAX_EMERGING_POST_SHARE * len(sample)
