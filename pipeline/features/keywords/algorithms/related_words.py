"""Related words from word2vec (Mikolov et al., 2013), trained on the event's posts."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ....core.errors import InsufficientDataError
from ....core.progress import ProgressCallback, ignore_progress
from ....text.corpus import Corpus

MAX_TRAINING_POST_COUNT = 100_000
VECTOR_SIZE = 64
MIN_WORD_FREQUENCY, MAX_VOCABULARY_SIZE = 5, 20_000
MIN_VOCABULARY_SIZE = 50
#: Small corpora are trained for more epochs, up to this total token count.
_TRAINING_TOKEN_BUDGET = 3_000_000


def train_word_vectors(corpus: Corpus, report_progress: ProgressCallback = ignore_progress) -> pl.DataFrame:
    """Train unit-length skip-gram vectors (word, posts, vector).

    One thread and a fixed seed make them reproducible.
    """
    from gensim.models import Word2Vec

    documents = corpus.decode_words().to_list()
    model = Word2Vec(
        vector_size=VECTOR_SIZE,
        min_count=MIN_WORD_FREQUENCY,
        max_final_vocab=MAX_VOCABULARY_SIZE,
        sg=1,
        window=8,
        seed=0,
        workers=1,
    )
    model.build_vocab(documents)
    if len(model.wv) < MIN_VOCABULARY_SIZE:
        raise InsufficientDataError("topics.related.too_little_text")
    epoch_count = int(np.clip(_TRAINING_TOKEN_BUDGET // model.corpus_total_words, 3, 25))
    learning_rates = np.linspace(model.alpha, model.min_alpha, epoch_count + 1)
    for epoch in range(epoch_count):
        report_progress(epoch, epoch_count)
        model.train(
            documents,
            total_examples=len(documents),
            epochs=1,
            start_alpha=learning_rates[epoch],
            end_alpha=learning_rates[epoch + 1],
        )
    # Centre the vectors: on a small corpus they share a direction, which inflates every similarity.
    vectors = model.wv.vectors - model.wv.vectors.mean(axis=0)
    table = pl.DataFrame({"word": model.wv.index_to_key, "vector": vectors / np.linalg.norm(vectors, axis=1)[:, None]})
    return table.join(corpus.vocabulary.select("word", "posts"), on="word", maintain_order="left")


def find_related_words(vectors: pl.DataFrame, words: Sequence[str], count: int = 20) -> pl.DataFrame:
    """Return the `count` words nearest to the mean vector of `words` (word, posts, similarity); empty if none of
    `words` is in the vocabulary.
    """
    query_mask = vectors["word"].is_in([word.lower() for word in words])
    matrix = vectors["vector"].to_numpy()
    query_vector = matrix[query_mask.to_numpy()].sum(axis=0)
    similarities = vectors.select(
        "word", "posts", similarity=matrix @ query_vector / max(float(np.linalg.norm(query_vector)), 1e-9)
    )
    return similarities.filter(~query_mask & (pl.col("similarity") > 0)).sort("similarity", descending=True).head(count)
