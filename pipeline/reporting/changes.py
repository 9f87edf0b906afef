"""Changes since the last briefing, the previous stage or the previous day."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

import polars as pl

from ..core import admin_units
from ..core.errors import InsufficientDataError
from ..core.formatting import format_list, format_number, format_percent, join_sentences
from ..core.i18n import t
from ..features.concerns.queries import load_concerns
from ..features.concerns.schema import CONCERNS_STEP, Concern
from ..features.geo.queries import list_centre_adcodes
from ..posts.periods import (
    DAY,
    DIRECTION_NAMES,
    MIN_COMPARISON_POST_COUNT,
    Period,
    compare_rates,
    compare_shares,
    compute_period_statistics,
    format_direction,
    format_period,
    get_event_period,
    get_stage_periods,
)
from ..posts.presenters.failures import format_failure_notice, query_optional
from ..posts.presenters.naming import get_topic_names
from ..posts.schema import HOTSPOTS_STEP, TOPICS_STEP
from ..posts.selection import Selection, select_posts
from ..posts.tendency import compute_wilson_interval
from ..rendering import palette
from ..rendering.blocks import Axis, Block, Chart, Metric, MetricGroup, Row, Section, Series, Table, Text
from ..storage.results import Results

#: A smaller change in share is not reported, even if statistically significant.
MIN_SHARE_CHANGE = 0.01
MAX_VISIBLE_CHANGES = 8
#: In a period with fewer posts, the absence of a centre is no evidence of a change.
MIN_CENTRE_POST_COUNT = 100


@dataclass(frozen=True)
class PeriodSummary:
    """The statistics, opinion centres, and post counts by topic and concern of one period."""

    period: Period
    statistics: dict[str, Any]
    centres: list[str]
    topics: dict[int, int]
    concerns: dict[int, int]
    subjects: dict[int, str]


def select_comparison_periods(
    results: Results, stage: int | None = None, since: datetime | None = None
) -> tuple[Period | None, Period]:
    """Return the earlier and the current period to compare.

    These are `stage` and its predecessor, or else the time after `since` (by default the last day) and the same
    hours of an earlier day, because volume follows a daily cycle. The earlier period is None if the data lack them.
    """
    if stage is not None:
        stages = get_stage_periods(results)
        if stage - 1 not in stages or stage not in stages:
            raise InsufficientDataError("report.changes.first_stage")
        earlier_stage, current_stage = (
            replace(period, name=t("briefing.changes.stage", name=period.name, window=format_period(period)))
            for period in (stages[stage - 1], stages[stage])
        )
        return earlier_stage, current_stage
    event_period = get_event_period(results)
    if since and since > event_period.end:
        raise InsufficientDataError("report.changes.nothing_new")
    if not since and event_period.length <= DAY:
        raise InsufficientDataError("report.changes.one_day")
    start = max(since or event_period.end - min(DAY, event_period.length - DAY), event_period.start)
    current_period = Period(start, event_period.end)
    name = format_period(current_period)
    current_period = replace(current_period, name=t("briefing.changes.since", window=name) if since else name)
    offset = math.ceil(current_period.length / DAY) * DAY
    if not offset or start - offset < event_period.start:
        return None, current_period
    earlier_period = Period(start - offset, event_period.end - offset)
    return replace(earlier_period, name=format_period(earlier_period)), current_period


def find_centres_or_empty(results: Results, selection: Selection) -> list[str]:
    """Return the adcodes of the opinion centres in `selection`, or an empty list if unavailable."""
    return query_optional(lambda: list_centre_adcodes(results, selection), [])


def _summarize_period(results: Results, period: Period) -> PeriodSummary:
    selection = period.selection
    topics = select_posts(results, selection).drop_nulls("topic").group_by("topic").len().collect()
    concerns: list[Concern] = query_optional(lambda: load_concerns(results, selection), [])
    return PeriodSummary(
        period,
        compute_period_statistics(results, period),
        find_centres_or_empty(results, selection),
        dict(topics.iter_rows()),
        {concern.id: concern.own_count for concern in concerns},
        {concern.id: concern.subject for concern in concerns},
    )


def compute_share_changes(
    before: Mapping[int, int], after: Mapping[int, int], before_total: int, after_total: int
) -> pl.DataFrame:
    """Return each key's share of `before_total` and `after_total` posts, with significant rises first.

    Column `moved` is 1 or -1 for a significant rise or fall, and 0 otherwise.
    """
    keys = sorted({*before, *after})
    counts = {"key": keys, "was": [before.get(key, 0) for key in keys], "now": [after.get(key, 0) for key in keys]}
    table = pl.DataFrame(counts, schema=dict.fromkeys(counts, pl.Int64))
    before_share, after_share = pl.col("was") / before_total, pl.col("now") / after_total
    before_low, before_high = compute_wilson_interval(before_share, pl.lit(before_total))
    after_low, after_high = compute_wilson_interval(after_share, pl.lit(after_total))
    direction = (after_low > before_high).cast(pl.Int8) - (after_high < before_low).cast(pl.Int8)
    table = table.with_columns(
        before=before_share,
        after=after_share,
        moved=direction * ((after_share - before_share).abs() >= MIN_SHARE_CHANGE),
    )
    largest_changes = table.sort(
        pl.col("moved").abs(), (after_share - before_share).abs(), descending=True, maintain_order=True
    ).head(MAX_VISIBLE_CHANGES)
    return largest_changes.sort(pl.col("moved"), after_share - before_share, descending=True, maintain_order=True)


def _compute_named_changes(
    category: str, names: Mapping[int, str], before: PeriodSummary, after: PeriodSummary
) -> pl.DataFrame:
    before_total, after_total = before.statistics["posts"], after.statistics["posts"]
    is_comparable = min(before_total, after_total) >= MIN_COMPARISON_POST_COUNT
    before_counts, after_counts = (getattr(before, category), getattr(after, category)) if is_comparable else ({}, {})
    table = compute_share_changes(before_counts, after_counts, max(before_total, 1), max(after_total, 1))
    return table.with_columns(name=pl.Series([names[key] for key in table["key"]], dtype=pl.String))


def _format_share_changes(category: str, table: pl.DataFrame) -> str:
    sentences = [
        t(
            f"report.changes.{category}.{direction}",
            name=row["name"],
            before=format_percent(row["before"]),
            after=format_percent(row["after"]),
        )
        for direction, rows in (("up", table.filter(moved=1).head(1)), ("down", table.filter(moved=-1).tail(1)))
        for row in rows.to_dicts()
    ]
    return join_sentences(*sentences)


def _format_centre_changes(before: PeriodSummary, after: PeriodSummary) -> str:
    if min(before.statistics["posts"], after.statistics["posts"]) < MIN_CENTRE_POST_COUNT:
        return ""
    groups = {
        "new": [code for code in after.centres if code not in before.centres],
        "kept": [code for code in after.centres if code in before.centres],
        "gone": [code for code in before.centres if code not in after.centres],
    }
    return join_sentences(
        *(
            t(f"report.changes.centres.{name}", places=format_place_list(codes))
            for name, codes in groups.items()
            if codes
        )
    )


def format_place_list(codes: list[str], max_count: int = 4) -> str:
    """Format the names of the first `max_count` adcodes, adding the total if there are more."""
    names = format_list(map(admin_units.get_unit_label, codes[:max_count]))
    return names if len(codes) <= max_count else t("report.and_more", places=names, n=len(codes))


def format_comparison_clauses(previous: Mapping[str, Any], current: Mapping[str, Any]) -> tuple[str, str]:
    """Return clauses on the change in volume and in the negative share between two `compute_period_statistics`."""
    ratio = current["rate"] / previous["rate"] if previous["rate"] and current["rate"] is not None else 1
    direction = DIRECTION_NAMES[compare_rates(previous, current)]
    volume_text = t(
        f"report.changes.volume.{'times' if direction == 'up' and ratio >= 2 else direction}",
        measure=t(f"briefing.changes.{'count' if previous['hours'] == current['hours'] else 'rate'}"),
        times=format_number(ratio, 1),
        change=format_percent(abs(ratio - 1), 0),
    )
    sentiment_text = t(
        f"report.changes.tone.{DIRECTION_NAMES[compare_shares(previous, current)]}",
        before=format_percent(previous["negative_share"]),
        after=format_percent(current["negative_share"]),
    )
    return volume_text, sentiment_text


def _format_lead(before: PeriodSummary, after: PeriodSummary) -> str:
    previous, current = before.statistics, after.statistics
    if min(previous["posts"], current["posts"]) < MIN_COMPARISON_POST_COUNT:
        counts = {"n": current["posts"], "was": previous["posts"]}
        return t("report.changes.few", now=after.period.name, earlier=before.period.name, **counts)
    volume_text, sentiment_text = format_comparison_clauses(previous, current)
    names = {"now": after.period.name, "earlier": before.period.name}
    return t("report.changes.lead", n=format_number(current["posts"]), volume=volume_text, tone=sentiment_text, **names)


def _build_metrics(before: PeriodSummary, after: PeriodSummary, has_hotspots: bool) -> MetricGroup:
    previous, current = before.statistics, after.statistics

    def build_metric(label: str, column: str, formatter: Callable[[Any], str], direction: int | None) -> Metric:
        return Metric(
            t(label),
            formatter(current[column]),
            t("report.changes.was", value=formatter(previous[column]), moved=format_direction(direction)),
        )

    rate_digits = 2 if any(0 < (period["rate"] or 0) < 0.1 for period in (previous, current)) else 1
    items = [
        build_metric(
            "report.posts_an_hour", "rate", partial(format_number, digits=rate_digits), compare_rates(previous, current)
        ),
        build_metric("overview.negative_share", "negative_share", format_percent, compare_shares(previous, current)),
        build_metric(
            "overview.p_tend", "p_tend", partial(format_number, digits=2), compare_shares(previous, current, "")
        ),
    ]
    if has_hotspots:
        previous_note = t("report.changes.was_count", n=len(before.centres))
        items.append(Metric(t("report.changes.centres.count"), format_number(len(after.centres)), previous_note))
    return MetricGroup(items)


def _build_topics_chart(table: pl.DataFrame, before: PeriodSummary, after: PeriodSummary) -> Chart:
    series = [
        Series(
            summary.period.name,
            table["name"].to_list(),
            table[column].to_list(),
            "bar",
            colour,
            keys=[{"topic": key, "start": summary.period.start, "end": summary.period.end} for key in table["key"]],
        )
        for summary, column, colour in ((before, "before", palette.SOFT), (after, "after", palette.PRIMARY))
    ]
    return Chart(t("report.changes.topics.chart"), series, y=Axis(percent=True), horizontal=True)


def _build_concerns_table(table: pl.DataFrame) -> Table:
    change_labels = [
        t("report.changes.new") if not before_count and direction == 1 else format_direction(direction)
        for before_count, direction in table["was", "moved"].rows()
    ]
    rows = table.select("name", "was", "now", "before", "after", moved=pl.Series(change_labels))
    percent_columns = [t(f"report.changes.column.{name}") for name in ("before", "after")]
    return Table(
        t("report.changes.concerns.table"),
        rows.rename(lambda name: t(f"report.changes.column.{name}")),
        percent_columns,
    )


def _build_late_post_blocks(results: Results, since: datetime, known_sources: Sequence[str]) -> list[Block]:
    """Build a paragraph on the posts that precede `since` but come from a file other than `known_sources`."""
    selection = Selection(end=since)
    posts = select_posts(results, selection).filter(~pl.col("source").cast(pl.String).is_in(known_sources))
    late_posts = posts.select("row", "polarity").collect()
    if late_posts.is_empty():
        return []
    negative_count = late_posts.filter(polarity="negative").height
    text = t("briefing.changes.late", n=format_number(len(late_posts)), negative=format_number(negative_count))
    return [Text(text, key="late", selection=selection, rows=late_posts["row"].to_list())]


def build_changes_section(
    results: Results, stage: int | None = None, since: datetime | None = None, known_sources: Sequence[str] = ()
) -> Section:
    """Build the section that compares the periods from `select_comparison_periods`.

    `known_sources` are the source files of the report whose cut-off is `since`.
    """
    earlier_period, current_period = select_comparison_periods(results, stage, since)
    late_blocks = _build_late_post_blocks(results, since, known_sources) if since and known_sources else []
    if not current_period.length and not late_blocks:
        raise InsufficientDataError("report.changes.nothing_new")
    blocks: list[Block] = []
    if earlier_period:
        blocks += build_period_comparison_section(results, earlier_period, current_period).blocks
    elif current_period.length:
        post_count = format_number(compute_period_statistics(results, current_period)["posts"])
        text = t("briefing.changes.no_baseline", window=current_period.name, n=post_count)
        blocks.append(Text(text, "lead", selection=current_period.selection))
    return Section(t("report.part.changes"), [*blocks[:1], *late_blocks, *blocks[1:]])


def build_period_comparison_section(results: Results, earlier_period: Period, current_period: Period) -> Section:
    """Build the section that compares `current_period` with `earlier_period`."""
    before, after = (_summarize_period(results, period) for period in (earlier_period, current_period))
    topics = _compute_named_changes("topics", get_topic_names(results), before, after)
    concerns = _compute_named_changes("concerns", before.subjects | after.subjects, before, after)
    details = join_sentences(
        "" if results.has_failed(HOTSPOTS_STEP) else _format_centre_changes(before, after),
        "" if results.has_failed(TOPICS_STEP) else _format_share_changes("topics", topics),
        "" if results.has_failed(CONCERNS_STEP) else _format_share_changes("concerns", concerns),
        format_failure_notice(results, ("hotspots", "topics", "concerns")),
    )
    blocks: list[Block] = [Text(_format_lead(before, after), "lead", selection=current_period.selection)]
    blocks += [Text(details, key="details", selection=current_period.selection)] if details else []
    blocks += [
        _build_metrics(before, after, HOTSPOTS_STEP in results),
        Text(t("report.changes.note"), "note"),
    ]
    topics, concerns = (table.filter(pl.col("moved") != 0) for table in (topics, concerns))
    detail_blocks: list[Block] = [_build_topics_chart(topics, before, after)] if len(topics) else []
    detail_blocks += [_build_concerns_table(concerns)] if len(concerns) else []
    return Section(t("report.part.changes"), [*blocks, *([Row(detail_blocks)] if detail_blocks else [])])


def select_change_paragraphs(section: Section) -> Section:
    """Return the paragraphs of a changes `section`. Its metrics, chart and table only repeat their figures."""
    return Section(
        section.title, [block for block in section.blocks if isinstance(block, Text) and block.style != "note"]
    )
