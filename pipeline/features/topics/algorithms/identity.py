"""Continuation of an earlier fit's topics in a new fit."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ....posts.schema import ALL_STAGES
from ....posts.settings import TopicAnchor
from ....posts.topic_edits import FittedTopics
from ....text.corpus import Corpus, Ids
from .engines import WORD_PRIOR, Weights
from .fitting import TopicModel
from .quality import match_greedily

#: Minimum cosine similarity of two topics' post sets for the new one to inherit the identity, and also the name.
MIN_IDENTITY_SIMILARITY, MIN_NAME_SIMILARITY = 0.45, 0.55
MIN_RESTORED_POST_COUNT = 3


@dataclass(frozen=True)
class Predecessor:
    """The earlier topic at `index`, and the cosine `similarity` of its posts to those of its successor."""

    index: int
    similarity: float


def continue_topics(
    model: TopicModel, corpus: Corpus, topic_indices: Ids, earlier_indices: Ids, edited_indices: Collection[int]
) -> tuple[TopicModel, dict[int, Predecessor]]:
    """Match the topics of `model` to earlier ones by their posts. Return the model and the predecessor by topic index.

    `topic_indices` and `earlier_indices` assign the posts of `corpus`, the training sample, under both fits. An
    earlier topic in `edited_indices` that has no successor is appended to the model, so that no edit is lost.
    """
    earlier_count = max(earlier_indices.max(), *edited_indices, 0) + 1
    memberships = topic_indices[:, None] == np.arange(len(model.weights_by_stage[ALL_STAGES]))
    earlier_memberships = (earlier_indices[:, None] == np.arange(earlier_count)).astype(float)
    size_products = np.outer(memberships.sum(axis=0), earlier_memberships.sum(axis=0))
    similarities = memberships.T @ earlier_memberships / np.sqrt(size_products.clip(1))
    predecessors = {
        index: Predecessor(earlier_index, similarities[index, earlier_index])
        for index, earlier_index in match_greedily(similarities)
        if similarities[index, earlier_index] >= MIN_IDENTITY_SIMILARITY
    }
    retained_indices = sorted({*edited_indices} - {predecessor.index for predecessor in predecessors.values()})
    retained_weights = (corpus.build_matrix().T @ earlier_memberships[:, retained_indices]).T + WORD_PRIOR
    for index, earlier_index in enumerate(retained_indices, memberships.shape[1]):
        predecessors[index] = Predecessor(earlier_index, 1.0)
    return model.append_topics(retained_weights), predecessors


def restore_anchored_topics(
    corpus: Corpus, words: Sequence[Sequence[str]], anchors: Sequence[TopicAnchor]
) -> dict[TopicAnchor, Weights]:
    """Return word weights for each of `anchors` that has posts in `corpus`, but no topic of its own among `words`.

    Edits outlive a fit that is missing or in an earlier format, so their topics are rebuilt from their words.
    """
    fitted_topics, matched_topics, weights_by_anchor = FittedTopics(words), set[int | None]([None]), {}
    exact_anchors = {fitted_topics.get_anchor(topic) for topic in range(1, len(words) + 1)}
    for anchor in sorted(dict.fromkeys(anchors), key=lambda anchor: anchor not in exact_anchors):
        if (topic := fitted_topics.find_topic(anchor)) not in matched_topics:
            matched_topics.add(topic)
            continue
        incidence = corpus.build_matrix()
        member_mask = incidence @ corpus.vocabulary["word"].is_in(anchor).to_numpy() >= 2
        if member_mask.sum() >= MIN_RESTORED_POST_COUNT:
            weights_by_anchor[anchor] = member_mask @ incidence + WORD_PRIOR
    return weights_by_anchor


def order_topics(topic_sizes: Ids, predecessors: Mapping[int, Predecessor]) -> Ids:
    """Return the topic indices in the order of their numbers.

    A continued topic keeps its number where the topic count allows; the others fill the free numbers by descending
    size. A new topic without posts is dropped.
    """
    by_size = np.argsort(-topic_sizes, kind="stable").tolist()
    indices = [index for index in by_size if topic_sizes[index] or index in predecessors] or by_size[:1]
    index_by_slot = {old.index: index for index, old in predecessors.items() if old.index < len(indices)}
    free_indices = iter([index for index in indices if index not in index_by_slot.values()])
    return np.array(
        [index_by_slot[slot] if slot in index_by_slot else next(free_indices) for slot in range(len(indices))]
    )
