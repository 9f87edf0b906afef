"""Train the shipped `bigru`: `python -m scripts.train_bigru DATA WORK`, after `scripts.teach` has filled WORK."""

from pathlib import Path

import numpy as np
import polars as pl

from pipeline.core.progress import ignore_progress
from pipeline.features.sentiment.algorithms.engine import OUTPUT_COUNT
from pipeline.features.sentiment.algorithms.network_training import train_network
from pipeline.features.sentiment.model_store import get_bundled_directory
from pipeline.features.sentiment.settings import TrainingOptions
from scripts.sentiment_data import build_data_parser
from scripts.teach import load_student_examples

TRAINING = TrainingOptions(epochs=3, vector_size=64)


def main(data_directory: Path, work_directory: Path) -> None:
    """Train the network and save it as the shipped `bigru`."""
    unlabelled_texts = pl.read_csv(data_directory / "unlabelled.csv.gz")["text"]
    examples = load_student_examples(data_directory, work_directory).with_examples(
        unlabelled_texts, np.zeros((len(unlabelled_texts), OUTPUT_COUNT), dtype=np.float32)
    )
    train_network("bigru", examples, TRAINING, ignore_progress, None).save(get_bundled_directory("bigru"))


if __name__ == "__main__":
    arguments = build_data_parser(__doc__, has_work_directory=True).parse_args()
    main(arguments.data, arguments.work)
