"""The spread analysis of a large graph, and paired what-if runs against a plain networkx loop."""

import random
from datetime import datetime
from pathlib import Path

import networkx
import numpy as np
import polars as pl

from benchmarks.measure import Measurement, measure_seconds
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.schema import ACCOUNT_TYPE_DTYPE, POLARITY_DTYPE, TIME_DTYPE
from pipeline.features.spread.algorithms.event_spread import analyse_spread
from pipeline.features.spread.algorithms.graph import Graph
from pipeline.features.spread.algorithms.simulation import Dynamics
from pipeline.features.spread.algorithms.simulation_graph import InitialState, SimulationGraph
from pipeline.features.spread.algorithms.whatif import run_paired_simulations
from pipeline.features.spread.rounds import Rounds
from pipeline.features.spread.schema import NEGATIVE_THRESHOLD
from pipeline.features.spread.settings import SpreadSettings, WhatIfSettings

NO_GAPS = pl.DataFrame(schema={"start": TIME_DTYPE, "end": TIME_DTYPE})
RUN_COUNT = 100


def build_linked_posts(post_count: int, account_count: int, seed: int = 0) -> pl.LazyFrame:
    """Build ten days of posts, of which 95% repost an earlier post.

    Early posts are the likeliest parents, and a repost's sentiment correlates with its parent's.
    """
    rng, row_indices = np.random.default_rng(seed), np.arange(post_count)
    parent_indices = (row_indices * rng.random(post_count) ** 3).astype(int)
    sentiment = rng.beta(0.6, 0.6, post_count)
    sentiment = np.where(rng.random(post_count) < 0.5, sentiment[parent_indices], sentiment)
    posts = pl.DataFrame(
        {
            "second": np.sort(rng.triangular(0, 2, 10, post_count) * 86_400).astype(int),
            "parent": parent_indices,
            "is_repost": (rng.random(post_count) < 0.95) & (row_indices > 0),
            "author": rng.integers(account_count, size=post_count),
            "sentiment": sentiment.astype(np.float32),
            "topic": rng.integers(1, 9, post_count),
        }
    )
    null_string, placeholder_text = pl.lit(None, pl.String), pl.lit("words")
    return (
        posts.with_row_index("row")
        .with_columns(
            id=pl.col("row").cast(pl.String),
            parent=pl.when("is_repost").then(pl.col("parent").cast(pl.String)),
            time=pl.lit(datetime(2024, 7, 1, tzinfo=CHINA_TIMEZONE)).cast(TIME_DTYPE) + pl.duration(seconds="second"),
            author=pl.col("author").cast(pl.String),
            account_type=pl.lit("public", ACCOUNT_TYPE_DTYPE),
            polarity=pl.when(pl.col("sentiment") < 0.5)
            .then(pl.lit("negative"))
            .otherwise(pl.lit("positive"))
            .cast(POLARITY_DTYPE),
            counted=True,
            relevant=True,
            parent_author=null_string,
            quoted=null_string,
            text=placeholder_text,
            own_text=placeholder_text,
        )
        .lazy()
    )


def build_simulation_graph(posts: pl.LazyFrame) -> SimulationGraph:
    """Run the spread analysis on `posts` and return its simulation graph."""
    tables, metadata = analyse_spread(posts, NO_GAPS, True, SpreadSettings())
    return SimulationGraph.from_graph(
        Graph(tables["nodes"], tables["edges"], tables["statements"]), Rounds(**metadata["rounds"])
    )


def simulate_with_networkx(
    network: networkx.DiGraph, start: InitialState, dynamics: Dynamics, confidence_bound: float, seed: int
) -> int:
    """Return the final count of negative nodes without intervention, simulated node by node.

    This is the speed baseline and the reference implementation for the vectorised simulation.
    """
    rng, opinion_pool, reach_rounds = random.Random(seed), start.opinion_pool.tolist(), start.arrival_rounds.tolist()
    opinion, followers = start.opinion.tolist(), set(start.sampled_nodes.tolist())
    for node in followers:
        opinion[node] = rng.choice(opinion_pool)
    reached_nodes = {node for node in network if reach_rounds[node] < start.round}
    for round_index, heat in list(enumerate(dynamics.intensities.tolist()))[start.round :]:
        reached_nodes |= {node for node in network if reach_rounds[node] == round_index}
        spreaders = list(reached_nodes)
        while spreaders:
            for node, edge in network[spreaders.pop()].items():
                is_exposed = node in followers and node not in reached_nodes and edge["opens"] <= round_index
                if is_exposed and rng.random() < dynamics.beta * heat:
                    reached_nodes.add(node)
                    spreaders.append(node)
        next_opinion = list(opinion)
        for node in reached_nodes:
            capacity = min(10, int(network.nodes[node]["phi"] * heat * dynamics.eta + 0.5))
            if capacity >= dynamics.theta and (predecessors := list(network.predecessors(node))):
                contacts = rng.sample(predecessors, capacity) if len(predecessors) > capacity else predecessors
                for contact in contacts:
                    edge, opinion_difference = network[contact][node], opinion[contact] - opinion[node]
                    if (
                        contact in reached_nodes
                        and edge["opens"] <= round_index
                        and abs(opinion_difference) <= confidence_bound
                    ):
                        next_opinion[node] += min(dynamics.mu, 1 / len(contacts)) * edge["weight"] * opinion_difference
                next_opinion[node] = max(-1, min(1, next_opinion[node]))
        opinion = next_opinion
    return sum(opinion[node] < NEGATIVE_THRESHOLD for node in reached_nodes)


def to_networkx_graph(graph: SimulationGraph) -> networkx.DiGraph:
    """Convert `graph` to a networkx graph with the same node and edge attributes."""
    network = networkx.DiGraph()
    network.add_nodes_from((node, {"phi": phi}) for node, phi in enumerate(graph.phi.tolist()))
    edges = zip(*(part.tolist() for part in (graph.source, graph.target, graph.weight, graph.open_rounds)), strict=True)
    network.add_edges_from((source, target, {"weight": w, "opens": opens}) for source, target, w, opens in edges)
    return network


def run_benchmark(directory: Path) -> list[Measurement]:
    """Time the spread analysis and the paired what-if runs."""
    large_posts = build_linked_posts(1_060_000, 700_000)
    analysis_seconds = measure_seconds(lambda: analyse_spread(large_posts, NO_GAPS, True, SpreadSettings()))

    graph, settings = build_simulation_graph(build_linked_posts(165_000, 160_000)), WhatIfSettings(runs=RUN_COUNT)
    start, network = InitialState.from_round(graph, graph.round_count // 4), to_networkx_graph(graph)
    dynamics = Dynamics(np.exp(-0.03 * np.arange(graph.round_count)), beta=0.2, mu=0.1, eta=10, theta=1)
    vectorized_seconds = measure_seconds(
        lambda: run_paired_simulations(graph, start, dynamics, settings, [("staged", 2000)])
    )
    loop_seconds = (
        measure_seconds(
            lambda: [simulate_with_networkx(network, start, dynamics, settings.bound, seed) for seed in range(2)]
        )
        * RUN_COUNT
    )
    name = f"{RUN_COUNT} paired runs on {len(graph.phi):,} nodes"
    return [
        Measurement("spread analysis of 1 million edges", analysis_seconds, limit=60),
        Measurement(name, vectorized_seconds, limit=30),
        Measurement(name, vectorized_seconds, loop_seconds, "networkx loop, scaled from one pair", limit=0.1),
    ]
