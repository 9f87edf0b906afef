"""Texts as arrays of code points, and lookups of the tokens in them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

Codes = NDArray[np.uint16]
Indices = NDArray[np.int64]
Keys = NDArray[np.uint64]
Scores = NDArray[np.float64]

#: Code points beyond the Basic Multilingual Plane are clipped to this one, so that four fit in a 64-bit key.
MAX_CODE = 0xFFFF
MAX_TOKEN_LENGTH = 4
#: The number of line breaks before the first text and after the last, so that nearby indices need no bounds check.
PADDING_LENGTH = 16
_SLOTS_PER_KEY, _MIN_SLOT_BIT_COUNT = 8, 14
_MAX_SCANNED_BYTE_COUNT = 3_000
#: Keeps the arrays of one batch in the CPU cache.
_BATCH_CHARACTER_COUNT = 200_000
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15
_BIGRAM_SLOT_BIT_COUNT = 19


def encode_text(text: str) -> Codes:
    """Return one code per character of `text`, from 1 to `MAX_CODE`. Zero is reserved for padding in keys."""
    return np.frombuffer(text.encode("utf-32-le"), "<u4").clip(1, MAX_CODE).astype("<u2")


def build_character_mask(characters: str) -> NDArray[np.bool_]:
    """Return a table, indexed by code, that is true for `characters`."""
    mask = np.zeros(MAX_CODE + 1, bool)
    mask[encode_text(characters)] = True
    return mask


def is_han(codes: Codes) -> NDArray[np.bool_]:
    """Return whether each code is in the CJK Unified Ideographs block."""
    return (codes >= ord("一")) & (codes <= ord("鿿"))


@dataclass(frozen=True)
class JoinedTexts:
    """Texts joined by line breaks. A position is an index into both `text` and `codes`."""

    text: str
    codes: Codes
    #: The position of each text's first character.
    row_starts: Indices

    @classmethod
    def from_series(cls, texts: pl.Series) -> "JoinedTexts":
        """Join `texts`, which must contain no null."""
        padding = "\n" * PADDING_LENGTH
        text = padding + texts.str.join("\n").item() + padding
        lengths = texts.str.len_chars().to_numpy().astype(np.int64) + 1
        return cls(text, encode_text(text), PADDING_LENGTH + np.cumsum(lengths) - lengths)

    def find_rows(self, positions: Indices) -> Indices:
        """Return the index of the text that contains each of `positions`."""
        return np.searchsorted(self.row_starts, positions, "right") - 1

    def get_keys(self, positions: Indices) -> Keys:
        """Return the `MAX_TOKEN_LENGTH` codes from each of `positions`, packed with the first in the lowest bits."""
        key_count = len(self.codes) - MAX_TOKEN_LENGTH + 1
        return np.ndarray(key_count, "<u8", self.codes.data, strides=self.codes.strides)[positions]


def split_clauses(texts: pl.Series) -> pl.DataFrame:
    """Return the `row`, `offset` and text of each `clause` of `texts`, without the punctuation that ends it."""
    clauses = texts.str.replace_all("。", "，", literal=True).str.split("，").to_frame("clause")
    clauses = clauses.with_row_index("row").explode("clause")
    length = pl.col("clause").str.len_chars().cast(pl.Int64) + 1
    position = length.cum_sum() - length
    is_first = pl.col("row").ne_missing(pl.col("row").shift())
    return clauses.with_columns(offset=position - pl.when(is_first).then(position).forward_fill())


def gather_excerpts(texts: pl.Series, rows: Indices, starts: Indices, radius: int) -> tuple[pl.Series, Indices]:
    """Return excerpts of `texts` at `rows` that cover `radius` characters around `starts`, and each one's offset.

    A short text is its own excerpt. Polars finds a character by scanning, which would be quadratic in a long text.
    """
    excerpts, offsets = texts.gather(rows), np.zeros(len(rows), np.int64)
    indices = (excerpts.str.len_bytes() > _MAX_SCANNED_BYTE_COUNT).arg_true().to_numpy()
    if len(indices):
        text_by_row = {row: texts[row] for row in set(rows[indices].tolist())}
        offsets[indices] = np.maximum(starts[indices] - radius, 0)
        ranges = zip(rows[indices].tolist(), offsets[indices].tolist(), strict=True)
        excerpts.scatter(indices, pl.Series([text_by_row[row][offset : offset + 2 * radius] for row, offset in ranges]))
    return excerpts, offsets


class _KeyIndex:
    """A hash index of distinct 64-bit keys, for lookups of whole arrays."""

    def __init__(self, keys: Keys, multiplier: int = _HASH_MULTIPLIER) -> None:
        self._keys, self._multiplier = keys, np.uint64(multiplier)
        self._slot_bit_count = max(_MIN_SLOT_BIT_COUNT, (len(keys) * _SLOTS_PER_KEY).bit_length() - 1)
        slots, indices = self._compute_slots(keys), np.arange(len(keys))
        self._index_by_slot = np.zeros(2**self._slot_bit_count, np.int32)
        self._index_by_slot[slots] = indices
        # A slot that several keys share holds -1, and its keys are in a smaller index with another hash function.
        self._index_by_slot[slots[self._index_by_slot[slots] != indices]] = -1
        self._colliding_indices = np.flatnonzero(self._index_by_slot[slots] < 0)
        if len(self._colliding_indices):
            self._overflow_index = _KeyIndex(keys[self._colliding_indices], multiplier * _HASH_MULTIPLIER % 2**64)

    def _compute_slots(self, keys: Keys) -> Indices:
        return (keys * self._multiplier >> 64 - self._slot_bit_count).view(np.int64)

    def find_keys(self, queries: Keys) -> tuple[Indices, Indices]:
        """Return the indices of the `queries` that are keys, and their indices among the keys."""
        indices = self._index_by_slot.take(self._compute_slots(queries)).astype(np.int64)
        if len(collisions := np.flatnonzero(indices < 0)):
            hits, overflow_indices = self._overflow_index.find_keys(queries.take(collisions))
            indices[collisions.take(hits)] = self._colliding_indices.take(overflow_indices)
        hits = np.flatnonzero(self._keys.take(indices) == queries)
        return hits, indices.take(hits)


class ScoreTable:
    """The scores of distinct tokens of up to `MAX_TOKEN_LENGTH` characters."""

    def __init__(self, tokens: pl.Series, scores: pl.Series, unknown_character_score: float = -np.inf) -> None:
        joined_tokens = JoinedTexts.from_series(tokens)
        lengths = tokens.str.len_chars().to_numpy().astype(np.uint64)
        keys = joined_tokens.get_keys(joined_tokens.row_starts) & (~np.uint64(0) >> 64 - 16 * lengths)
        self._index, self._scores = _KeyIndex(keys), scores.cast(pl.Float64).to_numpy()
        #: The score of each one-character token, indexed by code.
        self.character_scores = np.full(MAX_CODE + 1, unknown_character_score)
        self.character_scores[keys[keys <= MAX_CODE]] = self._scores[keys <= MAX_CODE]

    def get_scores(self, keys: Keys, length: int) -> Scores:
        """Return the score of the first `length` characters of each of `keys`; minus infinity for an unknown word."""
        token_keys = keys.ravel() & np.uint64(2 ** (16 * length) - 1)
        if length == 1:
            return self.character_scores.take(token_keys.view(np.int64)).reshape(keys.shape)
        hits, indices = self._index.find_keys(token_keys)
        scores = np.full(len(token_keys), -np.inf)
        scores[hits] = self._scores.take(indices)
        return scores.reshape(keys.shape)


def _hash_bigrams(codes: Codes) -> NDArray[np.integer]:
    """Return a hash of `_BIGRAM_SLOT_BIT_COUNT` bits for each pair of consecutive `codes`."""
    bigrams = codes[:-1].astype(np.uint32) << 16 | codes[1:]
    return bigrams * np.uint32(_HASH_MULTIPLIER >> 32) >> 32 - _BIGRAM_SLOT_BIT_COUNT


class TokenTrie:
    """A trie of tokens, which is walked from every position of a text at once.

    An Aho-Corasick automaton took four times as long, mostly to return each match as a Python object.
    """

    def __init__(self, tokens: pl.Series) -> None:
        joined_tokens, lengths = JoinedTexts.from_series(tokens), tokens.str.len_chars().to_numpy()
        # An edge's key is its parent node and its character. Node 0 is the root, and edge `i` leads to node `i + 1`.
        nodes, edge_keys = np.zeros(len(tokens), np.int64), np.empty(0, np.int64)
        for depth in range(lengths.max()):
            rows = np.flatnonzero(lengths > depth)
            keys = nodes[rows] << 16 | joined_tokens.codes[joined_tokens.row_starts[rows] + depth]
            distinct_keys, key_indices = np.unique(keys, return_inverse=True)
            nodes[rows], edge_keys = len(edge_keys) + key_indices + 1, np.r_[edge_keys, distinct_keys]
        self._edges = _KeyIndex(edge_keys.view(np.uint64))
        self._token_by_node = np.full(len(edge_keys) + 1, -1)
        self._token_by_node[nodes] = np.arange(len(tokens))
        initials = edge_keys[edge_keys <= MAX_CODE]
        self._node_by_initial = np.zeros(MAX_CODE + 1, np.int64)
        self._node_by_initial[initials] = np.arange(len(initials)) + 1
        # Most characters start some token, but few bigrams do, so a Bloom filter of those selects the start positions.
        self._is_initial_bigram = np.full(2**_BIGRAM_SLOT_BIT_COUNT, lengths.min() < 2)
        self._is_initial_bigram[_hash_bigrams(joined_tokens.codes)[joined_tokens.row_starts]] = True

    def find_matches(self, joined: JoinedTexts) -> Indices:
        """Return a row with the token's index, the start and the end for each match, overlapping ones included."""
        matches = [np.empty((0, 3), np.int64)]
        for offset in range(0, len(joined.codes), _BATCH_CHARACTER_COUNT):
            bigram_hashes = _hash_bigrams(joined.codes[offset : offset + _BATCH_CHARACTER_COUNT + 1])
            starts, length = offset + np.flatnonzero(self._is_initial_bigram.take(bigram_hashes)), 1
            nodes = self._node_by_initial.take(joined.codes.take(starts))
            starts, nodes = starts[nodes > 0], nodes[nodes > 0]
            while len(starts):
                tokens = self._token_by_node.take(nodes)
                hits = np.flatnonzero(tokens >= 0)
                matches.append(np.column_stack([tokens[hits], starts[hits], starts[hits] + length]))
                keys = nodes << 16 | joined.codes.take(starts + length, mode="clip")
                hits, edges = self._edges.find_keys(keys.view(np.uint64))
                starts, nodes, length = starts.take(hits), edges + 1, length + 1
        return np.concatenate(matches)


def build_lattice(table: ScoreTable, keys: Keys, max_word_length: int = MAX_TOKEN_LENGTH) -> list[Scores]:
    """Return the scores of all words within spans, indexed by word length minus 1, offset in the span, and span.

    `keys` has one row per offset and one column per span.
    """
    lengths = range(1, min(max_word_length, len(keys)) + 1)
    return [table.get_scores(keys[: len(keys) - length + 1], length) for length in lengths]


def score_prefixes(lattice: list[Scores]) -> Scores:
    """Return the score of the best segmentation of each span's first characters, indexed by their count and span."""
    span_length, span_count = lattice[0].shape
    best_scores = np.zeros((span_length + 1, span_count))
    for end in range(1, span_length + 1):
        best_scores[end] = best_scores[end - 1] + lattice[0][end - 1]
        for length, word_scores in enumerate(lattice[1:end], 2):
            np.maximum(best_scores[end], best_scores[end - length] + word_scores[end - length], out=best_scores[end])
    return best_scores


def score_suffixes(lattice: list[Scores]) -> Scores:
    """Return the score of the best segmentation of each span from an offset on, indexed by that offset and span."""
    return score_prefixes([word_scores[::-1] for word_scores in lattice])[::-1]
