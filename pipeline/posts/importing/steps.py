"""The step `import`: each export read and prepared once, then all merged."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from typing import cast

import polars as pl

from ...core.errors import UserError
from ...engine.step import Step, build_cache_key
from ...engine.step_context import StepContext
from ...storage import label_keys
from ...storage.event import SourceFile
from ...storage.import_schema import IMPORT_STEP, ImportMetadata
from ...storage.results import Result, StepOutput
from ...storage.spool import Spool
from ...storage.table_files import ROW_GROUP_SIZE, OutputTable, SegmentedTable
from ..text_origin import classify_text_origins
from .settings import ImportSettings

_BATCH_ROW_COUNT = 12 * ROW_GROUP_SIZE
_HASHED_COLUMNS = ("text", "own_text", "relayed", "quoted")
#: The `digest` of each segment of the table `posts`, and the `revision` of the code that wrote it.
_SEGMENTS_TABLE = "segments"


def _scan_group(group: Result, first_file_index: int) -> dict[str, pl.LazyFrame]:
    """Return the cached rows of `group` in batches by unique key, with `file` as an index into all sources."""
    rows = group.scan_table("rows")
    return {
        f"{group.key}/{offset}": rows.slice(offset, _BATCH_ROW_COUNT).with_columns(pl.col("file") + first_file_index)
        for offset in range(0, rows.select(pl.len()).collect().item(), _BATCH_ROW_COUNT)
    }


def _describe_rows(sources: Sequence[SourceFile], rows: pl.LazyFrame) -> pl.LazyFrame:
    """Return the columns that `StepContext.register_rows` requires."""
    is_archived = "label_key" in rows.collect_schema()
    # The `source` column is matched against format 1 results, which cite files of one name without a number.
    stored_name = pl.col("source")
    if not is_archived and any(source.duplicate_name for source in sources):
        names = pl.DataFrame(
            [(source.name, source.duplicate_name) for source in sources],
            dict.fromkeys(("name", "stored"), pl.String),
            orient="row",
        )
        name, duplicate_name = (pl.lit(column).gather(pl.col("file")) for column in names)
        stored_name = pl.coalesce(duplicate_name + stored_name.str.strip_prefix(name), stored_name)
    return rows.select(
        "source_row",
        "is_comment",
        "time",
        "row_key",
        source=stored_name,
        id="post_id",
        inherited_key=pl.coalesce("label_key", "id") if is_archived else pl.lit(None, pl.String),
    )


def _find_stored_segments(result: Result | None, revision: str) -> dict[str, Path]:
    """Return the intact segment files of the import `result` that `revision` wrote, by digest."""
    if result is None or not result.verify_table(_SEGMENTS_TABLE):
        return {}
    paths = result.get_table_parts("posts")[0].list_paths(result.root)
    return {
        digest: path
        for (digest, stored_revision), path in zip(result.read_table(_SEGMENTS_TABLE).rows(), paths, strict=True)
        if stored_revision == revision and result.verify_file(path.name)
    }


def _iter_segments(
    segments: Iterator[pl.DataFrame | str], path_by_digest: Mapping[str, Path], resources: ExitStack
) -> Iterator[pl.DataFrame | Path]:
    """Yield each new segment with `text_origin` and the path of each stored one, then close `resources`."""
    with resources:
        for posts in segments:
            yield path_by_digest[posts] if isinstance(posts, str) else posts.with_columns(classify_text_origins(posts))


def _run_import_step(context: StepContext) -> StepOutput:
    from ..coverage import detect_coverage
    from .merging import merge_batches
    from .source_groups import GROUPS_TABLE, load_group, plan_groups

    settings, sources = context.load_settings(ImportSettings), context.list_sources()
    if not sources:
        raise UserError("ingest.error.no_files")
    source_groups = plan_groups(context, settings)
    groups = [load_group(context, group_sources, settings) for group_sources in source_groups]
    file_offsets = accumulate(map(len, source_groups), initial=0)
    batch_by_key = {
        key: batch
        for group, offset in zip(groups, file_offsets, strict=False)
        for key, batch in _scan_group(group, offset).items()
    }
    revision = build_cache_key("segments", context.step.compute_revision(), context.workspace.secret, pl.__version__)
    path_by_digest = _find_stored_segments(context.get_published_import(), revision)
    with ExitStack() as stack:
        merged = merge_batches(
            list(batch_by_key.values()), list(batch_by_key), stack.enter_context(Spool()), path_by_digest
        )
        keys = context.register_rows([_describe_rows(sources, batch) for batch in merged.identified_batches])
        segments = _iter_segments(merged.posts, path_by_digest, stack.pop_all())
    times, skipped = merged.times, merged.skipped
    time_coverage, clock_count = detect_coverage(times["time"], times["has_clock"]), int(times["has_clock"].sum())
    tables = [table for group in groups for table in group.metadata["tables"]]
    metadata: ImportMetadata = {
        "rows_read": sum(table["rows"] for table in tables),
        "posts": times.height,
        "skipped": dict(skipped["reason"].value_counts().sort("count", "reason", descending=True).rows()),
        "tables": tables,
        "source_digests": [source.digest for source in sources],
        "repairs": sum((Counter(group.metadata["repairs"]) for group in groups), Counter()),
        "first": times["time"][0].isoformat(),
        "last": times["time"][-1].isoformat(),
        "has_clock": clock_count * 2 > times.height,
        "without_clock": times.height - clock_count,
        "covered_until": time_coverage.until.isoformat(),
        "last_hour_cut": time_coverage.last_hour_cut,
        "truncated_share": cast(float, times["truncated"].mean()),
    }
    output_tables: dict[str, OutputTable] = {
        "posts": SegmentedTable(segments, _HASHED_COLUMNS),
        _SEGMENTS_TABLE: pl.DataFrame({"digest": merged.segment_digests, "revision": revision}),
        "skipped": skipped,
        "gaps": time_coverage.gaps,
        label_keys.LABEL_KEYS_TABLE: keys,
        GROUPS_TABLE: pl.DataFrame({"digests": [[source.digest for source in group] for group in source_groups]}),
    }
    return StepOutput(output_tables, metadata)


STEPS = (
    Step(
        IMPORT_STEP,
        _run_import_step,
        assets=(
            "ingest/*",
            "privacy/*.parquet",
            "privacy/*.toml",
            "voices/institutions.toml",
            "geo/units.csv",
            "geo/gazetteer.parquet",
        ),
        version=11,
        settings_types=(ImportSettings,),
        reads_sources=True,
    ),
)
