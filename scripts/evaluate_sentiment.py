"""Measure the sentiment models through the product's scorer: `python -m scripts.evaluate_sentiment DATA WORK`.

WORK is the output of `scripts.sentiment_tuning.tune`: on each event, `fast` and `bigru` are those of
the fold that never read it. The script prints the tables of docs/methods/models.md and updates
assets/models/measured.json, which the models page shows. Run it on one thread for comparable speeds.
"""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl

from pipeline.core.progress import ProgressCallback
from pipeline.core.schema import POLARITY_DTYPE
from pipeline.features.sentiment.algorithms import cache, catalogue
from pipeline.features.sentiment.algorithms.auxiliary_features import TOPIC_COUNT
from pipeline.features.sentiment.algorithms.bert import BertEngine
from pipeline.features.sentiment.algorithms.engine import PROBABILITY_COLUMNS, Engine
from pipeline.features.sentiment.algorithms.evaluation import compute_scores
from pipeline.features.sentiment.algorithms.scoring import INPUT_COLUMNS, classify_posts
from pipeline.features.sentiment.algorithms.targets import apply_calibration
from pipeline.features.sentiment.model_choices import BENCHMARKS_PATH, BUNDLED_MODELS, load_benchmarks
from pipeline.features.sentiment.model_store import Model, get_bundled_directory
from pipeline.features.sentiment.settings import CASCADE_MODELS, SentimentSettings
from scripts.event_labels import load_event_labels
from scripts.sentiment_data import (
    build_data_parser,
    build_sentiment_examples,
    load_sentiment_posts,
    prepare_model_inputs,
    prepare_posts,
)
from scripts.sentiment_tuning.invented_posts import check_behaviour
from scripts.sentiment_tuning.tune import UNSEEN_EVENTS

SMP_SOURCES = ("usual", "virus")
BRAND_SOURCE = "restaurant_crisis_2025.csv"


def load_test_posts(data_directory: Path) -> pl.DataFrame:
    """Return SMP2020's validation posts and all posts of `UNSEEN_EVENTS`, with `source` and, on test posts, `label`."""
    smp_posts = load_sentiment_posts(data_directory).filter(pl.col("domain").is_in(SMP_SOURCES), split="test")
    event_label = pl.when(pl.col("sample") == "random").then("polarity")
    tables = [
        prepare_posts(smp_posts["text"]).with_columns(source=smp_posts["domain"], label=smp_posts["polarity"]),
        load_event_labels(data_directory)
        .filter(pl.col("source").is_in(UNSEEN_EVENTS))
        .select(*INPUT_COLUMNS, "source", label=event_label),
    ]
    return pl.concat(tables, how="vertical_relaxed")


def score_test_posts(posts: pl.DataFrame, model: str, work_directory: Path) -> pl.DataFrame:
    """Return the labelled `posts` with their scores. A cascade reads each source whole, as it would an event."""
    tables = []
    for (source,), source_posts in posts.group_by("source", maintain_order=True):

        def load_engine(settings: SentimentSettings, progress: ProgressCallback, fold: str = source) -> Engine:
            if fold in UNSEEN_EVENTS and settings.model in ("fast", "bigru"):
                settings = SentimentSettings(str(work_directory / fold / settings.model))
            return catalogue.load_engine(settings, progress)

        scored_posts = source_posts if model in CASCADE_MODELS else source_posts.drop_nulls("label")
        with patch.object(cache, "MODEL_CACHE", cache.ModelCache(load=load_engine)):
            tables.append(scored_posts.hstack(classify_posts(scored_posts, SentimentSettings(model))))
    return pl.concat(tables).drop_nulls("label")


def compute_f1(labels: pl.Series, probabilities: Any) -> float:
    """Return the macro-F1 of `probabilities` against polarity names."""
    label_indices = labels.cast(POLARITY_DTYPE).to_physical().to_numpy().astype(np.intp)
    return round(compute_scores(label_indices, np.asarray(probabilities)).f1, 3)


def compute_group_metrics(scores: pl.DataFrame, group: pl.Expr) -> dict[str, dict[str, float]]:
    """Return each group's macro-F1, expected calibration error over ten bins, and error in the negative share."""
    metrics: dict[str, dict[str, float]] = {"f1": {}, "calibration_error": {}, "negative_share_error": {}}
    confidence = pl.max_horizontal(PROBABILITY_COLUMNS)
    gap = (pl.col("polarity").cast(pl.String) == pl.col("label")) - confidence
    for (name,), rows in scores.group_by(group, maintain_order=True):
        bin_gaps = rows.group_by(bin=(confidence * 10).floor()).agg(gap=gap.sum().abs())["gap"]
        share_error = int((rows["polarity"] == "negative").sum()) - int((rows["label"] == "negative").sum())
        metrics["f1"][name] = compute_f1(rows["label"], rows.select(PROBABILITY_COLUMNS))
        metrics["calibration_error"][name] = round(float(bin_gaps.sum()) / rows.height, 3)
        metrics["negative_share_error"][name] = round(share_error / rows.height, 3)
    return metrics


def measure_speed(model: str, texts: pl.Series) -> int:
    """Return the texts that `model` scores per CPU-second, in a run of at least two CPU-seconds."""
    engine, text_count, seconds = cache.get_engine(model), 32, 0.0
    while seconds < 2:
        text_count *= 2
        sample, start = texts.sample(text_count, with_replacement=True, seed=0), time.process_time()
        engine.predict(sample)
        seconds = time.process_time() - start
    return round(text_count / seconds)


def print_bert_ablation(posts: pl.DataFrame) -> None:
    """Refit full-precision BERT's linear layer on subsets of the side features, and score it on the test split."""
    engine = BertEngine(Model.from_directory(get_bundled_directory("bert")), "full")
    dev_posts, test_posts = posts.filter(split="dev"), posts.filter(split="test").drop_nulls("polarity")
    examples, dev_features = build_sentiment_examples(dev_posts), engine.compute_features(dev_posts["text"])[1]
    test_features = engine.compute_features(prepare_model_inputs(test_posts["text"]))[1]
    logits, topics, lexicon, phrases = np.split(np.arange(dev_features.shape[1]), np.cumsum([3, TOPIC_COUNT, 3]))
    feature_sets = {"alone": [], "topics": [topics], "lexicon": [lexicon], "both": [topics, lexicon]}
    for name, side_columns in {**feature_sets, "both and phrases": [topics, lexicon, phrases]}.items():
        columns = np.concatenate([logits, *side_columns])
        probabilities = apply_calibration(test_features[:, columns], examples.fit_calibration(dev_features[:, columns]))
        for (domain,), rows in test_posts.with_row_index().group_by("domain", maintain_order=True):
            print("BERT,", name, domain, compute_f1(rows["polarity"], probabilities[rows["index"]]))


def evaluate_models(posts: pl.DataFrame, models: Sequence[str], work_directory: Path) -> None:
    """Print the metrics of `models`, and write them to measured.json."""
    source, benchmarks = pl.col("source"), load_benchmarks()
    domain = (
        pl.when(source.is_in(SMP_SOURCES))
        .then(source)
        .when(source == BRAND_SOURCE)
        .then(pl.lit("brand"))
        .otherwise(pl.lit("disaster"))
    )
    for model in models:
        scores = score_test_posts(posts, model, work_directory)
        metrics: dict[str, Any] = compute_group_metrics(scores, domain)
        if model not in CASCADE_MODELS:
            metrics["speed"] = measure_speed(model, scores["own_text"])
        passes = check_behaviour(SentimentSettings(model))
        metrics["behaviour"] = round(passes["passed"].sum() / passes.height, 3)
        print(model, metrics, compute_group_metrics(scores.filter(~source.is_in(SMP_SOURCES)), source), sep="\n  ")
        print(" ", passes.group_by("category", maintain_order=True).agg(pl.col("passed").mean()).rows(), flush=True)
        benchmarks[model] = metrics
        BENCHMARKS_PATH.write_text(json.dumps(benchmarks, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = build_data_parser(__doc__, has_work_directory=True)
    parser.add_argument("--models", nargs="*", default=BUNDLED_MODELS, choices=BUNDLED_MODELS)
    parser.add_argument("--ablation", action="store_true", help="also measure the side vectors of bert")
    arguments = parser.parse_args()
    evaluate_models(load_test_posts(arguments.data), arguments.models, arguments.work)
    if arguments.ablation:
        print_bert_ablation(load_sentiment_posts(arguments.data))
