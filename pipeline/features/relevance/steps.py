"""The `relevance` step, which assigns each post's `exclusion_reason`."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from ...engine.step import Step
from ...engine.step_context import StepContext
from ...posts.schema import CLASSIFY_STEP, COPIES_STEP, RELEVANCE_STEP, RelevanceMetadata
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import StepOutput
from ...text.relevance import is_relevant
from ...text.settings import RelevanceSettings
from .schema import LABEL_ORIGIN, OFF_TOPIC
from .settings import ExclusionSettings

if TYPE_CHECKING:
    from .algorithms.event_model import EventModel
    from .algorithms.post_texts import PostTexts
    from .algorithms.segments import Segment


def _load_input_posts(context: StepContext) -> pl.DataFrame:
    """Return the posts with the columns that `assign_exclusion_reasons` reads, except for the texts."""
    word_list_match = is_relevant(context.load_settings(RelevanceSettings)).alias("matches_word_lists")
    imported_posts = context[IMPORT_STEP].scan_table("posts")
    tables = (
        imported_posts.select("row", "id", "time", "parent", "is_comment", "account_type").collect(),
        imported_posts.select(word_list_match).collect(engine="streaming"),
        context[CLASSIFY_STEP].read_table("scores", ["kind"]),
        context[COPIES_STEP].read_table("copies", ["copy_group"]),
    )
    return pl.concat(tables, how="horizontal")


def _get_post_texts(context: StepContext) -> "PostTexts":
    from .algorithms.ngrams import TEXT_COLUMNS
    from .algorithms.post_texts import PostTexts

    return PostTexts(
        partial(context[IMPORT_STEP].read_rows, "posts", columns=TEXT_COLUMNS),
        partial(context.iter_chunks, context[IMPORT_STEP].scan_table("posts"), *TEXT_COLUMNS),
    )


def _score_segment_cached(context: StepContext, segment: "Segment") -> pl.DataFrame:
    """Return the text scores of `segment`, computing only those that are not cached for its event model."""
    from .algorithms.ngrams import TEXT_COLUMNS
    from .algorithms.scoring import BATCH_SIZE, build_batch_scorer
    from .algorithms.weights import load_weights

    scorer, key = build_batch_scorer(segment.event, load_weights()), segment.event.compute_digest()
    rows = slice(segment.offset, segment.offset + segment.length)
    return context.map_stored_posts(context[IMPORT_STEP], TEXT_COLUMNS, scorer, key, batch_size=BATCH_SIZE, rows=rows)


def _fit_event_cached(context: StepContext, rows: pl.Series) -> "EventModel":
    """Return the event model of the posts at `rows`. That of a large export's prefix is unchanged by an append."""
    from .algorithms.event_model import EventModel
    from .algorithms.exclusion import fit_rows
    from .algorithms.ngrams import TEXT_COLUMNS
    from .algorithms.weights import load_weights

    def fit_model() -> StepOutput:
        event = fit_rows(_get_post_texts(context), load_weights(), rows)
        periods = pl.DataFrame({"start_row": event.period_start_rows, "coverage": event.relative_coverages})
        return StepOutput(
            {"weights": pl.from_numpy(event.ngram_weights, orient="row"), "periods": periods},
            {"keywords": event.keywords},
        )

    hashes = context[IMPORT_STEP].scan_hashes("posts", TEXT_COLUMNS).select(pl.struct(pl.all()).hash())
    key = rows.to_list(), hashes.collect(engine="streaming").to_series().gather(rows).to_list()
    result = context.compute_cached("event", key, fit_model)
    start_rows, coverages = (column.to_numpy() for column in result.read_table("periods"))
    return EventModel(
        result.metadata["keywords"], result.read_table("weights").to_numpy(order="c"), start_rows, coverages
    )


def _run_relevance_step(context: StepContext) -> StepOutput:
    from .algorithms.exclusion import assign_exclusion_reasons
    from .algorithms.segments import MIN_PREFIX_SIZE
    from .algorithms.weights import load_weights

    posts = _load_input_posts(context)
    labels = (
        posts.select("row", "id")
        .join(context.read_labels(LABEL_ORIGIN), on="id", maintain_order="left")
        .select("row", is_off_topic=pl.col("value") == OFF_TOPIC)
    )
    restored_reasons = context.load_settings(ExclusionSettings).restored_reasons
    exclusions = assign_exclusion_reasons(
        posts,
        load_weights(),
        labels,
        restored_reasons,
        partial(context.map, executor_type="threads"),
        score=partial(_score_segment_cached, context),
        fit=partial(_fit_event_cached, context) if posts.height >= MIN_PREFIX_SIZE else None,
        texts=_get_post_texts(context),
    )
    table = exclusions.table
    metadata = RelevanceMetadata(
        irrelevant=int((table["exclusion_reason"] == "word_list").sum()),
        keywords=exclusions.keywords,
        lacks_event=exclusions.lacks_event,
    )
    tables = {"relevance": table.drop("off_topic_logit"), "logits": table.select("off_topic_logit")}
    return StepOutput(tables, metadata)


STEPS = (
    Step(
        RELEVANCE_STEP,
        _run_relevance_step,
        version=8,
        assets=(
            "relevance/weights.safetensors",
            "relevance/cues.toml",
            "concerns/token_vectors.parquet",
            "geo/foreign_places.txt",
            "geo/units.csv",
            "words/*.txt",
        ),
        required_steps=(IMPORT_STEP, CLASSIFY_STEP, COPIES_STEP),
        settings_types=(RelevanceSettings, ExclusionSettings),
        label_origins=(LABEL_ORIGIN,),
    ),
)
