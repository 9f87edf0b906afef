"""An inverted index of a set of posts, from which all whole-event word counts are derived."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array, csr_array

from ....text.corpus import Corpus, Ids, flatten_lists

#: A post's index in its batch must fit in 16 bits.
_BATCH_SIZE = 40_000


@dataclass(frozen=True)
class WordCounts:
    """The posts at `rows` of `corpus`, restricted to `word_ids` and renumbered in that order."""

    corpus: Corpus
    rows: Ids
    word_ids: Ids
    #: The total occurrence count of each word.
    occurrences: Ids
    #: The rows of each batch of posts, with the 16-bit `indices` and the `indptr` of its post-by-word CSC matrix.
    batches: list[tuple[Ids, Ids, Ids]]

    @classmethod
    def from_posts(cls, corpus: Corpus, rows: Ids, word_ids: Ids) -> "WordCounts":
        """Index the posts at the ascending `rows`, of which there is at least one."""
        word_count = len(word_ids)
        # All other words share one more column, which is dropped.
        id_mapping = np.full(corpus.vocabulary.height, word_count, np.int32)
        id_mapping[word_ids] = np.arange(word_count)
        occurrences, batches = np.zeros(word_count, np.int64), []
        for batch_rows in np.split(rows, range(_BATCH_SIZE, len(rows), _BATCH_SIZE)):
            lists = corpus.table["words"][int(batch_rows[0]) : int(batch_rows[-1]) + 1]
            values, offsets = flatten_lists(lists.gather(batch_rows - batch_rows[0]))
            # Transposing sorts each word's posts in linear time, which makes repeated words adjacent.
            matrix = csr_array(
                (np.ones(len(values), bool), id_mapping.take(values), offsets.astype(np.int32)),
                shape=(len(batch_rows), word_count + 1),
            ).tocsc()
            occurrences += np.diff(matrix.indptr)[:word_count]
            matrix.sum_duplicates()
            word_offsets = matrix.indptr[: word_count + 1]
            batches.append((batch_rows, matrix.indices[: word_offsets[-1]].astype(np.uint16), word_offsets))
        return cls(corpus, rows, word_ids, occurrences, batches)

    @staticmethod
    def concat(parts: Sequence["WordCounts"]) -> "WordCounts":
        """Return the union of disjoint `parts` of one corpus."""
        return replace(
            parts[0],
            rows=np.sort(np.concatenate([part.rows for part in parts])),
            occurrences=np.sum([part.occurrences for part in parts], axis=0),
            batches=[batch for part in parts for batch in part.batches],
        )

    def _iter_matrices(self) -> Iterator[tuple[Ids, csc_array]]:
        """Yield the rows of each batch and its Boolean post-by-word matrix."""
        for rows, indices, word_offsets in self.batches:
            arrays = np.ones(len(indices), bool), indices.astype(np.int32), word_offsets
            yield rows, csc_array(arrays, shape=(len(rows), len(self.word_ids)))

    def select_posts(self, rows: Ids) -> Corpus:
        """Return the posts at `rows` of `corpus`, with their words in order."""
        return self.corpus.select_posts(rows).select_words(self.word_ids)

    def count_cooccurrences(self, word_ids: Ids) -> Ids:
        """Count the posts that contain each pair of `word_ids`. The diagonal holds the document frequencies."""
        pair_counts = np.zeros((len(word_ids), len(word_ids)), np.int64)
        for _, matrix in self._iter_matrices():
            incidence = matrix[:, word_ids].astype(np.float32).toarray()
            pair_counts += (incidence.T @ incidence).astype(np.int64)
        return pair_counts

    def count_posts_by_group(self, groups: Ids, group_count: int, word_ids: Ids | None = None) -> csc_array:
        """Return the group-by-word matrix of post counts, for `word_ids` only if given.

        `groups` has a group index below `group_count` for each post of `corpus`.
        """
        counts = csc_array((group_count, len(self.word_ids if word_ids is None else word_ids)), dtype=np.int32)
        for rows, matrix in self._iter_matrices():
            membership = csc_array(
                (np.ones(len(rows), np.int32), groups[rows].astype(np.int32), np.arange(len(rows) + 1, dtype=np.int32)),
                shape=(group_count, len(rows)),
            )
            counts += membership @ (matrix if word_ids is None else matrix[:, word_ids])
        return counts
