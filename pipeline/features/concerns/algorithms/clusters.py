"""Key point analysis (Bar-Haim et al., 2020): the choice of short statements that cover the sentences of an event.

Exemplars are spans that could be titles. They are chosen greedily by quality and by the unassigned sentences that
match them, and exemplars that make the same point form one cluster.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....text.sentence_vectors import Matrix, normalize_vectors
from ..settings import ConcernSettings
from .space import ConcernSpace, find_family, find_main_aspect
from .titles import rank_titles, select_title_candidates

MAX_FIT_SIZE = 8_000
_MAX_CANDIDATE_COUNT, _MAX_EXEMPLAR_COUNT, _MAX_CACHED_TITLE_COUNT = 800, 60, 5_000
#: A sentence's affinity to an exemplar rises from 0 to 1 over this range of cosines.
_AFFINITY_RANGE = (0.4, 0.8)
#: Two exemplars make the same point from this cosine between their centres, or if they have the same aspect family.
_MERGE_COSINE = 0.62
#: A new cluster needs this share of the public's own sentences.
_MIN_SHARE = 0.004
#: The least title score by that share. A large cluster matters even if its title is weaker.
_TITLE_SHARES, _MIN_TITLE_SCORES = (0.01, 0.024, 0.04), (0.027, 0.01, 0.005)
#: A cluster without an aspect needs this multiple of the size and this title score, since its sentences may share
#: only a name.
_NO_ASPECT_SIZE_FACTOR, _MIN_NO_ASPECT_SCORE = 2, 0.04


@dataclass(frozen=True)
class Cluster:
    """A point's `title`, the `exemplars` that define its members, and its `key`, which is set once it is listed."""

    title: str
    exemplars: tuple[str, ...]
    key: str = ""
    is_viewpoint: bool = False


@dataclass(frozen=True)
class SentenceIndex:
    """The `sentences` (`said`, `sentence`, `focus`, `probability`, `title`, `quality`) and their `vectors`."""

    sentences: pl.DataFrame
    vectors: Matrix
    space: ConcernSpace

    def compute_centres(self, exemplar_vectors: Matrix) -> Matrix:
        """Return each exemplar's vector, moved halfway to the mean of the sentences near it."""
        weights = _compute_affinities(exemplar_vectors, self.vectors)
        return normalize_vectors(exemplar_vectors + normalize_vectors(weights @ self.vectors))

    def compute_fits(self, clusters: Sequence[Cluster], vectors: Matrix) -> Matrix:
        """Return, per row of `vectors` and cluster, the highest cosine to the centre of one of its exemplars."""
        exemplars = [exemplar for cluster in clusters for exemplar in cluster.exemplars]
        offsets = np.cumsum([0, *(len(cluster.exemplars) for cluster in clusters[:-1])])
        return np.maximum.reduceat(vectors @ self.compute_centres(self.space.encode_titles(exemplars)).T, offsets, 1)


def _compute_affinities(exemplar_vectors: Matrix, vectors: Matrix) -> Matrix:
    low, high = _AFFINITY_RANGE
    return ((exemplar_vectors @ vectors.T - low) / (high - low)).clip(0, 1)


def assign_sentences(fits: Matrix, min_similarity: float) -> NDArray[np.int64]:
    """Return each sentence's best cluster (column of `fits`), or -1 if its fit is below `min_similarity`."""
    return np.where(fits.max(1) >= min_similarity, fits.argmax(1), -1)


def _iter_exemplars(
    index: SentenceIndex, is_assigned: NDArray[np.bool_], min_similarity: float
) -> Iterator[tuple[str, Matrix]]:
    """Yield the text and centre of each exemplar that adds sentences beyond those of `is_assigned`."""
    candidates = select_title_candidates(index.sentences.filter(~is_assigned), _MAX_CANDIDATE_COUNT)
    candidate_vectors = index.space.encode_titles(candidates["title"].to_list())
    priorities = np.sqrt(candidates["quality"].to_numpy())
    affinities = _compute_affinities(index.vectors, candidate_vectors)
    weights = (~is_assigned).astype(np.float32)
    gains = weights @ affinities
    for _ in range(min(_MAX_EXEMPLAR_COUNT, candidates.height)):
        best = int((gains * priorities).argmax())
        (centre,) = index.compute_centres(candidate_vectors[best : best + 1])
        is_new = (index.vectors @ centre >= min_similarity) & (weights > 0)
        if is_new.sum() > 1:
            yield candidates["title"][best], centre
        is_new |= (affinities[:, best] > 0.5) & (weights > 0)
        gains -= weights[is_new] @ affinities[is_new]
        weights[is_new], priorities[best] = 0, 0


def _group_exemplars(index: SentenceIndex, retained: Sequence[Cluster], min_similarity: float) -> list[Cluster]:
    """Return the `retained` clusters, followed by untitled ones."""
    clusters, centres = list(retained), []
    is_assigned = np.zeros(index.sentences.height, bool)
    if retained:
        is_assigned = assign_sentences(index.compute_fits(retained, index.vectors), min_similarity) >= 0
        centres = list(index.compute_centres(index.space.encode_titles([item.exemplars[0] for item in retained])))
    families = list(map(find_family, centres))
    for exemplar, centre in _iter_exemplars(index, is_assigned, min_similarity):
        family = find_family(centre)
        # Centres are compared by their aspect families, unless neither has one.
        cosines = [
            float(family == other_family if family or other_family else centre @ other)
            for other, other_family in zip(centres, families, strict=True)
        ]
        if max(cosines, default=0) < _MERGE_COSINE:
            clusters.append(Cluster("", (exemplar,)))
            centres.append(centre)
            families.append(family)
        elif (nearest := int(np.argmax(cosines))) >= len(retained):
            clusters[nearest] = replace(clusters[nearest], exemplars=(*clusters[nearest].exemplars, exemplar))
    return clusters


def select_clusters(
    index: SentenceIndex, settings: ConcernSettings, sentence_count: float, retained: Sequence[Cluster] = ()
) -> list[Cluster]:
    """Return the `retained` clusters, and each further cluster of `index` that is large, distinct and has a title.

    Sizes are judged against `sentence_count`, the number of sentences from which those of `index` were selected.
    """
    # One call fills the cache for the many small ones that follow.
    index.space.encode_titles(select_title_candidates(index.sentences, _MAX_CACHED_TITLE_COUNT)["title"].to_list())
    clusters = _group_exemplars(index, retained, settings.similarity)
    if len(clusters) == len(retained):
        return clusters
    labels = assign_sentences(index.compute_fits(clusters, index.vectors), settings.similarity)
    # A sentence that several posts repeat, such as a slogan or an advertisement, counts once.
    is_distinct = index.sentences["sentence"].is_first_distinct().to_numpy()
    sizes = [
        index.sentences["said"].filter(is_distinct & (labels == label)).n_unique() for label in range(len(clusters))
    ]
    selected = list(retained)
    for label in sorted(range(len(retained), len(clusters)), key=lambda label: -sizes[label]):
        is_member = labels == label
        min_size = max(settings.min_posts, _MIN_SHARE * sentence_count)
        min_score = float(np.interp(sizes[label] / sentence_count, _TITLE_SHARES, _MIN_TITLE_SCORES))
        if find_main_aspect(index.vectors[is_member]) is None:
            min_size, min_score = _NO_ASPECT_SIZE_FACTOR * min_size, _MIN_NO_ASPECT_SCORE
        if sizes[label] < min_size:
            continue
        titles = rank_titles(index.sentences.filter(is_member), index.vectors[is_member], index.space)
        if titles.is_empty() or titles["score"][0] < min_score:
            continue
        selected.append(replace(clusters[label], title=titles["title"][0]))
    return selected
