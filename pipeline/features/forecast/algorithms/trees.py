"""Gradient-boosted trees over the same windows as the networks; each leaf holds all 24 horizons."""

from collections.abc import Mapping

import numpy as np

from ....core.array_types import FloatArray

TREE_DEPTH = 5
AVERAGING_HOURS = (2, 3, 6, 12, 24)


def build_tree_features(steps: FloatArray) -> FloatArray:
    """Return features: recent deviations from the current level, their means and peak, noise and time of day."""
    distance, observed_mask = steps[:, :, 0], steps[:, :, 1]
    means = [distance[:, -span:].mean(axis=1) for span in AVERAGING_HOURS]
    extras = [distance.max(axis=1), np.abs(np.diff(distance[:, -8:])).mean(axis=1), observed_mask.sum(axis=1)]
    noise = [steps[:, -span:, 2].mean(axis=1) for span in AVERAGING_HOURS]
    return np.column_stack([distance[:, -6:], distance[:, :3], *means, *extras, *noise, steps[:, -1, 2:6]])


def run_trees(weights: Mapping[str, np.ndarray], features: FloatArray) -> FloatArray:
    """The median's distance from `Windows.base`.

    Trees are complete and stored in heap order: node n has the children 2n + 1 (at most the threshold) and 2n + 2.
    """
    trees, rows = np.arange(len(weights["feature"]))[:, None], np.arange(len(features))
    nodes = np.zeros((len(trees), len(rows)), dtype=np.intp)
    for _ in range(TREE_DEPTH):
        nodes = 2 * nodes + 1 + (features[rows, weights["feature"][trees, nodes]] > weights["threshold"][trees, nodes])
    total = np.zeros((len(rows), weights["leaves"].shape[2]), dtype=np.float32)
    for leaves, leaf_indices in zip(weights["leaves"], nodes - (2**TREE_DEPTH - 1), strict=True):
        total += leaves[leaf_indices]
    return total
