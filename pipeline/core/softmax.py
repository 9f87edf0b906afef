"""The softmax function."""

import numpy as np
from numpy.typing import NDArray

from .array_types import FloatArray


def compute_softmax(logits: FloatArray) -> NDArray[np.float32]:
    """Return the row-wise softmax of `logits`."""
    probabilities = np.exp(logits - logits.max(axis=1, keepdims=True))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    return np.asarray(probabilities, dtype=np.float32)
