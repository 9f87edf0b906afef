"""SnowNLP, the flood paper's engine: naive Bayes over its own segmenter, with two classes."""

from importlib.metadata import version

import numpy as np
import polars as pl
from snownlp import sentiment
from snownlp.utils.frequency import AddOneProb

from ....core.errors import InsufficientDataError
from ....core.progress import ProgressCallback
from ..model_store import Model, pack_json, unpack_json
from .engine import Engine, Prediction
from .normalization import normalize_model_input
from .targets import TrainingSet

#: Its segmenter's tables, which stay in memory for as long as the process does.
_SEGMENTER_BYTES = 400 << 20


class SnowNlpEngine(Engine):
    """The SnowNLP engine, with the library's classifier if `model` is None.

    A retrained model is stored as word counts, never with marshal.
    """

    def __init__(self, model: Model | None = None) -> None:
        super().__init__(model or Model.from_weights("snownlp", {"version": version("snownlp")}, {}))
        self._sentiment = sentiment.Sentiment() if model else sentiment.classifier
        if model:
            bayes = self._sentiment.classifier
            for label, counts in unpack_json(model.weights["counts"]).items():
                bayes.d[label] = AddOneProb()
                bayes.d[label].d, bayes.d[label].total = counts, sum(counts.values())
                bayes.total += bayes.d[label].total

    @property
    def size(self) -> int:
        return super().size + _SEGMENTER_BYTES

    def predict(self, texts: pl.Series) -> Prediction:
        """Return polarity probabilities derived from SnowNLP's P(positive)."""
        scores = [self._sentiment.classify(text) if text else 0.5 for text in normalize_model_input(texts)]
        return Prediction.from_score(np.array(scores, dtype=np.float32))


def train_snownlp(examples: TrainingSet, progress: ProgressCallback) -> SnowNlpEngine:
    """Train on the negative and positive posts only, replacing SnowNLP's shopping review model."""
    texts, trainer = normalize_model_input(examples.texts), sentiment.Sentiment()
    negative_mask, _, positive_mask = (examples.targets[:, polarity] > 0 for polarity in range(3))
    rows = np.flatnonzero(negative_mask | positive_mask)
    for index, row in enumerate(rows.tolist()):
        trainer.classifier.train([(trainer.handle(texts[row]), "neg" if negative_mask[row] else "pos")])
        progress(index + 1, len(rows))
    counts = {label: distribution.d for label, distribution in trainer.classifier.d.items() if distribution.d}
    if len(counts) < 2:
        raise InsufficientDataError("models.needs_both_sides")
    return SnowNlpEngine(Model.from_weights("snownlp", {}, {"counts": pack_json(counts)}))
