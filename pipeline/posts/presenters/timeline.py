"""Statistics over time, with spans for the stages, coverage gaps and breaks of the time axis."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, Literal

import polars as pl

from ...core.errors import InsufficientDataError
from ...core.formatting import format_date, format_datetime
from ...core.i18n import t
from ...core.label_values import POLARITIES
from ...core.schema import build_period_start
from ...rendering.blocks import Span
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import Results
from ..coverage import compute_observed_shares
from ..schema import STAGES_STEP
from ..selection import Selection, get_time_range, summarize_selection_sentiment, summarize_sentiment_by
from ..window.queries import get_window_result
from .naming import get_stage_names

TimeUnit = Literal["hour", "day"]
UNIT_DURATIONS: dict[TimeUnit, timedelta] = {"hour": timedelta(hours=1), "day": timedelta(days=1)}
#: Longer than this, hours are too many to draw.
_MAX_HOURLY_DURATION = timedelta(days=62)
_MAX_DEFAULT_HOURLY_DURATION = timedelta(days=7)
#: Over a longer duration, hours are the default only with this many posts per hour.
_MAX_SPARSE_HOURLY_DURATION, _MIN_HOURLY_RATE = timedelta(days=2), 3
#: A day is quiet with at most this share of the busiest day's posts, so that its bar is hardly visible.
_MAX_QUIET_PEAK_SHARE = 0.03
#: A run of this many quiet days is cut out of the time axis, except for its first and last `_CONTEXT_DAY_COUNT`.
_MIN_QUIET_DAY_COUNT, _CONTEXT_DAY_COUNT = 8, 2
#: Breaks are used only if they remove at least this share of the days, and at most this share of the posts.
_MIN_BREAK_DAY_SHARE, _MAX_BREAK_POST_SHARE = 0.25, 0.15


def list_time_units(results: Results, selection: Selection) -> tuple[TimeUnit, ...]:
    """Return the time units available for `selection`, the default first."""
    first, last = get_time_range(results, selection)
    if not results[IMPORT_STEP].metadata["has_clock"] or last - first > _MAX_HOURLY_DURATION:
        return ("day",)
    duration, post_count = last - first, summarize_selection_sentiment(results, selection)["posts"]
    is_sparse = (
        duration > _MAX_SPARSE_HOURLY_DURATION and post_count < _MIN_HOURLY_RATE * duration / UNIT_DURATIONS["hour"]
    )
    return ("day", "hour") if is_sparse or duration > _MAX_DEFAULT_HOURLY_DURATION else ("hour", "day")


def compute_timeline(results: Results, selection: Selection, unit: TimeUnit) -> pl.DataFrame:
    """Return `compute_tendency` per `unit`, keyed by `time`.

    A period without posts has zero counts, or null in a coverage gap.
    """
    period_length = UNIT_DURATIONS[unit]
    summaries = summarize_sentiment_by(results, selection, period_length)
    if summaries.is_empty():
        raise InsufficientDataError("posts.none")
    table = summaries.upsample("time", every=period_length)
    window = get_window_result(results)
    observed_shares = pl.Series(
        compute_observed_shares(
            table["time"], period_length, window.read_table("gaps"), window.metadata["covered_until"]
        )
    )
    counts = pl.col("posts", *POLARITIES)
    return table.with_columns(
        pl.when(observed_shares >= 0.5).then(counts.fill_null(0)).otherwise(counts), observed=observed_shares
    )


def format_period_start(time: datetime, unit: TimeUnit) -> str:
    """Format `time` at the resolution of `unit`."""
    return format_datetime(time) if unit == "hour" else format_date(time)


def find_axis_breaks(table: pl.DataFrame) -> pl.DataFrame:
    """Return `start`, `end`, `days` and `posts` of the quiet runs that would squeeze a chart of a `compute_timeline`
    table. A day with a coverage gap is never quiet.
    """
    posts, day_length = pl.col("posts"), UNIT_DURATIONS["day"]
    days = table.group_by(build_period_start(day_length), maintain_order=True).agg(
        posts.sum(), has_gap=posts.is_null().any()
    )
    is_quiet = (posts <= _MAX_QUIET_PEAK_SHARE * posts.max()) & ~pl.col("has_gap")
    is_inner_day = pl.int_range(pl.len()).is_between(_CONTEXT_DAY_COUNT, pl.len() - _CONTEXT_DAY_COUNT, "left")
    breaks = (
        days.with_columns(is_quiet=is_quiet, run=is_quiet.rle_id())
        .filter("is_quiet", pl.len().over("run") >= _MIN_QUIET_DAY_COUNT, is_inner_day.over("run"))
        .group_by("run", maintain_order=True)
        .agg(start=pl.min("time"), end=pl.max("time") + day_length, days=pl.len(), posts=posts.sum())
        .drop("run")
    )
    is_useful = int(breaks["days"].sum()) >= _MIN_BREAK_DAY_SHARE * days.height
    is_harmless = int(breaks["posts"].sum()) <= _MAX_BREAK_POST_SHARE * int(days["posts"].sum())
    return breaks if is_useful and is_harmless else breaks.clear()


def build_break_spans(table: pl.DataFrame, unit: TimeUnit) -> list[Span]:
    """Return the `find_axis_breaks` of a `compute_timeline` table, each labelled with its length."""
    shift = UNIT_DURATIONS[unit] / 2
    return [
        Span(start - shift, end - shift, t("overview.axis_break", days=day_count), "break")
        for start, end, day_count, _ in find_axis_breaks(table).iter_rows()
    ]


def compute_axis_length(start: datetime, end: datetime, breaks: Sequence[Span]) -> timedelta:
    """Return the length of the time axis from `start` to `end`, without the spans of kind `break` in `breaks`."""
    overlaps = (min(end, span.end) - max(start, span.start) for span in breaks if span.kind == "break")
    return end - start - sum((overlap for overlap in overlaps if overlap > timedelta()), timedelta())


def build_timeline_spans(
    results: Results, start: datetime, end: datetime, shift: timedelta = timedelta(), breaks: Sequence[Span] = ()
) -> list[Span]:
    """Return the stage and gap spans between `start` and `end`, moved back by `shift`, since bars are centred on their
    start, followed by `breaks`.
    """
    all_spans = []
    if stages := results.get(STAGES_STEP):
        name_by_stage = get_stage_names(results)
        rows = stages.read_table("stages", ["stage", "start", "end"]).iter_rows()
        all_spans += [Span(span_start, span_end, name_by_stage[stage]) for stage, span_start, span_end in rows]
    gaps = get_window_result(results).read_table("gaps", ["start", "end"]).iter_rows()
    all_spans += [Span(span_start, span_end, t("overview.gap"), "gap") for span_start, span_end in gaps]
    visible_spans = []
    for span in all_spans:
        span_start, span_end = max(span.start, start), min(span.end, end)
        if span_start < span_end:
            span_start, span_end = span_start - shift, span_end - shift
            width = compute_axis_length(span_start, span_end, breaks) / compute_axis_length(start, end, breaks)
            has_label_space = width > (0.015 if span.kind == "gap" else 0.04)
            visible_spans.append(Span(span_start, span_end, span.label if has_label_space else "", span.kind))
    return [*visible_spans, *breaks]


def build_click_keys(table: pl.DataFrame, unit: TimeUnit, **extra_keys: Any) -> list[dict[str, Any]]:
    """Return the `Selection` fields of each period of a `compute_timeline` table, with `extra_keys`."""
    return [{"start": start, "end": start + UNIT_DURATIONS[unit], **extra_keys} for start in table["time"]]


def build_time_axis(results: Results, table: pl.DataFrame, unit: TimeUnit) -> tuple[list[Any], list[Any]]:
    """Return the x values and the spans of a `compute_timeline` table."""
    times, period_length = table["time"].to_list(), UNIT_DURATIONS[unit]
    spans = build_timeline_spans(
        results, times[0], times[-1] + period_length, period_length / 2, build_break_spans(table, unit)
    )
    return times if unit == "hour" else [time.date() for time in times], spans
