"""How much disk is used, and how to move an event?"""

import io
import shutil

import streamlit as st

from pages.components.importing.recovery import render_recoverable_events
from pages.components.shell.app_shell import start_page_without_event
from pages.components.widgets import bind_language, display_errors, escape_markdown
from pipeline.core.errors import UserError
from pipeline.core.formatting import format_byte_size
from pipeline.core.i18n import t
from pipeline.features.archive import event_archive
from pipeline.storage import files
from pipeline.storage.event import Event


def build_event_archive(event: Event) -> io.BytesIO:
    """Return the archive of `event` in a memory buffer."""
    buffer = io.BytesIO()
    event_archive.export_event(event, buffer)
    return buffer


def find_export_error(event: Event) -> str | None:
    """Return the reason why `event` cannot be exported, or None."""
    try:
        event_archive.check_exportable(event)
    except UserError as error:
        return str(error)
    return None


context = start_page_without_event()
workspace = context.workspace
prunable_bytes = workspace.compute_prunable_bytes()
with st.grid(3):
    st.metric(t("storage.used"), format_byte_size(files.compute_total_size(workspace.root)), border=True)
    st.metric(t("storage.prunable"), format_byte_size(prunable_bytes), border=True, help=t("storage.prunable_help"))
    st.metric(t("storage.free"), format_byte_size(shutil.disk_usage(workspace.root).free), border=True)
if st.button(t("storage.prune"), disabled=not prunable_bytes):
    workspace.prune_caches()
    st.rerun()

with st.container():
    render_recoverable_events(context)

with st.card(t("storage.export_title"), caption=t("storage.export_note")):
    events = workspace.list_events()
    if not events:
        st.info(t("storage.no_events"))
    for event in events:
        export_error = find_export_error(event)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(event.name, width="stretch")
            st.text(format_byte_size(files.compute_total_size(event.directory)))
            st.download_button(
                t("storage.export"),
                bind_language(lambda event=event: build_event_archive(event)),
                f"{event.name}{event_archive.ARCHIVE_SUFFIX}",
                key=f"export.{event.id}",
                on_click="ignore",
                disabled=export_error is not None,
            )
        if export_error:
            st.caption(escape_markdown(export_error))

with st.card(t("storage.import_title")), st.form("import_event", clear_on_submit=True, border=False):
    upload = st.file_uploader(t("storage.import_file"), type=event_archive.ARCHIVE_SUFFIX)
    if st.form_submit_button(t("storage.import"), type="primary") and upload:
        with display_errors():
            event, has_same_model = event_archive.import_event(workspace, upload, upload.name)
            workspace.run_queue.enqueue_run(event.id)
            context.select_event(event)
            if has_same_model:
                st.switch_page("pages/overview.py")
            st.warning(t("storage.other_model"))

st.caption(escape_markdown(t("storage.folder", folder=workspace.root)))
