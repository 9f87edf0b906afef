"""Per-post results, stored batch by batch under the hash of each post's input.

An append, or a run that resumes, computes only the inputs that no stored batch holds.
"""

import uuid
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ..storage import files
from .pool import ExecutorPool, ExecutorType

BatchFunction = Callable[[pl.DataFrame], pl.DataFrame]
#: Called with an offset and a length. Returns that range of the input rows.
InputLoader = Callable[[int, int], pl.DataFrame]
_KEY_COLUMN = "_key"
_MAX_READ_RATIO = 2
#: Text operations need 10 to 30 times their input, so a batch of long posts is cut by size as well as by rows.
MAX_BATCH_BYTES = 5 * 2**20


def get_text_sizes(table: pl.DataFrame) -> np.ndarray:
    """Return the byte length of each row's longest string cell."""
    sizes = np.zeros(table.height, np.int64)
    for column in table.select(pl.col(pl.String)):
        np.maximum(sizes, column.str.len_bytes().fill_null(0).to_numpy(), out=sizes)
    return sizes


def get_batch_slices(row_sizes: np.ndarray, max_rows: int, max_bytes: int = MAX_BATCH_BYTES) -> Iterator[slice]:
    """Yield consecutive non-empty slices of at most `max_rows` rows and about `max_bytes` of `row_sizes`."""
    end_offsets = np.cumsum(row_sizes)
    start = 0
    while start < len(row_sizes):
        byte_limit = end_offsets[start] - row_sizes[start] + max_bytes
        stop = min(start + max_rows, max(start + 1, int(np.searchsorted(end_offsets, byte_limit, "right"))))
        yield slice(start, stop)
        start = stop


def _compute_batch(function: BatchFunction, cache_directory: Path, batch: pl.DataFrame) -> Path:
    output = function(batch.drop(_KEY_COLUMN))
    if output.height != batch.height:
        raise ValueError(f"function returned {output.height} rows for a batch of {batch.height} rows")
    with files.reserve_temporary_path(cache_directory) as temporary_path:
        output.with_columns(batch[_KEY_COLUMN]).write_parquet(temporary_path, compression="lz4", statistics=False)
        return temporary_path.rename(
            cache_directory / f"{uuid.uuid4().hex}-{files.compute_checksum(temporary_path)}.parquet"
        )


def _collect_valid_batches(cache_directory: Path) -> list[Path]:
    """Delete the batch files whose checksum does not match their name, and return the others."""
    for path in cache_directory.glob("*.parquet"):
        if not path.stem.endswith(f"-{files.compute_checksum(path)}"):
            path.unlink()
    return list(cache_directory.glob("*.parquet"))


class KeyIndex:
    """Finds the indices of 64-bit hashes in `keys`."""

    def __init__(self, keys: np.ndarray) -> None:
        self._order = np.argsort(keys)
        self._sorted_keys = keys[self._order]

    def __len__(self) -> int:
        return len(self._order)

    def find_indices(self, keys: np.ndarray) -> np.ndarray:
        """Return an index of each of `keys`, or -1."""
        if not len(self):
            return np.full(len(keys), -1)
        # Sorted queries are several times as fast, because they access memory in order.
        order, indices = np.argsort(keys), np.empty(len(keys), np.int64)
        sorted_keys = keys[order]
        positions = np.searchsorted(self._sorted_keys, sorted_keys).clip(max=len(self) - 1)
        indices[order] = np.where(self._sorted_keys[positions] == sorted_keys, self._order[positions], -1)
        return indices


class BatchCache:
    """The batches that `directory` holds on construction. Those computed later are found by the next instance."""

    def __init__(self, directory: Path) -> None:
        self._directory, self._paths = directory, _collect_valid_batches(directory)
        keys_by_file = pl.collect_all(pl.scan_parquet(path, glob=False).select(_KEY_COLUMN) for path in self._paths)
        self._row_counts = [table.height for table in keys_by_file]
        self._index = KeyIndex(
            np.concatenate([np.empty(0, np.uint64), *(table.to_series().to_numpy() for table in keys_by_file)])
        )
        #: The files of which a call used few rows. Repeated texts make every chunk use a few rows of most files, so
        #: reading them again would take quadratic time.
        self._outputs_by_path: dict[Path, pl.DataFrame] = {}

    def _read_outputs(self, paths: list[Path], row_counts: list[int], indices: np.ndarray) -> pl.DataFrame:
        """Return the rows at `indices` of the concatenated batch files, reading only the files that hold any."""
        order, start_offsets = np.argsort(indices, kind="stable"), np.cumsum([0, *row_counts])
        file_indices = np.split(indices[order], np.searchsorted(indices[order], start_offsets[1:-1]))
        parts = []
        for path, row_count, offset, row_indices in zip(paths, row_counts, start_offsets, file_indices, strict=False):
            if not len(row_indices):
                continue
            if (outputs := self._outputs_by_path.get(path)) is None:
                outputs = pl.scan_parquet(path, glob=False, hive_partitioning=False).drop(_KEY_COLUMN).collect()
            if len(row_indices) * _MAX_READ_RATIO < row_count:
                self._outputs_by_path[path] = outputs
            parts.append(outputs[row_indices - offset])
        inverse_order = np.empty_like(order)
        inverse_order[order] = np.arange(len(order))
        return pl.concat(parts, rechunk=True)[inverse_order]

    def map_rows(
        self,
        keys: pl.Series,
        load_inputs: InputLoader,
        function: BatchFunction,
        pool: ExecutorPool,
        executor_type: ExecutorType,
        batch_size: int,
        report_progress: Callable[[int, int], None],
    ) -> pl.DataFrame:
        """Return `function` of the rows whose hashes are `keys`, computing and storing each distinct uncached row."""
        if keys.is_empty():
            return function(load_inputs(0, 0))
        # The index of each row's output in the cached batches followed by the new ones.
        output_indices = self._index.find_indices(keys.to_numpy())
        uncached_indices = np.flatnonzero(output_indices < 0)
        if not len(uncached_indices):
            return self._read_outputs(self._paths, self._row_counts, output_indices)
        uncached_keys = keys.gather(uncached_indices)
        new_indices = uncached_indices[uncached_keys.is_first_distinct().to_numpy()]
        new_key_index = KeyIndex(keys.to_numpy()[new_indices])
        output_indices[uncached_indices] = len(self._index) + new_key_index.find_indices(uncached_keys.to_numpy())

        offset, length = int(new_indices[0]), int(new_indices[-1] - new_indices[0]) + 1
        inputs = load_inputs(offset, length).with_columns(keys.slice(offset, length).alias(_KEY_COLUMN))
        new_indices -= offset
        slices = list(get_batch_slices(get_text_sizes(inputs)[new_indices], batch_size))
        compute_batch = partial(_compute_batch, function, self._directory)
        new_paths = pool.map(compute_batch, (inputs[new_indices[row_slice]] for row_slice in slices), executor_type)
        paths, row_counts = list(self._paths), list(self._row_counts)
        for path, row_slice in zip(new_paths, slices, strict=True):
            paths.append(path)
            row_counts.append(row_slice.stop - row_slice.start)
            report_progress(row_slice.stop, len(new_indices))
        return self._read_outputs(paths, row_counts, output_indices)
