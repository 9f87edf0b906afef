"""Every model's forecast from every period of a series, on the log(1 + count) scale."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from ....core.array_types import FloatArray
from ....core.paths import ASSETS_DIRECTORY
from ..schema import HOURLY, NAIVE_MODEL
from ..settings import ForecastSettings
from .adaptation import adapt_forecasts, compute_pattern_forecasts
from .grey import forecast_grey_model
from .kalman import KalmanFilter
from .network import NETWORKS, run_network
from .series import CountSeries
from .trees import build_tree_features, run_trees
from .windows import build_input_windows, build_past_windows, fill_forward

BLEND_MODEL = "blend"
HOURLY_BLEND = ("bigru_att_kalman", "bigru", "bilstm", "boosting")
#: The recurrent layers cost several times more per row on batches of a few thousand rows.
NETWORK_BATCH_SIZE = 256
GREY_WINDOW = 4
MAX_GREY_RATIO = 10  # GM(1,1) is an exponential; its forecast stops at this multiple of its window's largest count.


@dataclass(frozen=True)
class ModelForecasts:
    """Arrays of (issue, horizon). `down` and `up` are the distances to an 80% interval's ends, before calibration."""

    by_model: dict[str, FloatArray]
    down: FloatArray
    up: FloatArray


@cache
def load_pretrained_weights() -> dict[str, dict[str, np.ndarray]]:
    """Load the bundled weights, keyed by model and tensor name."""
    models: dict[str, dict[str, np.ndarray]] = {}
    for key, value in load_file(ASSETS_DIRECTORY / "forecast" / "weights.safetensors").items():
        model, name = key.split(".")
        models.setdefault(model, {})[name] = value.astype(np.float32) if value.dtype == np.float16 else value
    return models


def run_models(series: CountSeries, settings: ForecastSettings) -> ModelForecasts:
    """Run every model, the blend first.

    A daily series gets only the baselines, as the pre-trained models are hourly.
    """
    baseline_forecasts = _run_baseline_models(series)
    if series.unit is HOURLY:
        pretrained_forecasts = _run_pretrained_models(series, settings)
        blend = np.mean([pretrained_forecasts.by_model[name] for name in HOURLY_BLEND], axis=0)
        return ModelForecasts(
            {BLEND_MODEL: blend, **pretrained_forecasts.by_model, **baseline_forecasts},
            pretrained_forecasts.down,
            pretrained_forecasts.up,
        )
    blend = 0.75 * baseline_forecasts[NAIVE_MODEL] + 0.25 * baseline_forecasts["grey"]
    half_width = 1.28 * np.sqrt(0.25 * np.arange(1, series.unit.horizon + 1) + np.exp(-blend))
    return ModelForecasts({BLEND_MODEL: blend, **baseline_forecasts}, half_width, half_width)


def _run_baseline_models(series: CountSeries) -> dict[str, FloatArray]:
    """Run the grey, naive and seasonal models. A missing seasonal value falls back to the last count."""
    unit, filled_counts = series.unit, np.nan_to_num(fill_forward(series.counts))
    last = np.repeat(filled_counts[:, None], unit.horizon, axis=1)
    seasonal = build_past_windows(series.counts, unit.season)[:, : unit.horizon]
    windows = np.nan_to_num(build_past_windows(filled_counts, GREY_WINDOW)) + 1  # GM(1,1) needs positive values.
    grey = np.clip(forecast_grey_model(windows, unit.horizon), 1, MAX_GREY_RATIO * windows.max(axis=1, keepdims=True))
    return {
        "grey": np.log(grey),
        NAIVE_MODEL: np.log1p(last),
        "seasonal": np.log1p(np.where(np.isnan(seasonal), last, seasonal)),
    }


def _run_networks(steps: FloatArray) -> dict[str, FloatArray]:
    """Return the stacked outputs of `run_network` for each network.

    Identical input windows, which make up the silent stretches of a series, are evaluated once.
    """
    weights, rows = load_pretrained_weights(), np.ascontiguousarray(steps).reshape(len(steps), -1)
    _, first_indices, inverse = np.unique(
        rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True
    )
    batches = np.array_split(steps[first_indices], -(-len(first_indices) // NETWORK_BATCH_SIZE))
    return {
        name: np.concatenate([run_network(architecture, weights[name], batch) for batch in batches], axis=1)[:, inverse]
        for name, architecture in NETWORKS.items()
    }


def _run_pretrained_models(series: CountSeries, settings: ForecastSettings) -> ModelForecasts:
    weights = load_pretrained_weights()
    windows = build_input_windows(series.counts, series.start.hour, weights["daily"]["rhythm"])
    outputs = _run_networks(windows.steps[:, -settings.window :])
    _, down, up = np.mean(list(outputs.values()), axis=0)
    medians = {name: windows.base + output[0] for name, output in outputs.items()}
    medians["boosting"] = windows.base + run_trees(weights["boosting"], build_tree_features(windows.steps))

    log_counts = np.log1p(series.counts)
    if settings.adapt:
        patterns = compute_pattern_forecasts(log_counts)
        medians = {
            name: adapt_forecasts(median, log_counts, patterns, (down + up) / 2) for name, median in medians.items()
        }
    return ModelForecasts(
        {"bigru_att_kalman": KalmanFilter().correct_forecasts(medians["bigru_att"], log_counts), **medians}, down, up
    )
