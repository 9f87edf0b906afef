"""The default model, scored with numpy alone.

It joins a linear model over hashed n-grams, which remembers phrases, and one layer of max-pooled character
filters (Kim, "Convolutional Neural Networks for Sentence Classification"), which generalises to unseen ones.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ....core.softmax import compute_softmax
from ..model_store import Model, Weights
from .engine import EMOTION_SLICE, POLARITY_SLICE, Engine, Prediction
from .linear import FloatArray
from .ngrams import CharacterBatch, expand_ngram_weights

_CODE_POINT_COUNT = 0x110000


def build_character_lookup(alphabet: NDArray[np.uint32]) -> NDArray[np.uint16]:
    """Return a lookup table from code point to 1-based index in `alphabet`, with 0 for other characters."""
    ids = np.zeros(_CODE_POINT_COUNT, dtype=np.uint16)
    ids[alphabet] = np.arange(1, len(alphabet) + 1)
    return ids


class CharacterFilters:
    """A width-3 character convolution, implemented as three 16-bit integer table lookups."""

    def __init__(self, weights: Weights) -> None:
        self._ids = build_character_lookup(weights["alphabet"])
        tables = weights["characters"].astype(np.float32) @ weights["filters"]
        tables[0] += weights["thresholds"]
        self._quantization_scale = np.float32(np.abs(tables).max() / 10_000)
        self.tables = np.rint(tables / self._quantization_scale).astype(np.int16)

    def __call__(self, characters: CharacterBatch) -> FloatArray:
        """Return each filter's maximum activation in each text."""
        pooled = [
            np.zeros((0, self.tables.shape[2]), dtype=np.int16),
            *map(self._compute_max_activations, characters.iter_chunks()),
        ]
        return np.concatenate(pooled) * self._quantization_scale

    def _compute_max_activations(self, chunk: CharacterBatch) -> NDArray[np.int16]:
        # Sorted by descending length, the texts that extend to a given position form a prefix of the rows.
        order = np.argsort(-chunk.lengths)
        starts = (np.cumsum(chunk.lengths) - chunk.lengths)[order]
        active_counts = np.searchsorted(-chunk.lengths[order], -np.arange(chunk.lengths.max()))
        ids = self._ids.take(np.stack(chunk.build_windows(), axis=1))
        max_activations = np.zeros((len(order), self.tables.shape[2]), dtype=np.int16)
        first_table, second_table, third_table = self.tables
        for position, active_count in enumerate(active_counts):
            window = ids.take(starts[:active_count] + position, axis=0)
            activations = first_table.take(window[:, 0], axis=0)
            activations += second_table.take(window[:, 1], axis=0)
            activations += third_table.take(window[:, 2], axis=0)
            np.maximum(max_activations[:active_count], activations, out=max_activations[:active_count])
        return max_activations[np.argsort(order)]


class FastEngine(Engine):
    """The default engine. Calibration is merged into its weights, so the logits are a single sum."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.filters = CharacterFilters(model.weights)
        self.ngram_weights = expand_ngram_weights(model.weights)

    @property
    def size(self) -> int:
        return super().size + self.ngram_weights.nbytes + self.filters.tables.nbytes

    def compute_logits(self, features: csr_array, pooled: FloatArray) -> FloatArray:
        """Return the logits for n-gram `features` and `pooled` filter activations."""
        weights = self.model.weights
        return np.asarray(features @ self.ngram_weights + pooled @ weights["head"] + weights["bias"])

    def predict(self, texts: pl.Series) -> Prediction:
        """Return polarity probabilities and, if supported, emotion probabilities."""
        return self.predict_with_features(texts)[1]

    def predict_with_features(self, texts: pl.Series) -> tuple[csr_array, Prediction]:
        """Return the n-gram features and the prediction of `texts`. The kind model uses both."""
        characters = CharacterBatch.from_texts(texts)
        features = characters.compute_ngram_features()
        logits = self.compute_logits(features, self.filters(characters))
        return features, Prediction(
            compute_softmax(logits[:, POLARITY_SLICE]),
            compute_softmax(logits[:, EMOTION_SLICE]) if self.has_emotions else None,
        )
