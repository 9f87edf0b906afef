"""Comparison of several events, aligned on hours since each event's onset."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from ..core.formatting import format_date, format_datetime, format_list, format_number, format_percent, join_sentences
from ..core.i18n import t
from ..features.response.queries import compute_response_delays, get_incident_time
from ..features.response.settings import ResponseTimeline
from ..posts.event_course import EventCourse, compute_event_course, compute_moving_mean
from ..posts.periods import MIN_COMPARISON_POST_COUNT, find_event_onset, load_hourly_counts
from ..posts.selection import summarize_selection_sentiment
from ..rendering import palette
from ..rendering.blocks import Axis, Block, Chart, Mark, Section, Series, Table, Text
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import Results

HOURS_BEFORE, HOURS_AFTER = 24, 14 * 24


@dataclass(frozen=True)
class EventProfile:
    """The volume, sentiment and response statistics of one event."""

    name: str
    synthetic: bool
    onset: datetime
    has_clock: bool
    #: `hour` since the onset, `posts` and `negative`.
    hours: pl.DataFrame
    course: EventCourse
    posts: int
    negative: tuple[float, float, float]  # the share and its interval
    first_response: float | None


def build_event_profile(results: Results) -> EventProfile:
    """Compute the comparison statistics of the event in `results`."""
    hours = load_hourly_counts(results)
    onset = find_event_onset(results, hours)
    sentiment = summarize_selection_sentiment(results)
    return EventProfile(
        results.title,
        results.is_synthetic,
        onset,
        results[IMPORT_STEP].metadata["has_clock"],
        hours.with_columns(hour=(pl.col("time") - onset).dt.total_hours()),
        compute_event_course(hours.filter(pl.col("time") >= onset)["posts"]),
        sentiment["posts"],
        (sentiment["negative_share"], sentiment["negative_low"], sentiment["negative_high"]),
        compute_response_delays(
            results.load_current_settings(ResponseTimeline).responses, get_incident_time(results, hours)
        )["first"],
    )


def _format_lead(profiles: Sequence[EventProfile]) -> str:
    largest = max(profiles, key=lambda event: event.course.peak_day_post_count)
    most_negative, runner_up = sorted(profiles, key=lambda event: -event.negative[0])[:2]
    half_lives = sorted((event.course.half_life, event.name) for event in profiles if event.course.half_life)
    is_significant = most_negative.negative[1] > runner_up.negative[2]
    return join_sentences(
        t("report.compare.largest", name=largest.name, n=format_number(largest.course.peak_day_post_count)),
        t(f"report.compare.{'darkest' if is_significant else 'alike'}", name=most_negative.name, other=runner_up.name,
          share=format_percent(most_negative.negative[0])),
        t("report.compare.fastest", name=half_lives[0][1], hours=half_lives[0][0]) if len(half_lives) > 1 else "",
    )  # fmt: skip


def _build_comparison_table(profiles: Sequence[EventProfile]) -> Table:
    rows = [
        {
            "event": event.name,
            "onset": (format_datetime if event.has_clock else format_date)(event.onset, True),
            "posts": event.posts,
            "peak_hour": event.course.peak_hour if event.has_clock else None,
            "peak_posts": event.course.peak_post_count if event.has_clock else None,
            "busiest_day": event.course.peak_day_post_count,
            "half_life": event.course.half_life,
            "negative": event.negative[0],
            "interval": "–".join(map(format_percent, event.negative[1:])),
            "response": event.first_response,
        }
        for event in profiles
    ]
    table = (
        pl.DataFrame(rows).drop(pl.selectors.by_dtype(pl.Null)).rename(lambda name: t(f"report.compare.column.{name}"))
    )
    percent_columns = [t("report.compare.column.negative")]
    return Table(t("report.compare.table"), table, percent_columns, digits=1, note=t("report.compare.note"))


def _build_event_series(event: EventProfile, colour: str, window: int, relative: bool) -> tuple[Series, Series]:
    rate, negative = (compute_moving_mean(event.hours[name], window) for name in ("posts", "negative"))
    visible_hours = event.hours.select(
        "hour",
        volume=pl.lit(rate) / (pl.lit(rate).max() if relative else 1),
        share=pl.when(pl.lit(rate) * window >= MIN_COMPARISON_POST_COUNT).then(pl.lit(negative) / rate),
    ).filter(pl.col("hour").is_between(-HOURS_BEFORE, HOURS_AFTER))
    hours = visible_hours["hour"].to_list()
    volume, share = (
        Series(event.name, hours, visible_hours[name].to_list(), colour=colour) for name in ("volume", "share")
    )
    return volume, share


def build_event_comparison_section(
    profiles: Sequence[EventProfile], window: int = 24, relative: bool = True
) -> Section:
    """Build the section that compares `profiles`.

    `window` is the moving mean's length in hours; `relative` scales each curve to its own peak.
    """
    if not all(event.has_clock for event in profiles):
        window = 24
    curves = [
        _build_event_series(event, palette.get_category_colour(index), window, relative)
        for index, event in enumerate(profiles)
    ]
    x_axis, marks = Axis(t("report.compare.since")), [Mark(0, t("report.compare.onset"))]
    y_axis = Axis(t("report.compare.of_peak" if relative else "report.posts_an_hour"), percent=relative)
    smoothing_note = t("report.compare.smoothed", hours=window)
    blocks: list[Block] = [
        Text(_format_lead(profiles), "lead") if len(profiles) > 1 else Text(t("report.compare.alone"), "warning"),
        Chart(
            t("report.compare.volume"), [pair[0] for pair in curves], x_axis, y_axis, marks=marks, note=smoothing_note
        ),
        _build_comparison_table(profiles),
        Chart(
            t("report.compare.share"),
            [pair[1] for pair in curves],
            x_axis,
            Axis(percent=True, limits=(0, 1)),
            marks=marks,
            note=t("report.compare.share_note", n=MIN_COMPARISON_POST_COUNT),
        ),
    ]
    if synthetic_names := [event.name for event in profiles if event.synthetic]:
        blocks.insert(1, Text(t("report.compare.synthetic", names=format_list(synthetic_names)), "note"))
    return Section(t("report.compare.title"), blocks)
