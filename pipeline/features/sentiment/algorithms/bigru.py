"""BiGRU-Att inference in numpy, so that the default model imports no torch. `network.py` defines the network."""

from itertools import chain

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....core.softmax import compute_softmax
from ..model_store import Model, unpack_json
from .engine import EMOTION_SLICE, OUTPUT_COUNT, POLARITY_SLICE, Engine, Prediction
from .linear import FloatArray
from .targets import apply_calibration
from .vocabulary import Vocabulary, split_words

#: Texts scored at once. Their activations then stay in the CPU cache.
_CHUNK_SIZE = 256


def _apply_negated_sigmoid(values: FloatArray) -> FloatArray:
    """Replace `values` with the sigmoid of their negation. numpy's `exp` is twice as fast as its `tanh`."""
    # An overflow gives infinity, whose reciprocal is the correct 0.
    with np.errstate(over="ignore"):
        np.exp(values, out=values)
    values += 1
    return np.reciprocal(values, out=values)


class _GruDirection:
    """One direction of the GRU, with weights of shape (gate, input, output) for the reset, update and new gates.

    The weights are scaled for `_apply_negated_sigmoid`, since tanh(x) = 2 sigmoid(2x) - 1.
    """

    def __init__(self, weights: dict[str, FloatArray], suffix: str) -> None:
        size, scales = weights[f"body.weight_hh_l0{suffix}"].shape[1], np.array([[[-1]], [[-1]], [[-2]]], np.float32)
        self._input_weight, self._state_weight, self._input_bias, state_bias = (
            np.ascontiguousarray(weights[f"body.{name}_l0{suffix}"].reshape(3, size, -1).transpose(0, 2, 1) * scales)
            for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        self._input_bias[:2] += state_bias[:2]
        self._new_gate_bias = state_bias[2]

    def compute_states(
        self, vectors: FloatArray, vector_indices: NDArray[np.intp], steps: list[NDArray[np.int64]], out: FloatArray
    ) -> None:
        """Write the state at each token to `out`.

        `vectors` are the distinct word vectors, `vector_indices` has each token's index in them, and `steps` lists
        the tokens read at each time step.
        """
        projections = vectors @ self._input_weight + self._input_bias
        state = np.zeros((len(steps[0]), out.shape[1]), np.float32)
        for tokens in steps:
            state = state[: len(tokens)]
            inputs, gates = projections.take(vector_indices[tokens], axis=1), state @ self._state_weight
            gates[:2] += inputs[:2]
            (reset, update), candidate = _apply_negated_sigmoid(gates[:2]), gates[2]
            candidate += self._new_gate_bias
            candidate *= reset
            candidate += inputs[2]
            _apply_negated_sigmoid(candidate)
            candidate *= 2
            candidate -= 1
            state -= candidate
            state *= update
            state += candidate
            out[tokens] = state


class BiGruEngine(Engine):
    """The engine of a stored network whose kind is `bigru`."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._vocabulary = Vocabulary(unpack_json(model.weights["words"]))
        self._weights = {name: array.astype(np.float32) for name, array in model.weights.items() if name != "words"}
        # Raises KeyError or ValueError for inconsistent weights while the model loads.
        self._directions = _GruDirection(self._weights, ""), _GruDirection(self._weights, "_reverse")
        self._compute_logits([[0]])

    @property
    def size(self) -> int:
        return 3 * super().size

    def _compute_logits(self, posts: list[list[int]]) -> tuple[FloatArray, FloatArray]:
        """Return the logits, and each word's attention weight. `posts` are in descending order of length."""
        weights, lengths = self._weights, np.fromiter(map(len, posts), np.int64)
        starts = np.cumsum(lengths) - lengths
        active_counts = np.searchsorted(-lengths, -np.arange(lengths[0]))
        word_ids, vector_indices = np.unique(np.fromiter(chain.from_iterable(posts), np.int64), return_inverse=True)
        forward_steps = [starts[:count] + step for step, count in enumerate(active_counts)]
        backward_steps = [starts[:count] + lengths[:count] - 1 - step for step, count in enumerate(active_counts)]
        states = np.empty((len(vector_indices), weights["head.weight"].shape[1]), np.float32)
        directions = zip(self._directions, (forward_steps, backward_steps), np.hsplit(states, 2), strict=True)
        for direction, steps, direction_states in directions:
            direction.compute_states(weights["vectors.weight"][word_ids], vector_indices, steps, direction_states)
        focus = states @ (-2 * weights["focus.0.weight"].T)
        focus -= 2 * weights["focus.0.bias"]
        # The constant term of tanh cancels in the softmax.
        scores = _apply_negated_sigmoid(focus) @ (2 * weights["focus.2.weight"][0])
        attention = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), lengths))
        attention /= np.repeat(np.add.reduceat(attention, starts), lengths)
        word_logits = states @ weights["head.weight"].T * attention[:, None]
        return np.add.reduceat(word_logits, starts) + weights["head.bias"], attention

    def predict(self, texts: pl.Series) -> Prediction:
        """Return calibrated polarity probabilities and, if supported, emotion probabilities."""
        posts = [self._vocabulary.encode_words(words) for words in split_words(texts)]
        order = np.argsort(-np.fromiter(map(len, posts), np.int64), kind="stable")
        logits = np.zeros((len(posts), OUTPUT_COUNT), dtype=np.float32)
        for start in range(0, len(posts), _CHUNK_SIZE):
            rows = order[start : start + _CHUNK_SIZE]
            logits[rows] = self._compute_logits([posts[row] for row in rows])[0]
        polarity = apply_calibration(logits[:, POLARITY_SLICE], self.model.weights["calibration"])
        return Prediction(polarity, compute_softmax(logits[:, EMOTION_SLICE]) if self.has_emotions else None)

    def compute_attention(self, text: str) -> list[tuple[str, float]]:
        """Return each token with its attention weight."""
        [words] = split_words(pl.Series([text]))
        attention = self._compute_logits([self._vocabulary.encode_words(words)])[1]
        return list(zip(self._vocabulary.split_unknown_words(words), attention.tolist(), strict=False))
