"""Detection of days that an export covers only in part, which would look like a decline and a resurgence.

Interest fades gradually and returns at any hour, whereas a crawler that works by date drops and recovers at midnight.
"""

import numpy as np
import polars as pl

from ...core.array_types import FloatArray
from ...core.schema import TIME_DTYPE
from ...storage.readers.time_formats import CHINA_OFFSET, DAY
from ..coverage import HOUR, to_activity_time

MAX_RUN_DAYS = 3
#: Each day of a run has at most this share of the posts of either adjacent day, and the rate steps by this ratio.
MAX_COUNT_RATIO = 0.5
#: Below this share of the adjacent days' geometric mean, a single day needs no evidence from clock times...
MAX_DAILY_RATIO = 0.3
#: ...provided that the following day has at most this many times the posts of the preceding one.
MAX_RECOVERY_RATIO = 1.5
#: The shortfall must be at least this many standard deviations of Poisson noise.
MIN_Z_SCORE = 3.0
#: The hours compared on either side of midnight. The morning is longer, since few people post at night.
EVENING_HOURS, MORNING_HOURS = 4, 11


def _is_significantly_lower(count: float, reference_count: float, exposure_ratio: float = 1.0) -> bool:
    """Return whether `count`, observed over `exposure_ratio` times the exposure, has a much lower rate."""
    shortfall = reference_count * exposure_ratio - count
    deviation = np.sqrt((count + reference_count) * exposure_ratio)
    return bool(count < MAX_COUNT_RATIO * reference_count * exposure_ratio and shortfall >= MIN_Z_SCORE * deviation)


def _has_midnight_steps(hourly_counts: FloatArray, start_index: int, end_index: int) -> bool:
    """Return whether the rate drops at the start of day `start_index` and recovers at the start of day `end_index`."""
    activity = np.diff(to_activity_time(HOUR * np.array([0, MORNING_HOURS, 24 - EVENING_HOURS, 24])))
    mornings, evenings = hourly_counts[:, :MORNING_HOURS].sum(axis=1), hourly_counts[:, -EVENING_HOURS:].sum(axis=1)
    return _is_significantly_lower(
        mornings[start_index], evenings[start_index - 1], activity[0] / activity[2]
    ) and _is_significantly_lower(evenings[end_index - 1], mornings[end_index], activity[2] / activity[0])


def detect_under_collection(times: pl.Series, has_clock: bool) -> pl.DataFrame:
    """Return `start`, `end` (exclusive) and `posts` of each run of under-collected days in sorted `times`."""
    hours = (times.dt.epoch("s").to_numpy() + CHINA_OFFSET) // HOUR
    first_day, day_count = hours[0] // 24, hours[-1] // 24 - hours[0] // 24 + 1
    hourly_counts = np.bincount(hours - 24 * first_day, minlength=24 * day_count).reshape(-1, 24).astype(float)
    counts = hourly_counts.sum(axis=1)
    runs: list[tuple[int, int]] = []
    for start_index in (np.flatnonzero(counts[1:] < MAX_COUNT_RATIO * counts[:-1]) + 1).tolist():
        if runs and start_index < runs[-1][1]:
            continue
        for end_index in range(start_index + 1, min(start_index + MAX_RUN_DAYS + 1, day_count)):
            before, after, highest = counts[start_index - 1], counts[end_index], counts[start_index:end_index].max()
            if not highest or not _is_significantly_lower(highest, min(before, after)):
                continue
            is_deep_notch = (
                end_index - start_index == 1
                and highest < MAX_DAILY_RATIO * np.sqrt(before * after)
                and after <= MAX_RECOVERY_RATIO * before
            )
            if is_deep_notch or (has_clock and _has_midnight_steps(hourly_counts, start_index, end_index)):
                runs.append((start_index, end_index))
                break
    edges = ((first_day + np.array(runs, np.int64).reshape(-1, 2)) * DAY - CHINA_OFFSET) * 10**6
    return pl.DataFrame(
        {"start": edges[:, 0], "end": edges[:, 1], "posts": [int(counts[start:end].sum()) for start, end in runs]}
    ).cast({"start": TIME_DTYPE, "end": TIME_DTYPE, "posts": pl.Int64})
