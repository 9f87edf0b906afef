"""Presenters for an import's row counts, skipped rows and coverage."""

from datetime import datetime

import polars as pl

from ...core.csv_format import encode_csv
from ...core.formatting import format_date, format_datetime, format_list, format_number, format_percent, join_sentences
from ...core.i18n import t
from ...rendering.blocks import Block, Metric, MetricGroup, Row, Section, Table, Text
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import Results
from ..schema import WINDOW_STEP
from ..selection import ALL_POSTS, Selection, select_posts
from ..window.presenter import format_window_warnings
from ..window.queries import get_window_result

_MAX_LISTED_GAP_COUNT = 3
_MAX_LISTED_FILE_COUNT = 3
#: Smaller shares of cut-off or undated posts are not worth a warning.
_MIN_WARNING_SHARE = 0.01
#: Skipping these loses no post.
_LOSSLESS_SKIP_REASONS = ("duplicate", "comment_row", "repeated_header")


def build_data_note_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the note that opens a report: the data's sources, time range and coverage warnings."""
    metadata = results[IMPORT_STEP].metadata
    names = list(dict.fromkeys(table["name"] for table in metadata["tables"] if not table["left_out"]))
    files = format_list(names[:_MAX_LISTED_FILE_COUNT]) + (
        t("ingest.note.more_files", n=len(names)) if names[_MAX_LISTED_FILE_COUNT:] else ""
    )
    first, last = _format_time_range(results)
    skipped = format_list(
        t("ingest.note.reason", reason=t(f"ingest.reason.{reason}").lower(), n=format_number(count))
        for reason, count in metadata["skipped"].items()
    )
    selected_count = select_posts(results, selection).select(pl.len()).collect().item()
    body = join_sentences(
        t("ingest.note.source", files=files, rows=format_number(metadata["rows_read"])),
        t("ingest.note.skipped", reasons=skipped) if skipped else "",
        t("ingest.note.counted", n=format_number(selected_count)),
        t("ingest.note.privacy"),
    )
    lead = t("ingest.note.lead", posts=format_number(metadata["posts"]), first=first, last=last)
    # The annex lists the posts outside the time window among the excluded ones.
    warning_text = join_sentences(*format_coverage_warnings(results, selection, includes_outside=False))
    blocks = [Text(lead, "lead"), Text(body), Text(warning_text, "warning"), Text(t("ingest.note.sample"), "note")]
    return Section(t("ingest.note.title"), [block for block in blocks if block.text])


def build_ledger_section(results: Results) -> Section:
    """Build the section that reconciles rows read with posts imported and rows skipped by reason."""
    metadata = results[IMPORT_STEP].metadata
    skipped = metadata["skipped"]
    first, last = _format_time_range(results)
    lost_row_count = sum(count for reason, count in skipped.items() if reason not in _LOSSLESS_SKIP_REASONS)
    warnings = [
        *(
            t(f"ingest.ledger.unsettled.{key}", n=format_number(skipped[key]))
            for key in _list_ambiguous_time_reasons(skipped)
        ),
        *(
            [t("ingest.ledger.many_lost", share=format_percent(lost_row_count / metadata["rows_read"]))]
            * (lost_row_count > metadata["rows_read"] / 10)
        ),
        *format_coverage_warnings(results),
    ]
    gaps = get_window_result(results).read_table("gaps")
    cards = [
        Metric(t("ingest.ledger.rows_read"), format_number(metadata["rows_read"])),
        Metric(t("ingest.ledger.posts"), format_number(metadata["posts"])),
        Metric(t("ingest.ledger.skipped"), format_number(sum(skipped.values()))),
        Metric(t("ingest.ledger.gaps"), format_number(gaps.height), help=t("ingest.ledger.gaps_help")),
    ]
    blocks: list[Block] = [
        Text(t("ingest.note.lead", posts=format_number(metadata["posts"]), first=first, last=last), "lead"),
        MetricGroup(cards),
        *(Text(warning, "warning") for warning in warnings),
        Row([_build_ledger_table(results), _build_sources_table(results)]),
    ]
    if gaps.height > _MAX_LISTED_GAP_COUNT:
        blocks.append(Table(t("ingest.ledger.gaps"), gaps.rename(lambda name: t(f"ingest.ledger.{name}"))))
    return Section(t("ingest.ledger.title"), blocks)


def format_coverage_warnings(
    results: Results, selection: Selection = ALL_POSTS, includes_outside: bool = True
) -> list[str]:
    """Return warnings about the window, gaps in `selection`, a cut-off hour, truncated texts and date-only times."""
    metadata, window = results[IMPORT_STEP].metadata, get_window_result(results)
    gaps = [
        (start, end)
        for start, end in window.read_table("empty_gaps" if WINDOW_STEP in results else "gaps").rows()
        if (selection.start is None or end > selection.start) and (selection.end is None or start < selection.end)
    ]
    warnings = format_window_warnings(results, selection, includes_outside)
    if gaps:
        longest_gaps = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[:_MAX_LISTED_GAP_COUNT])
        gap_list = format_list(
            t("ingest.coverage.span", start=format_datetime(start), end=format_datetime(end))
            for start, end in longest_gaps
        )
        hours = sum((end - start).total_seconds() for start, end in gaps) / 3600
        key = "ingest.coverage.many_gaps" if len(gaps) > _MAX_LISTED_GAP_COUNT else "ingest.coverage.gaps"
        warnings.append(t(key, n=len(gaps), hours=format_number(hours, 1), spans=gap_list))
    if window.metadata["last_hour_cut"]:
        warnings.append(
            t("ingest.coverage.last_hour", time=format_datetime(datetime.fromisoformat(window.metadata["last"])))
        )
    if metadata["truncated_share"] >= _MIN_WARNING_SHARE:
        warnings.append(t("ingest.coverage.cut_off", share=format_percent(metadata["truncated_share"])))
    if metadata["without_clock"] >= _MIN_WARNING_SHARE * metadata["posts"]:
        warnings.append(
            t("ingest.coverage.no_clock", share=format_percent(metadata["without_clock"] / metadata["posts"]))
        )
    return warnings


def export_skipped_csv(results: Results) -> bytes:
    """Return the masked skipped rows as CSV."""
    rows = results[IMPORT_STEP].read_table("skipped")
    reasons = {reason: t(f"ingest.reason.{reason}") for reason in rows["reason"].unique()}
    rows = rows.with_columns(pl.col("reason").replace(reasons))
    return encode_csv(rows.rename(lambda name: t(f"ingest.column.{name}")))


def _list_ambiguous_time_reasons(skipped: dict[str, int]) -> list[str]:
    return [reason for reason in ("year", "crawled_at", "date_order") if reason in skipped]


def _format_time_range(results: Results) -> tuple[str, str]:
    metadata = results[IMPORT_STEP].metadata
    first, last = (datetime.fromisoformat(get_window_result(results).metadata[edge]) for edge in ("first", "last"))
    format_time = format_datetime if metadata["has_clock"] else format_date
    return format_time(first, include_year=True), format_time(last, include_year=last.year != first.year)


def _build_ledger_table(results: Results) -> Table:
    metadata = results[IMPORT_STEP].metadata
    lines = [
        (t("ingest.ledger.posts"), metadata["posts"]),
        *((t(f"ingest.reason.{reason}"), count) for reason, count in metadata["skipped"].items()),
        (t("ingest.ledger.total"), metadata["rows_read"]),
    ]
    repairs = join_sentences(
        *(
            t(f"ingest.repair.{repair_type}", n=format_number(count))
            for repair_type, count in metadata["repairs"].items()
        )
    )
    rows = pl.DataFrame(lines, schema=[t("ingest.ledger.fate"), t("ingest.ledger.rows")], orient="row")
    return Table(t("ingest.ledger.title"), rows, note=repairs)


def _build_sources_table(results: Results) -> Table:
    lines = [
        (
            table["name"],
            format_layout_name(table["layout"]) if not table["left_out"] else t("ingest.ledger.left_out"),
            table["rows"],
        )
        for table in results[IMPORT_STEP].metadata["tables"]
    ]
    columns = [t("ingest.column.source"), t("ingest.ledger.layout"), t("ingest.ledger.rows")]
    return Table(t("ingest.ledger.files"), pl.DataFrame(lines, schema=columns, orient="row"))


def format_layout_name(layout: str | None) -> str:
    """Return the display name of `layout`, or a generic label if it is unknown."""
    return layout or t("ingest.ledger.other_layout")
