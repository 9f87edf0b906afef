"""The interface shared by all sentiment models."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from ....core.label_values import EMOTIONS, POLARITIES
from ....core.schema import EMOTION_DTYPE, POLARITY_DTYPE
from ..model_store import Model
from .linear import FloatArray

#: The polarity of each emotion. Surprise has none of its own.
EMOTION_TO_POLARITY = {
    "angry": "negative",
    "sad": "negative",
    "fear": "negative",
    "happy": "positive",
    "neutral": "neutral",
}
#: A model's outputs, and a row of training targets, are the polarities followed by the emotions.
POLARITY_SLICE, EMOTION_SLICE = slice(0, 3), slice(3, 9)
OUTPUT_COUNT = len(POLARITIES) + len(EMOTIONS)
PROBABILITY_COLUMNS = [f"p_{polarity}" for polarity in POLARITIES]

_COMPATIBILITY_MASK = np.array(
    [[EMOTION_TO_POLARITY.get(emotion) == polarity for emotion in EMOTIONS] for polarity in POLARITIES]
)
_SURPRISE_INDEX = EMOTIONS.index("surprise")


@dataclass(frozen=True)
class Prediction:
    """Probabilities, one row per text, in the order of `POLARITIES` and `EMOTIONS`.

    `emotion` is None for polarity-only models.
    """

    polarity: FloatArray
    emotion: FloatArray | None = None

    @classmethod
    def from_score(cls, score: FloatArray) -> "Prediction":
        """Convert P(positive) to three classes.

        Neutral is the most probable from 0.4 to 0.6, and `sentiment` equals `score`.
        """
        neutral = np.interp(np.abs(score - 0.5), [0, 0.1, 0.5], [1, 0.4, 0])
        return cls(np.stack([1 - score - neutral / 2, neutral, score - neutral / 2], axis=1).astype(np.float32))

    def to_frame(self) -> pl.DataFrame:
        """Return `polarity`, `emotion`, `sentiment` and the probabilities.

        The emotion is surprise or is compatible with the polarity.
        """
        polarity_indices = self.polarity.argmax(axis=1)
        emotion = pl.lit(None, EMOTION_DTYPE)
        if self.emotion is not None:
            compatible_indices = np.where(_COMPATIBILITY_MASK[polarity_indices], self.emotion, -1).argmax(axis=1)
            emotion_indices = np.where(
                self.emotion.argmax(axis=1) == _SURPRISE_INDEX, _SURPRISE_INDEX, compatible_indices
            )
            emotion = pl.lit(pl.Series(EMOTIONS, dtype=EMOTION_DTYPE).gather(emotion_indices))
        return pl.DataFrame(dict(zip(PROBABILITY_COLUMNS, self.polarity.T, strict=True))).select(
            pl.lit(pl.Series(POLARITIES, dtype=POLARITY_DTYPE).gather(polarity_indices)).alias("polarity"),
            emotion.alias("emotion"),
            (pl.col("p_positive") + pl.col("p_neutral") / 2).clip(0, 1).alias("sentiment"),
            *PROBABILITY_COLUMNS,
        )


class Engine(ABC):
    """A model in memory, ready to score."""

    device = "cpu"
    precision = "float32"

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def revision(self) -> str:
        return self.model.card.revision

    @property
    def has_emotions(self) -> bool:
        """False for a model that was trained on polarities alone."""
        return bool(self.model.card.config.get("emotions"))

    @property
    def size(self) -> int:
        """The approximate memory use in bytes."""
        return sum(array.nbytes for array in self.model.weights.values())

    @abstractmethod
    def predict(self, texts: pl.Series) -> Prediction:
        """Score any texts, empty and null ones included. A text's score does not depend on the others."""

    def compute_attention(self, text: str) -> list[tuple[str, float]]:
        """Return each word with its attention weight, or an empty list if the model exposes none."""
        return []

    def save(self, directory: Path) -> None:
        """Write the model to `directory`."""
        self.model.save(directory)
