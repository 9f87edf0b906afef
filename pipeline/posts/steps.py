"""The `labelled` and `posts` steps, which join the per-post results into one table."""

from pathlib import Path

import polars as pl

from ..core.schema import EXCLUSION_REASON_DTYPE
from ..engine.step import Step, build_cache_key
from ..engine.step_context import StepContext
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import Result, StepId, StepOutput
from ..storage.table_files import ROW_GROUP_SIZE, ColumnOverlay, SegmentedTable
from . import assembly
from .schema import (
    CLASSIFY_STEP,
    COPIES_STEP,
    LABELLED_STEP,
    PLACE_STEP,
    POSTS_STEP,
    RELEVANCE_STEP,
    STAGES_STEP,
    TOPICS_STEP,
    WINDOW_STEP,
)

_PER_POST_TABLES: dict[StepId, str] = {
    CLASSIFY_STEP: "scores",
    PLACE_STEP: "places",
    COPIES_STEP: "copies",
    RELEVANCE_STEP: "relevance",
}
#: A correction rewrites only the segment of this many rows that contains its post.
_SEGMENT_ROW_COUNT = 5 * ROW_GROUP_SIZE


def _split_corrections(context: StepContext) -> list[pl.DataFrame]:
    """Return the corrections of the posts of each segment."""
    corrections, import_result = context.read_labels(), context[IMPORT_STEP]
    posts = import_result.scan_table("posts", ["id", "row"]).filter(pl.col("id").is_in(corrections["id"].implode()))
    corrections = corrections.join(posts.collect(engine="streaming"), on="id", maintain_order="left")
    return [
        corrections.filter(pl.col("row").is_between(offset, offset + _SEGMENT_ROW_COUNT, "left")).drop("row")
        for offset in range(0, import_result.metadata["posts"], _SEGMENT_ROW_COUNT)
    ]


def _scan_labelled_segment(context: StepContext, segment_index: int, corrections: pl.DataFrame) -> pl.LazyFrame:
    tables = [
        context[IMPORT_STEP].scan_table("posts", ["id"]),
        context[WINDOW_STEP].scan_table("window", ["in_window"]),
        *(context[step].scan_table(name) for step, name in _PER_POST_TABLES.items()),
    ]
    slices = [table.slice(segment_index * _SEGMENT_ROW_COUNT, _SEGMENT_ROW_COUNT) for table in tables]
    posts = pl.concat(slices, how="horizontal").with_columns(
        exclusion_reason=pl.when("in_window")
        .then("exclusion_reason")
        .otherwise(pl.lit("outside_window", EXCLUSION_REASON_DTYPE))
    )
    return assembly.apply_corrections(posts, corrections).drop("id", "in_window")


def _list_segment_paths(result: Result) -> list[Path]:
    """Return the files of the columns that `result` adds to the table `posts`."""
    return result.get_table_parts("posts")[-1].list_paths(result.root)


def _run_labelled_step(context: StepContext) -> StepOutput:
    input_keys = [context[step].key for step in context.step.required_steps]
    fit_key = build_cache_key("inputs", context.step.compute_revision(), input_keys)
    corrections_by_segment = _split_corrections(context)
    digests = [
        build_cache_key("segment", index, corrections.rows())
        for index, corrections in enumerate(corrections_by_segment)
    ]
    path_by_digest: dict[str, Path] = {}
    if previous := context.load_reusable_result(fit_key):
        path_by_digest.update(zip(previous.metadata["segment_digests"], _list_segment_paths(previous), strict=True))
    segments = SegmentedTable(
        path_by_digest.get(digest) or _scan_labelled_segment(context, index, corrections_by_segment[index])
        for index, digest in enumerate(digests)
    )
    return StepOutput(
        {"posts": ColumnOverlay(context[IMPORT_STEP].get_table_parts("posts"), segments)},
        {"fit_key": fit_key, "segment_digests": digests},
    )


def _run_posts_step(context: StepContext) -> StepOutput:
    stages, topics = context.get(STAGES_STEP), context.get(TOPICS_STEP)
    columns = assembly.assign_stages_and_topics(
        context[LABELLED_STEP].read_table("posts", ["time"])["time"],
        stages.read_table("stages") if stages else None,
        topics.read_table("assignments", ["topic"])["topic"] if topics else None,
    )
    return StepOutput({"posts": ColumnOverlay(context[LABELLED_STEP].get_table_parts("posts"), columns)})


STEPS = (
    Step(
        LABELLED_STEP,
        _run_labelled_step,
        assets=("geo/units.csv",),
        required_steps=(IMPORT_STEP, WINDOW_STEP, *_PER_POST_TABLES),
        label_origins=("correction",),
    ),
    Step(POSTS_STEP, _run_posts_step, required_steps=(LABELLED_STEP,), optional_steps=(STAGES_STEP, TOPICS_STEP)),
)
