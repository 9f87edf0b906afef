"""The displayed subgraph: the largest communities and the highest-degree accounts of each."""

import polars as pl

from ..schema import MAX_DISPLAY_COMMUNITIES
from .graph import Graph

MAX_DISPLAY_ACCOUNTS = 80


def build_display_tables(graph: Graph) -> dict[str, pl.DataFrame]:
    """Build the tables of the displayed subgraph.

    Only institutions keep a `name`. `place` is an account's index within its community.
    """
    is_visible = pl.col("community").is_between(1, MAX_DISPLAY_COMMUNITIES)
    nodes = graph.nodes.with_columns(drawn=graph.sum_edges("source"), made=graph.sum_edges("target")).with_row_index(
        "node"
    )
    ranked_nodes = nodes.filter(is_visible).sort("drawn", "made", "node", descending=[True, False, False])
    top_nodes = ranked_nodes.filter(pl.int_range(pl.len()).over("community") < MAX_DISPLAY_ACCOUNTS)
    endpoint_communities = {
        endpoint: nodes["community"].gather(graph.edges[endpoint]) for endpoint in ("source", "target")
    }
    external_edges = graph.edges.with_columns(**endpoint_communities).filter(
        pl.col("source") != pl.col("target"),
        *(pl.col(endpoint).is_between(1, MAX_DISPLAY_COMMUNITIES) for endpoint in endpoint_communities),
    )
    internal_edges = graph.edges.filter(
        endpoint_communities["source"] == endpoint_communities["target"],
        *(pl.col(endpoint).is_in(top_nodes["node"].implode()) for endpoint in endpoint_communities),
    )
    accounts = top_nodes.filter(
        pl.col("node").is_in(pl.concat([internal_edges["source"], internal_edges["target"]]).implode())
    )
    accounts = accounts.with_columns(place=pl.int_range(pl.len()).over("community"))
    for endpoint in endpoint_communities:
        account_indices = accounts.select(pl.col("node").alias(endpoint), "place", "community")
        internal_edges = (
            internal_edges.drop("community", strict=False)
            .join(account_indices, on=endpoint)
            .drop(endpoint)
            .rename({"place": endpoint})
        )
    name = pl.when(pl.col("account_type") != "public").then("account")
    return {
        "community_links": external_edges.group_by("source", "target")
        .agg(pl.col("links").sum())
        .sort("source", "target"),
        "drawn_accounts": accounts.select("community", "place", "opinion", "drawn", name=name),
        "drawn_links": internal_edges.select("community", "source", "target", "weight"),
    }
