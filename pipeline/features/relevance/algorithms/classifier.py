"""The log-odds that each post is off-topic, and the resulting exclusion reason. See docs/methods/relevance.md."""

import numpy as np
import polars as pl

from ...sentiment.algorithms.linear import FloatArray
from .duplicates import ContentGroups
from .event_model import PROMOTION_MIDPOINT, EventModel
from .features import add_mixture_logits, build_context_features, select_text_features
from .ngrams import HASHTAG_PATTERN
from .post_texts import PostTexts
from .refinement import refine_logits
from .threads import compute_digression_logits
from .weights import PROMOTION_GENRES, RelevanceWeights

_SLICE_SIZE = 100_000
#: The candidate thresholds of the model's logit. See `_select_threshold`.
_THRESHOLDS = np.arange(0.5, 6.6, 0.25)
#: The share of on-topic posts above the lowest threshold, and its exponential decay per unit of logit.
_FALSE_POSITIVE_RATE, _FALSE_POSITIVE_DECAY = 0.02, 0.8
#: That share doubles for posts above this number of characters.
_MAX_ORDINARY_LENGTH = 100
_MAX_FALSE_DISCOVERY_RATE = 0.4
#: Added to `PROMOTION_MIDPOINT` to give the score above which promotion needs no other evidence.
_PROMOTION_MARGIN = 1.0
#: Raises that score for a text of fewer characters than `_SHORT_TEXT_LENGTH`, where one word decides it.
_SHORT_TEXT_MARGIN, _SHORT_TEXT_LENGTH = 1.0, 16
#: Raises that score for media and official accounts, whose notices often list hotlines.
_INSTITUTION_MARGIN = 2.0
#: Lowers the model's logit for those accounts.
_INSTITUTION_LOGIT = 1.0
#: Wording of complaints, sarcasm and crisis notices, which borrow the vocabulary of adverts but rarely occur in them.
_GRIEVANCE_PATTERN = (
    "投诉|维权|召回|约谈|涉事|通报|立案|致歉|道歉|赔偿|说法|骗|坑人|太坑|垃圾|恶心|离谱|无语|失望|太差|笑话|摆设|呵呵|好一个|"
    "所谓的|凭什么|谁敢|还有脸|还好意思|占线|打不通|没人[接管理来]|不理|不给|不肯|没来|没修好|踢皮球|[服点傅家方]说|"
    "过分|停运|绕行|交通管制|遥遥无期|霸王条款|后怕|变质|不退|退[款钱费](?:难|不|没)"
)
_GRIEVANCE_MARGIN = 5.0
#: A longer text often has such a word by chance, so it gets `_WEAK_MARGIN`, as does concern for others' safety.
_MAX_GRIEVANCE_LENGTH, _WEAK_MARGIN = 140, 1.0
#: An unrelated grievance is pasted under trending hashtags, so this many copies also get only `_WEAK_MARGIN`.
_MIN_PASTED_COUNT = 4
_SAFETY_PATTERN = "注意安全|平安|小心点|还安全|安全[吗第]|保护好自己"
#: Multiplies a positive `negativity`: excluding a complaint is worse than counting an advert.
_NEGATIVITY_MARGIN = 0.3
#: An excluded post with at least this promotion score is listed under its genre of promotion.
_MIN_NAMED_PROMOTION_SCORE = 1.0


def compute_component_logits(features: pl.DataFrame, coefficients: FloatArray) -> FloatArray:
    """Return logits with shape (post, component). The last row of `coefficients` is the bias."""
    return np.asarray(features.cast(pl.Float32).to_numpy() @ coefficients[:-1] + coefficients[-1], np.float32)


def _compute_model_logits(scores: pl.DataFrame, event: EventModel, weights: RelevanceWeights) -> FloatArray:
    """Return the second stage's logits. A stage adds its components' odds, so that either suffices."""
    scores = add_mixture_logits(scores, event)
    features = select_text_features(scores, event)
    text_logits = np.vstack(
        [
            compute_component_logits(posts.lazy().select(**features).collect(), weights.text_coefficients)
            for posts in scores.iter_slices(_SLICE_SIZE)
        ]
    )
    context_features = build_context_features(scores, event, text_logits)
    return np.asarray(np.logaddexp(*compute_component_logits(context_features, weights.context_coefficients).T))


def _compute_wording_margins(own_texts: pl.Series) -> pl.Series:
    # A hashtag such as #某某致歉# states the event, not the author's complaint.
    body = pl.first().str.replace_all(HASHTAG_PATTERN, " ")
    is_grievance = body.str.contains(_GRIEVANCE_PATTERN)
    margin = (
        pl.when(is_grievance, pl.first().str.len_chars() <= _MAX_GRIEVANCE_LENGTH)
        .then(_GRIEVANCE_MARGIN)
        .when(is_grievance | body.str.contains(_SAFETY_PATTERN))
        .then(_WEAK_MARGIN)
    )
    return own_texts.to_frame().select(margin.otherwise(0.0)).to_series()


def _select_threshold(logits: FloatArray, long_post_count: int = 0) -> float:
    """Return the lowest of `_THRESHOLDS` whose expected false discovery rate is acceptable, or else the highest.

    This is the Benjamini-Hochberg procedure on the `logits` of distinct posts. In an export with nothing off-topic,
    no more posts pass a threshold than on-topic posts would, so the threshold rises.
    """
    high_logits = logits[logits > _THRESHOLDS[0]]
    excluded_counts = np.array([(high_logits > threshold).sum() for threshold in _THRESHOLDS])
    false_rates = _FALSE_POSITIVE_RATE * np.exp(-_FALSE_POSITIVE_DECAY * (_THRESHOLDS - _THRESHOLDS[0]))
    is_acceptable = false_rates * (len(logits) + long_post_count) <= _MAX_FALSE_DISCOVERY_RATE * excluded_counts
    return float(_THRESHOLDS[is_acceptable].min(initial=_THRESHOLDS[-1]))


def _select_off_topic_reason() -> pl.Expr:
    """Return the expression for the reason that best describes a scored post, supposing that it is off-topic."""
    return (
        pl.when(pl.col("promotion") >= _MIN_NAMED_PROMOTION_SCORE)
        .then(pl.col("promotion_genre").replace_strict(dict(enumerate(PROMOTION_GENRES)), return_dtype=pl.String))
        .when("has_event_hashtag")
        .then(pl.lit("rider"))
        .otherwise(pl.lit("other_subject"))
    )


def classify_posts(
    scores: pl.DataFrame, texts: PostTexts, event: EventModel, weights: RelevanceWeights
) -> pl.DataFrame:
    """Return `off_topic_logit`, which is positive if the post should be excluded, and its `predicted_reason`.

    Posts with the same content get the same logit.
    """
    groups = ContentGroups.from_scores(scores)
    lengths, negativities = (scores[name].to_numpy()[groups.first_rows] for name in ("content_length", "negativity"))
    is_institution = scores["account_type"].is_in(["media", "official"]).to_numpy()
    model_logits = digression_logits = np.full(len(lengths), -np.inf, np.float32)
    if event.keywords:
        post_logits = _compute_model_logits(scores, event, weights) - _INSTITUTION_LOGIT * is_institution
        model_logits, promotion_additions = refine_logits(post_logits, scores, groups, texts, event, weights)
        scores = scores.with_columns(pl.col("promotion") + pl.Series(promotion_additions[groups.indices]))
        digression_logits = groups.compute_means(compute_digression_logits(scores, texts, event.keywords))
    promotion_logits = groups.compute_means(scores["promotion"].to_numpy() - _INSTITUTION_MARGIN * is_institution)
    promotion_logits -= PROMOTION_MIDPOINT + _PROMOTION_MARGIN + _SHORT_TEXT_MARGIN * (lengths < _SHORT_TEXT_LENGTH)
    # These need no other evidence, so they have a fixed threshold of 0.
    direct_logits = np.maximum(promotion_logits, digression_logits)
    margins = _NEGATIVITY_MARGIN * negativities.clip(0, 3)
    excesses = np.maximum(direct_logits, model_logits - _THRESHOLDS[0]) - margins
    indices = np.flatnonzero((excesses > 0) & (excesses <= _GRIEVANCE_MARGIN))
    wording_margins = texts.map_own_texts(groups.first_rows[indices], _compute_wording_margins).to_numpy()
    is_pasted = groups.original_counts[indices] >= _MIN_PASTED_COUNT
    margins[indices] += np.where(is_pasted, wording_margins.clip(None, _WEAK_MARGIN), wording_margins)
    threshold = _select_threshold(model_logits - margins, int((lengths > _MAX_ORDINARY_LENGTH).sum()))
    logits = np.asarray(np.maximum(direct_logits, model_logits - threshold) - margins, np.float32)
    return scores.select(off_topic_logit=logits[groups.indices], predicted_reason=_select_off_topic_reason())
