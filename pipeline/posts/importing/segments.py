"""Division of the posts into time ranges, with digests by which an append recognises the unchanged ones."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ...engine.step import build_cache_key


@dataclass(frozen=True)
class SegmentPlan:
    """Consecutive non-empty time ranges of the posts."""

    #: The start time of each segment but the first.
    boundaries: pl.Series
    #: The segment of each post.
    segment_indices: pl.Series
    #: The row number of each segment's first post.
    offsets: list[int]
    #: Equal digests imply equal rows.
    digests: list[str]

    def find_segments(self, times: pl.Series) -> pl.Series:
        """Return the index of the segment that contains each of `times`."""
        return self.boundaries.search_sorted(times, "right")


def hash_batch_rows(batches: Sequence[pl.LazyFrame], batch_keys: Sequence[str]) -> pl.Series:
    """Return a hash of each row's batch key and index, which identifies its content without reading it."""
    return pl.concat(
        pl.int_range(batch.select(pl.len()).collect().item(), dtype=pl.UInt64, eager=True)
        ^ int.from_bytes(hashlib.sha256(key.encode()).digest()[:7]) << 7
        for batch, key in zip(batches, batch_keys, strict=True)
    ).hash()


def plan_segments(
    posts: pl.DataFrame, parents: pl.DataFrame, shared_inputs: Sequence[pl.DataFrame], segment_size: int
) -> SegmentPlan:
    """Divide `posts` (`time`, and the hashes `content` and `parent`) into segments of about `segment_size` posts.

    A digest covers the segment's offset, its posts' content, the rows of `parents` (`parent`, `found`) that they refer
    to, and all rows of `shared_inputs`.
    """
    times = posts["time"].sort()
    boundaries = times.gather_every(segment_size).unique(maintain_order=True)[1:]
    posts = posts.select("content", "parent", segment=boundaries.search_sorted(posts["time"], "right"))
    parent_hashes = parents.select(pl.col("parent").hash(), parent_content=parents.hash_rows())
    parent_sums = posts.select("segment", "parent").drop_nulls().join(parent_hashes, on="parent").group_by("segment")
    # Sums wrap around, and do not depend on the order of the rows.
    segments = (
        posts.group_by("segment")
        .agg(pl.len(), pl.sum("content"))
        .join(parent_sums.agg(pl.sum("parent_content")), on="segment", how="left")
        .sort("segment")
        .select("len", "content", "parent_content", offset=pl.col("len").cum_sum() - pl.col("len"))
    )
    shared_sums = [table.hash_rows().sum() for table in shared_inputs]
    digests = [build_cache_key("segment", shared_sums, row) for row in segments.rows()]
    return SegmentPlan(boundaries, posts["segment"], segments["offset"].to_list(), digests)
