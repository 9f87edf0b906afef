"""Clusters of words with similar co-occurrence profiles, which initialise the Gibbs sampler.

With random initialisation, LDA on such short posts converges to different, incoherent topics for every seed.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ....text.corpus import Corpus, Ids

CLUSTERED_WORD_COUNT = 800
KMEANS_ITERATION_COUNT = 12


@dataclass(frozen=True)
class WordSimilarity:
    """Cosine similarities of the positive-PMI profiles of a corpus's first words, and each word's weight."""

    similarities: NDArray[np.float32]
    weights: NDArray[np.float32]

    @classmethod
    def from_corpus(cls, corpus: Corpus) -> "WordSimilarity":
        """Compute the similarities of the first `CLUSTERED_WORD_COUNT` words of `corpus`."""
        incidence = corpus.build_matrix()[:, :CLUSTERED_WORD_COUNT]
        pair_counts = (incidence.T @ incidence).toarray()
        weights = np.sqrt(pair_counts.diagonal())
        np.fill_diagonal(pair_counts, 0)
        margins = pair_counts.sum(axis=1)
        # Add-one smoothing prevents a high PMI from a single co-occurrence of two rare words.
        profiles = np.log((pair_counts + 1) / (np.outer(margins, margins) / max(margins.sum(), 1) + 1)).clip(0)
        np.fill_diagonal(profiles, profiles.max(axis=1, initial=1e-3))
        profiles /= np.linalg.norm(profiles, axis=1, keepdims=True)
        return cls(profiles @ profiles.T, weights)

    def _sample_initial_centres(self, cluster_count: int, rng: np.random.Generator) -> list[int]:
        """Return `cluster_count` well-separated words, sampled as in k-means++."""
        centres, nearest_similarities = [], np.zeros(len(self.weights), np.float32)
        for _ in range(cluster_count):
            cumulative_weights = np.cumsum(self.weights.astype(float) * (1 - nearest_similarities).clip(1e-3) ** 4)
            centres.append(int(np.searchsorted(cumulative_weights / cumulative_weights[-1], rng.random(), "right")))
            nearest_similarities = np.maximum(nearest_similarities, self.similarities[centres[-1]])
        return centres

    def cluster_words(self, cluster_count: int, seed: int, restart_count: int) -> Ids:
        """Return each word's cluster index from the best of `restart_count` spherical k-means runs."""
        rng = np.random.default_rng(seed)
        centres = [self._sample_initial_centres(cluster_count, rng) for _ in range(restart_count)]
        # Words by restarts by clusters: all restarts share one matrix product per iteration.
        centre_similarities = self.similarities[:, centres]
        for _ in range(KMEANS_ITERATION_COUNT):
            memberships = np.eye(cluster_count, dtype=np.float32)[centre_similarities.argmax(axis=2)]
            memberships *= self.weights[:, None, None]
            centre_similarities = (self.similarities @ memberships.reshape(len(memberships), -1)).reshape(
                memberships.shape
            )
            centre_similarities /= np.sqrt((memberships * centre_similarities).sum(axis=0)).clip(1e-9)
        best_restart = (self.weights @ centre_similarities.max(axis=2)).argmax()
        return centre_similarities[:, best_restart].argmax(axis=1)
