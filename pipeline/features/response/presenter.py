"""Response delays, and statistics before and after each statement. No causal effect is implied."""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from ...core.errors import InsufficientDataError
from ...core.formatting import format_datetime, format_number, format_percent, join_sentences
from ...core.i18n import t
from ...core.schema import TIME_DTYPE
from ...posts.event_course import HOUR
from ...posts.periods import (
    Period,
    compare_rates,
    compare_shares,
    compute_period_statistics,
    format_direction,
    get_event_period,
    load_hourly_counts,
)
from ...posts.selection import ALL_POSTS, Selection
from ...rendering import palette
from ...rendering.blocks import Axis, Block, Chart, Mark, Metric, MetricGroup, Section, Series, Table, Text
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import Results
from .queries import compute_response_delays, get_incident_time, resolve_title
from .settings import DEADLINE_HOURS, Response, ResponseKind, ResponseTimeline


def _format_deadline_status(kind: ResponseKind, delay: float | None) -> str:
    if delay is None:
        return t("report.response.unmarked")
    if delay <= DEADLINE_HOURS[kind]:
        return t("report.response.in_time" if delay >= 0 else "report.response.ahead")
    return t("report.response.late", hours=format_number(delay - DEADLINE_HOURS[kind], 1))


def _build_delay_metric(kind: ResponseKind, delay: float | None) -> Metric:
    label = t("report.response.clock", kind=t(f"report.response.kind.{kind}"), hours=DEADLINE_HOURS[kind])
    value = format_number(None) if delay is None else t("report.hours", hours=format_number(max(delay, 0), 1))
    return Metric(label, value, _format_deadline_status(kind, delay))


def _build_timeline_chart(hours: pl.DataFrame, start: datetime, responses: Sequence[Response]) -> Chart:
    marks = [
        Mark(response.time, t("report.response.mark", n=response_number), colour=palette.PRIMARY)
        for response_number, response in enumerate(responses, 1)
    ]
    last_time = max([start, *(response.time for response in responses)])
    since, until = (pl.lit(edge).cast(TIME_DTYPE) for edge in (start - 48 * HOUR, last_time + 96 * HOUR))
    visible_hours = hours.filter(pl.col("time").is_between(since, until))
    times = visible_hours["time"].to_list()
    keys = [{"start": time, "end": time + HOUR} for time in times]
    return Chart(
        t("report.response.chart"),
        [
            Series(t("report.all_posts"), times, visible_hours["posts"].to_list(), colour=palette.MUTED, keys=keys),
            Series(
                t("report.negative_posts"),
                times,
                visible_hours["negative"].to_list(),
                "area",
                palette.POLARITY["negative"],
            ),
        ],
        y=Axis(t("report.posts_an_hour")),
        marks=[Mark(start, t("report.response.start")), *marks],
    )


def _build_before_after_table(
    results: Results, responses: Sequence[Response], start: datetime, window_hours: int
) -> Table:
    event_period, rows, keys = get_event_period(results), [], []
    for response_number, response in enumerate(responses, 1):
        # Both periods have the same duration, clipped so that neither extends beyond the data.
        duration = max(
            min(window_hours * HOUR, response.time - event_period.start, event_period.end - response.time), 0 * HOUR
        )
        after_period = Period(response.time, response.time + duration)
        before = compute_period_statistics(results, Period(response.time - duration, response.time))
        after = compute_period_statistics(results, after_period)
        rates, shares = (
            t(
                "report.from_to",
                before=formatter(before[name]),
                after=formatter(after[name]),
                moved=format_direction(direction),
            )
            for name, formatter, direction in (
                ("rate", lambda rate: format_number(rate, 1), compare_rates(before, after)),
                ("negative_share", format_percent, compare_shares(before, after)),
            )
        )
        row = {
            "statement": f"{response_number}. {response.title or t(f'report.response.kind.{response.kind}')}",
            "time": format_datetime(response.time),
            "delay": (response.time - start) / HOUR,
            "window": duration / HOUR,
            "rate": rates,
            "share": shares,
        }
        rows.append({t(f"report.response.column.{name}"): value for name, value in row.items()})
        keys.append({"start": after_period.start, "end": after_period.end})
    return Table(
        t("report.response.table"), pl.DataFrame(rows), digits=1, keys=keys, note=t("report.response.no_cause")
    )


def build_response_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the response section. `selection` is ignored: deadlines run from the start of the event."""
    timeline, hours = results.load_current_settings(ResponseTimeline), load_hourly_counts(results)
    responses = sorted(
        (resolve_title(results, item) for item in timeline.responses), key=lambda response: response.time
    )
    if not results[IMPORT_STEP].metadata["has_clock"]:
        raise InsufficientDataError("report.response.no_clock")
    start = get_incident_time(results, hours)
    start_note = t(
        "report.response.since_incident" if timeline.incident else "report.response.since_onset",
        at=format_datetime(start),
    )
    response_delays = compute_response_delays(responses, start)
    if (first_delay := response_delays["first"]) is None:
        lead = t("report.response.none")
    else:
        lead = t(
            "report.response.lead" if first_delay >= 0 else "report.response.lead_ahead",
            n=len(responses),
            hours=format_number(abs(first_delay), 1),
            verdict=_format_deadline_status("first", first_delay),
        )
    blocks: list[Block] = [
        Text(lead, "lead"),
        MetricGroup([_build_delay_metric(kind, delay) for kind, delay in response_delays.items()]),
        Text(join_sentences(start_note, t("report.response.customary")), "note"),
        _build_timeline_chart(hours, start, responses),
    ]
    if responses:
        blocks.append(_build_before_after_table(results, responses, start, timeline.window))
    return Section(t("report.part.response"), blocks)
