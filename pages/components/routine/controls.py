"""An event's routine: its settings, its files and its latest briefing."""

from functools import partial
from pathlib import PurePosixPath

import streamlit as st

from pages.components.shell.context import PageContext
from pages.components.widgets import bind_language, create_fragment, display_errors
from pipeline.core.formatting import format_date, format_datetime
from pipeline.core.i18n import get_language, t
from pipeline.core.paths import get_import_directory
from pipeline.routine import directories
from pipeline.routine.briefings import find_scheduled_briefing
from pipeline.routine.service import get_settle_seconds
from pipeline.routine.store import Routine, RoutineStore, WatchedFile
from pipeline.storage.event import Event

_NO_DIRECTORY, _NEW_DIRECTORY, _NO_HOUR = "", "/new", -1
_MAX_LISTED_FILES = 10
_MAX_BOARD_FAILURES = 2
_REFRESH_INTERVAL_SECONDS = 5


def _format_file_failure(file: WatchedFile) -> str:
    return t("routine.failure.file", file=PurePosixPath(file.path).name, cause=file.failure)


def list_routine_failures(event: Event) -> list[str]:
    """Return the messages of the routine's current failures, with at most `_MAX_BOARD_FAILURES` files named."""
    store = RoutineStore(event)
    routine = store.load_routine()
    causes = {"directory": routine.directory_failure, "briefing": routine.briefing_failure}
    messages = [t(f"routine.failure.{name}", cause=cause) for name, cause in causes.items() if cause]
    failed_files = [file for file in store.list_files() if file.failure] if routine.directory else []
    messages += map(_format_file_failure, failed_files[:_MAX_BOARD_FAILURES])
    if len(failed_files) > _MAX_BOARD_FAILURES:
        messages.append(t("routine.failure.more", n=len(failed_files) - _MAX_BOARD_FAILURES))
    return messages


def render_briefing_button(event: Event) -> None:
    """Render the download button of the latest scheduled briefing, if there is one."""
    if report := find_scheduled_briefing(event):
        st.download_button(
            t("routine.briefing", day=format_date(report.created)),
            report.path.read_bytes,
            report.name,
            key=f"routine.briefing.{report.id}",
            on_click="ignore",
            type="primary",
            width="stretch",
        )


def _save_settings_form(context: PageContext, store: RoutineStore, displayed: Routine, key: str) -> None:
    """Save only the fields that differ from `displayed`, so that another tab's change to the other field persists."""
    directory, hour = st.session_state[f"{key}.directory"] or None, st.session_state[f"{key}.hour"]
    hour = None if hour == _NO_HOUR else hour
    with display_errors():
        if directory == _NEW_DIRECTORY:
            directory = directories.create_event_directory(context.workspace, store.event)
        stored = store.load_routine()
        store.save_routine(
            stored.directory if directory == displayed.directory else directory,
            stored.briefing_hour if hour == displayed.briefing_hour else hour,
            get_language(),
        )


def _render_settings_form(context: PageContext, store: RoutineStore, routine: Routine) -> None:
    directory_labels = {_NO_DIRECTORY: t("routine.no_directory")}
    if get_import_directory() is None:
        directory_labels[_NEW_DIRECTORY] = t("routine.new_directory")
    for name in filter(None, (*directories.list_directories(context.workspace), routine.directory)):
        directory_labels[name] = t("routine.root_directory") if name == "." else name
    hour_labels = {_NO_HOUR: t("routine.no_briefing")} | {hour: f"{hour:02}:00" for hour in range(24)}
    # The key holds the stored values, so that a form never shows values that another tab has replaced.
    key = f"routine.{store.event.id}.{routine.directory}.{routine.briefing_hour}.{get_language()}"
    with st.form(key, border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            t("routine.directory"),
            list(directory_labels),
            list(directory_labels).index(routine.directory or _NO_DIRECTORY),
            directory_labels.__getitem__,
            key=f"{key}.directory",
        )
        hour_index = 0 if routine.briefing_hour is None else routine.briefing_hour + 1
        st.selectbox(
            t("routine.hour"), list(hour_labels), hour_index, hour_labels.__getitem__, key=f"{key}.hour", width=220
        )
        save_form = bind_language(partial(_save_settings_form, context, store, routine, key))
        st.form_submit_button(t("routine.save"), type="primary", on_click=save_form)


def _render_file_list(store: RoutineStore) -> None:
    files = sorted(store.list_files(), key=lambda file: file.failure is None)
    if not files:
        st.caption(t("routine.no_files"))
    for file in files[:_MAX_LISTED_FILES]:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.text(_format_file_failure(file) if file.failure else PurePosixPath(file.path).name, width="stretch")
            state = t(f"routine.state.{file.state}")
            st.caption(f"{state} · {format_datetime(file.updated)}" if file.updated else state, width="content")
            if file.state == "failed":
                key = f"routine.retry.{store.event.id}.{file.path}"
                st.button(t("routine.retry"), key, on_click=store.retry_file, args=(file.path,))
    if any(file.state == "failed" for file in files):
        st.caption(t("routine.failure.hint"))
    if len(files) > _MAX_LISTED_FILES:
        st.caption(t("routine.more_files", n=len(files) - _MAX_LISTED_FILES))


def render_routine(context: PageContext, event: Event) -> None:
    """Render the routine's settings and recent files for an analyst."""
    if not context.can_edit:
        return
    store = RoutineStore(event)
    routine = store.load_routine()
    with st.card(t("routine.title"), caption=t("routine.about"), height="content"):
        _render_settings_form(context, store, routine)
        if routine.directory:
            st.caption(t("routine.path", seconds=f"{get_settle_seconds():.0f}"))
            st.code(str(directories.get_watch_root(context.workspace) / routine.directory), language=None)
            create_fragment(_render_file_list, run_every=_REFRESH_INTERVAL_SECONDS)(store)
