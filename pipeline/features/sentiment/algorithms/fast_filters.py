"""Training the character filters of `fast`. Only this part of it needs torch."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ....core.progress import ProgressCallback
from ..model_store import Weights
from .engine import OUTPUT_COUNT
from .fast import build_character_lookup
from .linear import FloatArray
from .ngrams import CharacterBatch
from .targets import TrainingSet
from .training_loop import TrainingSchedule, fit_network

VECTOR_SIZE = 96
FILTER_COUNT = 128
_MIN_CHARACTER_COUNT = 2

#: Given an alphabet, a starting vector of `VECTOR_SIZE` for each of its characters.
CharacterVectors = Callable[[NDArray[np.uint32]], FloatArray]


class _FilterNetwork(nn.Module):
    def __init__(self, alphabet_size: int) -> None:
        super().__init__()
        self.characters = nn.Embedding(alphabet_size + 1, VECTOR_SIZE, padding_idx=0)
        self.characters.weight.data *= 0.1
        self.filters = nn.Linear(3 * VECTOR_SIZE, FILTER_COUNT)
        self.head = nn.Linear(FILTER_COUNT, OUTPUT_COUNT)

    def forward(self, windows: list[Tensor]) -> Tensor:
        """Return the logits for each text's character windows."""
        ids = pad_sequence(windows, True, -1)
        dropout_mask = torch.rand(ids.shape) < 0.08
        activations = self.filters(self.characters(ids.clamp(min=0).masked_fill(dropout_mask, 0)).flatten(2))
        pooled = (activations * (ids[..., :1] >= 0)).max(dim=1).values.relu()
        return self.head(nn.functional.dropout(pooled, 0.15))


def fit_filters(
    examples: TrainingSet,
    characters: CharacterBatch,
    epochs: int,
    seed: int,
    progress: ProgressCallback,
    vectors: CharacterVectors | None,
) -> Weights:
    """Train the weights of `CharacterFilters`, plus a `head` and `bias` that map its activations to the outputs."""
    codes, counts = np.unique(characters.codes, return_counts=True)
    alphabet = codes[np.sort(np.argsort(-counts, kind="stable")[: min(60_000, (counts >= _MIN_CHARACTER_COUNT).sum())])]
    ids = build_character_lookup(alphabet)[np.stack(characters.build_windows(), axis=1)].astype(np.int32)
    windows = torch.from_numpy(ids).split(characters.lengths.tolist())
    torch.manual_seed(seed)
    network = _FilterNetwork(len(alphabet))
    if vectors:
        network.characters.weight.data[1:] = torch.from_numpy(vectors(alphabet))
    schedule = TrainingSchedule(
        epochs, int(np.clip(len(examples.training_indices) // 100, 16, 128)), 6e-3, weight_decay=0.05, seed=seed
    )
    fit_network(
        network,
        lambda batch: network([windows[row] for row in batch]),
        examples.training_indices,
        characters.lengths,
        examples.targets,
        schedule,
        progress,
    )
    return {
        "alphabet": alphabet,
        "characters": network.characters.weight.detach().half().numpy(),
        "filters": network.filters.weight.detach().T.reshape(3, VECTOR_SIZE, FILTER_COUNT).numpy(),
        "thresholds": network.filters.bias.detach().numpy(),
        "head": network.head.weight.detach().T.numpy(),
        "bias": network.head.bias.detach().numpy(),
    }
