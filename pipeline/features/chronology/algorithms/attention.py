"""The attention that the counted posts give to each word, and the words of candidate texts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ....core.schema import POST_DATE
from ....text.segmenting import HASHTAG
from ....text.static_encoder import encode_texts

#: Copies of a text add less attention than distinct texts, and a busy day's posts less than a quiet day's.
_COPY_EXPONENT, _HASHTAG_EXPONENT, _DAY_EXPONENT = 0.4, 0.7, 0.15
#: Texts are copies if they open alike, apart from hashtags, titles, credits, emoticons and punctuation.
_FRAME, _OPENING_LENGTH = rf"{HASHTAG}|【[^【】]*】(?:据[^，]{{2,14}}，)?|\[[^\[\]]{{1,8}}\]|\W", 12
#: The weight of a text in the public's own words, relative to a news item's.
_PUBLIC_WEIGHT = 3
#: The cosine similarities over which two words go from unrelated to synonymous.
_SYNONYM_RANGE = (0.55, 0.8)
_MAX_TEXT_LENGTH = 200
#: A long number identifies a story as a word does.
_NUMBER = re.compile(r"(?<![\d.])(?!20\d\d|19\d\d)\d[\d.]+\d")


def _build_word_matrix(texts: pl.Series, words: pl.Series) -> csr_array:
    """Return the presence of each of `words` (columns) in each of `texts` (rows), including overlapping matches."""
    matches = texts.str.extract_many(words.to_list() or ["\0"], overlapping=True, ascii_case_insensitive=True)
    pairs = (
        matches.to_frame("word")
        .with_row_index("text")
        .explode("word", empty_as_null=False)
        .with_columns(pl.col("word").str.to_lowercase())
        .join(words.to_frame("word").with_row_index("column"), on="word")
        .unique(["text", "column"])
    )
    coordinates = pairs["text"].to_numpy().astype(np.int32), pairs["column"].to_numpy().astype(np.int32)
    return csr_array((np.ones(pairs.height, np.float32), coordinates), shape=(len(texts), len(words)))


@dataclass(frozen=True)
class Attention:
    """The distinct `texts` and hashtags of a sample of posts, with their `text_weights`, over the event's `words`."""

    words: pl.Series
    texts: pl.Series
    text_weights: NDArray[np.float64]
    #: The fraction of the counted posts that the sample holds.
    sampled_share: float

    @cached_property
    def text_matrix(self) -> csr_array:
        """The presence of each word in each of `texts`."""
        return self.build_matrix(self.texts)

    @cached_property
    def rarities(self) -> NDArray[np.float32]:
        """The inverse document frequency of each word."""
        rarities: NDArray[np.float32] = np.log1p(len(self.texts) / (1 + self.text_matrix.sum(axis=0)), dtype=np.float32)
        return rarities

    @cached_property
    def word_weights(self) -> NDArray[np.float64]:
        """The attention of each word. A text's weight is shared among its words."""
        word_counts = self.text_matrix.sum(axis=1)
        weights: NDArray[np.float64] = (self.text_weights / np.sqrt(word_counts + 2)) @ self.text_matrix
        return weights

    def build_matrix(self, texts: Sequence[str] | pl.Series) -> csr_array:
        """Return the presence of each of `words` (columns) in each of `texts` (rows)."""
        return _build_word_matrix(pl.Series(texts, dtype=pl.String), self.words)

    @cached_property
    def _word_vectors(self) -> NDArray[np.float32]:
        return encode_texts(self.words)

    def match_words(self, indices: NDArray[np.integer]) -> NDArray[np.float64]:
        """Return how far each of `words` is one of those at `indices`, or a synonym of one, from 0 to 1."""
        similarities = (self._word_vectors @ self._word_vectors[indices].T).max(axis=1, initial=0)
        matches: NDArray[np.float64] = np.interp(similarities, _SYNONYM_RANGE, (0, 1))
        matches[indices] = 1
        return matches

    def compute_echoes(self, matrix: csr_array) -> csr_array:
        """Return the cosine similarity of each row of `matrix` to each of `texts`, weighted by `rarities`."""
        weights = self.rarities**2

        def normalize_rows(rows: csr_array) -> csr_array:
            return csr_array(rows * np.sqrt(weights) / np.sqrt(rows @ weights + 1e-6)[:, None])

        return normalize_rows(matrix) @ normalize_rows(self.text_matrix).T


def measure_attention(posts: pl.DataFrame, words: Sequence[str], sampled_share: float = 1) -> Attention:
    """Return the attention of `posts` (`subject_text`, `time`, `engagement`, `is_public_opinion`) to `words`.

    A hashtag counts as a text of its own, so that its weight is that of all posts which carry it.
    """
    text, day_count = pl.col("subject_text"), pl.len().over(POST_DATE)
    body = text.str.replace_all(rf"{HASHTAG}|\[[^\[\]]{{1,8}}\]|\W+$", " ").str.strip_chars().str.head(_MAX_TEXT_LENGTH)
    opening = text.str.replace_all(_FRAME, "").str.head(_OPENING_LENGTH)
    weight = (
        (1 + pl.col("engagement").clip(0).log1p() / 3)
        * (day_count / day_count.max()).clip(0.05) ** -_DAY_EXPONENT
        * pl.when("is_public_opinion").then(_PUBLIC_WEIGHT).otherwise(1)
    )
    posts = posts.select(text=body, opening=opening, hashtag=text.str.extract_all(HASHTAG).list.unique(), weight=weight)
    bodies = posts.group_by("opening", maintain_order=True).agg(
        pl.first("text"), pl.mean("weight") * pl.len() ** _COPY_EXPONENT
    )
    hashtags = (
        posts.explode("hashtag", empty_as_null=False)
        .group_by(text="hashtag", maintain_order=True)
        .agg(pl.mean("weight") * pl.col("opening").n_unique() ** _HASHTAG_EXPONENT)
    )
    units = pl.concat([bodies.drop("opening"), hashtags])
    numbers = units["text"].str.extract_all(r"\d[\d.]+\d").explode().drop_nulls().unique().sort()
    # A compound of two words would count both of them twice.
    word_set = set(words)
    words = [word for word in words if not any({word[:end], word[end:]} <= word_set for end in range(2, len(word) - 1))]
    all_words = pl.Series([*words, *filter(_NUMBER.fullmatch, numbers)], dtype=pl.String).unique(maintain_order=True)
    return Attention(all_words, units["text"], units["weight"].to_numpy(), sampled_share)
