"""Presenters for an event's stages and their differences."""

from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import pairwise
from typing import Any

import polars as pl

from ...core.formatting import (
    MISSING_VALUE_TEXT,
    format_date,
    format_datetime,
    format_list,
    format_number,
    format_percent,
    join_sentences,
)
from ...core.i18n import t
from ...posts.periods import MIN_COMPARISON_POST_COUNT, Period, format_date_range, get_event_period
from ...posts.presenters import timeline
from ...posts.presenters.naming import get_stage_names, get_topic_names
from ...posts.presenters.overview import build_polarity_bar_chart, build_volume_chart
from ...posts.schema import HOTSPOTS_STEP, KEYWORDS_STEP, STAGES_STEP
from ...posts.selection import ALL_POSTS, Selection, select_posts, summarize_sentiment_by
from ...posts.settings import StageSettings
from ...rendering import palette
from ...rendering.blocks import Axis, Block, Chart, Mark, Row, Section, Series, Table, Text
from ...storage.results import Results

StageRow = dict[str, Any]
MAX_NEW_WORD_COUNT, MAX_RISING_TOPIC_COUNT = 6, 2
#: A topic has risen when its share is at least this many times, and this much, above the stage before.
MIN_RISE_RATIO, MIN_RISE_DIFFERENCE = 1.5, 0.03


def format_stage_period(start: datetime, end: datetime) -> str:
    """Format a range of whole days as its first and last date, and any other range with hours."""
    if start.time() == end.time() == time():
        last_day = end - timedelta(days=1)
        return format_date(start) if last_day == start else format_date_range(start, last_day)
    start_label, end_label = (_format_boundary(edge, bool(start.minute or end.minute)) for edge in (start, end))
    return t("topics.stages.span", start=start_label, end=end_label)


def _format_boundary(boundary: datetime, has_minutes: bool) -> str:
    return (
        format_datetime(boundary)
        if has_minutes
        else t("topics.stages.hour", day=format_date(boundary), hour=boundary.hour)
    )


def _format_covered_period(stage: StageRow, event_period: Period) -> str:
    """Format the part of `stage` that the data cover. A stage of whole days is formatted as dates."""
    period = Period(stage["start"], stage["end"])
    if not period.start.time() == period.end.time() == time():
        period = period.clip_to(event_period)
    return format_stage_period(period.start, period.end)


def _format_start(start: datetime) -> str:
    return format_date(start) if start.time() == time() else _format_boundary(start, bool(start.minute))


def _load_stage_rows(results: Results, selection: Selection) -> list[StageRow]:
    """Return every stage with its name and the sentiment summary and main topic of its selected posts.

    The shares and the topic are None below `MIN_COMPARISON_POST_COUNT` posts.
    """
    unstaged_selection = selection.apply_filters(stage=None)
    posts = select_posts(results, unstaged_selection)
    topic_counts = posts.drop_nulls("topic").group_by("stage", "topic").len().collect()
    main_topics = topic_counts.sort("len", "topic", descending=[True, False]).group_by("stage").first().drop("len")
    table = (
        results[STAGES_STEP]
        .read_table("stages")
        .drop("posts")
        .join(summarize_sentiment_by(results, unstaged_selection, "stage"), on="stage", how="left")
    )
    table = table.join(main_topics, on="stage", how="left").with_columns(pl.col("posts").fill_null(0)).sort("stage")
    table = table.with_columns(
        pl.when(pl.col("posts") >= MIN_COMPARISON_POST_COUNT).then(
            pl.col("negative_share", "p_tend", "low", "high", "topic")
        )
    )
    stage_labels, topics, event_period = get_stage_names(results), get_topic_names(results), get_event_period(results)
    return [
        row
        | {
            "name": stage_labels[row["stage"]],
            "topic": topics.get(row["topic"]),
            "when": _format_covered_period(row, event_period),
        }
        for row in table.iter_rows(named=True)
    ]


def _format_lead(stages: list[StageRow], selection: Selection) -> str:
    if selected_stage := next((stage for stage in stages if stage["stage"] == selection.stage), None):
        share = format_percent(selected_stage["posts"] / max(1, sum(stage["posts"] for stage in stages)), 0)
        return t(
            "topics.stages.lead_one",
            name=selected_stage["name"],
            when=selected_stage["when"],
            n=format_number(selected_stage["posts"]),
            share=share,
        )
    if len(stages) == 1:
        return t("topics.stages.lead_single", when=stages[0]["when"])
    waves = [stage for stage in stages[:-1] if stage["phase"] in ("outbreak", "resurgence")][:3]
    last_stage, wave_count = stages[-1], 1 + sum(stage["phase"] == "resurgence" for stage in stages[1:])
    return join_sentences(
        t("window.waves", waves=wave_count, n=len(stages))
        if wave_count > 1
        else t("topics.stages.lead", n=len(stages)),
        *(t("topics.stages.lead_wave", name=stage["name"], when=stage["when"]) for stage in waves),
        t(
            f"topics.stages.{'provisional' if last_stage['provisional'] else 'last'}",
            name=last_stage["name"],
            start=_format_start(last_stage["start"]),
        ),
    )


def _format_sentiment_changes(stages: list[StageRow]) -> str:
    """Describe the changes in negative share between consecutive stages whose confidence intervals do not overlap."""
    sentences = []
    for before, after in pairwise(stage for stage in stages if stage["posts"] >= MIN_COMPARISON_POST_COUNT):
        has_increased = after["negative_low"] > before["negative_high"]
        has_decreased = after["negative_high"] < before["negative_low"]
        if has_increased or has_decreased:
            shares = {
                "before": format_percent(before["negative_share"]),
                "after": format_percent(after["negative_share"]),
            }
            sentences.append(
                t(f"topics.stages.negative_{'up' if has_increased else 'down'}", name=after["name"], **shares)
            )
    return join_sentences(*sentences)


def _build_stages_table(stages: list[StageRow], method: str) -> Table:
    columns = {"stage": "name", "when": "when", "posts": "posts", "negative": "negative_share", "p_tend": "p_tend"}
    rows = pl.DataFrame({t(f"topics.column.{name}"): [stage[key] for stage in stages] for name, key in columns.items()})
    if len({stage["topic"] for stage in stages} - {None}) >= min(2, len(stages)):
        rows = rows.with_columns(pl.Series(t("topics.column.main_topic"), [stage["topic"] for stage in stages]))
    return Table(
        t("topics.stages.table"),
        rows.with_columns(pl.col(pl.Null).cast(pl.Float64)),
        percent=[t("topics.column.negative")],
        keys=[{"stage": stage["stage"]} for stage in stages],
        note=t(f"topics.method.{method}.note"),
    )


def build_stages_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the stages section of a report, without the volume chart, which another section holds."""
    stages = _load_stage_rows(results, selection)
    blocks: list[Block] = [Text(_format_lead(stages, selection), "lead")]
    blocks += [Text(changes)] if (changes := _format_sentiment_changes(stages)) else []
    # The annex describes the method.
    table = _build_stages_table(stages, results.load_settings(StageSettings).method)
    table = replace(table, rows=table.rows.drop(t("topics.column.p_tend")), note="")
    if any(stage["negative_share"] is None for stage in stages):
        table = replace(table, note=t("tone.small_group_note", n=MIN_COMPARISON_POST_COUNT))
    return Section(t("topics.stages.title"), [*blocks, table])


def _find_rising_topics(results: Results, selection: Selection) -> dict[int, list[int]]:
    """Return, per stage, the topics whose share exceeds that of the previous stage by at least two standard errors."""
    topic_counts = select_posts(results, selection).group_by("stage", "topic").len().collect().sort("stage")
    rising_topics = {}
    for before, after in pairwise(topic_counts.partition_by("stage")):
        previous_total, current_total = int(before["len"].sum()), int(after["len"].sum())
        joined_counts = after.drop_nulls("topic").join(before, on="topic", how="left").fill_null(0)
        current_share, previous_share = pl.col("len") / current_total, pl.col("len_right") / previous_total
        pooled_share = (current_share * current_total + previous_share * previous_total) / (
            current_total + previous_total
        )
        standard_error = (pooled_share * (1 - pooled_share) * (1 / current_total + 1 / previous_total)).sqrt()
        significant_rises = joined_counts.filter(
            current_share >= MIN_RISE_RATIO * previous_share,
            current_share - previous_share >= MIN_RISE_DIFFERENCE,
            current_share - previous_share >= 2 * standard_error,
        )
        rising_topics[after["stage"][0]] = (
            significant_rises.sort(previous_share - current_share, "topic")["topic"]
            .head(MAX_RISING_TOPIC_COUNT)
            .to_list()
        )
    return rising_topics


def build_novelty_table(results: Results, selection: Selection = ALL_POSTS) -> list[Block]:
    """Build the table of rising topics and new words per stage after the first; empty for a single stage."""
    later_stages = list(get_stage_names(results).items())[1:]
    name_by_topic = get_topic_names(results)
    rising_topics = _find_rising_topics(results, selection.apply_filters(stage=None))
    keywords_result = results.get(KEYWORDS_STEP)
    new_words = (
        dict(keywords_result.read_table("new").group_by("period").agg(pl.head("word", MAX_NEW_WORD_COUNT)).rows())
        if keywords_result
        else {}
    )
    rows = {
        t("topics.column.stage"): [name for _, name in later_stages],
        t("topics.column.risen"): [
            t("topics.between").join(name_by_topic[topic] for topic in rising_topics.get(stage, ()))
            or MISSING_VALUE_TEXT
            for stage, _ in later_stages
        ],
        t("topics.column.new_words"): [
            format_list(new_words.get(stage, ())) or MISSING_VALUE_TEXT for stage, _ in later_stages
        ],
    }
    keys = [{"stage": stage} for stage, _ in later_stages]
    return (
        [Table(t("topics.stages.new"), pl.DataFrame(rows), keys=keys, note=t("topics.stages.new_note"))]
        if later_stages
        else []
    )


def _build_source_chart(results: Results, settings: StageSettings) -> list[Block]:
    """Build the chart of the series that the stages were detected in, unless it is the post volume."""
    if settings.method == "index":
        points = list(settings.index)
    elif settings.method == "centres":
        points = (
            results[HOTSPOTS_STEP]
            .read_table("hotspots")
            .group_by("date")
            .agg((pl.col("level") > 0).sum())
            .sort("date")
            .rows()
        )
    else:
        return []
    stages = results[STAGES_STEP].read_table("stages")
    spans = timeline.build_timeline_spans(results, stages["start"][0], stages["end"][-1], timedelta(hours=12))
    title = t(f"topics.method.{settings.method}.series")
    return [Chart(title, [Series(title, [x for x, _ in points], [y for _, y in points])], spans=spans)]


def _build_tendency_chart(stages: list[StageRow]) -> Chart:
    stage_labels, values, low, high = ([stage[key] for stage in stages] for key in ("name", "p_tend", "low", "high"))
    keys = [{"stage": stage["stage"]} for stage in stages]
    series = Series(t("topics.column.p_tend"), stage_labels, values, "points", palette.PRIMARY, low, high, keys=keys)
    return Chart(
        t("topics.stages.tendency"), [series], y=Axis(limits=(0, 1)), horizontal=True, marks=[Mark(0.5, "", "y")]
    )


def build_stages_page(results: Results, selection: Selection, unit: timeline.TimeUnit) -> Section:
    """Build the content of the stages page."""
    stages = _load_stage_rows(results, selection)
    settings = results.load_settings(StageSettings)
    unstaged_selection = selection.apply_filters(stage=None)
    sentiment_by_stage = summarize_sentiment_by(results, unstaged_selection, "stage")
    stage_labels = get_stage_names(results)
    polarity_chart = build_polarity_bar_chart(
        t("topics.stages.mix"),
        sentiment_by_stage,
        [stage_labels[stage] for stage in sentiment_by_stage["stage"]],
        shares=True,
    )
    blocks: list[Block] = [Text(_format_lead(stages, selection), "lead")]
    blocks += [Text(changes)] if (changes := _format_sentiment_changes(stages)) else []
    blocks += [
        build_volume_chart(results, timeline.compute_timeline(results, unstaged_selection, unit), unit),
        *_build_source_chart(results, settings),
    ]
    blocks += [
        _build_stages_table(stages, settings.method),
        Row([polarity_chart, _build_tendency_chart(stages)]),
        *build_novelty_table(results, selection),
    ]
    return Section(t("topics.stages.title"), blocks)
