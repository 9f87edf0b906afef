"""A concern's posts, the statement check, the editor and the concern settings."""

from dataclasses import replace

import streamlit as st

from pages.components.posts.post_list import render_post_list
from pages.components.shell.context import EventContext
from pages.components.widgets import escape_markdown, open_lazy_expander
from pipeline.core.digests import hash_text
from pipeline.core.formatting import format_number
from pipeline.core.i18n import t
from pipeline.engine.step import build_cache_key
from pipeline.features.concerns.presenter import (
    format_concern_answer,
    format_concern_title,
    format_concern_verdict,
    format_statement_summary,
)
from pipeline.features.concerns.queries import get_concern_rows, include_noise_posts, load_concern_edits
from pipeline.features.concerns.schema import CONCERNS_STEP, Concern
from pipeline.features.concerns.settings import ConcernEdit, ConcernEdits, ConcernOverride, ConcernSettings, Statement
from pipeline.posts.selection import Selection

_BADGE_COLOURS = {"answered": "green", "deferred": "orange", "unanswered": "red"}
_MAX_STATEMENT_LENGTH = 10_000
_MAX_TITLE_LENGTH = 40


def render_concern_posts(
    context: EventContext, selection: Selection, concerns: list[Concern], clicked_value: tuple[int, str | None] | None
) -> None:
    """Render the concern and speaker selectors and the matching posts. A click is a concern id and an emotion."""
    concern, emotion = clicked_value or (None, None)
    names = {concern.id: format_concern_title(rank, concern) for rank, concern in enumerate(concerns, 1)}
    speakers = {"own": "own", "copy": "copies", "media": "media"}
    label = t("concerns.viewpoints.behind" if concerns[0].is_viewpoint else "voices.concerns.behind")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if concern is None:
            concern = st.selectbox(label, list(names), 0, names.__getitem__)
        speaker = st.segmented_control(
            t("voices.concerns.speaker"),
            list(speakers),
            default="own",
            required=True,
            format_func={speaker: t(f"voices.concerns.{name}") for speaker, name in speakers.items()}.__getitem__,
        )
    render_post_list(
        context,
        include_noise_posts(selection),
        rows=context.query_cached(get_concern_rows, selection, concern, speaker, emotion if speaker == "own" else None),
    )


def _save_override(context: EventContext, concern: Concern, is_answered: bool) -> None:
    statement = context.event.load_settings(Statement)
    retained_overrides = tuple(override for override in statement.rulings if override != concern.override)
    matches_prediction = (concern.detected_answer is not None) == is_answered
    override = ConcernOverride(hash_text(concern.key), is_answered)
    context.event.save_settings(
        replace(statement, rulings=retained_overrides if matches_prediction else (*retained_overrides, override))
    )


def _render_verdict(context: EventContext, rank: int, concern: Concern) -> None:
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(gap=None):
            badge = f":{_BADGE_COLOURS[concern.verdict]}-badge[{escape_markdown(format_concern_verdict(concern))}]"
            title = escape_markdown(format_concern_title(rank, concern))
            st.markdown(f"{badge} {title} :gray[{format_number(concern.own_count)} · {concern.department}]")
            if answer := format_concern_answer(context.results, concern):
                st.caption(escape_markdown(answer))
        label = t("voices.statement.rule_unanswered" if concern.answered else "voices.statement.rule_answered")
        if context.can_edit:
            key, arguments = build_cache_key("overrule", concern.key, label), (context, concern, not concern.answered)
            st.button(label, key=key, on_click=_save_override, args=arguments, type="tertiary")


def render_statement_check(context: EventContext, concerns: list[Concern]) -> None:
    """Render the statement form and whether the statement or an institution answers each concern."""
    statement = context.event.load_settings(Statement)
    with st.card(t("concerns.answers.title"), caption=t("concerns.answers.note")):
        if context.can_edit:
            with st.form(build_cache_key("statement", context.event.id), border=False):
                text = st.text_area(t("voices.statement.text"), statement.text, max_chars=_MAX_STATEMENT_LENGTH).strip()
                published = st.datetime_input(t("concerns.answers.published"), statement.published)
                if st.form_submit_button(t("voices.statement.check"), type="primary"):
                    is_cleared = bool(statement.text) and not text
                    context.event.save_settings(
                        Statement() if is_cleared else Statement(text, statement.rulings, published)
                    )
                    st.rerun()
        st.markdown(f"**{escape_markdown(format_statement_summary(concerns))}**")
        for rank, concern in enumerate(concerns, 1):
            _render_verdict(context, rank, concern)


def render_concern_editor(context: EventContext) -> None:
    """Render the form that renames or hides a concern."""
    if CONCERNS_STEP not in context.results:
        return
    if not (expander := open_lazy_expander("editor", t("concerns.edit.title"))):
        return
    entries = {edit.key_digest: (title, edit) for title, edit in load_concern_edits(context.results).values()}
    with expander:
        digest = st.selectbox(t("voices.concerns.concern"), list(entries), format_func=lambda key: entries[key][0])
        extracted_title, edit = entries[digest]
        with st.form(build_cache_key("concern_edit", context.event.id, edit), border=False):
            title = st.text_input(
                t("concerns.edit.name"), edit.title, max_chars=_MAX_TITLE_LENGTH, placeholder=extracted_title
            )
            is_hidden = st.checkbox(t("concerns.edit.hidden"), edit.hidden)
            if st.form_submit_button(t("voices.save"), type="primary"):
                edits = context.event.load_settings(ConcernEdits).edits
                other_edits = (other for other in edits if other.key_digest != digest)
                context.event.save_settings(ConcernEdits((*other_edits, ConcernEdit(digest, title.strip(), is_hidden))))
                st.rerun()


def render_concern_settings(context: EventContext) -> None:
    """Render the form for the concern clustering settings."""
    if not (expander := open_lazy_expander("settings", t("voices.concerns.settings"))):
        return
    settings = context.event.load_settings(ConcernSettings)
    with (
        expander,
        st.form(build_cache_key("concerns", context.event.id), border=False),
    ):
        label, help_text = t("voices.concerns.similarity"), t("voices.concerns.similarity_help")
        similarity = st.slider(label, 0.4, 0.9, settings.similarity, 0.05, help=help_text)
        with st.container(horizontal=True):
            min_post_count = st.number_input(t("voices.concerns.min_posts"), 2, 1000, settings.min_posts)
            max_concern_count = st.number_input(t("voices.concerns.most"), 1, 50, settings.most)
        if st.form_submit_button(t("voices.apply"), type="primary"):
            context.request_analysis(ConcernSettings(similarity, min_post_count, max_concern_count))
