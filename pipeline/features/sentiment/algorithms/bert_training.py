"""Training the adapter and head of `bert`, of plain BERT and of XLM-R."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ....core.progress import ProgressCallback
from .. import hub
from ..model_store import Model, Weights
from ..settings import TrainingOptions
from .auxiliary_features import fit_auxiliary_features
from .bert import BertEngine, load_encoder
from .bert_tokens import BatchTokenizer
from .device_runner import select_device
from .encoder import AdaptedEncoder
from .normalization import normalize_model_input
from .targets import TrainingSet
from .training_loop import TrainingSchedule, fit_network, to_weights

ENCODER_ARCHITECTURE = {"frozen_layers": 5, "layers": 10, "rank": 32}
EPOCHS = 2
BATCH_SIZE = 16
LEARNING_RATE = 5e-4
#: The frozen layers' outputs are cached for later epochs, at about 40 kB a post.
_MAX_CACHED_POSTS = 20_000


def build_bert_config(base: hub.ModelSource) -> dict[str, Any]:
    """Return the configuration of a new adapter on `base`."""
    return {"base": base.name, "base_revision": base.revision, **ENCODER_ARCHITECTURE}


def fit_adapter(
    encoder: AdaptedEncoder,
    tokenizer: BatchTokenizer,
    examples: TrainingSet,
    rows: NDArray[np.intp],
    schedule: TrainingSchedule,
    progress: ProgressCallback,
    shared_cache: dict[int, Tensor] | None = None,
) -> None:
    """Train the adapter on `rows`. The frozen weights may be rounded, so afterwards use `encoder` only for more
    training or to export its adapter.

    `shared_cache` holds the frozen layers' outputs by row, and may be shared between calls.
    """
    tokens = tokenizer.tokenize_texts(normalize_model_input(examples.texts))
    word_counts = tokens.word_counts
    vector_cache = {} if shared_cache is None else shared_cache
    # Where the processor has instructions for it, bfloat16 is twice as fast.
    if use_bfloat16 := select_device() == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16")):
        for layer in encoder.modules():
            if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
                layer.bfloat16()

    def compute_logits(batch: list[int]) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, use_bfloat16):
            uncached_rows = [row for row in batch if row not in vector_cache]
            vectors = encoder.compute_word_vectors(tokens.select_rows(uncached_rows)) if uncached_rows else []
            new_vectors = {
                row: words[: word_counts[row]].half().cpu() for row, words in zip(uncached_rows, vectors, strict=True)
            }
            if len(vector_cache) < _MAX_CACHED_POSTS:
                vector_cache.update(new_vectors)
            batch_vectors = [new_vectors[row] if row in new_vectors else vector_cache[row] for row in batch]
            return encoder(pad_sequence(batch_vectors, True), word_counts[batch]).float()

    lengths = tokens.lengths + 3 * (word_counts - 1)
    fit_network(encoder.to(select_device()), compute_logits, rows, lengths, examples.targets, schedule, progress)


def calibrate_bert(config: dict[str, Any], weights: Weights, examples: TrainingSet) -> BertEngine:
    """Return the final engine, fitting the auxiliary feature weights together with the calibration."""
    engine = BertEngine(Model.from_weights("bert", config, weights), "full")
    _, features = engine.compute_features(examples.holdout_texts)
    calibration = examples.fit_calibration(features, initial_matrix=weights.get("calibration"))
    engine.model = Model.from_weights("bert", config, {**weights, "calibration": calibration})
    return engine


def train_bert(
    examples: TrainingSet,
    training: TrainingOptions,
    progress: ProgressCallback,
    base: hub.ModelSource,
    use_auxiliary_features: bool,
    initial_model: Model | None,
) -> BertEngine:
    """Train and calibrate an adapter on `base`, or fine-tune `initial_model` if it is given."""
    torch.manual_seed(training.seed)
    config = (
        {**initial_model.card.config, "int8": False}
        if initial_model
        else {**build_bert_config(base), "emotions": examples.has_emotions}
    )
    encoder, tokenizer = load_encoder(config, initial_model.weights if initial_model else None, progress)
    schedule = TrainingSchedule(
        training.epochs or EPOCHS, BATCH_SIZE, LEARNING_RATE / 3 if initial_model else LEARNING_RATE, seed=training.seed
    )
    fit_adapter(encoder, tokenizer, examples, examples.training_indices, schedule, progress)
    base_weights = (
        initial_model.weights
        if initial_model
        else fit_auxiliary_features(examples, training.seed)
        if use_auxiliary_features
        else {}
    )
    return calibrate_bert(config, {**base_weights, **to_weights(encoder.get_adapter_weights())}, examples)
