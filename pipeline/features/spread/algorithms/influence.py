"""Aggregate influence statistics. Private accounts are never listed."""

import numpy as np
import polars as pl

from ..rounds import Rounds
from ..schema import NEGATIVE_THRESHOLD
from ..settings import SpreadSettings
from .capacity import compute_expression_capacity
from .graph import Graph
from .simulation_graph import compute_round_opinions

MIN_INFLUENCER_COUNT = 10
MAX_ORGANISATION_COUNT = 20


def select_influencers(graph: Graph, share: float) -> np.ndarray:
    """Return the indices of the top `share` of nodes by the number of accounts that reposted or replied to them."""
    degree = graph.sum_edges("source")
    count = min(max(MIN_INFLUENCER_COUNT, round(share * len(degree))), np.count_nonzero(degree))
    return np.argsort(-degree, kind="stable")[:count]


def classify_influencers(
    graph: Graph, rounds: Rounds, intensities: np.ndarray, settings: SpreadSettings
) -> pl.DataFrame:
    """Count the influencer nodes that have joined, by round and class.

    Without expression capacity every one of them counts, which gives `negative` and `positive`.
    """
    influencer_indices = select_influencers(graph, settings.influencer_share)
    nodes, opinions = graph.nodes[influencer_indices], compute_round_opinions(graph, rounds)[:, influencer_indices]
    present_mask = rounds.get_round_indices(nodes["joined"]) <= np.arange(rounds.count)[:, None]
    capacity = np.array(
        [
            compute_expression_capacity(nodes["phi"].to_numpy(), round_intensity, settings.eta)
            for round_intensity in intensities
        ]
    )
    active_mask = present_mask & (capacity >= settings.theta)
    classes = {"active": active_mask, "inactive": present_mask & ~active_mask}
    for name, polarity_mask in (
        ("negative", opinions < NEGATIVE_THRESHOLD),
        ("positive", opinions > -NEGATIVE_THRESHOLD),
    ):
        classes |= {name: polarity_mask, f"active_{name}": polarity_mask & active_mask}
    return pl.DataFrame({"time": rounds.ends, **{name: class_mask.sum(axis=1) for name, class_mask in classes.items()}})


def compute_concentration(graph: Graph) -> pl.DataFrame:
    """Return the share of links to negative posts received by the top n accounts with a negative post."""
    received_links = graph.sum_edges("source", "negative_links")
    negative_account_count = graph.statements.filter(pl.col("stance") < NEGATIVE_THRESHOLD)["node"].n_unique()
    received_links = -np.sort(-received_links)[: negative_account_count if received_links.any() else 0]
    ranks = np.unique(
        np.concatenate([np.arange(1, 11), np.geomspace(1, max(len(received_links), 1), 40).round()]).astype(int)
    )
    ranks = ranks[ranks <= len(received_links)]
    return pl.DataFrame({"accounts": ranks, "share": received_links.cumsum()[ranks - 1] / max(received_links.sum(), 1)})


def summarise_account_types(graph: Graph, posts: pl.DataFrame) -> pl.DataFrame:
    """Return counted posts and received links by account type.

    A null `account_type` is an account missing from the export.
    """
    received_links = graph.nodes.select("account_type").with_columns(links=graph.sum_edges("source", "links"))
    post_counts = posts.select("account_type", "counted").filter("counted").group_by("account_type").len("posts")
    combined_counts = post_counts.join(
        received_links.group_by("account_type").sum(), on="account_type", how="full", coalesce=True, nulls_equal=True
    )
    return combined_counts.with_columns(pl.col("posts", "links").fill_null(0).cast(pl.Int64)).sort(
        "account_type", nulls_last=True
    )


def rank_organisations(graph: Graph) -> pl.DataFrame:
    """Return the institutions that received the most links."""
    nodes = graph.nodes.with_columns(links=graph.sum_edges("source", "links").astype(int))
    organisation_nodes = nodes.filter(pl.col("account_type") != "public", pl.col("links") > 0)
    return (
        organisation_nodes.sort("links", "account", descending=[True, False])
        .head(MAX_ORGANISATION_COUNT)
        .select("account", "account_type", "posts", "links")
    )
