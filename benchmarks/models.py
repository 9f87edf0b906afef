"""The sentiment models' speed: the default against jieba, the cache, and `bert` against transformers."""

import zipfile
from pathlib import Path

import polars as pl

from benchmarks.measure import Measurement, estimate_jieba_seconds, measure_seconds
from pipeline.core.paths import SAMPLE_DATA_DIRECTORY
from pipeline.features.sentiment import hub
from pipeline.features.sentiment.algorithms import cache
from pipeline.features.sentiment.algorithms.scoring import classify_posts
from pipeline.features.sentiment.settings import SentimentSettings
from pipeline.text.cleaning import extract_own_text

#: The default model's time limit in J, by post count.
SCORING_LIMITS = {20_000: 2, 2_000_000: 0.06}


def _load_demo_texts() -> pl.Series:
    with zipfile.ZipFile(SAMPLE_DATA_DIRECTORY / "flood.zip") as archive:
        content = archive.read(next(name for name in archive.namelist() if name.endswith(".csv")))
    return extract_own_text(pl.read_csv(content, infer_schema=False)["微博正文"]).replace("", None).drop_nulls()


def _build_distinct_texts(texts: pl.Series, count: int) -> pl.Series:
    """Return `count` texts, each with its index as a suffix, so that no cache or deduplication shortens the run."""
    return texts.sample(count, with_replacement=True, seed=0) + pl.int_range(count, eager=True).cast(pl.String)


def _measure_default_model(texts: pl.Series, limit: float) -> Measurement:
    posts = texts.to_frame("own_text").with_columns(relayed=pl.lit(None, pl.String), is_repost=False)
    seconds = measure_seconds(lambda: classify_posts(posts, SentimentSettings()))
    jieba_seconds = estimate_jieba_seconds(texts.to_list(), 5_000)
    return Measurement(f"default model and kinds, {len(texts):,} posts", seconds, jieba_seconds, "J", limit=limit)


def run_benchmark(directory: Path) -> list[Measurement]:
    """Time the default model and the cache, and BERT if its base model is on disk (`guanchao models --fetch bert`)."""
    texts, model_cache = _load_demo_texts(), cache.ModelCache()
    cold_seconds, warm_seconds = (measure_seconds(lambda: model_cache.get(SentimentSettings("fast"))) for _ in range(2))
    measurements = [
        *(
            _measure_default_model(_build_distinct_texts(texts, count), limit)
            for count, limit in SCORING_LIMITS.items()
        ),
        Measurement("fast, asked for again", warm_seconds, cold_seconds, "first load", limit=0.2),
    ]
    if hub.find_local_model(hub.BERT):
        from benchmarks.bert import measure_bert

        measurements += measure_bert(_build_distinct_texts(texts, 20_000))
    return measurements
