"""Count series on a regular grid of hours or days, in which missing is not zero."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from ....core.array_types import FloatArray
from ....core.schema import TIME_DTYPE
from ....posts.coverage import compute_observed_shares
from ..schema import HOURLY, TimeUnit

MIN_PERIOD_COVERAGE = 0.9  # A period of which the export covers less is missing.


@dataclass(frozen=True)
class CountSeries:
    """Counts from `start` (China time) on, with NaN for a missing period."""

    name: str
    unit: TimeUnit
    start: datetime
    counts: FloatArray

    def get_period_starts(self, periods: np.ndarray) -> pl.Series:
        """Return the start time of each index in `periods`. Indices past the end are allowed."""
        seconds = int(self.start.timestamp()) + periods.astype(np.int64) * self.unit.seconds
        return pl.Series("time", seconds * 1_000_000).cast(TIME_DTYPE)

    def get_period_indices(self, times: pl.Series) -> np.ndarray:
        """Return the index of the period that contains each of `times`."""
        return ((times.dt.epoch("s") - int(self.start.timestamp())) // self.unit.seconds).to_numpy()


def build_event_grid(
    times: pl.Series, unit: TimeUnit, gaps: pl.DataFrame, until: str, history_days: int
) -> CountSeries:
    """Return an event's periods up to the last complete one: 0 where the export covers them, else NaN.

    `times` are sorted, and the export covers nothing inside `gaps` or after `until`. An export without clock
    times may have been made at any hour of its last day, so that day is never complete.
    """
    start, end = times.gather([0, len(times) - 1]).dt.truncate(unit.period)
    if unit is HOURLY:
        start = max(start, end - timedelta(days=history_days))
    grid = CountSeries("", unit, start, np.zeros(int((end.timestamp() - start.timestamp()) // unit.seconds) + 1))
    complete_mask = (
        compute_observed_shares(grid.get_period_starts(np.arange(len(grid.counts))), unit.period, gaps, until)
        >= MIN_PERIOD_COVERAGE
    )
    complete_mask[-1] &= unit is HOURLY
    return replace(grid, counts=np.where(np.trim_zeros(complete_mask, "b"), 0.0, np.nan))


def count_posts_by_period(name: str, times: pl.Series, grid: CountSeries) -> CountSeries:
    """Return the series `name`, which counts `times` in each observed period of `grid`."""
    periods = grid.get_period_indices(times)
    counts = np.bincount(periods[(periods >= 0) & (periods < len(grid.counts))], minlength=len(grid.counts))
    return replace(grid, name=name, counts=np.where(np.isnan(grid.counts), np.nan, counts))
