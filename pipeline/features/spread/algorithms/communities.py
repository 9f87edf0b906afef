"""Communities of accounts, by the Leiden algorithm on how often they link, whether or not they agree."""

import numpy as np
import polars as pl
from graspologic_native import leiden_csr
from scipy.sparse import coo_array

from ....posts.tendency import compute_tendency
from .graph import Graph

PAPER_SIZE_THRESHOLD = 50
MAX_TOPIC_COUNT = 2


def compute_min_community_size(node_count: int) -> int:
    """Return the minimum community size: over 50 nodes as in the paper, scaled down below 10,000 nodes."""
    return min(PAPER_SIZE_THRESHOLD, max(2, node_count // 200)) + 1


def find_communities(graph: Graph) -> np.ndarray:
    """Return each node's community, numbered from 1 by descending size; 0 if it is below the minimum size."""
    source, target, links = (graph.edges[name].to_numpy() for name in ("source", "target", "links"))
    node_count = len(graph.nodes)
    adjacency = coo_array((links.astype(float), (source, target)), shape=(node_count, node_count))
    adjacency = (adjacency + adjacency.T).tocsr()
    _, partition = leiden_csr(
        adjacency.indptr.astype(np.int64), adjacency.indices.astype(np.int32), adjacency.data, node_count, seed=1
    )
    labels = np.array([partition[node] for node in range(node_count)])
    sizes = np.bincount(labels)
    rank = np.argsort(np.argsort(-sizes, kind="stable")) + 1
    return np.where(sizes >= compute_min_community_size(node_count), rank, 0)[labels]


def describe_communities(graph: Graph, posts: pl.LazyFrame) -> pl.DataFrame:
    """Return each community's account count, main topics and sentiment of counted posts. `posts` is unfiltered."""
    statements = graph.statements.select(
        "row", "topic", community=graph.nodes["community"].gather(graph.statements["node"])
    )
    statements = statements.filter(pl.col("community") > 0)
    topics = statements.drop_nulls("topic").group_by("community", "topic").len()
    topics = topics.filter(pl.col("len") >= 0.1 * pl.col("len").sum().over("community"))
    topics = topics.sort("len", "topic", descending=[True, False])
    tendencies = compute_tendency(
        posts.filter("counted").join(statements.lazy().select("row", "community"), on="row"), "community"
    )
    return (
        graph.nodes.filter(pl.col("community") > 0)
        .group_by("community")
        .agg(accounts=pl.len())
        .join(
            topics.group_by("community").agg(topics=pl.col("topic").head(MAX_TOPIC_COUNT)), on="community", how="left"
        )
        .join(tendencies, on="community", how="left")
        .sort("community")
    )
