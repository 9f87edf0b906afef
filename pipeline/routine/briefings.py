"""Writes each event's daily briefing and saves it with the event."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta

from ..core.formatting import get_current_time
from ..core.i18n import use_language
from ..engine.runner import format_error
from ..features.registry import STEP_GRAPH
from ..posts.periods import get_event_period
from ..reporting.settings import CUSTOM_PREFIX, ReportDraft, ReportDrafts, ReportPlan
from ..storage.event import Event, SavedReport
from ..storage.results import Results
from ..storage.workspace import Workspace
from .store import RoutineStore

#: A file that is still being written delays a briefing by at most this long.
FILE_TIMEOUT = timedelta(minutes=10)
RETRY_INTERVAL = timedelta(minutes=10)


def find_scheduled_briefing(event: Event) -> SavedReport | None:
    """Return the latest briefing that the routine wrote for `event`, or None."""
    return next((report for report in event.list_reports() if "scheduled_for" in report.metadata), None)


def _select_layout(draft: ReportDraft) -> ReportDraft:
    """Return only the order and visibility of generated sections: edited text describes an earlier day's data."""
    visibility = {name: shown for name, shown in draft.section_visibility.items() if not name.startswith(CUSTOM_PREFIX)}
    return ReportDraft(draft.kind, draft.language, section_order=draft.section_order, section_visibility=visibility)


def _build_plan(event: Event, results: Results) -> ReportPlan:
    """Compare with the latest report even if the data are unchanged, so that no post is reported as new twice."""
    from ..reporting.history import find_latest_report

    if report := find_latest_report(event):
        since, event_period = datetime.fromisoformat(report.metadata["until"]), get_event_period(results)
        if event_period.start < since <= event_period.end:
            return ReportPlan("briefing", since=since, known_sources=tuple(report.metadata.get("sources", ())))
    return ReportPlan("briefing")


def write_briefing(workspace: Workspace, event: Event, day: date) -> None:
    """Save the Word briefing for `day` in the current language, with the changes since the previous report."""
    from ..reporting import contents, drafts, history
    from ..reporting.context import ReportContext
    from ..reporting.export import render_report_files
    from ..reporting.templates import load_template

    results = event.load_results()
    context = ReportContext(results, _build_plan(event, results), workspace)
    _, draft = drafts.find_draft(context, event.load_settings(ReportDrafts))
    report = contents.compose_report(results, replace(context.plan, draft=_select_layout(draft)), workspace)
    content = render_report_files(report, ["docx"], load_template(workspace))["docx"]
    if workspace.get_event(event.id):
        history.save_report(event, context, history.build_report_file_name(report.title, "docx"), content, day)


class BriefingWriter:
    """Writes the briefings that are due. The saved report is the only record, so each day gets exactly one."""

    def __init__(self, workspace: Workspace, clock: Callable[[], datetime] = get_current_time) -> None:
        self._workspace, self._clock = workspace, clock
        #: By event id and day.
        self._file_deadlines: dict[tuple[str, date], datetime] = {}
        self._retry_times: dict[str, datetime] = {}

    def write_due_briefings(self) -> None:
        """Write today's briefing for each event whose hour has passed, including hours missed while stopped."""
        for event in self._workspace.list_events():
            store, now = RoutineStore(event), self._clock()
            routine = store.load_routine()
            if routine.briefing_hour is None or now.hour < routine.briefing_hour:
                continue
            if routine.briefing_failure and now < self._retry_times.get(event.id, now):
                continue
            latest_briefing = find_scheduled_briefing(event)
            if latest_briefing and latest_briefing.metadata["scheduled_for"] == now.date().isoformat():
                continue
            try:
                if self._is_input_ready(store, routine.directory is not None, now):
                    with use_language(routine.language):
                        write_briefing(self._workspace, event, now.date())
                    store.save_failure("briefing_failure", None)
            except Exception as error:
                self._retry_times[event.id] = now + RETRY_INTERVAL
                store.save_failure("briefing_failure", format_error(error))

    def _is_input_ready(self, store: RoutineStore, is_watching: bool, now: datetime) -> bool:
        """Return whether no file and no run is pending. Queue a run if results are partial or of another release."""
        event, run_queue = store.event, self._workspace.run_queue
        deadline = self._file_deadlines.setdefault((event.id, now.date()), now + FILE_TIMEOUT)
        if is_watching and now < deadline and any(file.state == "waiting" for file in store.list_files()):
            return False
        run, published = run_queue.get_current_run(event.id), event.load_results().published
        if published.keys and published.edition != STEP_GRAPH.compute_version():
            if run is None or run.state == "done":
                run_queue.enqueue_run(event.id)
            return False
        if published.is_partial and not (run and run.is_active):
            run_queue.enqueue_run(event.id)
            return False
        return not (run and run.is_active) and bool(event.list_sources())
