"""Tokenize a whole batch of texts for `bert`, with no per-text Python."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
import rjieba
from numpy.typing import NDArray

MAX_TOKENS = 110
_TAIL_TOKENS = 30
_REPETITION_PATTERN = re.compile(r"(\[[^\[\]\n]{1,6}\]|[^\d\n])\1\1+")
_EMOTICON_PATTERN = re.compile(r"\[([^\[\]\n]{1,6}\])")
_PUNCTUATION_PATTERN = re.compile(r"[^\w\[!?！？\U0001f300-\U0001faff]")
_MARK_CODES = [ord(mark) for mark in "!?！？"]

IndexArray = NDArray[np.int64]


@dataclass(frozen=True)
class TokenBatch:
    """One padded row per text: token ids, and the index of each token's word, which is -1 in the padding."""

    ids: IndexArray
    word_indices: IndexArray
    lengths: IndexArray

    @property
    def word_counts(self) -> IndexArray:
        return np.asarray(self.word_indices.max(axis=1) + 1)

    def select_rows(self, rows: Any) -> "TokenBatch":
        """Return the texts at the indices `rows`, padded only to the longest of them."""
        width = self.lengths[rows].max()
        return TokenBatch(self.ids[rows, :width], self.word_indices[rows, :width], self.lengths[rows])


def _compute_offsets(lengths: IndexArray) -> IndexArray:
    return np.cumsum(lengths) - lengths


def _find_word_starts(text: str, codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    """Return a mask over the characters of `text`, whose code points are `codes`.

    An emoticon is one word, a run of ! and ? is one word, and other punctuation joins the word before it.
    """
    start_mask = np.zeros(len(codes), dtype=bool)
    start_mask[_compute_offsets(np.fromiter(map(len, rjieba.cut(text)), np.int64))] = True
    is_punctuation = np.bincount(codes) > 0
    distinct_codes = np.flatnonzero(is_punctuation)
    is_punctuation[distinct_codes] = [bool(_PUNCTUATION_PATTERN.match(chr(code))) for code in distinct_codes.tolist()]
    start_mask &= ~is_punctuation[codes]
    mark_mask = np.isin(codes, _MARK_CODES)
    start_mask[1:] &= ~(mark_mask[1:] & mark_mask[:-1])
    for match in _EMOTICON_PATTERN.finditer(text):
        start_mask[match.start(1) : match.end()] = False
    return start_mask


class BatchTokenizer:
    """A wrapper that gives the ids of a Hugging Face tokenizer, but encodes each distinct piece of text only once.

    BERT's tokenizer isolates every Han character, so a piece is one Han character or the run between two. For any
    other tokenizer a piece is a whole text.
    """

    def __init__(self, tokenizer: Any) -> None:
        self._backend = tokenizer.backend_tokenizer
        self._backend.no_truncation()
        self._backend.no_padding()
        self._first_id, self._last_id = self._backend.encode("").ids
        self._padding_id = tokenizer.pad_token_id
        isolates_han = getattr(self._backend.normalizer, "handle_chinese_chars", False)
        self._piece_pattern = r"[\u4e00-\u9fff]|[^\u4e00-\u9fff\n]+|\n" if isolates_han else r".+|\n"

    def _encode_lines(self, text: str) -> tuple[IndexArray, IndexArray]:
        """Return the id and the start offset of each token of `text`. Line feeds produce no token."""
        pieces = pl.Series("piece", [text]).str.extract_all(self._piece_pattern).explode()
        distinct_pieces = pieces.unique()
        encodings = self._backend.encode_batch(distinct_pieces.replace("\n", "").to_list(), add_special_tokens=False)
        piece_ids = [encoding.ids for encoding in encodings]
        piece_token_counts = np.fromiter(map(len, piece_ids), np.int64)
        ids = np.fromiter(chain.from_iterable(piece_ids), np.int64)
        starts = np.fromiter((start for encoding in encodings for start, _ in encoding.offsets), np.int64)
        piece_indices = pieces.replace_strict(distinct_pieces, pl.int_range(len(encodings), eager=True)).to_numpy()
        token_counts = piece_token_counts[piece_indices]
        shifts = _compute_offsets(piece_token_counts)[piece_indices] - _compute_offsets(token_counts)
        token_indices = np.repeat(shifts, token_counts) + np.arange(token_counts.sum())
        piece_starts = _compute_offsets(distinct_pieces.str.len_chars().to_numpy().astype(np.int64)[piece_indices])
        return ids[token_indices], starts[token_indices] + np.repeat(piece_starts, token_counts)

    def tokenize_texts(self, texts: pl.Series) -> TokenBatch:
        """Tokenize one or more normalized `texts`, keeping the beginning and the end of a long one."""
        text = _REPETITION_PATTERN.sub(r"\1\1", (texts + "\n").str.join("").item())
        codes = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32)
        token_ids, token_starts = self._encode_lines(text)
        token_counts = np.diff(np.searchsorted(token_starts, np.flatnonzero(codes == ord("\n")), "right"), prepend=0)
        # Positions count the leading special token.
        positions = np.arange(len(token_ids)) - np.repeat(_compute_offsets(token_counts) - 1, token_counts)
        dropped_counts = np.repeat(np.maximum(token_counts + 2 - MAX_TOKENS, 0), token_counts)
        head_length = MAX_TOKENS - _TAIL_TOKENS
        kept_mask = (positions < head_length) | (positions >= head_length + dropped_counts)

        lengths = np.minimum(token_counts + 2, MAX_TOKENS)
        columns, last_cells = np.arange(lengths.max()), (np.arange(len(lengths)), lengths - 1)
        body_mask = (columns > 0) & (columns < lengths[:, None] - 1)
        ids, start_mask = np.full(body_mask.shape, self._padding_id), np.zeros_like(body_mask)
        ids[body_mask], ids[:, 0], ids[last_cells] = token_ids[kept_mask], self._first_id, self._last_id
        start_mask[body_mask] = _find_word_starts(text, codes)[token_starts[kept_mask]]
        start_mask[:, 1] = start_mask[last_cells] = True
        return TokenBatch(ids, np.where(columns < lengths[:, None], start_mask.cumsum(axis=1), -1), lengths)
