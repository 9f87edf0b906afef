"""Detection of texts that repeat a claim, in its own words or in others."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....text.claims import MIN_CLAIM_COVERAGE
from ....text.excerpts import extract_bigrams
from ....text.segmenting import HASHTAG, get_tokenizer, load_stop_words
from ....text.static_encoder import encode_texts
from .cues import FIGURE
from .subject import Subject

#: A word in this share of the posts names the event, and has this weight in a claim.
_MIN_COMMON_SHARE, _COMMON_WEIGHT = 0.08, 0.3
#: The similarities of two words between which one goes from not replacing the other to replacing it fully.
_SIMILARITY_RANGE = (0.3, 0.55)
_MIN_WORD_COVERAGE = 0.68
#: Per claim, this many distinct texts are compared by meaning. The others can only repeat its wording.
_MAX_COMPARED_COUNT = 1_000
_MAX_TEXT_LENGTH = 140
_NEGATION = "没有?|并?[未无]|不(?:是|会|可能)"


@dataclass(frozen=True)
class Claim:
    """The `text` of a claim, and its content `words` with their `weights`."""

    text: str
    words: list[str]
    weights: list[float]

    @property
    def anchors(self) -> list[str]:
        """The words that do not name the event, or else the whole text. A repetition has at least one verbatim."""
        return [word for word, weight in zip(self.words, self.weights, strict=True) if weight == 1] or [self.text]


def _list_content_words(text: str) -> list[str]:
    return [word for word in get_tokenizer().cut(text.lower()) if word.isalnum() and word not in load_stop_words()]


def build_claim(text: str, subject: Subject) -> Claim:
    """Return the claim `text`, in which single characters and the words that name `subject` have little weight."""
    words = list(dict.fromkeys(word for word in _list_content_words(text) if word not in "将被已"))
    common_terms = [term for term, share in subject.term_shares.items() if share >= _MIN_COMMON_SHARE]
    names = " ".join([*common_terms, *subject.party_names]).lower()
    return Claim(text, words, [_COMMON_WEIGHT if len(word) == 1 or word in names else 1.0 for word in words])


def _compute_word_coverages(texts: pl.Series, claim: Claim) -> NDArray[np.float64]:
    """Return the weighted share of the words of `claim` that each of `texts` has, or has a synonym of."""
    text_words = [_list_content_words(text) for text in texts]
    index_by_word = {word: index for index, word in enumerate(sorted({word for row in text_words for word in row}))}
    vectors = encode_texts(pl.Series([*index_by_word, *claim.words]))
    matches = np.interp(vectors[: len(index_by_word)] @ vectors[len(index_by_word) :].T, _SIMILARITY_RANGE, (0, 1))
    coverages = [
        np.maximum(
            matches[[index_by_word[word] for word in words]].max(axis=0, initial=0),
            [word in (text if len(word) > 1 else words) for word in claim.words],
        )
        for text, words in zip(texts, text_words, strict=True)
    ]
    return np.average(coverages, axis=1, weights=claim.weights)


def find_repetitions(texts: pl.Series, claim: Claim) -> pl.Series:
    """Return whether each of `texts` has most bigrams of `claim`, or most of its words or their synonyms."""
    bigrams = sorted(extract_bigrams(claim.text))
    bigram_counts = texts.str.extract_many(bigrams, overlapping=True, ascii_case_insensitive=True).list.n_unique()
    # The event's name alone may cover most of a claim, so a repetition also needs one of its specific words.
    has_anchor = texts.str.contains_any(claim.anchors, ascii_case_insensitive=True)
    is_repetition = has_anchor & (bigram_counts >= MIN_CLAIM_COVERAGE * len(bigrams))
    bodies = texts.str.replace_all(HASHTAG, " ").str.head(_MAX_TEXT_LENGTH).str.to_lowercase()
    # One specific word is no claim, and another number is another claim.
    is_compared = ~is_repetition & bodies.str.contains_any(claim.anchors) & (claim.weights.count(1) >= 2)
    for figure in FIGURE.findall(claim.text):
        is_compared &= bodies.str.contains(rf"(?:^|[^\d.]){pl.escape_regex(figure)}")
    # A negation that the claim lacks usually contradicts it.
    is_compared &= ~bodies.str.contains(_NEGATION) | pl.Series([claim.text]).str.contains(_NEGATION).item()
    compared_posts = pl.DataFrame({"body": bodies, "count": bigram_counts}).filter(is_compared).unique("body")
    compared_texts = compared_posts.top_k(_MAX_COMPARED_COUNT, by=["count", "body"])["body"]
    if compared_texts.is_empty():
        return is_repetition
    paraphrases = compared_texts.filter(_compute_word_coverages(compared_texts, claim) >= _MIN_WORD_COVERAGE)
    return is_repetition | bodies.is_in(paraphrases.implode())
