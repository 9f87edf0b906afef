"""The communities of the spread graph: first all of them, then the inside of one."""

import numpy as np
import polars as pl

from ....core.formatting import MISSING_VALUE_TEXT, format_number, format_percent
from ....core.i18n import t
from ....posts.presenters.naming import get_topic_names
from ....rendering import palette
from ....rendering.blocks import Block, Link, Network, Node, Table, Text
from ....rendering.network_layout import compute_node_positions, select_strongest_links
from ....storage.results import Results
from ..schema import MAX_DISPLAY_COMMUNITIES, NEGATIVE_THRESHOLD, SPREAD_STEP
from .cascades import translate_spread_headers


def _build_legend() -> dict[str, str]:
    return {t(f"spread.leaning.{name}"): colour for name, colour in palette.POLARITY.items()}


def _get_polarity_colour(negative: bool, positive: bool) -> str:
    return palette.POLARITY["negative" if negative else "positive" if positive else "neutral"]


def _build_adjacency_matrix(size: int, source: pl.Series, target: pl.Series, values: np.ndarray | int) -> np.ndarray:
    adjacency = np.zeros((size, size), dtype=np.int64)
    adjacency[source.to_numpy(), target.to_numpy()] = values
    return adjacency + adjacency.T


def build_community_blocks(results: Results) -> list[Block]:
    """Build the community network and table, keyed by community number.

    A community has a polarity only if the interval of its P_tend excludes 0.5.
    """
    spread, topics = results[SPREAD_STEP], get_topic_names(results)
    communities = spread.scan_table("communities").head(MAX_DISPLAY_COMMUNITIES).collect()
    if communities.is_empty():
        return [Text(t("spread.communities.none", n=spread.metadata["least_community"]))]
    community_links = spread.read_table("community_links")
    adjacency = _build_adjacency_matrix(
        len(communities),
        community_links["source"] - 1,
        community_links["target"] - 1,
        community_links["links"].to_numpy(),
    )
    strength = select_strongest_links(adjacency + np.diag(adjacency.sum(axis=1)))
    names = [t("spread.communities.name", n=community) for community in communities["community"]]
    # A topic that was just merged or hidden remains in `communities` until the spread step is updated.
    subjects = [
        " / ".join(topics[topic] for topic in main_topics or () if topic in topics) or MISSING_VALUE_TEXT
        for main_topics in communities["topics"].to_list()
    ]
    nodes = []
    for row, name, subject, (x, y) in zip(
        communities.to_dicts(), names, subjects, compute_node_positions(strength).tolist(), strict=True
    ):
        message_fields = {
            "name": name,
            "accounts": format_number(row["accounts"]),
            "share": format_percent(row["negative_share"], 0),
        }
        colour = _get_polarity_colour((row["high"] or 1) < 0.5, (row["low"] or 0) > 0.5)
        hover = f"{t('spread.communities.hover', **message_fields)}\n{subject}"
        nodes.append(Node(name, colour, x, y, row["accounts"], hover, row["community"]))
    links = [Link(a, b, int(adjacency[a, b])) for a, b in np.argwhere(np.triu(strength)).tolist()]
    rows = communities.select(
        pl.Series("community", names),
        "accounts",
        "posts",
        pl.Series("topics", subjects),
        "p_tend",
        negative="negative_share",
    )
    return [
        Network(t("spread.communities.map"), nodes, links, _build_legend(), t("spread.communities.map_note")),
        Table(
            t("spread.communities.table"),
            translate_spread_headers(rows),
            [t("spread.column.negative")],
            2,
            communities["community"].to_list(),
        ),
    ]


def build_community_detail_blocks(results: Results, community: int) -> list[Block]:
    """Build the network of the most linked accounts in `community`."""
    accounts, edges = (
        results[SPREAD_STEP].read_table(f"drawn_{n}").filter(community=community) for n in ("accounts", "links")
    )
    if accounts.is_empty():
        return []
    points = compute_node_positions(
        _build_adjacency_matrix(len(accounts), edges["source"], edges["target"], 1).clip(0, 1).astype(float)
    )
    nodes = []
    for (name, opinion, received_count), (x, y) in zip(
        accounts.select("name", pl.col("opinion").fill_null(0), "drawn").rows(), points.tolist(), strict=True
    ):
        colour = _get_polarity_colour(opinion < NEGATIVE_THRESHOLD, opinion > -NEGATIVE_THRESHOLD)
        nodes.append(
            Node(
                name or "",
                colour,
                x,
                y,
                received_count + 0.2,
                t("spread.communities.account", n=format_number(received_count)),
            )
        )
    links = [
        Link(source, target, colour=palette.POLARITY["negative"] if weight < 0 else None)
        for source, target, weight in edges.select("source", "target", "weight").rows()
    ]
    note = t("spread.communities.inside_note", n=len(nodes))
    return [Network(t("spread.communities.inside", n=community), nodes, links, _build_legend(), note)]
