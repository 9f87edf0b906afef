"""Identifiers and result metadata of the sentiment steps."""

from typing import Any, TypedDict

from ...posts.schema import EmptyMetadata
from ...storage.results import StepId


class TrialMetadata(TypedDict):
    """The tested model, its `SentimentSettings` fields, and the attention weight of each word of the first text."""

    model: str
    settings: dict[str, Any]
    attention: list[tuple[str, float]]


class TrainingMetadata(TypedDict):
    """The trained model's name, and the example counts and F1 scores on its card."""

    name: str
    notes: dict[str, Any]


SCORING_LEXICON_STEP = StepId[EmptyMetadata]("scoring_lexicon")
TRY_MODEL_STEP = StepId[TrialMetadata]("try_model")
TRAIN_MODEL_STEP = StepId[TrainingMetadata]("train_model")
