"""Presenters for model comparison results."""

from collections.abc import Mapping
from typing import Any

import msgspec
import polars as pl

from ....core.formatting import format_number, join_sentences
from ....core.i18n import Message, load_catalogue, t
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Heatmap, Row, Section, Series, Table, Text
from ....storage.results import Result, Results
from ...sentiment.settings import TASK_CLASSES
from ..schema import COMPARE_MODELS_STEP
from ..settings import ComparisonSettings
from .audit import SIGNIFICANCE_LEVEL

_UNIT_INTERVAL = (0.0, 1.0)


def format_compared_model_name(model: str) -> str:
    """Return the papers' name for `model`. A custom model's name is returned unchanged."""
    return t(key) if (key := f"review.model.{model}") in load_catalogue("review") else model


def _format_entry_name(entry: Mapping[str, Any]) -> str:
    return t(
        f"review.comparison.{'trained' if entry['trained'] else 'ready'}",
        model=format_compared_model_name(entry["model"]),
    )


def _format_class_name(label: str) -> str:
    return t(f"review.class.{label}" if label in TASK_CLASSES["opinion"] else f"posts.polarity.{label}")


def _translate_headers(table: pl.DataFrame) -> pl.DataFrame:
    return table.rename(lambda column: t(f"review.comparison.column.{column}"))


def _load_entries(result: Result) -> list[dict[str, Any]]:
    return result.read_table("summary").to_dicts()


def _filter_by_entry(table: pl.DataFrame, entry: Mapping[str, Any]) -> pl.DataFrame:
    return table.filter(model=entry["model"], trained=entry["trained"]).drop("model", "trained")


def list_entry_names(results: Results) -> list[str]:
    """Return the display names of the compared models, best first."""
    return [_format_entry_name(entry) for entry in _load_entries(results[COMPARE_MODELS_STEP])]


def get_compared_classes(results: Results) -> dict[str, str]:
    """Map each compared class label to its display name."""
    labels = results[COMPARE_MODELS_STEP].read_table("classes")["label"].unique(maintain_order=True)
    return {label: _format_class_name(label) for label in labels}


def _format_lead(entries: list[dict[str, Any]], post_count: int) -> str:
    best_entry, *other_entries = entries
    opening = t(
        "review.comparison.lead",
        n=format_number(post_count),
        model=_format_entry_name(best_entry),
        f1=format_number(best_entry["f1"], 3),
    )
    if not other_entries:
        return opening
    verdict = "clear" if other_entries[0]["p_corrected"] < SIGNIFICANCE_LEVEL else "close"
    return join_sentences(opening, t(f"review.comparison.{verdict}", model=_format_entry_name(other_entries[0])))


def _build_learning_curve_chart(result: Result, entries: list[dict[str, Any]]) -> Chart:
    points = result.read_table("learning").with_columns(trained=True).sort("posts")
    series = [
        Series(
            format_compared_model_name(entry["model"]),
            entry_points["posts"].to_list(),
            entry_points["f1"].to_list(),
            colour=palette.get_category_colour(index),
        )
        for index, entry in enumerate(entries)
        if len(entry_points := _filter_by_entry(points, entry))
    ]
    axes = Axis(t("review.comparison.training_posts")), Axis(t("review.comparison.column.f1"), limits=_UNIT_INTERVAL)
    return Chart(t("review.comparison.learning"), series, *axes, note=t("review.comparison.one_fold"))


def _build_vector_size_chart(result: Result) -> Chart:
    points = result.read_table("vector_sizes")
    sizes = points["size"].to_list()
    series = [
        Series(t(f"review.comparison.column.{metric}"), sizes, points[metric].to_list())
        for metric in ("accuracy", "f1")
    ]
    axis = Axis(t("review.comparison.vector_size"))
    return Chart(
        t("review.comparison.sweep"), series, axis, Axis(limits=_UNIT_INTERVAL), note=t("review.comparison.one_fold")
    )


def build_model_comparison_section(results: Results) -> Section:
    """Build the section with each model's scores and any learning and vector size curves."""
    result = results[COMPARE_MODELS_STEP]
    settings = msgspec.convert(result.metadata["settings"], ComparisonSettings)
    entries, summary = _load_entries(result), result.read_table("summary")
    names, f1, f1_deviation = [_format_entry_name(entry) for entry in entries], summary["f1"], summary["f1_sd"]
    colours = [palette.get_category_colour(index) for index in range(len(entries))]
    low, high = (f1 - f1_deviation).to_list(), (f1 + f1_deviation).to_list()
    bars = Series(t("review.comparison.column.f1"), names, f1.to_list(), "bar", colours, low, high)
    scores = _translate_headers(summary.drop("trained").with_columns(model=pl.Series(names)))
    note = t("review.comparison.note", folds=settings.folds)
    if settings.task == "opinion":
        note = join_sentences(note, t(f"review.comparison.pairs.{settings.pairs}"))
    blocks: list[Block] = [Text(_format_lead(entries, result.metadata["posts"]), "lead")]
    blocks += [
        Text(
            t("review.comparison.skipped", model=format_compared_model_name(model), reason=Message(**reason)), "warning"
        )
        for model, reason in result.metadata["skipped"].items()
    ]
    blocks += [
        Chart(t("review.comparison.bars"), [bars], y=Axis(limits=_UNIT_INTERVAL), horizontal=True),
        Table(t("review.comparison.scores"), scores, digits=3, note=note),
    ]
    stored_tables = result.manifest.tables
    curves = [_build_learning_curve_chart(result, entries)] if "learning" in stored_tables else []
    curves += [_build_vector_size_chart(result)] if "vector_sizes" in stored_tables else []
    return Section(t("review.comparison.title"), [*blocks, *([Row(curves)] if curves else [])])


def build_comparison_curves_section(results: Results, label: str) -> Section:
    """Build every model's one-vs-rest ROC and precision-recall curves for the class `label`."""
    result = results[COMPARE_MODELS_STEP]
    points, areas = (result.read_table(name).filter(label=label) for name in ("curves", "classes"))

    def build_series(column: str, area_column: str) -> list[Series]:
        return [
            Series(
                f"{_format_entry_name(entry)} {format_number(_filter_by_entry(areas, entry)[area_column].item(), 3)}",
                _filter_by_entry(points, entry)["x"].to_list(),
                _filter_by_entry(points, entry)[column].to_list(),
                colour=palette.get_category_colour(index),
            )
            for index, entry in enumerate(_load_entries(result))
        ]

    false_positive_axis, recall_axis, precision_axis = (
        Axis(t(f"review.comparison.column.{name}"), limits=_UNIT_INTERVAL)
        for name in ("false_rate", "recall", "precision")
    )
    charts = [
        Chart(t("review.comparison.roc"), build_series("roc", "auc"), false_positive_axis, recall_axis),
        Chart(t("review.comparison.pr"), build_series("precision", "average_precision"), recall_axis, precision_axis),
    ]
    return Section(t("review.comparison.curves"), [Row(charts)])


def build_model_details_section(results: Results, rank: int) -> Section:
    """Build the confusion matrix and per-class scores of the model at the 0-based `rank`."""
    result = results[COMPARE_MODELS_STEP]
    entry = _load_entries(result)[rank]
    counts, classes = (_filter_by_entry(result.read_table(name), entry) for name in ("confusion", "classes"))
    names = [_format_class_name(label) for label in counts["label"]]
    matrix = Heatmap(
        t("review.comparison.confusion"),
        [t("review.comparison.labelled_as", name=name) for name in names],
        [t("review.comparison.predicted_as", name=name) for name in names],
        counts.drop("label").rows(),
    )
    rows = _translate_headers(classes.with_columns(label=pl.Series(map(_format_class_name, classes["label"]))))
    return Section(_format_entry_name(entry), [Row([matrix, Table(t("review.comparison.by_class"), rows, digits=3)])])
