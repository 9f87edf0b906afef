"""Detects a time column that holds when each post was collected instead of when it was published."""

from datetime import timedelta

import polars as pl

#: The time in a post id is accurate to about two minutes.
_TOLERANCE = timedelta(minutes=10)
_MAX_CRAWL_DELAY = timedelta(days=90)
_MIN_ROW_COUNT = 3


def find_crawl_time_tables(rows: pl.DataFrame) -> pl.Series:
    """Return each `table` whose `time` follows `by_id`, the time in `id`, by a delay that varies from post to post.

    A constant or whole-hour delay is a time zone error. Ids that precede no plausible crawl are not Weibo's, and an id
    that recurs with many times belongs to the post that the rows comment on.
    """
    rows = rows.select("table", "time", "has_clock", "by_id", "id").drop_nulls()
    time, id_time = pl.col("time"), pl.col("by_id")
    delay = time - id_time
    is_zone_error = (delay < timedelta(hours=17)) & ((delay.dt.total_seconds() + 150) % 3600 <= 300)
    tables = rows.group_by("table").agg(pl.len(), delayed_share=((delay > _TOLERANCE) & ~is_zone_error).mean())
    tables = tables.filter(pl.col("len") >= _MIN_ROW_COUNT, pl.col("delayed_share") > 0.5)
    if tables.is_empty():
        return tables["table"]
    latest_time = pl.when("has_clock").then(time).otherwise(time + timedelta(days=1))
    is_clustered = _compute_interdecile_range(time) * 4 < _compute_interdecile_range(id_time)
    is_crawl_time = (
        ((latest_time > id_time - _TOLERANCE).mean() >= 0.98)
        & (pl.col("id").n_unique() > 0.8 * pl.struct("id", "time").n_unique())
        & (_compute_interdecile_range(id_time) > _TOLERANCE.total_seconds())
        & (_compute_interdecile_range(delay) > _TOLERANCE.total_seconds())
        & (is_clustered | (delay.median() < _MAX_CRAWL_DELAY))
    )
    rows = rows.join(tables, on="table", how="semi")
    return rows.group_by("table").agg(is_crawl_time=is_crawl_time).filter("is_crawl_time")["table"]


def _compute_interdecile_range(values: pl.Expr) -> pl.Expr:
    """The range of the middle 80% of microsecond `values`, in seconds."""
    seconds = values.cast(pl.Int64) / 1_000_000
    return seconds.quantile(0.9) - seconds.quantile(0.1)
