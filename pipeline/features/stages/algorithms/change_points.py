"""Piecewise-constant fit of a count series by optimal partitioning (Jackson et al., 2005)."""

import numpy as np

from ....core.array_types import FloatArray


def _find_segment_edges(values: FloatArray, weights: FloatArray, penalty: float) -> list[int]:
    """Return the segment edges that minimise the weighted squared error plus `penalty` per segment."""
    cumulative_weights, cumulative_sums = (
        np.concatenate([[0], np.cumsum(column)]) for column in (weights, weights * values)
    )
    min_costs, previous_edges = np.zeros(len(values) + 1), np.zeros(len(values) + 1, int)
    for end in range(1, len(values) + 1):
        # The sum of squares is the same for every partition, so only the part that the means explain is kept.
        costs = (
            min_costs[:end]
            + penalty
            - (cumulative_sums[end] - cumulative_sums[:end]) ** 2 / (cumulative_weights[end] - cumulative_weights[:end])
        )
        previous_edges[end] = costs.argmin()
        min_costs[end] = costs.min()
    edges = [len(values)]
    while edges[-1]:
        edges.append(int(previous_edges[edges[-1]]))
    return edges[::-1]


def fit_segment_levels(counts: FloatArray, exposure: FloatArray, variation: float) -> FloatArray:
    """Return each bin's rate (count per unit of `exposure`), averaged over its segment.

    Counts are modelled as negative binomial with variance m + (`variation` * m)^2, which Anscombe's transform
    stabilises to 1. A change must therefore exceed both Poisson noise and overdispersion at any event size.
    """
    stabilized_rates = 2 / variation * np.arcsinh(variation * np.sqrt(counts / exposure + 3 / 8))
    edges = _find_segment_edges(stabilized_rates, exposure, penalty=2 * np.log(max(len(counts), 10)))
    rates = np.add.reduceat(counts, edges[:-1]) / np.add.reduceat(exposure, edges[:-1])
    return np.repeat(rates, np.diff(edges))
