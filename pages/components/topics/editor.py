"""Renaming, merging and hiding topics, and the topic model's settings."""

from functools import partial
from typing import get_args

import polars as pl
import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import escape_markdown
from pipeline.core.formatting import format_list
from pipeline.core.i18n import t
from pipeline.engine.step import build_cache_key
from pipeline.features.topics.settings import TopicEngine, TopicSettings
from pipeline.posts.presenters.naming import get_topic_names, load_fitted_topics
from pipeline.posts.settings import TopicEdits, TopicNames
from pipeline.storage.results import Results
from pipeline.text.settings import CopySettings

MAX_TOPIC_COUNT = 40


def build_topic_keys(results: Results) -> dict[int, str]:
    """Return a key per topic number, derived from the topic's words, since a refit may renumber topics."""
    fit, topic_mapping = load_fitted_topics(results)
    members_by_topic = topic_mapping.drop_nulls("topic").group_by("topic", maintain_order=True).agg("fitted")
    return {
        topic: build_cache_key("topic", list(map(fit.get_anchor, members)))
        for topic, members in members_by_topic.rows()
    }


def render_topic_actions(context: EventContext, topic: int, names: dict[int, str]) -> None:
    """Render the rename, merge and hide controls of `topic`.

    Each edit is one transaction, so concurrent sessions lose no edits.
    """
    fit, topic_mapping = load_fitted_topics(context.results)
    members = topic_mapping.filter(topic=topic)["fitted"].to_list()
    # A click on a topic that another tab has since removed must not reach the topic that replaced it.
    topic_key = context.query_cached(build_topic_keys)[topic]
    with st.popover(t("topics.edit.rename"), icon=":material/edit:"), st.form(f"topics.name.{topic_key}", border=False):
        name = st.text_input(t("topics.edit.name"), names[topic], max_chars=40, help=t("topics.edit.name_help"))
        if st.form_submit_button(t("topics.edit.save"), key=f"topics.rename.{topic_key}") and name != names[topic]:
            context.event.update_settings(
                TopicNames, lambda saved_settings: fit.rename_topics(saved_settings, members, " ".join(name.split()))
            )
            st.rerun()
    with st.popover(t("topics.edit.merge"), icon=":material/merge:", disabled=len(names) < 2):
        other_topics = [other_topic for other_topic in names if other_topic != topic]
        selected_topics = st.multiselect(
            t("topics.edit.merge_with"),
            other_topics,
            format_func=names.__getitem__,
            placeholder=t("topics.edit.choose"),
            width=360,
            key=build_cache_key(
                "topics.merge_with", topic_key, [*context.query_cached(build_topic_keys).items(), *names.items()]
            ),
        )
        if st.button(t("topics.edit.merge"), key=f"topics.merge.{topic_key}", disabled=not selected_topics):
            context.event.update_settings(
                TopicEdits, lambda saved_settings: fit.merge_topics(saved_settings, [topic, *selected_topics])
            )
            context.request_analysis()
    if st.button(
        t("topics.edit.hide"),
        key=f"topics.hide.{topic_key}",
        icon=":material/visibility_off:",
        help=t("topics.edit.hide_help"),
    ):
        context.event.update_settings(TopicEdits, lambda saved_settings: fit.hide_topics(saved_settings, members))
        context.request_analysis()


def render_topic_edits(context: EventContext) -> None:
    """List the merged and hidden topics, each with an undo button."""
    (fit, topic_mapping), names = load_fitted_topics(context.results), context.query_cached(get_topic_names)
    members_by_topic = topic_mapping.drop_nulls("topic").group_by("topic", maintain_order=True).agg("fitted")
    undo_actions = [
        (t("topics.edit.merged", name=names[topic], n=len(members)), "split", members)
        for topic, members in members_by_topic.filter(pl.col("fitted").list.len() > 1).rows()
    ]
    custom_names = fit.resolve_names(context.event.load_settings(TopicNames))
    undo_actions += [
        (t("topics.edit.hidden", name=custom_names.get(topic, name)), "show", [topic])
        for topic, name in topic_mapping.filter(pl.col("topic").is_null()).select("fitted", "name").rows()
    ]
    unmatched_anchors = fit.list_unmatched_anchors(
        context.event.load_settings(TopicEdits), context.event.load_settings(TopicNames)
    )
    if not (undo_actions or unmatched_anchors):
        return
    with st.expander(t("topics.edit.title"), expanded=not names):
        for label, action, members in undo_actions:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.text(label)
                if st.button(
                    t(f"topics.edit.{action}"),
                    key=build_cache_key("topics.restore", list(map(fit.get_anchor, members))),
                ):
                    context.event.update_settings(TopicEdits, partial(fit.restore_topics, topics=members))
                    context.request_analysis()
        for anchor in unmatched_anchors:
            st.caption(escape_markdown(t("topics.edit.lost", words=format_list(anchor[:5]))))
        if st.button(t("topics.edit.reset"), key="topics.reset", type="tertiary"):
            context.request_analysis(TopicEdits(), TopicNames())


def render_topic_settings(context: EventContext) -> None:
    """Render the form for the topic model and duplicate detection settings."""
    saved_settings = context.event.load_settings(TopicSettings)
    copy_settings = context.event.load_settings(CopySettings)
    engines: dict[TopicEngine, str] = {name: t(f"topics.model.engine.{name}") for name in get_args(TopicEngine)}
    with st.form("topics.settings", border=False):
        with st.grid(3, min_column_width=220):
            topic_count = st.number_input(
                t("topics.model.count"),
                2,
                MAX_TOPIC_COUNT,
                saved_settings.count,
                placeholder=t("topics.model.automatic"),
                help=t("topics.model.count_help"),
            )
            engine = st.selectbox(
                t("topics.model.engine"), list(engines), list(engines).index(saved_settings.engine), engines.__getitem__
            )
            sample_size = st.number_input(
                t("topics.model.sample"),
                1_000,
                200_000,
                saved_settings.sample,
                1_000,
                help=t("topics.model.sample_help"),
            )
            similarity = st.slider(
                t("topics.model.similarity"),
                0.5,
                1.0,
                copy_settings.similarity,
                0.05,
                help=t("topics.model.similarity_help"),
            )
            seed = st.number_input(
                t("topics.model.seed"), 0, 9_999, saved_settings.seed, help=t("topics.model.seed_help")
            )
            per_stage = st.toggle(
                t("topics.model.per_stage"), saved_settings.per_stage, help=t("topics.model.per_stage_help")
            )
        if st.form_submit_button(t("topics.apply"), type="primary", key="topics.apply"):
            context.request_analysis(
                TopicSettings(topic_count, engine, per_stage, sample_size, seed), CopySettings(similarity)
            )
