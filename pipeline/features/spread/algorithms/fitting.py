"""Fitting β, μ and α on the first half of the rounds, and validating the baseline run on the second."""

from dataclasses import dataclass, replace

import numpy as np

from ..rounds import Rounds
from ..schema import NEGATIVE_THRESHOLD
from ..settings import SpreadSettings, WhatIfSettings
from .intensity import compute_intensity, find_waves
from .simulation import Dynamics, run_simulation
from .simulation_graph import InitialState, SimulationGraph

BASELINE_ARM = ("random", 0)
BETA_GRID = np.geomspace(1e-3, 1, 100)
MU_GRID = (0.0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75)
ASSUMED_MU = 0.1
MIN_PAIR_COUNT = 30


@dataclass(frozen=True)
class DynamicsFit:
    """Parameters fitted on the first half of the rounds.

    `dynamics.intensities` extrapolates the last wave's decay.
    """

    dynamics: Dynamics
    alpha: float
    mu_is_assumed: bool


def fit_beta(network: SimulationGraph, intensities: np.ndarray) -> float:
    """Return the β whose expected join count equals the observed one, given each node's rounds of exposure."""
    exposed_from = np.maximum(network.join_rounds[network.source], network.open_rounds)
    expected, joined_count = np.zeros(len(BETA_GRID)), 0
    for round_index, round_intensity in enumerate(intensities):
        exposures = np.bincount(network.target[exposed_from <= round_index], minlength=len(network.join_rounds))
        nodes = np.bincount(exposures[~network.is_source & (network.join_rounds >= round_index)])
        expected += (1 - (1 - BETA_GRID[:, None] * round_intensity) ** np.arange(len(nodes))) @ nodes
        joined_count += int(np.count_nonzero(~network.is_source & (network.join_rounds == round_index)))
    return float(np.interp(joined_count, expected, BETA_GRID))


def fit_mu(network: SimulationGraph, dynamics: Dynamics, settings: WhatIfSettings) -> float | None:
    """Return the μ that best reproduces the final opinion gap between linked accounts and the negative share.

    Nodes join when they really did, with opinions shuffled among the followers, so any closeness is μ's doing.
    None when too few linked pairs have two known opinions.
    """
    end = len(dynamics.intensities)
    observed_opinions, present_mask = network.opinions[end - 1], network.join_rounds < end
    pair_mask = ~np.isnan(observed_opinions[network.source] - observed_opinions[network.target])
    followers = np.flatnonzero(present_mask & ~network.is_source & ~np.isnan(observed_opinions))
    if pair_mask.sum() < MIN_PAIR_COUNT:
        return None
    shuffled = observed_opinions.copy()
    shuffled[followers] = np.random.default_rng(settings.seed).permutation(observed_opinions[followers])
    start = InitialState(0, network.join_rounds, shuffled, sampled_nodes=followers[:0], opinion_pool=observed_opinions)

    def compute_moments(opinion: np.ndarray) -> np.ndarray:
        gap = np.abs(opinion[network.source[pair_mask]] - opinion[network.target[pair_mask]]).mean()
        return np.array([gap, (opinion[present_mask] < NEGATIVE_THRESHOLD).mean()])

    final_opinions = (
        run_simulation(network, start, replace(dynamics, mu=mu), settings, [BASELINE_ARM], 0)[0].opinion
        for mu in MU_GRID
    )
    return MU_GRID[
        int(
            np.argmin(
                [
                    np.square(compute_moments(opinion) - compute_moments(observed_opinions)).sum()
                    for opinion in final_opinions
                ]
            )
        )
    ]


def fit_first_half(
    network: SimulationGraph,
    rounds: Rounds,
    volume: np.ndarray,
    spread_settings: SpreadSettings,
    settings: WhatIfSettings,
) -> DynamicsFit:
    """Fit β, μ and α on the first half of `rounds`. `volume` is the event's post count per hour."""
    training_rounds = rounds.count // 2
    waves = find_waves(volume[: training_rounds * rounds.hours])
    intensities = compute_intensity(waves, rounds.midpoints)
    initial_dynamics = Dynamics(
        intensities[:training_rounds],
        fit_beta(network, intensities[:training_rounds]),
        ASSUMED_MU,
        spread_settings.eta,
        spread_settings.theta,
    )
    mu = fit_mu(network, initial_dynamics, settings)
    return DynamicsFit(
        replace(initial_dynamics, intensities=intensities, mu=ASSUMED_MU if mu is None else mu),
        waves[-1].alpha,
        mu is None,
    )


def predict_no_change(network: SimulationGraph, start: InitialState) -> np.ndarray:
    """Return negative node counts from `start` if no opinion changes, including sources that arrive later."""
    arrivals = np.bincount(start.arrival_rounds[start.opinion < NEGATIVE_THRESHOLD], minlength=network.round_count + 1)
    return arrivals.cumsum()[start.round : network.round_count]
