"""The analyst's word lists, and related words to add to them."""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors
from pipeline.core.formatting import format_number
from pipeline.core.i18n import t
from pipeline.features.keywords.presenter import build_related_words_table
from pipeline.features.keywords.schema import WORD_VECTORS_STEP
from pipeline.posts.schema import RELEVANCE_STEP
from pipeline.text.settings import RelevanceSettings, RetainedWords, StopWords, UserDictionary
from pipeline.text.word_lists import parse_words


def render_word_lists(context: EventContext) -> None:
    """Render one form for the user dictionary, stop words, retained words and relevance words.

    Requires `context.can_edit`.
    """
    relevance = context.event.load_settings(RelevanceSettings)
    saved_lists = {
        "dictionary": context.event.load_settings(UserDictionary).words,
        "stop": context.event.load_settings(StopWords).words,
        "kept": context.event.load_settings(RetainedWords).words,
        "include": relevance.include,
        "exclude": relevance.exclude,
    }
    with st.form("topics.lists", border=False), display_errors():
        st.caption(t("topics.lists.how"))
        with st.grid(len(saved_lists), min_column_width=160):
            input_texts = {
                name: st.text_area(
                    t(f"topics.lists.{name}"), "\n".join(words), 180, help=t(f"topics.lists.{name}_help")
                )
                for name, words in saved_lists.items()
            }
        if irrelevant_count := context.results[RELEVANCE_STEP].metadata["irrelevant"]:
            st.caption(t("topics.lists.irrelevant", n=format_number(irrelevant_count)))
        if st.form_submit_button(t("topics.apply"), type="primary", key="topics.lists.apply"):
            words = {name: parse_words(text) for name, text in input_texts.items()}
            relevance = RelevanceSettings(words["include"], words["exclude"])
            context.request_analysis(
                UserDictionary(words["dictionary"]), StopWords(words["stop"]), RetainedWords(words["kept"]), relevance
            )


def _render_relevance_controls(context: EventContext, words: list[str]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        selected_words = st.multiselect(t("topics.related.choose"), words, placeholder=t("topics.edit.choose"))
        for name in ("include", "exclude"):
            if st.button(t(f"topics.related.{name}"), disabled=not selected_words, help=t(f"topics.lists.{name}_help")):
                saved_settings = context.event.load_settings(RelevanceSettings)
                context.request_analysis(
                    replace(
                        saved_settings,
                        **{name: tuple(dict.fromkeys([*getattr(saved_settings, name), *selected_words]))},
                    )
                )


def render_related_words(context: EventContext) -> Any:
    """Render the related-word search and return the clicked value.

    Word vectors are trained on an analyst's first request.
    """
    if "word_vectors" not in context.results.published.keys:
        st.caption(t("topics.related.invite"))
        if context.can_edit and st.button(t("topics.related.learn"), type="primary", key="topics.related.learn"):
            context.request_analysis(targets=(WORD_VECTORS_STEP,))
        return None
    default_word = context.results[WORD_VECTORS_STEP].read_table("vectors", ["word"])["word"][0]
    words = parse_words(st.text_input(t("topics.related.ask"), default_word, max_chars=100, width=420) or default_word)
    table = context.query_cached(build_related_words_table, words)
    clicked_value, similar_words = render_blocks([table], context, "related"), table.rows.to_series().to_list()
    st.caption(t("topics.related.copy"))
    st.code(" ".join([*words, *similar_words[:10]]), language=None, wrap_lines=True)
    if context.can_edit:
        _render_relevance_controls(context, [*words, *similar_words])
    return clicked_value
