import random
from contextlib import suppress

import networkx
import numpy as np
import polars as pl
import pytest

from benchmarks.spread import NO_GAPS, build_linked_posts
from pipeline.core.errors import InsufficientDataError
from pipeline.features.spread.algorithms.cascades import describe_cascades
from pipeline.features.spread.algorithms.communities import find_communities
from pipeline.features.spread.algorithms.event_spread import analyse_spread
from pipeline.features.spread.algorithms.graph import Graph, build_graph
from pipeline.features.spread.algorithms.intensity import find_waves
from pipeline.features.spread.algorithms.trees import build_trees, select_spread_columns
from pipeline.features.spread.algorithms.whatif import simulate_interventions
from pipeline.features.spread.rounds import Rounds
from pipeline.features.spread.settings import SpreadSettings, WhatIfSettings


def build_trees_and_graph(posts):
    spread_posts = select_spread_columns(posts)
    trees = build_trees(spread_posts)
    return trees, build_graph(spread_posts, trees)


def get_edge_labels(graph):
    names = graph.nodes["account"]
    return {names[source] + ">" + names[target] for source, target in graph.edges.select("source", "target").rows()}


def test_sizes_and_depths_equal_an_independent_count():
    posts = build_linked_posts(3000, 1000)
    forest = networkx.DiGraph(posts.drop_nulls("parent").select("parent", "id").collect().rows())
    depths = {
        int(root): networkx.shortest_path_length(forest, root) for root, degree in forest.in_degree() if degree == 0
    }
    cascades = describe_cascades(build_trees_and_graph(posts)[0])["cascades"]
    result = {row: (size, depth) for row, size, depth in cascades.select("row", "size", "depth").rows()}
    assert result == {
        root: (len(descendant_depths) - 1, max(descendant_depths.values()))
        for root, descendant_depths in depths.items()
    }


def test_chains_resolve_parents_and_missing_hops(post_factory):
    trees, graph = build_trees_and_graph(
        post_factory(
            ("1", None, "A", -0.8, 1),
            ("2", "1", "B", 0.6, 2),
            ("3", "1", "C", None, None, {"text": "//@B:话"}),
            ("4", "1", "D", -0.4, 1, {"text": "话//@Y：话//@X:话"}),
            ("5", "1", "E", None, None),
        )
    )
    assert trees["depth"].to_list() == [0, 1, 2, 3, 1]
    assert trees["stance"].to_list() == pytest.approx([-0.8, 0.6, 0.6, -0.4, -0.8])
    assert trees["topic"].to_list() == [1, 2, 2, 1, 1]
    assert get_edge_labels(graph) == {"A>B", "B>C", "A>X", "X>Y", "Y>D", "A>E"}
    assert graph.nodes.filter("is_source")["account"].to_list() == ["A"]


def test_absent_originals_are_found_by_id_quotation_or_chain(post_factory):
    trees, graph = build_trees_and_graph(
        post_factory(
            ("1", "gone", "A", 0.1, 1, {"parent_author": "Z"}),
            ("2", "gone", "B", 0.1, 1),
            ("3", None, "C", 0.1, 1, {"quoted": "原文"}),
            ("4", None, None, 0.1, 1, {"quoted": "原文"}),
            ("5", None, "E", 0.1, 1, {"text": "话//@Q:话"}),
            ("6", None, "F", 0.1, 1),
        )
    )
    cascades = describe_cascades(trees)["cascades"]
    assert cascades.select("size", "has_origin").rows() == [(2, False), (2, False), (1, False)]
    assert {"Z>A", "Z>B", "Q>E"} < get_edge_labels(graph)
    assert "F" not in graph.nodes["account"]


@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_cyclic_parent_ids_are_dropped(post_factory, length):
    cycle = [(f"c{n}", f"c{(n + 1) % length}", f"C{n}", 0.1, 1) for n in range(length)]
    _, graph = build_trees_and_graph(post_factory(*cycle, ("1", None, "A", 0.1, 1), ("2", "1", "B", 0.1, 1)))
    assert get_edge_labels(graph) == {"A>B"}


@pytest.mark.parametrize(
    "rows",
    [
        [("1", None, "A", 0.1, 1)],
        [("1", None, "A", 0.1, 1), ("2", "1", "A", 0.1, 1)],
        [("1", None, "A", 0.1, 1, {"counted": False}), ("2", "1", "B", None, None)],
    ],
    ids=["no parents", "only oneself", "only an advert"],
)
def test_no_links_error_names_required_columns(post_factory, rows):
    with pytest.raises(InsufficientDataError, match="retweet_id"):
        build_trees_and_graph(post_factory(*rows))


def test_communities_are_found_with_their_leaves(post_factory):
    rows = []
    for group in "xy":
        rows += [(f"{group}{n}", None, f"{group}{n}", 0.1, 1) for n in range(4)]
        rows += [(f"{group}{a}{b}", f"{group}{a}", f"{group}{b}", 0.1, 1) for a in range(4) for b in range(a)]
        rows += [(f"{group}leaf{n}", f"{group}{n}", f"{group}leaf{n}", 0.1, 1) for n in range(4)]
    _, graph = build_trees_and_graph(post_factory(*rows, ("bridge", "x0", "y0", 0.1, 1), ("pair", "gone", "z", 0.1, 1)))
    result = graph.nodes.with_columns(community=find_communities(graph)).group_by(pl.col("account").str.head(1))
    result = dict(result.agg(pl.col("community").unique()).rows())
    assert sorted([result["x"], result["y"]]) == [[1], [2]]
    assert result["z"] == [0]


def test_two_linked_hubs_keep_their_own_followers(post_factory):
    rows = [("x", None, "x", 0.1, 1), ("y", "x", "y", 0.1, 1)]
    _, graph = build_trees_and_graph(
        post_factory(*rows, *((f"{hub}{n}", hub, f"{hub}{n}", 0.1, 1) for hub in "xy" for n in range(9)))
    )
    assert np.bincount(find_communities(graph)).tolist() == [0, 10, 10]


def test_each_wave_gets_its_own_decay_despite_the_daily_rhythm():
    hours = np.arange(480)
    rate = 300 * np.exp(-0.02 * hours) + 200 * np.exp(-0.04 * (hours - 240)) * (hours >= 240)
    first, second = find_waves(np.random.default_rng(0).poisson(rate * (1 - 0.7 * np.cos(hours / 24 * 2 * np.pi))))
    assert 220 < second.start < 245
    assert (first.alpha, second.alpha) == pytest.approx((0.02, 0.04), rel=0.15)


def test_display_tables_name_only_organisations(post_factory):
    rows = [("0", None, "日报", -0.8, 1, {"account_type": "media"}), ("1", "0", "用户1", -0.8, 1)]
    rows += [(str(n), str(n % 2), f"用户{n}", 0.5, 1) for n in range(2, 12)]
    tables, metadata = analyse_spread(post_factory(*rows), NO_GAPS, True, SpreadSettings())
    assert tables["organisations"].rows() == [("日报", "media", 1, 6)]
    assert tables["drawn_accounts"]["name"].drop_nulls().to_list() == ["日报"]
    assert tables["concentration"].rows() == [(1, 6 / 11), (2, 1)]
    assert tables["voices"].rows() == [("media", 1, 6), ("public", 11, 5)]
    assert metadata["opposed_edges"] == 10
    assert tables["classes"].select("negative", "positive").row(-1) == (2, 0)


@pytest.mark.parametrize("seed", range(12))
def test_random_parent_links_are_analysed_or_rejected(post_factory, seed):
    rng, count = random.Random(seed), (4, 20, 90)[seed % 3]
    opinions, topics = ([None] if seed % 4 == 0 else [None, -0.9, 0.0, 0.7]), [None, 1, 70]
    rows = []
    for n in range(count):
        parent, author = (
            rng.choice([None, str(rng.randrange(count + 5))]),
            rng.choice([None, f"u{rng.randrange(count)}"]),
        )
        text = rng.choice(["", f"//@u{n // 2}://@u{n // 3}:"])
        rows.append((str(n), parent, author, rng.choice(opinions), rng.choice(topics), {"text": text}))
    with suppress(InsufficientDataError):
        tables, metadata = analyse_spread(post_factory(*rows), NO_GAPS, seed % 2 == 0, SpreadSettings())
        assert tables["nodes"]["phi"].is_between(0, 1).all()
        assert tables["edges"]["weight"].is_between(-1, 1).all()
        graph, rounds = Graph(tables["nodes"], tables["edges"], tables["statements"]), Rounds(**metadata["rounds"])
        volume = tables["heat"]["posts"].to_numpy()
        simulated, fit_metadata = simulate_interventions(
            graph, rounds, volume, SpreadSettings(), WhatIfSettings(runs=1)
        )
        assert np.isfinite([*fit_metadata.values(), *simulated["mitigation"]["mean"]]).all()
