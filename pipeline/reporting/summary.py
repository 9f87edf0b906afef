"""The sections that every report has, and the short forms of the other sections."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

import polars as pl

from ..core.formatting import format_number, format_percent
from ..core.i18n import t
from ..core.schema import TIME_DTYPE
from ..features.attention.presenter import format_attention
from ..features.attention.queries import load_attention
from ..features.chronology.presenter import build_trend_chart
from ..features.relevance.presenter import format_no_event_warning
from ..posts.event_course import HOUR
from ..posts.periods import DAY, MIN_COMPARISON_POST_COUNT, Period, format_period, load_hourly_counts
from ..posts.presenters import timeline
from ..posts.presenters.overview import build_volume_chart
from ..posts.selection import ALL_POSTS, summarize_selection_sentiment, summarize_sentiment_by
from ..rendering.blocks import Block, Heading, MetricGroup, Quotes, Section, Text, flatten_blocks
from .advice import generate_advice
from .assessment import run_query
from .briefing_details import build_briefing_details
from .context import ReportContext
from .judgement import format_judgement, format_overview
from .key_concerns import build_concern_lead

MAX_BRIEFING_ADVICE_ITEMS = 4
MAX_BRIEFING_QUOTE_LENGTH = 70
#: The busiest 24 hours are named only if their post count is this many times that of the busiest calendar day.
MIN_BUSIEST_DAY_RATIO = 1.25


def build_summary_section(context: ReportContext) -> Section:
    """Build the overview and the judgement, followed in a briefing by other findings and the volume chart."""
    results, selection = context.results, context.selection
    blocks: list[Block] = [Text(format_overview(results, selection), "lead", key="overview")]
    # A full report lists its concerns with quotations further down, beyond what a director reads first.
    if context.plan.kind == "full":
        lead_blocks: list[Block] = run_query("concerns", lambda: build_concern_lead(context), [], {})
        blocks = lead_blocks + blocks
    if judgement := format_no_event_warning(results) or format_judgement(context):
        blocks.append(Text(judgement, key="judgement"))
    if context.plan.kind != "briefing":
        return Section("", blocks)
    blocks += build_briefing_details(context)
    if summarize_selection_sentiment(results, selection)["posts"] >= MIN_COMPARISON_POST_COUNT:
        unit = timeline.list_time_units(results, selection)[0]
        chart = build_volume_chart(results, timeline.compute_timeline(results, selection, unit), unit)
        blocks.append(replace(chart, note=""))
    return Section("", blocks)


def build_attention_section(context: ReportContext) -> Section:
    """Build the attention level at the end of the report's period, with its reasons."""
    attention = load_attention(context.results, context.period)
    text = format_attention(context.results, attention, context.is_past, context.selection != ALL_POSTS)
    return Section("", [Text(text, key="level")])


def build_trend_section(context: ReportContext) -> Section:
    """Build the volume chart, after the busiest 24 hours of a period longer than two days."""
    chart, period = build_trend_chart(context.results, context.selection), context.period
    total = summarize_selection_sentiment(context.results, context.selection)["posts"]
    if period.length <= 2 * DAY or total < MIN_COMPARISON_POST_COUNT:
        return Section("", [chart])
    start_time, end_time = (pl.lit(time).cast(TIME_DTYPE) for time in (period.start, period.end))
    hours = load_hourly_counts(context.results).filter(pl.col("time").is_between(start_time, end_time, "left"))
    windows = hours.fill_null(0).rolling("time", period="24h", offset="0h", closed="left").agg(pl.sum("posts"))
    start = windows["time"][windows["posts"].arg_max() or 0]
    busiest_day = Period(start, start + 24 * HOUR).clip_to(period)
    count = summarize_selection_sentiment(context.results, busiest_day.selection)["posts"]
    # The summary gives the count of the busiest calendar day, and the attention level that of the last 24 hours.
    peak_count = summarize_sentiment_by(context.results, context.selection, DAY).select(pl.max("posts")).item()
    if (
        count < max(MIN_COMPARISON_POST_COUNT, MIN_BUSIEST_DAY_RATIO * peak_count)
        or busiest_day.end > period.end - DAY / 4
    ):
        return Section("", [chart])
    text = t(
        "briefing.overview.busiest_day",
        window=format_period(busiest_day),
        n=format_number(count),
        share=format_percent(count / total, 0),
    )
    return Section("", [Text(text, "lead", selection=busiest_day.selection), chart])


def build_advice_section(context: ReportContext) -> Section:
    """Build the numbered recommendations."""
    items = generate_advice(context)
    return Section("", items[: MAX_BRIEFING_ADVICE_ITEMS if context.plan.kind == "briefing" else None])


def select_lead(blocks: Sequence[Block]) -> list[Block]:
    """Return the first paragraph of `blocks`, if any."""
    paragraphs: list[Block] = [block for block in flatten_blocks(blocks) if isinstance(block, Text)]
    return paragraphs[:1]


def select_lead_and_late_posts(blocks: Sequence[Block]) -> list[Block]:
    """Return the lead of the section `changes` and its paragraph on late-collected posts."""
    return [block for block in blocks if isinstance(block, Text) and (block.style == "lead" or block.key == "late")]


def select_lead_and_quote(blocks: Sequence[Block]) -> list[Block]:
    """Return the first paragraph of `blocks` and one of the first two quotations, preferring a short one."""
    selected_blocks = select_lead(blocks)
    for block in flatten_blocks(blocks):
        if isinstance(block, Quotes) and block.items:
            quote = min(block.items[:2], key=lambda quote: len(quote.text) > MAX_BRIEFING_QUOTE_LENGTH)
            return [*selected_blocks, replace(block, title="", items=[quote])]
    return selected_blocks


def remove_figures(blocks: Sequence[Block], retained_count: int | None) -> list[Block]:
    """Return the paragraphs and quotations of `blocks`, and the first `retained_count` figures (None is all)."""
    blocks = flatten_blocks(blocks)
    figures = [block for block in blocks if not isinstance(block, Text | Heading | Quotes | MetricGroup)]
    removed_ids = set(map(id, figures)) - set(map(id, figures[:retained_count]))
    remaining_blocks = [
        block for block in blocks if id(block) not in removed_ids and not isinstance(block, MetricGroup)
    ]
    return [
        block
        for block, next_block in zip_longest(remaining_blocks, remaining_blocks[1:])
        if not isinstance(block, Heading) or not isinstance(next_block, Heading | None)
    ]
