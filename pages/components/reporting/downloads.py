"""The report's download buttons.

A text area sends its value only when it loses focus, so a download button drawn earlier holds the previous text. Each
format therefore has a plain button: its click reruns the page with the current text, and that run writes the file and
starts the download.
"""

import uuid
from dataclasses import dataclass, field, replace

import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import escape_markdown
from pipeline.core.formatting import format_datetime
from pipeline.core.i18n import t
from pipeline.rendering.report import Report
from pipeline.reporting import history
from pipeline.reporting.context import ReportContext
from pipeline.reporting.settings import PRESENTATION_FORMAT, REPORT_FORMATS, ReportPlan
from pipeline.reporting.templates import load_template

SAVED_REPORTS_PER_PAGE = 6

# Streamlit loads a widget's code lazily, so the button may appear after this script runs.
_AUTO_CLICK_SCRIPT = """<script>(() => {
  const clickedKeys = (window.clickedDownloadKeys ??= new Set());
  const timer = setInterval(() => {
    const button = document.querySelector(".st-key-BUTTON_KEY button:enabled");
    if (!button) return;
    clearInterval(timer);
    if (clickedKeys.has("BUTTON_KEY")) return;
    clickedKeys.add("BUTTON_KEY");
    button.click();
  }, 50);
  setTimeout(() => clearInterval(timer), 60000);
})()</script>"""


@dataclass
class _DownloadRequest:
    """One click on a format. It is kept in the session, so that an interrupted run does not lose it."""

    button_key: str = field(default_factory=lambda: f"download-{uuid.uuid4().hex}")
    #: Identifies the report that `content` was written from. None until it is written.
    input_key: str | None = None
    file_name: str = ""
    content: bytes = b""


def _render_format_button(requests: dict[str, _DownloadRequest], suffix: str) -> None:
    st.button(
        t(f"report.download.{suffix}"),
        key=f"download.{suffix}",
        on_click=lambda: requests.update({suffix: _DownloadRequest()}),
        type="primary" if suffix == "docx" else "secondary",
        width="stretch",
    )


def _write_file(context: EventContext, report_context: ReportContext, report: Report, suffix: str) -> tuple[str, bytes]:
    """Return the name and the contents of the file in the format `suffix`, and keep it with the event."""
    from pipeline.reporting.export import generate_report_files, render_report_files

    with st.spinner(t("storage.download.preparing")):
        if suffix == PRESENTATION_FORMAT:
            results = replace(context.results, sections=context.event.read_stored_sections())
            title, report_context = (
                t("editor.presentation.title", event=results.title),
                ReportContext(results, ReportPlan()),
            )
            content = generate_report_files(results, [suffix])[suffix]
        else:
            template = load_template(context.workspace) if suffix == "docx" else None
            title, content = report.title, render_report_files(report, [suffix], template)[suffix]
    file_name = history.build_report_file_name(title, suffix)
    if context.can_edit:
        history.save_report(context.event, report_context, file_name, content)
    return file_name, content


def _ensure_complete_results(context: EventContext) -> bool:
    """Return whether the displayed results are complete and final. Queue a run to complete partial ones."""
    run_queue, published = context.workspace.run_queue, context.results.published
    run = run_queue.get_current_run(context.event.id)
    is_active = run is not None and run.is_active
    if context.event.load_results().published != published:
        return False
    if published.is_partial and not is_active:
        run_queue.enqueue_run(context.event.id)
        st.rerun()
    # A run with on-demand targets changes the report only through an edit, which it publishes first.
    is_analysing = run is not None and is_active and not run.targets
    return not (published.is_partial or is_analysing or run_queue.has_queued_run(context.event.id))


def render_download_buttons(
    context: EventContext, report_context: ReportContext, report: Report, input_key: str
) -> None:
    """Render one button per format, and write and download each requested file. `input_key` identifies `report`."""
    requests: dict[str, _DownloadRequest] = st.session_state.setdefault(f"report.downloads.{context.event.id}", {})
    with st.grid(5, min_column_width=64, gap="xsmall"):
        for suffix in (*REPORT_FORMATS, PRESENTATION_FORMAT):
            _render_format_button(requests, suffix)
    if any(request.input_key is None for request in requests.values()) and not _ensure_complete_results(context):
        # The progress fragment reruns the page when the run ends, and that script run writes the files.
        st.info(t("storage.download.deferred"))
        return
    for suffix, request in list(requests.items()):
        if request.input_key is None:
            try:
                request.file_name, request.content = _write_file(context, report_context, report, suffix)
            except Exception:
                requests.pop(suffix, None)
                raise
            request.input_key = input_key
        if request.input_key != input_key:
            requests.pop(suffix, None)
            continue
        with st.container(gap=None):
            st.download_button(
                t("storage.download.fallback", suffix=suffix),
                request.content,
                request.file_name,
                key=request.button_key,
                on_click="ignore",
                type="tertiary",
            )
            st.html(_AUTO_CLICK_SCRIPT.replace("BUTTON_KEY", request.button_key), unsafe_allow_javascript=True)


def render_saved_reports(context: EventContext) -> None:
    """Render paginated download buttons for the event's saved reports."""
    saved_reports = context.event.list_reports()
    st.caption(t("report.kept.about" if saved_reports else "report.kept.none"))
    list_container, page_count = st.container(gap="xxsmall"), -(-len(saved_reports) // SAVED_REPORTS_PER_PAGE)
    offset = (st.pagination(page_count) - 1) * SAVED_REPORTS_PER_PAGE if page_count > 1 else 0
    for report in saved_reports[offset : offset + SAVED_REPORTS_PER_PAGE]:
        label = escape_markdown(f"{format_datetime(report.created)} · {report.name}")
        list_container.download_button(
            label, report.path.read_bytes, report.name, key=f"kept.{report.id}", type="tertiary"
        )
