"""Offline vector representations of short sentences.

Word vectors, distilled from a sentence encoder, capture synonymy (退钱, 退款). Aspects, a list of subjects
that the public raises in a crisis, link an official's 恢复供水 to a resident's 没水. See assets/concerns.
"""

import zlib
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..core.paths import ASSETS_DIRECTORY
from .segmenting import load_stop_words, normalize_texts, tokenize_texts

WORD_VECTORS_PATH = ASSETS_DIRECTORY / "concerns" / "vectors.parquet"
Matrix = NDArray[np.float32]

#: Arora, Liang and Ma's (2017) smooth inverse frequency: a word with this relative frequency has weight 0.5.
_SIF_SMOOTHING = 3e-4
_MIN_CONTEXT_SHARE = 0.03
FUNCTION_CHARACTERS = (
    "的了吗呢吧啊呀嘛么哦哈啦哇呐诶哎唉嗯我你他她它咱这那哪啥咋谁是有在就都也还又才再不没别很太真好最更和与跟或但可会能要想"
    "得地着过个些点儿到给把被让对从为说看来去上下里中一二两三几多大小人啥嘞咯喔噢滴所之其该搞弄整用做"
)


def normalize_vectors(vectors: Matrix) -> Matrix:
    """Scale each row to unit L2 norm. Zero rows stay zero."""
    return vectors / np.maximum(np.sqrt(np.vecdot(vectors, vectors))[..., None], 1e-9)


@cache
def load_aspects() -> pl.DataFrame:
    """Load the aspect table: `zh` and `en` (names), `words`, `answering`, `context`, `event_types`, and the keys of
    the `department` or company `team` that would answer. The row index is the aspect id. An aspect with a
    `stance` is a kind of viewpoint; any other is the subject of a concern.

    `answering` words indicate the aspect in a statement but are too ambiguous in a post: 对不起 is seldom an
    apology. `context` is a pattern that the event's texts must match for the aspect to apply: 有多大 refers to
    rain only in a storm.
    """
    return pl.read_csv(ASSETS_DIRECTORY / "concerns" / "aspects.csv").with_columns(
        pl.col("words", "answering", "event_types").str.split(" ").fill_null([])
    )


def find_applicable_aspects(texts: pl.Series, event_type: str) -> list[int]:
    """Return the ids of the aspects of `event_type` whose `context`, if any, is frequent in `texts`."""
    normalized_texts, aspects = normalize_texts(texts), load_aspects()
    absent_contexts = [
        context
        for context in aspects["context"].drop_nulls().unique()
        if normalized_texts.str.contains(context).sum() < _MIN_CONTEXT_SHARE * len(texts)
    ]
    has_context = ~aspects["context"].is_in(absent_contexts).fill_null(False)
    return (has_context & aspects["event_types"].list.contains(event_type)).arg_true().to_list()


def extract_aspect_words(texts: pl.Series, include_answer_words: bool = False) -> pl.DataFrame:
    """Return one row per leftmost-longest aspect word match: `text` (index), `word`, `aspect`."""
    words = pl.concat_list("words", "answering") if include_answer_words else pl.col("words")
    aspect_vocabulary = load_aspects().with_row_index("aspect").select("aspect", word=words).explode("word")
    patterns = aspect_vocabulary["word"].sort().to_list()
    patterns.sort(key=len, reverse=True)
    matches = normalize_texts(texts).str.extract_many(patterns, leftmost=True).to_frame("word")
    return matches.with_row_index("text").explode("word").join(aspect_vocabulary, on="word", maintain_order="left")


def extract_distinct_words(texts: pl.Series, dictionary: tuple[str, ...] = ()) -> pl.DataFrame:
    """Return one row per distinct content word of each text: `text` (index), `word`.

    Single characters such as 雨 and 钱 are included.
    """
    word = pl.col("word")
    return (
        tokenize_texts(normalize_texts(texts), dictionary)
        .to_frame("word")
        .with_row_index("text")
        .explode("word")
        .filter(
            word.str.contains(r"\p{Han}|[a-z][a-z0-9]|[0-9][a-z]"),
            ~word.is_in([*load_stop_words(), *FUNCTION_CHARACTERS]),
        )
        .unique(maintain_order=True)
    )


@dataclass(frozen=True)
class _EmbeddingTable:
    index_by_word: dict[str, int]
    vectors: Matrix
    weights: Matrix
    random_vectors: Matrix


@cache
def _load_embedding_table() -> _EmbeddingTable:
    table = pl.read_parquet(WORD_VECTORS_PATH)
    vectors = normalize_vectors(table["vector"].to_numpy().astype(np.float32))
    weights = _SIF_SMOOTHING / (_SIF_SMOOTHING + table["frequency"].to_numpy())
    random_vectors = normalize_vectors(np.random.default_rng(0).standard_normal((4096, vectors.shape[1]), np.float32))
    return _EmbeddingTable({word: index for index, word in enumerate(table["word"])}, vectors, weights, random_vectors)


@cache
def load_word_frequencies() -> dict[str, float]:
    """Load the relative frequency in general text of each word that has a vector."""
    return dict(pl.read_parquet(WORD_VECTORS_PATH, columns=["word", "frequency"]).iter_rows())


def embed_words(words: list[str]) -> tuple[Matrix, Matrix]:
    """Return a unit vector per word, and a weight from 0 (frequent word) to 1 (rare word).

    An out-of-vocabulary word combines its character vectors with a hashed random vector, so that it is most similar
    to itself.
    """
    embeddings = _load_embedding_table()
    vectors, weights = np.empty((len(words), embeddings.vectors.shape[1]), np.float32), np.ones(len(words), np.float32)
    for index, word in enumerate(words):
        if (embedding_index := embeddings.index_by_word.get(word)) is not None:
            vectors[index], weights[index] = embeddings.vectors[embedding_index], embeddings.weights[embedding_index]
        else:
            character_vectors = embeddings.vectors[
                [embeddings.index_by_word[character] for character in word if character in embeddings.index_by_word]
            ]
            vectors[index] = (
                normalize_vectors(character_vectors.sum(0))
                + 0.7 * embeddings.random_vectors[zlib.crc32(word.encode()) % 4096]
            )
    return normalize_vectors(vectors), weights
