"""The graph as arrays for the simulation, and each node's arrival round."""

from dataclasses import dataclass

import numpy as np

from ..rounds import Rounds
from ..schema import NEGATIVE_THRESHOLD
from .graph import Graph

MIN_POOL_SIZE = 20


@dataclass(frozen=True)
class SimulationGraph:
    """Edges are sorted by target. An opinion is NaN while unknown: such a node has no influence and is not counted."""

    source: np.ndarray
    target: np.ndarray
    weight: np.ndarray
    open_rounds: np.ndarray  # the first round in which an edge can transmit
    rank: np.ndarray  # an edge's index among its target's in-edges
    target_in_degree: np.ndarray  # the in-degree of an edge's target
    phi: np.ndarray
    influence: np.ndarray  # out-degree divided by the maximum out-degree
    community: np.ndarray
    join_rounds: np.ndarray  # the observed first round of each node
    is_source: np.ndarray
    opinions: np.ndarray  # (round, node), as observed

    @classmethod
    def from_graph(cls, graph: Graph, rounds: Rounds) -> "SimulationGraph":
        """Convert `graph` to arrays, with times as indices into `rounds`."""
        source, target = (graph.edges[endpoint].to_numpy().astype(np.intp) for endpoint in ("source", "target"))
        out_degree, in_degree = graph.sum_edges("source"), graph.sum_edges("target")
        return cls(
            source,
            target,
            weight=graph.edges["weight"].to_numpy().astype(np.float32),
            open_rounds=rounds.get_round_indices(graph.edges["opened"]),
            rank=(np.arange(len(target)) - (in_degree.cumsum() - in_degree)[target]).astype(np.int32),
            target_in_degree=in_degree[target].astype(np.int32),
            phi=graph.nodes["phi"].to_numpy().astype(np.float32),
            influence=out_degree / out_degree.max(),
            community=graph.nodes["community"].to_numpy(),
            join_rounds=rounds.get_round_indices(graph.nodes["joined"]),
            is_source=graph.nodes["is_source"].to_numpy(),
            opinions=compute_round_opinions(graph, rounds),
        )

    @property
    def round_count(self) -> int:
        """The number of rounds."""
        return len(self.opinions)

    def count_negative_nodes(self) -> np.ndarray:
        """Return the observed number of negative nodes in each round."""
        return np.count_nonzero(self.opinions < NEGATIVE_THRESHOLD, axis=1)


@dataclass(frozen=True)
class InitialState:
    """The observed state before `round`, and the arrival round of each later source."""

    round: int
    arrival_rounds: np.ndarray  # `SimulationGraph.round_count` for a node that has yet to be reached
    opinion: np.ndarray
    sampled_nodes: np.ndarray  # the nodes whose first opinion is sampled from `opinion_pool`
    opinion_pool: np.ndarray

    @classmethod
    def from_round(cls, network: SimulationGraph, round_index: int) -> "InitialState":
        """Create the state before `round_index`.

        The pool holds the opinions of followers so far, or of all if too few.
        """
        nodes, present_mask = np.arange(len(network.join_rounds)), network.join_rounds < round_index
        opinion_rounds = np.where(
            present_mask, round_index - 1, np.minimum(network.join_rounds, network.round_count - 1)
        )
        opinion, fixed_mask = network.opinions[opinion_rounds, nodes], present_mask | network.is_source
        follower_mask = present_mask & ~network.is_source
        pool = opinion[follower_mask if follower_mask.sum() >= MIN_POOL_SIZE else ~network.is_source]
        return cls(
            round_index,
            np.where(fixed_mask, network.join_rounds, network.round_count),
            opinion,
            np.flatnonzero(~fixed_mask),
            pool,
        )


def simulate_arrival_rounds(
    network: SimulationGraph, start: InitialState, probabilities: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Sample each node's arrival round. An open edge from a reached node transmits with its round's probability.

    A node can pass the news on in the round in which it hears it. Each edge draws once how much cumulative hazard it
    needs, which has the same distribution as a coin tossed every round, and the earliest arrivals are then relaxed.
    """
    hazard = np.concatenate([[0], -np.log1p(-np.minimum(probabilities, 1 - 1e-9)).cumsum()])
    arrival_rounds, pending_mask = start.arrival_rounds.copy(), np.zeros(len(start.arrival_rounds), dtype=bool)
    pending_mask[start.sampled_nodes] = True
    pending_edges = np.flatnonzero(pending_mask[network.target])
    source, target = network.source[pending_edges], network.target[pending_edges]
    open_rounds = network.open_rounds[pending_edges].clip(start.round)
    required_hazard = rng.standard_exponential(len(source))
    changed_mask = arrival_rounds < network.round_count
    while (edges := np.flatnonzero(changed_mask[source])).size:
        start_hazard = hazard[np.maximum(arrival_rounds[source[edges]], open_rounds[edges])]
        arrival = np.searchsorted(hazard, start_hazard + required_hazard[edges], side="right") - 1
        previous_rounds = arrival_rounds.copy()
        np.minimum.at(arrival_rounds, target[edges], arrival.astype(arrival_rounds.dtype))
        changed_mask = arrival_rounds < previous_rounds
    return arrival_rounds


def compute_round_opinions(graph: Graph, rounds: Rounds) -> np.ndarray:
    """Return each account's latest opinion at the end of each round, with shape (round, node); NaN until it has one."""
    statements = graph.statements.drop_nulls("stance")
    statements = statements.with_columns(round=rounds.get_round_indices(statements["time"])).unique(
        ["round", "node"], keep="last"
    )
    opinions = np.full((rounds.count + 1, len(graph.nodes)), np.nan, dtype=np.float32)
    opinions[statements["round"].to_numpy(), statements["node"].to_numpy()] = statements["stance"].to_numpy()
    for round_index in range(1, rounds.count):
        np.copyto(opinions[round_index], opinions[round_index - 1], where=np.isnan(opinions[round_index]))
    return opinions[:-1]
