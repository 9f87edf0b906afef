"""Candidate developments: groups of equivalent headlines, and sentences of news items, each with its role."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from heapq import nlargest

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ....text.excerpts import extract_bigrams
from ..schema import KIND_BY_ROLE, Role
from .cues import ANECDOTE, DENIAL, EDITORIAL, FUTURE, HUMAN_STORY, NOTICE_TITLE, PARTY_DENIAL, UNNAMED_SPEAKER
from .documents import Document
from .figures import states_casualties
from .headlines import Headline, extract_body_headlines, extract_headlines
from .roles import MODEL_ROLES, compute_news_probabilities, get_news_role, predict_roles
from .sentences import MIN_SENTENCE_LENGTH
from .subject import Subject, find_place_names

_MAX_HEADLINE_COUNT, _MAX_SENTENCE_COUNT, _MAX_BODY_COUNT = 800, 450, 600
_MIN_GROUP_OVERLAP = 0.7
#: Similar headlines that first appear further apart report separate occurrences.
_MAX_VARIANT_INTERVAL, _MAX_STATEMENT_INTERVAL = timedelta(days=3), timedelta(hours=8)
#: Headlines that differ in one of these report different facts.
_DISTINGUISHING_TOKEN = re.compile(r"\d+(?:\.\d+)?|[红橙黄蓝]色|[一二三四ⅠⅡⅢⅣ]级|解除|恢复|否认|辟谣|[未无不]|再次?")
_MIN_SENTENCE_PROBABILITY = 0.5
_NAMED_ACTOR = re.compile(
    "嫌[疑犯]|凶手|警方|涉事|肇事|原因|国务院|国家|管理部|总局|监管部门|调查组|明火|搜救|事发[前时]"
)
_DENIAL = re.compile(DENIAL)
_SANCTION = re.compile("解[聘雇]|开除|辞退|免职|被罚|刑拘")


@dataclass(frozen=True)
class Variant:
    """The occurrences of one wording, in time order, and its `role`."""

    occurrences: list[Headline]
    role: Role
    #: The probability that the wording reports a fact, instead of being advice, a forecast or a personal story.
    news_probability: float

    @property
    def text(self) -> str:
        """The wording."""
        return self.occurrences[0].text

    @cached_property
    def best_occurrence(self) -> Headline:
        """The first occurrence by an institution, otherwise in a news item; a tag ranks below a title or sentence."""
        return min(
            self.occurrences,
            key=lambda item: (not item.document.institution, not item.document.is_news, item.form == "hashtag"),
        )


@dataclass(frozen=True)
class Candidate:
    """Equivalent `variants`, the most frequent first. A sentence is its candidate's only variant."""

    variants: list[Variant]

    @property
    def text(self) -> str:
        """The most frequent wording."""
        return self.variants[0].text

    @property
    def role(self) -> Role:
        """The role of the most frequent wording."""
        return self.variants[0].role

    @property
    def is_sentence(self) -> bool:
        """Whether the text is from the body of a post."""
        return self.variants[0].occurrences[0].form == "sentence"

    @cached_property
    def headlines(self) -> list[Headline]:
        """The occurrences of all variants."""
        return [headline for variant in self.variants for headline in variant.occurrences]


def _compute_support(documents: Iterable[Document]) -> float:
    return sum(item.post_count + math.log1p(item.engagement) + 2 * bool(item.institution) for item in documents)


def _compute_variant_support(variant: Variant) -> float:
    return _compute_support(headline.document for headline in variant.occurrences)


def _classify_text(text: str, is_sentence: bool, probabilities: NDArray[np.float64]) -> Role:
    role: Role = MODEL_ROLES[probabilities.argmax()]
    if _DENIAL.search(text):
        return "statement" if PARTY_DENIAL.search(text) else "correction"
    if states_casualties(text):
        return "casualty"
    if HUMAN_STORY.search(text) and not is_sentence:
        return "story"
    if ANECDOTE.search(text) or HUMAN_STORY.search(text) or (EDITORIAL.match(text) and not is_sentence):
        return "other"
    if NOTICE_TITLE.match(text):
        return "statement"
    # A title that looks like no news may head some, so the probabilities of its passages decide.
    role = get_news_role(probabilities) if role == "other" else role
    # The headline of a sanction restates the offence, whose words outweigh its verb.
    role = "penalty" if role == "incident" and _SANCTION.search(text) else role
    return "forecast" if role in ("incident", "damage", "recovery") and FUTURE.search(text) else role


def list_variants(headlines: Iterable[Headline]) -> list[Variant]:
    """Return each distinct wording among `headlines`, classified."""
    occurrences: dict[str, list[Headline]] = defaultdict(list)
    for headline in headlines:
        occurrences[headline.text].append(headline)
    return [
        Variant(items, _classify_text(text, items[0].form == "sentence", row), float(compute_news_probabilities(row)))
        for (text, items), row in zip(occurrences.items(), predict_roles(list(occurrences)), strict=True)
    ]


def build_bigram_matrix(texts: Sequence[str]) -> csr_array:
    """Return the presence of each character bigram (columns) in each of `texts` (rows)."""
    index_by_bigram: dict[str, int] = {}
    rows = [
        [index_by_bigram.setdefault(bigram, len(index_by_bigram)) for bigram in sorted(extract_bigrams(text))]
        for text in texts
    ]
    indices = np.fromiter((index for row in rows for index in row), np.int64)
    offsets = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(indices), np.float32), indices, offsets), shape=(len(rows), len(index_by_bigram)))


def _group_variants(variants: Sequence[Variant]) -> list[Candidate]:
    """Add each of `variants`, which are in descending order of support, to the first equivalent candidate."""
    bigrams = build_bigram_matrix([variant.text for variant in variants])
    shared_counts = (bigrams @ bigrams.T).toarray()
    sizes = shared_counts.diagonal()
    is_similar = (shared_counts >= _MIN_GROUP_OVERLAP * np.minimum.outer(sizes, sizes)) & (
        shared_counts >= _MIN_GROUP_OVERLAP / 2 * np.maximum.outer(sizes, sizes)
    )
    tokens = [{*_DISTINGUISHING_TOKEN.findall(item.text), *find_place_names(item.text)} for item in variants]
    times = [variant.occurrences[0].document.time for variant in variants]
    groups: dict[int, list[Variant]] = {}
    for index, variant in enumerate(variants):
        matching_indices = (
            other
            for other in np.flatnonzero(is_similar[index, :index]).tolist()
            if other in groups and tokens[other] == tokens[index] and variants[other].role == variant.role
            if abs(times[other] - times[index])
            <= (_MAX_STATEMENT_INTERVAL if variant.role == "statement" else _MAX_VARIANT_INTERVAL)
        )
        groups.setdefault(next(matching_indices, index), []).append(variant)
    return list(map(Candidate, groups.values()))


def _select_bodies(documents: Sequence[Document], subject: Subject) -> list[Document]:
    """Return up to `_MAX_BODY_COUNT` news items about `subject`, in time order; near-copies have lower priority."""
    priorities, copy_counts = {}, defaultdict[str, int](int)
    for index, document in enumerate(documents):
        if document.is_news and subject.is_related(document.text, document.time):
            copy_counts[opening := document.text[:40]] += 1
            priorities[index] = _compute_support([document]) / copy_counts[opening] ** 2
    return [documents[index] for index in sorted(nlargest(_MAX_BODY_COUNT, priorities, key=priorities.__getitem__))]


def _is_self_contained(sentence: Variant, headline_texts: set[str], subject: Subject) -> bool:
    """Return whether `sentence` has a clear role and says whom it is about, so that it needs no headline."""
    text = sentence.text
    if sentence.role not in KIND_BY_ROLE or sentence.news_probability < _MIN_SENTENCE_PROBABILITY:
        return False
    # A copy without its brackets runs the title into the first sentence.
    if any(text[:end] in headline_texts and text[end].isalnum() for end in range(4, len(text) - MIN_SENTENCE_LENGTH)):
        return False
    if UNNAMED_SPEAKER.search(text) and not sentence.best_occurrence.document.is_speaker:
        return False
    return bool(subject.is_named_in(text) or find_place_names(text) or _NAMED_ACTOR.search(text))


def find_candidates(documents: Sequence[Document], subject: Subject) -> list[Candidate]:
    """Return the best-supported groups of headlines in `documents`, and then the best sentences."""
    headlines = list_variants(headline for document in documents for headline in extract_headlines(document))
    headline_texts = {variant.text for variant in headlines}
    sentences = list_variants(
        headline
        for document in _select_bodies(documents, subject)
        for headline in extract_body_headlines(document)
        if headline.text not in headline_texts
    )
    sentences = nlargest(
        _MAX_SENTENCE_COUNT,
        (variant for variant in sentences if _is_self_contained(variant, headline_texts, subject)),
        key=lambda variant: variant.news_probability * math.log1p(_compute_variant_support(variant)),
    )
    groups = _group_variants(nlargest(_MAX_HEADLINE_COUNT, headlines, key=_compute_variant_support))
    return [*groups, *(Candidate([variant]) for variant in sentences)]
