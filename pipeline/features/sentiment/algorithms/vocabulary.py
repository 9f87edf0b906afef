"""Word ids for the networks over word vectors."""

from collections.abc import Sequence

import polars as pl

from ....text.segmenting import tokenize_texts
from .normalization import normalize_model_input

MAX_WORDS = 100


def split_words(texts: pl.Series) -> list[list[str]]:
    """Normalize each text and segment it into words."""
    return tokenize_texts(normalize_model_input(texts)).to_list()


class Vocabulary:
    """Word ids count from 1. An unknown word is read character by character, and an unknown character as 0."""

    def __init__(self, words: Sequence[str]) -> None:
        self._ids = {word: index for index, word in enumerate(words, start=1)}

    def split_unknown_words(self, words: list[str]) -> list[str]:
        """Split unknown words into characters, and truncate to `MAX_WORDS` tokens."""
        return [piece for word in words for piece in ([word] if word in self._ids else word)][:MAX_WORDS]

    def encode_words(self, words: list[str]) -> list[int]:
        """Return the token ids of `words`, or `[0]` if there are none."""
        return [self._ids.get(piece, 0) for piece in self.split_unknown_words(words)] or [0]
