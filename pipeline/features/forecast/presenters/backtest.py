"""Presenters for the backtest of forecasts and early warnings."""

import polars as pl

from ....core.formatting import MISSING_VALUE_TEXT, format_percent
from ....core.i18n import t
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Row, Series, Table, Text
from ..queries import ForecastResult
from ..schema import DEFAULT_MODEL, NAIVE_MODEL
from ..settings import ALERT_LEVELS
from .forecast import build_accuracy_verdict
from .formatting import (
    MEASURE_COLOURS,
    format_alert_level,
    format_duration,
    format_model_name,
    format_probability,
    format_threshold_name,
    format_time,
    translate_unit_text,
)


def build_backtest_blocks(forecast: ForecastResult, horizon: int) -> list[Block]:
    """Build the error table and charts for `horizon`: the default model first, then the others by ascending MAE."""
    error_metrics = forecast.tables["record"].filter(horizon=horizon).sort(pl.col("model") != DEFAULT_MODEL, "mae")
    if error_metrics.is_empty():
        return [build_accuracy_verdict(forecast, horizon)]
    paths, span = forecast.tables["paths"].filter(horizon=horizon), format_duration(forecast.unit, horizon)
    rows = error_metrics.select(
        pl.Series(
            t("forecast.column.model"), [format_model_name(forecast.unit, model) for model in error_metrics["model"]]
        ),
        pl.col("rmse").alias("RMSE"),
        pl.col("mae").alias("MAE"),
        pl.col("r2").alias("R²"),
        pl.col("relative").alias(t("forecast.column.relative")),
        pl.col("coverage").alias(t("forecast.column.coverage")),
    )
    note = t("forecast.record.note", span=span, model=format_model_name(forecast.unit, paths["model"][-1]))
    table = Table(t("forecast.record.table", span=span), rows, [t("forecast.column.coverage")], note=note)
    return [
        build_accuracy_verdict(forecast, horizon),
        table,
        Row([_build_past_forecasts_chart(forecast, paths), _build_horizon_error_chart(forecast)]),
    ]


def _build_past_forecasts_chart(forecast: ForecastResult, paths: pl.DataFrame) -> Chart:
    recent_paths = (
        paths.upsample("time", every=forecast.unit.period).tail(7 * forecast.unit.season).to_dict(as_series=False)
    )
    times, band = recent_paths["time"], (recent_paths["low"], recent_paths["high"])
    series = [
        Series(t("forecast.chart.actual"), times, recent_paths["actual"], colour=palette.INK),
        Series(
            t("forecast.chart.forecast"),
            times,
            recent_paths["forecast"],
            "line",
            MEASURE_COLOURS[forecast.measure],
            *band,
        ),
    ]
    return Chart(t("forecast.record.chart"), series, y=Axis(translate_unit_text(forecast.unit, "axis")))


def _build_horizon_error_chart(forecast: ForecastResult) -> Chart:
    series = []
    for model, colour in (
        (DEFAULT_MODEL, MEASURE_COLOURS[forecast.measure]),
        (NAIVE_MODEL, palette.MUTED),
        ("seasonal", palette.SOFT),
    ):
        errors = forecast.tables["record"].filter(model=model).sort("horizon").to_dict(as_series=False)
        series.append(Series(format_model_name(forecast.unit, model), errors["horizon"], errors["mae"], colour=colour))
    return Chart(
        t("forecast.record.by_horizon"),
        series,
        Axis(translate_unit_text(forecast.unit, "ahead")),
        Axis(t("forecast.record.mae")),
    )


def build_replay_blocks(forecast: ForecastResult) -> list[Block]:
    """Build the summary, chart and log of the replayed early warnings."""
    warning_summary, warnings = forecast.tables["tally"], forecast.tables["warnings"].reverse()
    totals = warning_summary.select("crossings", "warned", "warnings", "false").sum().row(0, named=True)
    by_level = [
        {
            t("forecast.column.level"): format_alert_level(row["level"]),
            t("forecast.column.crossings"): row["crossings"],
            t("forecast.column.warned"): row["warned"],
            t("forecast.column.lead"): format_duration(forecast.unit, row["median_lead"])
            if row["warned"]
            else MISSING_VALUE_TEXT,
            t("forecast.column.warnings"): row["warnings"],
            t("forecast.column.false"): row["false"],
        }
        for row in warning_summary.iter_rows(named=True)
    ]
    log = [
        {
            t("forecast.column.fired"): format_time(forecast.unit, row["fired"]),
            t("forecast.column.level"): format_alert_level(row["level"]),
            t("forecast.column.chance"): format_probability(row["chance"]),
            t("forecast.column.outcome"): t(
                f"forecast.outcome.{row['outcome']}", span=format_duration(forecast.unit, row["lead"] or 0)
            ),
        }
        for row in warnings.iter_rows(named=True)
    ]
    tables = [Table(t("forecast.replay.tally"), pl.DataFrame(by_level))]
    tables += [Table(t("forecast.replay.log"), pl.DataFrame(log))] if log else []
    return [Text(t("forecast.replay.summary", **totals)), _build_history_chart(forecast), Row(tables)]


def _build_history_chart(forecast: ForecastResult) -> Chart:
    status = forecast.tables["status"]
    times, max_count = status["time"].to_list(), max(status["count"].fill_null(0).to_list())
    series = [Series(t("forecast.chart.actual"), times, status["count"].to_list(), colour=palette.INK)]
    for level in ALERT_LEVELS:
        name, active_thresholds = format_threshold_name(level), status[f"line_{level}"].shift(1)
        series.append(Series(name, times, active_thresholds.to_list(), "step", palette.ALERT[level]))
    fired_warnings = forecast.tables["warnings"].select("level", time=pl.col("fired") - forecast.unit.period)
    if len(fired_warnings := fired_warnings.join(status.select("time", "count"), on="time").sort("time", "level")):
        colours = [palette.ALERT[ALERT_LEVELS[level - 1]] for level in fired_warnings["level"]]
        fired_times, counts = fired_warnings["time"].to_list(), fired_warnings["count"].to_list()
        series.append(Series(t("forecast.replay.fired"), fired_times, counts, "points", colours))
    short_span, threshold = (
        format_duration(forecast.unit, forecast.unit.spans[0]),
        format_percent(forecast.settings.warn_chance, 0),
    )
    return Chart(
        t("forecast.replay.chart"),
        series,
        y=Axis(
            translate_unit_text(forecast.unit, "axis"), limits=(0, 1.3 * max(max_count, forecast.settings.least_posts))
        ),
        note=t("forecast.replay.note", span=short_span, chance=threshold),
    )
