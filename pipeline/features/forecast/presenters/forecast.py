"""Presenters for the forecast, the volume alert level and past alerts."""

from datetime import datetime
from typing import Any

import polars as pl

from ....core import admin_units
from ....core.errors import InsufficientDataError
from ....core.formatting import (
    MISSING_VALUE_TEXT,
    format_list,
    format_number,
    format_percent,
    join_sentences,
)
from ....core.i18n import t
from ....posts.selection import ALL_POSTS, Selection
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Metric, MetricGroup, Section, Series, Table, Text
from ....storage.results import Results
from ..queries import ForecastResult, load_forecast
from ..schema import DEFAULT_MODEL, NAIVE_MODEL
from ..settings import ALERT_LEVELS
from .formatting import (
    MEASURE_COLOURS,
    format_alert_level,
    format_duration,
    format_probability,
    format_threshold_name,
    format_time,
    translate_unit_text,
)

MIN_FORECAST_COUNT = 10
#: A smaller forecast maximum is not described as a peak.
MIN_PEAK_COUNT = 3
#: A model beats the naive baseline if the ratio of their errors is below this.
MAX_RELATIVE_ERROR = 0.995
TREND_RATIO = 1.25  # The next day counts as rising or falling beyond this ratio to the last.


def build_accuracy_verdict(forecast: ForecastResult, horizon: int = 1) -> Text:
    """Build the text that compares the default model with the naive baseline at `horizon`."""
    error_metrics = forecast.tables["record"].filter(horizon=horizon)
    forecast_count = error_metrics["n"][0] if len(error_metrics) else 0
    if forecast_count < MIN_FORECAST_COUNT:
        return Text(t("forecast.verdict.few", n=forecast_count), "warning")
    fields = {
        "n": format_number(forecast_count),
        "span": format_duration(forecast.unit, horizon),
        "rule": translate_unit_text(forecast.unit, NAIVE_MODEL),
    }
    better_models = error_metrics.filter(pl.col("relative") < MAX_RELATIVE_ERROR)
    for default in better_models.filter(model=DEFAULT_MODEL).iter_rows(named=True):
        gain, coverage = format_percent(1 - default["relative"], 0), format_percent(default["coverage"], 0)
        return Text(t("forecast.verdict.better", gain=gain, coverage=coverage, **fields))
    return Text(t(f"forecast.verdict.{'default_worse' if len(better_models) else 'none_better'}", **fields), "warning")


def _build_summary_text(forecast: ForecastResult, path: pl.DataFrame, history: pl.Series) -> Text:
    peak = path.sort("forecast", descending=True, maintain_order=True).row(0, named=True)
    recent = history.drop_nulls().to_numpy()
    low, median, high = path.select("low", "forecast", "high").mean().row(0)
    if peak["forecast"] < MIN_PEAK_COUNT:
        trend = "quiet"
    elif len(recent) < 0.9 * len(path):
        trend = "plain"
    elif median > TREND_RATIO * recent.mean():
        trend = "rising"
    else:  # A sum of medians understates a skewed total, so a fall is judged by Swanson's estimate of the mean.
        trend = "falling" if 0.3 * (low + high) + 0.4 * median < recent.mean() / TREND_RATIO else "steady"
    peak_text = t(
        "forecast.lead.peak",
        n=format_number(peak["forecast"]),
        each=translate_unit_text(forecast.unit, "each"),
        time=format_time(forecast.unit, peak["time"]),
    )
    subject = t(f"forecast.subject.{forecast.measure}")
    trend_text = t(
        f"forecast.lead.{trend}", span=format_duration(forecast.unit, len(path)), subject=subject, peak=peak_text
    )
    return Text(trend_text, "lead")


def _build_metrics(forecast: ForecastResult, path: pl.DataFrame, status: dict[str, Any]) -> MetricGroup:
    first, next_level = path.row(0, named=True), ALERT_LEVELS[min(status["level"] or 0, len(ALERT_LEVELS) - 1)]
    interval = {
        "time": format_time(forecast.unit, first["time"]),
        "low": format_number(first["low"]),
        "high": format_number(first["high"]),
    }
    metrics = [
        Metric(
            t("forecast.figure.level"),
            format_alert_level(status["level"]),
            t(
                "forecast.figure.level_note",
                time=format_time(forecast.unit, status["time"]),
                n=format_number(status["count"]),
            ),
            t("forecast.figure.level_help"),
        ),
        Metric(
            translate_unit_text(forecast.unit, "next"),
            format_number(first["forecast"]),
            t("forecast.figure.next_note", **interval),
        ),
    ]
    for name, span in zip(("soon", "later"), forecast.unit.spans, strict=True):
        label = t(
            "forecast.figure.chance", span=format_duration(forecast.unit, span), level=t(f"forecast.level.{next_level}")
        )
        note = t(
            "forecast.figure.chance_note",
            each=translate_unit_text(forecast.unit, "each"),
            n=format_number(status[f"line_{next_level}"]),
        )
        metrics.append(
            Metric(label, format_probability(status[f"{name}_{next_level}"]), note, t("forecast.figure.chance_help"))
        )
    return MetricGroup(metrics)


def _build_forecast_chart(
    forecast: ForecastResult, path: pl.DataFrame, history: pl.DataFrame, thresholds: dict[str, int]
) -> Chart:
    path_columns = path.to_dict(as_series=False)
    series = [
        Series(t("forecast.chart.actual"), history["time"].to_list(), history["count"].to_list(), colour=palette.INK),
        Series(
            t("forecast.chart.forecast"),
            path_columns["time"],
            path_columns["forecast"],
            "dashed",
            MEASURE_COLOURS[forecast.measure],
            path_columns["low"],
            path_columns["high"],
        ),
    ]
    if path["actual"].count():
        series.append(
            Series(t("forecast.chart.later"), path_columns["time"], path_columns["actual"], "points", palette.MUTED)
        )
    max_value = max(
        value or 0
        for value in [*history["count"], *path_columns["high"], *path_columns["actual"], thresholds.get("blue", 1)]
    )
    for level, threshold in thresholds.items():
        if threshold <= max_value:
            series.append(
                Series(
                    format_threshold_name(level),
                    path_columns["time"],
                    [threshold] * len(path),
                    colour=palette.ALERT[level],
                )
            )
    return Chart(
        t("forecast.chart.title", subject=t(f"forecast.subject.{forecast.measure}")),
        series,
        y=Axis(translate_unit_text(forecast.unit, "axis"), limits=(0, 1.1 * max_value)),
        note=join_sentences(
            t("forecast.chart.note", time=format_time(forecast.unit, path["issued"][0])),
            t("forecast.chart.threshold_note") if thresholds else "",
        ),
    )


def _build_threshold_table(forecast: ForecastResult, status: dict[str, Any]) -> Table:
    columns = {
        t("forecast.column.level"): [t(f"forecast.level.{level}") for level in ALERT_LEVELS],
        t("forecast.column.line"): [status[f"line_{level}"] for level in ALERT_LEVELS],
    }
    for name, span in zip(("soon", "later"), forecast.unit.spans, strict=True):
        columns[t("forecast.column.within", span=format_duration(forecast.unit, span))] = [
            format_probability(status[f"{name}_{v}"]) for v in ALERT_LEVELS
        ]
    return Table(t("forecast.lines.title"), pl.DataFrame(columns), note=t("forecast.note.levels"))


def _select_path_and_history(forecast: ForecastResult, issue_time: datetime) -> tuple[pl.DataFrame, pl.DataFrame]:
    history = forecast.tables["status"].filter(pl.col("time") < issue_time).tail(3 * forecast.unit.season)
    return forecast.tables["paths"].filter(issued=issue_time), history


def build_forecast_blocks(forecast: ForecastResult, issue_time: datetime) -> list[Block]:
    """Build the forecast and exceedance probabilities as of `issue_time`, one of `ForecastResult.issue_times`."""
    (path, history), status = _select_path_and_history(forecast, issue_time), forecast.get_status(issue_time)
    thresholds = {level: status[f"line_{level}"] for level in ALERT_LEVELS}
    return [
        _build_summary_text(forecast, path, history["count"].tail(len(path))),
        _build_metrics(forecast, path, status),
        *([Text(t("forecast.note.daily"), "warning")] if forecast.unit.name == "day" else []),
        _build_forecast_chart(forecast, path, history, thresholds),
        build_accuracy_verdict(forecast),
        _build_threshold_table(forecast, status),
    ]


def build_alerts_block(forecast: ForecastResult) -> Table | Text:
    """Build the alert table, latest first. Each row's key filters a selection to the alert's posts."""
    alerts = forecast.tables["alerts"].reverse().to_dicts()
    if not alerts:
        return Text(t("forecast.alerts.none"))
    rows = [
        {
            t("forecast.column.start"): format_time(forecast.unit, alert["start"]),
            t("forecast.column.length"): format_duration(
                forecast.unit, (alert["end"] - alert["start"]) / forecast.unit.period
            ),
            t("forecast.column.level"): format_alert_level(alert["level"]),
            t("forecast.column.posts"): int(
                forecast.tables["status"]
                .filter(pl.col("time").is_between(alert["start"], alert["end"], "left"))["count"]
                .sum()
            ),
            t("forecast.column.peak"): alert["peak"],
            t("forecast.column.places"): format_list(map(admin_units.get_unit_label, alert["places"]))
            or MISSING_VALUE_TEXT,
            t("forecast.column.topics"): " / ".join(
                forecast.topics[topic] for topic in alert["topics"][:2] if topic in forecast.topics
            )
            or MISSING_VALUE_TEXT,
        }
        for alert in alerts
    ]
    keys = [{"start": alert["start"], "end": alert["end"]} for alert in alerts]
    return Table(t("forecast.alerts.title"), pl.DataFrame(rows), keys=keys, note=t("forecast.alerts.note"))


def _is_better_than_naive(forecast: ForecastResult, horizon: int) -> bool:
    records = forecast.tables["record"].filter(model=DEFAULT_MODEL, horizon=horizon)
    return not records.filter(pl.col("n") >= MIN_FORECAST_COUNT, pl.col("relative") < MAX_RELATIVE_ERROR).is_empty()


def build_forecast_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the report section: the forecast as of the end of `selection`, and its backtest error.

    Raise `InsufficientDataError` unless the backtest beats the naive baseline at both the first and the last horizon.
    Volume alert levels are omitted, because they share their colour names with the attention level.
    """
    forecast = load_forecast(results, selection)
    path, history = _select_path_and_history(forecast, forecast.issue_times[-1])
    if not all(_is_better_than_naive(forecast, horizon) for horizon in (1, len(path))):
        raise InsufficientDataError("forecast.verdict.unsupported")
    blocks: list[Block] = [
        _build_summary_text(forecast, path, history["count"].tail(len(path))),
        build_accuracy_verdict(forecast, len(path)),
        _build_forecast_chart(forecast, path, history, {}),
    ]
    return Section(t("forecast.title"), blocks)
