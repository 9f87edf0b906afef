"""The reports saved with an event."""

import io
import re
from datetime import date, datetime

from ..core.formatting import get_current_time
from ..core.i18n import get_language
from ..posts.new_posts import NewPosts, select_new_posts
from ..posts.periods import get_event_period
from ..storage.event import Event, SavedReport
from ..storage.results import Results
from .context import ReportContext
from .methods import list_source_names


def build_report_file_name(title: str, suffix: str) -> str:
    """Return a file name from `title`, without characters that Windows forbids, and today's date."""
    title = re.sub(r'[\\/:*?"<>|\x00-\x20]+', " ", title).strip(" .")[:60]
    return f"{title} {get_current_time():%Y%m%d}.{suffix}"


def save_report(
    event: Event, context: ReportContext, file_name: str, content: bytes, scheduled_for: date | None = None
) -> None:
    """Save `content` with `event`, recording the report type, the language, the period's end and the source files.

    `scheduled_for` is the day of a briefing that a routine wrote.
    """
    metadata = {
        "kind": context.plan.kind,
        "language": get_language(),
        "until": context.period.end.isoformat(),
        "sources": list_source_names(context.results),
    }
    if scheduled_for:
        metadata["scheduled_for"] = scheduled_for.isoformat()
    event.save_report(file_name, io.BytesIO(content), metadata)


def find_latest_report(event: Event) -> SavedReport | None:
    """Return the newest of the saved reports with the latest data cut-off, or None."""
    return max(event.list_reports(), key=lambda report: datetime.fromisoformat(report.metadata["until"]), default=None)


def list_earlier_cutoffs(event: Event, results: Results) -> dict[datetime, tuple[str, ...]]:
    """Return the source files of saved reports by data cut-off, latest first, for those that the data supersede.

    A report saved by format 1 has no source files.
    """
    event_period, sources = get_event_period(results), set(list_source_names(results))
    sources_by_cutoff: dict[datetime, tuple[str, ...]] = {}
    for report in event.list_reports():
        cutoff, known_sources = datetime.fromisoformat(report.metadata["until"]), report.metadata.get("sources", [])
        has_new_source = bool(known_sources) and not sources.issubset(known_sources)
        if event_period.start < cutoff < event_period.end or (cutoff == event_period.end and has_new_source):
            sources_by_cutoff.setdefault(cutoff, tuple(known_sources))
    return dict(sorted(sources_by_cutoff.items(), reverse=True))


def select_posts_since_report(event: Event, results: Results) -> tuple[NewPosts, bool]:
    """Return the posts that are new since the latest superseded report, and whether there is such a report."""
    since, known_sources = next(iter(list_earlier_cutoffs(event, results).items()), (None, ()))
    return select_new_posts(results, since, known_sources), since is not None
