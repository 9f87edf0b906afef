"""The case table and how it is analysed. Both belong to the workspace, since cases are whole events."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ...core.errors import UserError
from ...core.settings import SettingsGroup

#: The twelve conditions of ANSEC-MM's Table 1. The first seven are 0 or 1.
EVENT_TYPES = ("rights_dispute", "public_safety", "moral_order")
SUBJECT_TYPES = ("government", "enterprise", "public_figure", "citizens")
NUMERIC_CONDITIONS = ("response_hours", "parties_blamed", "leader_reach", "activity", "media")
CONDITIONS = (*EVENT_TYPES, *SUBJECT_TYPES, *NUMERIC_CONDITIONS)
OUTCOME = "negative_posts"
#: A quick response is a small number of hours, so membership falls as these rise.
DECREASING_CONDITIONS = ("response_hours",)

Expectation = Literal["present", "absent", "either"]
Anchors = tuple[float, float, float]  # fully out, crossover, fully in


def check_anchors(column: str, anchors: Sequence[float | None]) -> None:
    """Raise `UserError` unless the three `anchors` of `column` are strictly monotonic."""
    full_out, crossover, full_in = (math.nan if anchor is None else anchor for anchor in anchors)
    if not (crossover - full_out) * (full_in - crossover) > 0:
        raise UserError("antecedents.error.anchors", column=column)


@dataclass(frozen=True)
class Case:
    """A named event with one value per table column; None is missing."""

    name: str
    values: tuple[float | None, ...]


@dataclass(frozen=True)
class CaseTable(SettingsGroup):
    """The cases to compare and their column names."""

    section = "cases"

    columns: tuple[str, ...] = (*CONDITIONS, OUTCOME)
    cases: tuple[Case, ...] = ()
    invented: bool = False


@dataclass(frozen=True)
class AntecedentSettings(SettingsGroup):
    """The variables, calibration anchors and thresholds of the analysis."""

    section = "antecedents"

    outcome: str = OUTCOME
    conditions: tuple[str, ...] = ()  # empty means every other column
    anchors: dict[str, Anchors] = field(default_factory=dict)  # by column; the others come from the data
    expectations: dict[str, Expectation] = field(default_factory=dict)  # "present" unless named
    cutoff: float = 0.8  # minimum consistency of a truth-table row that counts as sufficient
    pri_cutoff: float = 0.0
    least_cases: int = 1  # a row with fewer is a remainder
    permutations: int = 1000
