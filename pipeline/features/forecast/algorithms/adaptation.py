"""Adapting a pre-trained model to one series as its hours arrive."""

import numpy as np

from ....core.array_types import FloatArray
from .windows import HOURS_PER_DAY, build_future_windows, build_past_windows, sum_observed_evidence

HALF_LIFE = 7 * HOURS_PER_DAY
RIDGE_PENALTY = 35.0  # The weight of the pre-trained forecast, as a number of typical errors.


def compute_pattern_forecasts(log_counts: FloatArray) -> FloatArray:
    """Return simple forecasts shaped (issue, horizon, 3); NaN until a day of history exists.

    They are the last hour, the same hour yesterday, and the series' daily profile anchored at its latest hours.
    """
    yesterday = build_past_windows(log_counts, HOURS_PER_DAY)
    recent = build_past_windows(log_counts, 3) @ np.array([0.15, 0.3, 0.55])
    change = build_future_windows(log_counts, HOURS_PER_DAY) - recent[:, None]
    total, day_counts = np.zeros_like(change), np.zeros_like(change)
    for lag in range(HOURS_PER_DAY, min(8 * HOURS_PER_DAY, len(log_counts)), HOURS_PER_DAY):
        total[lag:] += np.nan_to_num(change[:-lag])
        day_counts[lag:] += ~np.isnan(change[:-lag])
    daily_profile = recent[:, None] + total / np.where(day_counts > 0, day_counts, np.nan)
    return np.stack([np.broadcast_to(log_counts[:, None], yesterday.shape), yesterday, daily_profile], axis=2)


def adapt_forecasts(
    forecasts: FloatArray, log_counts: FloatArray, patterns: FloatArray, error_scale: FloatArray
) -> FloatArray:
    """Correct forecasts by a ridge regression of their past errors, refitted each hour for each horizon.

    The regressors are a constant and each pattern's distance from the forecast. An error counts in inverse
    proportion to its `error_scale`, and is clipped so that one burst does not cause a lasting bias.
    """
    distances = np.nan_to_num(patterns - forecasts[:, :, None])
    regressors = np.concatenate([distances, np.full((*forecasts.shape, 1), 0.3)], axis=2)
    errors = np.clip((build_future_windows(log_counts, HOURS_PER_DAY) - forecasts) / error_scale, -1, 1)
    scaled = np.where(np.isnan(errors)[:, :, None], 0, regressors / error_scale[:, :, None])
    scaled /= np.maximum(1, np.abs(scaled).max(axis=2, keepdims=True) / 3)
    gram = sum_observed_evidence(scaled[..., :, None] * scaled[..., None, :], HALF_LIFE)
    moment = sum_observed_evidence(scaled * errors[:, :, None], HALF_LIFE)
    coefficients = np.linalg.solve(gram + RIDGE_PENALTY * np.eye(regressors.shape[2]), moment[..., None])
    return forecasts + (regressors * coefficients[..., 0]).sum(axis=2)
