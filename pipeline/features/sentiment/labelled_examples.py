"""Labelled posts to train and test on, as a table of `text` and `label`."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...core.errors import InsufficientDataError, UserError
from ...posts.importing.layouts import infer_column_mapping
from ...storage.readers.tables import read_table
from ...storage.results import Result
from ...text.cleaning import extract_own_text
from .algorithms.normalization import normalize_model_input
from .settings import TASK_CLASSES, ClassificationTask

_LABEL_HEADERS: dict[ClassificationTask, tuple[str, ...]] = {
    "polarity": ("polarity", "情感", "情感倾向", "倾向", "极性", "sentiment", "label", "标签"),
    "opinion": ("opinion", "观点", "是否观点", "label", "标签"),
}
_LABEL_ALIASES: dict[ClassificationTask, dict[str, str]] = {
    "polarity": {
        "negative": "negative neg 负面 负向 消极 负 -1",
        "neutral": "neutral neu 中性 中立 中 0",
        "positive": "positive pos 正面 正向 积极 正 1",
    },
    "opinion": {"none": "0 no false 否 无 无观点 none", "opinion": "1 yes true 是 有 有观点 观点 opinion"},
}


def deduplicate_examples(examples: pl.DataFrame) -> pl.DataFrame:
    """Normalize the texts and keep the first occurrence of each, so that none is in both a training and a test set."""
    normalized_examples = examples.select(
        text=normalize_model_input(examples["text"]), label=pl.col("label").cast(pl.String)
    )
    return (
        normalized_examples.filter(pl.col("text") != "").drop_nulls().unique("text", keep="first", maintain_order=True)
    )


def read_examples(path: Path, task: ClassificationTask, name: str | None = None) -> pl.DataFrame:
    """Read examples from any importable table. Skip unlabelled rows and raise `UserError` for an unknown label."""
    name = name or path.name
    table = read_table(path, name)
    headers = {column.strip().lower(): column for column in table.columns}
    label_column = next((headers[header] for header in _LABEL_HEADERS[task] if header in headers), None)
    text_column = infer_column_mapping(table).get("text")
    if text_column is None or label_column is None or text_column == label_column:
        raise UserError(f"review.file.columns.{task}", file=name, found=", ".join(table.columns[:12]))
    raw_labels = table[label_column].str.strip_chars().str.to_lowercase().str.strip_suffix(".0")
    label_by_alias = {alias: label for label, aliases in _LABEL_ALIASES[task].items() for alias in aliases.split()}
    labels = raw_labels.replace_strict(label_by_alias, default=None, return_dtype=pl.String)
    if invalid_rows := (raw_labels.is_not_null() & labels.is_null()).arg_true().to_list():
        cell = table[label_column][invalid_rows[0]][:30]
        raise UserError(f"review.file.label.{task}", file=name, row=invalid_rows[0] + 1, value=cell)
    # In most two-class sets 0 means negative, so numbers are read only when -1 shows which scale they are on.
    if task == "polarity" and (raw_labels == "0").any() and not (raw_labels == "-1").any():
        raise UserError("review.file.numbers", file=name)
    examples = deduplicate_examples(pl.DataFrame({"text": extract_own_text(table[text_column]), "label": labels}))
    if examples.is_empty():
        raise UserError("review.file.empty", file=name)
    return examples


def load_event_examples(import_result: Result, labels: pl.DataFrame, task: ClassificationTask) -> pl.DataFrame:
    """Join an event's (id, field, value) `labels` with their texts.

    The `opinion` task uses the kind labels opinion and report.
    """
    value = pl.col("value")
    if task == "polarity":
        task_labels = labels.filter(field="polarity").select("id", label=value)
    else:
        task_labels = labels.filter(value.is_in(["opinion", "report"]), field="kind").select(
            "id", label=value.replace("report", "none")
        )
    labelled_posts = (
        import_result.scan_table("posts", ["row", "id"]).join(task_labels.lazy(), on="id").sort("row").collect()
    )
    return deduplicate_examples(
        labelled_posts.with_columns(
            text=import_result.read_rows("posts", labelled_posts["row"].to_list(), ["own_text"])["own_text"]
        )
    )


def require_examples(examples: pl.DataFrame, min_total: int, min_per_class: int) -> None:
    """Raise `InsufficientDataError` unless there are `min_total` examples and two classes with `min_per_class` each."""
    counts = examples["label"].value_counts()["count"]
    if len(examples) < min_total or (counts >= min_per_class).sum() < 2:
        raise InsufficientDataError("review.too_few", have=len(examples), total=min_total, per_class=min_per_class)


def encode_labels(examples: pl.DataFrame, task: ClassificationTask) -> NDArray[np.intp]:
    """Return each example's label as an index into `TASK_CLASSES[task]`."""
    return examples["label"].cast(pl.Enum(TASK_CLASSES[task])).to_physical().to_numpy().astype(np.intp)
