"""Presenters for an event's headline statistics and its volume and sentiment over time."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl

from ...core import admin_units
from ...core.formatting import format_list, format_number, format_percent, join_sentences
from ...core.i18n import t
from ...core.label_values import POLARITIES
from ...core.schema import TIMEZONE_NAME
from ...rendering import palette
from ...rendering.blocks import Axis, Block, Chart, Mark, Metric, MetricGroup, Row, Section, Series, Text
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import Results
from ..periods import format_selected_days
from ..schema import STAGES_STEP
from ..selection import (
    ALL_POSTS,
    Selection,
    get_time_range,
    select_posts,
    summarize_selection_sentiment,
    summarize_sentiment_by,
)
from ..window.queries import get_window_result
from . import timeline
from .naming import get_stage_names, get_topic_names
from .negative_share import build_negative_share_charts, format_negative_peak
from .timeline import TimeUnit
from .tone import MIN_GROUP_POST_COUNT, format_tone, summarize_own_and_news

#: With fewer posts in an hour or a day, its tendency is not drawn.
MIN_TENDENCY_POST_COUNT = 5
#: The number of metrics in one row; later metrics are omitted.
_MAX_METRIC_COUNT = 6
#: A place with fewer posts is not listed among the most mentioned.
_MIN_PLACE_POST_COUNT = 3


@dataclass(frozen=True)
class HeadlineStatistics:
    """Summary counts of a selection. `tone` is the single row of `compute_tendency`."""

    tone: dict[str, Any]
    authors: int
    distinct: int
    located: int
    help: int
    last_stage: int | None


def compute_headline_statistics(results: Results, selection: Selection = ALL_POSTS) -> HeadlineStatistics:
    """Compute the sentiment summary and summary counts of `selection`."""
    posts = select_posts(results, selection)
    # Counting distinct values is several times quicker on numbers that are already in memory.
    author = pl.when(pl.col("author").is_not_null()).then(pl.col("author").hash())
    counts = (
        posts.select(author, "copy_group", "place", "kind", "stage")
        .collect()
        .select(
            authors=pl.col("author").drop_nulls().n_unique(),
            distinct=pl.col("copy_group").n_unique(),
            located=pl.col("place").count(),
            help=(pl.col("kind") == "help").sum(),
            last_stage=pl.col("stage").max(),
        )
    )
    return HeadlineStatistics(summarize_selection_sentiment(results, selection), **counts.row(0, named=True))


def _build_own_voice_metrics(results: Results, selection: Selection) -> list[Metric]:
    """Build the negative share of the public's own words; no metric unless there is enough news to compare."""
    own, news = summarize_own_and_news(results, selection)
    if min(own["posts"], news["posts"]) < MIN_GROUP_POST_COUNT:
        return []
    note = t("overview.news_negative_share", share=format_percent(news["negative_share"]))
    value = format_percent(own["negative_share"])
    return [Metric(t("overview.own_negative_share"), value, note, t("overview.own_negative_help"))]


def build_negative_share_metric(sentiment_summary: dict[str, Any]) -> Metric:
    """Build the metric for the negative share, with its 95% interval."""
    interval = t(
        "overview.interval",
        low=format_percent(sentiment_summary["negative_low"]).rstrip("%"),
        high=format_percent(sentiment_summary["negative_high"]),
    )
    return Metric(
        t("overview.negative_share"),
        format_percent(sentiment_summary["negative_share"]),
        interval,
        t("overview.negative_help"),
    )


def build_tendency_metric(sentiment_summary: dict[str, Any]) -> Metric:
    """Build the metric for P_tend, with its 95% interval."""
    interval = t(
        "overview.interval",
        low=format_number(sentiment_summary["low"], 2),
        high=format_number(sentiment_summary["high"], 2),
    )
    return Metric(
        t("overview.p_tend"), format_number(sentiment_summary["p_tend"], 2), interval, t("overview.p_tend_help")
    )


def build_volume_chart(results: Results, table: pl.DataFrame, unit: TimeUnit) -> Chart:
    """Build the chart of posts per `unit`, stacked by polarity, from a `compute_timeline` table."""
    x, spans = timeline.build_time_axis(results, table, unit)
    series = [
        Series(
            t(f"posts.polarity.{name}"),
            x,
            table[name].to_list(),
            "bar",
            palette.POLARITY[name],
            keys=timeline.build_click_keys(table, unit, polarities=(name,)),
        )
        for name in POLARITIES
    ]
    breaks = timeline.find_axis_breaks(table)
    has_visible_gap = any(
        span.kind == "gap" and span.end - span.start >= timeline.UNIT_DURATIONS[unit] / 4 for span in spans
    )
    note = join_sentences(
        t("overview.gap_note") if has_visible_gap else "",
        t("overview.axis_break_note", n=format_number(int(breaks["posts"].sum()))) if breaks.height else "",
        t(f"overview.partial.{unit}") if table["observed"][-1] < 0.9 else "",
    )
    return Chart(t(f"overview.volume.{unit}"), series, y=Axis(t("overview.unit")), stacked=True, spans=spans, note=note)


def build_tendency_chart(results: Results, table: pl.DataFrame, unit: TimeUnit) -> Chart:
    """Build the chart of P_tend per `unit`, with its interval, from a `compute_timeline` table."""
    x, spans = timeline.build_time_axis(results, table, unit)
    visible_values = table.select(
        pl.when(pl.col("posts") >= MIN_TENDENCY_POST_COUNT).then(pl.col("p_tend", "low", "high"))
    )
    values, low, high = (column.to_list() for column in visible_values)
    series = Series(
        t("overview.p_tend"), x, values, "line", palette.PRIMARY, low, high, keys=timeline.build_click_keys(table, unit)
    )
    return Chart(
        t(f"overview.tendency.{unit}"),
        [series],
        y=Axis(limits=(0, 1)),
        spans=spans,
        marks=[Mark(0.5, "", "y")],
        note=t("overview.tendency_note", n=MIN_TENDENCY_POST_COUNT),
    )


def _format_peak(table: pl.DataFrame, unit: TimeUnit) -> tuple[str, str]:
    """Return the formatted time and post count of the period with the most posts."""
    peak = table.row(table["posts"].arg_max() or 0, named=True)
    return timeline.format_period_start(peak["time"], unit), format_number(peak["posts"])


def _format_latest_change(results: Results, selection: Selection) -> str:
    """The last 24 hours against the 24 before, when the export covers both."""
    first, _ = get_time_range(results, selection)
    covered_until = datetime.fromisoformat(get_window_result(results).metadata["covered_until"])
    ends = [covered_until, selection.end or covered_until]
    if selection.stage is not None:
        ends += results[STAGES_STEP].read_table("stages").filter(stage=selection.stage)["end"].to_list()
    last = min(ends).astimezone(ZoneInfo(TIMEZONE_NAME))
    one_day, time = timedelta(days=1), pl.col("time")
    gaps = (
        get_window_result(results).read_table("gaps").filter(pl.col("end") > last - 2 * one_day, pl.col("start") < last)
    )
    if last - first < 2 * one_day or gaps.height or not results[IMPORT_STEP].metadata["has_clock"]:
        return ""
    windows = [
        time.is_between(last - n * one_day, last - (n - 1) * one_day, "left").sum().alias(f"{n}") for n in (1, 2)
    ]
    current_count, previous_count = select_posts(results, selection).select(windows).collect().row(0)
    if previous_count < 20:
        return ""
    # Two Poisson counts differ when their gap exceeds two standard errors.
    direction = (
        "level"
        if (current_count - previous_count) ** 2 < 4 * (current_count + previous_count)
        else "up"
        if current_count > previous_count
        else "down"
    )
    return t(
        f"overview.latest.{direction}",
        n=format_number(current_count),
        change=format_percent(abs(current_count / previous_count - 1), 0),
    )


def _select_largest_groups(results: Results, selection: Selection, column: str, count: int = 6) -> pl.DataFrame:
    summaries = summarize_sentiment_by(results, selection, column)
    return summaries.sort("posts", column, descending=[True, False]).head(count)


def build_polarity_bar_chart(title: str, table: pl.DataFrame, names: list[str], shares: bool = False) -> Chart:
    """Build one bar per group of a `compute_tendency` table, stacked by polarity.

    A click selects the group and polarity.
    """
    column = table.columns[0]
    series = [
        Series(
            t(f"posts.polarity.{name}"),
            names,
            (table[name] / table["posts"] if shares else table[name]).to_list(),
            "bar",
            palette.POLARITY[name],
            keys=[{column: value, "polarities": (name,)} for value in table[column]],
        )
        for name in POLARITIES
    ]
    return Chart(title, series, y=Axis(percent=shares), stacked=True, horizontal=True)


def build_overview_section(
    results: Results, selection: Selection = ALL_POSTS, unit: TimeUnit | None = None, is_overseas: bool = False
) -> Section:
    """Build the overview: lead paragraph, metrics, timelines, and the largest topics and places.

    Only places in China are located, so they are omitted if `is_overseas`.
    """
    unit = unit or timeline.list_time_units(results, selection)[0]
    table = timeline.compute_timeline(results, selection, unit)
    statistics = compute_headline_statistics(results, selection)
    sentiment_summary, (peak_time, peak_posts) = statistics.tone, _format_peak(table, unit)
    topics = _select_largest_groups(results, selection, "topic")
    places = _select_largest_groups(results, selection, "place").filter(pl.col("posts") >= _MIN_PLACE_POST_COUNT)
    names = get_topic_names(results) if topics.height else {}
    topic_labels = [names[topic] for topic in topics["topic"]]
    place_labels = [admin_units.get_unit_label(place) for place in places["place"] if not is_overseas]
    stage = get_stage_names(results).get(statistics.last_stage) if statistics.last_stage else None
    lead = join_sentences(
        t(
            "overview.lead",
            period=format_selected_days(results, selection, year=True),
            n=format_number(sentiment_summary["posts"]),
            leaning=format_tone(results, selection),
        ),
        t("overview.stage_now", stage=stage) if stage and selection == ALL_POSTS else "",
        _format_latest_change(results, selection),
    )
    excluded_count = results[IMPORT_STEP].metadata["posts"] - sentiment_summary["posts"]
    truncated_share = results[IMPORT_STEP].metadata["truncated_share"]
    body = join_sentences(
        format_negative_peak(results, selection, unit),
        t("overview.top_topic", topic=topic_labels[0]) if topic_labels else "",
        t("overview.top_places", places=format_list(place_labels[:3])) if place_labels else "",
        "" if statistics.located or is_overseas else t("overview.no_places"),
        t("overview.left_out", n=format_number(excluded_count)) if excluded_count and selection == ALL_POSTS else "",
        t("overview.cut_off", share=format_percent(truncated_share)) if truncated_share >= 0.01 else "",
    )
    cards = [
        Metric(
            t("overview.posts"),
            format_number(sentiment_summary["posts"]),
            t("overview.distinct", n=format_number(statistics.distinct)),
            t("overview.posts_help", n=format_number(results[IMPORT_STEP].metadata["posts"])),
        ),
        build_negative_share_metric(sentiment_summary),
        *_build_own_voice_metrics(results, selection),
        build_tendency_metric(sentiment_summary),
        Metric(t(f"overview.peak.{unit}"), peak_posts, peak_time),
        Metric(
            t("overview.located"),
            format_percent(statistics.located / sentiment_summary["posts"], 0),
            t("overview.n", n=format_number(statistics.located)),
        ),
    ]
    if statistics.authors:
        cards.insert(1, Metric(t("overview.authors"), format_number(statistics.authors)))
    bars = [
        build_polarity_bar_chart(t(f"overview.{name}"), largest_groups, labels)
        for name, largest_groups, labels in (("topics", topics, topic_labels), ("places", places, place_labels))
        if labels
    ]
    blocks: list[Block] = [Text(lead, "lead"), Text(body), MetricGroup(cards[:_MAX_METRIC_COUNT])]
    blocks += [
        build_volume_chart(results, table, unit),
        *build_negative_share_charts(results, selection, unit),
        *([Row(bars)] if bars else []),
    ]
    return Section(t("shell.page.overview"), blocks)
