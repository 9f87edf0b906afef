"""Forecasting any table of counts: `guanchao forecast`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from ...core.csv_format import encode_csv
from ...core.errors import InsufficientDataError, UserError
from ...core.i18n import t
from ...storage.output_files import write_output_files
from ...storage.readers.sheets import ROW
from ...storage.readers.tables import read_table
from ...storage.readers.times import parse_times
from .algorithms.result_tables import build_forecast_tables, concat_forecast_tables
from .algorithms.series import CountSeries
from .schema import DAILY, HOURLY
from .settings import ForecastSettings

MAX_PERIOD_COUNT = 20_000  # periods; a longer span is nearly always a mistyped year
MAX_COUNT = 1e12


def read_count_series(path: Path, year: int | None = None) -> Iterator[CountSeries]:
    """Read the columns time, count and optionally series. An absent row or blank count is missing, not zero.

    A series whose rows all share one time of day is daily.
    """
    table = read_table(path, numbered=True).rename(str.lower)
    if missing_columns := [name for name in ("time", "count") if name not in table.columns]:
        raise UserError("forecast.error.column", file=path.name, column=missing_columns[0])
    table = table.with_columns(
        series=pl.col("series") if "series" in table.columns else pl.lit(path.name.split(".")[0]),
        _time=parse_times(table["time"], year),
        _count=pl.col("count").cast(pl.Float64, strict=False),
    )
    hour, count = pl.col("_time").dt.truncate("1h"), pl.col("_count")
    is_valid_count = (count.is_between(0, MAX_COUNT) & (count == count.floor())).fill_null(False)
    for key, column, is_invalid in (
        ("series", "series", pl.col("series").is_null()),
        ("time", "time", hour.is_null()),
        ("count", "count", pl.col("count").is_not_null() & ~is_valid_count),
        ("repeated", "time", ~pl.struct("series", hour).is_first_distinct()),
    ):
        for row, value in table.filter(is_invalid).select(ROW, column).head(1).iter_rows():
            raise UserError(f"forecast.error.{key}", file=path.name, row=row, value=value or "")

    for (name,), rows in table.group_by("series", maintain_order=True):
        rows = rows.sort("_time")
        unit = DAILY if len(rows) > 1 and rows["_time"].dt.time().n_unique() == 1 else HOURLY
        series = CountSeries(str(name), unit, rows["_time"].dt.truncate(unit.period)[0], np.empty(0))
        periods = series.get_period_indices(rows["_time"])
        if periods[-1] >= MAX_PERIOD_COUNT:
            outlier_row = rows.row(0 if np.median(periods) > periods[-1] / 2 else -1, named=True)
            raise UserError(
                "forecast.error.span",
                file=path.name,
                row=outlier_row[ROW],
                value=outlier_row["time"],
                most=MAX_PERIOD_COUNT,
            )
        counts = np.full(periods[-1] + 1, np.nan)
        counts[periods] = rows["_count"].to_numpy()
        yield replace(series, counts=counts[: len(np.trim_zeros(~np.isnan(counts), "b"))])


def forecast_file(path: Path, output_directory: Path, settings: ForecastSettings, year: int | None = None) -> list[str]:
    """Write the forecast, backtest and warnings as CSV files in `output_directory`; return notes for the user."""
    forecasts, notes = [], []
    for series in read_count_series(path, year):
        try:
            forecasts.append(build_forecast_tables(series, settings))
        except InsufficientDataError as reason:
            notes.append(t("forecast.file.declined", file=path.name, series=series.name, reason=reason))
        else:
            notes += [t("forecast.file.daily", series=series.name)] if series.unit is DAILY else []
    if not forecasts:
        raise UserError("forecast.error.none", reason=notes[0])
    tables = concat_forecast_tables(forecasts)
    is_latest = pl.col("issued") == pl.col("issued").max().over("series")
    tables["forecast"] = tables.pop("paths").filter(is_latest).drop("issued", "actual")
    csv_options = {"datetime_format": "%Y-%m-%d %H:%M:%S", "float_precision": 4}
    write_output_files(
        output_directory, {f"{name}.csv": encode_csv(table, **csv_options) for name, table in tables.items()}
    )
    return [*notes, t("forecast.file.done", n=len(forecasts), folder=output_directory)]
