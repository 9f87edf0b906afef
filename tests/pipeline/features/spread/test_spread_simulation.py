from dataclasses import replace

import numpy as np
import pytest

from benchmarks.spread import build_linked_posts, build_simulation_graph, simulate_with_networkx, to_networkx_graph
from pipeline.features.spread.algorithms.fitting import fit_beta, fit_first_half
from pipeline.features.spread.algorithms.seeding import compute_returns, select_seed_nodes
from pipeline.features.spread.algorithms.simulation import Dynamics
from pipeline.features.spread.algorithms.simulation_graph import InitialState, simulate_arrival_rounds
from pipeline.features.spread.algorithms.whatif import compute_mitigation, run_paired_simulations
from pipeline.features.spread.rounds import Rounds
from pipeline.features.spread.schema import STRATEGIES
from pipeline.features.spread.settings import SpreadSettings, WhatIfSettings

SETTINGS = WhatIfSettings(runs=6)


@pytest.fixture(scope="module")
def network():
    return build_simulation_graph(build_linked_posts(1500, 1200))


@pytest.fixture(scope="module")
def dynamics(network):
    return Dynamics(np.exp(-0.05 * np.arange(network.round_count)), beta=0.15, mu=0.2, eta=10, theta=1)


@pytest.mark.parametrize(("node_count", "settings"), [(0, SETTINGS), (60, replace(SETTINGS, boost=0, nudge=0))])
def test_a_zero_intervention_mitigates_exactly_nothing(network, dynamics, node_count, settings):
    logs = run_paired_simulations(
        network,
        InitialState.from_round(network, 8),
        dynamics,
        settings,
        [(strategy, node_count) for strategy in STRATEGIES],
    )
    assert (logs[..., 0] == logs[0, ..., 0]).all()
    assert not compute_mitigation(logs).any()
    assert len(set(logs[0, :, -1, 0])) > 1


def test_mitigation_increases_with_reach_and_is_deterministic(network, dynamics):
    logs, repeated_logs = (
        run_paired_simulations(
            network, InitialState.from_round(network, 8), dynamics, SETTINGS, [("degree", 10), ("degree", 90)]
        )
        for _ in range(2)
    )
    _, small_mitigation, large_mitigation = compute_mitigation(logs).mean(axis=1)
    assert 0 < small_mitigation < large_mitigation
    assert logs[2, 0, :6, 1].tolist() == [30, 0, 30, 0, 30, 0]
    assert (logs == repeated_logs).all()


def test_a_nudge_follows_repeated_negative_rounds_and_acts_by_itself(network, dynamics):
    logs = run_paired_simulations(
        network, InitialState.from_round(network, 8), dynamics, replace(SETTINGS, boost=0, nudge=1), [("degree", 90)]
    )
    assert not logs[1, :, :2, 2].any()
    assert logs[1, :, 2, 2].all()
    assert (logs[0, ..., 0] != logs[1, ..., 0]).any()


def test_vectorised_simulation_matches_reference(network, dynamics):
    start, reference_graph = InitialState.from_round(network, 8), to_networkx_graph(network)
    reference_counts = [
        simulate_with_networkx(reference_graph, start, dynamics, SETTINGS.bound, seed) for seed in range(12)
    ]
    vectorised_counts = run_paired_simulations(network, start, dynamics, replace(SETTINGS, runs=40), [])[0, :, -1, 0]
    assert abs(np.mean(reference_counts) - vectorised_counts.mean()) < 1.2 * vectorised_counts.std()


def test_staged_seeding_uses_community_quotas_then_inactive_nodes(network):
    rng, opinion = np.random.default_rng(0), network.opinions[-1]
    eligible_mask, active_mask = np.ones(len(opinion), dtype=bool), np.arange(len(opinion)) % 2 == 0
    first_seeds = select_seed_nodes("staged", 100, True, network, opinion, active_mask, eligible_mask, rng)
    sizes = np.bincount(network.community)[1:]
    seed_counts = np.bincount(network.community[first_seeds], minlength=len(sizes) + 1)
    assert seed_counts[0] == 0
    assert np.abs(seed_counts[1:] - 100 * sizes / sizes.sum()).max() < 1
    later_seeds, scores = (
        select_seed_nodes("staged", 20, False, network, opinion, active_mask, eligible_mask, rng),
        compute_returns(network, opinion, active_mask, False),
    )
    assert not active_mask[later_seeds].any()
    assert scores[later_seeds].max() == np.sort(scores[~active_mask])[19]


def test_beta_is_recovered_from_a_simulated_spread(network, dynamics):
    joined = simulate_arrival_rounds(
        network, InitialState.from_round(network, 0), dynamics.beta * dynamics.intensities, np.random.default_rng(0)
    )
    assert fit_beta(replace(network, join_rounds=joined), dynamics.intensities[:24]) == pytest.approx(
        dynamics.beta, rel=0.12
    )


def test_fit_does_not_depend_on_second_half(network):
    rounds, half = Rounds(0, 5, network.round_count), network.round_count // 2
    volume = 100 * np.exp(-0.01 * np.arange(5 * network.round_count))
    opinions, modified_volume = network.opinions.copy(), volume.copy()
    opinions[half:], modified_volume[5 * half :] = -1, 900
    other = replace(
        network, opinions=opinions, join_rounds=np.where(network.join_rounds >= half, half, network.join_rounds)
    )
    first_fit, second_fit = (
        fit_first_half(w, rounds, v, SpreadSettings(), SETTINGS)
        for w, v in ((network, volume), (other, modified_volume))
    )
    assert (first_fit.alpha, first_fit.dynamics.beta, first_fit.dynamics.mu) == (
        second_fit.alpha,
        second_fit.dynamics.beta,
        second_fit.dynamics.mu,
    )
    assert first_fit.dynamics.mu > 0
    assert not first_fit.mu_is_assumed
