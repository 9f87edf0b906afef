"""Reading whole exports: every table in them that holds posts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import polars as pl

from ...core.errors import UserError
from ...core.i18n import Message
from ...storage.readers import limits
from ...storage.readers.column_aliases import detect_layout_name
from ...storage.readers.sheets import Sheet, concat_sheets
from ...storage.readers.tables import open_sheets
from ...storage.spool import Spool
from .field_columns import iter_field_batches
from .layouts import require_fields, resolve_column_mapping
from .rows import parse_table_rows
from .settings import ImportSettings

#: Consecutive small tables with the same columns are parsed together, up to this many rows.
_MAX_COMBINED_ROW_COUNT = 100_000
#: A source with this ending is the `posts` table of an earlier import, as an exported event carries it.
IMPORTED_SUFFIX = ".imported.parquet"


@dataclass(frozen=True)
class TableSummary:
    """The layout, column mapping and row count of one table of an export."""

    name: str
    layout: str | None
    mapping: dict[str, str]
    rows: int
    #: Why the table holds no posts, such as a sheet of accounts beside the sheet of posts.
    left_out: Message | None = None


@dataclass(frozen=True)
class Export:
    """The rows of export files, with a summary per table and the number of repairs by type."""

    #: The `file` column is the index of each row's file.
    batches: list[pl.LazyFrame]
    tables: list[TableSummary]
    repairs: dict[str, int]

    def collect_rows(self) -> pl.DataFrame:
        """Return all rows in one table."""
        return pl.concat(self.batches).collect()


@dataclass(frozen=True)
class _MappedSheet:
    sheet: Sheet
    mapping: dict[str, str]
    file_index: int
    #: The index of its `TableSummary`.
    table_index: int

    def get_layout(self) -> object:
        """Sheets with equal layouts can be concatenated."""
        return self.sheet.first.columns, self.sheet.positional, self.mapping


def read_exports(files: Sequence[tuple[Path, str]], settings: ImportSettings, spool: Spool) -> Export:
    """Read every table of posts in `files`, which are paths and names. Raise `UserError` if one contains no post.

    A file's rows are the same whichever files are read with it.
    """
    tables: list[TableSummary] = []
    batches: list[pl.LazyFrame] = []
    repairs: Counter[str] = Counter()
    row_count_by_file: Counter[int] = Counter()
    files_with_posts: set[int] = set()
    for group in _group_sheets(_map_sheets(files, settings, tables)):
        sheets, mapping = [member.sheet for member in group], group[0].mapping
        cells = iter_field_batches(concat_sheets(sheets) if len(sheets) > 1 else sheets[0], mapping)
        rows = parse_table_rows([sheet.name for sheet in sheets], cells, mapping, settings, spool)
        repairs.update(rows.repairs)
        is_post = pl.col("skip").is_null() & ((pl.col("text") != "") | pl.col("quoted").is_not_null())
        counts = pl.concat(rows.batches).group_by("table").agg(pl.len(), is_post.any()).collect(engine="streaming")
        for table, row_count, has_posts in counts.rows():
            member = group[table]
            tables[member.table_index] = replace(tables[member.table_index], rows=row_count)
            row_count_by_file[member.file_index] += row_count
            limits.check_row_count(files[member.file_index][1], row_count_by_file[member.file_index])
            files_with_posts.update([member.file_index] if has_posts else [])
        file_indices = pl.lit(pl.Series([member.file_index for member in group], dtype=pl.UInt32))
        batches += [
            batch.with_columns(file=file_indices.gather(pl.col("table"))).drop("table") for batch in rows.batches
        ]
    for file_index, (_, file_name) in enumerate(files):
        if file_index not in files_with_posts:
            require_posts(file_name, pl.concat(batches).filter(pl.col("file") == file_index).collect())
    return Export(batches, tables, dict(+repairs))


def _map_sheets(
    files: Sequence[tuple[Path, str]], settings: ImportSettings, tables: list[TableSummary]
) -> Iterator[_MappedSheet]:
    """Yield the sheets that have the columns of posts, and append a summary of every sheet to `tables`."""
    for file_index, (path, file_name) in enumerate(files):
        errors, has_mapped_sheet = [], False
        for sheet in open_sheets(path, file_name):
            mapping = resolve_column_mapping(sheet, settings.mappings)
            tables.append(TableSummary(sheet.name, detect_layout_name(sheet.first.columns), mapping, 0))
            try:
                if sheet.first.is_empty():
                    raise UserError("ingest.error.no_rows", file=sheet.name)
                require_fields(sheet, mapping, "text", "time")
            except UserError as error:
                errors.append(error)
                tables[-1] = replace(tables[-1], left_out=error.message)
                continue
            has_mapped_sheet = True
            yield _MappedSheet(sheet, mapping, file_index, len(tables) - 1)
        if not has_mapped_sheet:
            raise errors[0]


def _group_sheets(sheets: Iterator[_MappedSheet]) -> Iterator[list[_MappedSheet]]:
    """Yield runs of one-batch sheets with the same layout. A longer sheet comes alone, while its file is still open."""
    group: list[_MappedSheet] = []
    row_count = 0
    for member in sheets:
        second_batch = next(member.sheet.rest, None)
        row_count += member.sheet.first.height
        if group and (
            second_batch is not None
            or row_count > _MAX_COMBINED_ROW_COUNT
            or member.get_layout() != group[0].get_layout()
        ):
            yield group
            group, row_count = [], member.sheet.first.height
        if second_batch is None:
            group.append(member)
        else:
            yield [replace(member, sheet=replace(member.sheet, rest=chain([second_batch], member.sheet.rest)))]
    if group:
        yield group


def require_posts(file_name: str, rows: pl.DataFrame) -> None:
    """Raise a `UserError` that names the most frequent cause if `rows` contains no importable post."""
    if rows.is_empty():
        raise UserError("ingest.error.no_rows", file=file_name)
    if rows.select(((pl.col("text") == "") & pl.col("quoted").is_null()).all()).item() and rows["skip"].has_nulls():
        raise UserError("ingest.error.all_no_text", file=file_name, row=rows["source_row"][0])
    if not rows["skip"].has_nulls():
        reason = rows["skip"].value_counts().sort("count", "skip")["skip"][-1]
        source, row, time = rows.filter(pl.col("skip") == reason).select("source", "source_row", "written_time").row(0)
        key = reason if reason in ("bad_time", "no_time", "garbled", "unreadable") else "no_text"
        raise UserError(f"ingest.error.all_{key}", file=source, row=row, value=(time or "")[:40])
