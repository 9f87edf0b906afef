from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipeline.core.errors import InsufficientDataError
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.features.forecast.algorithms.grey import forecast_grey_model
from pipeline.features.forecast.algorithms.kalman import KalmanFilter
from pipeline.features.forecast.algorithms.network import (
    HIDDEN_SIZE,
    NETWORKS,
    _compute_hidden_states,
    get_weight_shapes,
    run_network,
)
from pipeline.features.forecast.algorithms.result_tables import build_forecast_tables, compute_error_metrics
from pipeline.features.forecast.algorithms.rolling import compute_rolling_forecast
from pipeline.features.forecast.algorithms.series import CountSeries
from pipeline.features.forecast.algorithms.windows import FEATURE_COUNT
from pipeline.features.forecast.schema import DAILY, HOURLY
from pipeline.features.forecast.settings import ForecastSettings

START = datetime(2024, 7, 1, tzinfo=CHINA_TIMEZONE)
SETTINGS = ForecastSettings()


def build_seasonal_series(hours, scale=60, seed=0):
    rate = scale * (1.1 - np.cos(2 * np.pi * (np.arange(hours) - 4) / 24))
    return CountSeries("s", HOURLY, START, np.random.default_rng(seed).poisson(rate).astype(float))


def test_kalman_update_matches_known_values():
    # Predict: x = 0.5 * 2 = 1 and P = 0.25 * 4 + 1 = 2. Gain 2 / (2 + 2). Update: x = 1 + (5 - 1) / 2, P = 1.
    kalman = KalmanFilter(persistence=0.5, process_noise=1, measurement_noise=2)
    assert kalman.update_state(2, 4, 5) == (3, 1)
    assert kalman.update_state(2, 4, np.nan) == (1, 2)


def test_kalman_corrects_only_later_periods():
    # P = 0.25 + 1, so the gain is 1/2: the error of 4 in period 1 becomes a bias of 2, halved at each horizon.
    corrected = KalmanFilter(0.5, 1, 1.25).correct_forecasts(np.full((2, 2), 10.0), np.array([99.0, 14.0]))
    assert corrected.tolist() == [[10, 10], [11, 10.5]]


def test_grey_model_matches_known_values():
    # 1, 2, 4, 8 has z = 2, 5, 11, and fits x + a z = b exactly with a = -2/3 and b = 2/3. So totals follow
    # 2 e^(2k/3) - 1, and the next values are their differences.
    expected = np.diff(2 * np.exp(2 / 3 * np.array([3, 4, 5])))
    assert forecast_grey_model(np.array([[1.0, 2, 4, 8], [5, 5, 5, 5]]), 2) == pytest.approx(
        np.array([expected, [5, 5]])
    )


def test_networks_match_across_backends_and_torch_lstm():
    import torch

    rng = np.random.default_rng(0)
    steps = rng.normal(size=(3, 5, FEATURE_COUNT))
    for architecture in NETWORKS.values():
        weights = {name: rng.normal(0, 0.3, shape) for name, shape in get_weight_shapes(architecture).items()}
        tensors = {name: torch.tensor(value) for name, value in weights.items()}
        torch_output = torch.stack(run_network(architecture, tensors, torch.tensor(steps), torch))
        assert np.allclose(run_network(architecture, weights, steps), torch_output)
        if architecture.cell == "lstm":
            lstm = (
                torch.nn.LSTM(FEATURE_COUNT, HIDDEN_SIZE, batch_first=True, bidirectional=True)
                .double()
                .requires_grad_(False)
            )
            for direction, suffix in enumerate(("", "_reverse")):
                for torch_name, weight_name in (
                    ("weight_ih", "input"),
                    ("weight_hh", "state"),
                    ("bias_ih", "gate_bias"),
                ):
                    gates = torch.cat([tensors[weight_name][gate, direction].T for gate in (1, 0, 3, 2)])
                    getattr(lstm, f"{torch_name}_l0{suffix}").copy_(gates.squeeze())
                getattr(lstm, f"bias_hh_l0{suffix}").zero_()
            assert np.allclose(
                _compute_hidden_states(architecture, weights, steps, np)[-1], lstm(torch.tensor(steps))[1][0]
            )


@pytest.mark.parametrize(("unit", "issue_index"), [(HOURLY, 11), (HOURLY, 40), (HOURLY, 100), (DAILY, 9)])
def test_forecasts_do_not_depend_on_future_counts(unit, issue_index):
    counts = build_seasonal_series(130).counts[: 130 if unit is HOURLY else 20]
    counts[30:33] = np.nan
    series = CountSeries("s", unit, START, counts)
    changed = counts.copy()
    changed[issue_index + 1 :] = np.random.default_rng(1).integers(0, 5000, len(counts) - issue_index - 1)
    changed[issue_index + 3] = np.nan
    for other in (replace(series, counts=changed), replace(series, counts=counts[: issue_index + 1])):
        first_forecast, second_forecast = (
            compute_rolling_forecast(series, SETTINGS),
            compute_rolling_forecast(other, SETTINGS),
        )
        assert first_forecast.issued_mask[issue_index]
        assert len(first_forecast.models) == (11 if unit is HOURLY else 5)
        assert (
            first_forecast.selected_models[: issue_index + 1] == second_forecast.selected_models[: issue_index + 1]
        ).all()
        for name in ("median", "down", "up"):
            assert np.allclose(
                getattr(first_forecast, name)[: issue_index + 1],
                getattr(second_forecast, name)[: issue_index + 1],
                atol=1e-4,
            ), name
        status, other_status = (
            build_forecast_tables(variant, SETTINGS)["status"].head(issue_index + 1) for variant in (series, other)
        )
        assert status["line_red"][-1] is not None
        assert_frame_equal(status, other_status, abs_tol=0.003)


def test_default_outperforms_naive_with_calibrated_intervals():
    default = (
        build_forecast_tables(build_seasonal_series(240), SETTINGS)["record"].filter(model="default").sort("horizon")
    )
    assert default["relative"][0] < 0.9
    assert default["relative"][11] < 0.3
    assert 0.72 < default["coverage"][0] < 0.9


def test_default_switches_to_more_accurate_model():
    repeating = np.tile(np.random.default_rng(0).integers(10, 900, 24), 8).astype(float)
    paths = build_forecast_tables(CountSeries("s", HOURLY, START, repeating), SETTINGS)["paths"].filter(horizon=1)
    assert (paths["model"][0], paths["model"][-1]) == ("blend", "seasonal")
    assert paths["forecast"][-2] == paths["actual"][-2]


def test_large_series_are_forecast_in_proportion():
    series = build_seasonal_series(48, scale=5000)
    small, large = (
        compute_rolling_forecast(replace(series, counts=series.counts * k), SETTINGS).to_counts()[0][-1, :, 0]
        for k in (1, 100)
    )
    assert large / small == pytest.approx(100, rel=0.1)


def test_the_window_limits_what_the_networks_read():
    series, paper_settings = build_seasonal_series(30), ForecastSettings(window=4, adapt=False)
    other = replace(series, counts=np.concatenate([series.counts[:26] * 3, series.counts[26:]]))
    for settings, expect_equal in ((paper_settings, True), (replace(paper_settings, window=24), False)):
        first_forecast, second_forecast = (compute_rolling_forecast(variant, settings) for variant in (series, other))
        model_index = first_forecast.models.index("bigru_att")
        assert (
            np.allclose(first_forecast.median[-1, :, model_index], second_forecast.median[-1, :, model_index])
            == expect_equal
        )


def test_missing_hours_are_neither_zeros_nor_scored():
    series = build_seasonal_series(72)
    series.counts[36:42] = np.nan
    backtest = build_forecast_tables(series, SETTINGS)["backtest"].filter(model="default", horizon=1)
    assert len(backtest) == 60 - 6
    assert backtest["time"][24] == datetime(2024, 7, 2, 18, tzinfo=CHINA_TIMEZONE)
    as_zeros = compute_rolling_forecast(replace(series, counts=np.nan_to_num(series.counts)), SETTINGS).to_counts()[0][
        41, 0, -1
    ]
    assert backtest["forecast"][24] > 10 * max(as_zeros, 1)


@pytest.mark.parametrize("counts", [[0] * 30, [7] * 12, [0] * 20 + [10**9] + [0] * 9, [np.nan] * 30 + [3] * 14])
def test_degenerate_series_give_ordered_intervals(counts):
    paths = build_forecast_tables(CountSeries("s", HOURLY, START, np.array(counts, dtype=float)), SETTINGS)["paths"]
    assert len(paths)
    assert paths.select((pl.col("low") >= 0) & pl.col("forecast").is_between("low", "high")).to_series().all()


def test_forecast_requires_twelve_hours():
    with pytest.raises(InsufficientDataError, match="11"):
        compute_rolling_forecast(build_seasonal_series(11), SETTINGS)


def test_error_metrics_match_known_values():
    rows = [("last", 2, 4), ("last", 6, 2), ("default", 2, 3), ("default", 6, 4)]
    backtest = pl.DataFrame(rows, ["model", "actual", "forecast"], orient="row").with_columns(horizon=1, low=1, high=5)
    metrics = (
        compute_error_metrics(backtest)
        .filter(model="default")
        .select("rmse", "mae", "r2", "relative", "coverage")
        .row(0)
    )
    assert metrics == pytest.approx((2.5**0.5, 1.5, 1 - 2.5 / 4, 0.5, 0.5))
