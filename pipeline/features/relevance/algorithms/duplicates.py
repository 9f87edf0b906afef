"""Groups of posts with the same content, which get one decision."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...sentiment.algorithms.linear import FloatArray

#: Whether a scored post forwards no text.
IS_ORIGINAL = pl.col("content_length") == pl.col("body_length")


@dataclass(frozen=True)
class ContentGroups:
    """A partition of the posts: `first_rows` has the first post of each group, and `indices` each post's group."""

    first_rows: NDArray[np.int64]
    indices: NDArray[np.int64]
    sizes: NDArray[np.int64]
    #: The number of posts in each group that forward nothing: the times that its text was written or pasted.
    original_counts: NDArray[np.int64]

    @classmethod
    def from_scores(cls, scores: pl.DataFrame) -> "ContentGroups":
        """Group `scores` by `content_hash`, and merge the groups of near-copies."""
        body_length, copy_group = pl.col("body_length"), pl.col("copy_group")
        # A `copy_group` ignores the forwarded text and includes the hashtags, so it may join different contents.
        is_mostly_body = IS_ORIGINAL & (body_length > 2 * pl.col("hashtag_length"))
        key = (
            pl.when(is_mostly_body, is_mostly_body.gather(copy_group))
            .then(pl.col("content_hash").gather(copy_group))
            .otherwise("content_hash")
        )
        first_row_by_post = scores.select("row", key=key).select(pl.col("row").min().over("key"))["row"].to_numpy()
        is_first = first_row_by_post == np.arange(scores.height)
        indices = (is_first.cumsum() - 1)[first_row_by_post]
        sizes, original_indices = np.bincount(indices), indices[scores.select(IS_ORIGINAL).to_series().to_numpy()]
        return cls(np.flatnonzero(is_first), indices, sizes, np.bincount(original_indices, minlength=len(sizes)))

    def compute_means(self, values: NDArray[np.generic]) -> FloatArray:
        """Return the mean of the per-post `values` in each group."""
        return (np.bincount(self.indices, values.astype(np.float64)) / self.sizes).astype(np.float32)
