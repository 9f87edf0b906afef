"""Periods of an event, and significance tests between two periods."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any

import polars as pl

from ..core.formatting import CHINA_TIMEZONE, format_date, format_datetime, require_year
from ..core.i18n import get_language, t
from ..core.schema import TIME_DTYPE
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import Results
from .coverage import compute_observed_shares
from .event_course import HOUR, find_onset
from .presenters.naming import get_stage_names
from .presenters.timeline import TimeUnit, compute_timeline
from .schema import STAGES_STEP
from .selection import ALL_POSTS, Selection, get_time_range, summarize_selection_sentiment
from .tendency import Z95
from .window.queries import get_window_result

#: Below this many posts a period is described but not compared.
MIN_COMPARISON_POST_COUNT = 30
#: A smaller relative change in volume is reported as no change, even if significant.
MIN_RELATIVE_CHANGE = 0.1
DAY = timedelta(days=1)
DIRECTION_NAMES = {1: "up", -1: "down", 0: "level", None: "unknown"}


@dataclass(frozen=True)
class Period:
    """A half-open time interval with an optional name."""

    start: datetime
    #: Exclusive.
    end: datetime
    name: str = ""

    @property
    def selection(self) -> Selection:
        return Selection(start=self.start, end=self.end)

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def clip_to(self, other: "Period") -> "Period":
        """Return this period clipped to `other`; it has zero length if they do not overlap."""
        start = min(max(self.start, other.start), other.end)
        return Period(start, max(start, min(self.end, other.end)), self.name)


def truncate_to_day(timestamp: datetime) -> datetime:
    """Return the start of the day of `timestamp` in China time."""
    return datetime.combine(timestamp.astimezone(CHINA_TIMEZONE).date(), time(), CHINA_TIMEZONE)


def get_event_period(results: Results) -> Period:
    """Return the period from the hour of the window's first post to the end of its data."""
    window = get_window_result(results).metadata
    first = datetime.fromisoformat(window["first"]).astimezone(CHINA_TIMEZONE)
    start = (
        first.replace(minute=0, second=0, microsecond=0)
        if results[IMPORT_STEP].metadata["has_clock"]
        else truncate_to_day(first)
    )
    return Period(start, datetime.fromisoformat(window["covered_until"]).astimezone(CHINA_TIMEZONE))


def get_stage_periods(results: Results) -> dict[int, Period]:
    """Return each stage's named period, clipped to the event's period."""
    name_by_stage, event_period = get_stage_names(results), get_event_period(results)
    stages = results[STAGES_STEP].read_table("stages", ["stage", "start", "end"])
    return {
        stage: Period(start, end, name_by_stage[stage]).clip_to(event_period)
        for stage, start, end in stages.iter_rows()
    }


def format_period(period: Period, year: bool = False) -> str:
    """Format `period` as dates (7月7日至7月11日), with clock times if it is under three days and not whole days."""
    start, end = period.start.astimezone(CHINA_TIMEZONE), period.end.astimezone(CHINA_TIMEZONE)
    # Chinese gives a shared year first, English last.
    spans_years, is_chinese = start.year != (end - timedelta(seconds=1)).year, get_language() == "zh"
    start_year, end_year = spans_years or (year and is_chinese), spans_years or (year and not is_chinese)
    if period.length < 3 * DAY and any((start.hour, start.minute, end.hour, end.minute)):
        end_label = f"{end:%H:%M}" if start.date() == end.date() and not end_year else format_datetime(end, end_year)
        return t("report.range", start=format_datetime(start, start_year), end=end_label)
    last = max(start, end - timedelta(seconds=1))
    if start.date() == last.date():
        return format_date(start, year)
    return format_date_range(start, last, year)


def format_date_range(first: date, last: date, year: bool = False) -> str:
    """Format the days from `first` to `last`. A shared year is given once: first in Chinese, last in English."""
    is_chinese, spans_years = get_language() == "zh", first.year != last.year
    year_label = format_date(first if is_chinese else last, year or spans_years)
    with require_year(spans_years):
        other_label = format_date(last if is_chinese else first)
    start, end = (year_label, other_label) if is_chinese else (other_label, year_label)
    return t("report.range", start=start, end=end)


def format_selected_days(results: Results, selection: Selection, year: bool = False) -> str:
    """Format the date range from the first selected post to the last."""
    first, last = get_time_range(results, selection)
    return format_period(Period(truncate_to_day(first), truncate_to_day(last) + DAY), year)


def load_hourly_counts(results: Results) -> pl.DataFrame:
    """Return `time`, `posts` and `negative` per hour; null in a gap.

    Without clock times, a day's posts fall in its first hour.
    """
    unit: TimeUnit = "hour" if results[IMPORT_STEP].metadata["has_clock"] else "day"
    table = compute_timeline(results, ALL_POSTS, unit).select("time", "posts", "negative")
    return table if unit == "hour" else table.upsample("time", every="1h").fill_null(0)


def find_event_onset(results: Results, hourly_counts: pl.DataFrame) -> datetime:
    """Return the event's onset time, within the first outbreak stage if there is one."""
    stages = results.get(STAGES_STEP)
    outbreaks = stages.read_table("stages").filter(phase="outbreak").select("start", "end").rows() if stages else []
    return find_onset(hourly_counts, (outbreaks[0][0], outbreaks[0][1]) if outbreaks else None)


def compute_period_statistics(results: Results, period: Period) -> dict[str, Any]:
    """Return the columns of `compute_tendency` for `period`, with the covered `hours` and the hourly post `rate`."""
    summary = summarize_selection_sentiment(results, period.selection)
    hours = period.length / HOUR
    if hours:
        starts = pl.Series([period.start]).cast(TIME_DTYPE)
        hours *= float(compute_observed_shares(starts, period.length, get_window_result(results).read_table("gaps"))[0])
    return {**summary, "hours": hours, "rate": summary["posts"] / hours if hours else None}


def compare_shares(before: Mapping[str, Any], after: Mapping[str, Any], bounds_prefix: str = "negative_") -> int | None:
    """Return 1 (increase) or -1 (decrease) if the 95% intervals are disjoint, 0 if they overlap, or None with too few
    posts.
    """
    low, high = f"{bounds_prefix}low", f"{bounds_prefix}high"
    if min(before["posts"], after["posts"]) < MIN_COMPARISON_POST_COUNT or None in (before[low], after[low]):
        return None
    return int(after[low] > before[high]) - int(after[high] < before[low])


def compare_rates(before: Mapping[str, Any], after: Mapping[str, Any]) -> int | None:
    """Compare hourly post rates by the normal test for two Poisson rates.

    Return 1, -1, 0 or None as `compare_shares` does.
    """
    total = before["posts"] + after["posts"]
    if total < MIN_COMPARISON_POST_COUNT or not before["rate"] or after["rate"] is None:
        return None
    expected_share = after["hours"] / (before["hours"] + after["hours"])
    z = (after["posts"] - total * expected_share) / (total * expected_share * (1 - expected_share)) ** 0.5
    if abs(z) < Z95 or abs(after["rate"] / before["rate"] - 1) < MIN_RELATIVE_CHANGE:
        return 0
    return 1 if z > 0 else -1


def format_direction(direction: int | None) -> str:
    """Return the display text for a `direction` from `compare_shares` or `compare_rates`."""
    return t(f"report.moved.{DIRECTION_NAMES[direction]}")
