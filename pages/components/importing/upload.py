"""Choosing files, and starting a new event or appending to the chosen one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.components.importing.reading_options import edit_import_settings, load_saved_mappings, save_mappings
from pages.components.shell.context import PageContext
from pages.components.widgets import display_errors, escape_markdown, write_temporary_upload
from pipeline.core.errors import UserError
from pipeline.core.i18n import get_language, t
from pipeline.core.paths import SAMPLE_DATA_DIRECTORY, get_import_directory
from pipeline.features.archive.demos import DEMOS, open_demo
from pipeline.features.chronology.settings import AutomaticName
from pipeline.posts.importing.preview import read_sheet_heads
from pipeline.posts.importing.settings import ImportSettings
from pipeline.storage.event import MAX_NAME_LENGTH, Event
from pipeline.storage.readers.sheets import Sheet
from pipeline.storage.readers.tables import SUFFIXES

_MAX_LISTED_FILES = 2_000


@dataclass(frozen=True)
class _SelectedFile:
    name: str
    sheets: list[Sheet]
    open: Callable[[], BinaryIO]


def render_upload_form(context: PageContext) -> None:
    """Render the file selector, the previews and the controls that start an import."""
    # Incrementing the counter changes the widget keys, which resets the uploader and the controls below it.
    form_key = f"upload.{st.session_state.get('upload.round', 0)}"
    left, right = st.columns([2, 1])
    with left, st.card(t("ingest.page.upload"), caption=t("ingest.page.upload_note"), height="stretch"):
        files, are_all_opened = _select_files(form_key)
    with right, st.card(t("ingest.page.try"), caption=t("ingest.page.try_note"), height="stretch"):
        _render_demo_buttons(context)
    if not files:
        return
    with st.card(t("ingest.page.check"), caption=t("ingest.page.check_note")):
        sheets = [sheet for file in files for sheet in file.sheets]
        initial_settings = ImportSettings(mappings=load_saved_mappings(context.workspace, sheets))
        settings, readable_flags = edit_import_settings(
            context.workspace, sheets, initial_settings, form_key, initial_settings.mappings
        )
        readable_sheet_ids = {
            id(sheet) for sheet, is_readable in zip(sheets, readable_flags, strict=True) if is_readable
        }
        is_ready = are_all_opened and all(
            any(id(sheet) in readable_sheet_ids for sheet in file.sheets) for file in files
        )
        _render_import_controls(context, files, settings, is_ready, f"{form_key}.{get_language()}")


def _render_demo_buttons(context: PageContext) -> None:
    for demo in DEMOS:
        if st.button(t(f"workspace.demo.{demo}"), key=f"demo.{demo}", width="stretch"):
            context.select_event(open_demo(context.workspace, demo))
            st.switch_page("pages/overview.py")
    template = (SAMPLE_DATA_DIRECTORY / "template.csv").read_bytes()
    st.download_button(t("ingest.page.template"), template, "template.csv", on_click="ignore", type="tertiary")


def _list_importable_files(directory: Path) -> list[str]:
    """Return the relative paths of supported files in `directory`, excluding symlinks that resolve outside it."""
    candidate_paths = (path for path in directory.rglob("*") if path.suffix.lower()[1:] in SUFFIXES)
    contained_paths = (path for path in candidate_paths if path.is_file() and path.resolve().is_relative_to(directory))
    return sorted(path.relative_to(directory).as_posix() for path in contained_paths)[:_MAX_LISTED_FILES]


def _read_upload_preview(upload: UploadedFile) -> list[Sheet]:
    with write_temporary_upload(upload) as path:
        return read_sheet_heads(path, upload.name)


def _open_binary(path: Path) -> BinaryIO:
    return path.open("rb")


def _select_files(key: str) -> tuple[list[_SelectedFile], bool]:
    """Return the selected files that can be opened, and whether all could.

    Previews are cached while a file stays selected.
    """
    uploads = st.file_uploader(
        t("ingest.page.upload"), SUFFIXES, accept_multiple_files=True, key=f"{key}.files", label_visibility="collapsed"
    )
    file_sources: dict[object, tuple[str, Callable[[], list[Sheet]], Callable[[], BinaryIO]]] = {
        file.file_id: (file.name, partial(_read_upload_preview, file), partial(BytesIO, file.getvalue()))
        for file in uploads
    }
    if directory := get_import_directory():
        available_names = _list_importable_files(directory)
        selected_names = st.multiselect(
            t("ingest.page.folder"), available_names, key=f"{key}.folder", placeholder=t("ingest.page.folder_note")
        )
        for name in (name for name in selected_names if name in available_names):
            path = directory / name
            file_sources[name, path.stat().st_mtime_ns] = (
                name,
                partial(read_sheet_heads, path, name),
                partial(_open_binary, path),
            )
    cached_previews = st.session_state.get("upload.heads", {})
    previews, files = {}, []
    for identity, (name, read_preview, opener) in file_sources.items():
        with display_errors():
            previews[identity] = cached_previews.get(identity) or read_preview()
            files.append(_SelectedFile(name, previews[identity], opener))
    st.session_state["upload.heads"] = previews
    return files, len(files) == len(file_sources)


def _render_import_controls(
    context: PageContext, files: list[_SelectedFile], settings: ImportSettings, is_ready: bool, key: str
) -> None:
    target_event: Event | None = None
    # The key holds the event's id, so that "append" never carries over to another event.
    target_key = f"{key}.target.{st.session_state['event']}"
    is_target_missing = context.selected_event is None and st.session_state.get(target_key) == 1
    if context.selected_event and not context.selected_event.demo:
        labels = [
            t("ingest.page.new_event"),
            escape_markdown(t("ingest.page.append", name=context.selected_event.name)),
        ]
        if st.radio(t("ingest.page.target"), (0, 1), format_func=labels.__getitem__, horizontal=True, key=target_key):
            target_event = context.selected_event
            st.caption(t("ingest.page.append_note"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name, file_stem = "", Path(files[0].name).stem[:MAX_NAME_LENGTH]
        if target_event is None:
            name = st.text_input(
                t("ingest.page.name"), "", MAX_NAME_LENGTH, placeholder=t("chronology.name_placeholder"), width=360
            ).strip()
        is_submitted = st.button(t("ingest.page.start"), key="upload.start", type="primary", disabled=not is_ready)
    if is_submitted:
        with display_errors():
            if is_target_missing:
                raise UserError("workspace.append_target_missing")
            event = target_event or context.workspace.create_event(name or file_stem)
            if not (target_event or name):
                event.save_settings(AutomaticName(event.name))
            _add_sources(event, files, settings)
            save_mappings(context.workspace, [sheet for file in files for sheet in file.sheets], settings)
            context.workspace.run_queue.enqueue_run(event.id)
            context.select_event(event)
            st.session_state["upload.round"] = st.session_state.get("upload.round", 0) + 1
            st.rerun()


def _add_sources(event: Event, files: list[_SelectedFile], settings: ImportSettings) -> None:
    existing_digests = {source.digest for source in event.list_sources()}
    settings_by_digest = {}
    for file in files:
        with file.open() as content:
            digest = event.add_source(file.name, content).digest
        if digest not in existing_digests:
            settings_by_digest[digest] = settings
    if not settings_by_digest:
        raise UserError("ingest.page.already_there")
    event.update_settings(
        ImportSettings,
        lambda stored_settings: replace(stored_settings, files=stored_settings.files | settings_by_digest),
    )
