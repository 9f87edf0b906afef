import itertools

import numpy as np
import pytest

from pipeline.core.errors import InsufficientDataError, UserError
from pipeline.features.antecedents.algorithms import minimisation
from pipeline.features.antecedents.algorithms.calibration import calibrate_memberships, suggest_anchors
from pipeline.features.antecedents.algorithms.fit_measures import compute_inclusion, compute_pri, compute_relevance
from pipeline.features.antecedents.algorithms.minimisation import (
    build_row_mask,
    compute_containment,
    compute_solutions,
    minimize_truth_table,
)
from pipeline.features.antecedents.algorithms.nca import compute_ceiling
from pipeline.features.antecedents.algorithms.study import run_study
from pipeline.features.antecedents.case_files import EXAMPLE_SETTINGS, load_example_cases
from pipeline.features.antecedents.schema import ABSENT, ANY, PRESENT
from pipeline.features.antecedents.settings import AntecedentSettings, Case, CaseTable


def build_case_table(values):
    columns = (*(f"c{index}" for index in range(len(values[0]) - 1)), "y")
    return CaseTable(columns, tuple(Case(str(index), tuple(row)) for index, row in enumerate(values)))


def test_calibration_matches_increasing_and_decreasing_anchors():
    values = np.array([2.0, 10, 50])
    assert calibrate_memberships(values, (2, 10, 50)) == pytest.approx([0.05, 0.5, 0.95])
    assert calibrate_memberships(values, (50, 10, 2)) == pytest.approx([0.95, 0.5, 0.05])


def test_suggested_anchors_put_no_case_on_the_crossover():
    assert suggest_anchors(np.array([1.0] * 30 + [2])) == (1, 1.5, 2)
    assert suggest_anchors(np.array([1.0, 1, 2, 2, 2, 3, 3, 3]), decreasing=True) == (3, 2.5, 1)
    assert suggest_anchors(np.array([0.1, 0.9])) is None


def test_fit_measures_match_known_values():
    x, y = np.array([0.8, 0.6, 0.2]), np.array([0.9, 0.4, 0.7])  # Σ min(x, y) = 1.4, Σ min(x, y, 1 - y) = 0.7
    assert compute_inclusion(x, y) == pytest.approx(1.4 / 1.6)
    assert compute_inclusion(y, x) == pytest.approx(1.4 / 2.0)
    assert compute_pri(x, y) == pytest.approx(0.7 / 0.9)
    assert compute_relevance(x, y) == pytest.approx(1.4 / 1.6)


def test_nca_matches_known_values():
    # Corners (0, 0.2), (0.5, 0.6) and (1, 1) lie on y = 0.2 + 0.8 x. The steps leave 0.5 * 0.8 + 0.5 * 0.4 empty.
    result = compute_ceiling(np.array([0.0, 0, 5, 7, 10]), np.array([0.0, 2, 6, 1, 10]), permutations=3000)
    assert result.effects == pytest.approx([0.6, 0.4])
    assert result.line == pytest.approx((0.2, 0.8))
    assert result.bottlenecks[0].tolist() == [0, 0, 0, 0.5, 0.5, 0.5, 0.5, 1, 1, 1, 1]
    assert result.bottlenecks[1][[1, 4, 10]] == pytest.approx([0, 0.25, 1])
    permuted_outcomes = itertools.permutations([0.0, 2, 6, 1, 10])
    effects = np.array(
        [compute_ceiling(np.array([0.0, 0, 5, 7, 10]), np.array(y), 1).effects for y in permuted_outcomes]
    )
    assert result.p_values == pytest.approx((effects >= result.effects - 1e-9).mean(axis=0), abs=0.03)


def test_nca_effect_is_zero_when_maximum_outcome_has_minimum_condition():
    result = compute_ceiling(np.array([0.0, 1, 2]), np.array([9.0, 1, 4]), 50)
    assert result.effects.tolist() == [0, 0]
    assert not result.bottlenecks.any()


@pytest.mark.parametrize("seed", range(25))
def test_minimisation_agrees_with_brute_force(seed):
    rows = np.array(list(itertools.product((0, 1), repeat=4)))
    row_types = np.random.default_rng(seed).choice(3, len(rows), p=[0.45, 0.35, 0.2])
    positive, negative = rows[row_types == 0], rows[row_types == 1]
    terms = np.array(list(itertools.product((0, 1, 2), repeat=4)))
    terms = terms[~compute_containment(terms, negative).any(axis=1)]
    terms = terms[compute_containment(terms, terms).sum(axis=0) == 1]
    for size in itertools.count(1):
        covers = [
            candidate
            for candidate in map(np.array, itertools.combinations(terms, size))
            if compute_containment(candidate, positive).any(0).all()
        ]
        if covers:
            break
    result = minimize_truth_table(positive, ~build_row_mask(negative))
    assert any(sorted(result.terms.tolist()) == sorted(cover.tolist()) for cover in covers)
    assert (result.terms != ANY).sum() == min((cover != ANY).sum() for cover in covers)
    assert result.proven
    assert result.ambiguous == (len(covers) > 1)


def test_the_intermediate_solution_uses_only_easy_remainders():
    positive, negative = np.array([[1, 1, 0]]), np.array([[0, 1, 0]])
    for expected, term in (
        ([PRESENT] * 3, [1, 1, ANY]),
        ([PRESENT, ABSENT, ABSENT], [1, ANY, 0]),
        ([ANY] * 3, [1, 1, 0]),
    ):
        result = {name: cover.terms.tolist() for name, cover in compute_solutions(positive, negative, expected).items()}
        assert result == {"conservative": [[1, 1, 0]], "intermediate": [term], "parsimonious": [[1, ANY, ANY]]}


def test_search_timeout_returns_valid_cover_with_note(monkeypatch):
    monkeypatch.setattr(minimisation, "SEARCH_TIMEOUT_SECONDS", 0.0)
    values = np.random.default_rng(0).integers(0, 2, (250, 13)).astype(float)
    result = run_study(build_case_table(values), AntecedentSettings("y", permutations=1))
    assert "antecedents.note.unproven.parsimonious" in [note.key for note in result.notes]
    overall_rows = result.solutions.filter(term="all")
    assert overall_rows["consistency"].to_list() == [1, 1, 1]
    assert overall_rows["coverage"].n_unique() == 1


def test_study_recovers_known_terms_from_synthetic_cases():
    solutions = run_study(load_example_cases(), EXAMPLE_SETTINGS).solutions
    terms = solutions.filter(solution="intermediate")[:-1]
    assert set(terms["term"]) == {"public_safety*~response_hours*media", "enterprise*leader_reach*media"}
    assert [sum(core) for core in terms["core"].to_list()] == [2, 2]
    assert (terms["unique_coverage"] < terms["coverage"]).all()


def test_inadequate_tables_produce_notes_or_errors():
    values = [[1, 0.5, 1, 1, 0.9], [0, 0.2, 1, 0, 0.1], [1, 0.7, 1, 0, 0.8], [0, 0.9, 1, 1, 0.2], [0, 0, 1, 1, 0.3]]
    result = run_study(build_case_table([*values, [None, 0, 1, 1, 1]]), AntecedentSettings("y"))
    notes = {note.key.split(".")[2] for note in result.notes}
    assert notes >= {"constant", "incomplete", "few", "undecided"}
    with pytest.raises(InsufficientDataError, match="4"):
        run_study(build_case_table(values[:4]), AntecedentSettings("y"))
    with pytest.raises(InsufficientDataError, match="15"):
        run_study(build_case_table(np.random.default_rng(0).random((9, 17))), AntecedentSettings("y"))
    with pytest.raises(UserError, match="c1"):
        run_study(build_case_table(values), AntecedentSettings("y", anchors={"c1": (0, 1, 0.5)}))
