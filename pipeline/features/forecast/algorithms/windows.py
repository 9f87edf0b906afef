"""Hourly inputs of the pre-trained models: the recent past, normalised for scale and daily seasonality.

Throughout this package a series is a float array with NaN for a missing period, row `t` of any result is
what is known once period `t` has ended, and column `h` is the period `t + h + 1`. Models work on log(1 + count).
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....core.array_types import FloatArray

HOURS_PER_DAY = 24
FEATURE_COUNT = 7
LEVEL_WEIGHTS = np.array([0.08, 0.16, 0.4, 1.0])  # The last four hours, oldest first: the shortest window allowed.


@dataclass(frozen=True)
class Windows:
    """One row per hour of issue."""

    steps: FloatArray  # (hours, 24, FEATURE_COUNT), oldest first
    base: FloatArray  # (hours, 24): the current level times the daily profile, which the models correct


def fill_forward(values: FloatArray) -> FloatArray:
    """Replace each missing value by the last one known; leading ones stay missing."""
    last_valid_indices = np.where(np.isnan(values), 0, np.arange(len(values)))
    return values[np.maximum.accumulate(last_valid_indices)]


def build_past_windows(values: FloatArray, length: int) -> FloatArray:
    """Return rows in which row `t` holds the `length` values that end at `t`, with NaN before the series begins."""
    return sliding_window_view(np.concatenate([np.full(length - 1, np.nan), values]), length)


def build_future_windows(values: FloatArray, length: int) -> FloatArray:
    """Return rows in which row `t` holds the `length` values after `t`, with NaN beyond the end. For scoring only."""
    return sliding_window_view(np.concatenate([values[1:], np.full(length, np.nan)]), length)


def build_input_windows(counts: FloatArray, first_hour: int, daily_profile: FloatArray) -> Windows:
    """Describe every hour of a series that starts at `first_hour` o'clock; `daily_profile` is the volume by hour.

    Size enters only as the Poisson noise 1/sqrt(1 + count), which vanishes for large counts.
    """
    issue_hours = (first_hour + np.arange(len(counts)))[:, None]
    hours = (issue_hours + np.arange(1 - HOURS_PER_DAY, 1)) % HOURS_PER_DAY
    hourly_factors, recent = daily_profile[hours], build_past_windows(counts, HOURS_PER_DAY)
    observed_mask = ~np.isnan(recent)
    recent = np.nan_to_num(recent)

    last = slice(-len(LEVEL_WEIGHTS), None)
    exposure = (hourly_factors * observed_mask)[:, last] @ LEVEL_WEIGHTS
    level = (recent[:, last] @ LEVEL_WEIGHTS + 0.1) / np.where(exposure > 0, exposure, np.nan)
    level = np.nan_to_num(fill_forward(level))[:, None]

    expected = level * hourly_factors
    angle = 2 * np.pi * hours / HOURS_PER_DAY
    steps = [
        np.clip(np.log1p(recent) - np.log1p(expected), -5, 5) * observed_mask,
        observed_mask,
        2 / np.sqrt(1 + np.where(observed_mask, recent, expected)) - 1,
        np.log(hourly_factors),
        np.sin(angle),
        np.cos(angle),
        np.broadcast_to(np.exp(np.arange(1 - HOURS_PER_DAY, 1) / 6), hourly_factors.shape),
    ]
    base = np.log1p(level * daily_profile[(issue_hours + np.arange(1, HOURS_PER_DAY + 1)) % HOURS_PER_DAY])
    return Windows(np.stack(steps, axis=2, dtype=np.float32), base.astype(np.float32))


def sum_observed_evidence(evidence: np.ndarray, half_life: float) -> FloatArray:
    """Sum the `evidence` on each forecast, shaped (issue, horizon, ...), from the time its outcome is observed.

    All online learning uses this function, which prevents look-ahead leakage. NaN counts as no evidence, and
    evidence decays with a half-life of `half_life` periods.
    """
    total = np.zeros(evidence.shape, dtype=np.float32)
    for horizon in range(1, evidence.shape[1] + 1):
        total[horizon:, horizon - 1] = evidence[:-horizon, horizon - 1]
    total[np.isnan(total)] = 0
    decay = 0.5 ** (1 / half_life)
    for period in range(1, len(total)):
        total[period] += decay * total[period - 1]
    return total
