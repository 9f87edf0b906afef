"""The layout of a stored table as Parquet files, divided by columns (parts) and by rows (segments)."""

import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import polars as pl

from .spool import scan_batches

ROW_GROUP_SIZE = 20_000
#: Opening a Parquet file takes longer than querying a few thousand rows, so files up to this size are decoded once.
_MAX_CACHED_FILE_BYTES = 2**20
_MAX_CACHED_FILE_COUNT = 96


def _scan_paths(paths: list[Path]) -> pl.LazyFrame:
    return pl.scan_parquet(paths, glob=False, hive_partitioning=False)


@lru_cache(maxsize=_MAX_CACHED_FILE_COUNT)
def _load_small_file(path: Path, modified_ns: int, size: int) -> pl.DataFrame | None:
    """Return the rows of `path`, or None if it is not cacheable. `modified_ns` and `size` only key the cache."""
    scan = _scan_paths([path])
    # A retained categorical column would keep its process-wide category mapping alive for later events.
    if any(isinstance(dtype, pl.Categorical) for dtype in scan.collect_schema().dtypes()):
        return None
    rows = scan.head(ROW_GROUP_SIZE + 1).collect()
    return rows if rows.height <= ROW_GROUP_SIZE else None


@dataclass(frozen=True)
class TablePart:
    """A subset of a table's columns, stored in `file` relative to the store's root."""

    file: str
    columns: tuple[str, ...]
    #: The segments whose rows follow those of `file`.
    continuation_files: tuple[str, ...] = ()
    #: The columns whose value hashes are stored beside them.
    hashed_columns: tuple[str, ...] = ()

    def list_paths(self, root: Path) -> list[Path]:
        """Return the paths of the segments under `root`, in row order."""
        return [root / file for file in (self.file, *self.continuation_files)]

    def scan_files(self, root: Path) -> pl.LazyFrame:
        """Return all stored columns of the segments under `root`, including shadowed ones and hashes."""
        paths = self.list_paths(root)
        if len(paths) == 1 and (file_status := paths[0].stat()).st_size <= _MAX_CACHED_FILE_BYTES:
            rows = _load_small_file(paths[0], file_status.st_mtime_ns, file_status.st_size)
            if rows is not None:
                return rows.lazy()
        return _scan_paths(paths)

    def select_hash(self, column: str) -> pl.Expr:
        """Return an expression on `scan_files` for the hash of `column`, which reads the stored hash if any."""
        return (pl.col(_get_hash_column(column)) if column in self.hashed_columns else pl.col(column).hash()).alias(
            column
        )


@dataclass(frozen=True)
class SegmentedTable:
    """At least one range of rows, each stored as one file. A `Path` is a segment of an earlier result to copy."""

    segments: Iterable[pl.DataFrame | pl.LazyFrame | Path]
    #: The columns whose hashes are stored too, so that a cache lookup does not read their values.
    hashed_columns: tuple[str, ...] = ()


@dataclass(frozen=True)
class ColumnOverlay:
    """New `columns` for the rows of a stored table, which is not rewritten.

    They shadow stored columns of the same name.
    """

    base_parts: Sequence[TablePart]
    columns: pl.DataFrame | pl.LazyFrame | SegmentedTable


#: An iterator yields at least one batch of rows, and only a few batches are in memory at once.
OutputTable = pl.DataFrame | pl.LazyFrame | ColumnOverlay | SegmentedTable | Iterator[pl.DataFrame]


def _get_hash_column(column: str) -> str:
    return f"_{column}_hash"


def restrict_parts(parts: Iterable[TablePart], columns: Collection[str]) -> list[TablePart]:
    """Return the `parts` that have any of `columns`, restricted to those columns."""
    return [
        replace(part, columns=retained_columns)
        for part in parts
        if (retained_columns := tuple(column for column in part.columns if column in columns))
    ]


def _write_file(rows: pl.LazyFrame, path: Path) -> None:
    rows.sink_parquet(path, compression="lz4", row_group_size=ROW_GROUP_SIZE)


def _write_segments(table: SegmentedTable, directory: Path, key: str, name: str) -> TablePart:
    hashes = {_get_hash_column(column): pl.col(column).hash() for column in table.hashed_columns}
    file_names: list[str] = []
    for segment in table.segments:
        file_names.append(f"{name}.{len(file_names)}.parquet" if file_names else f"{name}.parquet")
        if isinstance(segment, Path):
            shutil.copyfile(segment, directory / file_names[-1])
        else:
            _write_file(segment.lazy().with_columns(**hashes), directory / file_names[-1])
    schema = pl.scan_parquet(directory / file_names[0], glob=False, hive_partitioning=False).collect_schema()
    first_file, *other_files = (f"{key}/{file_name}" for file_name in file_names)
    columns = tuple(column for column in schema if column not in hashes)
    return TablePart(first_file, columns, tuple(other_files), table.hashed_columns)


def write_table(table: OutputTable, directory: Path, key: str, name: str) -> list[TablePart]:
    """Write the table `name` into `directory`, which will be renamed to `key`, and return its parts."""
    if isinstance(table, SegmentedTable):
        return [_write_segments(table, directory, key, name)]
    if isinstance(table, ColumnOverlay):
        [new_part] = write_table(table.columns, directory, key, name)
        base_columns = {column for part in table.base_parts for column in part.columns}
        return [*restrict_parts(table.base_parts, base_columns - set(new_part.columns)), new_part]
    with ExitStack() as stack:
        rows = stack.enter_context(scan_batches(table)) if isinstance(table, Iterator) else table.lazy()
        _write_file(rows, directory / f"{name}.parquet")
    return [TablePart(f"{key}/{name}.parquet", tuple(rows.collect_schema()))]
