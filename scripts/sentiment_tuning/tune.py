"""Tune `fast` and `bigru` on events and contrasts: `python -m scripts.sentiment_tuning.tune CORPUS BASE WORK`.

BASE holds the directories `fast` and `bigru` as `scripts.train_fast` and `scripts.train_bigru` wrote them. WORK/all
receives the weights to ship, and WORK/EVENT those of the fold that reads nothing of that event. `bigru` trains on a
GPU when there is one. A model whose directory exists is skipped.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.core.progress import ignore_progress
from pipeline.features.sentiment.algorithms.engine import POLARITY_SLICE, Engine
from pipeline.features.sentiment.algorithms.fast import FastEngine
from pipeline.features.sentiment.algorithms.fast_training import adapt_fast_model
from pipeline.features.sentiment.algorithms.targets import TrainingSet, encode_targets
from pipeline.features.sentiment.model_store import Model

SHIPPED_FOLD = "all"
#: The events that the base models never read. Only these can be left out.
UNSEEN_EVENTS = ("restaurant_crisis_2025.csv", "bangkok_2023.csv.gz", "typhoon_mangkhut_2018.csv")
FOLDS = (SHIPPED_FOLD, *UNSEEN_EVENTS)
#: All SMP2020 posts are replayed, so that tuning does not forget them; `bigru` reads this many of the everyday ones.
BIGRU_EVERYDAY_COUNT = 12_000
WRITTEN_REPETITIONS = 2
FAST_PENALTY = 0.7
BIGRU_EPOCH_COUNT, BIGRU_LEARNING_RATE = 2, 2.5e-3
#: The share of a real post's target that is the base `fast`'s probabilities, which tempers label noise.
SOFT_TARGET_SHARE = 0.4


def select_fold_posts(corpus: pl.DataFrame, fold: str) -> pl.DataFrame:
    """Return the train and dev rows of `fold`."""
    posts = corpus.filter(pl.col("polarity").is_not_null(), pl.col("source") != fold)
    return pl.concat(
        [posts.filter(pl.col("split") != "test"), *[posts.filter(source="written")] * (WRITTEN_REPETITIONS - 1)]
    )


def tune_fast(base_model: Model, posts: pl.DataFrame) -> Engine:
    """Fit a correction to the polarity logits. The emotion logits, which the kind model reads, are unchanged."""
    return adapt_fast_model(FastEngine(base_model), posts.filter(split="train").drop("emotion"), FAST_PENALTY)


def tune_bigru(base_model: Model, posts: pl.DataFrame, fast_engine: FastEngine) -> Engine:
    """Fine-tune every weight, and calibrate on the dev rows."""
    from pipeline.features.sentiment.algorithms.network_training import train_network
    from pipeline.features.sentiment.settings import TrainingOptions

    is_everyday = (pl.col("source") == "usual") & (pl.col("split") == "train")
    posts = pl.concat([posts.filter(~is_everyday), posts.filter(is_everyday).sample(BIGRU_EVERYDAY_COUNT, seed=0)])
    targets, dev_mask = encode_targets(posts), (posts["split"] == "dev").to_numpy()
    soft_mask = ~dev_mask & ~posts["source"].is_in(["template", "written"]).to_numpy()
    soft_targets = fast_engine.predict(posts["text"].filter(soft_mask)).polarity
    targets[soft_mask, POLARITY_SLICE] += SOFT_TARGET_SHARE * (soft_targets - targets[soft_mask, POLARITY_SLICE])
    examples = TrainingSet(posts["text"], targets.astype(np.float32), dev_mask)
    options = TrainingOptions(BIGRU_EPOCH_COUNT)
    return train_network("bigru", examples, options, ignore_progress, base_model, BIGRU_LEARNING_RATE)


def main() -> None:
    """Tune the requested models and folds."""
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "base", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--models", nargs="+", default=["fast", "bigru"], choices=["fast", "bigru"])
    parser.add_argument("--folds", nargs="+", default=FOLDS, choices=FOLDS)
    arguments = parser.parse_args()
    corpus, base_fast_model = pl.read_parquet(arguments.corpus), Model.from_directory(arguments.base / "fast")
    for fold in arguments.folds:
        posts = select_fold_posts(corpus, fold)
        for name in arguments.models:
            if (directory := arguments.work / fold / name).exists():
                continue
            if name == "fast":
                engine = tune_fast(base_fast_model, posts)
            else:
                engine = tune_bigru(Model.from_directory(arguments.base / name), posts, FastEngine(base_fast_model))
            engine.save(directory)
            print(directory, flush=True)


if __name__ == "__main__":
    main()
