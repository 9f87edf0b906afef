"""The watch list card of the Overview: what is new on each subject, and the editor of the list."""

import streamlit as st

from pages.components.posts.post_list import render_post_list
from pages.components.shell.context import EventContext
from pages.components.widgets import create_dialog, display_errors, escape_markdown
from pipeline.core import admin_units
from pipeline.core.formatting import format_list
from pipeline.core.i18n import t
from pipeline.features.watch_list import edits
from pipeline.features.watch_list.presenter import build_subject_quotes, format_activity, format_scope
from pipeline.features.watch_list.queries import SubjectActivity, load_subject_activity
from pipeline.features.watch_list.settings import SUBJECT_KINDS, WatchedSubject, WatchList
from pipeline.posts.new_posts import NewPosts
from pipeline.posts.selection import ALL_POSTS
from pipeline.reporting.history import select_posts_since_report
from pipeline.storage.results import Results
from pipeline.storage.workspace import Workspace

_QUOTED_SUBJECT_COUNT = 5


def _list_unit_labels() -> dict[str, str]:
    adcodes = {adcode for level in admin_units.ADMIN_LEVELS for adcode in admin_units.load_units(level)}
    return {adcode: admin_units.format_full_name(adcode) for adcode in sorted(adcodes)}


def _render_subject_form(workspace: Workspace) -> None:
    kind_labels = {kind: t(f"watch_list.kind.{kind}") for kind in SUBJECT_KINDS}
    kind = st.segmented_control(
        t("watch_list.field.kind"),
        SUBJECT_KINDS,
        default="district",
        required=True,
        format_func=kind_labels.__getitem__,
    )
    with st.form("watch_list.add", clear_on_submit=True, border=False):
        adcode = None
        if kind == "district":
            labels = _list_unit_labels()
            placeholder = t("watch_list.field.unit_placeholder")
            adcode = st.selectbox(
                t("watch_list.field.unit"), list(labels), None, labels.__getitem__, placeholder=placeholder
            )
        label = t("watch_list.field.local_names" if kind == "district" else "watch_list.field.names")
        names = st.text_input(label, max_chars=400, placeholder=t(f"watch_list.example.{kind}"), key="watch_list.names")
        if st.form_submit_button(t("watch_list.add"), type="primary", key="watch_list.submit"):
            with display_errors():
                edits.add_subject(workspace, kind, names, adcode)


def _render_editor(workspace: Workspace) -> None:
    st.caption(t("watch_list.about"))
    _render_subject_form(workspace)
    for subject in workspace.load_settings(WatchList).subjects:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge(t(f"watch_list.kind.{subject.kind}"), color="gray")
            st.text(format_list(dict.fromkeys((subject.label, *subject.terms))), width="stretch")
            key = f"watch_list.remove.{subject.key}"
            st.button(t("watch_list.remove"), key, on_click=edits.remove_subject, args=(workspace, subject.key))


def _render_subject_posts(context: EventContext, activity: SubjectActivity) -> None:
    render_post_list(context, ALL_POSTS, key="watch_list.posts", rows=activity.rows, is_in_dialog=True)


def _load_card_rows(
    results: Results, subjects: tuple[WatchedSubject, ...], new_posts: NewPosts
) -> list[tuple[SubjectActivity, str]]:
    """Return each subject's activity with a quotation, which is empty for all but the most active subjects."""
    rows = []
    for index, activity in enumerate(load_subject_activity(results, subjects, new_posts)):
        quotes = (
            build_subject_quotes(results, activity).items if activity.rows and index < _QUOTED_SUBJECT_COUNT else ()
        )
        rows.append((activity, quotes[0].text if quotes else ""))
    return rows


def _render_activity(context: EventContext, activity: SubjectActivity, quotation: str) -> None:
    with st.container(gap=None):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            name, counts = escape_markdown(activity.subject.label), escape_markdown(format_activity(activity))
            st.markdown(f"**{name}** &ensp;{counts}", width="stretch")
            key = f"watch_list.posts.{activity.subject.key}"
            if activity.rows and st.button(t("editor.show_posts"), key, type="tertiary"):
                create_dialog(activity.subject.label, _render_subject_posts, width="large")(context, activity)
        if quotation:
            st.caption(escape_markdown(f"“{quotation}”"))


def _render_edit_button(context: EventContext, label: str) -> None:
    if context.can_edit and st.button(label, "watch_list.edit", type="tertiary", icon=":material/visibility:"):
        create_dialog(t("watch_list.title"), _render_editor, width="medium")(context.workspace)


def render_watch_list(context: EventContext) -> None:
    """Render each subject's posts since the previous report. An empty list renders only the button that edits it."""
    with st.container(), display_errors():
        subjects = context.workspace.load_settings(WatchList).subjects
        if not subjects:
            _render_edit_button(context, t("watch_list.create"))
            return
        new_posts, _ = select_posts_since_report(context.event, context.results)
        card = st.card(t("watch_list.title"), caption=escape_markdown(format_scope(new_posts)), height="content")
        with card.header_extras:
            _render_edit_button(context, t("watch_list.edit"))
        with card, st.container(gap="xsmall"):
            for activity, quotation in context.query_cached(_load_card_rows, subjects, new_posts):
                _render_activity(context, activity, quotation)
