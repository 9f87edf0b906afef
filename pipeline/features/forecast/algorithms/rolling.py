"""The forecast issued after every period: each model's, with its interval, and the one chosen as the default."""

from dataclasses import dataclass

import numpy as np

from ....core.array_types import FloatArray
from ....core.errors import InsufficientDataError
from ..schema import DEFAULT_MODEL
from ..settings import ForecastSettings
from .models import run_models
from .series import CountSeries
from .windows import build_future_windows, build_past_windows, sum_observed_evidence

TARGET_COVERAGE = 0.8
HALF_LIFE = 96
WIDTH_FACTORS = np.geomspace(1 / 4, 8, 11, dtype=np.float32)
WIDTH_PRIOR = 12  # The pre-trained width counts as this many one-step errors.
BLEND_PRIOR = 14  # The prior in favour of the blend, as a number of periods of its own error.


@dataclass(frozen=True)
class RollingForecast:
    """Arrays of (issue, horizon, model) on the log(1 + count) scale. The last model is the default."""

    series: CountSeries
    models: tuple[str, ...]
    issued_mask: np.ndarray  # whether enough was known after each period to forecast
    selected_models: np.ndarray  # the model that the default follows, by issue and horizon
    median: FloatArray
    down: FloatArray
    up: FloatArray

    def to_counts(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the integer forecast, and the lowest and highest integers inside its 80% interval."""
        forecast = _round_to_counts(self.median)
        low = np.clip(np.ceil(np.expm1(self.median - self.down)), 0, forecast)
        return forecast, low, np.maximum(np.floor(np.expm1(self.median + self.up)), forecast)


def compute_rolling_forecast(series: CountSeries, settings: ForecastSettings) -> RollingForecast:
    """Forecast from every period that has enough observed periods behind it, and one within the last season."""
    unit, observed_mask = series.unit, ~np.isnan(series.counts)
    if observed_mask.sum() < unit.min_periods:
        raise InsufficientDataError(
            f"forecast.error.short_{unit.name}", have=int(observed_mask.sum()), need=unit.min_periods
        )
    issued_mask = (observed_mask.cumsum() >= unit.min_periods) & ~np.isnan(
        build_past_windows(series.counts, unit.season)
    ).all(axis=1)
    medians = run_models(series, settings)
    median = np.stack(list(medians.by_model.values()), axis=2, dtype=float)
    down, up = medians.down[:, :, None], medians.up[:, :, None]

    actual = np.where(issued_mask[:, None], build_future_windows(series.counts, unit.horizon), np.nan)[:, :, None]
    width_factors = _calibrate_intervals(np.log1p(actual) - median, down, up)
    selected_models = _select_models(np.abs(np.sqrt(actual) - np.sqrt(_round_to_counts(median))))

    def append_default(values: FloatArray) -> FloatArray:
        return np.concatenate([values, np.take_along_axis(values, selected_models[:, :, None], axis=2)], axis=2)

    arrays = (append_default(values) for values in (median, down * width_factors, up * width_factors))
    return RollingForecast(series, (*medians.by_model, DEFAULT_MODEL), issued_mask, selected_models, *arrays)


def _round_to_counts(log_counts: FloatArray) -> FloatArray:
    return np.round(np.expm1(np.maximum(log_counts, 0)))


def _select_models(errors: FloatArray) -> np.ndarray:
    """Return the index of the model with the lowest cumulative error, by issue and horizon.

    Errors are on the square-root scale, so that one peak does not dominate. The blend (model 0) has a prior in its
    favour, because early rankings are mostly noise; it is stronger at long horizons, whose forecasts overlap.
    """
    totals = sum_observed_evidence(errors, HALF_LIFE)
    scored_counts = sum_observed_evidence(~np.isnan(errors[:, :, 0]), HALF_LIFE)
    totals[:, :, 0] *= scored_counts / (scored_counts + BLEND_PRIOR * np.sqrt(np.arange(1, errors.shape[1] + 1)))
    return np.asarray(totals.argmin(axis=2))


def _calibrate_intervals(errors: FloatArray, down: FloatArray, up: FloatArray) -> FloatArray:
    """Return the factor by which each interval must be scaled to cover 80% of its model's past errors.

    This is conformal calibration on an exponentially decayed histogram, with a prior factor of 1.
    """
    required_factors = np.where(errors > 0, errors / up, -errors / down).astype(np.float32)
    covered_counts = sum_observed_evidence(required_factors[..., None] <= WIDTH_FACTORS, HALF_LIFE)
    prior = WIDTH_PRIOR * np.sqrt(np.arange(1, errors.shape[1] + 1, dtype=np.float32))[:, None]
    prior_coverage = 1 - (1 - TARGET_COVERAGE) ** WIDTH_FACTORS
    coverage = (covered_counts + prior[..., None] * prior_coverage) / (
        sum_observed_evidence(~np.isnan(errors), HALF_LIFE) + prior
    )[..., None]
    # `coverage` rises along the grid, so these clipped fractions add up to the interpolated position of 80% in it.
    grid_index = np.clip((TARGET_COVERAGE - coverage[..., :-1]) / (np.diff(coverage) + 1e-9), 0, 1).sum(axis=3)
    return np.asarray(WIDTH_FACTORS[0] * (WIDTH_FACTORS[1] / WIDTH_FACTORS[0]) ** grid_index)
