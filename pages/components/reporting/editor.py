"""The report editor: one panel per section, with a field for each paragraph."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import streamlit as st

from pages.components.posts.post_list import render_post_list
from pages.components.reporting.fields import render_text_field
from pages.components.reporting.quotations import render_quotations
from pages.components.shell import fold
from pages.components.shell.context import EventContext
from pages.components.widgets import create_dialog, escape_markdown
from pipeline.core.i18n import t
from pipeline.rendering.blocks import Heading, MetricGroup, Quotes, Text
from pipeline.reporting.chart_pins import unpin_chart
from pipeline.reporting.contents import CHARTS_SECTION, NOTE_SECTION, format_section_title, list_available_sections
from pipeline.reporting.document import DocumentSection, Item
from pipeline.reporting.drafts import DraftEditor
from pipeline.reporting.settings import CUSTOM_PREFIX, Letterhead, ReportDraft

MAX_PARAGRAPH_LENGTH = 4000
SECTION_LIST_HEIGHT = 640


def _render_action(label_key: str, key: str, icon: str, action: Callable[[], None], disabled: bool = False) -> None:
    st.button(t(label_key), key, on_click=action, type="tertiary", icon=f":material/{icon}:", disabled=disabled)


def _render_item_posts(context: EventContext, item: Item) -> None:
    render_post_list(context, item.selection, key=f"report.posts.{item.key}", rows=item.rows, is_in_dialog=True)


def render_posts_button(context: EventContext, item: Item, key: str) -> None:
    """Render a button that opens the posts behind `item`."""
    if st.button(t("editor.show_posts"), f"{key}.posts", type="tertiary", icon=":material/forum:"):
        create_dialog(t("editor.posts_title"), _render_item_posts, width="large")(context, item)


def _render_paragraph(context: EventContext, editor: DraftEditor, item: Item, text: str, label: str, key: str) -> None:
    # Text typed against one digest must not be saved under another, so the digest is part of the widget key.
    render_text_field(
        st.text_area,
        escape_markdown(t("report.edit.judgement") if item.key == "summary/judgement" else label),
        text,
        f"{key}.{item.digest}",
        partial(editor.set_paragraph, item),
        height="content",
        max_chars=MAX_PARAGRAPH_LENGTH,
        placeholder=t("editor.empty_paragraph"),
        label_visibility="collapsed",
    )
    generated_block, is_custom = item.generated_block, CUSTOM_PREFIX in item.key
    is_flagged = item.is_stale and bool(text or generated_block)
    if is_flagged and isinstance(generated_block, Text | Heading):
        st.warning(escape_markdown(t("editor.stale.generated", text=generated_block.text)))
    elif is_flagged:
        st.warning(t("editor.stale.custom" if is_custom else "editor.stale.orphaned"))
    with st.container(horizontal=True):
        render_posts_button(context, item, key)
        if is_flagged:
            _render_action("editor.stale.confirm", f"{key}.confirm", "check", partial(editor.set_paragraph, item, text))
        if item.is_edited:
            label_key, icon = ("editor.restore", "undo") if generated_block else ("editor.remove", "delete")
            _render_action(label_key, f"{key}.restore", icon, partial(editor.restore_item, item.key))
        if text and generated_block:
            _render_action("editor.remove", f"{key}.remove", "delete", partial(editor.set_paragraph, item, ""))


def _render_figure(context: EventContext, editor: DraftEditor, item: Item, key: str) -> None:
    title = t("report.sheet.figures") if isinstance(item.block, MetricGroup) else getattr(item.block, "title", "")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(escape_markdown(t("editor.hidden_figure" if item.is_hidden else "editor.figure", title=title)))
        section_name, _, pin_key = item.key.partition("/")
        if section_name == CHARTS_SECTION:
            _render_action("editor.unpin", f"{key}.unpin", "delete", partial(unpin_chart, context.event, pin_key))
        elif item.is_hidden:
            _render_action("editor.restore", f"{key}.restore", "undo", partial(editor.restore_item, item.key))
        else:
            _render_action("editor.remove", f"{key}.remove", "delete", partial(editor.hide_item, item.key))
    if item.is_stale:
        st.warning(t("editor.chart.stale"))


def _render_section_controls(editor: DraftEditor, section: DocumentSection, names: Sequence[str], key: str) -> None:
    """Render the title field and the buttons that move or omit `section`. `names` lists the movable sections."""
    name, order = section.name, list_available_sections(editor.draft.kind, editor.draft)
    with st.container(horizontal=True, vertical_alignment="center"):
        render_text_field(
            st.text_input,
            t("editor.section_title"),
            section.title,
            f"{key}.title",
            partial(editor.set_section_title, name),
            max_chars=40,
            label_visibility="collapsed",
        )
        for direction, offset, icon in (
            (("up", -1, "arrow_upward"), ("down", 1, "arrow_downward")) if name in names else ()
        ):
            index = names.index(name) + offset
            action = partial(editor.swap_sections, order, name, names[index % len(names)])
            _render_action(f"editor.move.{direction}", f"{key}.{direction}", icon, action, not 0 <= index < len(names))
        _render_action(
            "editor.omit_section", f"{key}.omit", "close", partial(editor.set_section_visibility, name, False)
        )


def _render_section(
    context: EventContext, editor: DraftEditor, section: DocumentSection, names: Sequence[str], key_prefix: str
) -> None:
    title, key = section.title or t("editor.note_section"), f"{key_prefix}.{section.name}"
    is_stale = any(item.is_stale for item in section.items)
    is_expanded = is_stale or section.name == "summary" or section.name.startswith(CUSTOM_PREFIX)
    # The key includes `is_expanded`, so that a section opens when it becomes stale.
    expander = st.expander(
        escape_markdown(title),
        is_expanded,
        key=f"{key}.expander.{is_expanded}",
        icon=":material/warning:" if is_stale else None,
        on_change="rerun",
    )
    if not expander.open and fold.is_first_screen_run():
        return
    with expander:
        if section.name != NOTE_SECTION:
            _render_section_controls(editor, section, names, key)
        for number, item in enumerate(section.items, 1):
            item_key = f"{key_prefix}.{item.key}"
            with st.container(gap="xxsmall"):
                if isinstance(item.block, Text | Heading):
                    _render_paragraph(context, editor, item, item.block.text, f"{title} {number}", item_key)
                elif isinstance(item.block, Quotes):
                    render_quotations(context, editor, item, item.block, item_key)
                else:
                    _render_figure(context, editor, item, item_key)
        with st.container(horizontal=True):
            _render_action("editor.add_paragraph", f"{key}.add", "add", partial(editor.add_paragraph, section.name))
            if section.name in editor.draft.replaced_sections:
                _render_action(
                    "editor.show_generated",
                    f"{key}.generated",
                    "undo",
                    partial(editor.show_generated_paragraphs, section.name),
                )
            if section.name.startswith(CUSTOM_PREFIX):
                _render_action(
                    "editor.delete_section", f"{key}.delete", "delete", partial(editor.delete_section, section.name)
                )


def _render_header_fields(context: EventContext, editor: DraftEditor, default_title: str, key: str) -> None:
    def save_organisation(text: str) -> None:
        context.workspace.update_settings(Letterhead, lambda stored: replace(stored, organisation=text))

    def save_title(text: str) -> None:
        editor.set_title("" if text == default_title else text)

    title, organisation = editor.draft.title or default_title, context.workspace.load_settings(Letterhead).organisation
    render_text_field(st.text_input, t("report.edit.title"), title, f"{key}.title", save_title, max_chars=160)
    with st.container(horizontal=True):
        render_text_field(
            st.text_input,
            t("report.edit.organisation"),
            organisation,
            f"{key}.organisation",
            save_organisation,
            max_chars=30,
        )
        render_text_field(
            st.text_input,
            t("report.edit.issue"),
            editor.draft.issue,
            f"{key}.issue",
            editor.set_issue,
            max_chars=8,
            width=120,
        )


def _render_document_controls(editor: DraftEditor, document: Sequence[DocumentSection], key: str) -> None:
    draft, included_names = editor.draft, {section.name for section in document}
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover(t("editor.add_section"), icon=":material/add:"), st.container(gap=None):
            _render_action("editor.add_custom_section", f"{key}.add", "edit", editor.add_section)
            for name in list_available_sections(draft.kind, draft):
                if name not in included_names:
                    label = escape_markdown(draft.section_titles.get(name) or format_section_title(name))
                    st.button(
                        label,
                        f"{key}.{name}.include",
                        on_click=editor.set_section_visibility,
                        args=(name, True),
                        type="tertiary",
                    )
        if draft != ReportDraft(draft.kind, draft.language, draft.start, draft.end):
            with st.popover(t("report.edit.reset"), type="tertiary", icon=":material/undo:"):
                st.caption(t("editor.reset_warning"))
                st.button(t("editor.reset_confirm"), "report.reset", on_click=editor.reset_draft, type="primary")


def render_editor(
    context: EventContext, editor: DraftEditor, document: Sequence[DocumentSection], default_title: str
) -> None:
    """Render the controls for `document`, which already has the edits of `editor.draft` applied."""
    key = f"report.{context.event.id}.{editor.key}"
    _render_header_fields(context, editor, default_title, key)
    movable_names = [section.name for section in document if section.name != NOTE_SECTION and not section.is_annex]
    # The sections scroll separately, so that the preview stays in view.
    with st.container(height=SECTION_LIST_HEIGHT, border=False, gap="xsmall"):
        for section in document:
            _render_section(context, editor, section, movable_names, key)
    _render_document_controls(editor, document, key)


def render_paragraph_links(context: EventContext, document: Sequence[DocumentSection]) -> None:
    """Render each paragraph read-only, with the button that opens its posts, for a viewer."""
    for section in document:
        with st.expander(escape_markdown(section.title or t("editor.note_section")), section.name == "summary"):
            for item in section.items:
                if isinstance(item.block, Text) and item.block.text:
                    st.text(item.block.text)
                    render_posts_button(context, item, f"report.{item.key}")
