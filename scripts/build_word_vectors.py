"""Distil the word vectors that concerns are compared with: python -m scripts.build_word_vectors DATA_FOLDER

Each common word is passed alone through a multilingual sentence encoder, as model2vec does. The vectors are centred,
reduced, partly whitened (which spreads out what the encoder crowds together) and stored as bytes.
"""

import argparse
from pathlib import Path

import jieba
import numpy as np
import polars as pl
import torch
from transformers import AutoModel, AutoTokenizer

from pipeline.text.segmenting import tokenize_texts
from pipeline.text.sentence_vectors import WORD_VECTORS_PATH

ENCODER_NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
VOCABULARY_SIZE = 24_000
VECTOR_SIZE = 128


def select_common_words(data_directory: Path) -> pl.DataFrame:
    """Return the top `word, frequency` rows.

    `frequency` is the mean of a word's shares in Weibo posts and in jieba's more formal dictionary.
    """
    texts = pl.concat(
        [pl.read_csv(data_directory / name)["text"] for name in ("unlabelled.csv.gz", "emotion_train.csv.gz")]
    )
    weibo_counts = tokenize_texts(texts).explode().rename("word").value_counts(name="count")
    jieba.initialize()
    dictionary_counts = pl.DataFrame({"word": list(jieba.dt.FREQ), "count": list(jieba.dt.FREQ.values())})
    shares = [
        table.filter(pl.col("word").str.contains(r"^\p{Han}{1,5}$")).select(
            "word", share=pl.col("count") / pl.sum("count")
        )
        for table in (weibo_counts, dictionary_counts)
    ]
    words = pl.concat(shares).group_by("word").agg(frequency=(pl.sum("share") / 2).cast(pl.Float32))
    return words.sort("frequency", "word", descending=True).head(VOCABULARY_SIZE)


@torch.inference_mode()
def encode_words(words: list[str]) -> np.ndarray:
    """Return the mean-pooled encoder output of each word."""
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER_NAME), AutoModel.from_pretrained(ENCODER_NAME).eval()
    tokens = tokenizer(words)["input_ids"]
    lengths = np.array([len(ids) for ids in tokens])
    vectors = np.zeros((len(words), model.config.hidden_size), np.float32)
    # Words of one length need no padding.
    for length in np.unique(lengths):
        same_length_indices = np.flatnonzero(lengths == length)
        for batch in np.array_split(same_length_indices, len(same_length_indices) // 256 + 1):
            vectors[batch] = model(torch.tensor([tokens[index] for index in batch])).last_hidden_state.mean(1).numpy()
    return vectors


def compress_vectors(vectors: np.ndarray) -> np.ndarray:
    """Centre `vectors`, project them on their principal components, partly whiten them and quantise to int8."""
    centred = vectors - vectors.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    whitened = centred @ axes[:, -VECTOR_SIZE:] / variances[-VECTOR_SIZE:] ** 0.4
    return np.round(127 * whitened / np.abs(whitened).max(1, keepdims=True)).astype(np.int8)


def main() -> None:
    """Write the word vectors."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    words = select_common_words(parser.parse_args().data)
    words.with_columns(vector=compress_vectors(encode_words(words["word"].to_list()))).write_parquet(WORD_VECTORS_PATH)


if __name__ == "__main__":
    main()
