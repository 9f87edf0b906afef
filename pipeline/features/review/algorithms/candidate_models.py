"""Every model that can be compared, as a function from texts to class probabilities."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import cast

import numpy as np
import polars as pl

from ....core.softmax import compute_softmax
from ...sentiment.algorithms import cache, catalogue, kind
from ...sentiment.algorithms.engine import Engine
from ...sentiment.algorithms.linear import FloatArray, fit_softmax
from ...sentiment.algorithms.ngrams import compute_ngram_features
from ...sentiment.algorithms.opinion_filters import OpinionFilters, load_selected_filters
from ...sentiment.settings import KindSettings, OpinionFilterName, TrainingOptions
from ..settings import ComparisonSettings

Predictor = Callable[[pl.Series], FloatArray]


def build_polarity_predictor(engine: Engine) -> Predictor:
    """Return a function from texts to the polarity probabilities of `engine`."""
    return lambda texts: engine.predict(texts).polarity


def _build_binary_predictor(predict_positive: Callable[[pl.Series], FloatArray]) -> Predictor:
    return lambda texts: np.column_stack(
        [1 - (positive_probabilities := predict_positive(texts)), positive_probabilities]
    )


def _predict_default_opinion(texts: pl.Series) -> FloatArray:
    return kind.load_kind_model().predict_probabilities(
        texts.to_frame("own_text").with_columns(is_repost=False), *cache.get_fast_engine().predict_with_features(texts)
    )[1]


def load_pretrained_predictor(name: str, settings: ComparisonSettings) -> Predictor:
    """Return a predictor for the bundled or stored model `name`, without training."""
    if settings.task == "polarity":
        return build_polarity_predictor(cache.get_engine(name))
    if name == "default":
        return _build_binary_predictor(_predict_default_opinion)
    return _build_binary_predictor(
        partial(
            load_selected_filters(KindSettings(pairs=settings.pairs)).predict_probabilities,
            cast(OpinionFilterName, name),
        )
    )


class Trainer:
    """Trains models from scratch on one set of examples."""

    def __init__(
        self, examples: pl.DataFrame, settings: ComparisonSettings, report_progress: Callable[[], None]
    ) -> None:
        self.examples, self.settings, self.report_progress = examples, settings, report_progress

    @cached_property
    def _filters(self) -> OpinionFilters:
        opinion_mask = (self.examples["label"] == "opinion").to_numpy()
        return OpinionFilters.train(self.examples["text"], opinion_mask, self.settings.pairs)

    def _train_ngram_opinion_model(self) -> Predictor:
        features = compute_ngram_features(self.examples["text"])
        active_buckets = np.unique(features.indices)
        opinion_mask = (self.examples["label"] == "opinion").to_numpy()
        weights = fit_softmax(
            features[:, active_buckets], np.column_stack([~opinion_mask, opinion_mask]).astype(np.float32), penalty=0.5
        )
        return lambda texts: compute_softmax(compute_ngram_features(texts)[:, active_buckets] @ weights)

    def train(self, name: str, vector_size: int = TrainingOptions.vector_size) -> Predictor:
        """Train the model `name` on the examples and return its predictor."""
        if self.settings.task == "polarity":
            labelled_posts = self.examples.rename({"label": "polarity"})
            options = TrainingOptions(seed=self.settings.seed, vector_size=vector_size)
            return build_polarity_predictor(
                catalogue.train_engine(name, labelled_posts, options, lambda *_: self.report_progress())
            )
        if name == "default":
            return self._train_ngram_opinion_model()
        return _build_binary_predictor(partial(self._filters.predict_probabilities, cast(OpinionFilterName, name)))
