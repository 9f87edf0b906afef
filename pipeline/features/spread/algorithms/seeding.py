"""Seed selection for the intervention: Algorithm 1 of ANSEC-MM and two baseline strategies."""

import numpy as np

from .simulation_graph import SimulationGraph

_FALLBACK_PENALTY = 1e6


def compute_returns(
    network: SimulationGraph, opinion: np.ndarray, active_mask: np.ndarray, is_first_stage: bool
) -> np.ndarray:
    """Return P1(i) = o_i·I_i + Σ (o_j + w_ji·o_j) over active in-neighbours j, or P2, with o_i for o_i·I_i."""
    filled_opinions = np.nan_to_num(opinion)
    neighbour_sums = np.bincount(
        network.target, (1 + network.weight) * (filled_opinions * active_mask)[network.source], len(filled_opinions)
    )
    return np.asarray(filled_opinions * (network.influence if is_first_stage else 1) + neighbour_sums)


def select_seed_nodes(
    strategy: str,
    count: int,
    is_first_stage: bool,
    network: SimulationGraph,
    opinion: np.ndarray,
    active_mask: np.ndarray,
    eligible_mask: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return up to `count` nodes from `eligible_mask`.

    The intervention targets negative nodes, so `staged` takes the lowest returns: P1 with quotas by community size
    in the first stage, then P2 among inactive nodes. Other eligible nodes fill any shortfall.
    """
    candidates = np.flatnonzero(eligible_mask)
    if count >= len(candidates):
        return candidates
    if strategy == "random":
        return rng.choice(candidates, count, replace=False)
    if strategy == "degree":
        scores = -network.influence[candidates]
    else:
        scores = compute_returns(network, opinion, active_mask, is_first_stage)[candidates]
        fallback_mask = (
            ~_compute_quota_mask(scores, network.community[candidates], count)
            if is_first_stage
            else active_mask[candidates]
        )
        scores += _FALLBACK_PENALTY * fallback_mask
    return candidates[np.argpartition(scores, count)[:count]]


def _compute_quota_mask(scores: np.ndarray, community: np.ndarray, count: int) -> np.ndarray:
    """Mask the lowest `scores` of each community except 0, apportioning `count` by largest remainder."""
    sizes = np.bincount(community)
    fractional_quota = count * np.append(0, sizes[1:]) / max(sizes[1:].sum(), 1)
    quota = fractional_quota.astype(int)
    quota[np.argsort(quota - fractional_quota, kind="stable")[: round(fractional_quota.sum()) - quota.sum()]] += 1
    order = np.lexsort((scores, community))
    rank = np.empty(len(order), dtype=int)
    rank[order] = np.arange(len(order)) - (sizes.cumsum() - sizes)[community[order]]
    return np.asarray(rank < quota[community])
