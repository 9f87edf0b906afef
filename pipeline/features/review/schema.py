"""Identifiers and result metadata of the review steps."""

from dataclasses import dataclass
from typing import Any, TypedDict

from ...posts.schema import EmptyMetadata
from ...storage.results import StepId


@dataclass(frozen=True)
class ShareEstimate:
    """An estimated proportion with its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class AuditResult:
    """The label counts of an audit, and its estimates of the negative share and error rate."""

    labels: int
    unlabelled: int
    population: int
    #: The share of all posts that the model calls negative.
    model_share: float
    negative: ShareEstimate
    error: ShareEstimate


class AuditMetadata(TypedDict):
    """The fields of an `AuditResult`, or None if there are too few labels."""

    audit: dict[str, Any] | None


class AdaptationMetadata(TypedDict):
    """The number of training examples and the name of the adapted model."""

    examples: int
    model: str


class ComparisonMetadata(TypedDict):
    """The number of examples, the `Message` fields by skipped model, and the `ComparisonSettings` fields."""

    posts: int
    skipped: dict[str, dict[str, Any]]
    settings: dict[str, Any]


class FilterTrainingMetadata(TypedDict):
    """The `KindSettings` fields that select the trained opinion filter."""

    settings: dict[str, Any]


DRAW_STEP = StepId[EmptyMetadata]("draw")
AUDIT_STEP = StepId[AuditMetadata]("audit")
INFORMATIVE_STEP = StepId[EmptyMetadata]("informative")
ADAPT_STEP = StepId[AdaptationMetadata]("adapt")
COMPARE_MODELS_STEP = StepId[ComparisonMetadata]("compare_models")
TRAIN_FILTER_STEP = StepId[FilterTrainingMetadata]("train_filter")
