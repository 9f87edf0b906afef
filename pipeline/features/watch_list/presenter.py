"""What is new on each watched subject, for the Overview and reports."""

from collections.abc import Sequence

import polars as pl

from ...core.formatting import format_datetime, format_list, format_number
from ...core.i18n import t
from ...posts.new_posts import NewPosts
from ...posts.periods import format_period
from ...posts.quotations import select_quotations
from ...posts.selection import select_posts
from ...rendering.blocks import Block, Quotes, Section, Text
from ...storage.results import Results
from .queries import SubjectActivity, load_subject_activity
from .settings import WatchedSubject

_BRIEF_DETAIL_COUNT = 4
_QUOTED_SUBJECT_COUNT = 3


def format_scope(new_posts: NewPosts) -> str:
    """Return the time that `new_posts` covers."""
    if new_posts.known_sources or not new_posts.period.length:
        return t("watch_list.since_report", time=format_datetime(new_posts.period.start))
    return format_period(new_posts.period)


def format_activity(activity: SubjectActivity) -> str:
    """Return the counts of `activity` as clauses, without the subject's name."""
    new_count = len(activity.rows)
    if not new_count:
        clauses = [t("watch_list.unchanged" if activity.total_count else "watch_list.unmentioned")]
    else:
        clauses = [t("watch_list.new", n=format_number(new_count))]
        if activity.negative_count:
            clauses.append(t("watch_list.negative", n=format_number(activity.negative_count)))
    if activity.total_count > new_count:
        clauses.append(t("watch_list.total", n=format_number(activity.total_count)))
    if activity.open_request_count:
        clauses.append(t("watch_list.requests", n=format_number(activity.open_request_count)))
    return t("watch_list.clause_separator").join(clauses)


def build_subject_quotes(results: Results, activity: SubjectActivity) -> Quotes:
    """Return at most one quotation from the subject's new posts; a negative one if a quarter of them are."""
    posts = select_posts(results).filter(pl.col("row").is_in(pl.Series(activity.rows, dtype=pl.UInt32).implode()))
    prefers_negative = 4 * activity.negative_count >= len(activity.rows)
    subject = activity.subject
    quotations = select_quotations(
        results,
        posts,
        1,
        subject=" ".join((subject.label, *subject.terms)),
        polarity="negative" if prefers_negative else None,
    )
    return Quotes(subject.label, Quotes.from_posts("", quotations).items, f"quote.{subject.key}", rows=activity.rows)


def _format_summary(activities: Sequence[SubjectActivity], new_posts: NewPosts, detail_count: int) -> str:
    active = [activity for activity in activities if activity.rows or activity.open_request_count]
    inactive_names = [t("watch_list.name", name=item.subject.label) for item in activities if item not in active]
    clauses = [
        t("watch_list.item", name=activity.subject.label, activity=format_activity(activity))
        for activity in active[:detail_count]
    ]
    if remaining := active[detail_count:]:
        counts = (
            t("watch_list.short_item", name=item.subject.label, n=format_number(len(item.rows))) for item in remaining
        )
        clauses.append(t("watch_list.remaining", items=format_list(counts)))
    if len(inactive_names) > detail_count:
        clauses.append(t("watch_list.inactive_count", n=len(inactive_names)))
    elif inactive_names:
        clauses.append(t("watch_list.inactive", names=format_list(inactive_names)))
    items = t("watch_list.item_separator").join(clauses)
    return t("watch_list.summary", period=format_scope(new_posts), items=items)


def build_watch_list_section(
    results: Results, subjects: tuple[WatchedSubject, ...], new_posts: NewPosts, is_brief: bool
) -> Section:
    """Return one paragraph on all `subjects` among `new_posts`, and quotations on the most criticised ones.

    With `is_brief`, only the most active subjects have all their counts, and one has a quotation.
    """
    activities = load_subject_activity(results, subjects, new_posts)
    if not activities:
        return Section("", [])
    detail_count, quote_count = (_BRIEF_DETAIL_COUNT, 1) if is_brief else (len(activities), _QUOTED_SUBJECT_COUNT)
    quoted_activities = sorted(activities, key=lambda activity: -activity.negative_count)[:quote_count]
    rows = sorted({row for activity in activities for row in activity.rows})
    blocks: list[Block] = [
        Text(_format_summary(activities, new_posts, detail_count), "lead", key="subjects", rows=rows)
    ]
    quotes = (build_subject_quotes(results, activity) for activity in quoted_activities if activity.rows)
    return Section("", [*blocks, *(block for block in quotes if block.items)])
