"""The local Gi* statistic (Ord and Getis, 1995) with binary weights, and its significance.

Values are periods by places; NaN leaves a place out of its period. Weights are places by places, with a true diagonal.
The z-score is the closed formula, which holds for values of any sign. esda's `G_Local` agrees with it only with
`transform="B"` and a positive mean. All p-values are two-sided.
"""

import math
import warnings

import numpy as np
from numpy.typing import NDArray

from ....core.array_types import FloatArray

CONFIDENCE_LEVELS = (90, 95, 99)
_SEED = 0


def compute_z_scores(values: FloatArray, weights: NDArray[np.bool_]) -> FloatArray:
    """Return Gi* z-scores; zero where all values are equal or a neighbourhood contains every area."""
    valid_mask = np.isfinite(values)
    n = valid_mask.sum(axis=1, keepdims=True)
    mean = np.where(valid_mask, values, 0).sum(axis=1, keepdims=True) / n.clip(min=1)
    centred = np.where(valid_mask, values - mean, 0)
    s = np.sqrt((centred**2).sum(axis=1, keepdims=True) / n.clip(min=1))
    w = valid_mask @ weights.T.astype(np.float64)
    standard_error = s * np.sqrt((n * w - w**2) / (n - 1).clip(min=1))
    testable_mask = valid_mask & (standard_error > 1e-9 * np.abs(mean))
    return np.divide(centred @ weights.T, standard_error, out=np.zeros(values.shape), where=testable_mask)


def compute_analytic_p_values(z: FloatArray) -> FloatArray:
    """Return two-sided p-values of `z` under the standard normal distribution."""
    return np.vectorize(math.erfc, otypes=[np.float64])(np.abs(z) / math.sqrt(2))


def compute_permutation_p_values(values: FloatArray, weights: NDArray[np.bool_], permutations: int) -> FloatArray:
    """Return p-values from conditional permutations: an area keeps its value and its neighbours are resampled.

    Draws equal to the observed sum count against it in both tails. esda's own `p_sim` counts them in one, which would
    make every stretch of zeros a significant cold spot.
    """
    from esda.getisord import G_Local
    from libpysal.weights import W

    p = np.ones(values.shape)
    for period, row in enumerate(values):
        valid_indices = np.flatnonzero(np.isfinite(row))
        if len(valid_indices) < 3 or np.ptp(row[valid_indices]) == 0:
            continue
        neighbour_weights = weights[np.ix_(valid_indices, valid_indices)] & ~np.eye(len(valid_indices), dtype=np.bool_)
        graph = W(
            {
                area_index: np.flatnonzero(neighbour_mask).tolist()
                for area_index, neighbour_mask in enumerate(neighbour_weights)
            },
            silence_warnings=True,
        )
        # esda warns of islands, of their zero variance, and about a p-value that is not used here.
        with warnings.catch_warnings(action="ignore"):
            statistic = G_Local(
                row[valid_indices] - row[valid_indices].min(), graph, "B", permutations, star=True, n_jobs=1, seed=_SEED
            )
        differences = statistic.rGs - statistic.Gs[:, None]
        extreme_count = np.minimum((differences >= -1e-12).sum(axis=1), (differences <= 1e-12).sum(axis=1))
        p[period, valid_indices] = np.minimum(1, 2 * (extreme_count + 1) / (permutations + 1))
    return p


def adjust_p_values(p: FloatArray, tested_mask: NDArray[np.bool_]) -> FloatArray:
    """Return Benjamini-Hochberg adjusted p-values per period for the areas in `tested_mask`, and 1 elsewhere."""
    # Equal to scipy.stats.false_discovery_control, whose import takes far longer than the whole hot spot analysis.
    adjusted = np.ones(p.shape)
    for period_index, mask in enumerate(tested_mask):
        indices = np.flatnonzero(mask)[p[period_index, mask].argsort()]
        scaled = p[period_index, indices] * (len(indices) / np.arange(1, len(indices) + 1))
        adjusted[period_index, indices] = np.minimum.accumulate(scaled[::-1])[::-1].clip(max=1)
    return adjusted


def compute_confidence_levels(p: FloatArray) -> NDArray[np.int8]:
    """Return the highest confidence level (90, 95 or 99) that each p-value reaches, or 0."""
    return np.select(
        [p <= (100 - level) / 100 for level in CONFIDENCE_LEVELS[::-1]], CONFIDENCE_LEVELS[::-1], 0
    ).astype(np.int8)
