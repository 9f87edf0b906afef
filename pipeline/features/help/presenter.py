"""Presenters for help requests by area, need and urgency."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from ...core import admin_units
from ...core.errors import InsufficientDataError
from ...core.formatting import format_list, format_number, join_sentences
from ...core.i18n import t
from ...posts.selection import ALL_POSTS, Selection, load_posts_by_row
from ...rendering import palette
from ...rendering.blocks import Axis, Block, Chart, Metric, MetricGroup, Row, Section, Series, Table, Text
from ...storage.results import Results
from ...text.excerpts import split_passages
from ...text.help_requests import NEED_PATTERNS, URGENCY_PATTERNS
from .queries import attach_sources, count_requests_by_prefecture, list_copy_rows, load_requests, sort_for_triage
from .statuses import ACTIVE_STATUSES

_LEVEL_COLOURS = {"critical": palette.ALERT["red"], "urgent": palette.ALERT["orange"], "ordinary": palette.SOFT}
_MAX_CHART_AREA_COUNT = 8
_MIN_CHART_REQUEST_COUNT = 5
_MIN_REPORT_AREA_COUNT = 3
_MAX_REPORT_REQUEST_COUNT = 500
_MIN_LEAD_AREA_REQUEST_COUNT = 2


def format_request_area(request: Mapping[str, Any]) -> str:
    """Format the prefecture, county and locality of `request`."""
    names = [admin_units.get_unit_label(code) for code in dict.fromkeys([request["place"], request["county"]]) if code]
    return " · ".join(filter(None, [*names, request.get("locality")])) or t("voices.help.no_place")


def list_need_labels(request: Mapping[str, Any]) -> list[str]:
    """Return the translated labels of the needs of `request`."""
    return [t(f"voices.need.{need}") for need in NEED_PATTERNS if request[need]]


def list_urgency_labels(request: Mapping[str, Any]) -> list[str]:
    """Return the translated labels of the urgency indicators of `request`."""
    return [t(f"voices.sign.{indicator}") for indicator in URGENCY_PATTERNS if request[indicator]]


def list_copy_sources(results: Results, request: Mapping[str, Any], limit: int) -> list[str]:
    """Return the file and row of up to `limit` other posts that state the request in their own words.

    Their masked contact details can differ from those of the first post.
    """
    rows = list_copy_rows(results, request, limit)
    sources = load_posts_by_row(results, rows, ["source", "source_row"]).rows() if rows else []
    return [t("posts.source", file=source, row=source_row) for source, source_row in sources]


def _remove_markup(text: str) -> str:
    """Return `text` without hashtags, emoticons and links; with them if it has no other words."""
    return " ".join(split_passages(text)) or text


def _format_needs(request: Mapping[str, Any]) -> str:
    """Format the needs of `request`, with a caveat if a post says that they were met and the request is active."""
    needs = format_list(list_need_labels(request)) or t("voices.need.other")
    has_hint = request["resolution_hint"] and request["status"] in ACTIVE_STATUSES
    return t("help.needs_with_hint", needs=needs, hint=t("voices.help.resolution_hint")) if has_hint else needs


def build_request_table(
    results: Results, requests: pl.DataFrame, removes_markup: bool = False, has_status_column: bool = True
) -> Table:
    """Build the request table. `removes_markup` omits hashtags, emoticons and links from its texts."""
    records = attach_sources(results, requests)
    texts = [_remove_markup(r["text"]) if removes_markup else r["text"] for r in records]
    file_names = {r["source"] for r in records}
    source_key = "voices.help.row" if len(file_names) == 1 else "posts.source"
    columns = {
        "level": [t(f"voices.level.{r['level']}") for r in records],
        "status": [t(f"voices.help.status.{r['status']}") for r in records],
        "needs": [_format_needs(r) for r in records],
        "area": [format_request_area(r) for r in records],
        "text": texts,
        "time": [r["time"] for r in records],
        "source": [t(source_key, file=r["source"], row=r["source_row"]) for r in records],
    }
    if not has_status_column:
        del columns["status"]
    rows = pl.DataFrame({t(f"voices.help.column.{name}"): values for name, values in columns.items()})
    return Table(
        t("voices.help.list"),
        rows,
        note=join_sentences(
            t("voices.help.list_note"), t("voices.help.file", file=file_names.pop()) if len(file_names) == 1 else ""
        ),
    )


def _build_level_chart(title: str, groups: Mapping[str, tuple[pl.DataFrame, dict[str, str]]], note: str) -> Chart:
    names, keys = list(groups), [key for _, key in groups.values()]
    series = [
        Series(
            t(f"voices.level.{level}"),
            names,
            [requests.filter(level=level).height for requests, _ in groups.values()],
            "bar",
            colour,
            keys=[{**key, "level": level} for key in keys],
        )
        for level, colour in _LEVEL_COLOURS.items()
    ]
    return Chart(title, series, y=Axis(t("voices.help.unit")), stacked=True, horizontal=True, note=note)


def _load_listed_requests(results: Results, selection: Selection) -> pl.DataFrame:
    requests = load_requests(results, selection).filter(~pl.col("dismissed"))
    if requests.is_empty():
        raise InsufficientDataError("voices.help.none")
    return requests


def _list_needs(requests: pl.DataFrame) -> list[str]:
    """Return all needs, by descending request count."""
    return sorted(NEED_PATTERNS, key=lambda need: -int(requests[need].sum()))


def _count_critical_requests(requests: pl.DataFrame) -> int:
    return requests.filter(pl.col("status").is_in(ACTIVE_STATUSES), level="critical").height


def _format_lead(requests: pl.DataFrame) -> str:
    def format_counts(counts: Iterable[tuple[str, int]]) -> str:
        return format_list(t("voices.help.count", name=name, n=format_number(count)) for name, count in counts)

    need_counts = [(t(f"voices.need.{need}"), int(requests[need].sum())) for need in _list_needs(requests)[:2]]
    needs = format_counts((name, count) for name, count in need_counts if count)
    prefectures = count_requests_by_prefecture(requests).filter(pl.col("len") >= _MIN_LEAD_AREA_REQUEST_COUNT)
    areas = format_counts((admin_units.get_unit_label(code), count) for code, count in prefectures.head(3).rows())
    critical_count, vulnerable_count = _count_critical_requests(requests), int(requests["vulnerable"].sum())
    return join_sentences(
        t(
            "voices.help.lead_critical" if critical_count else "voices.help.lead",
            n=format_number(len(requests)),
            critical=critical_count,
        ),
        t("help.vulnerable", n=format_number(vulnerable_count)) if vulnerable_count else "",
        t("voices.help.lead_needs", needs=needs) if needs else "",
        t("voices.help.lead_areas", areas=areas) if areas else "",
    )


def _build_need_charts(requests: pl.DataFrame) -> list[Chart]:
    """Build the chart by need; none if no request states one or there are too few requests."""
    needs = _list_needs(requests)
    if len(requests) < _MIN_CHART_REQUEST_COUNT or not requests[needs[0]].any():
        return []
    groups = {t(f"voices.need.{need}"): (requests.filter(pl.col(need)), {"need": need}) for need in needs}
    return [_build_level_chart(t("voices.help.by_need"), groups, t("voices.help.need_note"))]


def _build_area_charts(requests: pl.DataFrame, min_area_count: int = 1) -> list[Chart]:
    """Build the chart by area; none with fewer than `min_area_count` areas or too few requests."""
    areas = requests.drop_nulls("area").group_by("area").agg(pl.len(), pl.first("place", "county"))
    if len(requests) < _MIN_CHART_REQUEST_COUNT or len(areas) < min_area_count:
        return []
    top_areas = areas.sort("len", "area", descending=[True, False]).head(_MAX_CHART_AREA_COUNT).to_dicts()
    groups = {
        format_request_area(area): (requests.filter(area=area["area"]), {"area": area["area"]}) for area in top_areas
    }
    unlocated_count = requests["area"].null_count()
    return [
        _build_level_chart(
            t("voices.help.by_area"), groups, t("voices.help.unplaced", n=format_number(unlocated_count))
        )
    ]


def build_help_summary(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the lead sentence, metrics and charts, without the request table."""
    requests = _load_listed_requests(results, selection).drop("text")
    handed_over_count = format_number(requests.filter(status="handed_over").height)
    totals = requests.select(pl.sum("posts", "vulnerable", "resolved")).row(0, named=True)
    metrics = [
        Metric(
            t("voices.help.requests"),
            format_number(len(requests)),
            t("voices.help.merged", n=format_number(totals["posts"])),
        ),
        Metric(
            t("voices.level.critical"),
            format_number(_count_critical_requests(requests)),
            t("voices.help.open"),
            t("voices.help.urgency_help"),
        ),
        Metric(t("voices.sign.vulnerable"), format_number(totals["vulnerable"]), t("voices.help.vulnerable_note")),
        Metric(
            t("voices.help.status.resolved"),
            format_number(totals["resolved"]),
            t("voices.help.handed_over", n=handed_over_count),
        ),
    ]
    blocks: list[Block] = [Text(_format_lead(requests), "lead"), Text(t("voices.help.no_dispatch"), "warning")]
    charts = [*_build_need_charts(requests), *_build_area_charts(requests)]
    return Section(t("voices.help.title"), [*blocks, MetricGroup(metrics), *([Row(charts)] if charts else [])])


def build_help_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the report section: the lead sentence, the chart by area and the request table in triage order."""
    requests = sort_for_triage(_load_listed_requests(results, selection))
    status_counts = [
        t("voices.help.count", name=t(f"voices.help.status.{status}"), n=format_number(count))
        for status in ("handed_over", "resolved")
        if (count := requests.filter(status=status).height)
    ]
    progress = [Text(t("help.progress", counts=format_list(status_counts)))] if status_counts else []
    charts = _build_area_charts(requests, _MIN_REPORT_AREA_COUNT)
    table = build_request_table(
        results, requests.head(_MAX_REPORT_REQUEST_COUNT), removes_markup=True, has_status_column=bool(status_counts)
    )
    lead, caveat = Text(_format_lead(requests), "lead"), Text(t("help.report_caveat"), "note", "warning")
    return Section(t("voices.help.title"), [lead, *progress, *charts, table, caveat])
