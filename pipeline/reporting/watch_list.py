"""The report section on the watch list."""

from ..features.watch_list.presenter import build_watch_list_section
from ..features.watch_list.settings import WatchedSubject, WatchList
from ..posts.new_posts import NewPosts, select_new_posts
from ..rendering.blocks import Section
from .context import ReportContext


def list_watched_subjects(context: ReportContext) -> tuple[WatchedSubject, ...]:
    """Return the workspace's watched subjects; none without a workspace."""
    return context.workspace.load_settings(WatchList).subjects if context.workspace else ()


def build_watch_list_report_section(context: ReportContext) -> Section:
    """Build the section for the report's stage, day or week, or else for the time since the previous report."""
    if context.calendar_period or context.stage is not None:
        new_posts = NewPosts(context.period)
    else:
        new_posts = select_new_posts(context.results, context.plan.since, context.plan.known_sources)
    return build_watch_list_section(
        context.results, list_watched_subjects(context), new_posts, context.plan.kind == "briefing"
    )
