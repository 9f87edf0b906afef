"""Counts and lists of the posts that are not counted."""

import polars as pl

from ...core.label_values import EXCLUSION_REASONS
from ...posts.schema import POSTS_STEP, RELEVANCE_STEP
from ...storage.results import Results


def count_exclusions(results: Results) -> dict[str, int]:
    """Return the number of posts per exclusion reason, in the order of `EXCLUSION_REASONS`, omitting zeros."""
    reasons = results[POSTS_STEP].scan_table("posts", ["exclusion_reason"])
    counts = dict(reasons.group_by("exclusion_reason").len().collect().rows())
    return {reason: counts[reason] for reason in EXCLUSION_REASONS if reason in counts}


def list_copy_groups(results: Results, reason: str | None, limit: int, words: str = "") -> pl.DataFrame:
    """Return the first `row` and the `post_count` of at most `limit` groups of near-copies excluded for `reason`.

    Large groups come first, then the least certain. If `reason` is None, return the counted posts that are most likely
    off-topic. A post must contain each of the space-separated `words`.
    """
    logit, columns = pl.col("off_topic_logit"), ["row", "copy_group", "exclusion_reason", *(["text"] if words else [])]
    posts = pl.concat(
        [results[POSTS_STEP].scan_table("posts", columns), results[RELEVANCE_STEP].scan_table("logits")],
        how="horizontal",
    )
    groups = (
        posts.filter(
            pl.col("exclusion_reason").eq_missing(reason),
            *(pl.col("text").str.contains(f"(?i){pl.escape_regex(word)}") for word in words.split()),
        )
        .group_by("copy_group")
        .agg(pl.col("row").min(), logit.mean(), post_count=pl.len())
    )
    order = (pl.col("post_count"), -logit) if reason else (logit, pl.col("post_count"))
    return groups.sort(*order, "row", descending=[True, True, False]).head(limit).select("row", "post_count").collect()
