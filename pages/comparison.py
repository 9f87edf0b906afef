"""How do the classifiers compare on labelled posts?"""

from dataclasses import replace

import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.review.files import attach_examples, load_event_examples, upload_examples
from pages.components.review.forms import has_step_run, select_pair_source
from pages.components.shell.app_shell import start_page
from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors, escape_markdown
from pipeline.core.i18n import t
from pipeline.features.review.presenters import comparison
from pipeline.features.review.schema import COMPARE_MODELS_STEP
from pipeline.features.review.settings import OPINION_MODELS, ComparisonSettings
from pipeline.features.sentiment.model_store import list_custom_models
from pipeline.features.sentiment.settings import BUILT_IN_MODELS, MIN_FILTER_LABEL_COUNT, TASK_CLASSES, TRAINABLE_MODELS

VECTOR_SIZES = (10, 25, 50, 100, 200, 300)


def render_comparison_results(context: EventContext) -> None:
    """Render the comparison summary, the curves of one class and the details of one model."""
    render_blocks(context.query_cached(comparison.build_model_comparison_section), context)
    classes = context.query_cached(comparison.get_compared_classes)
    label = st.radio(t("review.comparison.curves"), list(classes), 0, classes.__getitem__, horizontal=True)
    render_blocks(context.query_cached(comparison.build_comparison_curves_section, label), context)
    names = context.query_cached(comparison.list_entry_names)
    rank = st.selectbox(t("review.comparison.details"), range(len(names)), format_func=names.__getitem__, width=360)
    render_blocks(context.query_cached(comparison.build_model_details_section, rank), context)


def select_models(key: str, options: tuple[str, ...], saved_models: tuple[str, ...]) -> tuple[str, ...]:
    """Render a multiselect of `options`, with `saved_models` preselected, and return the selected names."""
    names = {name: comparison.format_compared_model_name(name) for name in options}
    default = [name for name in saved_models if name in names]
    label, help_text = t(f"review.comparison.choose.{key}"), escape_markdown(t(f"review.comparison.hint.{key}"))
    return tuple(
        st.multiselect(label, options, default, names.__getitem__, help=help_text, placeholder=t("review.none"))
    )


def render_comparison_form(context: EventContext) -> None:
    """Render the comparison settings and queue the `compare_models` step on submit."""
    saved_settings = context.event.load_settings(ComparisonSettings)
    tasks = {task: t(f"review.comparison.task.{task}") for task in TASK_CLASSES}
    index = list(tasks).index(saved_settings.task)
    task = st.radio(t("review.comparison.choose.task"), list(tasks), index, tasks.__getitem__, horizontal=True)
    if task != saved_settings.task:
        saved_settings = (
            ComparisonSettings(task)
            if task == "polarity"
            else ComparisonSettings(task, trained=OPINION_MODELS, ready=())
        )
    examples = upload_examples(task, "comparison.file")
    is_uploaded = examples is not None or (saved_settings.uploaded and st.checkbox(t("review.file.keep"), value=True))
    if not is_uploaded:
        st.caption(t("review.comparison.own_labels"))
    is_sentiment_task = task == "polarity"
    trainable_models = select_models(
        "trained", TRAINABLE_MODELS if is_sentiment_task else OPINION_MODELS, saved_settings.trained
    )
    pretrained_models = select_models(
        "ready",
        (*BUILT_IN_MODELS, *list_custom_models()) if is_sentiment_task else OPINION_MODELS,
        saved_settings.ready,
    )
    left, right = st.columns(2)
    fold_count = left.number_input(t("review.comparison.choose.folds"), 2, 10, saved_settings.folds)
    post_count = right.number_input(
        t("review.comparison.choose.posts"), MIN_FILTER_LABEL_COUNT, 200_000, saved_settings.posts, step=500
    )
    has_learning_curve = st.checkbox(t("review.comparison.choose.learning"), saved_settings.learning_curve)
    new_settings = replace(
        saved_settings,
        trained=trainable_models,
        ready=pretrained_models,
        folds=fold_count,
        posts=post_count,
        learning_curve=has_learning_curve,
    )
    if is_sentiment_task:
        label = t("review.comparison.choose.sizes")
        sizes = st.multiselect(label, VECTOR_SIZES, saved_settings.vector_sizes, placeholder=t("review.none"))
        new_settings = replace(new_settings, vector_sizes=tuple(sizes))
    else:
        new_settings = replace(new_settings, pairs=select_pair_source(saved_settings.pairs))
    if st.button(t("review.comparison.start"), type="primary", disabled=not (trainable_models or pretrained_models)):
        examples = examples if is_uploaded else load_event_examples(context, task)
        attachment = saved_settings.examples if examples is None else attach_examples(context, examples)
        context.request_analysis(
            replace(new_settings, examples=attachment, uploaded=is_uploaded), targets=(COMPARE_MODELS_STEP,)
        )


context = start_page()
if has_step_run(context, COMPARE_MODELS_STEP):
    with display_errors():
        render_comparison_results(context)
else:
    st.info(t("review.comparison.empty"))
if context.can_edit:
    with (
        st.expander(t("review.comparison.set_up"), expanded=COMPARE_MODELS_STEP not in context.results),
        display_errors(),
    ):
        render_comparison_form(context)
