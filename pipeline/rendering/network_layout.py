"""Link selection and node positioning for word co-occurrence networks."""

import numpy as np

from ..text.corpus import Ids, Scores

LINKS_PER_WORD = 3


def select_strongest_links(cooccurrence_counts: Ids) -> Scores:
    """Return Ochiai's coefficient for pairs among either word's `LINKS_PER_WORD` strongest, else 0."""
    norms = np.sqrt(np.maximum(cooccurrence_counts.diagonal(), 1))
    strength = cooccurrence_counts / np.outer(norms, norms) * (1 - np.eye(len(cooccurrence_counts)))
    thresholds = np.sort(strength, axis=1)[:, -min(LINKS_PER_WORD, len(cooccurrence_counts))]
    return np.where(strength >= np.minimum.outer(thresholds, thresholds), strength, 0)


def compute_node_positions(links: Scores) -> Scores:
    """Return 2D points whose distances approximate shortest paths along `links`.

    Uses stress majorisation (Gansner et al., 2004).
    """
    node_count = len(links)
    distance = np.where(links > 0, 1.6 - 0.6 * links, np.inf)
    np.fill_diagonal(distance, 0)
    for intermediate_node in range(node_count):
        distance = np.minimum(distance, distance[:, [intermediate_node]] + distance[[intermediate_node]])
    distance[np.isinf(distance)] = min(distance[np.isfinite(distance)].max(), 4) + 1
    weight = (1 - np.eye(node_count)) / np.maximum(distance, 1e-9) ** 2
    laplacian_inverse = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight)
    centred = distance**2 - (distance**2).mean(axis=0)
    _, eigenvectors = np.linalg.eigh(-(centred - centred.mean(axis=1, keepdims=True)))
    points = np.resize(eigenvectors[:, ::-1].T, (2, node_count)).T + np.random.default_rng(0).normal(
        0, 0.01, (node_count, 2)
    )
    for _ in range(100):
        coefficients = weight * distance / np.maximum(np.linalg.norm(points[:, None] - points, axis=2), 1e-9)
        points = laplacian_inverse @ (np.diag(coefficients.sum(axis=1)) - coefficients) @ points
    return points
