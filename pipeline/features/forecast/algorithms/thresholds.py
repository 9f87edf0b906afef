"""Alert thresholds derived from a series' history, and the probability of reaching them.

Thresholds issued after period t apply from t + 1. A count equal to a threshold has crossed it.
"""

from functools import cache

import numpy as np

from ....core.array_types import FloatArray
from ..settings import ForecastSettings
from .rolling import RollingForecast
from .series import CountSeries
from .windows import build_past_windows

BASELINE_DAYS = 7
SAMPLE_PATH_COUNT = 400


def compute_baseline(series: CountSeries) -> FloatArray:
    """Return the upper quartile of the last seven days for each period; NaN until the first forecast."""
    recent = np.sort(build_past_windows(series.counts, BASELINE_DAYS * 86_400 // series.unit.seconds), axis=1)
    observed_counts = (~np.isnan(recent)).sum(axis=1)
    quartile = recent[np.arange(len(recent)), 3 * np.maximum(observed_counts - 1, 0) // 4]
    return np.where((~np.isnan(series.counts)).cumsum() >= series.unit.min_periods, quartile, np.nan)


def compute_thresholds(series: CountSeries, settings: ForecastSettings) -> FloatArray:
    """Return integer thresholds shaped (issue, level).

    Derived ones exceed the baseline by at least three Poisson deviations.
    """
    if settings.fixed_lines:
        return np.tile(np.array(settings.fixed_lines, dtype=float), (len(series.counts), 1))
    baseline_counts, multiples = compute_baseline(series)[:, None], np.array(settings.multiples)
    min_thresholds = (
        np.maximum(baseline_counts + 3 * np.sqrt(baseline_counts), settings.least_posts) * multiples / multiples[0]
    )
    return np.ceil(np.maximum(baseline_counts * multiples, min_thresholds))


def compute_alert_levels(counts: FloatArray, thresholds: FloatArray) -> FloatArray:
    """Return the number of active thresholds that each period reached; NaN without a count or thresholds."""
    active_thresholds = np.concatenate([thresholds[:1], thresholds[:-1]])
    return np.where(
        np.isnan(counts + active_thresholds[:, 0]), np.nan, (counts[:, None] >= active_thresholds).sum(axis=1)
    )


@cache
def _sample_error_paths(horizon: int) -> FloatArray:
    """Return fixed draws of the errors at every horizon, in units that put the ends of the 80% interval at -1 and 1.

    Each horizon is logistic, for its heavier tails. A Gaussian copula ties them, since a forecast that is too low
    for one hour tends to be too low for the next.
    """
    lags = np.abs(np.subtract.outer(np.arange(horizon), np.arange(horizon)))
    correlation = 0.2 + 0.5 * 0.85**lags + 0.3 * (lags == 0)
    draws = np.random.default_rng(0).standard_normal((SAMPLE_PATH_COUNT, horizon)) @ np.linalg.cholesky(correlation).T
    quantile = (draws.argsort(axis=0).argsort(axis=0) + 0.5) / SAMPLE_PATH_COUNT
    return np.asarray(np.log(quantile / (1 - quantile)) / np.log(9), dtype=np.float32)


def compute_exceedance_probabilities(rolling: RollingForecast, thresholds: FloatArray) -> FloatArray:
    """Return the probability that any period of a span reaches each threshold, shaped (span, issue, level)."""
    unit = rolling.series.unit
    median, down, up = (values[:, None, :, -1] for values in (rolling.median, rolling.down, rolling.up))
    gap = np.log1p(thresholds - 0.5)[:, :, None] - median
    required_errors = np.where(gap > 0, gap / up, gap / down).astype(np.float32)
    crossed_mask, probabilities = np.zeros((*thresholds.shape, SAMPLE_PATH_COUNT), dtype=bool), []
    for horizon_index, errors in enumerate(_sample_error_paths(unit.horizon).T):
        crossed_mask |= errors >= required_errors[:, :, horizon_index, None]
        if horizon_index + 1 in unit.spans:
            probabilities.append(crossed_mask.mean(axis=2))
    return np.where(rolling.issued_mask[:, None] & ~np.isnan(thresholds), np.array(probabilities), np.nan)
