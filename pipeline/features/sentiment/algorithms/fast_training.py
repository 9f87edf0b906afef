"""Train the `fast` model from scratch, or adapt it to an event's labels."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array, hstack

from ....core.progress import ProgressCallback
from ..model_store import Model, Weights
from ..settings import TrainingOptions
from .engine import EMOTION_SLICE, OUTPUT_COUNT, POLARITY_SLICE
from .fast import CharacterFilters, FastEngine
from .linear import FloatArray, fit_softmax
from .ngrams import BUCKET_COUNT, CharacterBatch, compress_ngram_weights
from .targets import TrainingSet, encode_targets

if TYPE_CHECKING:
    from .fast_filters import CharacterVectors

EPOCHS = 4
L2_PENALTY = 0.2
ADAPTATION_PENALTY = 0.3
#: While adapting, the pooled filters are scaled by this, so that they are penalised more than n-grams.
_FILTER_SCALE = 0.03


def _compute_class_contrast(features: csr_array, targets: FloatArray) -> FloatArray:
    """How unevenly each n-gram falls among the classes (after Wang and Manning, "Baselines and Bigrams")."""
    counts = features.sign().T @ targets
    totals = counts.sum(axis=0) + 1
    counts += totals / totals.mean()
    spread = np.log(counts / counts.sum(axis=0)).std(axis=1) + 1e-6
    return np.asarray(spread / spread.mean(), dtype=np.float32)


def fit_ngrams(features: csr_array, targets: FloatArray, penalty: float = L2_PENALTY) -> tuple[FloatArray, FloatArray]:
    """Return per-bucket weights and a bias for one set of classes.

    An n-gram that occurs in only one text has zero weight.
    """
    active_buckets = np.flatnonzero(np.bincount(features.indices, minlength=BUCKET_COUNT) > 1)
    features = features[:, active_buckets]
    scale = _compute_class_contrast(features, targets)
    inputs = hstack([features @ diags_array(scale), np.ones((len(targets), 1), dtype=np.float32)], format="csr")
    coefficients = fit_softmax(inputs, targets, penalty, max_iterations=60)
    weights = np.zeros((BUCKET_COUNT, targets.shape[1]), dtype=np.float32)
    weights[active_buckets] = coefficients[:-1] * scale[:, None]
    return weights, coefficients[-1]


def combine_submodels(
    examples: TrainingSet, ngram_weights: FloatArray, ngram_bias: FloatArray, filters: Weights
) -> FastEngine:
    """Combine the n-gram and filter logits, fitting their mixing weights and calibration on the holdout rows."""
    holdout_characters = CharacterBatch.from_texts(examples.holdout_texts)
    ngram_logits = holdout_characters.compute_ngram_features() @ ngram_weights + ngram_bias
    filter_logits = CharacterFilters(filters)(holdout_characters) @ filters["head"] + filters["bias"]
    half_identity = np.eye(3, dtype=np.float32) / 2
    initial_calibration = np.vstack([half_identity, half_identity, np.zeros((1, 3), dtype=np.float32)])
    calibration = examples.fit_calibration(
        np.hstack([ngram_logits[:, :3], filter_logits[:, :3]]), initial_calibration, penalty=30
    )
    ngram_mix, filter_mix = (np.eye(OUTPUT_COUNT, dtype=np.float32) / 2 for _ in range(2))
    ngram_mix[:3, :3], filter_mix[:3, :3] = calibration[:3], calibration[3:6]
    bias = ngram_bias @ ngram_mix + filters["bias"] @ filter_mix
    bias[POLARITY_SLICE] += calibration[6]
    weights = {**filters, "head": filters["head"] @ filter_mix, "bias": bias}
    return _create_engine(weights, (ngram_weights @ ngram_mix).astype(np.float32), examples.has_emotions)


def _create_engine(weights: Weights, ngram_weights: FloatArray, has_emotions: bool) -> FastEngine:
    return FastEngine(
        Model.from_weights("fast", {"emotions": has_emotions}, {**weights, **compress_ngram_weights(ngram_weights)})
    )


def train_fast_model(
    examples: TrainingSet,
    training: TrainingOptions,
    progress: ProgressCallback,
    vectors: "CharacterVectors | None" = None,
) -> FastEngine:
    """Train the character filters and the n-gram model, and combine them into one engine."""
    from .fast_filters import fit_filters

    characters = CharacterBatch.from_texts(examples.texts)
    filters = fit_filters(examples, characters, training.epochs or EPOCHS, training.seed, progress, vectors)
    features = characters.compute_ngram_features()[examples.training_indices]
    targets = examples.targets[examples.training_indices]
    weights, bias = zip(
        *(fit_ngrams(features, targets[:, part]) for part in (POLARITY_SLICE, EMOTION_SLICE)), strict=True
    )
    return combine_submodels(examples, np.hstack(weights), np.hstack(bias), filters)


def adapt_fast_model(base: FastEngine, labelled_posts: pl.DataFrame, penalty: float = ADAPTATION_PENALTY) -> FastEngine:
    """Return `base` plus a regularised correction fitted to `text`, `polarity` and optionally `emotion`.

    This takes seconds.
    """
    characters = CharacterBatch.from_texts(labelled_posts["text"])
    features = characters.compute_ngram_features()
    pooled = base.filters(characters)
    targets = encode_targets(labelled_posts)
    logits, active_buckets = base.compute_logits(features, pooled), np.unique(features.indices)
    ones = np.ones((len(pooled), 1), dtype=np.float32)
    inputs = hstack([features[:, active_buckets], pooled * np.float32(_FILTER_SCALE), ones], format="csr")
    weight_delta = np.hstack(
        [fit_softmax(inputs, targets[:, part], penalty, logits[:, part]) for part in (POLARITY_SLICE, EMOTION_SLICE)]
    )
    ngram_weights, weights = base.ngram_weights.copy(), base.model.weights
    ngram_weights[active_buckets] += weight_delta[: len(active_buckets)]
    head = weights["head"] + weight_delta[len(active_buckets) : -1] * np.float32(_FILTER_SCALE)
    return _create_engine(
        {**weights, "head": head, "bias": weights["bias"] + weight_delta[-1]}, ngram_weights, base.has_emotions
    )
