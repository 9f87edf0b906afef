"""Identifiers, constants and result types of the forecast step."""

from dataclasses import dataclass
from datetime import timedelta
from typing import TypedDict

import polars as pl

from ...storage.results import StepId

#: The forecast series of an event: its negative posts, and all its posts.
MEASURES = ("negative", "all")
#: The forecast that follows the best model so far, and the baseline that repeats the last count.
DEFAULT_MODEL, NAIVE_MODEL = "default", "last"

ForecastTables = dict[str, pl.DataFrame]


@dataclass(frozen=True)
class TimeUnit:
    """The resolution of a series. All lengths are in periods of this unit."""

    name: str
    period: timedelta
    min_periods: int  # observed periods before the first forecast
    horizon: int
    season: int
    spans: tuple[int, int]  # how far ahead the exceedance probabilities extend
    max_alert_gap: int  # a gap of at most this length does not end an alert

    @property
    def seconds(self) -> int:
        """The length of one period in seconds."""
        return int(self.period.total_seconds())


HOURLY = TimeUnit("hour", timedelta(hours=1), min_periods=12, horizon=24, season=24, spans=(6, 24), max_alert_gap=2)
DAILY = TimeUnit("day", timedelta(days=1), min_periods=4, horizon=3, season=7, spans=(1, 3), max_alert_gap=0)
TIME_UNITS = {unit.name: unit for unit in (HOURLY, DAILY)}


class ForecastMetadata(TypedDict):
    """Metadata of the forecast step. `unit` is a key of `TIME_UNITS`."""

    unit: str


FORECAST_STEP = StepId[ForecastMetadata]("forecast")
