"""Detection of periods missing from an export, which would otherwise look like a decline in volume.

An interval without posts is a gap when the posting rate on both sides, adjusted for the diurnal profile, makes it
highly improbable.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..core.formatting import CHINA_TIMEZONE
from ..core.schema import TIME_DTYPE
from ..storage.readers.time_formats import CHINA_OFFSET, DAY

HOUR = 3600
MIN_GAP_SECONDS = 20 * 60
#: An empty interval is a gap when at least this many posts are expected in it.
MIN_EXPECTED_POST_COUNT = 15
#: Activity by hour of the day. The night is set lower than it usually is, so that it is never detected as a gap.
_DIURNAL_PROFILE = np.array([0.35, 0.1, 0.04, 0.015, 0.015, 0.03, 0.12, 0.45, 0.85, *[1.0] * 14, 0.8])
_CUMULATIVE_PROFILE = np.concatenate([[0], np.cumsum(_DIURNAL_PROFILE)])
#: The rate next to an empty interval is the maximum over these windows, so isolated posts cannot mask a gap.
_RATE_WINDOW_HOURS = (2.0, 8.0)
_MAX_CHANCE_POST_COUNT = 4

Seconds = NDArray[np.int64]


@dataclass(frozen=True)
class Coverage:
    """The gaps and the end time of an export."""

    #: Columns `start` and `end` (exclusive).
    gaps: pl.DataFrame
    #: Where the data ends: the end of the last hour, unless the export stops short of it.
    until: datetime
    last_hour_cut: bool


def detect_coverage(times: pl.Series, has_clock: pl.Series) -> Coverage:
    """Detect the gaps and the end of sorted `times`.

    If most posts have no clock time, only whole days can be gaps.
    """
    has_clock_times = has_clock.sum() * 2 > len(has_clock)
    seconds = (times.filter(has_clock) if has_clock_times else times).dt.epoch("s").to_numpy() + CHINA_OFFSET
    resolution = (
        next((unit for unit in (HOUR, 60) if np.mean(seconds % unit == 0) > 0.9), 1) if has_clock_times else DAY
    )
    seconds = seconds // resolution * resolution
    activity = to_activity_time(seconds + resolution // 2)
    gaps = _detect_gaps(seconds, activity, resolution)
    end = seconds[-1:] + resolution
    hour_end = -(-end // HOUR) * HOUR
    rate = np.sum(activity > activity[-1] - 1) / max(min(1.0, activity[-1] - activity[0]), 0.1)
    is_last_hour_cut = bool(
        (hour_end - end >= 120) & (rate * (to_activity_time(hour_end) - to_activity_time(end)) > _MAX_CHANCE_POST_COUNT)
    )
    until = datetime.fromtimestamp(int((end if is_last_hour_cut else hour_end)[0]) - CHINA_OFFSET, CHINA_TIMEZONE)
    return Coverage(gaps, until, is_last_hour_cut)


def compute_observed_shares(
    starts: pl.Series, period_length: timedelta, gaps: pl.DataFrame, until: str | None = None
) -> NDArray[np.float64]:
    """Return the share of each period that the export covers. `until` is the import's `covered_until`."""
    period_seconds = period_length.total_seconds()
    period_starts = starts.dt.epoch("s").to_numpy().astype(float)
    edges = np.column_stack([gaps["start"].dt.epoch("s"), gaps["end"].dt.epoch("s")]).ravel().astype(float)
    period_ends = (
        period_starts + period_seconds
        if until is None
        else np.clip(datetime.fromisoformat(until).timestamp(), period_starts, period_starts + period_seconds)
    )
    gap_seconds = np.zeros(len(period_starts))
    if len(edges):
        cumulative_gap_seconds = np.concatenate([[0], np.cumsum(np.diff(edges) * (np.arange(len(edges) - 1) % 2 == 0))])
        gap_seconds = np.interp(period_ends, edges, cumulative_gap_seconds) - np.interp(
            period_starts, edges, cumulative_gap_seconds
        )
    return (period_ends - period_starts - gap_seconds) / period_seconds


def merge_intervals(intervals: pl.DataFrame) -> pl.DataFrame:
    """Return the union of `intervals` (start, end) as disjoint intervals in time order."""
    group = (pl.col("start") > pl.col("end").cum_max().shift()).fill_null(True).cum_sum().alias("group")
    return (
        intervals.sort("start").group_by(group, maintain_order=True).agg(pl.min("start"), pl.max("end")).drop("group")
    )


def to_activity_time(seconds: Seconds) -> NDArray[np.float64]:
    """Convert `seconds` to cumulative expected activity, which grows by 1 per daytime hour and little at night."""
    days, seconds_of_day = np.divmod(seconds, DAY)
    return days * _CUMULATIVE_PROFILE[-1] + np.interp(seconds_of_day / HOUR, np.arange(25), _CUMULATIVE_PROFILE)


def _detect_gaps(seconds: Seconds, activity: NDArray[np.float64], resolution: int) -> pl.DataFrame:
    before_indices = np.flatnonzero(np.diff(seconds) - resolution >= MIN_GAP_SECONDS)
    after_indices = before_indices + 1
    start, end = seconds[before_indices] + resolution, seconds[after_indices]
    idle_activity = to_activity_time(end) - to_activity_time(start)
    rate_before, rate_after = np.zeros((2, len(before_indices)))
    for hours in _RATE_WINDOW_HOURS:
        window = np.maximum(idle_activity, max(hours, resolution / HOUR))
        # Dividing by the whole span, even where the data begins within it, errs towards no gap.
        rate_before = np.maximum(
            rate_before,
            (after_indices - np.searchsorted(activity, activity[before_indices] - window, "right")) / window,
        )
        rate_after = np.maximum(
            rate_after, (np.searchsorted(activity, activity[after_indices] + window) - after_indices) / window
        )
    rate = np.minimum(rate_before, rate_after)
    gap_mask = rate * idle_activity >= MIN_EXPECTED_POST_COUNT
    start, end, rate = start[gap_mask], end[gap_mask], rate[gap_mask]
    # Crawlers lose whole hours, so an edge moves to the hour when the empty interval up to it is plausible by chance.
    next_hour, last_hour = -(-start // HOUR) * HOUR, end // HOUR * HOUR
    start = np.where(
        rate * (to_activity_time(next_hour) - to_activity_time(start)) <= _MAX_CHANCE_POST_COUNT, next_hour, start
    )
    end = np.where(
        (rate * (to_activity_time(end) - to_activity_time(last_hour)) <= _MAX_CHANCE_POST_COUNT) & (last_hour > start),
        last_hour,
        end,
    )
    # Merge gaps separated by at most two posts and one hour.
    posts_between = np.searchsorted(seconds, start[1:]) - np.searchsorted(seconds, end[:-1])
    separate_mask = (posts_between > 2) | (start[1:] - end[:-1] > HOUR)
    edges = {
        "start": np.concatenate([start[:1], start[1:][separate_mask]]),
        "end": np.concatenate([end[:-1][separate_mask], end[-1:]]),
    }
    return pl.DataFrame(
        {name: pl.Series((edge - CHINA_OFFSET) * 10**6).cast(TIME_DTYPE) for name, edge in edges.items()}
    )
