"""Ragin's direct calibration: raw values to fuzzy-set memberships."""

import numpy as np

from ..settings import Anchors

FULL_LOG_ODDS = np.log(0.95 / 0.05)


def suggest_anchors(values: np.ndarray, decreasing: bool = False) -> Anchors | None:
    """Return anchors near the 5th, 50th and 95th percentiles of non-constant `values`.

    Return None if the values lie within 0..1 and are not `decreasing`. The crossover is the midpoint between two
    neighbouring values that splits the cases most evenly, so that no membership is exactly 0.5.
    """
    if not decreasing and values.min() >= 0 and values.max() <= 1:
        return None
    unique_values, counts = np.unique(values, return_counts=True)
    split_index = np.abs(counts.cumsum()[:-1] - len(values) / 2).argmin()
    low, high = np.quantile(values, [0.05, 0.95])
    low, high = float(min(low, unique_values[split_index])), float(max(high, unique_values[split_index + 1]))
    crossover = float(unique_values[split_index : split_index + 2].mean())
    return (high, crossover, low) if decreasing else (low, crossover, high)


def calibrate_memberships(values: np.ndarray, anchors: Anchors) -> np.ndarray:
    """Return logistic memberships that are 0.05, 0.5 and 0.95 at the increasing or decreasing `anchors`."""
    full_out, crossover, full_in = anchors
    distance = values - crossover
    scaled = np.where(
        distance * (full_in - crossover) > 0, distance / (full_in - crossover), distance / (crossover - full_out)
    )
    return 0.5 + 0.5 * np.tanh(FULL_LOG_ODDS * scaled / 2)
