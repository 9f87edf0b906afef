"""Controls that pin, edit, hide and add entries of the chronology."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from functools import partial
from uuid import uuid4

import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import create_dialog, escape_markdown, open_lazy_expander
from pipeline.core.formatting import CHINA_TIMEZONE, get_current_time
from pipeline.core.i18n import t
from pipeline.features.chronology.edits import override_development, remove_addition, save_addition
from pipeline.features.chronology.naming import get_proposed_name
from pipeline.features.chronology.queries import is_visible, load_candidates, load_extracted_developments
from pipeline.features.chronology.schema import DEVELOPMENT_KINDS, Development
from pipeline.features.chronology.settings import MAX_HEADLINE_LENGTH, AddedDevelopment, ChronologyEdits
from pipeline.features.chronology.summary import format_time

EditTransform = Callable[[ChronologyEdits], ChronologyEdits]


def _update_edits(context: EventContext, transform: EditTransform) -> None:
    context.event.update_settings(ChronologyEdits, transform)
    st.rerun()


def _override(context: EventContext, development: Development, **changes: object) -> None:
    _update_edits(context, lambda edits: override_development(edits, development, **changes))


def _to_input_time(time: datetime) -> datetime:
    return time.astimezone(CHINA_TIMEZONE).replace(tzinfo=None, second=0, microsecond=0)


def _render_entry_fields(entry: AddedDevelopment, key: str, has_institution: bool) -> AddedDevelopment | None:
    """Render a form with the values of `entry`. Return the entered values once they are submitted and complete."""
    labels = {kind: t(f"chronology.kind.{kind}") for kind in DEVELOPMENT_KINDS}
    with st.form(key, border=False, clear_on_submit=not entry.headline):
        headline = st.text_input(
            t("chronology.column.headline"), entry.headline, MAX_HEADLINE_LENGTH, key=f"{key}.text"
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            # A new entry has no default time, since an unnoticed default would be printed as a fact.
            initial_time = _to_input_time(entry.time) if entry.headline else None
            time = st.datetime_input(t("chronology.edit.time"), initial_time, step=60, format="YYYY-MM-DD", width=220)
            kind = st.selectbox(
                t("chronology.column.kind"), DEVELOPMENT_KINDS, DEVELOPMENT_KINDS.index(entry.kind), labels.__getitem__
            )
            institution = (
                st.text_input(t("chronology.column.institution"), entry.institution, 40) if has_institution else ""
            )
            if not st.form_submit_button(t("chronology.edit.save"), type="primary", key=f"{key}.save"):
                return None
        if time is None or not headline.strip():
            st.warning(t("chronology.edit.incomplete"))
            return None
    return AddedDevelopment(entry.id, time.replace(tzinfo=CHINA_TIMEZONE), kind, headline.strip(), institution.strip())


def _render_change_form(context: EventContext, item: Development) -> None:
    current = AddedDevelopment(item.key, item.time, item.kind, item.headline, item.institution or "")
    entry = _render_entry_fields(current, f"change.{item.key}", has_institution=item.row is None)
    if entry and item.row is None:
        _update_edits(context, partial(save_addition, entry=entry))
    elif entry:
        # Unchanged fields stay None, so that the settings hold no post text and follow later data.
        original = next(
            (other for other in load_extracted_developments(context.results) if other.key == item.key), item
        )
        _override(
            context,
            item,
            headline=None if entry.headline == original.headline else entry.headline,
            kind=None if entry.kind == original.kind else entry.kind,
            time=None if _to_input_time(entry.time) == _to_input_time(original.time) else entry.time,
        )
    if item.is_edited and item.row is not None and st.button(t("chronology.edit.reset")):
        _override(context, item, headline=None, kind=None, time=None)


def _render_entry(context: EventContext, item: Development) -> None:
    def render_button(action: str, transform: EditTransform | None = None) -> bool:
        def save_edit() -> None:
            if transform:
                context.event.update_settings(ChronologyEdits, transform)

        return st.button(
            t(f"chronology.edit.{action}"),
            key=f"{action}.{context.event.id}.{item.key}",
            on_click=save_edit,
            type="tertiary",
        )

    def build_override(**changes: object) -> EditTransform:
        return lambda edits: override_development(edits, item, **changes)

    label = (
        format_time(item.time, item.has_clock),
        item.headline,
        t("chronology.edit.hidden") if item.is_hidden else "",
    )
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(escape_markdown(" · ".join(filter(None, label))), width="stretch")
        if render_button("change"):
            create_dialog(t("chronology.edit.title"), _render_change_form, width="medium")(context, item)
        if item.row is None:
            render_button("delete", partial(remove_addition, entry_id=item.key))
            return
        render_button(
            "unpin" if item.is_pinned else "pin", build_override(is_pinned=not item.is_pinned, is_hidden=False)
        )
        if item.is_hidden or is_visible(item):
            action = "unhide" if item.is_hidden else "hide"
            render_button(action, build_override(is_hidden=not item.is_hidden, is_pinned=False))


def render_name_proposal(context: EventContext) -> None:
    """Offer the proposed name if the event has a different one."""
    name = get_proposed_name(context.results)
    if name and name != context.event.name and not context.event.demo:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(escape_markdown(t("chronology.edit.proposed_name", name=name)), width="content")
            if st.button(t("chronology.edit.use_name"), key=f"use_name.{context.event.id}", type="tertiary"):
                context.event.rename(name)
                st.rerun()


def render_chronology_editor(context: EventContext) -> None:
    """Render the entries with their controls, the other candidates, and the form that adds an entry."""
    candidates = context.query_cached(load_candidates)
    with st.card(t("chronology.edit.title"), caption=t("chronology.edit.note")):
        with st.container(gap="xxsmall"):
            for item in filter(is_visible, candidates):
                _render_entry(context, item)
        others = [item for item in candidates if not is_visible(item)]
        if others and (expander := open_lazy_expander("editor", t("chronology.edit.candidates", n=len(others)))):
            with expander, st.container(gap="xxsmall"):
                for item in others:
                    _render_entry(context, item)
        with st.expander(t("chronology.edit.add")):
            blank_entry = AddedDevelopment("", get_current_time(), "response", "")
            if entry := _render_entry_fields(blank_entry, f"add.{context.event.id}", has_institution=True):
                _update_edits(context, partial(save_addition, entry=replace(entry, id=uuid4().hex)))
