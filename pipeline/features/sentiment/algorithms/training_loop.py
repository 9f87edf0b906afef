"""The training loop of every network."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from ....core.progress import ProgressCallback
from ..model_store import Weights
from .engine import EMOTION_SLICE, POLARITY_SLICE
from .linear import FloatArray

_EMOTION_WEIGHT = 0.5
_BATCHES_PER_POOL = 128


@dataclass(frozen=True)
class TrainingSchedule:
    """Optimizer settings.

    The rate warms up over the first 5% of steps, then decays linearly to `final_rate_ratio * learning_rate`.
    """

    epochs: int
    batch_size: int
    learning_rate: float
    final_rate_ratio: float = 0.0
    weight_decay: float = 0.01
    seed: int = 0


def _iter_batches(
    rows: NDArray[np.intp], lengths: NDArray[np.int64], schedule: TrainingSchedule
) -> Iterator[list[int]]:
    """Yield batches in random order, grouping rows of similar length to reduce padding."""
    rng, batch_size = np.random.default_rng(schedule.seed), schedule.batch_size
    for _ in range(schedule.epochs):
        shuffled = rng.permutation(rows)
        for start in range(0, len(rows), batch_size * _BATCHES_PER_POOL):
            pool = shuffled[start : start + batch_size * _BATCHES_PER_POOL]
            pool = pool[np.argsort(lengths[pool], kind="stable")]
            yield from (
                pool[offset : offset + batch_size].tolist()
                for offset in rng.permutation(range(0, len(pool), batch_size))
            )


def fit_network(
    module: nn.Module,
    compute_logits: Callable[[list[int]], Tensor],
    rows: NDArray[np.intp],
    lengths: NDArray[np.int64],
    targets: FloatArray,
    schedule: TrainingSchedule,
    progress: ProgressCallback,
) -> None:
    """Train the trainable parameters of `module` on `rows`, which may repeat. See `TrainingSet` for `targets`."""
    trainable_parameters = [weight for weight in module.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(
        trainable_parameters, schedule.learning_rate, (0.9, 0.98), weight_decay=schedule.weight_decay, fused=True
    )
    batches = list(_iter_batches(rows, lengths, schedule))
    for step, batch in enumerate(batches):
        completed_fraction = (step + 1) / (len(batches) + 1)
        optimizer.param_groups[0]["lr"] = (
            schedule.learning_rate
            * min(1, 20 * completed_fraction)
            * (1 - (1 - schedule.final_rate_ratio) * completed_fraction)
        )
        logits = compute_logits(batch)
        batch_targets = torch.from_numpy(targets[batch]).to(logits.device)
        polarity_loss, emotion_loss = (
            nn.functional.cross_entropy(logits[:, output_slice], batch_targets[:, output_slice], reduction="sum")
            for output_slice in (POLARITY_SLICE, EMOTION_SLICE)
        )
        ((polarity_loss + _EMOTION_WEIGHT * emotion_loss) / schedule.batch_size).backward()
        nn.utils.clip_grad_norm_(trainable_parameters, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        progress(step + 1, len(batches))


def to_weights(tensors: dict[str, Tensor]) -> Weights:
    """Convert `tensors` to half-precision arrays for storage."""
    return {name: tensor.detach().cpu().half().numpy() for name, tensor in tensors.items()}


def set_weights(tensors: dict[str, Tensor], weights: Weights) -> None:
    """Copy `weights` into the `tensors` of the same names, in place."""
    for name, tensor in tensors.items():
        tensor.data.copy_(torch.tensor(weights[name]))
