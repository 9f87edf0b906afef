"""Classification metrics, and significance tests between two classifiers.

`true_labels` holds class indices and `probabilities` has one column per class. Macro averages cover only the
classes in `true_labels`, so a two-class file is not penalised for a missing class.
"""

import warnings
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import stats
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold

from .linear import FloatArray

ClassIndices = NDArray[np.intp]
CURVE_POINT_COUNT = 101


class ClassificationScores(NamedTuple):
    """Accuracy and macro-averaged precision, recall and F1."""

    accuracy: float
    precision: float
    recall: float
    f1: float


def assign_stratified_folds(true_labels: ClassIndices, fold_count: int, seed: int) -> ClassIndices:
    """Return each post's fold index. A class with fewer than `fold_count` posts is absent from some folds."""
    splitter = StratifiedKFold(fold_count, shuffle=True, random_state=seed)
    fold_indices = np.empty(len(true_labels), np.intp)
    for fold_index, (_, test_indices) in enumerate(splitter.split(true_labels, true_labels)):
        fold_indices[test_indices] = fold_index
    return fold_indices


def compute_class_scores(true_labels: ClassIndices, probabilities: FloatArray) -> pl.DataFrame:
    """Return `label, precision, recall, f1, posts` for each class in `true_labels`."""
    present_classes = np.unique(true_labels)
    class_scores = metrics.precision_recall_fscore_support(
        true_labels, probabilities.argmax(axis=1), labels=present_classes, zero_division=0
    )
    table = pl.DataFrame(
        dict(zip(("label", "precision", "recall", "f1", "posts"), (present_classes, *class_scores), strict=True))
    )
    # scikit-learn returns the support as floats when no prediction is correct.
    return table.cast({"posts": pl.Int64})


def compute_scores(true_labels: ClassIndices, probabilities: FloatArray) -> ClassificationScores:
    """Return accuracy and macro-averaged precision, recall and F1."""
    macro = compute_class_scores(true_labels, probabilities).select("precision", "recall", "f1").mean().row(0)
    return ClassificationScores(float((probabilities.argmax(axis=1) == true_labels).mean()), *macro)


def compute_confusion_matrix(true_labels: ClassIndices, probabilities: FloatArray) -> list[list[int]]:
    """Return counts with one row per true class and one column per predicted class."""
    counts = metrics.confusion_matrix(
        true_labels, probabilities.argmax(axis=1), labels=np.arange(probabilities.shape[1])
    )
    return [[int(count) for count in row] for row in counts]


def compute_curves(positive_mask: NDArray[np.bool_], probabilities: FloatArray) -> tuple[pl.DataFrame, float, float]:
    """Return the one-vs-rest curves, the exact area under the ROC curve and the average precision.

    The table has `x`, the recall at that false-positive rate (`roc`) and the highest `precision` at a recall of at
    least `x`.
    """
    x = np.linspace(0, 1, CURVE_POINT_COUNT)
    false_positive_rate, true_positive_rate, _ = metrics.roc_curve(positive_mask, probabilities)
    precision, recall, _ = metrics.precision_recall_curve(positive_mask, probabilities)
    interpolated_precision = [precision[:-1][recall[:-1] >= level].max() for level in x]
    table = pl.DataFrame(
        {"x": x, "roc": np.interp(x, false_positive_rate, true_positive_rate), "precision": interpolated_precision}
    )
    return (
        table,
        float(metrics.auc(false_positive_rate, true_positive_rate)),
        float(metrics.average_precision_score(positive_mask, probabilities)),
    )


def run_corrected_t_test(first_scores: NDArray[np.floating], second_scores: NDArray[np.floating]) -> float:
    """Return the two-sided p-value of a paired test over k folds, with Nadeau and Bengio's correction for overlapping
    training sets.
    """
    differences, fold_count = first_scores - second_scores, len(first_scores)
    variance = differences.var(ddof=1) * (1 / fold_count + 1 / (fold_count - 1))
    if variance < 1e-18:
        return float(abs(differences.mean()) < 1e-9)
    return float(2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), fold_count - 1))


def run_independent_t_test(first_scores: NDArray[np.floating], second_scores: NDArray[np.floating]) -> float:
    """Return the p-value of the brand paper's test, which treats folds as independent samples."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # identical scores in every fold give no statistic
        return float(np.nan_to_num(stats.ttest_ind(first_scores, second_scores).pvalue, nan=1.0))


def apply_holm_correction(p_values: list[float]) -> list[float]:
    """Return `p_values` with Holm's adjustment for multiple comparisons."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return [float(p) for p in adjusted[np.argsort(order)]]
