"""Columns of written times. A time without a zone is China time; today's date is never used."""

from datetime import date, datetime, timedelta
from typing import get_args

import polars as pl

from ...core.label_values import DateOrder
from ...core.schema import TIMEZONE_NAME
from .time_formats import CHINA_OFFSET, DAY, UNORDERED, YEARS, Spelling, parse_time_cell

NAIVE = pl.Datetime("us")
#: Spellings with seconds can have a million distinct values, so the common ones are read in bulk.
_BULK_FORMATS = (
    "%Y-%m-%d %H:%M",
    "%Y-%m-%d %H:%M:%S%.f",
    "%Y-%m-%dT%H:%M:%S%.f",
    "%Y/%m/%d %H:%M:%S",
    "%Y年%m月%d日%H:%M",
    "%Y-%m-%d %H:%M:%S%.f+08:00",
    "%Y-%m-%dT%H:%M:%S%.f+08:00",
    "%a %b %d %H:%M:%S +0800 %Y",
)
#: An ambiguous date is read in the order that puts it within this margin of the column's unambiguous dates.
_DATE_RANGE_MARGIN = timedelta(days=14)
_PARTS = pl.Schema(dict.fromkeys(Spelling._fields, pl.Int32))


def parse_times(cells: pl.Series, year: int | None = None, order: DateOrder | None = None) -> pl.Series:
    """Times in China's zone; null where unreadable or unsettled. A date alone gives its midnight."""
    nothing = pl.repeat(None, len(cells), dtype=NAIVE, eager=True)
    return convert_to_china_time(resolve_times(cells, nothing, nothing, year, order)["time"]).alias(cells.name)


def convert_to_china_time(times: pl.Series) -> pl.Series:
    """China has kept one offset since 1991, so no time is ambiguous or skipped."""
    return (times.cast(pl.Int64) - CHINA_OFFSET * 1_000_000).cast(pl.Datetime("us", TIMEZONE_NAME))


def resolve_times(
    cells: pl.Series,
    id_times: pl.Series,
    saved: pl.Series,
    year: int | None = None,
    order: DateOrder | None = None,
    reference: datetime | None = None,
) -> pl.DataFrame:
    """`time` without a zone, `has_clock`, whether an id `derived` part of it, and what a null time `needs`.

    What a cell leaves out comes from the post's id, then the row's crawl time, then `year` or `reference`.
    `needs` is `year`, `crawled_at`, `date_order`, or null when no answer would help.
    """
    distinct = cells.drop_nulls().unique()
    table = pl.DataFrame({"cell": cells, "by_id": id_times, "saved": saved})
    bulk = _parse_common_formats(distinct)
    spelled = distinct.filter(bulk.is_null())
    unordered = spelled.filter(pl.Series([UNORDERED.search(cell) is not None for cell in spelled], dtype=pl.Boolean))
    orders = []
    if len(unordered):
        date_range = _get_date_range(bulk, spelled.filter(~spelled.is_in(unordered.implode())))
        # An order that the user has chosen takes precedence over the other rows' dates.
        orders = _list_possible_orders(unordered, table, date_range if order is None else None)
    chosen = orders[0] if len(orders) == 1 else order
    parts = pl.DataFrame([parse_time_cell(cell, chosen) for cell in spelled], schema=_PARTS, orient="row")
    known = pl.concat(
        [pl.DataFrame({"cell": distinct, "whole": bulk}).drop_nulls(), parts.with_columns(cell=spelled)], how="diagonal"
    )
    table = table.join(known, on="cell", how="left", maintain_order="left")
    open_order = pl.col("cell").is_in(unordered.implode()) & (len(orders) > 1 and order is None)
    return _resolve_partial_times(table, year, reference).with_columns(
        needs=pl.when(table.select(open_order).to_series()).then(pl.lit("date_order")).otherwise("needs")
    )


def has_unordered_dates(cells: pl.Series) -> bool:
    """Whether any cell has a date such as 01/02/2021, whose reading depends on the other cells."""
    distinct = cells.drop_nulls().unique()
    return any(map(UNORDERED.search, distinct.filter(_parse_common_formats(distinct).is_null())))


def _parse_common_formats(cells: pl.Series) -> pl.Series:
    epoch = cells.cast(pl.Int64, strict=False)
    seconds = pl.when(epoch.is_between(10**9, 3 * 10**9)).then(epoch)
    seconds = seconds.when(epoch.is_between(10**12, 3 * 10**12)).then(epoch // 1000)  # type: ignore[assignment]
    times = pl.select(((seconds + CHINA_OFFSET) * 1_000_000).cast(NAIVE)).to_series()
    for pattern in _BULK_FORMATS:
        rows = times.is_null().arg_true()
        if rows.is_empty():
            break
        read = cells.gather(rows).str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
        times = times.scatter(rows, read)
    plausible = times.dt.year().is_between(YEARS.start, YEARS.stop - 1)
    return pl.select(pl.when(plausible).then(times.dt.truncate("1s"))).to_series()


def _get_date_range(times: pl.Series, cells: pl.Series) -> tuple[date, date] | None:
    """The range of the middle 90% of the dates in `times` and `cells`, widened by `_DATE_RANGE_MARGIN`."""
    dates = [
        date(read.year, read.month, read.day)
        for read in map(parse_time_cell, cells)
        if read.year and read.month and read.day
    ]
    ordered = pl.concat([times.dt.date().drop_nulls(), pl.Series(dates, dtype=pl.Date)]).sort()
    if ordered.is_empty():
        return None
    outlier_count = len(ordered) // 20
    return ordered[outlier_count] - _DATE_RANGE_MARGIN, ordered[-1 - outlier_count] + _DATE_RANGE_MARGIN


def _list_possible_orders(
    cells: pl.Series, table: pl.DataFrame, date_range: tuple[date, date] | None
) -> list[DateOrder]:
    """The orders that read the most dates; of those, the ones that fit the ids, then `date_range`, then one year."""
    first_of_date = {found[0]: cell for cell in cells if (found := UNORDERED.search(cell))}
    sample = table.filter(pl.col("cell").is_in(list(first_of_date.values()))).unique("cell")
    ranks = {}
    for order in get_args(DateOrder):
        dates, agreeing = [], 0
        for cell, by_id in sample.select("cell", "by_id").rows():
            read = parse_time_cell(cell, order)
            if read.year and read.month and read.day:
                dates.append(date(read.year, read.month, read.day))
                agreeing += by_id is not None and abs((by_id.date() - dates[-1]).days) <= 1
        if dates:
            in_range_count = sum(date_range[0] <= day <= date_range[1] for day in dates) if date_range else 0
            ranks[order] = (len(dates), agreeing, in_range_count, (max(dates) - min(dates)).days < 365), dates
    best = max((rank for rank, _ in ranks.values()), default=None)
    readings = {tuple(dates): order for order, (rank, dates) in ranks.items() if rank == best}
    return list(readings.values())


def _resolve_partial_times(table: pl.DataFrame, year: int | None, reference: datetime | None) -> pl.DataFrame:
    month, day, by_id = pl.col("month"), pl.col("day"), pl.col("by_id")
    clock = pl.duration(seconds=pl.col("clock").fill_null(0))
    asked = pl.lit(reference, dtype=NAIVE)
    saved = pl.coalesce("saved", asked)

    def build_datetime(years: pl.Expr) -> pl.Expr:
        leap = (years % 4 == 0) | (month != 2) | (day != 29)
        return pl.when(leap).then(pl.datetime(years, month, pl.when(leap).then(day).otherwise(1)))

    def find_latest_before(anchor: pl.Expr) -> pl.Expr:
        this_year = build_datetime(anchor.dt.year())
        return (
            pl.when(this_year <= anchor + pl.duration(days=1))
            .then(this_year)
            .otherwise(build_datetime(anchor.dt.year() - 1))
        )

    near_id = pl.when(by_id - find_latest_before(by_id) < pl.duration(days=2)).then(find_latest_before(by_id))
    yearless = month.is_not_null() & pl.col("year").is_null()
    relative = pl.col("days_back").is_not_null() | pl.col("seconds_back").is_not_null()
    time = pl.coalesce("whole", build_datetime(pl.col("year")) + clock)
    derived = pl.lit(False)
    if table.select(yearless.any()).item():
        given = build_datetime(pl.lit(year, dtype=pl.Int32))
        time = pl.coalesce(
            time, pl.coalesce(near_id, find_latest_before(pl.col("saved")), given, find_latest_before(asked)) + clock
        )
        derived = yearless & near_id.is_not_null()
    if table.select(relative.any()).item():
        nearest_day = (by_id - clock + pl.duration(seconds=DAY // 2)).dt.truncate("1d")
        from_id = pl.when(pl.col("clock").is_null()).then(by_id).otherwise(nearest_day + clock)
        time = pl.coalesce(
            time,
            pl.when(relative).then(from_id),
            saved - pl.duration(seconds="seconds_back"),
            saved.dt.truncate("1d") - pl.duration(days="days_back") + clock,
        )
        derived = derived | (relative & by_id.is_not_null())
    has_clock = pl.any_horizontal(pl.col("whole", "clock", "seconds_back").is_not_null()) | (
        relative & by_id.is_not_null()
    )
    needs = pl.when(yearless & (year is None)).then(pl.lit("year")).when(relative).then(pl.lit("crawled_at"))
    return table.with_columns(time=time.cast(NAIVE)).select(
        "time", has_clock=has_clock, derived=derived, needs=pl.when(pl.col("time").is_null()).then(needs)
    )
