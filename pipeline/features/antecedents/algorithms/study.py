"""The complete QCA and NCA analysis of one case table."""

import numpy as np

from ....core.errors import InsufficientDataError, UserError
from ....core.i18n import Message
from ..schema import ABSENT, ANY, PRESENT, StudyResult, has_decreasing_anchors
from ..settings import DECREASING_CONDITIONS, AntecedentSettings, CaseTable, check_anchors
from . import qca
from .calibration import calibrate_memberships, suggest_anchors
from .minimisation import MAX_CONDITIONS, compute_solutions
from .nca import compute_ceiling

MIN_CASES = 5
MIN_CASES_PER_CONDITION = 3
_DIRECTIONS = {"present": PRESENT, "absent": ABSENT, "either": ANY}


def run_study(table: CaseTable, settings: AntecedentSettings) -> StudyResult:
    """Run QCA on the calibrated memberships, and NCA on the raw values (negated where the anchors decrease)."""
    cases, raw_values, notes = _select_usable_data(table, settings)
    anchors = {
        name: settings.anchors.get(name) or suggest_anchors(raw_values[name], name in DECREASING_CONDITIONS)
        for name in raw_values
    }
    for name, column_anchors in settings.anchors.items():
        check_anchors(name, column_anchors)
    memberships = {
        name: calibrate_memberships(raw_values[name], column_anchors) if column_anchors else raw_values[name]
        for name, column_anchors in anchors.items()
    }
    oriented_values = {
        name: -values if has_decreasing_anchors(anchors[name]) else values for name, values in raw_values.items()
    }
    conditions = [name for name in raw_values if name != settings.outcome]
    sets, outcome = np.stack([memberships[name] for name in conditions]), memberships[settings.outcome]

    if len(cases) < MIN_CASES_PER_CONDITION * len(conditions):
        max_condition_count = len(cases) // MIN_CASES_PER_CONDITION
        notes.append(
            Message(
                "antecedents.note.few",
                {"cases": len(cases), "conditions": len(conditions), "most": max_condition_count},
            )
        )
    if crossover_case_count := int((sets == 0.5).any(axis=0).sum()):
        notes.append(Message("antecedents.note.undecided", {"n": crossover_case_count}))

    rows = qca.build_truth_table(cases, sets, outcome, settings)
    positive, negative = (
        rows["row"].to_numpy()[(rows["sufficient"] == is_sufficient).fill_null(False)]
        for is_sufficient in (True, False)
    )
    solutions = None
    if len(positive):
        expected = [_DIRECTIONS[settings.expectations.get(name, "present")] for name in conditions]
        covers = compute_solutions(positive, negative, expected)
        solutions = qca.describe_solutions(covers, conditions, cases, sets, outcome)
        notes += [] if len(negative) else [Message("antecedents.note.all_sufficient")]
        notes += [
            Message(f"antecedents.note.{'ambiguous' if cover.proven else 'unproven'}.{name}")
            for name, cover in covers.items()
            if cover.ambiguous
        ]
    else:
        notes.append(Message("antecedents.note.none_sufficient", {"cutoff": settings.cutoff}))
    ceilings = {
        name: compute_ceiling(oriented_values[name], oriented_values[settings.outcome], settings.permutations)
        for name in conditions
    }
    necessity_table = qca.compute_necessity(conditions, sets, outcome)
    return StudyResult(
        settings.outcome, conditions, cases, raw_values, anchors, necessity_table, ceilings, rows, solutions, notes
    )


def _select_usable_data(
    table: CaseTable, settings: AntecedentSettings
) -> tuple[np.ndarray, dict[str, np.ndarray], list[Message]]:
    """Return the names of the complete cases, the selected non-constant columns, and notes on exclusions."""
    if not 0 < settings.cutoff <= 1:
        raise UserError("antecedents.error.cutoff", cutoff=settings.cutoff)
    if settings.outcome not in table.columns:
        raise UserError("antecedents.error.outcome", column=settings.outcome, columns=", ".join(table.columns))
    selected_columns = [
        name for name in table.columns if name != settings.outcome and name in (settings.conditions or [name])
    ]
    selected_columns.append(settings.outcome)
    values = np.array([case.values for case in table.cases], dtype=float).reshape(-1, len(table.columns))
    values = values[:, [table.columns.index(name) for name in selected_columns]]
    complete_mask = np.isfinite(values).all(axis=1)
    if complete_mask.sum() < MIN_CASES:
        raise InsufficientDataError("antecedents.error.few", have=int(complete_mask.sum()), need=MIN_CASES)

    raw_values = {
        name: column
        for name, column in zip(selected_columns, values[complete_mask].T, strict=True)
        if np.ptp(column) > 0
    }
    if settings.outcome not in raw_values or len(raw_values) < 2:
        raise InsufficientDataError("antecedents.error.constant")
    if len(raw_values) - 1 > MAX_CONDITIONS:
        raise InsufficientDataError("antecedents.error.many", have=len(raw_values) - 1, most=MAX_CONDITIONS)
    notes = [
        Message("antecedents.note.constant", {"column": name}) for name in selected_columns if name not in raw_values
    ]
    if not complete_mask.all():
        notes.append(Message("antecedents.note.incomplete", {"n": int((~complete_mask).sum())}))
    return np.array([case.name for case in table.cases])[complete_mask], raw_values, notes
