"""Selection of the topics that an event's posts support: subjects with a verified name, and groups of acts."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....posts.schema import ALL_STAGES
from ....text.corpus import Ids
from .assignment import RULES_SCHEMA, assign_documents, compute_specific_probability, count_keywords
from .engines import WORD_PRIOR, Weights
from .fitting import TopicModel
from .frames import build_act_memberships, count_cues, group_acts, load_acts
from .keyword_topics import group_keywords
from .quality import select_top_words
from .sampling import TrainingSample, compute_post_weights
from .subject_names import SubjectNamer
from .titles import extract_titles
from .topic_fit import NO_TOPIC

#: The maximum number of act groups at 100 and at 10,000 sampled posts. It grows with the logarithm of their number.
GROUP_COUNT_RANGE = (7, 12)
MAX_SUBJECT_COUNT = 4
#: Subjects are sought among the posts with a lower result of `compute_specific_probability`.
MAX_SPECIFIC_PROBABILITY = 0.5
#: A topic needs this share of the sample's weight, and this number of posts with their copies. As many must
#: contain a cue of its acts.
MIN_TOPIC_SHARE, MIN_TOPIC_POST_COUNT = 0.025, 6
#: A smaller share suffices for a subject that a headline names, since it is a development of the event.
MIN_TITLE_SHARE = 0.01
#: The words of a running joke are no subject.
MAX_JOKE_SHARE = 0.5
#: This many of the commonest titles in this many posts are tried as subjects.
SEED_TITLE_COUNT, TITLE_SAMPLE_SIZE = 16, 2_000
#: If a smaller share of the posts would get a topic, the acts do not describe the event, and all LDA topics are used.
MIN_ASSIGNED_SHARE = 0.55
#: A post needs a probability of its topic's acts in this range: the highest that leaves at most `MAX_UNASSIGNED_SHARE`
#: of the posts without a topic.
PROBABILITY_THRESHOLD_RANGE, MAX_UNASSIGNED_SHARE = (0.12, 0.45), 0.125
#: The minimum share of news items in a topic whose main act is factual.
MIN_FACTUAL_NEWS_SHARE = 0.15
#: The minimum share of negative posts in a topic whose main act is critical, and the maximum if it is approving.
MIN_CRITICAL_NEGATIVE_SHARE, MAX_APPROVING_NEGATIVE_SHARE = 0.25, 0.3

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Subject:
    """A topic with the word weights `model`. Its posts contain `min_keyword_count` of the `keywords`, if it has any."""

    model: TopicModel
    keywords: tuple[str, ...] = ()
    min_keyword_count: int = 1


def split_subjects(model: TopicModel) -> list[Subject]:
    """Return each topic of `model` as a subject without keywords."""
    return [Subject(model.select_topics(np.array([topic]))) for topic in range(len(model.weights_by_stage[ALL_STAGES]))]


class TopicSelector:
    """Selects topics for the posts of `sample`, which have the `act_probabilities`."""

    def __init__(self, sample: TrainingSample, act_probabilities: Weights, namer: SubjectNamer) -> None:
        self._sample, self._act_probabilities, self._namer = sample, act_probabilities, namer
        post_weights = compute_post_weights(sample.documents)
        self._post_shares, self._incidence = post_weights / post_weights.sum(), sample.corpus.build_matrix()
        self._cue_counts = count_cues(sample.documents["body"])
        self.general_mask = compute_specific_probability(act_probabilities) < MAX_SPECIFIC_PROBABILITY

    def _count_words(self, memberships: Weights | Mask) -> Weights:
        return (self._incidence.T @ memberships.astype(np.float32)).T + WORD_PRIOR

    def build_topics(self, subjects: list[Subject], act_groups: list[list[str]]) -> tuple[TopicModel, pl.DataFrame]:
        """Return the model and the rules (`RULES_SCHEMA`) of `subjects`, followed by `act_groups`."""
        probabilities = self._act_probabilities @ build_act_memberships(act_groups)
        best_probabilities = probabilities.max(axis=1, initial=0)
        quantile = np.quantile(
            best_probabilities, MAX_UNASSIGNED_SHARE, weights=self._post_shares, method="inverted_cdf"
        )
        threshold = float(np.clip(quantile, *PROBABILITY_THRESHOLD_RANGE))
        rows = [
            *(([], list(subject.keywords), subject.min_keyword_count, 0) for subject in subjects),
            *((group, [], 0, threshold) for group in act_groups),
        ]
        act_model = TopicModel({ALL_STAGES: self._count_words(probabilities * (probabilities >= threshold))})
        model = TopicModel.concatenate([*(subject.model for subject in subjects), act_model])
        return model, pl.DataFrame(rows, RULES_SCHEMA, orient="row")

    def _assign_posts(self, subjects: list[Subject], act_groups: list[list[str]]) -> Ids:
        """Return each post's index in the result of `build_topics`."""
        corpus, documents = self._sample.corpus, self._sample.documents
        if not subjects and not act_groups:
            return np.full(documents.height, NO_TOPIC)
        # The sample's corpus has no hashtag words, and one row per document.
        documents = documents.with_columns(row=pl.int_range(pl.len()), hashtags=pl.lit(""))
        topics = self.build_topics(subjects, act_groups)
        return assign_documents(corpus, documents, self._act_probabilities, corpus.vocabulary["word"], *topics)[0]

    def _is_large(self, member_mask: Mask, min_share: float = MIN_TOPIC_SHARE) -> bool:
        post_count = self._sample.documents["copies"].to_numpy() @ member_mask
        return bool(post_count >= MIN_TOPIC_POST_COUNT and self._post_shares @ member_mask >= min_share)

    def _verify_subject(self, model: TopicModel, words: list[str], member_mask: Mask) -> Subject | None:
        """Return the subject of the posts in `member_mask`, if they are many and support a name."""
        documents = self._sample.documents.filter(member_mask)
        joke_probabilities = self._act_probabilities[member_mask] @ build_act_memberships([["joke"]])
        if not self._is_large(member_mask, MIN_TITLE_SHARE) or joke_probabilities.mean() > MAX_JOKE_SHARE:
            return None
        if not (name := self._namer.select_verified_name(words, documents)):
            return None
        # A title needs more than half of its words, and a pair of nouns one of them.
        if len(name.cues) > 2:
            return Subject(model, tuple(name.cues), len(name.cues) // 2 + 1)
        return Subject(model, tuple(name.cues)) if self._is_large(member_mask) else None

    def _propose_subjects(self, lda_model: TopicModel, act_groups: list[list[str]]) -> Iterator[Subject | None]:
        """Yield the verified subject, or None, of each LDA topic, common title and group of issue nouns."""
        corpus, documents, subjects = self._sample.corpus, self._sample.documents, split_subjects(lda_model)
        topic_indices = self._assign_posts(subjects, act_groups)
        for topic, word_ids in enumerate(select_top_words(lda_model.weights_by_stage[ALL_STAGES])):
            words = [corpus.words[word_id] for word_id in word_ids]
            yield self._verify_subject(subjects[topic].model, words, topic_indices == topic)
        news = documents.filter("is_news").head(TITLE_SAMPLE_SIZE)
        for title in extract_titles(news, SEED_TITLE_COUNT):
            if words := self._namer.extract_title_words(title):
                member_mask = count_keywords(documents["body"], words) > len(words) / 2
                yield self._verify_subject(self._build_model(member_mask), [], member_mask)
        for words in group_keywords(self._sample, self.general_mask, MIN_TOPIC_SHARE):
            member_mask = self.general_mask & (count_keywords(documents["body"], words) > 0)
            yield self._verify_subject(self._build_model(member_mask), words, member_mask)

    def _build_model(self, member_mask: Mask) -> TopicModel:
        return TopicModel({ALL_STAGES: self._count_words(member_mask[:, None])})

    def _select_subjects(self, lda_model: TopicModel, act_groups: list[list[str]]) -> list[Subject]:
        """Return the largest proposed subjects with disjoint keywords whose assigned posts still support a name."""
        subjects: list[Subject] = []
        for subject in filter(None, self._propose_subjects(lda_model, act_groups)):
            if all(set(subject.keywords).isdisjoint(other.keywords) for other in subjects):
                subjects.append(subject)
        topic_indices = self._assign_posts(subjects, act_groups)
        verified_topics = [
            topic
            for topic, subject in enumerate(subjects)
            if self._verify_subject(subject.model, list(subject.keywords), topic_indices == topic)
        ]
        verified_topics.sort(key=lambda topic: -(self._post_shares @ (topic_indices == topic)))
        return [subjects[topic] for topic in verified_topics[:MAX_SUBJECT_COUNT]]

    def select_act_groups(self, max_count: int, post_mask: Mask | bool = True) -> list[list[str]]:
        """Return up to `max_count` groups of the acts of the posts in `post_mask`."""
        # Squaring keeps the small probabilities of many posts from adding up to a topic.
        squares = self._act_probabilities**2
        return group_acts((self._post_shares * post_mask) @ (squares / squares.sum(axis=1, keepdims=True)), max_count)

    def _is_supported(self, act_group: list[str], member_mask: Mask) -> bool:
        """Return whether the posts in `member_mask` are many, have cues of `act_group`, and have its main voice."""
        documents, memberships = self._sample.documents, build_act_memberships([act_group])[:, 0]
        confirmed_mask = member_mask & (self._cue_counts @ memberships > 0)
        if not self._is_large(member_mask) or documents["copies"].to_numpy() @ confirmed_mask < MIN_TOPIC_POST_COUNT:
            return False
        act_masses = self._act_probabilities[member_mask].sum(axis=0) * memberships
        voice = load_acts()[act_masses.argmax()].voice
        post_shares = self._post_shares * member_mask / (self._post_shares @ member_mask)
        negative_share = post_shares @ documents["polarity"].eq_missing("negative").to_numpy()
        return not (
            (voice == "factual" and post_shares @ documents["is_news"].to_numpy() < MIN_FACTUAL_NEWS_SHARE)
            or (voice == "critical" and negative_share < MIN_CRITICAL_NEGATIVE_SHARE)
            or (voice == "approving" and negative_share > MAX_APPROVING_NEGATIVE_SHARE)
        )

    def select_topics(self, lda_model: TopicModel) -> tuple[list[Subject], list[list[str]]]:
        """Return the subjects, of `lda_model` or seeded by words, and the act groups of the other posts."""
        max_count = round(float(np.interp(np.log10(len(self._post_shares)), (2, 4), GROUP_COUNT_RANGE)))
        act_groups = self.select_act_groups(max_count)
        subjects = self._select_subjects(lda_model, act_groups)
        remaining_mask = ~np.isin(self._assign_posts(subjects, act_groups), range(len(subjects)))
        act_groups = self.select_act_groups(max_count - len(subjects) // 2, remaining_mask)
        topic_indices = self._assign_posts(subjects, act_groups)
        act_groups = [
            group
            for topic, group in enumerate(act_groups, len(subjects))
            if self._is_supported(group, topic_indices == topic)
        ]
        assigned_share = self._post_shares @ (self._assign_posts(subjects, act_groups) != NO_TOPIC)
        if len(subjects) + len(act_groups) < 2 or assigned_share < MIN_ASSIGNED_SHARE:
            return split_subjects(lda_model), []
        return subjects, act_groups
