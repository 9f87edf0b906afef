"""Have the shipped `bert` label more text for the small models to learn from: `python -m scripts.teach DATA WORK`.

The texts are the flood and brand posts that nobody labelled, parts of the labelled training posts, and general
posts. Soft labels are saved in WORK chunk by chunk, so the run can be stopped at any time and resumed.
"""

import time
import tomllib
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.features.sentiment.algorithms import cache
from pipeline.features.sentiment.algorithms.engine import EMOTION_TO_POLARITY, OUTPUT_COUNT
from pipeline.features.sentiment.algorithms.linear import FloatArray
from pipeline.features.sentiment.algorithms.normalization import normalize_model_input
from pipeline.features.sentiment.algorithms.targets import TrainingSet, encode_targets
from pipeline.text.cleaning import extract_own_text
from scripts.labelled_posts import load_source_texts
from scripts.sentiment_data import (
    DOMAIN_WEIGHTS,
    build_data_parser,
    build_sentiment_examples,
    load_sentiment_posts,
    load_training_posts,
)

CHUNK_SIZE = 1_000
SOURCE_WEIGHTS = {"events": 1.0, "parts": 0.5, "general": 0.7}
WRITTEN_POSTS_PATH = Path(__file__).with_name("written_posts.toml")
WRITTEN_WEIGHT = 3
_TARGET_COLUMNS = [f"target_{index}" for index in range(OUTPUT_COUNT)]


def _extract_prefixes(texts: pl.Series) -> pl.Series:
    """Return each text's first 16 Han characters outside hashtags, which near-duplicates share."""
    return texts.str.replace_all(r"#[^#]*#|[^\p{Han}]", "").str.slice(0, 16)


def select_unlabelled_texts(data_directory: Path) -> pl.DataFrame:
    """Return `text, source` in labelling order, excluding texts that share a prefix with a dev or test post."""
    posts = load_sentiment_posts(data_directory)
    training_posts = posts.filter(pl.col("split") == "train")
    clauses = normalize_model_input(training_posts["text"]).str.extract_all(
        r"[^。！？!?；;/]{8,}?[，,。！？!?；;…~ ]+|[^。！？!?；;/]{6,}$"
    )
    sources = {
        "events": extract_own_text(load_source_texts(data_directory)["text"]),
        "parts": clauses.filter(clauses.list.len() > 1).explode(),
        "general": extract_own_text(pl.read_csv(data_directory / "unlabelled.csv.gz")["text"]),
    }
    labelled_texts = normalize_model_input(
        pl.concat([training_posts["text"], extract_own_text(training_posts["text"])])
    ).implode()
    held_out_prefixes = (
        _extract_prefixes(posts.filter(pl.col("split") != "train")["text"]).replace("", None).drop_nulls().implode()
    )
    tables = []
    for source, texts in sources.items():
        texts = normalize_model_input(texts).str.slice(0, 300).rename("text")
        prefixes = _extract_prefixes(texts)
        usable_mask = prefixes.is_first_distinct() & ~prefixes.is_in(held_out_prefixes) & ~texts.is_in(labelled_texts)
        table = texts.filter(usable_mask & (texts.str.len_chars() >= 4)).shuffle(seed=0).to_frame()
        # The events come first; the other two then alternate.
        tables.append(table.with_columns(source=pl.lit(source), turn=pl.int_range(pl.len()) * (source != "events")))
    return pl.concat(tables).sort("turn", maintain_order=True).drop("turn")


def predict_soft_labels(teacher: str, texts: pl.Series) -> FloatArray:
    """Return the polarity and emotion probabilities of the model `teacher`, concatenated."""
    prediction = cache.get_engine(teacher).predict(texts)
    assert prediction.emotion is not None
    return np.hstack([prediction.polarity, prediction.emotion])


def write_soft_labels(data_directory: Path, work_directory: Path, max_chunk_count: int | None) -> None:
    """Write BERT's soft labels to `work_directory` in chunks, skipping chunks that exist."""
    work_directory.mkdir(parents=True, exist_ok=True)
    for index, chunk in enumerate(
        islice(select_unlabelled_texts(data_directory).iter_slices(CHUNK_SIZE), max_chunk_count)
    ):
        if not (path := work_directory / f"taught{index:03}.parquet").exists():
            chunk.hstack(pl.DataFrame(predict_soft_labels("bert", chunk["text"]), _TARGET_COLUMNS)).write_parquet(path)
            print(f"{path.name}, {time.process_time():.0f} s", flush=True)


def load_student_examples(data_directory: Path, work_directory: Path) -> TrainingSet:
    """Return the labelled posts, the invented posts and BERT's soft labels as training examples."""
    texts_by_emotion = tomllib.loads(WRITTEN_POSTS_PATH.read_text(encoding="utf-8"))
    rows = [
        (text, EMOTION_TO_POLARITY[emotion], emotion)
        for emotion, lines in texts_by_emotion.items()
        for text in lines.splitlines()
    ]
    written_posts = pl.DataFrame(rows, ["text", "polarity", "emotion"], orient="row")
    soft_labelled_posts = pl.read_parquet(work_directory / "taught*.parquet")
    targets = soft_labelled_posts.select(
        pl.col(_TARGET_COLUMNS) * pl.col("source").replace_strict(SOURCE_WEIGHTS)
    ).cast(pl.Float32)
    examples = build_sentiment_examples(load_training_posts(data_directory), DOMAIN_WEIGHTS)
    return examples.with_examples(written_posts["text"], WRITTEN_WEIGHT * encode_targets(written_posts)).with_examples(
        soft_labelled_posts["text"], targets.to_numpy()
    )


if __name__ == "__main__":
    parser = build_data_parser(__doc__, has_work_directory=True)
    parser.add_argument("--pieces", type=int, help=f"how many times {CHUNK_SIZE} texts to label; by default all")
    arguments = parser.parse_args()
    write_soft_labels(arguments.data, arguments.work, arguments.pieces)
