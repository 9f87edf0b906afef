"""BiGRU-Att over word2vec vectors, and its baselines, as one configurable network (the forecast paper's classifier)."""

import polars as pl
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from ....core.softmax import compute_softmax
from ..model_store import Model, unpack_json
from .device_runner import NetworkEngine
from .engine import EMOTION_SLICE, OUTPUT_COUNT, POLARITY_SLICE, Prediction
from .targets import apply_calibration
from .training_loop import set_weights
from .vocabulary import Vocabulary, split_words

_HIDDEN_SIZE = 64
#: The cell of each recurrent kind, and whether it reads in both directions. Only `bigru` has attention.
_RECURRENT_LAYERS = {
    "bigru": (nn.GRU, True),
    "plain-bigru": (nn.GRU, True),
    "lstm": (nn.LSTM, False),
    "bilstm": (nn.LSTM, True),
}


class WordNetwork(nn.Module):
    """`svm` is a linear layer over the mean word vector, and `bpnn` puts a hidden layer between them."""

    def __init__(self, model_type: str, vocabulary_size: int, vector_size: int) -> None:
        super().__init__()
        self.kind = model_type
        self.vectors = nn.Embedding(vocabulary_size + 1, vector_size, padding_idx=0)
        self.dropout = nn.Dropout(0.2)
        width = 2 * _HIDDEN_SIZE
        if model_type in _RECURRENT_LAYERS:
            cell, is_bidirectional = _RECURRENT_LAYERS[model_type]
            self.body = cell(
                vector_size,
                _HIDDEN_SIZE if is_bidirectional else width,
                batch_first=True,
                bidirectional=is_bidirectional,
            )
        elif model_type == "cnn":
            self.body = nn.Conv1d(vector_size, width, 3, padding=1)
        elif model_type == "bpnn":
            self.body = nn.Linear(vector_size, width)
        if model_type == "bigru":
            self.focus = nn.Sequential(
                nn.Linear(width, _HIDDEN_SIZE), nn.Tanh(), nn.Linear(_HIDDEN_SIZE, 1, bias=False)
            )
        self.head = nn.Linear(vector_size if model_type == "svm" else width, OUTPUT_COUNT)

    def encode_posts(self, posts: list[list[int]]) -> Tensor:
        """Return one vector per post."""
        lengths = torch.tensor([len(post) for post in posts])
        ids = pad_sequence([torch.tensor(post) for post in posts], True).to(self.head.weight.device)
        padding_mask = (torch.arange(ids.shape[1]) >= lengths[:, None]).to(ids.device)[..., None]
        vectors = self.dropout(self.vectors(ids))
        if self.kind in ("svm", "bpnn"):
            mean = vectors.sum(1) / (~padding_mask).sum(1)
            return mean if self.kind == "svm" else self.body(mean).tanh()
        if self.kind == "cnn":
            return self.body(vectors.mT).mT.relu().masked_fill(padding_mask, 0).amax(1)
        states, final_state = self.body(pack_padded_sequence(vectors, lengths, True, enforce_sorted=False))
        if self.kind != "bigru":
            return (final_state[0] if isinstance(final_state, tuple) else final_state).transpose(0, 1).flatten(1)
        states = pad_packed_sequence(states, True)[0]
        attention = self.focus(states).masked_fill(padding_mask, -torch.inf).softmax(1)
        return (attention * states).sum(1)

    def forward(self, posts: list[list[int]]) -> Tensor:
        """Return the logits of a batch of token id lists."""
        return self.head(self.dropout(self.encode_posts(posts)))


def load_network(model: Model) -> tuple[WordNetwork, Vocabulary]:
    """Build the network and vocabulary from the weights of `model`."""
    words = unpack_json(model.weights["words"])
    network = WordNetwork(model.card.config["kind"], len(words), model.weights["vectors.weight"].shape[1])
    set_weights(network.state_dict(), model.weights)
    return network, Vocabulary(words)


class WordNetworkEngine(NetworkEngine):
    """The torch engine, for training and for the baselines. A stored BiGRU-Att loads as a `BiGruEngine`."""

    def __init__(self, model: Model) -> None:
        network, self.vocabulary = load_network(model)
        super().__init__(model, network, OUTPUT_COUNT)

    def forward(self, batch: list[list[int]]) -> Tensor:
        """Return the logits of a batch of token id lists."""
        return self.module(batch)

    def predict(self, texts: pl.Series) -> Prediction:
        """Return calibrated polarity probabilities and, if supported, emotion probabilities."""
        logits = self.compute_logits(
            [self.vocabulary.encode_words(words) for words in split_words(texts)], self.forward
        )
        polarity = apply_calibration(logits[:, POLARITY_SLICE], self.model.weights["calibration"])
        return Prediction(polarity, compute_softmax(logits[:, EMOTION_SLICE]) if self.has_emotions else None)
