"""Train the shipped `fast`: `python -m scripts.train_fast DATA WORK`, after `scripts.teach` has filled WORK."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from pipeline.core.progress import ignore_progress
from pipeline.features.sentiment import hub
from pipeline.features.sentiment.algorithms.fast_filters import VECTOR_SIZE
from pipeline.features.sentiment.algorithms.fast_training import train_fast_model
from pipeline.features.sentiment.algorithms.linear import FloatArray
from pipeline.features.sentiment.model_store import get_bundled_directory
from pipeline.features.sentiment.settings import TrainingOptions
from scripts.sentiment_data import build_data_parser
from scripts.teach import load_student_examples

EPOCH_COUNT = 7


def compute_character_vectors(alphabet: NDArray[np.uint32]) -> FloatArray:
    """Return the principal components of BERT's embeddings of the code points in `alphabet`."""
    model_directory = hub.fetch_model(hub.BERT)
    token_indices = {
        token: row for row, token in enumerate((model_directory / "vocab.txt").read_text(encoding="utf-8").split("\n"))
    }
    embeddings = safe_open(model_directory / "model.safetensors", "np").get_tensor(
        "bert.embeddings.word_embeddings.weight"
    )
    vectors = embeddings[[token_indices.get(chr(code_point), token_indices["[UNK]"]) for code_point in alphabet]]
    vectors -= vectors.mean(axis=0)
    components = vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -VECTOR_SIZE:]
    return np.asarray(components / components.std() / 2, dtype=np.float32)


def main(data_directory: Path, work_directory: Path) -> None:
    """Train the model and save it as the shipped `fast`."""
    examples = load_student_examples(data_directory, work_directory)
    train_fast_model(examples, TrainingOptions(EPOCH_COUNT), ignore_progress, compute_character_vectors).save(
        get_bundled_directory("fast")
    )


if __name__ == "__main__":
    arguments = build_data_parser(__doc__, has_work_directory=True).parse_args()
    main(arguments.data, arguments.work)
