"""The attention level with its reasons, and the analyst's override."""

import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import escape_markdown
from pipeline.core.i18n import t
from pipeline.features.attention.presenter import format_attention, format_level
from pipeline.features.attention.queries import load_attention
from pipeline.features.attention.schema import ATTENTION_LEVELS, Attention, AttentionLevel
from pipeline.features.attention.settings import MAX_REASON_LENGTH, AttentionOverride
from pipeline.posts.presenters.failures import query_optional


def _render_override_form(context: EventContext, attention: Attention) -> None:
    labels: dict[AttentionLevel | None, str] = {
        None: t("briefing.attention.automatic", level=format_level(attention.computed_level)),
        **{level: format_level(level) for level in ATTENTION_LEVELS},
    }
    stored_override = context.event.load_settings(AttentionOverride)
    key = f"attention.{context.event.id}.{stored_override}"
    with st.popover(t("briefing.attention.edit"), type="tertiary"), st.form("attention", border=False):
        index = list(labels).index(stored_override.level)
        level = st.radio(t("briefing.attention.help"), list(labels), index, labels.__getitem__, key=f"{key}.level")
        reason = st.text_input(t("briefing.attention.reason"), stored_override.reason, MAX_REASON_LENGTH, f"{key}.text")
        if st.form_submit_button(t("report.save"), type="primary", key="attention.save"):
            context.event.save_settings(AttentionOverride(level, " ".join(reason.split()) if level else ""))
            st.rerun()


def render_attention_level(context: EventContext) -> None:
    """Render the event's attention level and its reasons; nothing if no level can be computed."""
    attention = query_optional(lambda: context.query_cached(load_attention), None)
    if attention is None:
        return
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.badge(t("briefing.attention.title"), color="gray" if attention.level == "normal" else attention.level)
        st.markdown(escape_markdown(format_attention(context.results, attention)), width="stretch")
        if context.can_edit:
            _render_override_form(context, attention)
