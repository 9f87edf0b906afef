"""`bert`: a BERT vector, a topic vector and a lexicon vector into a linear layer (the brand paper's classifier)."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from torch import Tensor

from ....core.errors import UserError
from ....core.progress import ProgressCallback, ignore_progress
from ....core.softmax import compute_softmax
from .. import hub
from ..model_store import Model, Weights
from ..settings import Precision
from .auxiliary_features import AuxiliaryFeatures
from .bert_tokens import BatchTokenizer, TokenBatch
from .device_runner import NetworkEngine
from .encoder import AdaptedEncoder
from .engine import EMOTION_SLICE, OUTPUT_COUNT, POLARITY_SLICE, Prediction
from .linear import FloatArray
from .normalization import normalize_model_input
from .targets import apply_calibration
from .training_loop import set_weights

#: Texts prepared at once. On a GPU, the host prepares the next chunk while the device scores this one.
CHUNK_SIZE = 8_192


def load_encoder(
    config: dict[str, Any], weights: Weights | None, progress: ProgressCallback
) -> tuple[AdaptedEncoder, BatchTokenizer]:
    """Return the base model with an adapter, and its tokenizer. The adapter is new if `weights` is None."""
    directory = hub.fetch_model(hub.ModelSource(config["base"], config["base_revision"]), progress)
    base_model, tokenizer = hub.load_pretrained(directory)
    # A local directory may hold any model, and an adapter on the wrong base would silently give invalid scores.
    fingerprint = round(float(base_model.embeddings.word_embeddings.weight.detach()[:200].abs().mean()), 6)
    if abs(config.setdefault("base_mark", fingerprint) - fingerprint) > 2e-6:
        raise UserError("models.wrong_base", folder=str(directory), name=config["base"])
    encoder = AdaptedEncoder(base_model, config["frozen_layers"], config["layers"], config["rank"], OUTPUT_COUNT)
    if weights:
        set_weights(encoder.get_adapter_weights(), weights)
    return encoder, BatchTokenizer(tokenizer)


class BertEngine(NetworkEngine):
    """The BERT engine.

    Its linear layer has two parts: the encoder's head, then `calibration` over its logits and the auxiliary
    features.
    """

    def __init__(
        self, model: Model, precision: Precision = "auto", progress: ProgressCallback = ignore_progress
    ) -> None:
        encoder, self.tokenizer = load_encoder(model.card.config, model.weights, progress)
        encoder.merge_adapter()
        super().__init__(model, encoder, OUTPUT_COUNT)
        self.auxiliary_features = AuxiliaryFeatures(model.weights) if "topics" in model.weights else None
        if precision == "int8" or (precision == "auto" and model.card.config.get("int8")):
            self.use_int8()

    def forward(self, tokens: TokenBatch, rows: NDArray[np.intp]) -> Tensor:
        """Return the logits of the texts at `rows`."""
        batch = tokens.select_rows(rows)
        return self.module(self.module.compute_word_vectors(batch), batch.word_counts)

    def compute_features(self, texts: pl.Series) -> tuple[FloatArray, FloatArray]:
        """Return the uncalibrated logits, and the calibration's input: polarity logits, then auxiliary features."""
        texts, pending_chunks, auxiliary_chunks = normalize_model_input(texts), [], []
        # An empty text stands in for an empty series, so that the results have the right number of columns.
        padded_texts = texts if len(texts) else pl.Series([""])
        with ThreadPoolExecutor(1) as executor:
            for start in range(0, len(padded_texts), CHUNK_SIZE):
                chunk = padded_texts.slice(start, CHUNK_SIZE)
                future = executor.submit(self.auxiliary_features or _build_empty_features, chunk)
                tokens = self.tokenizer.tokenize_texts(chunk)
                # Every kernel launch releases the GIL, so launching beside a busy thread would be slow.
                auxiliary_chunks.append(future.result())
                pending_chunks.append(self.launch_batches(tokens.lengths, partial(self.forward, tokens)))
        logits = np.vstack([self.collect_logits(batches) for batches in pending_chunks])
        features = np.hstack([logits[:, POLARITY_SLICE], np.vstack(auxiliary_chunks)])
        return logits[: len(texts)], features[: len(texts)]

    def predict(self, texts: pl.Series) -> Prediction:
        """Return calibrated polarity probabilities and, if supported, emotion probabilities."""
        logits, features = self.compute_features(texts)
        polarity = apply_calibration(features, self.model.weights["calibration"])
        return Prediction(polarity, compute_softmax(logits[:, EMOTION_SLICE]) if self.has_emotions else None)


def _build_empty_features(texts: pl.Series) -> FloatArray:
    return np.zeros((len(texts), 0), dtype=np.float32)
