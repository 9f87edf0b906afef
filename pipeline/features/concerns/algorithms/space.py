"""The vector space in which an event's concern sentences are compared."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from ....text.excerpts import extract_bigrams
from ....text.sentence_vectors import FUNCTION_CHARACTERS, Matrix, extract_aspect_words, load_aspects, normalize_vectors
from ....text.static_encoder import encode_texts, extract_token_ids, load_token_table
from .sentence_model import build_keyword_matrix, load_subject_weights, predict_aspects
from .sentences import remove_markup
from .span_features import NON_CONTENT_PATTERN

#: The share of a vector's squared norm that a certain aspect takes. The words take the rest.
_ASPECT_SHARE = 0.5
#: A token in this share of the event's texts has half its weight, because it names the event, not a concern.
_HALF_WEIGHT_SHARE = 0.12
#: A cluster has an aspect if its sentences have it with this mean probability.
_MIN_ASPECT_PROBABILITY = 0.35
#: Added to the text count, so that no token of a small export counts as frequent.
_PRIOR_TEXT_COUNT = 100
_BIGRAM_SAMPLE_SIZE, _COMMON_BIGRAM_SHARE, _EVENT_WORD_SHARE = 600, 0.12, 0.3


@dataclass(frozen=True)
class ConcernSpace:
    """The ids of the `aspects` that apply to an event, and the weight of each token in it."""

    aspects: Collection[int]
    token_weights: Matrix
    #: Character bigrams that occur throughout the event, such as those of its name.
    common_bigrams: frozenset[str]
    #: Aspect words that name the event, as 高速 does when a highway collapses, and so indicate no aspect.
    event_words: frozenset[str]
    _vector_by_title: dict[str, Matrix] = field(default_factory=dict, init=False, compare=False)

    @classmethod
    def fit(cls, texts: pl.Series, aspects: Collection[int]) -> "ConcernSpace":
        """Return the space in which the tokens that are frequent in `texts` have a low weight."""
        token_ids = extract_token_ids(texts).list.unique().explode(empty_as_null=False).to_numpy()
        shares = np.bincount(token_ids, minlength=len(load_token_table().tokens)) / (len(texts) + _PRIOR_TEXT_COUNT)
        weights = (load_subject_weights() / (1 + shares / _HALF_WEIGHT_SHARE)).astype(np.float32)
        sample = remove_markup(pl.lit(texts.head(_BIGRAM_SAMPLE_SIZE))).str.replace_all(NON_CONTENT_PATTERN, " ")
        sample_texts = pl.select(sample).to_series()
        counts = Counter(bigram for text in sample_texts for bigram in extract_bigrams(text))
        min_count = _COMMON_BIGRAM_SHARE * (len(sample_texts) + _PRIOR_TEXT_COUNT)
        common_bigrams = frozenset(bigram for bigram, count in counts.items() if count >= min_count)
        word_counts = extract_aspect_words(texts.head(_BIGRAM_SAMPLE_SIZE)).unique()["word"].value_counts()
        event_words = word_counts.filter(pl.col("count") >= _EVENT_WORD_SHARE * (len(sample_texts) + _PRIOR_TEXT_COUNT))
        return cls(aspects, weights, common_bigrams, frozenset(event_words["word"]))

    def encode(self, texts: pl.Series, aspect_factors: Matrix | None = None) -> Matrix:
        """Return a unit vector per text: its words' vector, followed by one coordinate per aspect.

        `aspect_factors` scale the aspect coordinates: one row per text, and one column in all or per aspect.
        """
        word_vectors = encode_texts(texts, self.token_weights)
        probabilities = predict_aspects(
            word_vectors, build_keyword_matrix(texts, ignored_words=self.event_words), self.aspects
        )
        if aspect_factors is not None:
            probabilities *= aspect_factors
        aspect_scale = np.float32(np.sqrt(_ASPECT_SHARE / (1 - _ASPECT_SHARE)))
        return normalize_vectors(np.hstack([word_vectors, aspect_scale * probabilities]))

    def mentions_event(self, text: str) -> bool:
        """Return whether `text` contains one of `common_bigrams`, such as part of the event's name."""
        return not self.common_bigrams.isdisjoint(extract_bigrams(text))

    def extract_distinctive_characters(self, text: str) -> set[str]:
        """Return the characters of `text` other than function characters and those of its `common_bigrams`."""
        return set(text).difference(FUNCTION_CHARACTERS, "， ", *(self.common_bigrams & extract_bigrams(text)))

    def encode_titles(self, titles: Sequence[str]) -> Matrix:
        """Return the vectors of `titles`. They are cached, since `encode` has a high cost per call."""
        if new_titles := [title for title in dict.fromkeys(titles) if title not in self._vector_by_title]:
            self._vector_by_title.update(zip(new_titles, self.encode(pl.Series(new_titles)), strict=True))
        size = load_token_table().vectors.shape[1] + load_aspects().height
        return np.array([self._vector_by_title[title] for title in titles], np.float32).reshape(-1, size)


def extract_word_vectors(vectors: Matrix) -> Matrix:
    """Return the unit word vectors from which `ConcernSpace.encode` built `vectors`."""
    return normalize_vectors(vectors[:, : -load_aspects().height])


def extract_aspect_probabilities(vectors: Matrix) -> Matrix:
    """Return the aspect probabilities from which `ConcernSpace.encode` built `vectors`."""
    word_vectors, aspect_vectors = np.hsplit(vectors, [-load_aspects().height])
    word_norms = np.maximum(np.linalg.norm(word_vectors, axis=1, keepdims=True), 0.5)
    return aspect_vectors / word_norms * np.float32(np.sqrt((1 - _ASPECT_SHARE) / _ASPECT_SHARE))


def get_family(aspect: int | None) -> str | None:
    """Return the name shared by the aspects that are one concern, such as Cause and Investigation."""
    return None if aspect is None else load_aspects()["family"][aspect] or load_aspects()["en"][aspect]


def find_main_aspect(vectors: Matrix) -> int | None:
    """Return the id of the aspect that most of `vectors` have, if any."""
    probabilities = extract_aspect_probabilities(vectors).sum(0) / max(1, len(vectors))
    return int(probabilities.argmax()) if probabilities.max() >= _MIN_ASPECT_PROBABILITY else None


def find_family(vector: Matrix) -> str | None:
    """Return the aspect family of one `vector`, if any."""
    return get_family(find_main_aspect(vector[None]))
