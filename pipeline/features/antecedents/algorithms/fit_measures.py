"""Set-theoretic measures of fit (Ragin; Schneider and Wagemann). Cases lie along the last axis; 0/0 is NaN."""

import numpy as np


def _compute_ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    return np.asarray(numerator / np.where(denominator > 1e-12, denominator, np.nan))


def compute_inclusion(subset: np.ndarray, superset: np.ndarray) -> np.ndarray:
    """Return Σ min(x, y) / Σ x, where x is `subset` and y is `superset`.

    This is the consistency of x as sufficient for y, and the coverage of x as necessary for y. With the arguments
    swapped it is the coverage of a sufficient condition, and the consistency of a necessary one.
    """
    return _compute_ratio(np.minimum(subset, superset).sum(axis=-1), subset.sum(axis=-1))


def compute_pri(term: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Return the proportional reduction in inconsistency: low if `term` is also a subset of the negated `outcome`."""
    overlap = np.minimum(term, np.minimum(outcome, 1 - outcome)).sum(axis=-1)
    return _compute_ratio(np.minimum(term, outcome).sum(axis=-1) - overlap, term.sum(axis=-1) - overlap)


def compute_relevance(condition: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Return the relevance of necessity: low if `condition` is nearly always present, so trivially necessary."""
    return _compute_ratio((1 - condition).sum(axis=-1), (1 - np.minimum(condition, outcome)).sum(axis=-1))
