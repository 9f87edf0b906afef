"""Hashed character n-grams, computed for a whole batch at once and shared by the kind and sentiment models.

Shipped weights depend on every constant here: changing one means training them again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from .normalization import normalize_model_input

HASH_BITS = 19
BUCKET_COUNT = 1 << HASH_BITS
MAX_CHARACTERS = 300
_HASH_MULTIPLIER = np.uint32(0x9E3779B1)
_LINE_FEED = np.uint32(10)
# A row number and a bucket share one 32-bit sort key.
_CHUNK_SIZE = 1 << 11


@dataclass(frozen=True)
class CharacterBatch:
    """The concatenated code points of normalized texts, each prefixed with a line feed that `lengths` includes."""

    codes: NDArray[np.uint32]
    lengths: NDArray[np.int64]

    @classmethod
    def from_texts(cls, texts: pl.Series) -> "CharacterBatch":
        """Normalize `texts`, truncate each to `MAX_CHARACTERS` and encode them."""
        lines = "\n" + normalize_model_input(texts).str.slice(0, MAX_CHARACTERS)
        codes = np.frombuffer(lines.str.join("").item().encode("utf-32-le"), dtype=np.uint32)
        return cls(codes, lines.str.len_chars().to_numpy().astype(np.int64))

    def iter_chunks(self) -> Iterator["CharacterBatch"]:
        """Yield sub-batches that fit in the CPU cache."""
        offsets = np.append(0, np.cumsum(self.lengths))
        for start in range(0, len(self.lengths), _CHUNK_SIZE):
            stop = min(start + _CHUNK_SIZE, len(self.lengths))
            yield CharacterBatch(self.codes[offsets[start] : offsets[stop]], self.lengths[start:stop])

    def build_windows(self) -> tuple[NDArray[np.uint32], ...]:
        """Return the code points at offsets 0, 1 and 2, padded with line feeds past the end of each text."""
        second = np.append(self.codes[1:], _LINE_FEED)
        third = np.append(second[1:], _LINE_FEED)
        third[second == _LINE_FEED] = _LINE_FEED
        return self.codes, second, third

    def compute_ngram_features(self) -> csr_array:
        """Return one unit-length row of hashed 1- to 3-gram indicators per text."""
        if not len(self.lengths):
            return csr_array((0, BUCKET_COUNT), dtype=np.float32)
        buckets, counts = (
            np.concatenate(column) for column in zip(*map(_compute_unique_buckets, self.iter_chunks()), strict=True)
        )
        values = np.repeat((counts**-0.5).astype(np.float32), counts)
        row_offsets = np.append(0, np.cumsum(counts)).astype(np.int32)
        return csr_array((values, buckets, row_offsets), shape=(len(self.lengths), BUCKET_COUNT))


def _compute_unique_buckets(chunk: CharacterBatch) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The buckets of each text in turn, and how many each text has."""
    row_start_keys = np.arange(len(chunk.lengths) + 1, dtype=np.uint32) << HASH_BITS
    rows = np.repeat(row_start_keys[:-1], chunk.lengths)
    keys = np.empty((3, len(rows)), dtype=np.uint32)
    state = np.zeros_like(rows)
    for key, characters in zip(keys, chunk.build_windows(), strict=True):
        state = ((state ^ (state >> 15)) + characters + np.uint32(0x632BE5AB)) * _HASH_MULTIPLIER
        np.bitwise_or(state >> (32 - HASH_BITS), rows, out=key)
    sorted_keys = np.sort(keys, axis=None)
    unique_keys = sorted_keys[np.append(True, sorted_keys[1:] != sorted_keys[:-1])]
    return (unique_keys & (BUCKET_COUNT - 1)).view(np.int32), np.diff(np.searchsorted(unique_keys, row_start_keys))


def compute_ngram_features(texts: pl.Series) -> csr_array:
    """Return one unit-length row of hashed 1- to 3-gram indicators per text, with `BUCKET_COUNT` columns."""
    return CharacterBatch.from_texts(texts).compute_ngram_features()


def compress_ngram_weights(table: NDArray[np.float32]) -> dict[str, NDArray[Any]]:
    """Convert a per-bucket weight table to its stored form: the nonzero rows in half precision."""
    buckets = np.flatnonzero(table.any(axis=1)).astype(np.int32)
    return {"buckets": buckets, "ngrams": table[buckets].astype(np.float16)}


def expand_ngram_weights(weights: dict[str, NDArray[Any]]) -> NDArray[np.float32]:
    """Restore the dense weight table from the output of `compress_ngram_weights`."""
    table = np.zeros((BUCKET_COUNT, weights["ngrams"].shape[1]), dtype=np.float32)
    table[weights["buckets"]] = weights["ngrams"]
    return table
