"""A multinomial logistic model of the act that a post performs, on character unigrams and bigrams.

`scripts/train_topic_acts.py` fits its weights. The acts' cues and the post's polarity add to its logits, and
`ActModel.fit` adapts it to an event.
"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from string import ascii_lowercase, ascii_uppercase
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....core.softmax import compute_softmax
from ....text.corpus import Ids
from .engines import Weights
from .frames import FRAMES_PATH, MAX_TEXT_LENGTH, build_act_memberships, count_cues, load_acts

if TYPE_CHECKING:
    from scipy.sparse import csr_array

WEIGHTS_PATH = FRAMES_PATH.with_name("act_weights.parquet")
#: The stored weights are integers in units of this value.
WEIGHT_STEP = 0.125
FEATURE_BITS = 20
#: Added to a text's feature count in its L2 norm, so that a very short text gives weak evidence.
LENGTH_SMOOTHING = 4
#: The logit offset of each voice for a news item, and for a negative, neutral and positive personal post.
VOICE_OFFSETS = {
    "any": (0, -0.3, 0, -0.3),
    "factual": (0.5, -1.5, -0.3, -1.2),
    "personal": (-3, 0, 0, 0),
    "critical": (-3, 0.7, -1.5, -2.5),
    "approving": (-1, -1.2, -0.3, 0.7),
}
#: The logit of one cue. Several cues of an act count as the square root of their number.
CUE_LOGIT = 3.0
PRIOR_ITERATION_COUNT = 4
#: The exponent of the ratio of an act's share in the event to a uniform share. 1 would let one act absorb the others.
PRIOR_EXPONENT = 0.8
#: The weight in that share of a post without a cue of the act. The model alone finds acts that an event lacks.
UNCONFIRMED_WEIGHT = 0.05
#: The share of the posts of an act, and of a general act, that must contain one of its cues.
MIN_CUE_SHARE, MIN_GENERAL_CUE_SHARE, LIMIT_ITERATION_COUNT = 0.48, 0.14, 8
#: The share of the posts that must contain a cue of an act's prerequisites.
MIN_PREREQUISITE_SHARE = 0.008
EXCLUDED_LOGIT = -50
#: The weight of the naive Bayes model that the event's own posts train, and its smoothing in posts.
EVENT_MODEL_WEIGHT, SMOOTHING_POST_COUNT = 1.6, 8
#: That model uses the features that occur in at least this number, and at most this share, of the posts.
MIN_EVENT_FEATURE_COUNT, MAX_EVENT_FEATURE_SHARE = 3, 0.15
#: Added to the logit of chatter for a text with 0, 1, 2 and more features. Such a text seldom shows an act.
SHORT_TEXT_LOGITS = np.array([50, 4, 3, 3, 1.5, 1.5, 0], np.float32)
_MARKUP = "http[!-~]*|〔[^〕]*〕"
_SPACE = ord(" ")


@cache
def _build_code_table() -> NDArray[np.uint32]:
    """Return the normalised code of each code point. It is a space for a character that is no feature."""
    table = np.full(sys.maxunicode + 1, _SPACE, np.uint32)
    retained_codes = [*range(0x3400, 0xA000), *map(ord, ascii_lowercase + "？！【🙏🕯🆘😂🤣")]
    table[retained_codes] = retained_codes
    table[list(map(ord, ascii_uppercase + "?!"))] = list(map(ord, ascii_lowercase + "？！"))
    return table


def extract_features(texts: pl.Series) -> "csr_array":
    """Return the text-by-feature matrix of hashed character unigrams and bigrams, with rows of almost unit norm.

    A run of one character counts once. A feature that recurs otherwise has several entries, which saves sorting them.
    """
    from scipy.sparse import csr_array

    lines = texts.str.head(MAX_TEXT_LENGTH).str.strip_prefix("回复").str.replace_all(_MARKUP, " ") + " "
    codes = _build_code_table()[np.frombuffer(lines.str.join("").item().encode("utf-32-le"), np.uint32)]
    next_codes, is_new = np.roll(codes, -1), (codes != np.roll(codes, 1)) & (codes != _SPACE)
    # A single Latin letter has no meaning, so only its bigrams are features.
    unigram_mask = is_new & (codes > 0x7F)
    bigram_mask = (codes != _SPACE) & (next_codes != _SPACE) & (is_new | (codes != next_codes))
    features = np.column_stack([codes, codes * 65_599 + next_codes])[np.column_stack([unigram_mask, bigram_mask])]
    lengths = lines.str.len_chars().to_numpy().astype(np.int64)
    feature_counts = np.add.reduceat(
        unigram_mask.view(np.uint8) + bigram_mask, lengths.cumsum() - lengths, dtype=np.int32
    )
    columns = ((features * np.uint32(2_654_435_761)) >> (32 - FEATURE_BITS)).view(np.int32)
    values = np.repeat((feature_counts + LENGTH_SMOOTHING).astype(np.float32) ** -0.5, feature_counts)
    offsets = np.concatenate([[0], feature_counts.cumsum()]).astype(np.int32)
    return csr_array((values, columns, offsets), shape=(len(texts), 2**FEATURE_BITS))


@cache
def _load_general_weights() -> tuple[Ids, Weights]:
    """Load the bundled features, and their weights per act."""
    table = pl.read_parquet(WEIGHTS_PATH)
    weights = table.select(act.key for act in load_acts()).to_numpy(order="c") * np.float32(WEIGHT_STEP)
    return table["feature"].to_numpy(), weights


def _score_cues_and_voices(documents: pl.DataFrame, cue_counts: Weights) -> Weights:
    """Return the post-by-act logits of `CUE_LOGIT` and `VOICE_OFFSETS`."""
    offsets = np.array([VOICE_OFFSETS[act.voice] for act in load_acts()], np.float32).T
    polarity = pl.col("polarity").replace_strict({"negative": 1, "positive": 3}, default=2)
    voices = documents.select(pl.when("is_news").then(0).otherwise(polarity)).to_series().to_numpy()
    return CUE_LOGIT * np.sqrt(cue_counts) + offsets[voices]


def _fit_event_weights(features: "csr_array", probabilities: Weights) -> tuple[Ids, Weights]:
    """Return the frequent columns of `features`, and their log-likelihood ratio per act under `probabilities`."""
    features = features.copy()
    features.sum_duplicates()
    post_counts = np.bincount(features.indices)
    columns = np.flatnonzero(
        (post_counts >= MIN_EVENT_FEATURE_COUNT) & (post_counts <= MAX_EVENT_FEATURE_SHARE * len(probabilities))
    )
    # Squaring gives confident posts, and each post's best act, more weight.
    counts = (features[:, columns] > 0).T @ probabilities**2 * 1.5
    act_shares = counts.sum(axis=0) / max(counts.sum(), 1)
    smoothing = SMOOTHING_POST_COUNT * act_shares + 0.3
    log_lift = np.log((counts + smoothing) / (counts.sum(axis=1, keepdims=True) * act_shares + smoothing))
    return columns, (EVENT_MODEL_WEIGHT * log_lift).astype(np.float32)


def _exclude_inapplicable_acts(cue_mask: NDArray[np.bool_]) -> Weights:
    """Return `EXCLUDED_LOGIT` for each act whose prerequisites have cues in too few posts, else 0."""
    prerequisites = [act.prerequisites.split() or [act.key] for act in load_acts()]
    shares = (cue_mask @ build_act_memberships(prerequisites) > 0).mean(axis=0)
    return EXCLUDED_LOGIT * (shares < MIN_PREREQUISITE_SHARE) * [bool(act.prerequisites) for act in load_acts()]


def _limit_unconfirmed_acts(logits: Weights, cue_mask: NDArray[np.bool_], is_hazard: bool) -> Weights:
    """Return the non-positive offsets to `logits` after which enough posts of each act contain one of its cues."""
    # Everyone in a stricken area has an experience, whereas few who discuss an accident or a dispute have one.
    general_mask = [act.is_general and (is_hazard or act.key != "experience") for act in load_acts()]
    min_shares = np.where(general_mask, MIN_GENERAL_CUE_SHARE, MIN_CUE_SHARE)
    has_cues, offsets = np.array([bool(act.cues) for act in load_acts()]), np.zeros(logits.shape[1], np.float32)
    for _ in range(LIMIT_ITERATION_COUNT):
        probabilities = compute_softmax(logits + offsets)
        cue_shares = ((probabilities * cue_mask).sum(axis=0) + 0.1) / (probabilities.sum(axis=0) + 0.1)
        offsets = np.minimum(0, offsets + 1.5 * has_cues * np.log(cue_shares / min_shares), dtype=np.float32)
    return offsets


@dataclass(frozen=True)
class ActModel:
    """An event's `log_priors` per act, and the `weights` per act that it adds to the bundled ones of its `features`."""

    log_priors: Weights
    features: Ids
    weights: Weights

    @classmethod
    def fit(cls, documents: pl.DataFrame, search_words: Sequence[str], is_hazard: bool) -> tuple["ActModel", Weights]:
        """Return the model adapted to `documents` by one round of self-training, and its `predict_acts` for them.

        The acts' shares are estimated by expectation-maximisation (Saerens et al., 2002). The weights of the
        `search_words` are cancelled, since posts of every act contain them. `is_hazard` marks a natural hazard.
        """
        general_features, general_weights = _load_general_weights()
        search_mask = np.isin(general_features, extract_features(pl.Series(["", *search_words])).indices)
        features, cue_counts = extract_features(documents["body"]), count_cues(documents["body"])
        offsets, cue_mask = _score_cues_and_voices(documents, cue_counts), cue_counts > 0
        log_priors = np.zeros(len(load_acts()), np.float32)
        model = cls(log_priors, general_features[search_mask], -general_weights[search_mask])
        logits = model._compute_logits(features) + offsets
        exclusions = _exclude_inapplicable_acts(cue_mask)
        for _ in range(PRIOR_ITERATION_COUNT):
            shares = (compute_softmax(logits + log_priors) * np.where(cue_mask, 1, UNCONFIRMED_WEIGHT)).mean(axis=0)
            log_priors = (PRIOR_EXPONENT * np.log(shares + 5e-4) + exclusions).astype(np.float32)
        columns, weights = _fit_event_weights(features, compute_softmax(logits + log_priors))
        model = cls(log_priors, np.concatenate([model.features, columns]), np.vstack([model.weights, weights]))
        logits = model._compute_logits(features) + offsets
        corrections = _limit_unconfirmed_acts(logits, cue_mask, is_hazard)
        return replace(model, log_priors=log_priors + corrections), compute_softmax(logits + corrections)

    @cached_property
    def _combined_weights(self) -> tuple[Ids, Weights]:
        """The weight row of each hashed feature, and the row-by-act weights. Row 0 is zero, for unknown features."""
        general_features, general_weights = _load_general_weights()
        features, rows = np.union1d(general_features, self.features), np.zeros(2**FEATURE_BITS, np.int32)
        rows[features] = np.arange(1, len(features) + 1)
        weights = np.zeros((len(features) + 1, len(self.log_priors)), np.float32)
        weights[rows[general_features]] = general_weights
        np.add.at(weights, rows[self.features], self.weights)
        return rows, weights

    def _compute_logits(self, features: "csr_array") -> Weights:
        from scipy.sparse import csr_array

        rows, weights = self._combined_weights
        matrix = csr_array((features.data, rows[features.indices], features.indptr), (features.shape[0], len(weights)))
        logits = matrix @ weights + self.log_priors
        chatter_index = [act.key for act in load_acts()].index("chatter")
        logits[:, chatter_index] += SHORT_TEXT_LOGITS.take(np.diff(features.indptr), mode="clip")
        return logits

    def predict_acts(self, documents: pl.DataFrame) -> Weights:
        """Return the post-by-act probabilities of `documents` (body, is_news, polarity)."""
        keys = documents.select("body", "is_news", "polarity").hash_rows().to_numpy()
        _, first_rows, distinct_indices = np.unique(keys, return_index=True, return_inverse=True)
        documents = documents.select("body", "is_news", "polarity")[first_rows]
        logits = self._compute_logits(extract_features(documents["body"]))
        logits += _score_cues_and_voices(documents, count_cues(documents["body"]))
        return compute_softmax(logits)[distinct_indices]

    def to_table(self) -> pl.DataFrame:
        """Return the model as one row per feature, after a first row with the priors."""
        weights = np.vstack([self.log_priors, self.weights])
        return pl.DataFrame({"feature": np.append(0, self.features), "weights": weights})

    @classmethod
    def from_table(cls, table: pl.DataFrame) -> "ActModel":
        """Restore a model from the result of `to_table`."""
        weights = table["weights"].to_numpy()
        return cls(weights[0], table["feature"].to_numpy()[1:], weights[1:])
