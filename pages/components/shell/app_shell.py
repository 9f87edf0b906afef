"""The layout shared by all pages: sign-in, language, navigation, the selected event and its progress."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial

import polars as pl
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components.rendering.clicks import RENDERED_CLICKS_KEY, discard_unrendered_clicks
from pages.components.shell import cache_warming, fold, menu, signin, view_state
from pages.components.shell.context import EventContext, PageContext
from pages.components.shell.progress import render_run
from pages.components.shell.scripts import render_chart_preloader, render_widget_translations
from pages.components.widgets import display_errors, escape_markdown, mark_dialog_closed
from pipeline.core.i18n import LANGUAGES, get_language, set_language, t
from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.features.archive.demos import DEMOS, open_demo
from pipeline.features.registry import STEP_GRAPH
from pipeline.posts.schema import POSTS_STEP
from pipeline.storage.event import Event
from pipeline.storage.results import CorruptResultError, Results
from pipeline.storage.run_queue import Run
from pipeline.storage.workspace import Workspace

_LANGUAGE_NAMES = {"zh": "中文", "en": "English"}
_CORRUPT_RESULT_ERRORS = (CorruptResultError, OSError, pl.exceptions.PolarsError)


@dataclass(frozen=True)
class _CurrentPage:
    """What the shell has loaded for this script run, so that the page reads none of it again."""

    name: str
    context: PageContext
    run: Run | None
    results: Results | None
    #: The pages that the menu shows, by name.
    visible_pages: dict[str, st.Page]
    link_parameters: dict[str, str]


_current_page: ContextVar[_CurrentPage | None] = ContextVar("current", default=None)


def _require_current_page() -> _CurrentPage:
    # A first visit to a deep link runs that page without app.py.
    if (current := _current_page.get()) is None:
        run_app()
        st.stop()
    return current


def _render_heading(page: _CurrentPage, is_event_page: bool) -> DeltaGenerator:
    with st.container(gap="xsmall"):
        menu.render_page_links(page.visible_pages, page.name, page.link_parameters)
        row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        st.title(t(f"shell.page.{page.name}"), anchor=False, width="content")
        st.caption(t(f"shell.question.{page.name}"))
        if is_event_page and page.results and page.results.is_synthetic:
            st.badge(t("shell.synthetic"), color="orange")
    return row


def start_page_without_event() -> PageContext:
    """Render the title and return the page context. Call it first in a page that needs no event."""
    page = _require_current_page()
    _render_heading(page, is_event_page=False)
    with st.container():
        if _is_event_missing(page.context):
            st.warning(t("workspace.event_missing"))
    return page.context


def start_page(title: bool = True) -> EventContext:
    """Render the title (if `title`) and run progress, and return the selected event's context.

    Call it first in a page about one event. It stops the script if there are no current results.
    """
    page = _require_current_page()
    context, event, run, results = page.context, page.context.selected_event, page.run, page.results
    heading = _render_heading(page, is_event_page=True) if title else st.container()
    is_running = False
    if event and results:
        is_outdated = bool(results.published.keys) and results.published.edition != STEP_GRAPH.compute_version()
        if is_outdated and _request_rebuild(context, event):
            run = context.workspace.run_queue.get_current_run(event.id)
        with st.container():
            is_running = render_run(context, event, run, results)
        if not is_outdated and POSTS_STEP in results:
            return EventContext(context.workspace, context.can_edit, event, event, results, heading)
    if not is_running:
        _render_empty_state(context)
    return st.stop()


def _request_rebuild(context: PageContext, event: Event) -> bool:
    """Queue a run unless one is active or the last one was stopped. Return whether it was queued."""
    run = context.workspace.run_queue.get_current_run(event.id)
    if should_queue := run is None or run.state == "done":
        context.workspace.run_queue.enqueue_run(event.id)
    return should_queue


def _render_empty_state(context: PageContext) -> None:
    if _is_event_missing(context):
        st.warning(t("workspace.event_missing"))
    else:
        st.info(t("shell.no_results" if context.can_edit else "shell.no_results_viewer"))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button(t("shell.to_events"), type="primary"):
            st.switch_page("pages/events.py")
        for demo in DEMOS if context.can_edit else ():
            if st.button(t(f"workspace.demo.{demo}")):
                context.select_event(open_demo(context.workspace, demo))
                st.rerun()


def _is_event_missing(context: PageContext) -> bool:
    return context.selected_event is None and bool(st.session_state["event"])


def _render_event_selector(context: PageContext, events: list[Event]) -> None:
    if not events:
        return
    names = {event.id: event.name for event in events}
    name_counts = Counter(names.values())
    names = {key: name + (f" ({key[:4]})" if name_counts[name] > 1 else "") for key, name in names.items()}
    # The key changes with the names, because the browser keeps a select box's old label.
    key = f"event.{hash(tuple(names.items()))}.{context.selected_event is None}"
    st.session_state[key] = context.selected_event.id if context.selected_event else None
    st.selectbox(
        t("shell.event"),
        list(names),
        index=0 if context.selected_event else None,
        placeholder=t("workspace.choose_event"),
        format_func=names.__getitem__,
        key=key,
        on_change=lambda: st.session_state.update(event=st.session_state[key]),
    )


def _run_page(page: _CurrentPage) -> None:
    context, token = page.context, _current_page.set(page)
    st.session_state.pop(RENDERED_CLICKS_KEY, None)
    try:
        with fold.track_fold(page.name):
            page.visible_pages[page.name].run()
        if discard_unrendered_clicks():
            st.rerun()
    except _CORRUPT_RESULT_ERRORS:
        if context.selected_event is None or context.selected_event.load_results().verify_checksums():
            raise
        if _request_rebuild(context, context.selected_event):
            st.rerun()
        st.info(escape_markdown(CorruptResultError()))
    finally:
        _current_page.reset(token)


@contextmanager
def _open_page_as_viewer(workspace: Workspace, event: Event, name: str) -> Iterator[None]:
    context = PageContext(workspace, False, event)
    token = _current_page.set(_CurrentPage(name, context, None, event.load_results(), {}, {}))
    try:
        yield
    finally:
        _current_page.reset(token)


def _load_current_page(name: str, pages: dict[str, st.Page], context: PageContext) -> _CurrentPage:
    run, results, empty_pages = None, None, set()
    if event := context.selected_event:
        # In this order, a run that finishes between the two reads still appears active, and is polled.
        run, results = context.workspace.run_queue.get_current_run(event.id), event.load_results()
        # A corrupt result is reported, and rebuilt, by the page that reads it.
        with suppress(*_CORRUPT_RESULT_ERRORS):
            empty_pages = menu.list_empty_pages(results) - {name}
        if results.published.edition == STEP_GRAPH.compute_version() and not (run and run.is_active):
            cache_warming.request_warming(event.id, results, partial(_open_page_as_viewer, context.workspace, event))
    visible_pages = {page_name: page for page_name, page in pages.items() if page_name not in empty_pages}
    link_parameters = view_state.list_inherited_parameters(view_state.get_parameters())
    return _CurrentPage(name, context, run, results, visible_pages, link_parameters)


def _render_language_selector() -> None:
    st.session_state["language.switch"] = get_language()
    st.segmented_control(
        "语言 Language",
        LANGUAGES,
        format_func=_LANGUAGE_NAMES.__getitem__,
        key="language.switch",
        on_change=lambda: st.session_state.update(language=st.session_state["language.switch"]),
        required=True,
        label_visibility="collapsed",
    )


def run_app() -> None:
    """Set the language, require sign-in, and render the sidebar and the requested page."""
    mark_dialog_closed()
    parameters = view_state.resolve_parameters()
    parameters["lang"] = "en" if parameters.get("lang") == "en" else "zh"
    set_language("en" if parameters["lang"] == "en" else "zh")
    role = signin.resolve_role()
    name, pages = menu.resolve_page(role)
    st.set_page_config(
        f"{pages[name].title} · {t('shell.product')}", ASSETS_DIRECTORY / "icon.svg", "wide", initial_sidebar_state=220
    )
    st.logo(ASSETS_DIRECTORY / "logo.svg", size="large")
    if role is None:
        view_state.store_parameters(parameters)
        _render_language_selector()
        signin.render_sign_in()
        render_widget_translations()
        return
    with display_errors():
        workspace = Workspace()
        events = workspace.list_events()
        # A requested event that no longer exists stays requested, so that no other event takes its place unnoticed.
        event_id = parameters.get("event") or next((event.id for event in events), None)
        view_state.store_parameters({**parameters, "event": event_id})
        context = PageContext(
            workspace, role == "analyst", next((item for item in events if item.id == event_id), None)
        )
        page = _load_current_page(name, pages, context)
        if name == "present":
            render_widget_translations()
        else:
            with st.sidebar:
                _render_event_selector(context, events)
                menu.render_section_links(page.visible_pages, name, page.link_parameters)
                _render_language_selector()
                render_widget_translations()
                if not context.can_edit:
                    st.badge(t("shell.viewer"), color="gray")
                signin.render_sign_out_button()
                if not (page.results and page.results.published.keys):
                    render_chart_preloader()
        _run_page(page)
