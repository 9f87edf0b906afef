"""Any Hugging Face text classifier, with its labels mapped to ours."""

from pathlib import Path

import numpy as np
import polars as pl
from torch import Tensor

from ....core.label_values import EMOTIONS, POLARITIES
from ....core.softmax import compute_softmax
from .. import hub, hub_labels
from ..model_store import Model, compute_directory_revision
from ..settings import SentimentSettings
from .device_runner import NetworkEngine
from .engine import EMOTION_TO_POLARITY, Prediction
from .normalization import normalize_model_input

MAX_TOKENS = 256


class HubClassifier(NetworkEngine):
    """A Hugging Face classifier.

    Probabilities of labels mapped to one class are summed, surprise counts as neutral, and a two-class model gets a
    neutral interval.
    """

    def __init__(self, directory: Path, settings: SentimentSettings) -> None:
        module, self._tokenizer = hub.load_pretrained(directory, is_classifier=True)
        mapped_labels = hub_labels.map_labels(hub_labels.read_label_names(directory), settings.labels)
        config = {
            "files": compute_directory_revision(directory),
            "meanings": mapped_labels,
            "emotions": set(mapped_labels) <= set(EMOTIONS),
        }
        super().__init__(Model.from_weights("hub", config, {}), module, len(mapped_labels))
        # RoBERTa's positions start at 2.
        self._max_tokens = min(MAX_TOKENS, getattr(module.config, "max_position_embeddings", MAX_TOKENS + 2) - 2)
        polarities = [
            label if label in POLARITIES else EMOTION_TO_POLARITY.get(label, "neutral") for label in mapped_labels
        ]
        self._polarity_matrix = np.equal.outer(polarities, POLARITIES).astype(np.float32)
        self._emotion_matrix = np.equal.outer(mapped_labels, EMOTIONS).astype(np.float32)
        if self._tokenizer.pad_token is None:
            self.batch_tokens = 1
        if settings.precision == "int8":
            self.use_int8()

    def forward(self, batch: list[list[int]]) -> Tensor:
        """Pad a batch of token ids and return its logits."""
        inputs = self._tokenizer.pad({"input_ids": batch}, padding=len(batch) > 1, return_tensors="pt")
        return self.module(**inputs.to(self.device)).logits

    def predict(self, texts: pl.Series) -> Prediction:
        """Return the classifier's probabilities mapped to polarities and, if supported, emotions."""
        # A tokenizer with no special tokens would produce no tokens for an empty text.
        normalized_texts = normalize_model_input(texts, lower=False).replace("", ".").to_list()
        token_ids = (
            self._tokenizer(normalized_texts, truncation=True, max_length=self._max_tokens)["input_ids"]
            if normalized_texts
            else []
        )
        probabilities = compute_softmax(self.compute_logits(token_ids, self.forward))
        polarity = probabilities @ self._polarity_matrix
        if not self._polarity_matrix[:, POLARITIES.index("neutral")].any():
            polarity = Prediction.from_score(polarity[:, -1]).polarity
        return Prediction(polarity, probabilities @ self._emotion_matrix if self.has_emotions else None)
