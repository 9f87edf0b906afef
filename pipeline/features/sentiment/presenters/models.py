"""Presenters for the event's model, the available models and the worker's model cache."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
import psutil

from ....core.formatting import MISSING_VALUE_TEXT, format_byte_size, format_number, format_percent, join_sentences
from ....core.i18n import t
from ....posts.schema import CLASSIFY_STEP
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Metric, MetricGroup, Section, Series, Table, Text
from ....storage.results import Results
from .. import model_choices
from ..cache_status import CacheStatus, LoadedModel
from ..model_store import list_custom_models
from ..schema import TRY_MODEL_STEP
from ..settings import CASCADE_MODELS, SentimentSettings, get_final_model

_TEST_SETS = ("usual", "virus", "disaster", "brand")
_MAX_VISIBLE_PREDICTIONS = 30
_MAX_VISIBLE_WORDS = 40


def format_model_label(name: str) -> str:
    """Return the display name of a model. An absolute path is reduced to its last component."""
    if name in model_choices.BUNDLED_MODELS:
        return t(f"models.name.{name.replace('+', '_')}")
    return Path(name).name if Path(name).is_absolute() else name


def format_estimated_duration(seconds: float | None) -> str:
    """Format an estimated duration in the largest unit that fits at least twice."""
    if seconds is None:
        return t("models.time.unknown")
    for unit, unit_seconds in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * unit_seconds:
            return t(f"models.time.{unit}", n=format_number(seconds / unit_seconds))
    return t("models.time.seconds", n=math.ceil(seconds)) if seconds > 1 else t("models.time.instant")


def format_scoring_estimate(settings: SentimentSettings, text_count: int, status: CacheStatus) -> str:
    """Describe the estimated time to score `text_count` texts with `settings`."""
    throughput, is_measured_locally = model_choices.get_throughput(settings.model, status)
    if throughput is None:
        return t("models.estimate.unknown")
    duration_text = format_estimated_duration(model_choices.estimate_scoring_seconds(settings, text_count, status))
    rescored_count = settings.get_rescoring_limit(text_count)
    return join_sentences(
        t("models.estimate.time", texts=format_number(text_count), time=duration_text),
        t(
            "models.estimate.reach",
            model=format_model_label(get_final_model(settings.model)),
            n=format_number(rescored_count),
            share=format_percent(rescored_count / text_count, 0),
        )
        * (settings.model in CASCADE_MODELS),
        t("models.estimate.here" if is_measured_locally else "models.estimate.reference"),
    )


def _list_active_models(status: CacheStatus) -> list[LoadedModel]:
    return [model for model in status.loaded if psutil.pid_exists(model.process)]


def build_bundled_models_table(status: CacheStatus, text_count: int | None = None) -> Table:
    """Build the table of bundled models, with estimated run times if `text_count` is given."""
    rows = []
    for name in model_choices.BUNDLED_MODELS:
        f1_scores = model_choices.load_benchmarks()[name]["f1"]
        throughput, is_measured_locally = model_choices.get_throughput(name, status)
        row = {t("models.column.model"): format_model_label(name), t("models.column.code"): name}
        row |= {t(f"models.column.{test_set}"): f1_scores[test_set] for test_set in _TEST_SETS}
        row[t("models.column.speed")] = (
            MISSING_VALUE_TEXT
            if name in CASCADE_MODELS
            else format_number(throughput) + ("" if is_measured_locally else " *")
        )
        if text_count is not None:
            row[t("models.column.time")] = format_estimated_duration(
                model_choices.estimate_scoring_seconds(SentimentSettings(name), text_count, status)
            )
        rows.append(row)
    return Table(t("models.table.title"), pl.DataFrame(rows), note=t("models.table.note"))


def build_custom_models_table() -> Table | None:
    """Build the table of custom models, or return None if there are none."""
    notes = {name: card.notes if (card := model_choices.find_model_card(name)) else {} for name in list_custom_models()}
    fields = ("kind", "trained_on", "tested_on", "f1", "default_f1", "fast_f1")
    columns = {
        t(f"models.column.{field}"): [model_notes.get(field) for model_notes in notes.values()] for field in fields
    }
    table = pl.DataFrame({t("models.column.model"): list(notes), **columns})
    return Table(t("models.own.title"), table, note=t("models.own.note")) if notes else None


def _build_memory_metrics(loaded_models: list[LoadedModel]) -> list[Metric]:
    label, help_text = t("models.figure.loaded"), t("models.figure.loaded_help")
    # Stored results need no model: those of a demo, of the command line, or from before a restart.
    if not loaded_models:
        return [Metric(label, t("models.figure.on_demand"), t("models.figure.on_demand_note"), help_text)]
    return [
        Metric(label, format_number(len(loaded_models)), help=help_text),
        Metric(t("models.column.memory"), format_byte_size(sum(model.size for model in loaded_models))),
    ]


def build_model_status_section(results: Results, status: CacheStatus) -> Section:
    """Build the section on the event's model, the cache status and the bundled models."""
    metadata, loaded_models = results[CLASSIFY_STEP].metadata, _list_active_models(status)
    name = metadata["model"]
    throughput, is_measured_locally = model_choices.get_throughput(name, status)
    device = next((model.device for model in loaded_models if model.device != "cpu"), "cpu")
    lead = t("models.lead", model=format_model_label(name))
    rescored_text = (
        t("models.rescored", model=format_model_label(get_final_model(name)), n=format_number(metadata["rescored"]))
        if name in CASCADE_MODELS
        else ""
    )
    metrics = [
        Metric(t("models.figure.device"), t(f"models.device.{device}"), help=t("models.figure.device_help")),
        *_build_memory_metrics(loaded_models),
        Metric(
            t("models.column.speed"),
            format_number(throughput if is_measured_locally else None),
            help=t("models.figure.speed_help"),
        ),
    ]
    blocks: list[Block] = [
        Text(join_sentences(lead, rescored_text), "lead"),
        MetricGroup(metrics),
        build_bundled_models_table(status, metadata["texts"]),
    ]
    return Section(t("shell.page.models"), blocks)


def build_loaded_models_blocks(status: CacheStatus, budget_bytes: int) -> list[Block]:
    """Build the table of cached models and a note on the memory budget."""
    rows = [
        {
            t("models.column.model"): format_model_label(model.name),
            t("models.figure.device"): t(f"models.device.{model.device}"),
            t("models.column.precision"): model.precision,
            t("models.column.memory"): format_byte_size(model.size),
            t("models.column.speed"): format_number(status.speeds.get(model.name)),
        }
        for model in _list_active_models(status)
    ]
    table = Table("", pl.DataFrame(rows)) if rows else Text(t("models.cache.empty"))
    return [table, Text(t("models.cache.note", budget=format_byte_size(budget_bytes)), "note")]


def build_model_trial_section(results: Results) -> Section:
    """Build the section that compares a trial's predictions with those of `fast`."""
    trial = results[TRY_MODEL_STEP]
    predictions, label = trial.read_table("answers"), format_model_label(get_final_model(trial.metadata["model"]))
    if predictions.is_empty():
        return Section(label, [Text(t("models.trial.empty"), "warning")])
    disagreement_mask = pl.col("polarity") != pl.col("fast")
    agreement = predictions.select((~disagreement_mask).mean()).item()
    summary = t(
        "models.trial.summary", model=label, n=format_number(predictions.height), share=format_percent(agreement, 0)
    )
    blocks: list[Block] = [Text(summary)]
    if attention := trial.metadata["attention"][:_MAX_VISIBLE_WORDS]:
        # Chart categories must be unique, so zero-width spaces distinguish repeated words.
        words = [word + "\u200b" * index for index, (word, _) in enumerate(attention)]
        polarity = predictions["polarity"][0]
        bars = Series(
            t("models.trial.weight"), words, [share for _, share in attention], "bar", palette.POLARITY[polarity]
        )
        title = t("models.trial.attention", polarity=t(f"posts.polarity.{polarity}"))
        blocks.append(Chart(title, [bars], y=Axis(percent=True), note=t("models.trial.attention_note")))
    sorted_predictions = pl.concat(
        [predictions.head(1), predictions[1:].sort(disagreement_mask, descending=True, maintain_order=True)]
    )
    rows = [
        {
            t("models.trial.text"): row["text"],
            t("models.trial.answer"): t(f"posts.polarity.{row['polarity']}"),
            t("models.trial.confidence"): row[f"p_{row['polarity']}"],
            format_model_label("fast"): t(f"posts.polarity.{row['fast']}"),
        }
        for row in sorted_predictions.head(_MAX_VISIBLE_PREDICTIONS).iter_rows(named=True)
    ]
    blocks.append(Table("", pl.DataFrame(rows), [t("models.trial.confidence")], note=t("models.trial.note")))
    return Section(label, blocks)


def format_training_summary(name: str, notes: Mapping[str, Any]) -> str:
    """Describe a trained model's example counts and F1 scores from its card's `notes`."""
    scores = {key: format_number(notes.get(key), 2) for key in ("f1", "default_f1")}
    return t(
        "models.train.done",
        name=name,
        trained=format_number(notes["trained_on"]),
        tested=format_number(notes["tested_on"]),
        **scores,
    )
