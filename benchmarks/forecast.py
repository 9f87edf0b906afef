"""Forecast and backtest: one long series, and many short ones through the command's own function."""

from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import Measurement, measure_seconds
from pipeline.features.forecast.series_files import forecast_file
from pipeline.features.forecast.settings import ForecastSettings


def _write_hourly_counts(path: Path, series_count: int, hour_count: int) -> Path:
    rng = np.random.default_rng(series_count)
    series_index, hour = np.indices((series_count, hour_count))
    rate = 40 * (1.1 - np.cos(2 * np.pi * (hour - 4) / 24)) * np.exp(rng.normal(0, 0.1, hour.shape).cumsum(axis=1))
    table = pl.DataFrame({"series": series_index.ravel(), "time": hour.ravel(), "count": rng.poisson(rate).ravel()})
    table.with_columns(time=datetime(2024, 7, 1) + pl.duration(hours="time")).write_csv(path)
    return path


def run_benchmark(directory: Path) -> list[Measurement]:
    """Time the forecast and backtest of one long series and of 60 short series."""

    def measure_forecast(series_count: int, hour_count: int) -> float:
        path = _write_hourly_counts(directory / "counts.csv", series_count, hour_count)
        return measure_seconds(lambda: forecast_file(path, directory / "forecast", ForecastSettings()))

    return [
        Measurement("forecast and backtest, 30 days of hours", measure_forecast(1, 720), limit=10),
        Measurement("forecast and backtest, 60 series of 72 hours", measure_forecast(60, 72), limit=60),
    ]
