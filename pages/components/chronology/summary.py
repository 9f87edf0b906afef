"""The event summary and the chronology's tables, each line opening its posts."""

from collections.abc import Iterable

import streamlit as st

from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell.context import EventContext
from pages.components.widgets import escape_markdown
from pipeline.core.i18n import t
from pipeline.features.chronology.queries import get_development_rows
from pipeline.features.chronology.schema import CHRONOLOGY_STEP
from pipeline.features.chronology.summary import build_summary_sentences
from pipeline.posts.selection import ALL_POSTS, Selection
from pipeline.rendering.blocks import Block

#: Includes bare reposts, which are not counted but carry headlines.
_POSTS_OF_ALL_KINDS = Selection(includes_excluded=True)


def render_event_summary(context: EventContext) -> None:
    """Render the summary's sentences, each with a button that lists the posts it was extracted from."""
    sentences = context.query_cached(build_summary_sentences) if CHRONOLOGY_STEP in context.results else []
    if not sentences:
        return
    state_key = f"summary.{context.event.id}.text"
    with st.card(t("chronology.summary.title")), st.container(gap=None):
        for sentence in sentences:
            key = sentence.day or sentence.role
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(escape_markdown(sentence.text), width="stretch")
                if sentence.rows and st.button(t("chronology.summary.sources"), key=f"summary.{key}", type="tertiary"):
                    is_open = st.session_state.get(state_key) == sentence.text
                    st.session_state[state_key] = None if is_open else sentence.text
    for sentence in sentences:
        if sentence.text == st.session_state.get(state_key):
            render_post_list(context, _POSTS_OF_ALL_KINDS, key="summary.posts", rows=sentence.rows)


def render_chronology_blocks(context: EventContext, blocks: Iterable[Block]) -> None:
    """Render `blocks` of the chronology's presenter, and the posts behind the clicked line or bar."""
    if not (clicked_value := render_blocks(blocks, context, name="chronology")):
        return
    if "start" in clicked_value:
        render_post_list(context, ALL_POSTS, clicked_value, key="chronology.posts")
        return
    rows = clicked_value.get("rows") or context.query_cached(get_development_rows, clicked_value["development"])
    with context.drilldown_containers.pop():
        render_post_list(context, _POSTS_OF_ALL_KINDS, key="chronology.posts", rows=rows)
