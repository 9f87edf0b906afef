"""Intermediate tables that stay in memory up to a limit, and go to temporary files beyond it."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from itertools import chain, islice
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from ..core.schema import COMPACT_STRINGS
from .staging import create_staging_directory

MAX_MEMORY_BYTES = 192 * 2**20
#: Polars keeps a view of this size for every string cell, which `estimated_size` omits.
_STRING_VIEW_BYTES = 16
#: A selection sparser than this is filtered while scanning, and its strings are copied out of the scanned buffers.
_MAX_DENSE_READ_RATIO = 2


def _estimate_memory_size(table: pl.DataFrame) -> int:
    return int(table.estimated_size()) + _STRING_VIEW_BYTES * table.height * table.dtypes.count(pl.String())


class Spool(ExitStack):
    """Stores tables until it is closed. Its files are in the workspace, since the tables may be unmasked."""

    def __init__(self) -> None:
        super().__init__()
        self._byte_count = self._file_count = 0
        self._directory: Path | None = None

    def store_table(self, table: pl.DataFrame) -> pl.LazyFrame:
        """Return a scan of `table`, which is on disk once the stored tables exceed `MAX_MEMORY_BYTES`."""
        self._byte_count += _estimate_memory_size(table)
        if self._byte_count <= MAX_MEMORY_BYTES:
            return table.lazy()
        self._directory = self._directory or self.enter_context(create_staging_directory())
        self._file_count += 1
        path = self._directory / f"{self._file_count}.arrow"
        table.write_ipc(path, compression="lz4")
        return pl.scan_ipc(path, glob=False, hive_partitioning=False)


def combine_batches(batches: Iterable[pl.DataFrame], min_bytes: int) -> Iterator[pl.DataFrame]:
    """Concatenate consecutive `batches` until each result but the last has `min_bytes`."""
    pending_batches, byte_count = [], 0
    for batch in batches:
        pending_batches.append(batch)
        if (byte_count := byte_count + _estimate_memory_size(batch)) >= min_bytes:
            yield pl.concat(pending_batches, how="diagonal")
            pending_batches, byte_count = [], 0
    if pending_batches:
        yield pl.concat(pending_batches, how="diagonal")


def prefetch_batches(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Yield `batches`, computing the next one in a second thread while the caller processes the current one."""
    context = copy_context()

    def fetch_batch() -> pl.DataFrame | None:
        return context.run(lambda: next(batches, None))

    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(fetch_batch)
        while (batch := future.result()) is not None:
            future = executor.submit(fetch_batch)
            yield batch


def collect_columns(batches: Sequence[pl.LazyFrame], *columns: pl.Expr | str) -> pl.DataFrame:
    """Evaluate the row-wise `columns` on one batch at a time, and concatenate the results."""
    return pl.concat([batch.select(columns).collect() for batch in batches])


def attach_columns(batches: Sequence[pl.LazyFrame], columns: pl.DataFrame) -> list[pl.LazyFrame]:
    """Add to each of `batches` its slice of `columns`, which has the rows of all of them."""
    extended_batches, offset = [], 0
    for batch in batches:
        row_count = batch.select(pl.len()).collect().item()
        extended_batches.append(batch.with_columns(columns.slice(offset, row_count).get_columns()))
        offset += row_count
    return extended_batches


def iter_masked_rows(
    batches: Sequence[pl.LazyFrame], mask: pl.Series, columns: Sequence[str] | None = None
) -> Iterator[pl.DataFrame]:
    """Yield the rows of each of `batches` that `mask` selects, if any, with their index in `mask` as `order`.

    Only the range from a batch's first selected row to its last is read, and only `columns` if given.
    """
    offset = 0
    for batch in batches:
        row_count = batch.select(pl.len()).collect().item()
        indices = mask.slice(offset, row_count).arg_true()
        if len(indices):
            length = indices[-1] + 1 - indices[0]
            rows = batch.slice(indices[0], length).with_row_index("order", offset + indices[0])
            rows = rows if columns is None else rows.select("order", *columns)
            if len(indices) * _MAX_DENSE_READ_RATIO < length:
                rows = rows.filter(pl.col("order").is_in((indices + offset).implode()))
                yield rows.with_columns(COMPACT_STRINGS).collect(engine="streaming")
            else:
                yield rows.collect().filter(mask.slice(offset + indices[0], length))
        offset += row_count


@contextmanager
def scan_batches(batches: Iterator[pl.DataFrame]) -> Iterator[pl.LazyFrame]:
    """Yield a frame that streams the non-empty iterator `batches` once, into a sink. It supports no other query."""
    first_batches = list(islice(batches, 2))
    if len(first_batches) == 1:
        yield first_batches[0].lazy()
        return
    errors: list[BaseException] = []

    def iter_batches(*_: object) -> Iterator[pl.DataFrame]:
        # Polars would replace the exception's type, so the stream ends and it is raised again after the sink.
        try:
            yield from chain(first_batches, batches)
        except GeneratorExit:
            raise
        except BaseException as error:
            errors.append(error)

    yield register_io_source(iter_batches, schema=first_batches[0].schema)
    if errors:
        raise errors[0]
