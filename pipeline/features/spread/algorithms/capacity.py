"""Expression capacity: equations 1 and 2 of ANSEC-MM, with € and diff measured instead of drawn at random."""

import numpy as np

from .graph import Graph

MAX_CAPACITY = 10
PRIOR_POST_COUNT = 2  # The event's mean € counts as this many of an account's own posts.


def compute_character_scores(graph: Graph) -> np.ndarray:
    """Return € in 0..1: the mean of posting frequency n / (n + 1) and reciprocity, shrunk to the event mean.

    Reciprocity is the lesser of the links that an account made and received, over the greater.
    """
    post_counts = graph.nodes["posts"].to_numpy()
    made_counts, received_counts = graph.sum_edges("target", "links"), graph.sum_edges("source", "links")
    raw_scores = (
        post_counts / (post_counts + 1)
        + np.minimum(made_counts, received_counts) / np.maximum(made_counts, received_counts)
    ) / 2
    return np.asarray(
        (post_counts * raw_scores + PRIOR_POST_COUNT * raw_scores[post_counts > 0].mean())
        / (post_counts + PRIOR_POST_COUNT)
    )


def compute_cognitive_effect(graph: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Return φ = € · mean over in-neighbours of 1 / (diff + 1), and whether that mean is the event's default.

    diff is 1 - the Jaccard similarity of two accounts' topics. Where either has none, or a node has no in-neighbour,
    the mean over the event's measured edges stands in.
    """
    topics, target = graph.nodes["topics"].to_numpy(), graph.edges["target"].to_numpy()
    source_topics, target_topics = topics[graph.edges["source"].to_numpy()], topics[target]
    measured_mask = (source_topics > 0) & (target_topics > 0)
    closeness = 1 / (
        2
        - np.bitwise_count(source_topics & target_topics)[measured_mask]
        / np.bitwise_count(source_topics | target_topics)[measured_mask]
    )
    default = closeness.mean() if measured_mask.any() else 2 / 3
    deviation = np.bincount(target[measured_mask], closeness - default, len(topics)) / np.maximum(
        graph.sum_edges("target"), 1
    )
    return compute_character_scores(graph) * (default + deviation), np.bincount(
        target[measured_mask], minlength=len(topics)
    ) == 0


def compute_expression_capacity(phi: np.ndarray, event_intensity: float, eta: float) -> np.ndarray:
    """Return NE = φ·H·η, rounded to a whole number from 0 to 10."""
    return np.minimum(phi * float(event_intensity * eta) + 0.5, MAX_CAPACITY).astype(np.int8)
