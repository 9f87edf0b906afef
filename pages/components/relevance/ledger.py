"""The excluded posts by reason, with buttons that restore or exclude posts and undo those decisions."""

from collections.abc import Callable
from functools import partial

import polars as pl
import streamlit as st

from pages.components.posts.post_list import render_quote_card
from pages.components.shell.context import EventContext
from pipeline.core.formatting import format_number
from pipeline.core.i18n import t
from pipeline.core.label_values import OFF_TOPIC_REASONS
from pipeline.features.relevance.presenter import load_examples
from pipeline.features.relevance.queries import count_exclusions
from pipeline.features.relevance.schema import LABEL_FIELD, LABEL_ORIGIN, OFF_TOPIC, ON_TOPIC
from pipeline.features.relevance.settings import ExclusionSettings
from pipeline.storage.import_schema import IMPORT_STEP

_PAGE_SIZE = 8
#: The tab of the counted posts that are most likely off-topic.
_DOUBTFUL = "doubtful"
#: Relevance does not decide these reasons, so a label would have no effect.
_FIXED_REASONS = ("no_content", "outside_window")


def _save_label(context: EventContext, post_id: str, value: str | None) -> None:
    context.event.set_labels([(post_id, LABEL_FIELD, value)], LABEL_ORIGIN)
    if value == ON_TOPIC:
        # A kind corrected to noise would exclude the post regardless of this label.
        corrections = context.event.read_labels().filter(id=post_id, field="kind", value="noise")
        context.event.set_labels((post_id, field, None) for field in corrections["field"])
    context.queue_analysis()


def _save_restored_reason(context: EventContext, reason: str, is_restored: bool) -> None:
    others = set(context.event.load_settings(ExclusionSettings).restored_reasons) - {reason}
    context.queue_analysis(ExclusionSettings(tuple(sorted(others | {reason} if is_restored else others))))


def _render_action(label: str, key: str, action: Callable[[], None]) -> None:
    st.button(label, key=f"excluded.{key}", on_click=action)


def render_examples(context: EventContext) -> None:
    """Render the posts of one exclusion reason, a page at a time."""
    counts = context.query_cached(count_exclusions)
    labels = {
        reason: t("relevance.reason_count", reason=t(f"relevance.reason.{reason}"), n=format_number(count))
        for reason, count in counts.items()
    } | {_DOUBTFUL: t("relevance.doubtful")}
    with st.card(t("relevance.examples"), caption=t("relevance.learning") if context.can_edit else None):
        # Labels change with the counts, so the selection is stored apart from the widget.
        stored_reason = st.session_state.get("excluded.reason")
        default = stored_reason if stored_reason in labels else next(iter(labels))
        reason = st.pills(
            t("relevance.column.reason"),
            list(labels),
            default=default,
            required=True,
            format_func=labels.__getitem__,
            key=f"excluded.pills.{hash(tuple(labels.values()))}",
            label_visibility="collapsed",
        )
        st.session_state["excluded.reason"] = reason
        with st.container(horizontal=True, vertical_alignment="bottom"):
            words = st.text_input(t("relevance.search"), max_chars=40).strip()
            if context.can_edit and reason in OFF_TOPIC_REASONS:
                label = t("relevance.restore_all", n=format_number(counts[reason]))
                _render_action(label, f"restore_all.{reason}", partial(_save_restored_reason, context, reason, True))
        st.caption(t(f"relevance.definition.{reason}"))
        examples = context.query_cached(load_examples, None if reason == _DOUBTFUL else reason, words)
        if not examples:
            st.info(t("posts.none"))
        body, page_count = st.container(), -(-len(examples) // _PAGE_SIZE)
        page = st.pagination(page_count, key=f"excluded.page.{reason}.{page_count}") if page_count > 1 else 1
        action, value = ("exclude", OFF_TOPIC) if reason == _DOUBTFUL else ("restore", ON_TOPIC)
        for quote, quoted_text in examples[(page - 1) * _PAGE_SIZE : page * _PAGE_SIZE]:
            with body, st.container(horizontal=True, vertical_alignment="center", wrap=False):
                render_quote_card(quote, None, f"excluded.{quote.id}", quoted_text)
                if context.can_edit and reason not in _FIXED_REASONS:
                    save_label = partial(_save_label, context, quote.id, value)
                    _render_action(t(f"relevance.{action}"), f"{action}.{quote.id}", save_label)


def render_decisions(context: EventContext) -> None:
    """Render the restored reasons and the labelled posts, each with an undo button."""
    restored_reasons = context.event.load_settings(ExclusionSettings).restored_reasons
    labels = context.event.read_labels(LABEL_ORIGIN)
    if not restored_reasons and labels.is_empty():
        return
    imported = context.results[IMPORT_STEP]
    posts = imported.scan_table("posts", ["row", "id"]).join(labels.lazy(), on="id").sort("row").collect()
    posts = posts.with_columns(imported.read_rows("posts", posts["row"].to_list(), ["text"])["text"])
    with st.expander(t("relevance.decisions", n=format_number(len(restored_reasons) + posts.height))):
        for reason in restored_reasons:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.text(t("relevance.restored_reason", reason=t(f"relevance.reason.{reason}")), width="stretch")
                undo_restoration = partial(_save_restored_reason, context, reason, False)
                _render_action(t("relevance.undo"), f"undo_reason.{reason}", undo_restoration)
        for post_id, value, text in posts.select("id", "value", pl.col("text").str.head(80)).rows():
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.text(t(f"relevance.decision.{value}", text=text), width="stretch")
                _render_action(t("relevance.undo"), f"undo.{post_id}", partial(_save_label, context, post_id, None))
