"""The event type selector and the form for party names."""

from typing import get_args

import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors
from pipeline.core.i18n import t
from pipeline.features.voices.schema import PARTIES, STANCE_STEP
from pipeline.features.voices.settings import StanceSettings
from pipeline.posts.event_type import EventTypeSettings, get_event_type
from pipeline.posts.schema import EVENT_TYPE_STEP, EventType
from pipeline.text.word_lists import parse_words


def render_event_type_selector(context: EventContext) -> None:
    """Render the event type, as a popover in which an analyst can change it."""
    result = context.results.get(EVENT_TYPE_STEP)
    label = t("speakers.type.label", name=t(f"speakers.type.{get_event_type(context.results)}"))
    if not context.can_edit or result is None:
        st.caption(label)
        return
    labels: dict[EventType | None, str] = {
        None: t("speakers.type.automatic", name=t(f"speakers.type.{result.metadata['detected_type']}")),
        **{name: t(f"speakers.type.{name}") for name in get_args(EventType)},
    }
    saved_type = context.event.load_settings(EventTypeSettings).event_type
    with st.popover(label):
        selected_type = st.radio(
            t("speakers.type.help"),
            list(labels),
            list(labels).index(saved_type),
            labels.__getitem__,
            key=f"event_type.{context.event.id}.{saved_type}",
        )
        if st.button(t("speakers.apply"), type="primary", key="event_type.apply"):
            context.request_analysis(EventTypeSettings(selected_type))


def render_party_form(context: EventContext) -> None:
    """Render the names of each party for editing. Requires `context.can_edit`."""
    result = context.results.get(STANCE_STEP)
    saved_names = context.event.load_settings(StanceSettings).names
    names = {party: tuple(result.metadata["names"].get(party, ())) if result else () for party in PARTIES} | saved_names
    with st.expander(t("speakers.stance.edit")), st.form("stance.names", border=False), display_errors():
        st.caption(t("speakers.stance.edit_help"))
        input_texts = {party: st.text_input(t(f"speakers.party.{party}"), " ".join(names[party])) for party in PARTIES}
        with st.container(horizontal=True):
            if st.form_submit_button(t("speakers.apply"), type="primary", key="stance.apply"):
                entered_names = {party: parse_words(text) for party, text in input_texts.items()}
                changed_names = {party: words for party, words in entered_names.items() if words != names[party]}
                context.request_analysis(StanceSettings(saved_names | changed_names))
            if st.form_submit_button(t("speakers.stance.reset"), disabled=not saved_names):
                context.request_analysis(StanceSettings())
