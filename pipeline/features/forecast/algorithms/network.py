"""The four recurrent forecasters of Zhang and Li, "Prediction and Guidance of Negative Public Opinion Dissemination".

The arithmetic is written once against `xp`, which is numpy when forecasting and torch when training, so a
forecast never imports torch. Both directions advance together, as the first axis of each recurrent weight.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from .windows import FEATURE_COUNT, HOURS_PER_DAY

Array = Any  # A numpy array or a torch tensor, according to `xp`.

HIDDEN_SIZE = 16
HEAD_SIZE = 48
GATE_COUNTS = {"rnn": 1, "gru": 3, "lstm": 4}


@dataclass(frozen=True)
class Architecture:
    """The cell type, direction count and attention option of a recurrent network."""

    cell: str
    direction_count: int
    attention: bool = False


NETWORKS = {
    "bigru_att": Architecture("gru", 2, attention=True),
    "bigru": Architecture("gru", 2),
    "bilstm": Architecture("lstm", 2),
    "rnn": Architecture("rnn", 1),
}


def get_weight_shapes(architecture: Architecture) -> dict[str, tuple[int, ...]]:
    """Return the shape of each weight tensor of `architecture`."""
    gate_count, width = GATE_COUNTS[architecture.cell], architecture.direction_count * HIDDEN_SIZE
    shapes = {
        "input": (gate_count, architecture.direction_count, FEATURE_COUNT, HIDDEN_SIZE),
        "state": (gate_count, architecture.direction_count, HIDDEN_SIZE, HIDDEN_SIZE),
        "gate_bias": (gate_count, architecture.direction_count, 1, HIDDEN_SIZE),
        "head": (width + 2 * FEATURE_COUNT, HEAD_SIZE),
        "head_bias": (HEAD_SIZE,),
        "output": (HEAD_SIZE, 3 * HOURS_PER_DAY),
        "output_bias": (3 * HOURS_PER_DAY,),
    }
    return shapes | {"attention": (width, 1)} if architecture.attention else shapes


def run_network(
    architecture: Architecture, weights: Mapping[str, Array], steps: Array, xp: ModuleType = np
) -> tuple[Array, Array, Array]:
    """Map `steps` (rows, hours, FEATURE_COUNT) to three (rows, 24) arrays on the log scale.

    They are the median's offset from `Windows.base`, and its distances to the 10% and 90% quantiles.
    """
    states = _compute_hidden_states(architecture, weights, steps, xp)
    if architecture.attention:
        summary = _apply_attention(states, weights["attention"], xp)
    else:
        summary = xp.concatenate(list(states[-1]), axis=1)
    head = xp.concatenate([summary, steps[:, -1], steps[:, -2]], axis=1) @ weights["head"] + weights["head_bias"]
    output = (head * _apply_sigmoid(head, xp)) @ weights["output"] + weights["output_bias"]
    return (
        output[:, :HOURS_PER_DAY],
        0.5 * xp.exp(output[:, HOURS_PER_DAY : 2 * HOURS_PER_DAY]),
        0.5 * xp.exp(output[:, 2 * HOURS_PER_DAY :]),
    )


def _apply_sigmoid(values: Array, xp: ModuleType) -> Array:
    return 0.5 + 0.5 * xp.tanh(0.5 * values)


def _compute_hidden_states(
    architecture: Architecture, weights: Mapping[str, Array], steps: Array, xp: ModuleType
) -> list[Array]:
    """Return the hidden state (directions, rows, HIDDEN_SIZE) after each step; the second direction runs backwards."""
    state = cell_state = xp.zeros((architecture.direction_count, len(steps), HIDDEN_SIZE), dtype=steps.dtype)
    recurrent = weights["state"]
    states = []
    for hour in range(steps.shape[1]):
        inputs = xp.stack([steps[:, hour], steps[:, -1 - hour]][: architecture.direction_count])
        gates = inputs @ weights["input"] + weights["gate_bias"]
        if architecture.cell == "gru":  # Equations 1 to 4.
            update_gate, reset_gate = _apply_sigmoid(gates[:2] + state @ recurrent[:2], xp)
            state = state + update_gate * (xp.tanh(gates[2] + (reset_gate * state) @ recurrent[2]) - state)
        elif architecture.cell == "lstm":
            gates = gates + state @ recurrent
            forget_gate, input_gate, output_gate = _apply_sigmoid(gates[:3], xp)
            cell_state = forget_gate * cell_state + input_gate * xp.tanh(gates[3])
            state = output_gate * xp.tanh(cell_state)
        else:
            state = xp.tanh(gates[0] + state @ recurrent[0])
        states.append(state)
    return states


def _apply_attention(states: list[Array], query: Array, xp: ModuleType) -> Array:
    """Equations 5 to 7: join both directions hour by hour, then take a softmax-weighted mean over the hours."""
    bidirectional_states = xp.concatenate([xp.stack(states)[:, 0], xp.stack(states[::-1])[:, 1]], axis=2)
    scores = xp.exp(xp.tanh(bidirectional_states) @ query)
    return (bidirectional_states * scores).sum(axis=0) / scores.sum(axis=0)
