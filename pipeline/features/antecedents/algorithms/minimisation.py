"""Boolean minimisation of a truth table, and Ragin's three solutions.

A row or term holds, for each condition, ABSENT, PRESENT or (in a term) ANY. A set of rows is a boolean array with one
axis of length 2 per condition, so all 3^k terms can be tested at once.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..schema import ABSENT, ANY, PRESENT

MAX_CONDITIONS = 15
SEARCH_TIMEOUT_SECONDS = 5.0


@dataclass(frozen=True)
class Cover:
    """A set of terms that covers all positive rows."""

    terms: np.ndarray
    proven: bool  # False if the search timed out: the cover is valid but may not be minimal
    ambiguous: bool  # another choice of as many terms covers the rows too


def compute_containment(terms: np.ndarray, subterms: np.ndarray) -> np.ndarray:
    """Return a boolean matrix whose entry (i, j) is whether `terms[i]` contains the row or term `subterms[j]`."""
    return np.asarray(((terms[:, None] == ANY) | (terms[:, None] == subterms)).all(axis=2))


def build_row_mask(terms: np.ndarray) -> np.ndarray:
    """Return the mask of the truth-table rows that any of `terms` covers."""
    row_mask = np.zeros((2,) * terms.shape[1], dtype=bool)
    for term in terms:
        row_mask[tuple(slice(None) if value == ANY else value for value in term)] = True
    return row_mask


def _reduce_over_terms(rows: np.ndarray, combine: np.ufunc) -> np.ndarray:
    for axis in range(rows.ndim):
        rows = np.concatenate([rows, combine(rows.take([ABSENT], axis), rows.take([PRESENT], axis))], axis)
    return rows


def find_prime_implicants(positive: np.ndarray, allowed_mask: np.ndarray) -> np.ndarray:
    """Return the terms that lie within `allowed_mask`, cover a `positive` row and have no redundant condition."""
    implicant_mask = _reduce_over_terms(allowed_mask, np.logical_and)
    prime_mask = implicant_mask & _reduce_over_terms(build_row_mask(positive), np.logical_or)
    for axis in range(allowed_mask.ndim):
        np.moveaxis(prime_mask, axis, 0)[:ANY] &= ~np.moveaxis(implicant_mask, axis, 0)[ANY]
    return np.argwhere(prime_mask).astype(np.int8)


def minimize_truth_table(positive: np.ndarray, allowed_mask: np.ndarray) -> Cover:
    """Return the cover of the `positive` rows with the fewest prime implicants, then the fewest conditions."""
    primes = find_prime_implicants(positive, allowed_mask)
    primes = primes[np.argsort((primes != ANY).sum(axis=1), kind="stable")]
    chart = compute_containment(primes, positive)
    essential_mask: np.ndarray = chart[:, chart.sum(axis=0) == 1].sum(axis=1) > 0
    remaining_chart = chart[:, ~chart[essential_mask].any(axis=0)]
    if not remaining_chart.size:
        return Cover(primes[essential_mask], proven=True, ambiguous=False)

    # Of the terms that cover the same remaining rows, only the shortest can be in the best cover.
    _, unique_indices, duplicate_counts = np.unique(
        np.packbits(remaining_chart, axis=1), axis=0, return_index=True, return_counts=True
    )
    lengths = (primes[unique_indices] != ANY).sum(axis=1)
    selected_mask, proven, ambiguous = _find_minimum_cover(
        remaining_chart[unique_indices], 1 + lengths / (primes.shape[1] * remaining_chart.shape[1] + 1)
    )
    essential_mask[unique_indices[selected_mask]] = True
    return Cover(primes[essential_mask], proven, ambiguous or bool((duplicate_counts[selected_mask] > 1).any()))


def _find_minimum_cover(chart: np.ndarray, costs: np.ndarray) -> tuple[np.ndarray, bool, bool]:
    """Solve set cover as an integer programme; return the term mask and whether it is proven and ambiguous.

    An alternative cover that cannot be excluded before the timeout counts as ambiguity.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csr_array

    cover_constraint = LinearConstraint(csr_array(chart.T.astype(np.int8)), lb=1)
    binary_options = {"integrality": np.ones(len(costs)), "bounds": Bounds(0, 1)}
    optimum = milp(
        costs,
        constraints=cover_constraint,
        options={"time_limit": SEARCH_TIMEOUT_SECONDS, "mip_rel_gap": 0},
        **binary_options,
    )
    if not optimum.success:
        candidates = [_find_greedy_cover(chart), *([] if optimum.x is None else [optimum.x > 0.5])]
        return min(candidates, key=lambda selected_mask: costs[selected_mask].sum()), False, True
    selected_mask = optimum.x > 0.5
    distinct_constraint = LinearConstraint(
        np.stack([selected_mask, np.ones(len(costs))]), ub=[selected_mask.sum() - 1, selected_mask.sum()]
    )
    alternative = milp(
        0 * costs,
        constraints=[cover_constraint, distinct_constraint],
        options={"time_limit": SEARCH_TIMEOUT_SECONDS / 5},
        **binary_options,
    )
    infeasible_status = 2
    return selected_mask, True, alternative.status != infeasible_status


def _find_greedy_cover(chart: np.ndarray) -> np.ndarray:
    selected_mask = np.zeros(len(chart), dtype=bool)
    while (uncovered_mask := ~chart[selected_mask].any(axis=0)).any():
        selected_mask[chart[:, uncovered_mask].sum(axis=1).argmax()] = True
    for term in np.flatnonzero(selected_mask):
        selected_mask[term] = (chart[selected_mask][:, chart[term]].sum(axis=0) == 1).any()
    return selected_mask


def compute_solutions(positive: np.ndarray, negative: np.ndarray, expected: Sequence[int]) -> dict[str, Cover]:
    """Return the conservative, intermediate and parsimonious solutions, which use no, easy or any remainders.

    A remainder is easy (Ragin and Sonnett) when a parsimonious term contains both it and a positive row from which
    it differs only in the `expected` directions. ANY in `expected` means no expectation.
    """
    parsimonious = minimize_truth_table(positive, ~build_row_mask(negative))
    terms, rows = np.nonzero(compute_containment(parsimonious.terms, positive))
    contrary_mask = positive[rows] == 1 - np.array(expected)
    easy_terms = np.where(contrary_mask & (parsimonious.terms[terms] == ANY), ANY, positive[rows])
    return {
        "conservative": minimize_truth_table(positive, build_row_mask(positive)),
        "intermediate": minimize_truth_table(positive, build_row_mask(easy_terms)),
        "parsimonious": parsimonious,
    }
