"""Reading, preparing and caching the source files in groups, so that small files share the fixed costs."""

from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from ...engine.batches import get_batch_slices, get_text_sizes
from ...engine.step_context import StepContext
from ...storage import label_keys
from ...storage.event import SourceFile
from ...storage.results import Result, StepOutput
from ...storage.spool import Spool, attach_columns, collect_columns
from ...text.stored_masking import mask_stored_posts
from .archived_posts import read_archived_posts
from .exports import IMPORTED_SUFFIX, Export, read_exports
from .preparation import collect_account_names, prepare_posts
from .settings import ImportSettings

#: The import result's table of the source digests of each group, from which the next import finds its cached groups.
GROUPS_TABLE = "source_groups"
#: Removing a file, or changing its settings, repeats the work for up to this many bytes of other files.
_MAX_GROUP_BYTES = 32 * 2**20
#: Each batch compiles about a hundred regular expressions, which takes as long as preparing 15,000 posts.
_BATCH_ROW_COUNT, _BATCH_BYTES = 100_000, 24 * 2**20


def plan_groups(context: StepContext, settings: ImportSettings) -> list[list[SourceFile]]:
    """Split the sources into consecutive groups. A group of the previous import is retained, so it is not reread."""
    sources, previous_groups = context.list_sources(), _read_previous_groups(context)
    groups: list[list[SourceFile]] = []
    start = 0
    while start < len(sources):
        file_settings, end = settings.get_file_settings(sources[start].digest), start + 1
        previous_group = previous_groups.get(sources[start].digest, [])
        # A group that has lost a file is reread, but keeps new files out.
        is_new, byte_count = not previous_group, _get_size(sources[start])
        for source in sources[end:]:
            byte_count += _get_size(source)
            is_member = (
                source.digest not in previous_groups and byte_count <= _MAX_GROUP_BYTES
                if is_new
                else previous_groups.get(source.digest) is previous_group
            )
            if not is_member or settings.get_file_settings(source.digest) != file_settings:
                break
            end += 1
        groups.append(sources[start:end])
        start = end
    return groups


def _get_size(source: SourceFile) -> float:
    """The size of the file; infinite for one that must be read alone."""
    is_alone = source.name.endswith(IMPORTED_SUFFIX) or not source.path.is_file()
    return float("inf") if is_alone else source.path.stat().st_size


def _read_previous_groups(context: StepContext) -> dict[str, list[str]]:
    """The digests of the group of each source of the published import, by digest."""
    result = context.get_published_import()
    if result is None or not result.verify_table(GROUPS_TABLE):
        return {}
    return {digest: group for group in result.read_table(GROUPS_TABLE)["digests"].to_list() for digest in group}


def load_group(context: StepContext, sources: Sequence[SourceFile], settings: ImportSettings) -> Result:
    """Return the prepared `rows` of `sources`, from the cache if possible. `file` is an index into `sources`."""
    file_settings = settings.get_file_settings(sources[0].digest)
    key = ([(source.name, source.digest) for source in sources], file_settings)
    with Spool() as spool:
        return context.compute_cached("files", key, partial(_read_group, context, sources, file_settings, spool))


def _read_group(
    context: StepContext, sources: Sequence[SourceFile], settings: ImportSettings, spool: Spool
) -> StepOutput:
    rows: pl.DataFrame | Iterator[pl.DataFrame]
    files = [(source.digest, source.name) for source in sources]
    if sources[0].name.endswith(IMPORTED_SUFFIX):
        export = read_archived_posts(sources[0].path, sources[0].name)
        rows = mask_stored_posts(export.collect_rows())
        # The rows of an archive name their original files and rows, which need not be unique.
        positions = rows.select("file", source=pl.lit(sources[0].name), source_row=pl.int_range(pl.len()))
        rows = rows.with_columns(label_keys.compute_row_keys(positions, files))
    else:
        export = read_exports([(source.path, source.name) for source in sources], settings, spool)
        row_keys = label_keys.compute_row_keys(collect_columns(export.batches, "file", "source", "source_row"), files)
        rows = _prepare_batches(context, export, row_keys)
    return StepOutput({"rows": rows}, {"tables": export.tables, "repairs": export.repairs})


def _prepare_batches(context: StepContext, export: Export, row_keys: pl.Series) -> Iterator[pl.DataFrame]:
    names = collect_account_names(pl.concat(export.batches), context.workspace.secret)
    tables = (batch.collect() for batch in attach_columns(export.batches, row_keys.to_frame()))
    batches = (
        table[rows]
        for table in tables
        for rows in get_batch_slices(get_text_sizes(table), _BATCH_ROW_COUNT, _BATCH_BYTES)
    )
    row_count = 0
    for posts in context.map(partial(prepare_posts, names), batches, "threads"):
        context.report_progress(row_count := row_count + posts.height, len(row_keys))
        yield posts
