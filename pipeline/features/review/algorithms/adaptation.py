"""Adapting `fast` to an event, and measuring the change on labels that the adapted model did not train on."""

from typing import Any

import numpy as np
import polars as pl
from scipy.stats import binomtest

from ....core.progress import ProgressCallback, ignore_progress
from ...sentiment.algorithms import evaluation
from ...sentiment.algorithms.engine import Engine
from ...sentiment.algorithms.fast import FastEngine
from ...sentiment.algorithms.fast_training import adapt_fast_model
from ...sentiment.algorithms.linear import FloatArray
from ...sentiment.labelled_examples import encode_labels, require_examples
from ..settings import MIN_ADAPTATION_EXAMPLES

#: A larger file is sampled down, which keeps adapting within seconds.
MAX_EXAMPLES = 10_000
#: Folds are held out in turn until this many posts have been tested, or all have.
TARGET_TEST_COUNT = 1_000
FOLD_COUNT = 5


def _adapt_to_examples(base: FastEngine, examples: pl.DataFrame) -> FastEngine:
    return adapt_fast_model(base, examples.rename({"label": "polarity"}))


def _compare_predictions(
    tested_on: str,
    true_labels: evaluation.ClassIndices,
    base_probabilities: FloatArray,
    adapted_probabilities: FloatArray,
) -> dict[str, Any]:
    """Return metrics before and after adaptation.

    `p` is McNemar's exact test of fixed against regressed predictions.
    """
    base_correct_mask = base_probabilities.argmax(axis=1) == true_labels
    adapted_correct_mask = adapted_probabilities.argmax(axis=1) == true_labels
    fixed_count = int((adapted_correct_mask & ~base_correct_mask).sum())
    regression_count = int((base_correct_mask & ~adapted_correct_mask).sum())
    base_scores = evaluation.compute_scores(true_labels, base_probabilities)
    adapted_scores = evaluation.compute_scores(true_labels, adapted_probabilities)
    return {
        "tested_on": tested_on,
        "posts": len(true_labels),
        "accuracy_before": base_scores.accuracy,
        "accuracy_after": adapted_scores.accuracy,
        "f1_before": base_scores.f1,
        "f1_after": adapted_scores.f1,
        "fixed": fixed_count,
        "broken": regression_count,
        "p": float(binomtest(fixed_count, fixed_count + regression_count).pvalue)
        if fixed_count + regression_count
        else 1.0,
    }


def adapt_and_evaluate(
    base: FastEngine,
    baseline: Engine,
    examples: pl.DataFrame,
    audit_examples: pl.DataFrame,
    progress: ProgressCallback = ignore_progress,
) -> tuple[FastEngine, int, pl.DataFrame]:
    """Return the adapted model, its training example count and one row per evaluation.

    `base` is adapted, and compared with `baseline`, the model that it would replace.
    Both tables have `text` and `label`. Audited texts are excluded from training, which would bias the audit
    upward.
    """
    examples = examples.join(audit_examples, on="text", how="anti", maintain_order="left").head(MAX_EXAMPLES)
    require_examples(examples, MIN_ADAPTATION_EXAMPLES, FOLD_COUNT)
    true_labels, texts = encode_labels(examples, "polarity"), examples["text"]
    fold_indices = evaluation.assign_stratified_folds(true_labels, FOLD_COUNT, seed=0)
    adapted_probabilities, tested_mask = np.zeros((len(true_labels), 3), np.float32), np.zeros(len(true_labels), bool)
    for fold_index in range(FOLD_COUNT):
        if tested_mask.sum() < TARGET_TEST_COUNT:
            progress(fold_index, FOLD_COUNT + 1)
            holdout_mask = fold_indices == fold_index
            adapted_probabilities[holdout_mask] = (
                _adapt_to_examples(base, examples.filter(~holdout_mask)).predict(texts.filter(holdout_mask)).polarity
            )
            tested_mask |= holdout_mask
    rows = [
        _compare_predictions(
            "held_out",
            true_labels[tested_mask],
            baseline.predict(texts.filter(tested_mask)).polarity,
            adapted_probabilities[tested_mask],
        )
    ]
    model = _adapt_to_examples(base, examples)
    if len(audit_examples):
        probabilities = (engine.predict(audit_examples["text"]).polarity for engine in (baseline, model))
        rows.append(_compare_predictions("audit", encode_labels(audit_examples, "polarity"), *probabilities))
    return model, len(examples), pl.DataFrame(rows)
