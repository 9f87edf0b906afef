"""The topic, lexicon and phrase vectors that `bert` reads beside the text.

The model carries its own topics and lexicon, so that an event's topic and word settings never change its scores.
The phrase vector is our addition: the logits of a linear n-gram model, in effect a lexicon learnt from the labels.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ....text import lexicon_scoring
from ....text.lexicon import load_base_lexicon
from ....text.segmenting import tokenize_texts
from ..model_store import Weights, pack_json, unpack_json
from .engine import POLARITY_SLICE
from .fast_training import fit_ngrams
from .linear import FloatArray
from .ngrams import compress_ngram_weights, compute_ngram_features, expand_ngram_weights
from .normalization import normalize_model_input
from .targets import TrainingSet

TOPIC_COUNT = 16
_MAX_VOCABULARY_SIZE = 8_000
_MAX_SAMPLE_SIZE = 30_000
_LEXICON_COLUMNS = {"word": pl.String, "role": pl.String, "value": pl.Float64, "emotion": pl.String}


def _extract_words(texts: pl.Series) -> pl.Series:
    return tokenize_texts(normalize_model_input(texts)).list.filter(pl.element().str.contains(r"^\p{Han}{2,}$"))


def fit_auxiliary_features(examples: TrainingSet, seed: int) -> Weights:
    """Return weights holding an LDA model of the texts, a copy of the current base lexicon and n-gram weights."""
    import tomotopy

    texts, rows = examples.texts, examples.training_indices
    phrase_weights, _ = fit_ngrams(compute_ngram_features(texts.gather(rows)), examples.targets[rows, POLARITY_SLICE])
    documents = [
        words for words in _extract_words(texts.sample(min(len(texts), _MAX_SAMPLE_SIZE), seed=seed)).to_list() if words
    ]
    vocabulary, topics = [], np.zeros((0, TOPIC_COUNT))
    if documents:
        lda = tomotopy.LDAModel(k=TOPIC_COUNT, seed=seed)
        for words in documents:
            lda.add_doc(words)
        lda.train(200, workers=1)
        vocabulary = list(lda.used_vocabs)[:_MAX_VOCABULARY_SIZE]  # the commonest come first
        topics = np.stack([lda.get_topic_word_dist(topic) for topic in range(TOPIC_COUNT)], axis=1)[
            :_MAX_VOCABULARY_SIZE
        ]
    return {
        "topic_words": pack_json(vocabulary),
        "topics": (topics / topics.sum(axis=1, keepdims=True)).astype(np.float16),
        "lexicon": pack_json(load_base_lexicon().select(*_LEXICON_COLUMNS).rows()),
        **compress_ngram_weights(phrase_weights),
    }


class AuxiliaryFeatures:
    """Extractor of the topic, lexicon and phrase features of texts."""

    def __init__(self, weights: Weights) -> None:
        self._words = pl.DataFrame({"word": unpack_json(weights["topic_words"])}, {"word": pl.String}).with_row_index(
            "id"
        )
        self._topics = weights["topics"].astype(np.float32) + 1e-6
        self._lexicon = pl.DataFrame(unpack_json(weights["lexicon"]), _LEXICON_COLUMNS, orient="row")
        self._phrase_weights = expand_ngram_weights(weights)

    def __call__(self, texts: pl.Series) -> FloatArray:
        """Return `TOPIC_COUNT` topic shares, the lexicon's positive strength, negative strength and balance, and three
        logits per text.
        """
        positive, negative = (
            lexicon_scoring.score_texts(normalize_model_input(texts), self._lexicon)["positive", "negative"]
            .to_numpy()
            .T
        )
        lexicon_features = [np.log1p(positive) / 2, np.log1p(negative) / 2, np.tanh((positive - negative) / 5)]
        return np.column_stack(
            [self._infer_topic_shares(texts), *lexicon_features, compute_ngram_features(texts) @ self._phrase_weights]
        ).astype(np.float32)

    def _infer_topic_shares(self, texts: pl.Series) -> FloatArray:
        """Infer topic shares by expectation-maximisation with fixed topics, which unlike sampling is deterministic."""
        occurrences = (
            _extract_words(texts).to_frame("word").with_row_index("post").explode("word").join(self._words, on="word")
        )
        post_indices, word_topic_weights = occurrences["post"].to_numpy(), self._topics[occurrences["id"].to_numpy()]
        aggregation_matrix = csr_array(
            (np.ones(len(post_indices), dtype=np.float32), (post_indices, np.arange(len(post_indices)))),
            shape=(len(texts), len(post_indices)),
        )
        shares = np.ones((len(texts), TOPIC_COUNT), dtype=np.float32)
        for _ in range(10):
            likelihoods = np.einsum("ij,ij->i", word_topic_weights, shares.take(post_indices, axis=0))
            aggregation_matrix.data = 1 / likelihoods[aggregation_matrix.indices]
            shares = shares * (aggregation_matrix @ word_topic_weights) + np.float32(0.1)
        return np.asarray(shares / shares.sum(axis=1, keepdims=True), dtype=np.float32)
