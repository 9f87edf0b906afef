"""Groups of related issue nouns, which seed topics where the posts share too few words for LDA."""

import numpy as np
from numpy.typing import NDArray

from ....text.sentence_vectors import embed_words
from .sampling import TrainingSample, compute_post_weights
from .subject_names import load_issue_nouns

#: Minimum cosine similarity of a related word's vector: for an issue noun, and for any other word.
MIN_ISSUE_SIMILARITY, MIN_SYNONYM_SIMILARITY = 0.5, 0.75
#: Only this many of the most frequent words are considered.
CANDIDATE_COUNT = 1_000


def group_keywords(sample: TrainingSample, free_mask: NDArray[np.bool_], min_share: float) -> list[list[str]]:
    """Return disjoint groups of an issue noun and its related words, largest first.

    The posts in `free_mask` that a group adds have at least `min_share` of the weight of `sample`.
    """
    words = np.array(sample.corpus.words[:CANDIDATE_COUNT])
    issue_mask = np.isin(words, list(load_issue_nouns()))
    if not issue_mask.any():
        return []
    vectors = embed_words(words.tolist())[0]
    related_mask = vectors[issue_mask] @ vectors.T >= np.where(issue_mask, MIN_ISSUE_SIMILARITY, MIN_SYNONYM_SIMILARITY)
    incidence, weights = sample.corpus.build_matrix()[:, : len(words)], compute_post_weights(sample.documents)
    free_weights, groups = weights * free_mask / weights.sum(), list[list[str]]()
    while True:
        member_mask = incidence @ related_mask.T.astype(np.float32) > 0
        best = int((sizes := free_weights @ member_mask).argmax())
        if sizes[best] < min_share:
            return groups
        groups.append(words[related_mask[best]].tolist())
        free_weights, related_mask = free_weights * ~member_mask[:, best], related_mask & ~related_mask[best]
