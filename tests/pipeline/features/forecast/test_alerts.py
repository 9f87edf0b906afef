from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from pipeline.core.errors import UserError
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.schema import TIME_DTYPE
from pipeline.features.forecast.algorithms.alerts import build_alert_log, replay_warnings
from pipeline.features.forecast.algorithms.event_forecast import forecast_posts
from pipeline.features.forecast.algorithms.result_tables import build_forecast_tables
from pipeline.features.forecast.algorithms.series import CountSeries, build_event_grid, count_posts_by_period
from pipeline.features.forecast.algorithms.thresholds import compute_alert_levels, compute_thresholds
from pipeline.features.forecast.schema import DAILY, HOURLY
from pipeline.features.forecast.settings import ForecastSettings

START = datetime(2024, 7, 1, tzinfo=CHINA_TIMEZONE)


def build_times(*hours):
    return pl.Series("time", [START + timedelta(hours=hour) for hour in hours]).cast(TIME_DTYPE)


def build_series(counts):
    return CountSeries("s", HOURLY, START, np.array(counts, dtype=float))


@pytest.mark.parametrize(
    ("baseline", "thresholds"), [(100, [150, 200, 300, 500]), (9, [18, 24, 36, 60]), (0, [5, 7, 10, 17])]
)
def test_thresholds_scale_with_baseline_and_exceed_noise(baseline, thresholds):
    actual_thresholds = compute_thresholds(build_series([baseline] * 12), ForecastSettings())
    assert np.isnan(actual_thresholds[:11]).all()
    assert actual_thresholds[11].tolist() == thresholds


def test_alert_level_uses_previous_thresholds():
    thresholds = np.array([[5.0, 6, 7, 8], [50, 60, 70, 80], [1, 2, 3, 4]])
    assert compute_alert_levels(np.array([0.0, 7, 7]), thresholds).tolist() == [0, 3, 0]


@pytest.mark.parametrize("invalid_fields", [{"fixed_lines": (5, 4, 6, 7)}, {"fixed_lines": (5, 6)}, {"window": 3}])
def test_invalid_settings_are_rejected(invalid_fields):
    with pytest.raises(UserError):
        ForecastSettings(**invalid_fields)


def test_replay_matches_known_values():
    levels, probabilities = np.zeros(60), np.zeros((60, 4))
    levels[[10, 11, 14, 40]] = 1, 2, 1, 1
    probabilities[[7, 8, 9, 11, 25, 57], 0] = 0.5  # Early; during the alert; false; too late to judge.
    alerts = build_alert_log(build_series(levels * 10), levels)
    assert alerts.rows() == [(*build_times(10, 15), 2, 20), (*build_times(40, 41), 1, 10)]
    log, summary = replay_warnings(build_series(levels), levels, probabilities, 0.3)
    assert log["fired"].to_list() == build_times(8, 26, 58).to_list()
    assert log.select("outcome", "lead").rows() == [("hit", 3), ("false", None), ("open", None)]
    assert summary.rows()[:2] == [(1, 2, 1, 3, 3, 1), (2, 1, 0, None, 0, 0)]


def test_probabilities_decrease_with_threshold_and_increase_with_span():
    counts = np.random.default_rng(0).poisson(100, 100)
    status = build_forecast_tables(build_series(counts), ForecastSettings(fixed_lines=(50, 130, 200, 5000)))[
        "status"
    ].row(-1, named=True)
    assert status["level"] == 1
    assert status["soon_blue"] > 0.95 > status["soon_yellow"] > status["soon_orange"] >= status["soon_red"] == 0
    assert status["later_yellow"] > status["soon_yellow"]


def test_gaps_and_partial_last_hour_are_missing():
    times, gaps = (
        build_times(0.5, 0.6, 2.1, 4.9, 5.2),
        pl.DataFrame({"start": build_times(2.5), "end": build_times(4.05)}),
    )
    grid = build_event_grid(times, HOURLY, gaps, build_times(5.3)[0].isoformat(), 90)
    assert np.array_equal(count_posts_by_period("s", times, grid).counts, [2, 0, np.nan, np.nan, 1], equal_nan=True)
    days = build_event_grid(build_times(12, 36, 60), DAILY, gaps.clear(), build_times(72)[0].isoformat(), 90)
    assert len(days.counts) == 2


def test_alert_drivers_are_ranked_by_increase():
    baseline = [(hour + 0.5, "110000", 1) for hour in range(40) for _ in range(30)]
    rows = sorted(baseline + [(30.7, "420100", 2)] * 25)
    hours, places, topics = zip(*rows, strict=True)
    posts = pl.LazyFrame({"time": build_times(*hours), "place": places, "topic": topics}).with_columns(
        polarity=pl.lit("negative"), has_clock=True
    )
    alerts = forecast_posts(posts, build_series([0] * 40), ForecastSettings(), "negative")["alerts"]
    assert alerts.select("start", "peak", "places", "topics").rows() == [(build_times(30)[0], 55, ["420100"], [2])]
