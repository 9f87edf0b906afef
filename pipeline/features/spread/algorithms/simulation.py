"""Opinion propagation, with the boost and nudge of ANSEC-MM's Algorithm 2 as a what-if.

The paper gives no rule for how opinions move; this one is bounded confidence on a signed graph. All arms of a run
share its random draws, so they differ only by their interventions, and an empty one changes exactly nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..schema import NEGATIVE_THRESHOLD
from ..settings import WhatIfSettings
from .capacity import compute_expression_capacity
from .seeding import select_seed_nodes
from .simulation_graph import InitialState, SimulationGraph, simulate_arrival_rounds


@dataclass(frozen=True)
class Dynamics:
    """The parameters of opinion propagation."""

    intensities: np.ndarray  # H in each round that is simulated
    beta: float
    mu: float
    eta: float
    theta: int


@dataclass(frozen=True)
class Interactions:
    """One round's interactions. `turn` is an interaction's index among those of its listener."""

    speaker: np.ndarray
    listener: np.ndarray
    turn: np.ndarray
    influence_weight: np.ndarray  # μ·w, scaled down where a listener's interactions together would overshoot


class Arm:
    """One intervention strategy within a run. `log` counts, by round, the negative, boosted and nudged nodes."""

    def __init__(
        self, strategy: str, node_count: int, settings: WhatIfSettings, opinion: np.ndarray, seed: int
    ) -> None:
        self.strategy, self.settings = strategy, settings
        self.seeds_per_stage = np.diff(np.linspace(0, node_count, settings.stages + 1).round().astype(int))
        self.opinion = opinion.copy()
        self.log: list[tuple[int, int, int]] = []
        self._rng = np.random.default_rng([settings.seed, seed, 1])
        self._seed_mask = np.zeros(len(opinion), dtype=bool)
        self._exposed_indices = np.empty(0, dtype=np.intp)
        self._negative_round_counts = np.zeros(len(opinion), dtype=np.int8)

    def simulate_round(
        self, network: SimulationGraph, reached_mask: np.ndarray, capacity: np.ndarray, interactions: Interactions
    ) -> None:
        """Simulate one round. `capacity` is NE, or 0 for a node that is inactive or not yet reached."""
        boosted_count = self._apply_boost(network, reached_mask, capacity > 0)
        nudged_indices = self._apply_nudge(capacity)
        gap = self.opinion[interactions.speaker] - self.opinion[interactions.listener]
        opinion_shifts = np.where(np.abs(gap) <= self.settings.bound, interactions.influence_weight * gap, 0)
        if len(nudged_indices):
            expression_scale = np.ones(len(capacity), dtype=np.float32)
            expression_scale[nudged_indices] = 1 - self.settings.nudge
            opinion_shifts *= expression_scale[interactions.speaker] * (
                interactions.turn + 1 <= (capacity * expression_scale)[interactions.listener]
            )
        np.add.at(self.opinion, interactions.listener, opinion_shifts)
        np.clip(self.opinion, -1, 1, out=self.opinion)
        self.log.append(
            (
                int(np.count_nonzero((self.opinion < NEGATIVE_THRESHOLD) & reached_mask)),
                boosted_count,
                len(nudged_indices),
            )
        )

    def _apply_boost(self, network: SimulationGraph, reached_mask: np.ndarray, active_mask: np.ndarray) -> int:
        """Boost the seed nodes at the start of each stage, and mark them and their followers as in range.

        A node with no known opinion is never chosen: giving it one would add a pull that doing nothing lacks.
        """
        stage, stage_round = divmod(len(self.log), self.settings.stage_rounds)
        if stage_round or stage >= self.settings.stages or not self.seeds_per_stage[stage]:
            return 0
        eligible_mask = reached_mask & ~self._seed_mask & ~np.isnan(self.opinion)
        seeds = select_seed_nodes(
            self.strategy,
            self.seeds_per_stage[stage],
            stage == 0,
            network,
            self.opinion,
            active_mask,
            eligible_mask,
            self._rng,
        )
        self._seed_mask[seeds] = True
        exposed_mask = self._seed_mask.copy()
        exposed_mask[network.target[self._seed_mask[network.source]]] = True
        self._exposed_indices = np.flatnonzero(exposed_mask)
        self.opinion[seeds] += self.settings.boost * (1 - self.opinion[seeds])
        return len(seeds)

    def _apply_nudge(self, capacity: np.ndarray) -> np.ndarray:
        """Reduce the capacity and influence of in-range nodes active and negative for `nudge_after` rounds."""
        nodes = self._exposed_indices[: None if self.settings.nudge else 0]
        due_indices = nodes[self._negative_round_counts[nodes] >= self.settings.nudge_after]
        self._negative_round_counts[nodes] += (capacity[nodes] > 0) & (self.opinion[nodes] < NEGATIVE_THRESHOLD)
        self._negative_round_counts[due_indices] = 0
        return due_indices


def run_simulation(
    network: SimulationGraph,
    start: InitialState,
    dynamics: Dynamics,
    settings: WhatIfSettings,
    arms: Sequence[tuple[str, int]],
    seed: int,
) -> list[Arm]:
    """Simulate from `start` to the end of `dynamics.intensities`, for each (strategy, node count) in `arms`."""
    rng = np.random.default_rng([settings.seed, seed])
    arrival_rounds = simulate_arrival_rounds(network, start, dynamics.beta * dynamics.intensities, rng)
    opinion = start.opinion.copy()
    opinion[start.sampled_nodes] = rng.choice(start.opinion_pool, len(start.sampled_nodes))
    arrival_rounds[arrival_rounds >= len(dynamics.intensities)] = network.round_count
    simulated_arms = [Arm(strategy, node_count, settings, opinion, seed) for strategy, node_count in arms]
    edge_start_rounds = np.maximum(arrival_rounds[network.source], network.open_rounds)
    for round_index in range(start.round, len(dynamics.intensities)):
        reached_mask = arrival_rounds <= round_index
        capacity = compute_expression_capacity(network.phi, dynamics.intensities[round_index], dynamics.eta)
        capacity *= reached_mask & (capacity >= dynamics.theta)
        interactions = _sample_interactions(
            network, capacity, edge_start_rounds <= round_index, dynamics.mu, int(rng.integers(1 << 20))
        )
        for arm in simulated_arms:
            arm.simulate_round(network, reached_mask, capacity, interactions)
    return simulated_arms


def _sample_interactions(
    network: SimulationGraph, capacity: np.ndarray, open_edge_mask: np.ndarray, mu: float, offset: int
) -> Interactions:
    """Select up to NE in-neighbours per active node, starting at `offset` in its list and excluding unreached ones."""
    target_capacity = capacity[network.target]
    turn = (network.rank + offset) % network.target_in_degree
    edges = np.flatnonzero(open_edge_mask & (turn < target_capacity))
    interaction_counts = np.minimum(target_capacity[edges], network.target_in_degree[edges]).astype(np.float32)
    influence_weight = network.weight[edges] * np.minimum(mu, 1 / interaction_counts)
    return Interactions(network.source[edges], network.target[edges], turn[edges], influence_weight)
