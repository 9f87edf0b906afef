"""How the topics' shares move from stage to stage."""

from collections import Counter

import polars as pl

from ....core.errors import InsufficientDataError
from ....core.i18n import t
from ....posts.presenters.naming import get_stage_names, get_topic_names
from ....posts.schema import TOPICS_STEP
from ....posts.selection import Selection, select_posts
from ....rendering.blocks import Heatmap, Link, Node, Sankey, Section
from ....storage.results import Results
from ...stages.presenter import build_novelty_table
from .topics import get_topic_colour

#: Thinner flows, as a share of a stage's posts, are not drawn.
MIN_FLOW_SHARE = 0.012
#: A topic is labelled at its largest node and at any node with this share; other nodes only have its colour.
MIN_LABELLED_SHARE = 0.15


def _build_sankey(results: Results) -> Sankey:
    name_by_stage, name_by_topic = get_stage_names(results), get_topic_names(results)
    flows = results[TOPICS_STEP].read_table("flows").filter(pl.col("share") >= MIN_FLOW_SHARE)
    node_keys = sorted({*flows.select("stage", "topic").rows(), *flows.select("next_stage", "next_topic").rows()})
    columns = sorted({stage for stage, _ in node_keys})
    node_sizes = Counter[tuple[int, int]]()
    for stage, topic, next_stage, next_topic, share in flows.rows():
        node_sizes[next_stage, next_topic] += share
        node_sizes[stage, topic] += share if stage == columns[0] else 0
    peak_stages = {topic: stage for (stage, topic), _ in reversed(node_sizes.most_common())}
    labelled_nodes = {
        node_key
        for node_key in node_keys
        if peak_stages[node_key[1]] == node_key[0] or node_sizes[node_key] >= MIN_LABELLED_SHARE
    }
    nodes = [
        Node(
            name_by_topic[topic] if (stage, topic) in labelled_nodes else "",
            get_topic_colour(topic),
            columns.index(stage),
            hover=name_by_topic[topic],
        )
        for stage, topic in node_keys
    ]
    links = [Link(node_keys.index(flow[:2]), node_keys.index(flow[2:4]), 100 * flow[4]) for flow in flows.rows()]
    return Sankey(
        t("topics.flow.sankey"), nodes, links, [name_by_stage[stage] for stage in columns], t("topics.flow.sankey_note")
    )


def _build_share_heatmap(results: Results, selection: Selection) -> Heatmap:
    name_by_stage, name_by_topic = get_stage_names(results), get_topic_names(results)
    topic_counts = select_posts(results, selection.apply_filters(stage=None)).group_by("stage", "topic").len().collect()
    shares = topic_counts.select("stage", "topic", pl.col("len") / pl.sum("len").over("stage"))
    share_by_cell = {(stage, topic): value for stage, topic, value in shares.rows()}
    nonempty_stages = set(topic_counts["stage"])
    rows: dict[int | None, str] = dict([*name_by_topic.items(), (None, t("topics.no_topic"))])
    values = [
        [share_by_cell.get((stage, topic), 0) if stage in nonempty_stages else None for stage in name_by_stage]
        for topic in rows
    ]
    return Heatmap(t("topics.flow.shares"), list(rows.values()), list(name_by_stage.values()), values, percent=True)


def build_topic_flow_section(results: Results, selection: Selection) -> Section:
    """Build the Sankey diagram, heatmap and novelty table of topics across stages."""
    if results[TOPICS_STEP].read_table("flows").is_empty():
        raise InsufficientDataError("topics.flow.one_stage")
    return Section(
        t("topics.flow.title"),
        [_build_sankey(results), _build_share_heatmap(results, selection), *build_novelty_table(results, selection)],
    )
