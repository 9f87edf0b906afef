"""Choosing, trying, training and deleting sentiment models."""

from dataclasses import asdict, replace

import polars as pl
import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.review.files import attach_examples, upload_examples
from pages.components.shell.context import EventContext
from pages.components.widgets import escape_markdown
from pipeline.core.errors import UserError
from pipeline.core.formatting import format_list, format_number
from pipeline.core.i18n import t
from pipeline.features.sentiment import hub, hub_labels, model_choices, model_store
from pipeline.features.sentiment.cache_status import CacheStatus
from pipeline.features.sentiment.presenters.models import (
    build_custom_models_table,
    build_model_trial_section,
    format_model_label,
    format_scoring_estimate,
    format_training_summary,
)
from pipeline.features.sentiment.schema import TRAIN_MODEL_STEP, TRY_MODEL_STEP
from pipeline.features.sentiment.settings import (
    BERT_CASCADE_MODEL,
    FINE_TUNABLE_MODELS,
    MIN_TRAINING_EXAMPLES,
    PRECISIONS,
    TRAINABLE_MODELS,
    SentimentSettings,
    TrainingOptions,
    TrainingRequest,
    TrialRequest,
)
from pipeline.posts.schema import CLASSIFY_STEP
from pipeline.storage import files
from pipeline.text.masking import mask_contacts

#: No model can have this name.
_HUB_OPTION = "*"
_WORD_VECTOR_MODELS = ("bigru", "svm", "bpnn", "cnn", "lstm", "bilstm", "plain-bigru")


def _select_model_name(context: EventContext, current: str) -> str:
    """Return the selected model name: a hub or workspace model, never another directory on the server."""
    names = {
        name: format_model_label(name)
        for name in (*model_choices.BUNDLED_MODELS, *model_store.list_custom_models(), current)
    }
    names[_HUB_OPTION] = t("models.choose.hub")
    key = f"model.{context.event.id}.{current}"
    name = st.selectbox(t("models.choose.model"), list(names), list(names).index(current), names.__getitem__, key=key)
    if name != _HUB_OPTION:
        if name in model_choices.BUNDLED_MODELS:
            st.caption(escape_markdown(t(f"models.about.{name.replace('+', '_')}")))
        return str(name)
    name = st.text_input(t("models.choose.hub_name"), placeholder="owner/name", key="model.hub").strip()
    st.caption(escape_markdown(t("models.choose.hub_help", folder=str(model_store.get_models_directory()))))
    if name and not hub.HUB_NAME_PATTERN.fullmatch(name):
        raise UserError("models.choose.bad_hub_name", name=name)
    return name


def _select_label_mapping(settings: SentimentSettings) -> dict[str, str]:
    directory = hub.find_local_model(hub.ModelSource(settings.model))
    names = {meaning: t(f"models.meaning.{meaning}") for meaning in hub_labels.TARGET_LABELS}
    selected_meanings = {}
    with st.container(horizontal=True):
        for label in hub_labels.read_label_names(directory) if directory else ():
            meaning = settings.labels.get(label) or hub_labels.infer_target_label(label)
            selected_meanings[label] = st.selectbox(
                escape_markdown(t("models.choose.meaning", label=label)),
                list(names),
                list(names).index(meaning) if meaning in names else None,
                names.__getitem__,
                key=f"meaning.{settings.model}.{label}",
                placeholder=t("models.choose.pick"),
                width=200,
            )
    return {label: meaning for label, meaning in selected_meanings.items() if meaning}


def _edit_model_options(settings: SentimentSettings) -> SentimentSettings:
    card, is_external = model_choices.find_model_card(settings.model), model_choices.is_hub_classifier(settings.model)
    if settings.model == BERT_CASCADE_MODEL:
        budget_seconds = st.number_input(
            t("models.choose.budget"), 1, None, max(1, settings.budget_seconds), 30, width=280
        )
        settings = replace(settings, budget_seconds=budget_seconds)
    if is_external:
        settings = replace(settings, labels=_select_label_mapping(settings))
    if is_external or (card and card.family == "bert"):
        names = {precision: t(f"models.precision.{precision}") for precision in PRECISIONS}
        index, help_text = PRECISIONS.index(settings.precision), t("models.choose.precision_help")
        precision = st.radio(
            t("models.column.precision"), names, index, names.__getitem__, help=help_text, horizontal=True
        )
        settings = replace(settings, precision=precision)
    return settings


def render_model_selector(context: EventContext, status: CacheStatus) -> None:
    """Render the controls that select, download, test and activate a sentiment model."""
    st.subheader(t("models.choose.title"), anchor=False)
    saved_settings = context.event.load_settings(SentimentSettings)
    name = _select_model_name(context, saved_settings.model)
    if not name:
        return
    settings = _edit_model_options(saved_settings if name == saved_settings.model else SentimentSettings(name))
    has_trial_result = TRY_MODEL_STEP in context.results and context.results[TRY_MODEL_STEP].metadata[
        "settings"
    ] == asdict(settings)
    required_download = model_choices.get_required_download(name)
    # A model that fails to load would fail every later run, so an external model must pass a trial first.
    is_ready = required_download is None and (has_trial_result or not model_choices.is_hub_classifier(name))
    st.info(
        escape_markdown(format_scoring_estimate(settings, context.results[CLASSIFY_STEP].metadata["texts"], status))
    )
    if required_download:
        st.warning(
            escape_markdown(
                t(
                    "models.choose.download",
                    name=required_download.name,
                    folder=str(required_download.offline_directory),
                )
            )
        )
    text = st.text_input(t("models.trial.input"), max_chars=500, key="model.text")
    with st.container(horizontal=True):
        help_text = None if is_ready else t("models.choose.try_first")
        if st.button(
            t("models.choose.use"),
            "model.use",
            help_text,
            type="primary",
            disabled=not is_ready or settings == saved_settings,
        ):
            context.request_analysis(settings)
        if st.button(t("models.choose.fetch" if required_download else "models.choose.try"), "model.try"):
            masked_text = mask_contacts(pl.Series([text])).item()
            context.request_step(TRY_MODEL_STEP, TrialRequest(settings, masked_text))
    if has_trial_result:
        render_blocks(context.query_cached(build_model_trial_section))


def render_training_form(context: EventContext) -> None:
    """Render the training options and queue the `train_model` step on submit."""
    if training_result := context.results.get(TRAIN_MODEL_STEP):
        st.success(escape_markdown(format_training_summary(**training_result.metadata)))
    correction_count = context.event.read_labels().filter(field="polarity").height
    st.markdown(t("models.train.intro", n=format_number(correction_count), minimum=MIN_TRAINING_EXAMPLES))
    examples = upload_examples("polarity", "model.file")
    model_type_labels = {model_type: t(f"models.kind.{model_type}") for model_type in TRAINABLE_MODELS}
    with st.container(horizontal=True):
        model_type = st.selectbox(
            t("models.column.kind"),
            list(model_type_labels),
            format_func=model_type_labels.__getitem__,
            key="model.kind",
        )
        name = st.text_input(t("models.train.name"), max_chars=60, key="model.name").strip()
    from_shipped = model_type in FINE_TUNABLE_MODELS and st.checkbox(t("models.train.from_shipped"), True)
    training = TrainingOptions(from_shipped=from_shipped)
    with st.container(horizontal=True):
        if model_type not in ("snownlp", "svm") and not (model_type == "fast" and from_shipped):
            epochs = st.number_input(t("models.train.epochs"), 1, 50, None, placeholder=t("models.train.default"))
            training = replace(training, epochs=epochs)
        if model_type in _WORD_VECTOR_MODELS and not from_shipped:
            vector_size = st.number_input(t("models.train.vector_size"), 5, 300, TrainingOptions.vector_size, 25)
            training = replace(training, vector_size=vector_size)
    if model_type in ("bert", "plain-bert", "xlm-r"):
        st.caption(t("models.train.slow"))
    has_enough_examples = correction_count + (0 if examples is None else examples.height) >= MIN_TRAINING_EXAMPLES
    if st.button(t("models.train.start"), "model.train", disabled=not (name and has_enough_examples)):
        model_store.check_name_available(name)
        attachment = "" if examples is None else attach_examples(context, examples)
        context.request_step(TRAIN_MODEL_STEP, TrainingRequest(name, model_type, attachment, training))


def render_custom_models(context: EventContext) -> None:
    """Render the table of workspace models and the control that deletes an unused trained model."""
    if (table := build_custom_models_table()) is None:
        return
    render_blocks([table], name="own")
    # Only trained models can be deleted here; classifiers that the operator copied in are excluded.
    trained_models = [
        name
        for name in model_store.list_custom_models()
        if (model_store.get_models_directory() / name / model_store.CARD_FILENAME).is_file()
    ]
    with st.popover(t("models.own.delete"), disabled=not trained_models):
        name = st.selectbox(t("models.column.model"), trained_models, key="model.to_delete")
        if name and st.button(t("models.own.confirm"), f"model.delete.{name}"):
            if dependent_events := [
                event.name
                for event in context.workspace.list_events()
                if event.load_settings(SentimentSettings).model == name
            ]:
                raise UserError("models.own.in_use", name=name, events=format_list(dependent_events))
            files.remove_path(model_store.get_models_directory() / name)
            st.rerun()
