"""File previews and the controls for their import settings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.widgets import escape_markdown
from pipeline.core.formatting import format_list
from pipeline.core.i18n import get_language, t
from pipeline.core.label_values import DateOrder
from pipeline.posts.importing.layouts import infer_column_mapping, resolve_column_mapping
from pipeline.posts.importing.presenter import format_layout_name
from pipeline.posts.importing.preview import build_import_preview, format_column_label
from pipeline.posts.importing.settings import ImportSettings, RememberedMappings
from pipeline.storage.readers.column_aliases import detect_layout_name
from pipeline.storage.readers.sheets import Sheet
from pipeline.storage.workspace import Workspace

_EDITABLE_FIELDS = (
    "text", "time", "clock", "author", "id", "url", "parent", "reposts", "comments", "likes", "checkin", "ip_region",
    "verified", "original", "quoted", "crawled",
)  # fmt: skip
_DATE_ORDERS: tuple[DateOrder | None, ...] = (None, "ymd", "dmy", "mdy")


def edit_import_settings(
    workspace: Workspace,
    sheets: Sequence[Sheet],
    settings: ImportSettings,
    key: str,
    saved_mappings: Mapping[str, Mapping[str, str]] | None = None,
) -> tuple[ImportSettings, list[bool]]:
    """Return the edited settings and, per sheet, whether it is readable with them.

    Sheets with the same header share one preview.
    """
    key = f"{key}.{get_language()}"
    previews = st.container()
    settings = _edit_parsing_options(sheets, settings, key)
    groups: dict[str, list[Sheet]] = {}
    for sheet in sheets:
        groups.setdefault(sheet.signature(), []).append(sheet)
    readable_by_signature = {}
    for signature, (sheet, *other_sheets) in groups.items():
        with previews.container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(sheet.name + (t("ingest.note.more_files", n=len(other_sheets) + 1) if other_sheets else ""))
                st.badge(escape_markdown(format_layout_name(detect_layout_name(sheet.first.columns))))
            notice, preview_container = st.container(), st.container()
            revision_key = f"{key}.{signature}.revision"
            overrides = _edit_column_mapping(
                sheet, settings, f"{key}.{signature}.{st.session_state.get(revision_key, 0)}"
            )
            saved_mapping = (saved_mappings or {}).get(signature, {})
            if reused := {field: column for field, column in overrides.items() if saved_mapping.get(field) == column}:
                with notice:
                    _show_saved_mapping(workspace, sheet, reused, revision_key)
            mappings = {**settings.mappings, signature: overrides}
            settings = replace(settings, mappings={name: value for name, value in mappings.items() if value})
            sheet_preview = build_import_preview(sheet, settings, workspace.secret)
            with preview_container:
                if sheet_preview.table:
                    render_blocks([sheet_preview.table], name=f"{key}.{signature}")
                else:
                    st.warning(escape_markdown(sheet_preview.error))
        readable_by_signature[signature] = sheet_preview.table is not None
    return settings, [readable_by_signature[sheet.signature()] for sheet in sheets]


def load_saved_mappings(workspace: Workspace, sheets: Sequence[Sheet]) -> dict[str, dict[str, str]]:
    """Return the workspace's saved column mappings for `sheets`, by header signature."""
    saved_mappings = workspace.load_settings(RememberedMappings).mappings
    return {
        signature: saved_mappings[signature] for sheet in sheets if (signature := sheet.signature()) in saved_mappings
    }


def save_mappings(workspace: Workspace, sheets: Sequence[Sheet], settings: ImportSettings) -> None:
    """Replace the workspace's saved column mappings for `sheets` with those of `settings`."""
    signatures = {sheet.signature() for sheet in sheets}

    def merge_mappings(saved_mappings: RememberedMappings) -> RememberedMappings:
        other_mappings = {
            signature: mapping for signature, mapping in saved_mappings.mappings.items() if signature not in signatures
        }
        return RememberedMappings(other_mappings | settings.mappings)

    workspace.update_settings(RememberedMappings, merge_mappings)


def _show_saved_mapping(workspace: Workspace, sheet: Sheet, mapping: Mapping[str, str], revision_key: str) -> None:
    def delete_mapping() -> None:
        save_mappings(workspace, [sheet], ImportSettings())
        # New widget keys reset the column selectors to the detected mapping.
        st.session_state[revision_key] = st.session_state.get(revision_key, 0) + 1

    pairs = [
        f"{t(f'ingest.column.{field}')} ← "
        f"{format_column_label(sheet, column) if column else t('ingest.page.no_column')}"
        for field, column in mapping.items()
    ]
    st.info(escape_markdown(t("ingest.page.saved_mapping", columns=format_list(pairs))))
    st.button(t("ingest.page.forget_mapping"), key=f"{revision_key}.forget", on_click=delete_mapping)


def _edit_column_mapping(sheet: Sheet, settings: ImportSettings, key: str) -> dict[str, str]:
    """Render the column selectors and return the selections that differ from the inferred mapping."""
    inferred_mapping = infer_column_mapping(sheet.sample())
    current_mapping = resolve_column_mapping(sheet, settings.mappings)
    labels = {"": t("ingest.page.no_column")} | {
        name: format_column_label(sheet, name) for name in sheet.sample().columns
    }
    options = list(labels)
    overrides = {}
    is_incomplete = not (current_mapping.get("text") and current_mapping.get("time"))
    with st.expander(t("ingest.page.mapping"), expanded=is_incomplete):
        st.caption(t("ingest.page.mapping_note"))
        with st.grid(4, min_column_width=150):
            for field in _EDITABLE_FIELDS:
                column = st.selectbox(
                    t(f"ingest.column.{field}") + (t("ingest.page.required") if field in ("text", "time") else ""),
                    options,
                    options.index(current_mapping[field]) if current_mapping.get(field) in labels else 0,
                    labels.__getitem__,
                    key=f"{key}.{field}",
                )
                if column != inferred_mapping.get(field, ""):
                    overrides[field] = column
    return overrides


def _edit_parsing_options(sheets: Sequence[Sheet], settings: ImportSettings, key: str) -> ImportSettings:
    with st.grid(3, min_column_width=180):
        year = st.number_input(
            t("ingest.page.year"), 2009, 2099, settings.year, key=f"{key}.year",
            placeholder=t("ingest.page.if_needed"), help=t("ingest.page.year_help"),
        )  # fmt: skip
        crawled_at = st.text_input(
            t("ingest.column.crawled"), settings.crawled_at or "", 40, key=f"{key}.crawled_at",
            placeholder=t("ingest.page.crawled_example"), help=t("ingest.page.crawled_help"),
        )  # fmt: skip
        orders = {order: t(f"ingest.page.order.{order or 'auto'}") for order in _DATE_ORDERS}
        order = st.selectbox(
            t("ingest.page.date_order"),
            _DATE_ORDERS,
            _DATE_ORDERS.index(settings.date_order),
            orders.__getitem__,
            key=f"{key}.order",
        )
    comments = settings.comments
    if any("comment_text" in infer_column_mapping(sheet.sample()) for sheet in sheets):
        comments = st.checkbox(t("ingest.page.comments"), comments, f"{key}.comments", t("ingest.page.comments_help"))
    return replace(settings, year=year, crawled_at=crawled_at.strip() or None, date_order=order, comments=comments)
