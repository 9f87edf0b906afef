"""The selection of the passages that tell the event.

Selection is budgeted maximum coverage (Gillick and Favre, 2009) by Lin and Bilmes's (2010) greedy method: each step
takes the passage whose words add the most attention per scaled character.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ....text.sentence_vectors import normalize_vectors
from ....text.static_encoder import encode_texts
from ..schema import Development, Role
from .attention import Attention
from .candidates import build_bigram_matrix
from .cues import DISPUTE, FIGURE, ONSET
from .passages import Passage
from .priors import weigh_lead, weigh_wording
from .roles import MODEL_ROLES, compute_news_probabilities, predict_roles
from .subject import Subject

MAX_SELECTED_COUNT = 14
#: A passage costs its length plus this overhead, raised to `_COST_EXPONENT`.
_COST_OVERHEAD, _COST_EXPONENT = 20, 0.6
#: A selected word keeps this fraction of its weight.
_COVERED_WEIGHT = 0.1
#: A development needs this fraction of the gain of the third one.
_MIN_RELATIVE_GAIN = 0.1
#: Texts with a lower cosine similarity, or fewer shared words, do not corroborate each other.
_MIN_ECHO_SIMILARITY, _MIN_SHARED_WORD_COUNT = 0.27, 3
_SUPPORT_EXPONENT = 0.2
#: Credibility rises with the number of posts that carry a development, up to this number.
_SUFFICIENT_POST_COUNT, _COUNT_EXPONENT = 10, 0.1
#: A passage needs this probability of being news, or a third of it if that many posts carry it.
_MIN_NEWS_PROBABILITY, _WIDE_POST_COUNT = 0.4, 30
#: No word weighs more than the word of this rank, so that the event's name does not decide the selection.
_CAP_RANK = 8
#: The posts that carry a development add to the attention of its words.
_VOLUME_WEIGHT, _VOLUME_EXPONENT = 1.2, 0.8
#: Redundancy rises from 0 to 1 over these bigram overlaps, or cosine similarities of centred sentence vectors.
_OVERLAP_RANGE, _SIMILARITY_RANGE = (0.12, 0.6), (0.4, 0.85)
#: A passage with this redundancy is a restatement, and is never selected.
_MAX_REDUNDANCY = 0.55
_OUTCOME_ROLES: tuple[Role, ...] = ("casualty", "cause", "investigation", "penalty", "remedy", "recovery")
#: Each selected passage applies this factor to the others of its role.
_ROLE_DECAY = 0.88
_ROLE_DECAYS: dict[Role, float] = {"incident": 0.7, "casualty": 0.35, "market": 0.5, "story": 0.5, "recovery": 0.7}
#: A headline that is followed by what someone said is news, whatever its words.
_REPORTED_SPEECH = re.compile("：[^，：]{2,12}(?:称|表示)")
#: Reports of one arrest share few words.
_ARREST = re.compile("被捕|落网|抓获|被(?:警方|依法)?控制")
_NUMERALS = str.maketrans("一二两三四五六七八九ⅠⅡⅢⅣ", "12234567891234")
_MIN_LEAD_PROBABILITY = 0.35


@dataclass(frozen=True)
class Option:
    """A `passage` of the development at `index`."""

    index: int
    passage: Passage


def _weigh_columns(matrix: csr_array) -> csr_array:
    """Return `matrix` with each column weighted by its inverse document frequency."""
    return csr_array(matrix * np.log1p(matrix.shape[0] / matrix.sum(axis=0).clip(1)))


class PassageSelection:
    """The greedy selection among `options`, whose `developments` have their credibility as `score`."""

    def __init__(
        self, options: Sequence[Option], developments: Sequence[Development], attention: Attention, subject: Subject
    ) -> None:
        self.options, self.attention, self.subject = options, attention, subject
        self.developments = [developments[option.index] for option in options]
        self.texts = [option.passage.text for option in options]
        self.indices = np.array([option.index for option in options])
        self.rows = np.array([option.passage.headline.document.row for option in options])
        self.days = np.array([item.time.toordinal() for item in self.developments])
        self.roles = np.array([item.role for item in self.developments])
        self.matrix, self.bigrams = (
            attention.build_matrix(self.texts),
            _weigh_columns(build_bigram_matrix([text.translate(_NUMERALS) for text in self.texts])),
        )
        vectors = encode_texts(pl.Series(self.texts))
        self.vectors = normalize_vectors(vectors - vectors.mean(axis=0))
        self.figures = [set(FIGURE.findall(text)) - {f"{subject.magnitude}级"} for text in self.texts]
        self.probabilities = predict_roles(self.texts)
        self.costs = (np.array(list(map(len, self.texts))) + _COST_OVERHEAD) ** _COST_EXPONENT
        weights = attention.word_weights
        self.word_weights = weights.clip(max=np.sort(weights)[-_CAP_RANK:].min(initial=np.inf))
        self.initial_coverages = self.matrix @ self.word_weights
        post_counts = np.array([item.post_count for item in self.developments])
        self.volumes = _VOLUME_WEIGHT * (post_counts * attention.sampled_share) ** _VOLUME_EXPONENT
        self.credibilities = self._compute_credibilities()
        self.priors = self.credibilities * self._compute_news_weights()
        self.initial_gains = self.compute_gains()
        self.selected: list[int] = []

    def _compute_credibilities(self) -> NDArray[np.float64]:
        """Return the credibility times the support of similar texts; 0 for a lone private post with no echo."""
        echoes = self.attention.compute_echoes(self.matrix)
        echoes.data *= echoes.data >= _MIN_ECHO_SIMILARITY
        supports = echoes.power(2) @ self.attention.text_weights
        # The sample may hold the passage's own post too.
        restatements = (self.matrix @ self.attention.text_matrix.T >= _MIN_SHARED_WORD_COUNT) * (echoes > 0)
        is_corroborated = (restatements.sum(axis=1) > 1) | np.array(
            [item.post_count > 1 or item.institution is not None for item in self.developments]
        )
        scores = np.array(
            [item.score * min(item.post_count, _SUFFICIENT_POST_COUNT) ** _COUNT_EXPONENT for item in self.developments]
        )
        credibilities: NDArray[np.float64] = scores * is_corroborated * (1 + supports) ** _SUPPORT_EXPONENT
        return credibilities

    def _compute_news_weights(self) -> NDArray[np.float64]:
        """Return the weight of each option's role, wording and day."""
        is_matched_by_pattern = np.isin(self.roles, ("correction", "story"))
        weights = np.where(is_matched_by_pattern, 0.5, compute_news_probabilities(self.probabilities))
        weights = np.maximum(weights, [0.6 * bool(_REPORTED_SPEECH.search(text)) for text in self.texts])
        is_widely_posted = np.array([item.post_count >= _WIDE_POST_COUNT for item in self.developments])
        weights *= weights >= _MIN_NEWS_PROBABILITY * np.where(is_widely_posted, 0.3, 1)
        weights *= [
            weigh_wording(option.passage, role, self.subject)
            for option, role in zip(self.options, self.roles, strict=True)
        ]
        # Tolls, findings and penalties come when few people post, whereas a late emergency is usually another event.
        outcome_probabilities = self.probabilities[:, list(map(MODEL_ROLES.index, _OUTCOME_ROLES))].sum(axis=1)
        daily_shares = np.array([self.subject.get_daily_share(item.time) for item in self.developments])
        news_weights: NDArray[np.float64] = weights * daily_shares ** (0.4 - 0.36 * outcome_probabilities)
        return news_weights

    def compute_gains(self) -> NDArray[np.float64]:
        """Return the uncovered attention per cost of each option, weighted by its prior."""
        coverages = self.matrix @ self.word_weights
        volumes = self.volumes * np.sqrt((coverages + 1e-6) / (self.initial_coverages + 1e-6))
        gains: NDArray[np.float64] = self.priors * (coverages + volumes) / self.costs
        return gains

    def find_lead(self) -> int | None:
        """Return the position in `options` of the most central statement of the event itself, or None."""
        incidents, damages = (self.probabilities[:, MODEL_ROLES.index(role)] for role in ("incident", "damage"))
        probabilities = np.maximum(incidents + 0.4 * damages, 0.5 * (self.roles == "incident"))
        probabilities *= np.isin(self.roles, ("incident", "damage", "casualty", "cause"))
        centralities = (self.matrix @ self.attention.word_weights**0.7) / (self.matrix.sum(axis=1) + 4) ** 0.25
        scores = np.sqrt(self.credibilities) * centralities * probabilities * (1 + self.volumes) ** 0.15
        scores *= [
            weigh_lead(option.passage, item, self.subject)
            if probability >= _MIN_LEAD_PROBABILITY and not item.has_total
            else 0
            for option, item, probability in zip(self.options, self.developments, probabilities, strict=True)
        ]
        return int(scores.argmax()) if scores.any() else None

    def _compute_redundancies(self, position: int) -> NDArray[np.float64]:
        """Return how far each option restates the one at `position`, from 0 to 1, by wording or by meaning."""
        sizes, is_same_role = self.bigrams.sum(axis=1), self.roles == self.roles[position]
        # A passage that contains a shorter one of the same role restates it too.
        sizes = np.where(is_same_role, sizes.clip(max=sizes[position]), sizes).clip(1e-6)
        overlaps = self.bigrams @ (self.bigrams[[position]].toarray()[0] > 0) / sizes
        similarities = self.vectors @ self.vectors[position]
        # The end of a measure or an impact has nearly the same words as its start.
        is_comparable = (self.roles == "recovery") == (self.roles[position] == "recovery")
        redundancies: NDArray[np.float64] = np.maximum(
            np.interp(overlaps, _OVERLAP_RANGE, (0, 1)), np.interp(similarities, _SIMILARITY_RANGE, (0, 1))
        ) * np.where(is_comparable, 1, 0.4)
        return redundancies

    def select_option(self, position: int) -> None:
        """Add the option at `position`, and discount its words, its role and the options that restate it."""
        self.selected.append(position)
        self.word_weights *= 1 - (1 - _COVERED_WEIGHT) * self.attention.match_words(self.matrix[[position]].indices)
        is_same_role = self.roles == self.roles[position]
        development = self.developments[position]
        role_decay = 1 if development.has_total else _ROLE_DECAYS.get(development.role, _ROLE_DECAY)
        is_same_source = (self.indices == self.indices[position]) | (self.rows == self.rows[position]) & is_same_role
        self.priors *= np.where(is_same_source, 0, np.where(is_same_role, role_decay, 1))
        redundancies = self._compute_redundancies(position)
        self.priors *= (1 - redundancies) * (redundancies < _MAX_REDUNDANCY)
        if _ARREST.search(self.texts[position]):
            self.priors *= [0.2 if _ARREST.search(text) else 1 for text in self.texts]
        self.priors *= [0.4 if item and item <= self.figures[position] else 1 for item in self.figures]

    def select_lead(self, position: int) -> None:
        """Add the option at `position`, and discount the other reports of the event's onset."""
        self.select_option(position)
        openings = [text.partition("，")[0] for text in self.texts]
        has_onset_verb = np.array([bool(ONSET.search(text)) and self.subject.is_named_in(text) for text in openings])
        is_onset = has_onset_verb | (self.roles == "incident") & list(map(self.subject.is_onset, self.texts))
        # If the lead gives only the deed, another report must still give the accusation.
        if not DISPUTE.search(self.texts[position]):
            is_onset &= [not DISPUTE.search(text) for text in self.texts]
        self.priors *= np.where(is_onset & (abs(self.days - self.days[position]) <= 2), 0.2, 1)

    def select_remaining(self) -> None:
        """Add options in order of gain, up to `MAX_SELECTED_COUNT`. Totals are left to the tolls."""
        self.priors *= [not item.has_total for item in self.developments]
        selected_gains: list[float] = []
        while len(self.selected) < MAX_SELECTED_COUNT and (gains := self.compute_gains()).any():
            if len(selected_gains) >= 3 and gains.max() < _MIN_RELATIVE_GAIN * selected_gains[2]:
                break
            selected_gains.append(gains.max())
            self.select_option(int(gains.argmax()))
