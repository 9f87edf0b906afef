"""ANSEC-MM's equations 1 to 7 on six accounts, worked by hand.

A -> B -> D -> F        opinion  A -0.8   B -0.6   C 0.6   D -0.2   E 0.2   F (bare repost of D)
A -> C -> D             topics   A {1}    B {1}    C {2}   D {1,2}  E {2}   F {1}
     C -> E
"""

import numpy as np
import pytest

from pipeline.features.spread.algorithms.capacity import compute_character_scores, compute_expression_capacity
from pipeline.features.spread.algorithms.event_spread import add_node_attributes
from pipeline.features.spread.algorithms.graph import build_graph
from pipeline.features.spread.algorithms.intensity import Wave, compute_intensity, fit_decay
from pipeline.features.spread.algorithms.seeding import compute_returns
from pipeline.features.spread.algorithms.simulation import Dynamics, run_simulation
from pipeline.features.spread.algorithms.simulation_graph import InitialState, SimulationGraph
from pipeline.features.spread.algorithms.trees import build_trees, select_spread_columns
from pipeline.features.spread.rounds import Rounds
from pipeline.features.spread.settings import WhatIfSettings

# Frequency n / (n + 1) and reciprocity: A 1/2 and 0, B 1/2 and 1, C 1/2 and 1/2, D 2/3 and 1/2, E and F 1/2 and 0.
RAW_SCORES = np.array([1 / 4, 3 / 4, 1 / 2, 7 / 12, 1 / 4, 1 / 4])
POST_COUNTS = np.array([1, 1, 1, 2, 1, 1])
CHARACTER = (POST_COUNTS * RAW_SCORES + 2 * 31 / 72) / (POST_COUNTS + 2)
# 1 / (diff + 1) on AB, AC, BD, CD, CE, DF is 1, 1/2, 2/3, 2/3, 1, 2/3. A has no in-neighbour and takes their mean.
PHI = CHARACTER * [3 / 4, 1, 1 / 2, 2 / 3, 1, 2 / 3]


@pytest.fixture
def graph(post_factory):
    spread_posts = select_spread_columns(
        post_factory(
            ("a", None, "A", -0.8, 1),
            ("b", "a", "B", -0.6, 1),
            ("c", "a", "C", 0.6, 2),
            ("d1", "b", "D", -0.2, 1),
            ("d2", "c", "D", -0.2, 2),
            ("e", "c", "E", 0.2, 2),
            ("f", "d1", "F", None, None),
        )
    )
    result = add_node_attributes(build_graph(spread_posts, build_trees(spread_posts)))
    assert result.nodes["account"].to_list() == list("ABCDEF")
    return result


@pytest.fixture
def network(graph):
    return SimulationGraph.from_graph(graph, Rounds.from_times(graph.nodes["joined"], has_clock=True))


def test_weights_are_one_minus_opinion_difference(graph):
    assert graph.edges["weight"].to_list() == pytest.approx([0.8, -0.4, 0.6, 0.2, 0.6, 1], abs=1e-6)


def test_equation_2_cognitive_effect(graph):
    assert compute_character_scores(graph) == pytest.approx(CHARACTER)
    assert graph.nodes["phi"].to_list() == pytest.approx(PHI)
    assert pytest.approx([0.278, 0.537, 0.227, 0.338, 0.370, 0.247], abs=5e-4) == PHI


def test_equation_1_expression_capacity():
    assert compute_expression_capacity(PHI, 1, 10).tolist() == [3, 5, 2, 3, 4, 2]
    assert compute_expression_capacity(PHI, np.exp(-1.6), 10).tolist() == [1, 1, 0, 1, 1, 0]
    assert compute_expression_capacity(PHI, 1, 30).tolist() == [8, 10, 7, 10, 10, 7]


def test_equations_3_to_5_intensity():
    hours = np.arange(0, 10, 0.001)
    intensities = compute_intensity([Wave(0, 0, 0.4)], hours)
    assert intensities[[0, 4000]] == pytest.approx([1, np.exp(-1.6)])
    assert np.diff(intensities) / 0.001 == pytest.approx(-0.4 * intensities[:-1], rel=1e-3)
    assert fit_decay(np.array([80.0, 40, 20, 10])) == pytest.approx(np.log(2), rel=1e-3)
    assert compute_intensity([Wave(0, 2, 0.5), Wave(6, 7, 1)], np.array([1, 4, 6, 9])) == pytest.approx(
        np.exp([0, -1, 0, -2])
    )


def test_equations_6_and_7_returns(network):
    # With C inactive, Σ (1 + w) o_j is: B 1.8 * -0.8, C 0.6 * -0.8, D 1.6 * -0.6, F 2 * -0.2.
    # I is 1, 1/2, 1, 1/2, 0, 0.
    opinion, active_mask = network.opinions[-1], np.array([True, True, False, True, True, True])
    assert compute_returns(network, opinion, active_mask, is_first_stage=True) == pytest.approx(
        [-0.8, -1.74, 0.12, -1.06, 0, -0.4], abs=1e-6
    )
    assert compute_returns(network, opinion, active_mask, is_first_stage=False) == pytest.approx(
        [-0.8, -2.04, 0.12, -1.16, 0.2, -0.6], abs=1e-6
    )


def test_interactions_and_boost_match_known_values(network):
    # μ = 1/4. B moves by 0.8 * -0.2 / 4, D by (0.6 * -0.4 + 0.2 * 0.8) / 4 and E by 0.6 * 0.4 / 4. C is out of bounds.
    start = InitialState(
        0, np.zeros(6, dtype=np.int8), network.opinions[-1], np.empty(0, dtype=int), network.opinions[-1]
    )
    dynamics, settings = Dynamics(np.ones(1), beta=0, mu=0.25, eta=10, theta=1), WhatIfSettings(stages=1, bound=1)
    baseline_arm, intervention_arm = run_simulation(
        network, start, dynamics, settings, [("staged", 0), ("degree", 2)], 0
    )
    assert baseline_arm.opinion == pytest.approx([-0.8, -0.64, 0.6, -0.22, 0.26, -0.2], abs=1e-6)
    # The answer takes A to 0.1 and C to 0.8. C is now within A's bound, and their negative tie pushes it further off.
    assert intervention_arm.opinion[:3] == pytest.approx([0.1, -0.46, 0.87], abs=1e-6)
