"""An event's words as integer ids and as a document-term matrix."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Ids = NDArray[np.integer]

_BATCH_POST_COUNT = 40_000


def compute_list_offsets(lists: pl.Series) -> Ids:
    """Return the `len(lists) + 1` offsets of a list column in its concatenated values."""
    return np.concatenate([[0], np.cumsum(lists.list.len().to_numpy(), dtype=np.int64)])


def flatten_lists(lists: pl.Series) -> tuple[Ids, Ids]:
    """Return the concatenated values of a list column and its offsets."""
    return lists.explode(empty_as_null=False, keep_nulls=False).to_physical().to_numpy(), compute_list_offsets(lists)


def _split_series(values: pl.Series, offsets: Ids) -> pl.Series:
    import pyarrow as pa

    # Given NumPy arrays, pyarrow would import pandas.
    parts = pl.Series(offsets, dtype=pl.Int64), values
    return pl.Series("words", pa.LargeListArray.from_arrays(*(part.to_arrow() for part in parts)))


def build_list_series(values: Ids, offsets: Ids) -> pl.Series:
    """Build a list column from `values` and `offsets`; the inverse of `flatten_lists`."""
    return _split_series(pl.Series(values, dtype=pl.UInt32), offsets)


def filter_offsets(offsets: Ids, retained_mask: NDArray[np.bool_]) -> Ids:
    """Return the list offsets after filtering the values by `retained_mask`."""
    cumulative_counts = np.zeros(len(retained_mask) + 1, np.int32)
    np.cumsum(retained_mask, out=cumulative_counts[1:])
    return cumulative_counts[offsets].astype(np.int64)


def count_document_frequencies(values: Ids, offsets: Ids, vocabulary_size: int) -> Ids:
    """Return, for each id below `vocabulary_size`, the number of lists that contain it."""
    post_indices = np.repeat(np.arange(len(offsets) - 1, dtype=np.int64), np.diff(offsets))
    keys = np.sort(post_indices << 32 | values)
    return np.bincount(keys[np.diff(keys, prepend=-1) != 0] & 0xFFFFFFFF, minlength=vocabulary_size)


@dataclass(frozen=True)
class Corpus:
    """The two tables of the step `words`.

    `table` has one row per post, with the ids of its content words in `words`. An id is a row of `vocabulary`
    (word, posts, search_word), which is sorted from the most used word down.
    """

    table: pl.DataFrame
    vocabulary: pl.DataFrame

    def __len__(self) -> int:
        return self.table.height

    @cached_property
    def words(self) -> list[str]:
        """The vocabulary's words, indexed by id."""
        return self.vocabulary["word"].to_list()

    def select_posts(self, rows: Ids | pl.Series) -> "Corpus":
        """Return the posts at `rows`, with word ids unchanged."""
        if len(self) <= _BATCH_POST_COUNT or not len(rows):
            return Corpus(self.table[rows], self.vocabulary)
        # To gather from a list column, polars first copies all of its chunks into one.
        order = np.argsort(np.asarray(rows), kind="stable")
        sorted_rows, parts = np.asarray(rows, np.int64)[order], []
        for batch_rows, batch in self.iter_batches():
            first, last = np.searchsorted(sorted_rows, [batch_rows.start, batch_rows.stop])
            if first < last:
                parts.append(batch.table[sorted_rows[first:last] - batch_rows.start])
        table, is_sorted = pl.concat(parts), (np.diff(order) > 0).all()
        return Corpus(table if is_sorted else table[np.argsort(order)], self.vocabulary)

    def decode_words(self) -> pl.Series:
        """Return each post's words as strings."""
        values, offsets = flatten_lists(self.table["words"])
        return _split_series(self.vocabulary["word"].gather(values), offsets)

    def get_usable_word_ids(self, stop_words: Iterable[str] = (), limit: int | None = None) -> Ids:
        """Return the ids of the `limit` most frequent words that are neither search words nor in `stop_words`."""
        stop_word_mask = self.vocabulary["word"].is_in([word.lower() for word in stop_words])
        return (~(self.vocabulary["search_word"] | stop_word_mask)).arg_true().to_numpy()[:limit]

    def iter_batches(self, batch_size: int = _BATCH_POST_COUNT) -> Iterator[tuple[slice, "Corpus"]]:
        """Yield the row slice and corpus of each batch of `batch_size` posts, to bound memory."""
        for start in range(0, len(self), batch_size):
            yield slice(start, start + batch_size), Corpus(self.table.slice(start, batch_size), self.vocabulary)

    def count_posts_per_word(self) -> Ids:
        """Return the number of posts that contain each word."""
        return count_document_frequencies(*flatten_lists(self.table["words"]), self.vocabulary.height)

    def count_word_occurrences(self) -> Ids:
        """Return the total occurrence count of each word."""
        counts = np.zeros(self.vocabulary.height, np.int64)
        # `bincount` copies its input to 64-bit integers.
        for _, batch in self.iter_batches():
            counts += np.bincount(flatten_lists(batch.table["words"])[0], minlength=len(counts))
        return counts

    def select_words(self, word_ids: Ids) -> "Corpus":
        """Return the same posts restricted to `word_ids`, renumbered in that order."""
        values, offsets = flatten_lists(self.table["words"])
        id_mapping = np.full(self.vocabulary.height, -1, np.int32)
        id_mapping[word_ids] = np.arange(len(word_ids))
        values = id_mapping[values]
        retained_mask = values >= 0
        return Corpus(
            build_list_series(values[retained_mask], filter_offsets(offsets, retained_mask)).to_frame(),
            self.vocabulary[word_ids],
        )

    def build_matrix(self, use_counts: bool = False) -> "csr_array":
        """Return the sparse post-by-word matrix: binary, or occurrence counts if `use_counts`."""
        from scipy.sparse import csr_array

        values, offsets = flatten_lists(self.table["words"])
        matrix = csr_array(
            (np.ones(len(values), np.float32), values.astype(np.int32), offsets.astype(np.int32)),
            shape=(len(self), self.vocabulary.height),
        )
        matrix.sum_duplicates()
        if not use_counts:
            matrix.data[:] = 1
        return matrix

    def build_group_matrix(self, groups: pl.Series, group_count: int) -> "csr_array":
        """Return the sparse group-by-word matrix of post counts.

        `groups` has each post's group index, below `group_count`, or null.
        """
        from scipy.sparse import csr_array

        group_matrix = csr_array((group_count, self.vocabulary.height), dtype=np.float32)
        for rows, batch in self.iter_batches():
            batch_groups = groups[rows]
            coordinates = (
                batch_groups.drop_nulls().to_numpy().astype(np.int32),
                batch_groups.is_not_null().arg_true().to_numpy().astype(np.int32),
            )
            group_matrix += (
                csr_array((np.ones(len(coordinates[0]), np.float32), coordinates), shape=(group_count, len(batch)))
                @ batch.build_matrix()
            )
        return group_matrix


Scores = NDArray[np.floating]
