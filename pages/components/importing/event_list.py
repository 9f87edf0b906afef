"""The selected event with its import summary and source files."""

from dataclasses import replace

import streamlit as st

from pages.components.importing.reading_options import edit_import_settings, save_mappings
from pages.components.rendering.blocks import render_blocks
from pages.components.routine.controls import render_routine
from pages.components.shell import fold, view_state
from pages.components.shell.context import PageContext
from pages.components.shell.progress import render_run_status
from pages.components.widgets import bind_language, create_dialog, display_errors, escape_markdown
from pipeline.core.i18n import get_language, t
from pipeline.posts.importing.exports import IMPORTED_SUFFIX
from pipeline.posts.importing.presenter import build_ledger_section, export_skipped_csv
from pipeline.posts.importing.preview import read_sheet_heads
from pipeline.posts.importing.settings import ImportSettings
from pipeline.posts.schema import POSTS_STEP
from pipeline.storage.event import MAX_NAME_LENGTH, Event, SourceFile
from pipeline.storage.import_schema import IMPORT_STEP


def render_selected_event(context: PageContext, event: Event) -> None:
    """Render the actions, run status, import summary and source files of `event`."""
    results = event.load_results()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(escape_markdown(event.name), anchor=False, width="content")
        if event.demo:
            st.badge(t("shell.synthetic"), color="orange")
        st.space("stretch")
        if POSTS_STEP in results and st.button(t("ingest.page.to_overview"), type="primary", key="event.overview"):
            st.switch_page("pages/overview.py")
        if context.can_edit and st.button(t("ingest.page.rename"), key="event.rename"):
            create_dialog(t("ingest.page.rename"), _render_rename_dialog)(event)
        if context.can_edit and st.button(t("ingest.page.delete"), key="event.delete"):
            create_dialog(t("ingest.page.delete"), _render_delete_dialog)(context, event)
    fold.add_height(55)
    is_running = render_run_status(context, event, results)
    if not event.demo:
        with st.container(), display_errors():
            render_routine(context, event)
        fold.add_height(100)
    if IMPORT_STEP in results:
        render_blocks(build_ledger_section(results), name="ledger")
        if results[IMPORT_STEP].metadata["skipped"]:
            content = bind_language(lambda: export_skipped_csv(results))
            st.download_button(t("ingest.page.download_skipped"), content, "skipped.csv", "text/csv", on_click="ignore")
    if context.can_edit and not event.demo:
        run = context.workspace.run_queue.get_current_run(event.id)
        with st.expander(t("ingest.page.files"), expanded=bool(run and run.state == "failed")):
            _render_source_list(context, event, is_running)


def _render_rename_dialog(event: Event) -> None:
    with st.form("event.name", border=False):
        name = st.text_input(t("ingest.page.name"), event.name, MAX_NAME_LENGTH)
        if st.form_submit_button(t("ingest.page.save"), type="primary"):
            event.rename(name)
            st.rerun()


def _render_delete_dialog(context: PageContext, event: Event) -> None:
    st.warning(escape_markdown(t("ingest.page.delete_warning", name=event.name)))
    if st.button(t("ingest.page.delete_confirm"), type="primary", key="event.delete.confirm"):
        context.workspace.delete_event(event)
        view_state.store_parameters({"lang": get_language()})
        st.rerun()


def _describe_source(source: SourceFile) -> str:
    return t("archive.source_name") if source.name.endswith(IMPORTED_SUFFIX) else source.name


def _render_source_list(context: PageContext, event: Event, is_running: bool) -> None:
    sources = event.list_sources()
    for source in sources:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(_describe_source(source), width="stretch")
            is_export = not source.name.endswith(IMPORTED_SUFFIX)
            if is_export and st.button(t("ingest.page.change_reading"), key=f"source.read.{source.digest}"):
                create_dialog(t("ingest.page.change_reading"), _render_reimport_dialog, width="large")(
                    context, event, source
                )
            if st.button(
                t("ingest.page.remove"), key=f"source.remove.{source.digest}", disabled=is_running or len(sources) == 1
            ):
                create_dialog(t("ingest.page.remove"), _render_remove_dialog)(context, event, source)


def _render_remove_dialog(context: PageContext, event: Event, source: SourceFile) -> None:
    st.warning(escape_markdown(t("ingest.page.remove_warning", name=_describe_source(source))))
    if st.button(t("ingest.page.remove"), type="primary", key="source.remove.confirm"):
        event.remove_source(source)
        context.workspace.run_queue.enqueue_run(event.id)
        st.rerun()


def _render_reimport_dialog(context: PageContext, event: Event, source: SourceFile) -> None:
    if st.session_state.get("source.heads", ("", []))[0] != source.digest:
        st.session_state["source.heads"] = (source.digest, read_sheet_heads(source.path, source.name))
    sheets = st.session_state["source.heads"][1]
    saved_settings = event.load_settings(ImportSettings).get_file_settings(source.digest)
    settings, readable_flags = edit_import_settings(
        context.workspace, sheets, saved_settings, f"source.{source.digest}"
    )
    if st.button(t("ingest.page.reanalyse"), type="primary", key="source.reread", disabled=not any(readable_flags)):
        with display_errors():
            event.update_settings(
                ImportSettings,
                lambda stored_settings: replace(
                    stored_settings, files=stored_settings.files | {source.digest: settings}
                ),
            )
            save_mappings(context.workspace, sheets, settings)
            context.workspace.run_queue.enqueue_run(event.id)
            st.rerun()
