"""The labelled posts that the shipped sentiment models learn from, split once for all of them.

`train` is fitted, `dev` chooses settings and calibrates, and `test` is only ever reported on.
"""

import argparse
import zlib
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from pipeline.features.sentiment.algorithms import cache
from pipeline.features.sentiment.algorithms.scoring import INPUT_COLUMNS, build_scoring_texts
from pipeline.features.sentiment.algorithms.targets import TrainingSet, encode_targets
from pipeline.posts.importing.preparation import read_texts
from scripts.labelled_posts import load_labelled_posts

#: How much a training post counts in the linear and small models, where it is not 1.
DOMAIN_WEIGHTS = {"virus": 1.3, "flood": 2.5, "brand": 2.5}
_DEV_PERCENT = {"usual": 4, "virus": 10, "flood": 20, "brand": 20}
_COLUMNS = ("text", "polarity", "emotion", "domain", "split")


def build_data_parser(description: str | None, has_work_directory: bool = False) -> argparse.ArgumentParser:
    """Return a parser with the positional argument `data` and, if `has_work_directory`, `work`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of public data")
    if has_work_directory:
        parser.add_argument("work", type=Path, help="a directory for checkpoints, folds and soft labels")
    return parser


def load_sentiment_posts(data_directory: Path) -> pl.DataFrame:
    """Return `text, polarity, emotion, domain, split`: SMP2020's two domains, then the model-labelled flood and brand
    posts.
    """
    tables = [
        pl.read_csv(data_directory / "emotion_train.csv.gz").with_columns(split=pl.lit("train")),
        pl.read_csv(data_directory / "emotion_valid.csv.gz").with_columns(split=pl.lit("test")),
        load_labelled_posts(data_directory),
    ]
    posts = pl.concat(table.select(_COLUMNS) for table in tables)
    hash_buckets = pl.Series([zlib.crc32(text.encode()) % 100 for text in posts["text"]])
    is_dev = (pl.col("split") == "train") & (hash_buckets < pl.col("domain").replace_strict(_DEV_PERCENT))
    return posts.with_columns(split=pl.when(is_dev).then(pl.lit("dev")).otherwise("split"))


def prepare_posts(texts: pl.Series) -> pl.DataFrame:
    """Return the scorer's `INPUT_COLUMNS` for raw `texts`, as `guanchao score` prepares them."""
    with TemporaryDirectory() as directory:
        texts.to_frame("text").write_parquet(path := Path(directory) / "texts.parquet")
        return read_texts(path, secret="").select(INPUT_COLUMNS)


def prepare_model_inputs(texts: pl.Series) -> pl.Series:
    """Preprocess raw `texts` as the pipeline does before scoring."""
    posts = prepare_posts(texts)
    return build_scoring_texts(posts, cache.get_engine("fast").predict(posts["own_text"]).to_frame())


def load_training_posts(data_directory: Path) -> pl.DataFrame:
    """Return the posts of the train and dev splits."""
    return load_sentiment_posts(data_directory).filter(pl.col("split") != "test")


def build_sentiment_examples(posts: pl.DataFrame, domain_weights: dict[str, float] | None = None) -> TrainingSet:
    """Convert `posts` to examples with the dev split held out. `domain_weights` apply to training rows only."""
    dev_mask = (posts["split"] == "dev").to_numpy()
    row_weights = posts["domain"].replace_strict(domain_weights or {}, default=1.0, return_dtype=pl.Float32).to_numpy()
    return TrainingSet(
        posts["text"], encode_targets(posts) * np.where(dev_mask, np.float32(1), row_weights)[:, None], dev_mask
    )
