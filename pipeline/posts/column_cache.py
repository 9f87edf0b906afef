"""An in-memory cache of the post columns that filters and pages read, which saves decompressing them per query.

Only the web server fills it. A column is keyed by its files, so a correction keeps those that it does not rewrite.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from ..core.schema import COMPACT_STRINGS
from ..storage.results import Result
from ..storage.table_files import TablePart

#: In order of priority, for a table that exceeds the size limit.
CACHED_COLUMNS = (
    *("row", "counted", "time", "has_clock", "stage", "kind", "polarity", "sentiment", "account_type", "text_origin"),
    *("place", "county", "topic", "emotion", "opinion", "is_repost", "is_comment", "copy_group", "copies", "author"),
    *("reposts", "comments", "likes", "text"),
)
_SIZE_SAMPLE_ROW_COUNT = 2000
#: Per value, and not included in Polars's `estimated_size`.
_STRING_VIEW_BYTES = 16

#: The columns by the root of their event's result store, the least recently loaded event first. Loading rebinds this
#: name and mutates nothing, so readers need no lock.
_columns_by_root: dict[Path, dict[TablePart, pl.Series]] = {}


def _list_column_parts(result: Result, columns: Sequence[str] | None) -> dict[str, TablePart]:
    """Return a single-column part for each of `columns` of the post table; for all columns if it is None."""
    parts = result.get_table_parts("posts", columns)
    return {column: replace(part, columns=(column,)) for part in parts for column in part.columns}


def _estimate_bytes(values: pl.Series) -> float:
    return values.estimated_size() + _STRING_VIEW_BYTES * len(values) * (values.dtype == pl.String)


def load_columns(result: Result, max_bytes: int) -> None:
    """Cache the `CACHED_COLUMNS` of the post table of `result`, evicting other events to stay within `max_bytes`."""
    global _columns_by_root
    parts = _list_column_parts(result, CACHED_COLUMNS)
    row_count = result.scan_table("posts", ["row"]).select(pl.len()).collect().item()
    sample = result.scan_table("posts", list(parts)).head(_SIZE_SAMPLE_ROW_COUNT).collect()
    remaining_bytes, selected_parts = float(max_bytes), []
    for column in filter(parts.__contains__, CACHED_COLUMNS):
        column_bytes = _estimate_bytes(sample[column]) * row_count / max(1, sample.height)
        if column_bytes <= remaining_bytes:
            remaining_bytes -= column_bytes
            selected_parts.append(parts[column])
    other_events: dict[Path, dict[TablePart, pl.Series]] = {}
    for root, columns in reversed(_columns_by_root.items()):
        if root != result.root and (event_bytes := sum(map(_estimate_bytes, columns.values()))) <= remaining_bytes:
            remaining_bytes -= event_bytes
            other_events = {root: columns} | other_events
    columns = {part: values for part, values in _columns_by_root.get(result.root, {}).items() if part in selected_parts}
    _columns_by_root = other_events | {result.root: columns}
    for part in selected_parts:
        if part not in columns:
            columns = columns | {part: result.read_table("posts", part.columns).to_series().rechunk()}
            _columns_by_root = other_events | {result.root: columns}


def _get_cached_columns(result: Result, columns: Sequence[str] | None) -> tuple[pl.DataFrame, list[str], list[str]]:
    """Return the cached ones of `columns`, the names of the others, and all names in order."""
    cached_columns, parts = _columns_by_root.get(result.root, {}), _list_column_parts(result, columns)
    table = pl.DataFrame([cached_columns[part] for part in parts.values() if part in cached_columns])
    return table, [column for column, part in parts.items() if part not in cached_columns], list(columns or parts)


def scan_column(root: Path, part: TablePart) -> pl.LazyFrame:
    """Return the single column of `part` under `root`, from memory if it is cached."""
    values = _columns_by_root.get(root, {}).get(part)
    return part.scan_files(root).select(part.columns) if values is None else values.to_frame().lazy()


@lru_cache(maxsize=32)
def _load_schema(result: Result) -> pl.Schema:
    return result.scan_table("posts").collect_schema()


def _scan_columns(result: Result, columns: Sequence[str] | None, row_mask: pl.Series | None) -> pl.LazyFrame:
    table, stored_columns, all_columns = _get_cached_columns(result, columns)
    scans = [table.lazy()] if table.width else []
    scans += [result.scan_table("posts", stored_columns)] if stored_columns else []
    if row_mask is None:
        return pl.concat(scans, how="horizontal").select(all_columns)
    return pl.concat([*scans, row_mask.to_frame().lazy()], how="horizontal").filter(row_mask.name).select(all_columns)


def scan_posts(result: Result, row_mask: pl.Series | None = None) -> pl.LazyFrame:
    """Return the post table of `result` lazily, restricted to the rows where `row_mask`, if given, is true."""
    if not _columns_by_root.get(result.root):
        return _scan_columns(result, None, row_mask)

    # A horizontal concatenation opens the files of every input, even if the query reads none of their columns.
    def read_columns(
        columns: list[str] | None, predicate: pl.Expr | None, row_limit: int | None, _batch_size: int | None
    ) -> Iterator[pl.DataFrame]:
        posts = _scan_columns(result, ["row"] if columns == [] else columns, row_mask)
        posts = posts if row_limit is None else posts.head(row_limit)
        yield (posts if predicate is None else posts.filter(predicate)).collect()

    return register_io_source(read_columns, schema=_load_schema(result))


def read_post_rows(result: Result, rows: Sequence[int], columns: Sequence[str] | None = None) -> pl.DataFrame:
    """Return `result.read_rows("posts", rows, columns)`, with cached columns read from memory."""
    table, stored_columns, all_columns = _get_cached_columns(result, columns)
    if not table.width:
        return result.read_rows("posts", rows, columns)
    table = table[pl.Series(rows, dtype=pl.get_index_type())].with_columns(COMPACT_STRINGS)
    return table.hstack(result.read_rows("posts", rows, stored_columns) if stored_columns else []).select(all_columns)
