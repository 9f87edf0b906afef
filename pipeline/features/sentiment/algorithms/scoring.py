"""Predict each post's kind and sentiment with the selected model."""

import time
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import polars as pl

from ....core.progress import ProgressCallback, ignore_progress
from ....core.schema import SCORE_SCHEMA
from ....engine.batches import BatchFunction
from ....engine.pool import ExecutorPool, ExecutorType
from ..settings import CASCADE_MODELS, DEFAULT_MODEL, KindSettings, SentimentSettings, get_final_model
from . import cache
from .engine import PROBABILITY_COLUMNS, Engine, Prediction
from .ensemble import EnsembleEngine
from .fast import FastEngine
from .kind import get_kind_revision, predict_kind
from .lexicon_engine import LexiconEngine

#: The columns that are read.
INPUT_COLUMNS = ("own_text", "relayed", "is_repost")
#: The negative or positive probability at which `own_text` is scored without its repost chain.
CONFIDENCE_THRESHOLD = 0.8
#: Posts per stored batch, by the model's family: a few seconds of work each.
_BATCH_SIZES = {"ensemble": 2_000, "bert": 128, "hub": 64, "snownlp": 256, "network": 8_000}
_FAST_BATCH_SIZE = 20_000
#: A GPU's batch holds several of BERT's chunks, so that the host prepares one while the device scores another.
_GPU_BATCH_SIZE = 32_768
#: Throughput is recorded only after this much scoring time.
_MIN_TIMING_SECONDS = 0.05
#: The scores of a post with no text, regardless of the model.
_EMPTY_TEXT_SCORES = {
    "polarity": "neutral",
    "emotion": "neutral",
    "sentiment": 0.5,
    "p_negative": 0,
    "p_neutral": 1,
    "p_positive": 0,
}

#: Returns the `INPUT_COLUMNS` of the posts at the given rows.
PostLoader = Callable[[pl.Series], pl.DataFrame]


def build_scoring_texts(posts: pl.DataFrame, own_scores: pl.DataFrame) -> pl.Series:
    """Return the text to score for each post: `own_text`, plus the `//@` chain if `own_text` is empty or
    ambiguous.

    Thus 同意 takes the sentiment of the reposted chain, while 气死了 keeps its own. `own_scores` are the scores of
    `own_text`.
    """
    own_text = pl.col("own_text").fill_null("")
    ambiguous_mask = (own_text == "") | (pl.max_horizontal("p_negative", "p_positive") < CONFIDENCE_THRESHOLD)
    table = posts.select("own_text", "relayed").hstack(own_scores.select(PROBABILITY_COLUMNS))
    return table.select(scored=pl.coalesce(own_text + pl.when(ambiguous_mask).then("relayed"), own_text))["scored"]


def _map_posts_uncached(
    inputs: pl.DataFrame,
    function: BatchFunction,
    key: object,
    *,
    batch_size: int,
    name: str,
    executor_type: ExecutorType,
    progress: ProgressCallback = ignore_progress,
) -> pl.DataFrame:
    slices = (inputs.slice(start, batch_size) for start in range(0, max(1, inputs.height), batch_size))
    batches = []
    with closing(ExecutorPool()) as pool:
        for batch in pool.map(function, slices, executor_type):
            batches.append(batch)
            progress(min(len(batches) * batch_size, inputs.height), inputs.height)
    return pl.concat(batches)


def _replace_rows(scores: pl.DataFrame, rows: pl.Series, replacements: pl.DataFrame) -> pl.DataFrame:
    """Return `scores` with the columns of `replacements` written at `rows`."""
    positions = pl.int_range(scores.height, dtype=pl.UInt32, eager=True)
    positions.scatter(rows, pl.int_range(scores.height, scores.height + len(rows), dtype=pl.UInt32, eager=True))
    return scores.with_columns(pl.concat([scores.select(replacements.columns), replacements])[positions])


def _predict_kind_and_sentiment(engine: FastEngine, kind_settings: KindSettings, posts: pl.DataFrame) -> pl.DataFrame:
    features, prediction = engine.predict_with_features(posts["own_text"])
    return predict_kind(posts, features, prediction, kind_settings).hstack(prediction.to_frame())


@dataclass
class Scorer:
    """Batch scorer of posts.

    A step's `map_posts` caches scores by model revision and text. `speeds` collects posts per second by model.
    """

    settings: SentimentSettings
    map_posts: Callable[..., pl.DataFrame] = _map_posts_uncached
    progress: ProgressCallback = ignore_progress
    kind_settings: KindSettings = field(default_factory=KindSettings)
    lexicon: pl.DataFrame | None = None
    speeds: dict[str, float] = field(default_factory=dict)
    #: The number of distinct texts, and the number of posts that the cascade rescored.
    text_count: int = 0
    rescored_count: int = 0

    @property
    def model_name(self) -> str:
        """The selected model's name; for a cascade, that of its second model."""
        return get_final_model(self.settings.model)

    def get_engine(self) -> Engine:
        """Return the engine of the selected model."""
        if self.model_name == "lexicon" and self.lexicon is not None:
            return LexiconEngine(self.lexicon)
        if self.settings.model == DEFAULT_MODEL:
            return cache.get_default_engine()
        return cache.get_engine(replace(self.settings, model=self.model_name), self.progress)

    def score_posts(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Return the `SCORE_SCHEMA` columns for posts with `INPUT_COLUMNS`."""
        return self.score_chunks([posts], lambda rows: posts[rows])

    def score_chunks(self, chunks: Iterable[pl.DataFrame], load_posts: PostLoader) -> pl.DataFrame:
        """Return `score_posts` of the concatenated `chunks`, holding the texts of only one chunk at a time."""
        engine = self.get_engine()
        scores = pl.concat(self._score_chunk(chunk, engine) for chunk in chunks)
        self.text_count = scores["text_hash"].n_unique()
        if self.settings.model in CASCADE_MODELS:
            scores = self._rescore_uncertain_posts(scores, load_posts, engine)
        return scores.select(
            pl.when("is_empty").then(pl.lit(_EMPTY_TEXT_SCORES[name], dtype)).otherwise(name).alias(name)
            if name in _EMPTY_TEXT_SCORES
            else name
            for name, dtype in SCORE_SCHEMA.items()
        ).cast(SCORE_SCHEMA)

    def _score_chunk(self, posts: pl.DataFrame, engine: Engine) -> pl.DataFrame:
        """Return the scores before any rescoring, with `text_hash`, `is_empty` and `has_chain` of the scored texts."""
        name, fast_engine = (
            (self.model_name, engine)
            if isinstance(engine, FastEngine) and engine.has_emotions
            else ("fast", cache.get_fast_engine())
        )
        function = self._wrap_with_timer(name, partial(_predict_kind_and_sentiment, fast_engine, self.kind_settings))
        key = (fast_engine.revision, get_kind_revision(), self.kind_settings)
        inputs = posts.select("own_text", "is_repost")
        scores = self.map_posts(inputs, function, key, name="own", executor_type="threads", batch_size=_FAST_BATCH_SIZE)
        texts = build_scoring_texts(posts, scores)
        has_chain = texts != posts["own_text"].fill_null("")
        if engine is fast_engine or self.settings.model in CASCADE_MODELS:
            rows = has_chain.arg_true()
            scores = _replace_rows(scores, rows, self._predict_sentiment(texts.gather(rows), name, fast_engine))
        else:
            scores = scores.with_columns(self._predict_sentiment(texts, self.model_name, engine))
        return scores.with_columns(text_hash=texts.hash(), is_empty=texts == "", has_chain=has_chain)

    def _wrap_with_timer(self, name: str, function: BatchFunction) -> BatchFunction:
        totals = np.zeros(2)

        def run_timed(rows: pl.DataFrame) -> pl.DataFrame:
            start = time.perf_counter()
            result = function(rows)
            totals[:] += rows.height, time.perf_counter() - start
            if totals[1] > _MIN_TIMING_SECONDS:
                self.speeds[name] = float(totals[0] / totals[1])
            return result

        return run_timed

    def _predict_sentiment(self, texts: pl.Series, name: str, engine: Engine) -> pl.DataFrame:
        """Return `Prediction.to_frame` for `texts`, taking emotions from `fast` if `engine` predicts none."""
        fast_engine = None if engine.has_emotions else cache.get_engine("fast")

        def predict_batch(rows: pl.DataFrame) -> pl.DataFrame:
            prediction = engine.predict(rows["scored"])
            return Prediction(
                prediction.polarity, (fast_engine.predict(rows["scored"]) if fast_engine else prediction).emotion
            ).to_frame()

        key = (engine.revision, engine.precision == "int8", fast_engine and fast_engine.revision)
        family = engine.model.card.family
        return self.map_posts(
            texts.to_frame("scored"),
            self._wrap_with_timer(name, predict_batch),
            key,
            name="context" if isinstance(engine, FastEngine) else "final",
            executor_type="threads" if isinstance(engine, FastEngine | EnsembleEngine) else "here",
            batch_size=_BATCH_SIZES.get(family, _FAST_BATCH_SIZE) if engine.device == "cpu" else _GPU_BATCH_SIZE,
        )

    def _rescore_uncertain_posts(self, scores: pl.DataFrame, load_posts: PostLoader, engine: Engine) -> pl.DataFrame:
        """Rescore the distinct texts with the most expected label errors over their copies, noise last."""
        # Integer sums do not depend on the order of addition, and the row index breaks ties.
        error_rate = ((1 - pl.max_horizontal(PROBABILITY_COLUMNS)) * 10_000).cast(pl.Int64)
        posts = scores.select(
            "is_empty", hash="text_hash", errors=error_rate * (pl.col("kind") != "noise")
        ).with_row_index("row")
        queue = (
            posts.filter(~pl.col("is_empty"))
            .group_by("hash")
            .agg(pl.col("errors").sum(), pl.col("row").min())
            .top_k(self.settings.get_rescoring_limit(self.text_count), by=["errors", "row"], reverse=[False, True])
            .sort("row")
        )
        own_text, has_chain = pl.col("own_text").fill_null(""), scores["has_chain"].gather(queue["row"])
        texts = load_posts(queue["row"]).select(pl.coalesce(own_text + pl.when(has_chain).then("relayed"), own_text))
        replacements = self._predict_sentiment(texts.to_series(), self.model_name, engine)
        copies = posts.join(queue.select("hash").with_row_index("replacement"), on="hash")
        self.rescored_count = copies.height
        return _replace_rows(scores, copies["row"], replacements[copies["replacement"]])


def classify_posts(
    posts: pl.DataFrame,
    settings: SentimentSettings,
    kind_settings: KindSettings | None = None,
    progress: ProgressCallback = ignore_progress,
) -> pl.DataFrame:
    """Score `posts` without caching, for a table that belongs to no event."""
    return Scorer(
        settings, partial(_map_posts_uncached, progress=progress), progress, kind_settings or KindSettings()
    ).score_posts(posts)
