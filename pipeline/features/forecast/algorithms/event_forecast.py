"""Forecasts of an event's posts, with the places and topics that drove each alert."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from ....core.array_types import FloatArray
from ..schema import HOURLY, ForecastTables
from ..settings import ForecastSettings
from .result_tables import build_forecast_tables
from .series import CountSeries, count_posts_by_period

MAX_DRIVER_COUNT = 3


def forecast_posts(posts: pl.LazyFrame, grid: CountSeries, settings: ForecastSettings, measure: str) -> ForecastTables:
    """Forecast `measure` ("negative" or "all") of time-ordered `posts`, adding `places` and `topics` to alerts."""
    if measure == "negative":
        posts = posts.filter(pl.col("polarity") == "negative")
    else:
        settings = replace(settings, fixed_lines=())
    measured_posts = (
        (posts.filter("has_clock") if grid.unit is HOURLY else posts).select("time", "place", "topic").collect()
    )
    tables = build_forecast_tables(count_posts_by_period(measure, measured_posts["time"], grid), settings)
    return tables | {"alerts": _add_alert_drivers(tables["alerts"], measured_posts)}


def _add_alert_drivers(alerts: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """Add the places and topics that most exceeded their rate of the previous day."""
    day = timedelta(days=1)
    bounds = (posts["time"].search_sorted(times) for times in (alerts["start"] - day, alerts["start"], alerts["end"]))
    baseline_starts, starts, ends = (bound.to_numpy() for bound in bounds)
    day_shares = ((alerts["end"] - alerts["start"]).dt.total_seconds() / day.total_seconds()).to_numpy()
    drivers = []
    for column, name, dtype in (("place", "places", pl.String), ("topic", "topics", pl.Int64)):
        values = posts[column].drop_nulls().unique().sort()
        # Code 0 is null.
        codes = (
            posts[column].replace_strict(values, range(1, len(values) + 1), default=0, return_dtype=pl.Int32).to_numpy()
        )
        increases = [
            np.bincount(codes[start:end], minlength=len(values) + 1)
            - day_share * np.bincount(codes[baseline_start:start], minlength=len(values) + 1)
            for baseline_start, start, end, day_share in zip(baseline_starts, starts, ends, day_shares, strict=True)
        ]
        top_values = [values.gather(_find_top_increases(excess[1:])).to_list() for excess in increases]
        drivers.append(pl.Series(name, top_values, pl.List(dtype)))
    return alerts.hstack(drivers)


def _find_top_increases(excess: FloatArray) -> np.ndarray:
    """Return the indices of the largest `excess` values, of at least two posts and a fifth of the maximum."""
    indices = np.argsort(-excess, kind="stable")[:MAX_DRIVER_COUNT]
    return indices[excess[indices] >= max(2, excess.max(initial=0) / 5)]
