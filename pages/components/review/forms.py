"""The labelling page's forms."""

from dataclasses import replace
from typing import get_args

import polars as pl
import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.review.files import attach_examples, upload_examples
from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors, escape_markdown
from pipeline.core.formatting import format_number, format_percent
from pipeline.core.i18n import t
from pipeline.core.label_values import POLARITIES
from pipeline.features.review import queries
from pipeline.features.review.presenters.audit import build_adaptation_section, load_posts_to_label
from pipeline.features.review.presenters.comparison import format_compared_model_name
from pipeline.features.review.schema import ADAPT_STEP, TRAIN_FILTER_STEP
from pipeline.features.review.settings import (
    MIN_ADAPTATION_EXAMPLES,
    OPINION_MODELS,
    AdaptationSettings,
    FilterTrainingRequest,
)
from pipeline.features.sentiment.model_choices import is_parser_installed
from pipeline.features.sentiment.settings import KindSettings, PairSource, SentimentSettings
from pipeline.storage.event import LabelOrigin
from pipeline.storage.results import StepId

BATCH_SIZE = 10


def has_step_run(context: EventContext, step: StepId) -> bool:
    """Return whether the on-demand `step` has a result or a recorded failure."""
    return step in context.results.published.keys or step in context.results.published.failures


def load_polarity_labels(context: EventContext, origin: LabelOrigin) -> dict[str, str]:
    """Return the stored polarity labels by post ID. The published results may be one run behind them."""
    return dict(context.event.read_labels(origin).filter(field="polarity").select("id", "value").iter_rows())


def render_label_form(context: EventContext, step: StepId, origin: LabelOrigin) -> None:
    """Render the next batch of the step's labelling queue. Predictions are hidden to avoid biasing the analyst."""
    stored_labels = load_polarity_labels(context, origin)
    queue = context.results[step].read_table("queue")
    labelled_mask = pl.col("id").is_in(list(stored_labels))
    if st.toggle(t("review.form.revise"), key=f"{step}.revise"):
        queue = queue.filter(labelled_mask)
        page = (
            st.pagination(page_count, key=f"{step}.page.{page_count}")
            if (page_count := -(-len(queue) // BATCH_SIZE)) > 1
            else 1
        )
        batch, empty_message_key = queue.slice((page - 1) * BATCH_SIZE, BATCH_SIZE), "review.form.nothing_yet"
    else:
        batch, empty_message_key = queue.filter(~labelled_mask).head(BATCH_SIZE), "review.form.finished"
    if batch.is_empty():
        st.info(t(empty_message_key))
        return
    names = {polarity: t(f"posts.polarity.{polarity}") for polarity in POLARITIES}
    selected_labels = {}
    with st.form(f"{step}.form"):
        for post_id, text, quoted in context.query_cached(load_posts_to_label, batch["row"].to_list()):
            text_column, label_column = st.columns([7, 3], vertical_alignment="center")
            text_column.text(text)
            if quoted:
                text_column.caption(escape_markdown(t("posts.quoting", text=quoted)))
            selected_labels[post_id] = label_column.segmented_control(
                t("posts.field.polarity"),
                POLARITIES,
                default=stored_labels.get(post_id),
                format_func=names.__getitem__,
                key=f"{step}.{context.event.id}.{post_id}.{stored_labels.get(post_id)}",
                label_visibility="collapsed",
                width="stretch",
            )
        if st.form_submit_button(t("review.form.save"), type="primary"):
            changed_labels = [
                (post_id, "polarity", label)
                for post_id, label in selected_labels.items()
                if label != stored_labels.get(post_id)
            ]
            if changed_labels:
                context.event.set_labels(changed_labels, origin)
                context.request_analysis()
            st.info(t("review.form.unchanged"))


def _render_use_adapted_button(context: EventContext) -> None:
    current = context.event.load_settings(SentimentSettings)
    if queries.is_adapted_model(context.results, current.model):
        return
    if preview := context.query_cached(queries.compute_adaptation_preview):
        st.info(
            t(
                "review.adapt.preview",
                before=format_percent(preview.negative_before),
                after=format_percent(preview.negative_after),
                changed=format_percent(preview.changed_share),
                n=format_number(preview.post_count),
            )
        )
    if st.button(t("review.adapt.use"), type="primary"):
        from pipeline.features.sentiment.model_store import Model, get_model_directory

        name = queries.build_adapted_model_name(context.results, context.event.name)
        Model.from_directory(queries.get_adapted_model_directory(context.results)).save(get_model_directory(name))
        context.request_analysis(replace(current, model=name))


def render_adaptation_form(context: EventContext) -> None:
    """Render the controls that adapt the sentiment model, and the adaptation result."""
    settings = context.event.load_settings(AdaptationSettings)
    correction_count = len(load_polarity_labels(context, "correction"))
    st.markdown(t("review.adapt.intro", n=correction_count, minimum=MIN_ADAPTATION_EXAMPLES))
    with display_errors():
        examples = upload_examples("polarity", "adapt.file")
        if examples is None and settings.examples and not st.checkbox(t("review.file.keep"), value=True):
            settings = AdaptationSettings()
        if st.button(t("review.adapt.start")):
            settings = settings if examples is None else AdaptationSettings(attach_examples(context, examples))
            context.request_analysis(settings, targets=(ADAPT_STEP,))
    if has_step_run(context, ADAPT_STEP):
        with display_errors():
            render_blocks(context.query_cached(build_adaptation_section))
            _render_use_adapted_button(context)
    if (current := context.event.load_settings(SentimentSettings)).model != SentimentSettings.model:
        st.caption(escape_markdown(t("review.adapt.in_use", model=current.model)))
        if st.button(t("review.adapt.back")):
            context.request_analysis(replace(current, model=SentimentSettings.model))


def select_pair_source(current: PairSource) -> PairSource:
    """Render the word-pair source selector and return its value; "patterns" if no parser is installed."""
    if not is_parser_installed():
        st.caption(t("review.filter.patterns_only"))
        return "patterns"
    names = {source: t(f"review.filter.source.{source}") for source in get_args(PairSource)}
    return st.radio(t("review.filter.pairs"), list(names), list(names).index(current), names.__getitem__)


def render_opinion_filter_form(context: EventContext) -> None:
    """Render the controls that select or train the opinion filter."""
    settings = context.event.load_settings(KindSettings)
    st.markdown(t("review.filter.intro"))
    names = {name: format_compared_model_name(name) for name in OPINION_MODELS}
    index = OPINION_MODELS.index(settings.opinion_filter)
    name = st.radio(t("review.filter.choose"), OPINION_MODELS, index, names.__getitem__, horizontal=True)
    new_settings, examples = KindSettings(), None
    if name != "default":
        new_settings = replace(settings, opinion_filter=name, pairs=select_pair_source(settings.pairs))
        examples = upload_examples("opinion", "filter.file")
        if examples is None and settings.trained and not st.checkbox(t("review.filter.keep"), value=True):
            new_settings = replace(new_settings, trained="")
    if st.button(t("review.filter.apply" if examples is None else "review.filter.train"), type="primary"):
        if examples is not None:
            request = FilterTrainingRequest(attach_examples(context, examples), new_settings)
            context.request_step(TRAIN_FILTER_STEP, request)
        context.request_analysis(new_settings)
    if result := context.results.get(TRAIN_FILTER_STEP):
        trained_settings = KindSettings(**result.metadata["settings"])
        if trained_settings.trained != settings.trained and st.button(t("review.filter.use"), "filter.use"):
            context.request_analysis(trained_settings)
