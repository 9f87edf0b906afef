"""Analysts' topic edits, which are matched to the topics of any later fit by their words."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from .settings import TopicAnchor, TopicEdits, TopicNames

ANCHOR_WORD_COUNT = 10
#: How many of each fitted topic's words an anchor is compared with.
COMPARED_WORD_COUNT = 30
MIN_MATCH_SCORE = 0.45


def _score_match(anchor: TopicAnchor, words: Sequence[str]) -> float:
    """Return the rank-weighted share of `anchor` that occurs in `words`, from 0 to 1."""
    topic_word_weights = {word: min(1.0, ANCHOR_WORD_COUNT / (rank + 1)) for rank, word in enumerate(words)}
    weights = [(rank + 1) ** -0.5 for rank in range(len(anchor))]
    return sum(weight * topic_word_weights.get(word, 0) for word, weight in zip(anchor, weights, strict=True)) / sum(
        weights
    )


def list_anchors(edits: TopicEdits, names: TopicNames) -> list[TopicAnchor]:
    """Return the anchors of all hidden, merged and renamed topics."""
    merged_anchors = (anchor for group in edits.merged for anchor in group)
    return [*edits.hidden, *merged_anchors, *(anchor for anchor, _ in names.names)]


@dataclass(frozen=True)
class FittedTopics:
    """The top words of each topic of one fit. Topic n is `words[n - 1]`."""

    words: Sequence[Sequence[str]]

    def get_anchor(self, topic: int) -> TopicAnchor:
        """Return the top words that identify `topic` across fits."""
        return tuple(self.words[topic - 1][:ANCHOR_WORD_COUNT])

    def _find_best_match(self, anchor: TopicAnchor) -> tuple[float, int]:
        scores = [_score_match(anchor, words) + (anchor == tuple(words[:ANCHOR_WORD_COUNT])) for words in self.words]
        return max(scores), scores.index(max(scores)) + 1

    def find_topic(self, anchor: TopicAnchor) -> int | None:
        """Return the topic that matches `anchor`, or None."""
        score, topic = self._find_best_match(anchor)
        return topic if score >= MIN_MATCH_SCORE else None

    def _find_topics(self, anchors: Iterable[TopicAnchor]) -> set[int]:
        return {topic for anchor in anchors if (topic := self.find_topic(anchor))}

    def resolve_visible_topics(self, edits: TopicEdits) -> list[int | None]:
        """Return each topic's displayed number: the lowest in its merge group, or None if it is hidden."""
        merge_targets = list(range(1, len(self.words) + 1))
        for group in edits.merged:
            members = {merge_targets[topic - 1] for topic in self._find_topics(group)}
            merge_targets = [min(members) if target in members else target for target in merge_targets]
        hidden_topics = self._find_topics(edits.hidden)
        return [None if topic in hidden_topics else target for topic, target in enumerate(merge_targets, 1)]

    def resolve_names(self, names: TopicNames) -> dict[int, str]:
        """Return the custom name per topic. If two names match one topic, the closer match is used."""
        ranked_names = sorted(names.names, key=lambda entry: self._find_best_match(entry[0]))
        return {topic: name for anchor, name in ranked_names if (topic := self.find_topic(anchor))}

    def find_edited_topics(self, edits: TopicEdits, names: TopicNames) -> set[int]:
        """Return the topics that are renamed, merged or hidden."""
        return self._find_topics(list_anchors(edits, names))

    def list_unmatched_anchors(self, edits: TopicEdits, names: TopicNames) -> list[TopicAnchor]:
        """Return the anchors that match no topic of this fit.

        They remain stored and apply again if a later fit matches.
        """
        return [anchor for anchor in dict.fromkeys(list_anchors(edits, names)) if not self.find_topic(anchor)]

    def rename_topics(self, names: TopicNames, topics: Collection[int], name: str) -> TopicNames:
        """Return `names` with the merged `topics` named `name`. An empty `name` restores the default."""
        other_names = tuple(entry for entry in names.names if self.find_topic(entry[0]) not in topics)
        return TopicNames((*other_names, (self.get_anchor(min(topics)), name)) if name else other_names)

    def merge_topics(self, edits: TopicEdits, topics: Iterable[int]) -> TopicEdits:
        """Return `edits` with `topics` merged into one."""
        return replace(edits, merged=(*edits.merged, tuple(map(self.get_anchor, topics))))

    def hide_topics(self, edits: TopicEdits, topics: Iterable[int]) -> TopicEdits:
        """Return `edits` with `topics` hidden."""
        return replace(edits, hidden=(*edits.hidden, *map(self.get_anchor, topics)))

    def restore_topics(self, edits: TopicEdits, topics: Collection[int]) -> TopicEdits:
        """Return `edits` with `topics` neither merged nor hidden."""
        return TopicEdits(
            tuple(group for group in edits.merged if self._find_topics(group).isdisjoint(topics)),
            tuple(anchor for anchor in edits.hidden if self.find_topic(anchor) not in topics),
        )
