"""The topic pipeline: reuses or replaces the stored fit, assigns the posts and describes the topics."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from ....core.errors import InsufficientDataError
from ....core.progress import ProgressCallback, ignore_progress
from ....posts.schema import TopicsMetadata
from ....posts.settings import TopicEdits
from ..settings import TopicSettings
from .assignment import assign_topics
from .description import build_topic_tables
from .drift import has_drifted
from .flows import compute_topic_flows, score_stage_words
from .inputs import TopicInputs
from .refitting import refit_topics
from .sampling import IS_SAMPLING_CANDIDATE, sample_post_rows
from .topic_fit import NO_TOPIC, TopicFit, match_vocabulary

#: Topics are described stage by stage from this many posts.
DESCRIPTION_SAMPLE_SIZE = 60_000


@dataclass(frozen=True)
class EarlierRun:
    """The state that the previous run left."""

    fit: TopicFit
    #: Whether the settings that determine a fit are unchanged.
    has_same_settings: bool = True
    #: Its `assignments` by current row, with nulls for appended posts; None if the rows cannot be matched.
    assignments: pl.DataFrame | None = None
    #: The numbers of the topics that an analyst has renamed, merged or hidden.
    edited_topics: Collection[int] = ()


def _score_stage_words(inputs: TopicInputs, fit: TopicFit, topic_indices: pl.Series) -> pl.DataFrame:
    post_topics = inputs.posts.select("counted", stage=inputs.post_stages, fitted=topic_indices + 1)
    topic_sizes = post_topics.filter("counted", pl.col("fitted") > 0).group_by("stage", "fitted").len("posts")
    rows = np.sort(sample_post_rows(inputs.posts, IS_SAMPLING_CANDIDATE, DESCRIPTION_SAMPLE_SIZE))
    corpus = inputs.corpus.select_posts(rows).select_words(match_vocabulary(fit.vocabulary, inputs.corpus)[1])
    return score_stage_words(corpus, post_topics[rows].drop("counted"), topic_sizes.sort("stage", "fitted"))


def apply_topic_edits(
    fit: TopicFit, assignments: pl.DataFrame, stage_scores: pl.DataFrame, counted_mask: pl.Series, edits: TopicEdits
) -> dict[str, pl.DataFrame]:
    """Return the tables of `build_topic_tables`, `compute_topic_flows` and `TopicFit.to_tables`, and `stage_scores`."""
    tables = build_topic_tables(fit, assignments, counted_mask, edits)
    tables["stage_words"], tables["flows"] = compute_topic_flows(stage_scores, tables["fitted"])
    return tables | fit.to_tables() | {"stage_scores": stage_scores}


def run_topic_pipeline(
    inputs: TopicInputs,
    settings: TopicSettings,
    edits: TopicEdits,
    earlier: EarlierRun | None = None,
    report_progress: ProgressCallback = ignore_progress,
) -> tuple[dict[str, pl.DataFrame], TopicsMetadata]:
    """Return the tables of `apply_topic_edits`, and the metadata.

    The fit of `earlier` is reused unless its settings have changed or the posts have drifted.
    """
    counted_mask = inputs.posts["counted"]
    if not counted_mask.any():
        raise InsufficientDataError("topics.nothing_counted")
    if not earlier:
        fit, assignments = refit_topics(inputs, settings, None, (), report_progress)
    elif not earlier.has_same_settings or has_drifted(
        inputs.corpus, counted_mask, earlier.fit.word_shares, earlier.fit.metadata["counted_posts"]
    ):
        fit, assignments = refit_topics(inputs, settings, earlier.fit, earlier.edited_topics, report_progress)
    else:
        known = earlier.assignments
        known = None if known is None else known.select(pl.col("fitted").fill_null(0) - 1, "typicality")
        fit, assignments = earlier.fit, assign_topics(inputs, earlier.fit, known)
    stage_scores = _score_stage_words(inputs, fit, assignments["fitted"])
    tables = apply_topic_edits(fit, assignments, stage_scores, counted_mask, edits)
    unassigned_share = (assignments["fitted"] == NO_TOPIC).filter(counted_mask).mean()
    return tables, cast(TopicsMetadata, {**fit.metadata, "unassigned": unassigned_share})
