"""Run a model on a sample of posts, to measure its throughput and preview its predictions."""

import time
from dataclasses import asdict

import numpy as np
import polars as pl

from ....text.cleaning import extract_own_text
from ..schema import TrialMetadata
from . import cache
from .scoring import Scorer

TRIAL_SECONDS = 3.0
_MAX_POST_COUNT = 2_000
_INITIAL_BATCH_SIZE = 16


def sample_rows(post_count: int, max_count: int = _MAX_POST_COUNT) -> list[int]:
    """Return a deterministic random sample of at most `max_count` row indices."""
    return np.random.default_rng(0).choice(post_count, min(post_count, max_count), replace=False).tolist()


def run_model_trial(scorer: Scorer, texts: pl.Series, user_text: str) -> tuple[dict[str, pl.DataFrame], TrialMetadata]:
    """Score batches of growing size for a few seconds. Return the predictions with those of `fast`, and metadata.

    The first row is `user_text` if it is not empty. The measured throughput excludes model loading.
    """
    engine = scorer.get_engine()
    texts = (
        pl.concat([extract_own_text(pl.Series([user_text])), texts.drop_nulls()])
        .unique(maintain_order=True)
        .rename("text")
    )
    texts = texts.filter(texts != "")
    engine.predict(texts.head(1))
    batches: list[pl.DataFrame] = []
    completed_count, start = 0, time.perf_counter()
    while not batches or (completed_count < len(texts) and time.perf_counter() - start < TRIAL_SECONDS / 2):
        batches.append(
            engine.predict(texts.slice(completed_count, max(_INITIAL_BATCH_SIZE, completed_count))).to_frame()
        )
        completed_count += batches[-1].height
        scorer.progress(time.perf_counter() - start, TRIAL_SECONDS)
    if completed_count:
        scorer.speeds[scorer.model_name] = completed_count / (time.perf_counter() - start)
    texts = texts.head(completed_count)
    predictions = pl.concat(batches).with_columns(
        texts, fast=cache.get_engine("fast").predict(texts).to_frame()["polarity"]
    )
    metadata: TrialMetadata = {
        "settings": asdict(scorer.settings),
        "model": scorer.settings.model,
        "attention": engine.compute_attention(texts[0]) if completed_count else [],
    }
    return {"answers": predictions}, metadata
