"""Parsing of search-index series, such as Baidu Index exports."""

from datetime import date

import polars as pl

from ...core.errors import UserError
from ...storage.readers.counts import parse_counts
from ...storage.readers.times import parse_times

MIN_DAY_COUNT = 3


def parse_index_series(table: pl.DataFrame, file_name: str, year: int) -> dict[str, tuple[tuple[date, float], ...]]:
    """Return each numeric column of `table` as (day, value) pairs summed per day, by descending column total.

    The date column is the one with the most parseable dates; `year` applies to dates without one. `file_name`
    appears in the error message.
    """
    days = min((parse_times(column, year).dt.date().alias(column.name) for column in table), key=pl.Series.null_count)
    series = {}
    for column in table.drop(days.name):
        values = column.str.replace_all(",", "").cast(pl.Float64, strict=False).fill_null(parse_counts(column))
        pairs = pl.DataFrame({"day": days, "value": values}).drop_nulls()
        pairs = pairs.filter(pl.col("value").is_finite(), pl.col("value") >= 0)
        daily_totals = pairs.group_by("day").sum().sort("day")
        if (
            daily_totals.height >= MIN_DAY_COUNT
            and 2 * pairs.height >= table.height
            and daily_totals["value"].sum() > 0
        ):
            series[column.name] = tuple(daily_totals.rows())
    if not series:
        raise UserError("topics.stages.bad_index", file=file_name, days=MIN_DAY_COUNT)
    return dict(sorted(series.items(), key=lambda entry: -sum(value for _, value in entry[1])))
