"""Presenters for polarity, emotion and tendency by time, stage and place."""

from typing import Any

import polars as pl

from ....core import admin_units
from ....core.errors import InsufficientDataError
from ....core.formatting import MISSING_VALUE_TEXT, format_number, format_percent, join_sentences
from ....core.i18n import t
from ....core.label_values import EMOTIONS, POLARITIES
from ....posts.periods import MIN_COMPARISON_POST_COUNT
from ....posts.presenters import timeline
from ....posts.presenters.naming import get_kind_names, get_stage_names
from ....posts.presenters.negative_share import build_negative_share_charts, format_negative_peak
from ....posts.presenters.overview import (
    build_negative_share_metric,
    build_polarity_bar_chart,
    build_tendency_chart,
    build_tendency_metric,
)
from ....posts.presenters.timeline import TimeUnit
from ....posts.presenters.tone import MIN_GROUP_POST_COUNT, format_tone
from ....posts.quotations import select_quotations
from ....posts.selection import (
    ALL_POSTS,
    Selection,
    select_posts,
    summarize_selection_sentiment,
    summarize_sentiment_by,
)
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Metric, MetricGroup, Quotes, Row, Section, Series, Table, Text
from ....storage.results import Results

_NEGATIVE_EMOTIONS = ("angry", "sad", "fear")
#: A report quotes a polarity only if it has this share of the public's own posts.
_MIN_QUOTED_SHARE = 0.1
#: A report prints the chart of the negative share only if it has this many values.
_MIN_CHART_VALUE_COUNT = 4
#: With fewer posts, the section would only repeat the summary's negative share.
_MIN_REPORT_POST_COUNT = 50


def _require_sentiment_summary(results: Results, selection: Selection) -> dict[str, Any]:
    summary = summarize_selection_sentiment(results, selection)
    if not summary["posts"]:
        raise InsufficientDataError("posts.none")
    return summary


def _count_values(posts: pl.LazyFrame, column: str) -> dict[str, int]:
    return dict(posts.drop_nulls(column).group_by(column).len().collect().iter_rows())


def _format_lead(results: Results, selection: Selection, summary: dict[str, Any], has_leaning: bool = True) -> str:
    shares = {name: format_percent(summary[name] / summary["posts"]) for name in POLARITIES}
    emotion_counts = _count_values(select_posts(results, selection).filter(pl.col("polarity") == "negative"), "emotion")
    dominant_emotion = max(_NEGATIVE_EMOTIONS, key=lambda name: emotion_counts.get(name, 0))
    emotion_text = ""
    if emotion_counts.get(dominant_emotion, 0) >= 5:
        share = format_percent(emotion_counts[dominant_emotion] / summary["negative"], 0)
        emotion_text = t("tone.emotion", emotion=t(f"posts.emotion.{dominant_emotion}").lower(), share=share)
    return join_sentences(
        t(
            "tone.lead" if has_leaning else "tone.shares",
            leaning=format_tone(results, selection),
            n=format_number(summary["posts"]),
            **shares,
        ),
        emotion_text,
    )


def _describe_stage_change(stages: pl.DataFrame, names: dict[int, str]) -> str:
    """Compare the last stage with the previous one. Overlapping confidence intervals count as no change."""
    if stages.height < 2 or (stages["posts"].tail(2) < MIN_COMPARISON_POST_COUNT).any():
        return ""
    previous, current = stages.tail(2).iter_rows(named=True)
    has_increased = current["negative_low"] > previous["negative_high"]
    has_decreased = current["negative_high"] < previous["negative_low"]
    return t(
        f"tone.shift.{'up' if has_increased else 'down' if has_decreased else 'level'}",
        before=names[previous["stage"]],
        now=names[current["stage"]],
        was=format_percent(previous["negative_share"]),
        share=format_percent(current["negative_share"]),
    )


def _build_group_table(title: str, groups: pl.DataFrame, names: list[str]) -> Table:
    column = groups.columns[0]
    groups = groups.with_columns(
        pl.when(pl.col("posts") >= MIN_COMPARISON_POST_COUNT).then(pl.col("negative_share", "p_tend", "low", "high"))
    )
    intervals = [
        MISSING_VALUE_TEXT if low is None else f"{format_number(low, 2)}–{format_number(high, 2)}"
        for low, high in groups.select("low", "high").iter_rows()
    ]
    rows = {
        t(f"posts.field.{column}"): names,
        t("overview.posts"): groups["posts"],
        t("overview.negative_share"): groups["negative_share"],
        t("overview.p_tend"): groups["p_tend"],
        t("tone.interval"): intervals,
    }
    keys = [{column: value} for value in groups[column]]
    note = t("tone.small_group_note", n=MIN_COMPARISON_POST_COUNT) if groups["negative_share"].has_nulls() else ""
    return Table(title, pl.DataFrame(rows), percent=[t("overview.negative_share")], keys=keys, note=note)


def _summarize_by_stage(results: Results, selection: Selection) -> tuple[pl.DataFrame, dict[int, str]]:
    stages = summarize_sentiment_by(results, selection, "stage")
    return stages, get_stage_names(results) if stages.height else {}


def _build_count_charts(
    posts: pl.LazyFrame, column: str, labels: dict[str, str], colours: dict[str, str]
) -> list[Chart]:
    counts = _count_values(posts, column)
    categories = [name for name in labels if name in counts]
    series = Series(
        t("overview.posts"),
        [labels[name] for name in categories],
        [counts[name] for name in categories],
        "bar",
        [colours[name] for name in categories],
        keys=[{"emotion": name} if column == "emotion" else {"kinds": (name,)} for name in categories],
    )
    return [Chart(t(f"tone.by_{column}"), [series], y=Axis(t("overview.unit")), horizontal=True)] if categories else []


def build_sentiment_section(
    results: Results, selection: Selection = ALL_POSTS, unit: TimeUnit | None = None
) -> Section:
    """Build the sentiment page's section for `selection`, with a timeline in `unit`."""
    summary, posts = _require_sentiment_summary(results, selection), select_posts(results, selection)
    unit = unit or timeline.list_time_units(results, selection)[0]
    stages, names = _summarize_by_stage(results, selection)
    share_metrics = [
        Metric(
            t(f"tone.{name}_share"),
            format_percent(summary[name] / summary["posts"]),
            t("overview.n", n=format_number(summary[name])),
        )
        for name in ("neutral", "positive")
    ]
    emotion_names = {emotion: t(f"posts.emotion.{emotion}") for emotion in EMOTIONS}
    n_tend_metric = Metric(t("tone.n_tend"), format_number(summary["n_tend"], 2), help=t("tone.n_tend_help"))
    blocks: list[Block] = [Text(_format_lead(results, selection, summary), "lead")]
    body = join_sentences(format_negative_peak(results, selection, unit), _describe_stage_change(stages, names))
    blocks += [Text(body)] if body else []
    blocks += [
        MetricGroup(
            [build_negative_share_metric(summary), *share_metrics, build_tendency_metric(summary), n_tend_metric]
        ),
        *build_negative_share_charts(results, selection, unit),
        build_tendency_chart(results, timeline.compute_timeline(results, selection, unit), unit),
        Row(
            [
                *_build_count_charts(posts, "emotion", emotion_names, palette.EMOTION),
                *_build_count_charts(posts, "kind", get_kind_names(results), palette.KIND),
            ]
        ),
    ]
    if stages.height:
        labels = [names[stage] for stage in stages["stage"]]
        blocks.append(build_polarity_bar_chart(t("tone.stage_shares"), stages, labels, shares=True))
        blocks.append(_build_group_table(t("tone.by_stage"), stages, labels))
    places = summarize_sentiment_by(results, selection, "place").sort("posts", descending=True, maintain_order=True)
    if places.height:
        blocks.append(
            _build_group_table(
                t("tone.by_place"), places, [admin_units.get_unit_label(place) for place in places["place"]]
            )
        )
    return Section(t("shell.page.sentiment"), blocks)


def _has_significant_change(chart: Chart) -> bool:
    """Return whether `chart` has `_MIN_CHART_VALUE_COUNT` values, and a marked peak or two disjoint intervals."""
    series = chart.series[0]
    lows, highs = ([bound for bound in bounds or () if bound is not None] for bounds in (series.low, series.high))
    return len(lows) >= _MIN_CHART_VALUE_COUNT and (bool(chart.marks) or max(lows) > min(highs))


def build_sentiment_report_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the sentiment section of a report, quoting representative negative and positive opinions."""
    summary, unit = _require_sentiment_summary(results, selection), timeline.list_time_units(results, selection)[0]
    if summary["posts"] < _MIN_REPORT_POST_COUNT:
        raise InsufficientDataError("tone.too_few", n=_MIN_REPORT_POST_COUNT)
    body = format_negative_peak(results, selection, unit)
    # A report's summary gives the leaning, and its stages section the change between stages.
    lead = _format_lead(results, selection, summary, has_leaning=False)
    blocks: list[Block] = [Text(lead, "lead"), *([Text(body)] if body else [])]
    blocks += [
        chart for chart in build_negative_share_charts(results, selection, unit) if _has_significant_change(chart)
    ]
    own = summarize_selection_sentiment(results, selection.apply_filters(text_origin="own"))
    original_opinions = select_posts(results, selection).filter(
        pl.col("kind") == "opinion", pl.col("text_origin") == "own", ~pl.col("is_repost")
    )
    for polarity in ("negative", "positive"):
        is_common = own[polarity] >= max(MIN_GROUP_POST_COUNT, _MIN_QUOTED_SHARE * own["posts"])
        if is_common and (posts := select_quotations(results, original_opinions, 2, polarity=polarity)).height:
            blocks.append(Quotes.from_posts(t(f"tone.voices.{polarity}"), posts))
    return Section(t("tone.title"), blocks)
