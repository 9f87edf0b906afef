"""The default cascade's second stage: the mean of two models' probabilities."""

import polars as pl

from ..model_store import Model
from .engine import Engine, Prediction


class EnsembleEngine(Engine):
    """The average of two engines that both predict emotions."""

    def __init__(self, first: Engine, second: Engine) -> None:
        config = {"members": [first.revision, second.revision], "emotions": True}
        super().__init__(Model.from_weights("ensemble", config, {}))
        self._members = first, second

    def predict(self, texts: pl.Series) -> Prediction:
        """Return the members' mean polarity and emotion probabilities."""
        first, second = (member.predict(texts) for member in self._members)
        assert first.emotion is not None
        assert second.emotion is not None
        return Prediction((first.polarity + second.polarity) / 2, (first.emotion + second.emotion) / 2)
