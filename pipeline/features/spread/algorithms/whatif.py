"""Paired what-if simulations, starting from the observed state at the time of the official response."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ....core.progress import ProgressCallback, ignore_progress
from ..rounds import Rounds, check_simulation_size, get_intervention_round
from ..schema import STRATEGIES, WhatIfMetadata
from ..settings import SpreadSettings, WhatIfSettings
from .fitting import BASELINE_ARM, fit_first_half, predict_no_change
from .graph import Graph
from .intensity import compute_intensity, find_waves
from .simulation import Dynamics, run_simulation
from .simulation_graph import InitialState, SimulationGraph

SEED_COUNT_FACTORS = (0.5, 1, 2, 4)  # of the number of nodes that the response reaches


def run_paired_simulations(
    network: SimulationGraph,
    start: InitialState,
    dynamics: Dynamics,
    settings: WhatIfSettings,
    arms: Sequence[tuple[str, int]],
    report_progress: Callable[[], None] = lambda: None,
) -> np.ndarray:
    """Return logs of shape (arm, run, round, [negative, boosted, nudged]). Arm 0 is the baseline; `arms` follow."""
    logs = []
    for seed in range(settings.runs):
        logs.append(
            [arm.log for arm in run_simulation(network, start, dynamics, settings, [BASELINE_ARM, *arms], seed)]
        )
        report_progress()
    return np.array(logs).swapaxes(0, 1)


def compute_mitigation(logs: np.ndarray) -> np.ndarray:
    """Return (N_baseline - N_mitigated) / N_baseline in the last round, by arm and run; 0 if N_baseline is 0."""
    final = logs[:, :, -1, 0]
    return np.asarray((final[0] - final) / np.where(final[0] > 0, final[0], np.inf))


def _summarise_runs(runs: np.ndarray) -> dict[str, Any]:
    """Return the mean and the 5th and 95th percentiles over the first axis of `runs`."""
    low, high = np.quantile(runs, [0.05, 0.95], axis=0)
    return {"mean": runs.mean(axis=0), "low": low, "high": high}


def _build_sensitivity_variants(
    dynamics: Dynamics, settings: WhatIfSettings, get_intensities: Callable[[float], np.ndarray]
) -> dict[str, tuple[Dynamics, WhatIfSettings]]:
    """Return variants with η and α halved and doubled, and the bound changed by a third either way.

    `get_intensities` returns H for a given multiplier of α.
    """
    variants = {}
    for side, factor, bound_factor in (("low", 0.5, 2 / 3), ("high", 2, 4 / 3)):
        variants[f"eta_{side}"] = replace(dynamics, eta=dynamics.eta * factor), settings
        variants[f"alpha_{side}"] = replace(dynamics, intensities=get_intensities(factor)), settings
        variants[f"bound_{side}"] = dynamics, replace(settings, bound=settings.bound * bound_factor)
    return dict(sorted(variants.items()))


def simulate_interventions(
    graph: Graph,
    rounds: Rounds,
    volume: np.ndarray,
    spread_settings: SpreadSettings,
    settings: WhatIfSettings,
    progress: ProgressCallback = ignore_progress,
) -> tuple[dict[str, pl.DataFrame], WhatIfMetadata]:
    """Return the simulation's tables and metadata.

    Interventions use all waves; validation uses only the first half's.
    """
    check_simulation_size(len(graph.nodes), rounds)
    network, waves = SimulationGraph.from_graph(graph, rounds), find_waves(volume)
    fit = fit_first_half(network, rounds, volume, spread_settings, settings)
    dynamics = replace(fit.dynamics, intensities=compute_intensity(waves, rounds.midpoints))
    start = InitialState.from_round(network, get_intervention_round(graph.nodes["joined"], rounds, settings))
    node_count = round(settings.reach * len(graph.nodes))
    variants = _build_sensitivity_variants(
        dynamics, settings, lambda decay_factor: compute_intensity(waves, rounds.midpoints, decay_factor)
    )
    arms = [
        (strategy, size)
        for size in sorted({round(node_count * scale) for scale in SEED_COUNT_FACTORS})
        for strategy in STRATEGIES
    ]
    comparison_arms = [("staged", node_count), ("degree", node_count)]
    done, total = 0, settings.runs * (2 + len(arms) + (1 + len(comparison_arms)) * len(variants))

    def run_scenario(
        initial_state: InitialState,
        scenario_dynamics: Dynamics,
        scenario_settings: WhatIfSettings,
        scenario_arms: Sequence[tuple[str, int]],
    ) -> np.ndarray:
        def report_progress() -> None:
            nonlocal done
            progress(done := done + 1 + len(scenario_arms), total)

        return run_paired_simulations(
            network, initial_state, scenario_dynamics, scenario_settings, scenario_arms, report_progress
        )

    logs = run_scenario(start, dynamics, settings, arms)
    main_arm_indices = {"nothing": 0} | {strategy: 1 + arms.index((strategy, node_count)) for strategy in STRATEGIES}
    scenarios = {"base": logs[[0, main_arm_indices["staged"], main_arm_indices["degree"]]]}
    scenarios |= {
        name: run_scenario(start, scenario_dynamics, scenario_settings, comparison_arms)
        for name, (scenario_dynamics, scenario_settings) in variants.items()
    }
    sensitivity = [
        {"scenario": name, "baseline": runs[0, :, -1, 0].mean()}
        | _summarise_runs(compute_mitigation(runs)[1])
        | {"degree": compute_mitigation(runs)[2].mean()}
        for name, runs in scenarios.items()
    ]

    midpoint_state = InitialState.from_round(network, rounds.count // 2)
    observed_counts, ends = network.count_negative_nodes(), rounds.ends
    second_half = _summarise_runs(run_scenario(midpoint_state, fit.dynamics, settings, [])[0, :, :, 0])
    validation = pl.DataFrame(
        {"time": ends[midpoint_state.round :], "unchanged": predict_no_change(network, midpoint_state), **second_half}
    )
    tables = {
        "real": pl.DataFrame({"time": ends, "negative": observed_counts}),
        "curves": pl.concat(
            pl.DataFrame(
                {"arm": name, "time": ends[start.round :], **_summarise_runs(logs[arm, :, :, 0])}
            ).with_columns(boosted=logs[arm, :, :, 1].mean(axis=0), nudged=logs[arm, :, :, 2].mean(axis=0))
            for name, arm in main_arm_indices.items()
        ),
        "mitigation": pl.DataFrame(
            {"strategy": strategy, "nodes": size, **_summarise_runs(runs)}
            for (strategy, size), runs in zip(arms, compute_mitigation(logs)[1:], strict=True)
        ),
        "sensitivity": pl.DataFrame(sensitivity),
        "check": validation,
    }
    errors = {
        name: float(np.abs(validation[name].to_numpy() - observed_counts[midpoint_state.round :]).mean())
        for name in ("mean", "unchanged")
    }
    return tables, {
        "nodes": node_count,
        "round": start.round,
        "error": errors["mean"],
        "unchanged_error": errors["unchanged"],
        "beta": dynamics.beta,
        "mu": dynamics.mu,
        "alpha": fit.alpha,
        "mu_is_assumed": fit.mu_is_assumed,
    }
