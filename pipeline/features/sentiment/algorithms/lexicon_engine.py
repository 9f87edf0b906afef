"""Lexicon scoring behind the `Engine` interface."""

import polars as pl

from ....text import lexicon_scoring
from ..model_store import Model, pack_json
from .engine import PROBABILITY_COLUMNS, Engine, Prediction
from .targets import encode_targets


class LexiconEngine(Engine):
    """An engine that scores texts with a sentiment lexicon."""

    def __init__(self, lexicon: pl.DataFrame) -> None:
        super().__init__(Model.from_weights("lexicon", {"emotions": True}, {"lexicon": pack_json(lexicon.rows())}))
        self._lexicon = lexicon

    def predict(self, texts: pl.Series) -> Prediction:
        """Return polarity probabilities and one-hot emotions from the lexicon scores."""
        scores = lexicon_scoring.score_texts(texts.cast(pl.String).fill_null(""), self._lexicon)
        emotions = encode_targets(scores.with_columns(polarity=None))[:, len(PROBABILITY_COLUMNS) :]
        return Prediction(scores.select(PROBABILITY_COLUMNS).cast(pl.Float32).to_numpy(), emotions)
