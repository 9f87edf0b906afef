"""Softmax regression on soft labels, and the calibration that is built on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....core.softmax import compute_softmax

FloatArray = NDArray[np.float32]


def fit_softmax(
    features: Any, targets: FloatArray, penalty: float, offset: FloatArray | None = None, max_iterations: int = 100
) -> FloatArray:
    """Weights, one column per class, that minimise cross-entropy plus `penalty` / 2 times their squared length.

    `features` is dense or sparse. A row of `targets` holds class probabilities times the row's weight, so a row of
    zeros is ignored. `offset` is added to the logits: with a model's own logits there, the result is a correction.
    """
    from scipy.optimize import minimize

    shape = (features.shape[1], targets.shape[1])
    row_weights = targets.sum(axis=1, keepdims=True)

    def compute_loss(flat_weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        logits = features @ flat_weights.reshape(shape).astype(np.float32)
        probabilities = compute_softmax(logits if offset is None else logits + offset)
        cross_entropy = -(targets * np.log(probabilities + 1e-12)).sum(dtype=np.float64)
        gradient = features.T @ (probabilities * row_weights - targets)
        return cross_entropy + penalty / 2 * flat_weights @ flat_weights, gradient.ravel() + penalty * flat_weights

    options = {"maxiter": max_iterations, "maxcor": 5, "ftol": 1e-6}
    solution = minimize(compute_loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(solution.x.reshape(shape), dtype=np.float32)
