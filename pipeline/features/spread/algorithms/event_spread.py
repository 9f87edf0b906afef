"""The spread analysis of one event, as tables."""

from dataclasses import asdict, replace
from datetime import timedelta

import numpy as np
import polars as pl

from ....posts.coverage import compute_observed_shares
from ..rounds import Rounds
from ..schema import SpreadMetadata
from ..settings import SpreadSettings
from . import influence
from .capacity import compute_cognitive_effect, compute_expression_capacity
from .cascades import describe_cascades
from .communities import compute_min_community_size, describe_communities, find_communities
from .display_subgraph import build_display_tables
from .graph import Graph, build_graph
from .intensity import compute_intensity, find_waves, smooth_counts
from .trees import build_trees, select_spread_columns


def add_node_attributes(graph: Graph) -> Graph:
    """Return `graph` with the node columns `community`, `phi` and `phi_is_default` added."""
    phi, is_default = compute_cognitive_effect(graph)
    nodes = graph.nodes.with_columns(community=find_communities(graph), phi=phi, phi_is_default=is_default)
    return replace(graph, nodes=nodes)


def compute_hourly_volume(times: pl.Series, rounds: Rounds, gaps: pl.DataFrame, has_clock: bool) -> np.ndarray:
    """Return posts per hour of `rounds`, interpolating `gaps` and spreading date-only posts over their day."""
    hour_count, resolution_hours = rounds.hours * rounds.count, 1 if has_clock else 24
    periods = (times.dt.epoch("s").to_numpy() - rounds.start) // (3600 * resolution_hours)
    counts = np.bincount(
        periods[(periods >= 0) & (periods < hour_count // resolution_hours)], minlength=hour_count // resolution_hours
    )
    hours, volume = np.arange(hour_count), np.repeat(counts / resolution_hours, resolution_hours)
    observed_mask = (compute_observed_shares(rounds.to_timestamps(hours), timedelta(hours=1), gaps) >= 0.5) | (
        volume > 0
    )
    return np.asarray(np.interp(hours, hours[observed_mask], volume[observed_mask]))


def analyse_spread(
    posts: pl.LazyFrame, gaps: pl.DataFrame, has_clock: bool, settings: SpreadSettings
) -> tuple[dict[str, pl.DataFrame], SpreadMetadata]:
    """Return result tables and metadata. The simulation reads `nodes`, `edges`, `statements`, `heat` and `rounds`."""
    spread_posts = select_spread_columns(posts)
    trees = build_trees(spread_posts)
    graph = add_node_attributes(build_graph(spread_posts, trees))
    rounds = Rounds.from_times(graph.nodes["joined"], has_clock)
    volume = compute_hourly_volume(spread_posts["time"], rounds, gaps, has_clock)
    waves, hours, nodes = find_waves(volume), np.arange(len(volume)), graph.nodes
    capacity = pl.Series("capacity", compute_expression_capacity(nodes["phi"].to_numpy(), 1, settings.eta))
    tables = {
        "nodes": nodes,
        "edges": graph.edges,
        "statements": graph.statements,
        **describe_cascades(trees),
        **build_display_tables(graph),
        "communities": describe_communities(graph, posts),
        "heat": pl.DataFrame(
            {
                "time": rounds.to_timestamps(hours),
                "posts": volume,
                "smooth": smooth_counts(volume),
                "heat": compute_intensity(waves, hours),
            }
        ),
        "waves": pl.DataFrame(map(asdict, waves)).with_columns(
            rounds.to_timestamps(np.array([getattr(wave, name) for wave in waves])).alias(name)
            for name in ("start", "peak")
        ),
        "capacity": capacity.value_counts(name="accounts").sort("capacity"),
        "classes": influence.classify_influencers(graph, rounds, compute_intensity(waves, rounds.midpoints), settings),
        "concentration": influence.compute_concentration(graph),
        "voices": influence.summarise_account_types(graph, spread_posts),
        "organisations": influence.rank_organisations(graph),
    }
    metadata: SpreadMetadata = {
        "rounds": {"start": rounds.start, "hours": rounds.hours, "count": rounds.count},
        "accounts": len(nodes),
        "edges": len(graph.edges),
        "opposed_edges": int((graph.edges["weight"] < 0).sum()),
        "negative_links": int(graph.edges["negative_links"].sum()),
        "influencers": len(influence.select_influencers(graph, settings.influencer_share)),
        "least_community": compute_min_community_size(len(nodes)),
        "mean_phi": nodes.select(pl.mean("phi")).item(),
        "one_post": int((nodes["posts"] <= 1).sum()),
        "default_phi": int(nodes["phi_is_default"].sum()),
        "inherited": int(trees["stance"].count() - trees["opinion"].count()),
        "no_opinion": nodes["opinion"].null_count(),
    }
    return tables, metadata
