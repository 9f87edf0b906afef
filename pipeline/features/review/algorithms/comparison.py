"""Comparing classifiers on labelled posts, with every model tested on the same folds."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ....core.csv_format import encode_csv
from ....core.errors import UserError
from ....core.i18n import Message
from ....core.progress import ProgressCallback, ignore_progress
from ....storage.output_files import write_output_files
from ...sentiment.algorithms import evaluation
from ...sentiment.algorithms.linear import FloatArray
from ...sentiment.labelled_examples import encode_labels, read_examples, require_examples
from ...sentiment.settings import MIN_FILTER_LABEL_COUNT, TASK_CLASSES
from ..settings import OPINION_MODELS, ComparisonSettings
from . import candidate_models

#: The shares of the first fold's training posts at which learning curves are measured, beside all of them.
LEARNING_SHARES = (0.1, 0.25, 0.5)
MIN_TRAINING_POSTS = 30
VECTOR_SWEEP_MODEL = "bigru"


class ComparisonEntry(NamedTuple):
    """A compared model and whether it is trained on each fold."""

    model: str
    #: Trained on each fold, or else scored as it is.
    trained: bool


@dataclass(frozen=True)
class ComparisonResult:
    """`tables` are `summary, folds, classes, confusion, curves` and, when asked for, `learning` and `vector_sizes`."""

    tables: dict[str, pl.DataFrame]
    post_count: int
    #: Why a model gave no result, such as a base model that could not be downloaded.
    skipped: dict[str, Message]


@dataclass
class _ComparisonRun:
    examples: pl.DataFrame
    settings: ComparisonSettings
    progress: ProgressCallback
    skipped: dict[ComparisonEntry, Message] = field(default_factory=dict)
    completed_count: int = 0

    def __post_init__(self) -> None:
        settings = self.settings
        self.true_labels = encode_labels(self.examples, settings.task)
        self.fold_indices = evaluation.assign_stratified_folds(self.true_labels, settings.folds, settings.seed)
        fit_count = settings.folds + len(LEARNING_SHARES) * settings.learning_curve
        self.total_count = fit_count * len(settings.trained) + len(settings.ready) + len(settings.vector_sizes)

    def report_progress(self) -> None:
        """Report the current progress, which also checks for cancellation."""
        self.progress(self.completed_count, self.total_count)

    @contextmanager
    def track_attempt(self, entry: ComparisonEntry) -> Iterator[None]:
        """Count one unit of work, recording a `UserError` as a skipped entry so that other models continue."""
        self.report_progress()
        try:
            yield
        except UserError as error:
            self.skipped[entry] = error.message
        self.completed_count += 1

    def list_trainable_entries(self) -> list[ComparisonEntry]:
        """Return the entries to train that have not been skipped."""
        return [entry for name in self.settings.trained if (entry := ComparisonEntry(name, True)) not in self.skipped]

    def create_trainer(self, examples: pl.DataFrame) -> candidate_models.Trainer:
        """Return a trainer for `examples`."""
        return candidate_models.Trainer(examples, self.settings, self.report_progress)

    def cross_validate(self) -> dict[ComparisonEntry, FloatArray]:
        """Return each entry's out-of-fold probabilities."""
        texts, shape = self.examples["text"], (len(self.examples), len(TASK_CLASSES[self.settings.task]))
        probabilities = {entry: np.zeros(shape, np.float32) for entry in self.list_trainable_entries()}
        for holdout_mask in (self.fold_indices == fold_index for fold_index in range(self.settings.folds)):
            trainer = self.create_trainer(self.examples.filter(~holdout_mask))
            for entry in self.list_trainable_entries():
                with self.track_attempt(entry):
                    probabilities[entry][holdout_mask] = trainer.train(entry.model)(texts.filter(holdout_mask))
        for entry in (ComparisonEntry(name, False) for name in self.settings.ready):
            with self.track_attempt(entry):
                probabilities[entry] = candidate_models.load_pretrained_predictor(entry.model, self.settings)(texts)
        return {
            entry: entry_probabilities
            for entry, entry_probabilities in probabilities.items()
            if entry not in self.skipped
        }

    def evaluate_first_fold(self, predictor: candidate_models.Predictor) -> dict[str, float]:
        """Return the scores of `predictor` on the first fold."""
        holdout_mask = self.fold_indices == 0
        return evaluation.compute_scores(
            self.true_labels[holdout_mask], predictor(self.examples["text"].filter(holdout_mask))
        )._asdict()

    def compute_learning_curves(self, folds: pl.DataFrame) -> pl.DataFrame:
        """Return first-fold scores at each of `LEARNING_SHARES` and at the full training size."""
        training_examples = self.examples.filter(self.fold_indices != 0)
        rows = []
        for size in (round(share * len(training_examples)) for share in LEARNING_SHARES):
            trainer = self.create_trainer(training_examples.head(size))
            for entry in self.list_trainable_entries() if size >= MIN_TRAINING_POSTS else ():
                with self.track_attempt(entry):
                    rows.append(
                        {"model": entry.model, "posts": size, **self.evaluate_first_fold(trainer.train(entry.model))}
                    )
        full_size_scores = folds.filter("trained", fold=0).select(
            "model", pl.lit(len(training_examples)).alias("posts"), *evaluation.ClassificationScores._fields
        )
        return pl.DataFrame([*rows, *full_size_scores.to_dicts()])

    def evaluate_vector_sizes(self) -> pl.DataFrame:
        """Return the first-fold scores of `VECTOR_SWEEP_MODEL` at each word vector size."""
        trainer, rows = self.create_trainer(self.examples.filter(self.fold_indices != 0)), []
        for size in sorted(self.settings.vector_sizes):
            with self.track_attempt(ComparisonEntry(VECTOR_SWEEP_MODEL, True)):
                rows.append(
                    {"size": size, **self.evaluate_first_fold(trainer.train(VECTOR_SWEEP_MODEL, vector_size=size))}
                )
        return pl.DataFrame(rows)


def _summarize_folds(folds: pl.DataFrame) -> pl.DataFrame:
    """Means over the folds, best first; each p is against the best model's F1, and Holm-adjusted."""
    means = pl.col(evaluation.ClassificationScores._fields).mean()
    summary = folds.group_by("model", "trained", maintain_order=True).agg(means, f1_sd=pl.col("f1").std(), each="f1")
    summary = summary.sort("f1", descending=True, maintain_order=True)
    best_scores, *other_scores = (fold_scores.to_numpy() for fold_scores in summary["each"])
    tests = {"p_corrected": evaluation.run_corrected_t_test, "p_independent": evaluation.run_independent_t_test}
    return summary.drop("each").with_columns(
        pl.Series(
            name,
            [None, *evaluation.apply_holm_correction([test(best_scores, scores) for scores in other_scores])],
            pl.Float64,
        )
        for name, test in tests.items()
    )


def _build_detail_tables(run: _ComparisonRun, probabilities: FloatArray) -> dict[str, pl.DataFrame]:
    true_labels, names = run.true_labels, TASK_CLASSES[run.settings.task]
    folds: list[dict[str, Any]] = [
        {
            "fold": fold_index,
            **evaluation.compute_scores(
                true_labels[run.fold_indices == fold_index], probabilities[run.fold_indices == fold_index]
            )._asdict(),
        }
        for fold_index in range(run.settings.folds)
    ]
    classes, curves = [], []
    for row in evaluation.compute_class_scores(true_labels, probabilities).iter_rows(named=True):
        points, auc, average_precision = evaluation.compute_curves(
            true_labels == row["label"], probabilities[:, row["label"]]
        )
        classes.append(row | {"label": names[row["label"]], "auc": auc, "average_precision": average_precision})
        curves.append(points.select(pl.lit(names[row["label"]]).alias("label"), pl.all()))
    confusion = pl.DataFrame(
        evaluation.compute_confusion_matrix(true_labels, probabilities), schema=names, orient="row"
    )
    return {
        "folds": pl.DataFrame(folds),
        "classes": pl.DataFrame(classes),
        "confusion": confusion.select(pl.Series("label", names), pl.all()),
        "curves": pl.concat(curves),
    }


def compare_models(
    examples: pl.DataFrame, settings: ComparisonSettings, progress: ProgressCallback = ignore_progress
) -> ComparisonResult:
    """Cross-validate on a seeded sample of `examples` (`text`, `label`)."""
    names = (*settings.trained, *settings.ready)
    if not names or settings.folds < 2 or settings.posts < MIN_FILTER_LABEL_COUNT:
        raise UserError("review.comparison.bad_settings", posts=MIN_FILTER_LABEL_COUNT)
    if settings.task == "opinion":
        settings = replace(settings, vector_sizes=())
        if unknown_names := [name for name in names if name not in OPINION_MODELS]:
            raise UserError("review.comparison.unknown", name=unknown_names[0], known=", ".join(OPINION_MODELS))
    examples = examples[np.random.default_rng(settings.seed).permutation(len(examples))[: settings.posts]]
    require_examples(examples, MIN_FILTER_LABEL_COUNT, settings.folds)
    run = _ComparisonRun(examples, settings, progress)
    probabilities = run.cross_validate()
    if not probabilities:
        reason = next(iter(run.skipped.values()))
        raise UserError(reason.key, **reason.fields)
    details = {
        entry: _build_detail_tables(run, entry_probabilities) for entry, entry_probabilities in probabilities.items()
    }
    tables = {
        name: pl.concat(
            entry_tables[name].select(
                pl.lit(entry.model).alias("model"), pl.lit(entry.trained).alias("trained"), pl.all()
            )
            for entry, entry_tables in details.items()
        )
        for name in ("folds", "classes", "confusion", "curves")
    }
    tables["summary"] = _summarize_folds(tables["folds"])
    if settings.learning_curve and run.list_trainable_entries():
        tables["learning"] = run.compute_learning_curves(tables["folds"])
    if len(sizes := run.evaluate_vector_sizes()):
        tables["vector_sizes"] = sizes
    return ComparisonResult(tables, len(examples), {entry.model: reason for entry, reason in run.skipped.items()})


def compare_models_on_file(
    path: Path, output_directory: Path, settings: ComparisonSettings, progress: ProgressCallback = ignore_progress
) -> ComparisonResult:
    """Compare models on the labelled file at `path`, and write each table to `output_directory` as CSV."""
    comparison = compare_models(read_examples(path, settings.task), settings, progress)
    contents = {f"{name}.csv": encode_csv(table, float_precision=4) for name, table in comparison.tables.items()}
    write_output_files(output_directory, contents)
    return comparison
