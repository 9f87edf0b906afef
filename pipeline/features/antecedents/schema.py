"""The step identifier, result types and shared constants of the antecedent analysis."""

from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import polars as pl

from ...core.i18n import Message
from ...storage.results import StepId
from .settings import Anchors

ABSENT, PRESENT, ANY = 0, 1, 2
OVERALL_TERM = "all"
OUTCOME_LEVELS = np.linspace(0, 1, 11)


def normalize_range(values: np.ndarray) -> np.ndarray:
    """Scale `values` linearly so that their observed range is 0 to 1."""
    return np.asarray((values - values.min()) / np.ptp(values))


def has_decreasing_anchors(anchors: Anchors | None) -> bool:
    """Return whether `anchors` map larger raw values to smaller memberships."""
    return anchors is not None and anchors[0] > anchors[2]


@dataclass(frozen=True)
class CeilingResult:
    """Pairs are (CE-FDH, CR-FDH). Coordinates are shares of each variable's observed range."""

    effects: np.ndarray
    p_values: np.ndarray
    corners: np.ndarray  # (x, y) of the step function's upper-left corners
    line: tuple[float, float]  # CR-FDH intercept and slope; NaN when there is one corner, and so no empty space
    accuracy: float  # the share of cases on or under that line
    bottlenecks: np.ndarray  # the minimum x for each of OUTCOME_LEVELS; 0 is "not necessary", NaN is out of range


@dataclass(frozen=True)
class StudyResult:
    """The inputs, result tables and notes of an antecedent analysis."""

    outcome: str
    conditions: list[str]
    cases: np.ndarray
    raw_values: dict[str, np.ndarray]
    anchors: dict[str, Anchors | None]  # None for a column that already holds memberships
    necessity: pl.DataFrame
    ceilings: dict[str, CeilingResult]
    truth_table: pl.DataFrame
    solutions: pl.DataFrame | None  # None when there is nothing to minimise; a note says why
    notes: list[Message]

    def is_decreasing(self, column: str) -> bool:
        """Return whether membership decreases as the raw value of `column` increases."""
        return has_decreasing_anchors(self.anchors[column])

    def to_share(self, column: str) -> np.ndarray:
        """Return the NCA coordinate of each case: a share of the observed range, increasing with membership."""
        return normalize_range(-self.raw_values[column] if self.is_decreasing(column) else self.raw_values[column])

    def from_share(self, column: str, share: np.ndarray) -> np.ndarray:
        """Convert `share` of the observed range back to the raw units of `column`."""
        values = self.raw_values[column]
        return np.asarray(values.min() + np.ptp(values) * (1 - share if self.is_decreasing(column) else share))


class StudyMetadata(TypedDict):
    """The fields of `StudyResult` that are stored as JSON. The other fields are stored as tables."""

    outcome: str
    conditions: list[str]
    cases: list[str]
    raw_values: dict[str, list[float]]
    anchors: dict[str, Anchors | None]
    notes: list[dict[str, Any]]


ANTECEDENTS_STEP = StepId[StudyMetadata]("antecedents")
