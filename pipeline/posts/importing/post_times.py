"""The time of each row's post, from its written time and its id. Every table is judged on its own rows."""

from collections.abc import Callable
from datetime import datetime

import polars as pl

from ...core.errors import UserError
from ...core.schema import TIME_DTYPE
from ...storage.readers.times import NAIVE, convert_to_china_time, has_unordered_dates, parse_times, resolve_times
from . import ids
from .crawl_times import find_crawl_time_tables
from .settings import ImportSettings

#: The fields that `resolve_post_times` reads, where a table has them.
TIME_FIELDS = ("time", "clock", "crawled")


def parse_reference_time(settings: ImportSettings) -> datetime | None:
    """Return `settings.crawled_at` as a naive China time, or None if unset. Raise `UserError` if it is invalid."""
    if not settings.crawled_at:
        return None
    time = parse_times(pl.Series([settings.crawled_at]), settings.year, settings.date_order).item()
    if time is None:
        raise UserError("ingest.error.bad_crawled_at", value=settings.crawled_at)
    return time.replace(tzinfo=None)


def resolve_post_times(cells: pl.DataFrame, settings: ImportSettings, is_comment: bool) -> pl.DataFrame:
    """Resolve the times of `cells`, correcting them from `id` where the ids prove to encode their table's times.

    `cells` has `table`, `id` and any of `TIME_FIELDS`.
    """
    has_several_tables = cells["table"].min() != cells["table"].max()

    def compute_per_table(aggregate: pl.Expr) -> pl.Expr:
        return aggregate.over("table") if has_several_tables else aggregate

    table = _parse_written_times(cells, settings, has_several_tables)
    time, has_clock, by_id, day = pl.col("time"), pl.col("has_clock"), pl.col("by_id"), pl.duration(days=1)
    table = table.with_columns(is_midnight=time == time.dt.truncate("1d"), lag=(time - by_id).dt.total_seconds())
    is_midnight, lag, are_ids_reliable = pl.col("is_midnight"), pl.col("lag"), pl.col("are_ids_reliable")
    # A spreadsheet or a database writes a bare date as 00:00.
    lacks_clock = compute_per_table(is_midnight.mean().fill_null(0) > 0.9)
    table = table.with_columns(
        has_clock=has_clock & ~(is_midnight & lacks_clock),
        are_ids_reliable=compute_per_table((lag.abs() < 2 * 86_400).mean().fill_null(1) > 0.8),
    )
    lag_hours = (lag / 3600).round()
    is_whole_hour_lag = lag_hours.abs().is_between(1, 16) & ((lag - lag_hours * 3600).abs() <= 150)
    table = table.with_columns(moved=(has_clock & ~pl.col("derived") & is_whole_hour_lag).fill_null(False))
    if table["moved"].any():
        # One stray row may agree by chance; a wrong zone shows in many.
        row_count = pl.col("moved").sum().over("table", lag_hours)
        is_frequent = (row_count >= 3) & (row_count > compute_per_table((lag.abs() > 150).sum()) / 10)
        table = table.with_columns(moved=pl.col("moved") & is_frequent)
    clipped_id_time = by_id.clip(time, time + day - pl.duration(seconds=1))
    is_clock_inferred = (~has_clock & ((clipped_id_time - by_id).abs() < pl.duration(minutes=5))).fill_null(False)
    is_clock_inferred &= are_ids_reliable
    is_time_inferred = time.is_null() & pl.col("is_blank") & by_id.is_not_null() & are_ids_reliable
    times = table.select(
        "needs",
        "crawled",
        "moved",
        time=pl.when(is_time_inferred).then(by_id).when(is_clock_inferred).then(clipped_id_time)
        .when("moved").then(time - pl.duration(hours=lag_hours.cast(pl.Int64)))
        .when(has_clock).then(time).otherwise(time + pl.duration(hours=12)),
        has_clock=has_clock | is_clock_inferred | is_time_inferred,
        derived=pl.col("derived") | is_clock_inferred | is_time_inferred,
        replaced=False,
    )  # fmt: skip
    if not is_comment and len(crawl_time_tables := find_crawl_time_tables(table)):
        is_replaced = pl.lit(table["table"].is_in(crawl_time_tables.implode()))
        times = times.with_columns(
            crawled=pl.coalesce("crawled", pl.when(is_replaced).then(convert_to_china_time(table["time"]))),
            time=pl.when(is_replaced).then(table["by_id"]).otherwise(time),
            has_clock=has_clock | is_replaced,
            derived=pl.col("derived") & ~is_replaced,
            moved=pl.col("moved") & ~is_replaced,
            replaced=is_replaced,
        )
    return times.with_columns(time=convert_to_china_time(times["time"]))


def _parse_written_times(cells: pl.DataFrame, settings: ImportSettings, has_several_tables: bool) -> pl.DataFrame:
    def parse_column(column: str, parse: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        # The order of day and month is the only property of a table that parsing depends on.
        is_order_inferred = has_several_tables and has_unordered_dates(cells[column])
        return pl.concat(map(parse, cells.partition_by("table") if is_order_inferred else [cells]))

    def parse_post_times(rows: pl.DataFrame) -> pl.DataFrame:
        naive_crawl_times = rows["crawled"].dt.replace_time_zone(None).cast(NAIVE)
        return resolve_times(rows["time"], rows["by_id"], naive_crawl_times, settings.year, settings.date_order, saved)

    saved = parse_reference_time(settings)
    if "time" not in cells.columns:
        cells = cells.with_columns(time=pl.lit(None, pl.String))
    if "clock" in cells.columns:
        date = pl.col("time").str.replace(r"[ T]0?0:00(?::00)?$", "")
        cells = cells.with_columns(time=pl.coalesce(date + " " + pl.col("clock"), date))
    crawled = (
        parse_column("crawled", lambda rows: parse_times(rows["crawled"]).to_frame()).to_series()
        if "crawled" in cells.columns
        else pl.lit(None, TIME_DTYPE)
    )
    cells = cells.with_columns(crawled=crawled, by_id=ids.extract_id_times(cells["id"]))
    times = parse_column("time", parse_post_times)
    return times.hstack(cells.select("table", "id", "by_id", "crawled", is_blank=pl.col("time").is_null()))
