"""Top words and quality metrics of topics."""

from typing import TYPE_CHECKING

import numpy as np

from ....text.corpus import Corpus, Ids, filter_offsets, flatten_lists
from .engines import Weights

if TYPE_CHECKING:
    from scipy.sparse import csc_array

#: 1 ranks a topic's words by frequency alone, 0 by lift alone.
RELEVANCE_WEIGHT = 0.7


def normalize_rows(weights: Weights) -> Weights:
    """Scale each row of `weights` to sum to 1."""
    return weights / weights.sum(axis=1, keepdims=True)


def select_top_words(weights: Weights, word_count: int = 10) -> Ids:
    """Return the ids of each topic's `word_count` most relevant words (Sievert and Shirley, 2014)."""
    relevance = np.log(weights) - (1 - RELEVANCE_WEIGHT) * np.log(weights.sum(axis=0))
    return np.argsort(-relevance, axis=1, kind="stable")[:, :word_count]


def compute_coherence(top_word_ids: Ids, incidence: "csc_array") -> float:
    """Return the mean NPMI of each topic's word pairs (Lau, Newman and Baldwin, 2014), from -1 to 1.

    `incidence` is the binary post-by-word matrix. Words that never co-occur score -1.
    """
    scores = []
    for word_ids in top_word_ids:
        pair_probabilities = (incidence[:, word_ids].T @ incidence[:, word_ids]).toarray().astype(float) / (
            incidence.shape[0] + 1
        )
        first, second = np.triu_indices(len(word_ids), 1)
        cooccurrence_mask = pair_probabilities[first, second] > 0
        first, second = first[cooccurrence_mask], second[cooccurrence_mask]
        joint_probabilities = pair_probabilities[first, second]
        npmi = np.log(
            joint_probabilities / (pair_probabilities[first, first] * pair_probabilities[second, second])
        ) / -np.log(joint_probabilities)
        scores.append((npmi.sum() - (~cooccurrence_mask).sum()) / len(cooccurrence_mask))
    return float(np.mean(scores))


def compute_diversity(top_word_ids: Ids) -> float:
    """Return the share of top words that are distinct (Dieng, Ruiz and Blei, 2020)."""
    return len(np.unique(top_word_ids)) / top_word_ids.size


def compute_overlap(top_word_ids: Ids, other_word_ids: Ids) -> Weights:
    """Return the share of common top words for each pair of topics."""
    return (top_word_ids[:, None, :, None] == other_word_ids[None, :, None, :]).sum(axis=(2, 3)) / top_word_ids.shape[1]


def compute_similarity(weights: Weights, other_weights: Weights) -> Weights:
    """Return the Bhattacharyya coefficient, from 0 to 1, for each pair of topics."""
    return np.sqrt(normalize_rows(weights)) @ np.sqrt(normalize_rows(other_weights)).T


def match_greedily(similarities: Weights) -> list[tuple[int, int]]:
    """Return one-to-one (row, column) pairs, chosen in descending order of `similarities`."""
    pairs: dict[int, int] = {}
    for flat_index in np.argsort(-similarities, axis=None, kind="stable").tolist():
        row, column = divmod(flat_index, similarities.shape[1])
        if row not in pairs and column not in pairs.values():
            pairs[row] = column
    return list(pairs.items())


def compute_stability(top_word_ids: Ids, other_word_ids: Ids) -> float:
    """Return the mean share of common top words between the matched topics of two fits."""
    overlaps = compute_overlap(top_word_ids, other_word_ids)
    return float(np.mean([overlaps[pair] for pair in match_greedily(overlaps)]))


def compute_perplexity(weights: Weights, held_out_corpus: Corpus) -> float:
    """Return the document-completion perplexity: alternate words of a post estimate its topic mixture, which predicts
    the rest.
    """
    from scipy.sparse import csr_array

    word_ids, offsets = flatten_lists(held_out_corpus.table["words"])
    post_indices = np.repeat(np.arange(len(held_out_corpus)), np.diff(offsets))
    observed_mask = (np.arange(len(word_ids)) - offsets[post_indices]) % 2 == 0
    word_probabilities = normalize_rows(weights).T[word_ids]
    topic_mixtures = np.ones((len(held_out_corpus), len(weights)))
    observed_posts, observed_probabilities = post_indices[observed_mask], word_probabilities[observed_mask]
    token_count = len(observed_posts)
    tokens_by_post = csr_array(
        (np.ones(token_count), np.arange(token_count), filter_offsets(offsets, observed_mask)),
        shape=(len(held_out_corpus), token_count),
    )
    for _ in range(20):
        tokens_by_post.data = 1 / np.einsum("ij,ij->i", topic_mixtures.take(observed_posts, 0), observed_probabilities)
        topic_mixtures = topic_mixtures * (tokens_by_post @ observed_probabilities) + 0.1
    return float(
        np.exp(
            -np.log(
                (normalize_rows(topic_mixtures)[post_indices[~observed_mask]] * word_probabilities[~observed_mask]).sum(
                    axis=1
                )
            ).mean()
        )
    )
