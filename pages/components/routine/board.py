"""The events board: one row per event. Only the visible page of events is queried, and its figures are cached."""

import uuid
from collections.abc import Sequence

import streamlit as st

from pages.components.routine.controls import list_routine_failures, render_briefing_button
from pages.components.shell import fold
from pages.components.shell.context import EventContext, PageContext
from pages.components.widgets import create_fragment, display_errors, escape_markdown
from pipeline.core.formatting import MISSING_VALUE_TEXT, format_datetime, format_number, join_sentences
from pipeline.core.i18n import t
from pipeline.features.attention.presenter import format_level
from pipeline.features.help.schema import HELP_STEP
from pipeline.features.registry import STEP_GRAPH
from pipeline.posts.periods import format_period
from pipeline.posts.schema import POSTS_STEP
from pipeline.rendering import palette
from pipeline.reporting import history
from pipeline.routine.board import EventStatus, compute_event_status
from pipeline.routine.store import Routine, RoutineStore
from pipeline.storage.event import Event

EVENTS_PER_PAGE = 5
_REFRESH_INTERVAL_SECONDS = 20
#: The container key of the selected event's details, which a full board pushes out of view.
DETAILS_KEY = "event-details"
#: The width and height in pixels.
_SPARKLINE_SIZE = 200, 44
_SCROLL_STATE_KEY = "board.scroll_request"


def _render_level(status: EventStatus) -> None:
    if status.level:
        label = t("routine.board.level", level=format_level(status.level))
        st.badge(label, color="gray" if status.level == "normal" else status.level)


def _build_sparkline_svg(counts: Sequence[int]) -> str:
    """Return an area chart of at least two `counts`. That of `st.metric` would make the browser load Vega."""
    width, height = _SPARKLINE_SIZE
    x_step, y_scale = width / (len(counts) - 1), (height - 2) / max(1, *counts)
    points = " ".join(f"{index * x_step:.1f},{height - 1 - count * y_scale:.1f}" for index, count in enumerate(counts))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">'
        f'<polygon points="0,{height} {points} {width},{height}" fill="{palette.PRIMARY}" fill-opacity="0.12"/>'
        f'<polyline points="{points}" fill="none" stroke="{palette.PRIMARY}" stroke-width="1.5"/></svg>'
    )


def _render_figures(context: EventContext, columns: list) -> None:
    name_column, volume_column, update_column, request_column = columns
    new_posts, has_report = history.select_posts_since_report(context.event, context.results)
    status = context.query_cached(compute_event_status, new_posts)
    with name_column:
        _render_level(status)
        st.caption(escape_markdown(format_period(status.period, year=True)))
    sparkline_description = t(f"routine.board.sparkline.{status.sparkline_unit}", n=len(status.sparkline))
    volume_column.metric(t("routine.board.posts"), format_number(status.post_count), help=sparkline_description)
    if len(status.sparkline) > 1:
        volume_column.image(_build_sparkline_svg(status.sparkline), width="stretch", alt=sparkline_description)
    label = t("routine.board.since_report" if has_report else "routine.board.last_day")
    update_column.metric(label, format_number(status.new_count))
    notes = [t("routine.board.negative", n=format_number(status.new_negative_count))]
    if has_report:
        notes.append(t("routine.board.cutoff", time=format_datetime(new_posts.period.start)))
    update_column.caption(escape_markdown(join_sentences(*notes)))
    if context.results.has_failed(HELP_STEP):
        request_column.metric(t("routine.board.requests"), MISSING_VALUE_TEXT)
        request_column.caption(t("routine.board.failed"))
    elif status.open_request_count is not None:
        request_column.metric(t("routine.board.requests"), format_number(status.open_request_count))
        if status.critical_request_count:
            request_column.caption(t("routine.board.critical", n=format_number(status.critical_request_count)))


def _render_event_row(context: PageContext, event: Event) -> None:
    results, run = event.load_results(), context.workspace.run_queue.get_current_run(event.id)
    has_results = results.published.edition == STEP_GRAPH.compute_version() and POSTS_STEP in results
    *columns, action_column = st.columns([2.6, 2, 2.2, 1.5, 1.7], gap="small")
    columns = [column.container(gap="xxsmall") for column in columns]
    with columns[0]:
        st.markdown(f"**{escape_markdown(event.name)}**")
        if event.demo:
            st.badge(t("shell.synthetic"), color="orange")
        if run and run.is_active:
            st.badge(t("ingest.page.running"), color="blue")
        elif run and run.state == "failed":
            st.badge(t("routine.board.failed"), color="red")
        elif not has_results:
            st.caption(t("routine.board.outdated" if results.published.keys else "ingest.page.not_analysed"))
    with action_column.container(gap="xsmall"):
        if results.published.keys and st.button(t("ingest.page.open"), f"event.overview.{event.id}", width="stretch"):
            context.select_event(event)
            st.switch_page("pages/overview.py")
        if st.button(t("routine.board.manage"), f"event.open.{event.id}", width="stretch"):
            context.select_event(event)
            st.session_state[_SCROLL_STATE_KEY] = uuid.uuid4().hex
            st.rerun()
        render_briefing_button(event)
    fold.add_height(135 if has_results else 70)
    if has_results:
        _render_figures(
            EventContext(context.workspace, context.can_edit, event, event, results, st.container()), columns
        )
    for failure in list_routine_failures(event):
        st.warning(escape_markdown(failure))


def _render_board_page(context: PageContext) -> None:
    events = context.workspace.list_events()
    if len(events) > EVENTS_PER_PAGE:
        query = st.text_input(t("routine.board.search"), key="board.search", width=320).strip().casefold()
        events = [event for event in events if query in event.name.casefold()]
    rows, page_count = st.container(gap="xsmall"), -(-len(events) // EVENTS_PER_PAGE)
    page_number = st.pagination(page_count, key=f"board.page.{page_count}") if page_count > 1 else 1
    for event in events[(page_number - 1) * EVENTS_PER_PAGE :][:EVENTS_PER_PAGE]:
        with rows.container(border=True, key=f"board-{event.id}", gap="xxsmall"), display_errors():
            _render_event_row(context, event)


def render_event_board(context: PageContext) -> None:
    """Render the board, newest event first. It refreshes itself while any event has a routine or an active run."""
    if events := context.workspace.list_events():
        is_live = context.workspace.run_queue.has_pending_runs() or any(
            RoutineStore(event).load_routine() != Routine() for event in events
        )
        create_fragment(_render_board_page, run_every=_REFRESH_INTERVAL_SECONDS if is_live else None)(context)


def scroll_to_details() -> None:
    """Scroll to the container `DETAILS_KEY` if a row's button requested it. Call it after rendering the container."""
    if request_id := st.session_state.pop(_SCROLL_STATE_KEY, None):
        # `request_id` makes the element differ from the previous one, so that the browser executes it again.
        script = f'document.querySelector(".st-key-{DETAILS_KEY}")?.scrollIntoView({{block: "start"}})'
        st.html(f"<script>/* {request_id} */ {script}</script>", unsafe_allow_javascript=True)
