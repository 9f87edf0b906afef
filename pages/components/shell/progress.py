"""The status of an event's run. It is stored in the workspace, so all sessions see the same status."""

import streamlit as st

from pages.components.shell.context import PageContext
from pages.components.widgets import create_fragment, escape_markdown, is_dialog_open
from pipeline.core.formatting import format_percent
from pipeline.core.i18n import t
from pipeline.engine import worker
from pipeline.features.registry import STEP_GRAPH
from pipeline.posts.presenters.failures import format_failure_notice
from pipeline.storage.event import Event
from pipeline.storage.results import PublishedRun, Results
from pipeline.storage.run_queue import Run


def _poll_progress(context: PageContext, event: Event, displayed_version: PublishedRun) -> None:
    run = context.workspace.run_queue.get_current_run(event.id)
    if run is None or not run.is_active or event.load_results().published != displayed_version:
        if is_dialog_open():
            return
        st.rerun()
    worker.ensure_running(context.workspace)
    text = t("shell.waiting")
    if run.state == "running" and run.step:
        text = t("shell.running", step=t(f"workflow.step.{run.step}"))
        text += f" {format_percent(run.step_share, 0)}" if run.step_share and run.step_share < 1 else ""
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.progress(run.share, escape_markdown(text + (t("shell.resumed") if run.attempts > 1 else "")))
        if context.can_edit and st.button(t("shell.cancel"), key="run.cancel"):
            context.workspace.run_queue.cancel_runs(event.id)
            st.rerun()


def _render_failed_steps(context: PageContext, event: Event, results: Results) -> None:
    # An on-demand step reports its failure on its own page.
    if not (failed_steps := list(filter(results.has_failed, STEP_GRAPH.default_targets))):
        return
    causes = dict.fromkeys(str(results.published.failures[step]) for step in failed_steps)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.error(escape_markdown(" ".join([format_failure_notice(results, failed_steps), *causes])))
        if context.can_edit and st.button(t("workspace.retry_failed"), key="run.retry"):
            context.workspace.run_queue.enqueue_run(event.id)
            st.rerun()


def render_run_status(context: PageContext, event: Event, displayed_results: Results) -> bool:
    """Load the event's current run and call `render_run`. Rerun the page if `displayed_results` is superseded."""
    run = context.workspace.run_queue.get_current_run(event.id)
    if event.load_results().published != displayed_results.published:
        st.rerun()
    return render_run(context, event, run, displayed_results)


def render_run(context: PageContext, event: Event, run: Run | None, displayed_results: Results) -> bool:
    """Render the progress of `run`, or why it stopped, and return whether it is active.

    While it is active, the page reruns as soon as `displayed_results` is superseded and no dialog is open.
    """
    _render_failed_steps(context, event, displayed_results)
    if run and run.is_active:
        create_fragment(_poll_progress, run_every=0.5)(context, event, displayed_results.published)
        return True
    if run and run.state != "done":
        with st.container(horizontal=True, vertical_alignment="center"):
            if run.message:
                st.error(escape_markdown(run.message))
            else:
                st.info(t("shell.cancelled"))
            if context.can_edit and st.button(t("shell.resume"), key="run.resume"):
                context.workspace.run_queue.enqueue_run(event.id, run.targets)
                st.rerun()
    return False
