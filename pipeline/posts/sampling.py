"""Bounded samples of posts."""

import polars as pl


def sample_rows(posts: pl.LazyFrame, sample_size: int) -> pl.Series:
    """Return the ascending `row` of at most `sample_size` of `posts`.

    They are chosen by the hash of their `id`, so an append replaces few of them.
    """
    return posts.select("row", key=pl.col("id").hash()).bottom_k(sample_size, by=["key", "row"]).collect()["row"].sort()
