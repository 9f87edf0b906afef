"""Discovery of an event's topics by partially labelled LDA (Ramage, Manning and Dumais, 2011).

LDA divides the posts that perform no specific act. Its topics are retained if their posts support a name, and the acts
label all other posts.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ....core.progress import ProgressCallback
from ....text.corpus import Ids
from ..settings import TopicSettings
from .engines import Weights
from .fitting import TopicModel, evaluate_topic_counts, fit_topic_model, select_topic_count
from .sampling import MIN_POST_COUNT, TrainingSample
from .selection import TopicSelector, split_subjects
from .subject_names import SubjectNamer


@dataclass(frozen=True)
class Discovery:
    """The `model`, each topic's `rules` (`RULES_SCHEMA`), and the search for the number of LDA topics."""

    model: TopicModel
    rules: pl.DataFrame
    curve: pl.DataFrame
    suggested_count: int


def discover_topics(
    sample: TrainingSample,
    act_probabilities: Weights,
    namer: SubjectNamer,
    settings: TopicSettings,
    post_stages: Ids | None,
    report_progress: ProgressCallback,
) -> Discovery:
    """Return the topics of `sample`: exactly `settings.count` of them if it is set and the vocabulary suffices.

    `post_stages` is each sampled post's stage, or None for one fit over all stages.
    """
    corpus, selector = sample.corpus, TopicSelector(sample, act_probabilities, namer)
    has_words = corpus.table["words"].list.len().to_numpy() >= 2
    unlabelled_mask = has_words & selector.general_mask
    fitted_indices = np.flatnonzero(unlabelled_mask if unlabelled_mask.sum() >= MIN_POST_COUNT else has_words)
    fitted_corpus = corpus.select_posts(fitted_indices)
    curve = evaluate_topic_counts(fitted_corpus, settings.seed, report_progress)
    suggested_count = select_topic_count(curve, len(fitted_corpus))
    act_groups = selector.select_act_groups((settings.count or 0) // 2)[: (settings.count or 0) // 2]
    model = fit_topic_model(
        fitted_corpus,
        min(settings.count - len(act_groups) if settings.count else suggested_count, corpus.vocabulary.height // 5),
        settings,
        None if post_stages is None else post_stages[fitted_indices],
        report_progress,
    )
    subjects, act_groups = (split_subjects(model), act_groups) if settings.count else selector.select_topics(model)
    return Discovery(*selector.build_topics(subjects, act_groups), curve, suggested_count)
