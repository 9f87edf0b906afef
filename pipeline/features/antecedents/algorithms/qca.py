"""Fuzzy-set QCA: the necessity table, the truth table and the solutions. `sets` is (conditions, cases)."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from ..schema import ABSENT, ANY, OVERALL_TERM, PRESENT
from ..settings import AntecedentSettings
from .fit_measures import compute_inclusion, compute_pri, compute_relevance
from .minimisation import Cover, compute_containment


def compute_membership(terms: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Return each case's minimum membership over each term's conditions, with shape (terms, cases)."""
    choices = np.stack([1 - sets, sets, np.ones_like(sets)])
    return np.asarray(choices[terms, np.arange(len(sets))].min(axis=1))


def compute_necessity(names: Sequence[str], sets: np.ndarray, outcome: np.ndarray) -> pl.DataFrame:
    """Return the consistency, coverage and relevance of each condition and its negation as necessary."""
    literal_sets = np.concatenate([sets, 1 - sets])
    return pl.DataFrame(
        {
            "condition": [*names, *names],
            "present": np.arange(len(literal_sets)) < len(sets),
            "consistency": compute_inclusion(outcome, literal_sets),
            "coverage": compute_inclusion(literal_sets, outcome),
            "relevance": compute_relevance(literal_sets, outcome),
        },
        nan_to_null=True,
    )


def build_truth_table(
    cases: np.ndarray, sets: np.ndarray, outcome: np.ndarray, settings: AntecedentSettings
) -> pl.DataFrame:
    """Return the observed rows, most consistent first. `sufficient` is null for a row with too few cases.

    A case with a membership of exactly 0.5 is in no row, though it still counts in every consistency.
    """
    assigned_mask = (sets != 0.5).all(axis=0)
    rows, row_indices = np.unique((sets.T[assigned_mask] > 0.5).astype(np.int8), axis=0, return_inverse=True)
    memberships = compute_membership(rows, sets)
    is_sufficient = (pl.col("consistency") >= settings.cutoff - 1e-9) & (
        pl.col("pri").fill_null(0) >= settings.pri_cutoff - 1e-9
    )
    return (
        pl.DataFrame(
            {
                "row": rows,
                "cases": pl.Series(
                    [cases[assigned_mask][row_indices == index].tolist() for index in range(len(rows))],
                    dtype=pl.List(str),
                ),
                "consistency": compute_inclusion(memberships, outcome),
                "pri": compute_pri(memberships, outcome),
            },
            nan_to_null=True,
        )
        .with_columns(sufficient=pl.when(pl.col("cases").list.len() >= settings.least_cases).then(is_sufficient))
        .sort("consistency", descending=True, maintain_order=True)
    )


def describe_solutions(
    covers: Mapping[str, Cover], names: Sequence[str], cases: np.ndarray, sets: np.ndarray, outcome: np.ndarray
) -> pl.DataFrame:
    """Return each solution's terms by descending coverage, then its overall row. `*` is AND and `~` is NOT.

    `core` marks the conditions shared with a parsimonious term that contains the term (Fiss); the rest are
    peripheral.
    """
    parsimonious_terms, rows = covers["parsimonious"].terms, []
    for solution, cover in covers.items():
        memberships = compute_membership(cover.terms, sets)
        solution_membership = memberships.max(axis=0)
        core = compute_containment(parsimonious_terms, cover.terms).T @ (parsimonious_terms != ANY)
        for index in np.argsort(-compute_inclusion(outcome, memberships), kind="stable"):
            other_membership = np.delete(memberships, index, axis=0).max(axis=0, initial=0)
            unique_coverage = float(
                compute_inclusion(outcome, solution_membership) - compute_inclusion(outcome, other_membership)
            )
            term = {
                "term": _format_term(cover.terms[index], names),
                **_compute_fit_measures(memberships[index], outcome, cases),
            }
            term_details = {
                "unique_coverage": unique_coverage,
                "values": cover.terms[index].tolist(),
                "core": core[index].tolist(),
            }
            rows.append({"solution": solution, **term, **term_details})
        rows.append(
            {"solution": solution, "term": OVERALL_TERM, **_compute_fit_measures(solution_membership, outcome, cases)}
        )
    return pl.DataFrame(rows).fill_nan(None)


def _compute_fit_measures(memberships: np.ndarray, outcome: np.ndarray, cases: np.ndarray) -> dict[str, object]:
    return {
        "consistency": float(compute_inclusion(memberships, outcome)),
        "pri": float(compute_pri(memberships, outcome)),
        "coverage": float(compute_inclusion(outcome, memberships)),
        "cases": cases[memberships > 0.5].tolist(),
    }


def _format_term(term: np.ndarray, names: Sequence[str]) -> str:
    prefixes = {ABSENT: "~", PRESENT: ""}
    return "*".join(prefixes[value] + name for name, value in zip(names, term, strict=True) if value != ANY) or "1"
