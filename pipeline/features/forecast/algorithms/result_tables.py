"""The result tables of one series. Each has a `series` column, so that they can be concatenated."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from ..schema import DEFAULT_MODEL, NAIVE_MODEL, ForecastTables
from ..settings import ALERT_LEVELS, ForecastSettings
from .alerts import build_alert_log, replay_warnings
from .rolling import RollingForecast, compute_rolling_forecast
from .series import CountSeries
from .thresholds import compute_alert_levels, compute_exceedance_probabilities, compute_thresholds
from .windows import build_future_windows


def build_forecast_tables(series: CountSeries, settings: ForecastSettings) -> ForecastTables:
    """Forecast and backtest a series, and replay its warnings. `time` is always the start of a period.

    - `backtest`: every model's forecast of every period with a known count, from every horizon.
    - `paths`: the default forecast issued at each moment (`issued`), with the model that it follows.
    - `record`: errors by horizon and model.
    - `status`: each period's count and level, and the thresholds and probabilities issued at its end.
    - `alerts`, `warnings`, `tally`: see `alerts.py`.
    """
    rolling = compute_rolling_forecast(series, settings)
    thresholds = compute_thresholds(series, settings)
    levels = compute_alert_levels(series.counts, thresholds)
    short_probabilities, long_probabilities = compute_exceedance_probabilities(rolling, thresholds)
    warnings, warning_summary = replay_warnings(series, levels, short_probabilities, settings.warn_chance)

    forecasts = _build_forecast_rows(rolling)
    backtest = forecasts.drop_nulls("actual").drop("issued", "follows")
    by_level = {
        f"{name}_{level}": values[:, column]
        for name, values in {"line": thresholds, "soon": short_probabilities, "later": long_probabilities}.items()
        for column, level in enumerate(ALERT_LEVELS)
    }
    status = pl.DataFrame(
        {"time": series.get_period_starts(np.arange(len(levels))), "count": series.counts, "level": levels, **by_level},
        nan_to_null=True,
    )
    tables = {
        "backtest": backtest,
        "paths": forecasts.filter(pl.col("model") == DEFAULT_MODEL).select(
            "issued", "time", "horizon", pl.col("follows").alias("model"), "actual", "forecast", "low", "high"
        ),
        "record": compute_error_metrics(backtest),
        "status": status.with_columns(pl.col("count", "level").cast(pl.Int64), pl.col("^line_.*$").cast(pl.Int64)),
        "alerts": build_alert_log(series, levels),
        "warnings": warnings,
        "tally": warning_summary,
    }
    return {name: table.select(pl.lit(series.name).alias("series"), pl.all()) for name, table in tables.items()}


def concat_forecast_tables(forecasts: Iterable[ForecastTables]) -> ForecastTables:
    """Concatenate the same-named tables of several series."""
    parts = list(forecasts)
    return {name: pl.concat(part[name] for part in parts) for name in parts[0]}


def compute_error_metrics(backtest: pl.DataFrame) -> pl.DataFrame:
    """Return error metrics by horizon and model.

    `relative` is the ratio to the naive MAE; undefined values are null.
    """
    actual, error = pl.col("actual").cast(pl.Float64), (pl.col("forecast") - pl.col("actual")).cast(pl.Float64)
    naive_mae = pl.col("mae").filter(pl.col("model") == NAIVE_MODEL).first().over("horizon")
    return (
        backtest.group_by("horizon", "model", maintain_order=True)
        .agg(
            n=pl.len(),
            rmse=error.pow(2).mean().sqrt(),
            mae=error.abs().mean(),
            r2=pl.when(actual.var(ddof=0) > 0).then(1 - error.pow(2).mean() / actual.var(ddof=0)),
            coverage=pl.col("actual").is_between("low", "high").mean(),
        )
        .with_columns(relative=pl.when(naive_mae > 0).then(pl.col("mae") / naive_mae))
    )


def _build_forecast_rows(rolling: RollingForecast) -> pl.DataFrame:
    series, issues = rolling.series, np.flatnonzero(rolling.issued_mask)
    row, horizon_index, model = np.indices((len(issues), *rolling.median.shape[1:])).reshape(3, -1)
    issue = issues[row]
    names = pl.Series(rolling.models, dtype=pl.Categorical)
    forecast, low, high = (values[issues].ravel().astype(np.int64) for values in rolling.to_counts())
    actual = build_future_windows(series.counts, series.unit.horizon)[issue, horizon_index]
    return pl.DataFrame(
        {
            "issued": series.get_period_starts(issue + 1),
            "time": series.get_period_starts(issue + 1 + horizon_index),
            "horizon": (horizon_index + 1).astype(np.int8),
            "model": names.gather(model),
            "actual": pl.Series(actual, nan_to_null=True).cast(pl.Int64),
            "forecast": forecast,
            "low": low,
            "high": high,
            "follows": names.gather(rolling.selected_models[issue, horizon_index]),
        }
    )
