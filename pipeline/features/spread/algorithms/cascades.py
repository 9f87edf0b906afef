"""The size, depth, speed and sentiment by depth of each tree."""

import polars as pl

from ..schema import DETAILED_CASCADE_COUNT, MAX_DISPLAY_DEPTH, NEGATIVE_THRESHOLD


def describe_cascades(trees: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Return the table `cascades`, numbered from 1 by descending size, and `members` and `depths` of the largest.

    `size` counts reposts and replies, not the original, whose depth is 0. `half_hours` is the time from the original
    (or, if the export lacks it, the first repost) until half of them had come. `row` is the original, or the earliest
    repost with words. Shares of negative posts are among those with an opinion of their own.
    """
    negative_share = (pl.col("opinion") < NEGATIVE_THRESHOLD).mean()
    origins = trees.with_row_index("at").filter(depth=0).select("time", "account_type", root="root", origin="row")
    reposts = trees.filter(pl.col("depth") > 0)
    cascades = (
        reposts.group_by("root")
        .agg(
            size=pl.len(),
            depth=pl.col("depth").max(),
            half=pl.col("time").gather((pl.len() - 1) // 2).first(),
            worded=pl.col("row").filter(pl.col("opinion").is_not_null()).first(),
            earliest=pl.col("row").first(),
            negative=negative_share,
        )
        .join(origins, on="root")
        .sort("size", "root", descending=[True, False])
        .with_row_index("cascade", offset=1)
        .with_columns(
            half_hours=((pl.col("half") - pl.col("time")).dt.total_seconds() / 3600).clip(0),
            row=pl.coalesce("origin", "worded", "earliest"),
            has_origin=pl.col("origin").is_not_null(),
        )
    )
    members = trees.drop_nulls("row").join(cascades.head(DETAILED_CASCADE_COUNT).select("root", "cascade"), on="root")
    depth_groups = members.group_by("cascade", pl.col("depth").clip(0, MAX_DISPLAY_DEPTH))
    return {
        "cascades": cascades.drop("root", "half", "worded", "earliest", "origin"),
        "members": members.select("cascade", "row", "time").sort("row"),
        "depths": depth_groups.agg(posts=pl.len(), opinions=pl.col("opinion").count(), negative=negative_share).sort(
            "cascade", "depth"
        ),
    }
