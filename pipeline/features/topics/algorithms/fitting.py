"""Choosing the number of topics and fitting them, over the whole event or stage by stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from ....core.progress import ProgressCallback
from ....posts.schema import ALL_STAGES
from ....text.corpus import Corpus, Ids
from ..settings import TopicSettings
from . import quality
from .engines import ENGINES, WORD_PRIOR, Weights, build_gibbs_fitter
from .sampling import MIN_POST_COUNT

CANDIDATE_TOPIC_COUNTS = (4, 6, 8, 10)
SEARCH_SAMPLE_SIZE, SEARCH_SWEEP_COUNT = 4_000, 24
#: More topics are more informative, so the largest count that reaches this share of the best score is selected.
MIN_RELATIVE_SCORE = 0.85
BASELINE_TOPIC_COUNT = 8
#: Topics with at least this share of top words in common, or with this similarity, are duplicates.
MIN_DUPLICATE_OVERLAP, MIN_DUPLICATE_SIMILARITY = 0.8, 0.5
#: From this similarity, a stage's topic continues one of an earlier stage.
MIN_MATCH_SIMILARITY = 0.55


@dataclass(frozen=True)
class TopicModel:
    """Topic-by-word weights for `ALL_STAGES` and for each separately fitted stage.

    A topic absent from a stage has zero weights.
    """

    weights_by_stage: dict[int, Weights]

    def select_topics(self, indices: Ids) -> "TopicModel":
        """Return the model with only the topics at `indices`, in that order."""
        return TopicModel({stage: weights[indices] for stage, weights in self.weights_by_stage.items()})

    def append_topics(self, weights: Weights) -> "TopicModel":
        """Return the model with the rows of `weights` as further topics of every stage."""
        return TopicModel.concatenate([self, TopicModel({ALL_STAGES: weights})])

    @classmethod
    def concatenate(cls, models: Sequence["TopicModel"]) -> "TopicModel":
        """Return the topics of all `models`. A model that lacks a stage contributes its weights for `ALL_STAGES`."""
        all_weights = [model.weights_by_stage for model in models]
        stages = dict.fromkeys(stage for weights in all_weights for stage in weights)
        return cls({stage: np.vstack([own.get(stage, own[ALL_STAGES]) for own in all_weights]) for stage in stages})

    def to_table(self) -> pl.DataFrame:
        """Return the weights as one flattened column per stage."""
        return pl.DataFrame({str(stage): weights.ravel() for stage, weights in self.weights_by_stage.items()})

    @classmethod
    def from_table(cls, table: pl.DataFrame, vocabulary_size: int) -> "TopicModel":
        """Restore a model from the result of `to_table`."""
        return cls({int(column.name): column.to_numpy().reshape(-1, vocabulary_size) for column in table})


def compute_max_topic_count(post_count: int) -> int:
    """Return the largest topic count that `post_count` posts can support."""
    return max(2, int(post_count**0.5 / 3))


def evaluate_topic_counts(corpus: Corpus, seed: int, report_progress: ProgressCallback) -> pl.DataFrame:
    """Return, per candidate topic count, the mean coherence, diversity and held-out perplexity of two seeds, and their
    stability.
    """
    incidence = corpus.build_matrix().tocsc()
    training_size = min(SEARCH_SAMPLE_SIZE, len(corpus) * 9 // 10)
    training_corpus = corpus.select_posts(np.arange(training_size))
    held_out_corpus = corpus.select_posts(np.arange(training_size, min(len(corpus), training_size + 1_000)))
    topic_counts = [
        topic_count for topic_count in CANDIDATE_TOPIC_COUNTS if topic_count <= compute_max_topic_count(training_size)
    ]
    topic_counts = topic_counts if len(topic_counts) > 1 else [2, 3, 4, 5][: compute_max_topic_count(training_size)]
    fit_topics, curve = build_gibbs_fitter(training_corpus, SEARCH_SWEEP_COUNT), []
    for completed_count, topic_count in enumerate(topic_counts):
        report_progress(completed_count, 2 * len(topic_counts))
        seed_weights = fit_topics(topic_count, seed), fit_topics(topic_count, seed + 1)
        top_word_ids = [quality.select_top_words(weights) for weights in seed_weights]
        curve.append(
            {
                "count": topic_count,
                "coherence": np.mean([quality.compute_coherence(word_ids, incidence) for word_ids in top_word_ids]),
                "diversity": np.mean([quality.compute_diversity(word_ids) for word_ids in top_word_ids]),
                "stability": quality.compute_stability(*top_word_ids),
                "perplexity": np.mean(
                    [quality.compute_perplexity(weights, held_out_corpus) for weights in seed_weights]
                ),
            }
        )
    return pl.DataFrame(curve)


def select_topic_count(curve: pl.DataFrame, post_count: int) -> int:
    """Return the largest topic count in `curve` whose topics are coherent, diverse and stable across seeds.

    A few broad topics always score well, so a large `post_count` gets up to `BASELINE_TOPIC_COUNT` topics
    regardless of score.
    """
    # Coherence is offset by 0.1, since unrelated words that never co-occur make it slightly negative.
    score = (pl.col("coherence") + 0.1).clip(lower_bound=0.001) * pl.col("diversity") * pl.col("stability").pow(0.25)
    return curve.filter(
        (score >= MIN_RELATIVE_SCORE * score.max())
        | (pl.col("count") <= min(BASELINE_TOPIC_COUNT, post_count**0.5 / 4))
    )["count"][-1]


def merge_duplicate_topics(weights: Weights) -> Weights:
    """Sum the weights of topics that reach `MIN_DUPLICATE_OVERLAP` or `MIN_DUPLICATE_SIMILARITY`, leaving at least two.

    Average linkage keeps a vague topic, which resembles all others, from joining them into one.
    """
    top_word_ids, word_counts = quality.select_top_words(weights), (weights - WORD_PRIOR).clip(1e-6)
    overlap_mask = quality.compute_overlap(top_word_ids, top_word_ids) >= MIN_DUPLICATE_OVERLAP
    similarities = np.where(overlap_mask, 1, quality.compute_similarity(word_counts, word_counts))
    groups = [[topic] for topic in range(len(weights))]
    while len(groups) > 2:
        similarity, first, second = max(
            (similarities[np.ix_(groups[first], groups[second])].mean(), first, second)
            for first, second in combinations(range(len(groups)), 2)
        )
        if similarity < MIN_DUPLICATE_SIMILARITY:
            break
        groups[first] += groups.pop(second)
    return np.stack([weights[group].sum(axis=0) for group in groups])


def _align_stage_topics(stage_weights: dict[int, Weights]) -> TopicModel:
    """Give each stage's topics the index of the matching earlier topic, or a new index."""
    topic_totals: list[Weights] = []
    topic_indices: dict[int, list[int]] = {}
    for stage, weights in stage_weights.items():
        # A small stage's topics are dominated by the prior, which would make any two similar.
        word_counts = (weights - WORD_PRIOR).clip(1e-6)
        similarities = (
            quality.compute_similarity(word_counts, np.stack(topic_totals)) if topic_totals else np.zeros((0, 0))
        )
        matched_topics = {
            topic: earlier_topic
            for topic, earlier_topic in quality.match_greedily(similarities)
            if similarities[topic, earlier_topic] >= MIN_MATCH_SIMILARITY
        }
        for topic in range(len(weights)):
            if topic not in matched_topics:
                matched_topics[topic] = len(topic_totals)
                topic_totals.append(np.zeros(weights.shape[1]))
            topic_totals[matched_topics[topic]] += word_counts[topic]
        topic_indices[stage] = [matched_topics[topic] for topic in range(len(weights))]
    weights_by_stage = {ALL_STAGES: np.stack(topic_totals) + WORD_PRIOR}
    for stage, weights in stage_weights.items():
        weights_by_stage[stage] = np.zeros_like(weights_by_stage[ALL_STAGES])
        weights_by_stage[stage][topic_indices[stage]] = weights
    return TopicModel(weights_by_stage)


def fit_topic_model(
    corpus: Corpus,
    topic_count: int,
    settings: TopicSettings,
    post_stages: Ids | None,
    report_progress: ProgressCallback,
) -> TopicModel:
    """Fit one model or, given each post's stage in `post_stages`, one per stage that has enough posts."""

    rows_by_stage = (
        {}
        if post_stages is None
        else {int(stage): np.flatnonzero(post_stages == stage) for stage in np.unique(post_stages)}
    )
    stage_inputs = {
        stage: (corpus.select_posts(stage_rows), min(topic_count, compute_max_topic_count(len(stage_rows))))
        for stage, stage_rows in rows_by_stage.items()
        if len(stage_rows) >= MIN_POST_COUNT
    } or {ALL_STAGES: (corpus, topic_count)}
    stage_weights = {}
    for completed_count, (stage, (stage_corpus, stage_topic_count)) in enumerate(stage_inputs.items()):
        report_progress(len(stage_inputs) + completed_count, 2 * len(stage_inputs))
        weights = ENGINES[settings.engine](stage_corpus)(stage_topic_count, settings.seed)
        stage_weights[stage] = weights if settings.count else merge_duplicate_topics(weights)
    return TopicModel(stage_weights) if ALL_STAGES in stage_weights else _align_stage_topics(stage_weights)
