"""What are people talking about?"""

import streamlit as st

from pages.components.posts.filters import render_filter_bar, select_time_unit
from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.shell.view_options import select_tab
from pages.components.topics.editor import (
    build_topic_keys,
    render_topic_actions,
    render_topic_edits,
    render_topic_settings,
)
from pages.components.widgets import display_errors, open_lazy_expander
from pipeline.core.i18n import t
from pipeline.features.topics.presenters.flow import build_topic_flow_section
from pipeline.features.topics.presenters.topics import (
    build_topic_detail_section,
    build_topic_model_section,
    build_topics_page,
    summarize_topic_sentiment,
)
from pipeline.posts.presenters.naming import get_topic_names
from pipeline.posts.schema import TOPICS_STEP

context = start_page()
selection = render_filter_bar(context)
fold.enable_fold()
with display_errors():
    clicked_value = (
        render_blocks(context.query_cached(build_topics_page, selection, select_time_unit(context, selection)), context)
        or {}
    )
    fold.stop_below_fold()
    if clicked_value:
        render_post_list(context, selection, clicked_value, key="picked")
    names, topics = (
        context.query_cached(get_topic_names),
        context.query_cached(summarize_topic_sentiment, selection)["topic"].to_list(),
    )
    tab_name, tab = select_tab({"detail": t("topics.detail"), "flow": t("topics.flow.title")})
    if tab_name == "detail":
        with tab:
            with st.container(horizontal=True, vertical_alignment="bottom"):
                # The key includes the clicked topic, so a new click resets the select box, which stays editable.
                state_key = f"topics.chosen.{context.event.id}"
                clicked_topic, topic_keys = clicked_value.get("topic"), context.query_cached(build_topic_keys)
                retained_topics = [
                    topic for topic in topics if (clicked_topic, topic_keys[topic]) == st.session_state.get(state_key)
                ]
                default_topic = retained_topics[0] if retained_topics else clicked_topic
                index = topics.index(default_topic) if default_topic in topics else 0
                # The browser sends the label, so a rename or a refit needs a new widget.
                key = f"{state_key}.{clicked_topic}.{hash((*names.items(), *topic_keys.items()))}"
                topic = st.selectbox(t("topics.column.topic"), topics, index, names.__getitem__, key=key)
                st.session_state[state_key] = (clicked_topic, topic_keys.get(topic))
                if context.can_edit:
                    render_topic_actions(context, topic, names)
            detail_click = render_blocks(
                context.query_cached(build_topic_detail_section, selection, topic), context, str(topic)
            )
            if detail_click or clicked_value != {"topic": topic}:
                render_post_list(context, selection, detail_click or {"topic": topic})
    else:
        with tab, display_errors():
            render_post_list(
                context, selection, render_blocks(context.query_cached(build_topic_flow_section, selection), context)
            )

if expander := open_lazy_expander("settings", t("topics.model.title"), TOPICS_STEP not in context.results):
    with expander:
        if TOPICS_STEP in context.results:
            render_blocks(context.query_cached(build_topic_model_section), context)
        if context.can_edit:
            render_topic_settings(context)
if context.can_edit and TOPICS_STEP in context.results:
    render_topic_edits(context)
