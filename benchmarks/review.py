"""Post kinds, the opinion filters, the audit's draw, choosing posts to label, and adapting `fast`."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measure import Measurement, estimate_jieba_seconds, measure_seconds
from pipeline.core.label_values import POLARITIES
from pipeline.core.paths import SAMPLE_DATA_DIRECTORY
from pipeline.features.review.algorithms.active_learning import rank_by_diversity, select_uncertain_posts
from pipeline.features.review.algorithms.adaptation import MAX_EXAMPLES, adapt_and_evaluate
from pipeline.features.review.algorithms.audit import sample_audit_posts
from pipeline.features.review.settings import OPINION_FILTERS
from pipeline.features.sentiment.algorithms import cache
from pipeline.features.sentiment.algorithms.kind import predict_kind
from pipeline.features.sentiment.labelled_examples import deduplicate_examples
from pipeline.features.sentiment.settings import KindSettings
from pipeline.posts.importing.preparation import read_texts

LARGE_POST_COUNT = 2_000_000


def _select_posts_to_label(posts: pl.DataFrame, texts: pl.Series) -> None:
    candidates = select_uncertain_posts(posts)
    rank_by_diversity(candidates.with_columns(texts.gather(candidates["row"] % len(texts))))


def run_benchmark(directory: Path) -> list[Measurement]:
    """Time post-kind prediction, audit sampling, selection of posts to label and model adaptation."""
    posts = read_texts(SAMPLE_DATA_DIRECTORY / "flood.zip", "benchmark")
    texts, fast_model = posts["own_text"], cache.get_fast_engine()
    model_outputs = fast_model.predict_with_features(texts)
    jieba_seconds = estimate_jieba_seconds(texts.to_list())
    measurements = []
    for settings in (KindSettings(), *map(KindSettings, OPINION_FILTERS)):
        predict_kind(posts.head(1), *fast_model.predict_with_features(texts.head(1)), settings)
        seconds = measure_seconds(partial(predict_kind, posts, *model_outputs, settings))
        measurements.append(
            Measurement(f"Kinds of {len(posts):,} posts, {settings.opinion_filter}", seconds, jieba_seconds, "J")
        )

    rng, large_jieba_seconds = np.random.default_rng(0), jieba_seconds * LARGE_POST_COUNT / len(posts)
    probabilities = pl.DataFrame(
        rng.dirichlet([1, 1, 1], LARGE_POST_COUNT), schema=[f"p_{name}" for name in POLARITIES]
    )
    large_posts = probabilities.with_row_index("copy_group").with_columns(
        kind=pl.lit("opinion"), relevant=True, copies=1
    )
    ids = (large_posts["copy_group"].cast(pl.Int64) + 4 * 10**15).cast(pl.String)
    measurements += [
        Measurement(
            f"Drawing an audit from {LARGE_POST_COUNT:,} posts",
            measure_seconds(lambda: sample_audit_posts(ids)),
            large_jieba_seconds,
            "J",
        ),
        Measurement(
            f"Choosing posts to label from {LARGE_POST_COUNT:,}",
            measure_seconds(lambda: _select_posts_to_label(large_posts, texts)),
            large_jieba_seconds,
            "J",
        ),
    ]

    # Random labels take the optimiser longest.
    examples = deduplicate_examples(pl.DataFrame({"text": texts, "label": rng.choice(POLARITIES, len(texts))}))
    for label_count in (300, MAX_EXAMPLES):
        seconds = measure_seconds(
            partial(
                adapt_and_evaluate, fast_model, cache.get_default_engine(), examples.head(label_count), examples.clear()
            )
        )
        measurements.append(Measurement(f"Adapting and testing fast on {label_count:,} labels", seconds, limit=30))
    return measurements
