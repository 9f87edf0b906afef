"""Blocks for the event summary, the chronology, the tolls and the corrections."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

import polars as pl

from ...core.formatting import join_sentences
from ...core.i18n import t
from ...posts.presenters import timeline
from ...posts.presenters.overview import build_overview_section, build_volume_chart
from ...posts.presenters.timeline import TimeUnit
from ...posts.selection import ALL_POSTS, Selection
from ...rendering import palette
from ...rendering.blocks import Block, Chart, Mark, Section, Table, Text
from ...storage.results import Results
from .as_of import format_as_of
from .queries import (
    get_selection_range,
    has_news_chronology,
    is_overseas_event,
    load_additional_tolls,
    load_corrections,
    load_developments,
    load_tolls,
)
from .schema import CHRONOLOGY_STEP, Development
from .summary import build_summary_sentences, format_institution, format_time, format_toll

#: The toll table lists this many of the most recent totals of each measure.
_MAX_TOLLS_PER_MEASURE = 4
#: Marks closer than this fraction of the time axis share a label.
_MIN_MARK_DISTANCE = 0.035


def _build_table(name: str, rows: Sequence[dict[str, object]], keys: Sequence[object], note: str = "") -> Table:
    frame = pl.DataFrame(rows, infer_schema_length=None).rename(lambda column: t(f"chronology.column.{column}"))
    return Table(t(f"chronology.table.{name}"), frame, keys=keys, note=note)


def build_summary_blocks(results: Results) -> list[Block]:
    """Build the event summary's opening paragraph, and one paragraph of developments per day."""
    sentences = build_summary_sentences(results)
    opening = [sentence for sentence in sentences if sentence.day is None]
    rows = list(dict.fromkeys(row for sentence in opening for row in sentence.rows))
    paragraphs = [
        Text(join_sentences(*(sentence.text for sentence in opening)), key="event", rows=rows),
        *(Text(item.text, key=f"day.{item.day}", rows=list(item.rows)) for item in sentences if item.day),
    ]
    return [paragraph for paragraph in paragraphs if paragraph.text]


def _build_development_blocks(results: Results, developments: Sequence[Development]) -> list[Block]:
    """Build the table of `developments`, after a notice if the whole event has too few."""
    blocks: list[Block] = []
    if not has_news_chronology(results):
        reason = "comments" if results[CHRONOLOGY_STEP].metadata["is_comment_file"] else "posts"
        reason = "retold" if any(item.is_retold for item in developments) else reason
        blocks.append(Text(t(f"chronology.thin.{reason}"), "note"))
    elif not developments:
        blocks.append(Text(t("chronology.none_in_period"), "note"))
    rows: list[dict[str, object]] = [
        {
            "number": number,
            "time": format_time(item.time, item.has_clock),
            "kind": t(f"chronology.kind.{item.kind}"),
            "headline": item.headline,
            "institution": t("chronology.retold")
            if item.is_retold
            else format_institution(item.institution, item.is_cited) or None,
            "posts": None if item.row is None else item.post_count,
        }
        for number, item in enumerate(developments, 1)
    ]
    keys = [{"development": item.key} for item in developments]
    # The notice above the table already says that no entry has a source.
    if all(item.is_retold for item in developments):
        rows, note = [{name: value for name, value in row.items() if name != "institution"} for row in rows], ""
    else:
        is_cited = any(item.is_cited for item in developments)
        note = join_sentences(t("chronology.note"), t("chronology.cited_note") if is_cited else "")
    return [*blocks, _build_table("developments", rows, keys, note)] if rows else blocks


def build_development_marks(developments: Sequence[Development], duration: timedelta, unit: TimeUnit) -> list[Mark]:
    """Return a numbered mark per development, for a volume chart that spans `duration` in bars of `unit`."""
    numbers_by_first: dict[Development, list[int]] = {}
    for number, item in enumerate(developments, 1):
        first = next(reversed(numbers_by_first), item)
        numbers_by_first.setdefault(
            first if item.time - first.time < _MIN_MARK_DISTANCE * duration else item, []
        ).append(number)
    # A bar is centred on the start of its period.
    shift = timeline.UNIT_DURATIONS[unit] / 2
    return [
        Mark(
            item.time - shift if item.has_clock else item.time,
            "–".join(map(str, dict.fromkeys((numbers[0], numbers[-1])))),
            colour=palette.INK,
        )
        for item, numbers in numbers_by_first.items()
    ]


def _build_marked_chart(results: Results, selection: Selection, unit: TimeUnit | None = None) -> Chart:
    unit = unit or timeline.list_time_units(results, selection)[0]
    table = timeline.compute_timeline(results, selection, unit)
    start, end = table["time"][0], table["time"][-1] + timeline.UNIT_DURATIONS[unit]
    chart = build_volume_chart(results, table, unit)
    axis_length = timeline.compute_axis_length(start, end, chart.spans)
    marks = build_development_marks(load_developments(results, selection), axis_length, unit)
    visible_marks = [mark for mark in marks if start - timeline.UNIT_DURATIONS[unit] <= mark.at < end]
    note = join_sentences(t("chronology.marks_note") if visible_marks else "", chart.note)
    return replace(chart, marks=[*chart.marks, *visible_marks], note=note)


def _build_toll_blocks(results: Results, selection: Selection) -> list[Block]:
    _, end = get_selection_range(results, selection)
    all_tolls = [toll for toll in load_tolls(results) if end is None or toll.time < end]
    tolls = [
        toll
        for measure in dict.fromkeys(toll.measure for toll in all_tolls)
        for toll in sorted(
            (item for item in all_tolls if item.measure == measure),
            key=lambda item: (item.is_latest, item.time),
            reverse=True,
        )[:_MAX_TOLLS_PER_MEASURE]
    ]
    tolls += [toll for toll in load_additional_tolls(results) if end is None or toll.time < end]
    # A printed table is truncated, so the figures in force come first.
    tolls.sort(key=lambda toll: (not toll.is_latest, 0 if toll.is_latest else -toll.time.timestamp()))
    rows: list[dict[str, object]] = [
        {
            "figure": format_toll(toll),
            "status": t("chronology.latest" if toll.is_latest else "chronology.superseded"),
            "as_of": format_as_of(toll) or None,
            "time": format_time(toll.time, toll.has_clock),
            "institution": format_institution(toll.institution, toll.is_cited) or t("chronology.unverified"),
        }
        for toll in tolls
    ]
    keys = [{"rows": (toll.row,)} for toll in tolls]
    note = join_sentences(
        t("chronology.tolls_note"), "" if all(toll.institution for toll in tolls) else t("chronology.unverified_note")
    )
    return [_build_table("tolls", rows, keys, note)] if rows else []


def _build_correction_blocks(results: Results, selection: Selection) -> list[Block]:
    start, end = get_selection_range(results, selection)
    corrections = [
        item
        for item in load_corrections(results)
        if (start is None or item.time >= start) and (end is None or item.time < end)
    ]
    rows: list[dict[str, object]] = [
        {
            "claim": item.claim,
            "statement": item.statement,
            "institution": format_institution(item.institution, item.is_cited),
            "time": format_time(item.time, item.has_clock),
            "before": item.count_before,
            "after": item.count_after,
        }
        for item in corrections
    ]
    keys = [{"rows": (item.row,)} for item in corrections]
    return [_build_table("corrections", rows, keys, t("chronology.corrections_note"))] if rows else []


def build_chronology_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the developments, the marked volume chart, the tolls and the corrections, without the summary."""
    developments = load_developments(results, selection)
    blocks = _build_development_blocks(results, developments)
    blocks += [_build_marked_chart(results, selection)] if developments else []
    blocks += [*_build_toll_blocks(results, selection), *_build_correction_blocks(results, selection)]
    return Section(t("chronology.table.developments"), blocks)


def build_chronology_report_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build `build_chronology_section` for print, without the chart, which the trend section has."""
    section = build_chronology_section(results, selection)
    blocks = [
        replace(block, is_printed_whole=True) if isinstance(block, Table) else block
        for block in section.blocks
        if not isinstance(block, Chart)
    ]
    return replace(section, blocks=blocks)


def build_opening_blocks(results: Results, selection: Selection = ALL_POSTS) -> list[Block]:
    """Build the table of developments that opens Overview; empty while the step has no result."""
    if CHRONOLOGY_STEP not in results:
        return []
    return _build_development_blocks(results, load_developments(results, selection))


def _mark_volume_chart(section: Section, results: Results, selection: Selection, unit: TimeUnit | None) -> Section:
    if CHRONOLOGY_STEP not in results:
        return section
    chart = _build_marked_chart(results, selection, unit)
    blocks = [chart if isinstance(block, Chart) and block.title == chart.title else block for block in section.blocks]
    return replace(section, blocks=blocks)


def build_marked_overview(results: Results, selection: Selection, unit: TimeUnit | None = None) -> Section:
    """Build the overview section with the developments marked on its volume chart."""
    section = build_overview_section(results, selection, unit, is_overseas_event(results))
    return _mark_volume_chart(section, results, selection, unit)


def build_trend_chart(results: Results, selection: Selection = ALL_POSTS) -> Chart:
    """Build the volume chart, with the developments marked if there is a chronology."""
    if CHRONOLOGY_STEP in results:
        return _build_marked_chart(results, selection)
    unit = timeline.list_time_units(results, selection)[0]
    return build_volume_chart(results, timeline.compute_timeline(results, selection, unit), unit)
