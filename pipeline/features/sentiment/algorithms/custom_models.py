"""Train a model on an analyst's labels, evaluate it and save it in the workspace."""

from dataclasses import replace
from typing import Any

import polars as pl

from ....core.formatting import get_current_time
from ....core.progress import ProgressCallback, ignore_progress
from ..labelled_examples import encode_labels, require_examples
from ..model_store import Model, check_name_available, get_model_directory
from ..settings import MIN_TRAINING_EXAMPLES, TrainingOptions
from . import cache, catalogue
from .evaluation import compute_scores
from .normalization import normalize_model_input
from .targets import sample_by_hash

TEST_SHARE = 0.2
#: Makes the test split independent of the calibration split.
_TEST_SEED = 1_000_003


def train_custom_model(
    name: str,
    model_type: str,
    examples: pl.DataFrame,
    training: TrainingOptions,
    progress: ProgressCallback = ignore_progress,
    unlabelled_texts: pl.Series | None = None,
) -> dict[str, Any]:
    """Train on 80% of `examples` (`text, label`), and evaluate it, the default and `fast` on the remainder.

    `unlabelled_texts` train word vectors and topics. Return the notes saved on the model's card.
    """
    check_name_available(name)
    require_examples(examples, MIN_TRAINING_EXAMPLES, min_per_class=10)
    test_mask = sample_by_hash(examples["text"], TEST_SHARE, _TEST_SEED + training.seed)
    test_mask[0] |= not test_mask.any()
    training_set, test_set = examples.filter(~test_mask).rename({"label": "polarity"}), examples.filter(test_mask)
    extra_texts = normalize_model_input(
        pl.Series(dtype=pl.String) if unlabelled_texts is None else unlabelled_texts
    ).unique(maintain_order=True)
    engine = catalogue.train_engine(
        model_type, pl.concat([training_set, extra_texts.to_frame("text")], how="diagonal"), training, progress
    )
    true_labels = encode_labels(test_set, "polarity")
    notes = {
        "kind": model_type,
        "created": get_current_time().isoformat(timespec="seconds"),
        "trained_on": training_set.height,
        "tested_on": test_set.height,
        "f1": compute_scores(true_labels, engine.predict(test_set["text"]).polarity).f1,
        "default_f1": compute_scores(true_labels, cache.get_default_engine().predict(test_set["text"]).polarity).f1,
        "fast_f1": compute_scores(true_labels, cache.get_engine("fast").predict(test_set["text"]).polarity).f1,
    }
    Model(replace(engine.model.card, notes=notes), engine.model.weights).save(get_model_directory(name))
    return notes
