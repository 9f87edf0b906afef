"""The relevance model, with its fit, on two million posts."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl

from benchmarks.measure import Measurement, estimate_jieba_seconds, measure_seconds
from pipeline.core.paths import SAMPLE_DATA_DIRECTORY
from pipeline.features.relevance.algorithms.exclusion import assign_exclusion_reasons
from pipeline.features.relevance.algorithms.weights import load_weights
from scripts.event_labels import import_posts
from scripts.relevance_data import prepare_export

POST_COUNT = 2_000_000


def run_benchmark(directory: Path) -> list[Measurement]:
    """Time the relevance model on repetitions of the flood demo, which it does not deduplicate."""
    demo_posts = prepare_export(import_posts(SAMPLE_DATA_DIRECTORY / "flood.zip"))
    row = pl.int_range(POST_COUNT, dtype=pl.UInt32, eager=True)
    posts = demo_posts[row % demo_posts.height].with_columns(row=row, id=row.cast(pl.String))
    jieba_seconds = estimate_jieba_seconds(demo_posts["text"].to_list()) * POST_COUNT / demo_posts.height
    with ThreadPoolExecutor(2) as executor:
        seconds = measure_seconds(lambda: assign_exclusion_reasons(posts, load_weights(), map_batches=executor.map))
    return [Measurement(f"Relevance of {POST_COUNT:,} posts", seconds, jieba_seconds, "J", 0.02)]
