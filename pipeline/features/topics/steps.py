"""The `topics` step."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

import polars as pl

from ...engine.step import Step, build_cache_key
from ...engine.step_context import StepContext
from ...posts.schema import LABELLED_STEP, STAGES_STEP, TOPICS_STEP, WORDS_STEP, TopicsMetadata
from ...posts.settings import TopicEdits, TopicNames
from ...posts.text_steps import load_corpus
from ...posts.topic_edits import FittedTopics, list_anchors
from ...storage.results import Result, StepOutput
from ...text.settings import RetainedWords, StopWords, UserDictionary
from .settings import TopicSettings

if TYPE_CHECKING:
    from ...text.corpus import Ids
    from .algorithms.inputs import TopicInputs
    from .algorithms.modelling import EarlierRun

#: Increment it when the tables of `TopicFit` change, so that an earlier result's fit is not read.
_FIT_FORMAT = 5
_MAX_LOADED_TEXT_LENGTH = 200


def _load_texts(labelled: Result, rows: "Ids") -> pl.Series:
    text, quoted = (pl.col(name).str.head(_MAX_LOADED_TEXT_LENGTH) for name in ("text", "quoted"))
    chain = pl.concat_str(text.fill_null(""), quoted, separator="//@:", ignore_nulls=True)
    return labelled.read_rows("posts", rows.tolist(), ["text", "quoted"]).select(chain).to_series()


def _load_parent_rows(labelled: Result, rows: "Ids") -> pl.DataFrame:
    replies = labelled.read_rows("posts", rows.tolist(), ["row", "parent"]).drop_nulls()
    if replies.is_empty():
        return replies.select("row", parent_row="row")
    parents = labelled.scan_table("posts", ["id", "row"]).filter(pl.col("id").is_in(replies["parent"].implode()))
    return replies.join(parents.select(parent="id", parent_row="row").collect(), on="parent").drop("parent")


def load_topic_inputs(context: StepContext) -> "TopicInputs":
    """Return the inputs of the topic pipeline from the results and settings of `context`."""
    from .algorithms.inputs import REQUIRED_COLUMNS, TopicInputs

    labelled, stages = context[LABELLED_STEP], context.get(STAGES_STEP)
    return TopicInputs(
        load_corpus(context),
        labelled.read_table("posts", REQUIRED_COLUMNS),
        stages.read_table("stages") if stages else None,
        partial(_load_texts, labelled),
        partial(_load_parent_rows, labelled),
        context.load_settings(StopWords).words,
        context.load_settings(UserDictionary).words,
    )


def _load_earlier_assignments(earlier: Result, words: Result) -> pl.DataFrame | None:
    """Return the assignments of the `earlier` result in the rows of `words`; None if it has unrelated posts."""
    if earlier.metadata["words_key"] not in (words.key, words.metadata.get("previous_key")):
        return None
    assignments = earlier.read_table("assignments", ["fitted", "typicality"])
    if earlier.metadata["words_key"] == words.key:
        return assignments
    return assignments.select(pl.all().gather(words.read_table("previous_rows")["row"].replace(-1, None)))


def _load_earlier_run(context: StepContext, settings_key: str) -> "EarlierRun | None":
    """Return the state in the previously published `topics` result; None if it is missing, corrupt or outdated."""
    from .algorithms.modelling import EarlierRun
    from .algorithms.topic_fit import TopicFit

    previous = context.load_previous_results()
    key = previous.published.keys.get(TOPICS_STEP)
    result = previous.store.get_verified(key) if key else None
    if result is None or result.metadata.get("fit_format") != _FIT_FORMAT:
        return None
    fit = TopicFit.from_tables(result.read_table, result.metadata)
    return EarlierRun(
        fit,
        result.metadata["settings_key"] == settings_key,
        _load_earlier_assignments(result, context[WORDS_STEP]),
        FittedTopics(fit.identities["words"].to_list()).find_edited_topics(
            context.load_settings(TopicEdits), previous.load_current_settings(TopicNames)
        ),
    )


def _reapply_edits(context: StepContext, earlier: Result) -> StepOutput:
    """Return the `earlier` result, whose inputs differ only in `TopicEdits`, under the current edits."""
    from .algorithms.modelling import apply_topic_edits
    from .algorithms.topic_fit import TopicFit

    metadata = cast(TopicsMetadata, earlier.metadata)
    tables = apply_topic_edits(
        TopicFit.from_tables(earlier.read_table, metadata),
        earlier.read_table("assignments", ["fitted", "typicality"]).with_columns(pl.col("fitted").fill_null(0) - 1),
        earlier.read_table("stage_scores"),
        context[LABELLED_STEP].read_table("posts", ["counted"])["counted"],
        context.load_settings(TopicEdits),
    )
    return StepOutput(tables, earlier.metadata)


def _run_topics_step(context: StepContext) -> StepOutput:
    from .algorithms.modelling import run_topic_pipeline

    settings, stages = context.load_settings(TopicSettings), context.get(STAGES_STEP)
    settings_key = build_cache_key(
        "settings",
        context.step.compute_revision(),
        settings,
        [context.load_settings(settings_type) for settings_type in (StopWords, UserDictionary, RetainedWords)],
        stages.read_table("stages")["start"].to_list() if settings.per_stage and stages else None,
    )
    words_key = context[WORDS_STEP].key
    fit_key = build_cache_key(
        "fit", settings_key, words_key, context[LABELLED_STEP].key, stages.key if stages else None
    )
    if reusable_result := context.load_reusable_result(fit_key):
        return _reapply_edits(context, reusable_result)
    inputs, earlier = load_topic_inputs(context), _load_earlier_run(context, settings_key)
    edits, names = context.load_settings(TopicEdits), context.load_previous_results().load_current_settings(TopicNames)
    tables, metadata = run_topic_pipeline(
        replace(inputs, anchors=list_anchors(edits, names)), settings, edits, earlier, context.report_progress
    )
    keys = {"settings_key": settings_key, "words_key": words_key, "fit_key": fit_key}
    return StepOutput(tables, {**metadata, "fit_format": _FIT_FORMAT, **keys})


STEPS = (
    Step(
        TOPICS_STEP,
        _run_topics_step,
        version=23,
        assets=(
            "geo/units.csv",
            "words/*.txt",
            "topics/frames.toml",
            "topics/*.txt",
            "topics/*.parquet",
            "concerns/vectors.parquet",
        ),
        required_steps=(WORDS_STEP, LABELLED_STEP),
        optional_steps=(STAGES_STEP,),
        settings_types=(TopicSettings, TopicEdits, StopWords, UserDictionary, RetainedWords),
    ),
)
