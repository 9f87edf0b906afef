"""Dul's Necessary Condition Analysis: the empty upper-left corner of a scatter plot, within the observed scope."""

import numpy as np

from ..schema import OUTCOME_LEVELS, CeilingResult, normalize_range


def compute_ceiling(condition: np.ndarray, outcome: np.ndarray, permutations: int, seed: int = 0) -> CeilingResult:
    """Fit the CE-FDH and CR-FDH ceilings. `condition` and `outcome` must both vary.

    The p-value is the share of permuted outcomes with an effect at least as large.
    """
    order = np.argsort(condition, kind="stable")
    x, y = normalize_range(condition)[order], normalize_range(outcome)[order]
    outcome_samples = np.vstack([y, np.random.default_rng(seed).permuted(np.tile(y, (permutations, 1)), axis=1)])
    unique_x, starts = np.unique(x, return_index=True)
    steps = np.maximum.accumulate(np.maximum.reduceat(outcome_samples, starts, axis=1), axis=1)
    is_corner = np.diff(steps, axis=1, prepend=-1) > 0
    intercepts, slopes = _fit_lines(unique_x, steps, is_corner)
    effects = np.stack([(1 - steps[:, :-1]) @ np.diff(unique_x), _compute_area_above(intercepts, slopes)])

    step_bottlenecks = unique_x[np.searchsorted(steps[0], OUTCOME_LEVELS - 1e-12)]
    line_bottlenecks = np.maximum(np.nan_to_num((OUTCOME_LEVELS - intercepts[0]) / slopes[0]), 0)
    return CeilingResult(
        effects=effects[:, 0],
        p_values=(effects >= effects[:, :1] - 1e-12).mean(axis=1),
        corners=np.column_stack([unique_x, steps[0]])[is_corner[0]],
        line=(float(intercepts[0]), float(slopes[0])),
        accuracy=1 - float((y > intercepts[0] + slopes[0] * x + 1e-9).mean()),
        bottlenecks=np.stack([step_bottlenecks, np.where(line_bottlenecks > 1 + 1e-9, np.nan, line_bottlenecks)]),
    )


def _fit_lines(unique_x: np.ndarray, steps: np.ndarray, is_corner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the intercept and slope of the least-squares line through each row's corners."""
    corner_count = is_corner.sum(axis=1)
    mean_x, mean_y = is_corner @ unique_x / corner_count, (is_corner * steps).sum(axis=1) / corner_count
    centred = (unique_x - mean_x[:, None]) * is_corner
    slopes = (centred * steps).sum(axis=1) / np.where(corner_count > 1, (centred**2).sum(axis=1), np.nan)
    return mean_y - slopes * mean_x, slopes


def _compute_area_above(intercepts: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """Return the area of the unit square above each increasing line."""
    entry_x, exit_x = (np.clip((edge - intercepts) / slopes, 0, 1) for edge in (0, 1))
    return np.nan_to_num(entry_x + (exit_x - entry_x) * (1 - intercepts - slopes * (entry_x + exit_x) / 2))
