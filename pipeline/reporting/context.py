"""The inputs of a report, and the period that each report type covers."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property

from ..core.errors import InsufficientDataError, UserError
from ..core.formatting import CHINA_TIMEZONE, format_date
from ..features.antecedents.settings import CaseTable
from ..posts.periods import DAY, MIN_COMPARISON_POST_COUNT, Period, format_period, get_event_period, get_stage_periods
from ..posts.selection import ALL_POSTS, Selection, summarize_sentiment_by
from ..storage.results import Results
from ..storage.workspace import Workspace
from .settings import ReportKind, ReportPlan

#: The period length of each report type that follows the calendar.
CALENDAR_PERIOD_LENGTHS: dict[ReportKind, timedelta] = {"daily": DAY, "weekly": 7 * DAY}


def get_calendar_period(kind: ReportKind, day: date) -> Period:
    """Return the day, or the week from Monday, that contains `day` in China time."""
    first_day = day - day.weekday() * DAY if kind == "weekly" else day
    start = datetime.combine(first_day, time(), CHINA_TIMEZONE)
    return Period(start, start + CALENDAR_PERIOD_LENGTHS[kind])


def count_posts_by_calendar_period(results: Results, kind: ReportKind) -> dict[date, int]:
    """Return the post count of each day or week that has posts, by its first day, in time order."""
    counts: dict[date, int] = {}
    daily_counts = summarize_sentiment_by(results, ALL_POSTS, DAY).select("time", "posts").sort("time")
    for timestamp, post_count in daily_counts.iter_rows():
        first_day = get_calendar_period(kind, timestamp.date()).start.date()
        counts[first_day] = counts.get(first_day, 0) + post_count
    return counts


def select_default_day(counts: dict[date, int]) -> date:
    """Return the latest key of `counts` with `MIN_COMPARISON_POST_COUNT` posts, or else the one with most posts."""
    if not counts:
        raise InsufficientDataError("report.no_posts")
    return max(counts, key=lambda day: (min(counts[day], MIN_COMPARISON_POST_COUNT), day))


def select_default_stage(results: Results) -> int:
    """Return the latest stage with `MIN_COMPARISON_POST_COUNT` posts, or else the latest stage."""
    counts = dict(summarize_sentiment_by(results, ALL_POSTS, "stage").select("stage", "posts").rows())
    return max(get_stage_periods(results), key=lambda stage: (counts.get(stage, 0) >= MIN_COMPARISON_POST_COUNT, stage))


@dataclass(frozen=True)
class ReportContext:
    """The inputs of a section builder. Generated content never depends on `plan.draft`."""

    results: Results
    plan: ReportPlan
    workspace: Workspace | None = None

    @cached_property
    def stage(self) -> int | None:
        """The stage number of a stage report, otherwise None."""
        if self.plan.kind != "stage":
            return None
        stages = get_stage_periods(self.results)
        if self.plan.stage is not None and self.plan.stage not in stages:
            raise UserError("report.no_stage", stage=self.plan.stage, n=len(stages))
        return self.plan.stage or select_default_stage(self.results)

    @cached_property
    def calendar_period(self) -> Period | None:
        """The whole day or week of a daily or weekly report, named by its dates; otherwise None."""
        kind = self.plan.kind
        if kind not in CALENDAR_PERIOD_LENGTHS:
            return None
        day = self.plan.day or select_default_day(count_posts_by_calendar_period(self.results, kind))
        period = get_calendar_period(kind, day)
        return Period(period.start, period.end, format_date(day) if kind == "daily" else format_period(period))

    @cached_property
    def period(self) -> Period:
        """The part of the report's stage, day or week that the data cover, or else the whole event."""
        if self.stage is not None:
            return get_stage_periods(self.results)[self.stage]
        event_period = get_event_period(self.results)
        return self.calendar_period.clip_to(event_period) if self.calendar_period else event_period

    @property
    def is_past(self) -> bool:
        """Whether the data continue after `period`."""
        return self.period.end < get_event_period(self.results).end

    @property
    def spans_years(self) -> bool:
        """Whether the event's data cover several calendar years."""
        event_period = get_event_period(self.results)
        return event_period.start.year != (event_period.end - timedelta(seconds=1)).year

    @property
    def selection(self) -> Selection:
        """The posts that the report covers."""
        return self.calendar_period.selection if self.calendar_period else Selection(stage=self.stage)

    @property
    def comparison_periods(self) -> tuple[Period, Period] | None:
        """The same hours of the previous day or week, and `period`; None unless the data cover both."""
        if self.calendar_period is None:
            return None
        offset, period = self.calendar_period.length, self.period
        if period.start - offset < get_event_period(self.results).start or not period.length:
            return None
        earlier_period = Period(period.start - offset, period.end - offset)
        return (
            Period(earlier_period.start, earlier_period.end, format_period(earlier_period)),
            Period(period.start, period.end, format_period(period)),
        )

    @property
    def cases(self) -> CaseTable:
        """The workspace's case table, or an empty one without a workspace."""
        return self.workspace.load_settings(CaseTable) if self.workspace else CaseTable()
