"""The forms of the lexicon page."""

import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, cast

import polars as pl
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors, write_temporary_upload
from pipeline.core.errors import UserError
from pipeline.core.formatting import format_number
from pipeline.core.i18n import t
from pipeline.engine.step import build_cache_key
from pipeline.features.lexicon.presenter import SIGNED_STRENGTHS, format_strength
from pipeline.features.lexicon.queries import load_pending_suggestions
from pipeline.features.lexicon.schema import LEXICON_STEP
from pipeline.features.lexicon.settings import DiscoverySettings, RejectedWords
from pipeline.storage.readers.tables import read_table
from pipeline.text.lexicon import load_default_seeds, parse_dutir_entries
from pipeline.text.settings import LexiconSettings, LexiconWord, UserDictionary

_TARGET_STEPS = ("lexicon",)
_MAX_SUGGESTION_COUNT = 200
_MAX_WORD_LENGTH = 20


class WordDecision(NamedTuple):
    """An analyst's unsaved decision on a suggested word."""

    is_accepted: bool
    value: int
    is_new: bool


def _map_labels_to_values() -> dict[str, int]:
    return {format_strength(value): value for value in SIGNED_STRENGTHS}


def _build_value_column() -> Any:
    return st.column_config.SelectboxColumn(
        t("voices.lexicon.value"), options=list(_map_labels_to_values()), required=True
    )


def _build_word_column(label: str) -> Any:
    return st.column_config.TextColumn(label, max_chars=_MAX_WORD_LENGTH)


def _normalize_word(word: str | None) -> str:
    return (word or "").strip().lower()


def save_word_decisions(
    context: EventContext, accepted: Iterable[tuple[str, int, bool]], rejected: Iterable[str]
) -> None:
    """Save the `accepted` (word, value, is_new) tuples and the `rejected` words.

    New words are also added to the user dictionary.
    """
    accepted, settings = list(accepted), context.event.load_settings(LexiconSettings)
    words = (*settings.accepted, *(LexiconWord(word, value) for word, value, _ in accepted))
    dictionary = dict.fromkeys(
        [*context.event.load_settings(UserDictionary).words, *(word for word, _, is_new in accepted if is_new)]
    )
    context.request_analysis(
        replace(settings, accepted=words),
        UserDictionary(tuple(dictionary)),
        RejectedWords((*context.event.load_settings(RejectedWords).words, *rejected)),
        targets=_TARGET_STEPS,
    )


def _get_pending_decisions(context: EventContext) -> dict[str, WordDecision]:
    """Return the session's unsaved decisions by word. They outlive a change of group or page."""
    return cast(dict[str, WordDecision], st.session_state.setdefault(f"lexicon.pending.{context.event.id}", {}))


def _render_decision_editor(context: EventContext, words: pl.DataFrame) -> None:
    accept_label, reject_label = t("voices.lexicon.decision.accept"), t("voices.lexicon.decision.reject")
    verdicts = {name: t(f"voices.lexicon.verdict.{name}") for name in ("positive", "negative", "subject", "unclear")}
    pending = _get_pending_decisions(context)
    key = build_cache_key("decisions", context.event.id, words["word"].to_list(), accept_label)
    # The editor's input must stay constant while it is mounted, so `pending` is copied only when it mounts.
    if key not in st.session_state:
        st.session_state[f"{key}.initial"] = dict(pending)
    initial = st.session_state[f"{key}.initial"]
    decision_labels = {word: accept_label if item.is_accepted else reject_label for word, item in initial.items()}
    values = {word: item.value for word, item in initial.items()}
    rows = words.select(
        "word",
        decision=pl.Series([decision_labels.get(word) for word in words["word"]], dtype=pl.String),
        value=pl.Series([format_strength(values.get(word, value)) for word, value in words["word", "value"].rows()]),
        verdict=pl.col("verdict").replace_strict(verdicts),
        posts="posts",
        together=pl.format("{} / {}", "with_positive", "with_negative"),
        so_pmi="so_pmi",
        example="example",
    )
    column_config = {
        name: t(f"voices.lexicon.{name}") for name in ("word", "verdict", "posts", "together", "example")
    } | {
        "decision": st.column_config.SelectboxColumn(
            t("voices.lexicon.decision"), options=[accept_label, reject_label]
        ),
        "value": _build_value_column(),
        "so_pmi": st.column_config.NumberColumn("SO-PMI", format="%.1f"),
    }
    read_only_columns = [name for name in rows.columns if name not in ("decision", "value")]
    edited_rows = st.data_editor(
        rows, hide_index=True, column_config=column_config, disabled=read_only_columns, placeholder="…", key=key
    )
    for suggestion, (decision, label) in zip(words.to_dicts(), edited_rows["decision", "value"].rows(), strict=True):
        value = _map_labels_to_values()[label]
        # A changed value with no decision is an acceptance.
        if decision or value != suggestion["value"]:
            pending[suggestion["word"]] = WordDecision(decision != reject_label, value, suggestion["origin"] == "new")
        else:
            pending.pop(suggestion["word"], None)


def _render_save_button(context: EventContext) -> None:
    pending = _get_pending_decisions(context)
    st.caption(t("review.lexicon.unsaved", n=len(pending)) if pending else t("voices.lexicon.decide_note"))
    if st.button(t("voices.lexicon.save_decisions"), type="primary", disabled=not pending):
        accepted = [(word, item.value, item.is_new) for word, item in pending.items() if item.is_accepted]
        rejected = [word for word, item in pending.items() if not item.is_accepted]
        pending.clear()
        save_word_decisions(context, accepted, rejected)


def render_word_suggestions(context: EventContext) -> None:
    """Render the discovery button, or the undecided candidate words by group."""
    st.caption(t("voices.lexicon.discover_about"))
    published = context.results.published
    if "lexicon" not in published.keys:
        if st.button(t("voices.lexicon.discover"), type="primary"):
            context.request_analysis(targets=_TARGET_STEPS)
        if "lexicon" not in published.failures:
            return
    with display_errors():
        groups = context.query_cached(load_pending_suggestions)
        group_sizes = {name: words.height for name, words in groups.items()}
        post_count_text = format_number(context.results[LEXICON_STEP].metadata["posts"])
        st.markdown(
            t(
                "voices.lexicon.found",
                posts=post_count_text,
                n=format_number(sum(group_sizes.values())),
                polar=group_sizes["polar"],
            )
        )
        group = st.segmented_control(
            t("voices.lexicon.group"),
            list(groups),
            default=next((name for name, size in group_sizes.items() if size), "polar"),
            required=True,
            format_func={
                name: t(f"voices.lexicon.group.{name}", n=size) for name, size in group_sizes.items()
            }.__getitem__,
            label_visibility="collapsed",
        )
        if group_sizes[group]:
            _render_decision_editor(context, groups[group].head(_MAX_SUGGESTION_COUNT))
        else:
            st.info(t("voices.lexicon.group_empty"))
        _render_save_button(context)
    rejected = context.event.load_settings(RejectedWords).words
    if rejected and st.button(t("voices.lexicon.forget_rejected", n=len(rejected)), type="tertiary"):
        context.event.save_settings(RejectedWords())
        st.rerun()


def validate_seed_pairs(rows: Iterable[tuple[str | None, str | None]]) -> tuple[tuple[str, str], ...]:
    """Return the normalized seed pairs without blank rows.

    Raise `UserError` for no pairs, an incomplete pair or a repeated word.
    """
    pairs = tuple(
        pair for positive, negative in rows if any(pair := (_normalize_word(positive), _normalize_word(negative)))
    )
    if not pairs or not all(map(all, pairs)):
        raise UserError("voices.lexicon.seeds_incomplete")
    word, count = Counter(word for pair in pairs for word in pair).most_common(1)[0]
    if count > 1:
        raise UserError("voices.lexicon.seeds_repeated", word=word)
    return pairs


def render_seed_settings(context: EventContext) -> None:
    """Render the form for the seed pairs and the minimum post count."""
    settings = context.event.load_settings(DiscoverySettings)
    with st.expander(t("voices.lexicon.seeds")), st.form(build_cache_key("seeds", settings), border=False):
        st.caption(t("voices.lexicon.seeds_about"))
        seeds = pl.DataFrame(list(settings.seeds or load_default_seeds()), ["positive", "negative"], orient="row")
        column_config = {name: _build_word_column(t(f"posts.polarity.{name}")) for name in seeds.columns}
        edited_rows = st.data_editor(seeds, hide_index=True, column_config=column_config, num_rows="dynamic", width=420)
        min_post_count = st.number_input(t("voices.lexicon.min_posts"), 2, 1000, settings.min_posts, width=200)
        with st.container(horizontal=True):
            is_submitted = st.form_submit_button(t("voices.apply"), type="primary")
            if st.form_submit_button(t("voices.lexicon.seeds_reset")):
                context.request_analysis(DiscoverySettings(), targets=_TARGET_STEPS)
        if is_submitted:
            with display_errors():
                context.request_analysis(
                    DiscoverySettings(validate_seed_pairs(edited_rows.iter_rows()), min_post_count),
                    targets=_TARGET_STEPS,
                )


def render_custom_words(context: EventContext) -> None:
    """Render the editor of the event's custom sentiment words."""
    settings = context.event.load_settings(LexiconSettings)
    rows = [(entry.word, format_strength(entry.value)) for entry in settings.accepted]
    table = pl.DataFrame(rows, {"word": pl.String, "value": pl.String}, orient="row")
    with (
        st.card(t("voices.lexicon.own_words")),
        st.form(build_cache_key("own_words", rows), border=False),
        display_errors(),
    ):
        st.caption(t("voices.lexicon.own_about"))
        column_config = {"word": _build_word_column(t("voices.lexicon.word")), "value": _build_value_column()}
        edited_rows = st.data_editor(table, hide_index=True, column_config=column_config, num_rows="dynamic")
        if st.form_submit_button(t("voices.save"), type="primary"):
            labels_by_word = {
                _normalize_word(word): value for word, value in edited_rows.iter_rows() if _normalize_word(word)
            }
            if unlabelled_word := next((word for word, value in labels_by_word.items() if value is None), None):
                raise UserError("voices.lexicon.own_incomplete", word=unlabelled_word)
            context.request_analysis(
                replace(
                    settings,
                    accepted=tuple(
                        LexiconWord(word, _map_labels_to_values()[label]) for word, label in labels_by_word.items()
                    ),
                )
            )


def _attach_dutir(context: EventContext, upload: UploadedFile) -> str:
    with write_temporary_upload(upload) as path:
        entries = parse_dutir_entries(read_table(path, upload.name), upload.name)
    buffer = io.BytesIO()
    entries.write_parquet(buffer)
    return context.event.add_attachment("dutir.parquet", io.BytesIO(buffer.getvalue()))


def render_dutir_import(context: EventContext, lexicon: pl.DataFrame) -> None:
    """Render the controls that import or remove the DUTIR lexicon."""
    settings = context.event.load_settings(LexiconSettings)
    with st.expander(t("voices.dutir.title")), display_errors():
        st.caption(t("voices.dutir.about"))
        if settings.dutir:
            st.markdown(t("voices.dutir.in_use", n=format_number(lexicon.filter(source="dutir").height)))
            if st.button(t("voices.dutir.remove")):
                context.request_analysis(replace(settings, dutir=""))
        upload = st.file_uploader(t("voices.dutir.file"), ["xlsx", "xls", "csv"], max_upload_size=20)
        if upload and st.button(t("voices.dutir.import"), type="primary"):
            context.request_analysis(replace(settings, dutir=_attach_dutir(context, upload)))
