"""The onset, peak and half-life of an event, in hours."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

HOUR = timedelta(hours=1)
#: The onset is the first hour with this share of the first wave's busiest hour.
ONSET_SHARE = 0.25


@dataclass(frozen=True)
class EventCourse:
    """Peak and decay statistics of an event. Times are hours since the onset."""

    peak_hour: int
    peak_post_count: int
    peak_day_post_count: int
    #: From the end of the busiest 24 hours until 24 hours hold half as many posts; None while they have not.
    half_life: int | None


def find_onset(hourly_counts: pl.DataFrame, outbreak_range: tuple[datetime, datetime] | None = None) -> datetime:
    """Return the onset time.

    `hourly_counts` has `time` and `posts` for every hour; `outbreak_range` limits the search to the outbreak stage.
    """
    if (
        outbreak_range
        and (outbreak_counts := hourly_counts.filter(pl.col("time").is_between(*outbreak_range, closed="left")))[
            "posts"
        ].sum()
    ):
        hourly_counts = outbreak_counts
    onset_time: datetime = hourly_counts.filter(pl.col("posts") >= ONSET_SHARE * pl.col("posts").max())["time"][0]
    return onset_time


def compute_moving_mean(post_counts: pl.Series, window_hours: int) -> pl.Series:
    """Return the trailing mean of `post_counts` over `window_hours`; null if over half of the hours are null."""
    return post_counts.rolling_mean(window_hours, min_samples=(window_hours + 1) // 2)


def compute_event_course(post_counts: pl.Series) -> EventCourse:
    """Compute the peak and half-life from hourly `post_counts`, which start at the onset and are null in coverage
    gaps.
    """
    peak_index = post_counts.arg_max() or 0
    # Whole days are compared, so that the first night is not mistaken for the decline.
    daily_totals = post_counts.rolling_sum(24, min_samples=1)
    peak_day_index = daily_totals.arg_max() or 0
    half_volume_indices = (
        24 * compute_moving_mean(post_counts, 24).slice(peak_day_index + 1) <= daily_totals[peak_day_index] / 2
    ).arg_true()
    return EventCourse(
        peak_index,
        post_counts[peak_index],
        daily_totals[peak_day_index],
        half_volume_indices[0] + 1 if len(half_volume_indices) else None,
    )
