"""What an export is about, learned without labels from a sample of its own posts.

Keywords seed a two-component naive Bayes mixture, event against background, fitted by expectation-maximisation (Nigam,
McCallum, Thrun and Mitchell, 2000). Its prior follows the keywords' coverage over time, so that the posts before a
burst describe the export's own background.
"""

import hashlib
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ....core.admin_units import load_unit_names
from ....text.segmenting import extract_content_words, get_tokenizer
from ...sentiment.algorithms.linear import FloatArray
from .ngrams import (
    BUCKET_COUNT,
    FIRST_HAN_BUCKET,
    TEXT_COLUMNS,
    UNIGRAM_BUCKET_COUNT,
    PostNgrams,
    build_length_weights,
    count_ngrams,
)
from .region import load_area_by_name
from .weights import GENRE_COLUMNS, PROMOTION_GENRES, RelevanceWeights, compute_length_scale

#: With fewer distinct posts, word statistics cannot identify an event.
MIN_POST_COUNT = 40
_MAX_PERIOD_COUNT = 20
_MAX_KEYWORD_COUNT = 30
#: A keyword is at least this many times as frequent as in everyday posts.
_MIN_KEYWORD_LIFT = 4.5
#: An export has an event when its most frequent keyword occurs in at least this share of posts.
_MIN_LEADING_KEYWORD_SHARE = 0.04
#: Where most of an event's posts lack its keywords, as comments do, their absence from a period means nothing.
_MIN_PEAK_COVERAGE = 0.4
#: The event has begun in the first period with this relative coverage.
_ONSET_COVERAGE = 0.8
_MIN_DOMINANT_SHARE = 0.25
_MIN_NGRAM_POST_COUNT = 4
_ITERATION_COUNT = 4
#: A bigram's recurrence saturates at this number of core posts.
_MAX_RECURRENCE_COUNT = 20
#: Scales the log-count of a recurring bigram to the other terms of the `agreement` weight.
_RECURRENCE_SCALE = 1 / 3
#: The genre score at which a post is as likely to be promotion as not.
PROMOTION_MIDPOINT = 3.0
#: Below this `off_topic` genre score, a post is worded like one about a public incident.
_MAX_INCIDENT_SCORE = -1.0
#: Multiplies a positive genre score to give the log-odds by which it lowers a post's prior of belonging to the event.
_GENRE_PRIOR_SCALE = 1.5
#: The columns of `EventModel.ngram_weights`, each a weight per bucket:
#: `event`, the log-likelihood ratio of the mixture's event component to its background component;
#: `support`, its positive part; `agreement`, see `_estimate_agreement_weights`.
WEIGHT_COLUMNS = ("event", "support", "agreement")


def compute_sigmoid(logits: FloatArray) -> FloatArray:
    """Return the logistic function of `logits`."""
    return (1 + np.tanh(logits / 2)) / 2


def compute_logit(probabilities: FloatArray, limit: float = 1e-3) -> FloatArray:
    """Return the log-odds of `probabilities`, clipped to [`limit`, 1 - `limit`]."""
    clipped = probabilities.clip(limit, 1 - limit)
    return np.log(clipped / (1 - clipped))


def compute_promotion_probabilities(promotion_scores: FloatArray) -> FloatArray:
    """Return the probabilities of promotion from each post's highest score among `PROMOTION_GENRES`."""
    return compute_sigmoid(1.5 * (promotion_scores - PROMOTION_MIDPOINT))


def scale_event_scores(weight_sums: FloatArray, lengths: FloatArray) -> FloatArray:
    """Return event scores from sums of the `event` weights, tempered because n-grams are not independent."""
    return np.asarray(weight_sums / np.sqrt(2 * lengths + 8), np.float32)


@dataclass(frozen=True)
class EventModel:
    """The event of one export. Without `keywords`, no event was found and the other fields are neutral."""

    keywords: list[str]
    #: Shape (bucket, `WEIGHT_COLUMNS`).
    ngram_weights: FloatArray
    #: The first row of each period, and its coverage (the share of posts with a keyword or the wording of an
    #: incident) relative to the highest.
    period_start_rows: NDArray[np.int64]
    relative_coverages: FloatArray

    def compute_digest(self) -> str:
        """Return a digest of the fields that text scores depend on."""
        parts = self.ngram_weights.tobytes(), " ".join(self.get_burst_keywords()).encode()
        return hashlib.sha256(b"".join(parts)).hexdigest()

    def get_burst_keywords(self) -> list[str]:
        """Return `keywords` if the export has a burst, since only then does a post's score depend on them."""
        return self.keywords if compute_burst_strength(self.relative_coverages) else []

    def get_coverages(self, rows: NDArray[np.int64]) -> FloatArray:
        """Return the relative keyword coverage in the period of each of `rows`."""
        return self.relative_coverages[np.searchsorted(self.period_start_rows[1:], rows, "right")]


def _is_place_name(word: str) -> bool:
    # The tagger also takes 台风 for a place, and a county's name can also be a common word (互助).
    is_unit_name = word == "中国" or word in load_unit_names()
    return word in load_area_by_name() or (is_unit_name and get_tokenizer().tag(word)[0][1] == "ns")


def _find_keywords(texts: pl.Series, post_weights: FloatArray, background_shares: FloatArray) -> list[str]:
    """Return the words that are frequent in `texts` and rare in everyday posts, the most characteristic first.

    Place names are omitted, because a search for a place also returns its unrelated posts.
    """
    candidates = (
        pl.DataFrame({"word": extract_content_words(texts).list.unique(), "share": post_weights / post_weights.sum()})
        .explode("word")
        .drop_nulls()
        .group_by(pl.col("word").cast(pl.String))
        .agg(pl.col("share").cast(pl.Float64).sum().round(6), post_count=pl.len())
        .filter(pl.col("post_count") >= _MIN_NGRAM_POST_COUNT)
        .sort("share", "word", descending=True)
        .head(200)
    )
    if candidates.is_empty():
        return []
    # A word is at most as frequent as its rarest bigram.
    ngrams = count_ngrams(candidates["word"])
    bigram_shares = np.where(ngrams.indices >= UNIGRAM_BUCKET_COUNT, background_shares[ngrams.indices], 1)
    share = pl.col("share")
    keywords = candidates.with_columns(
        lift=share / pl.Series(np.minimum.reduceat(bigram_shares, ngrams.indptr[:-1]) + 0.002),
        is_place=pl.Series([_is_place_name(word) for word in candidates["word"]]),
    ).filter(pl.col("lift") > _MIN_KEYWORD_LIFT, ~pl.col("is_place"))
    return (
        keywords.filter(share.max() >= _MIN_LEADING_KEYWORD_SHARE, share >= (0.15 * share.max()).clip(None, 0.05))
        .sort(share * pl.col("lift").log(), "word", descending=True)["word"]
        .head(_MAX_KEYWORD_COUNT)
        .to_list()
    )


def _compute_relative_coverages(
    is_covered: NDArray[np.bool_], periods: NDArray[np.int64], post_weights: FloatArray
) -> FloatArray:
    """Return each period's share of `is_covered` posts, relative to the highest share and net of sampling error."""
    sizes = np.bincount(periods, post_weights)
    shares = np.bincount(periods, is_covered * post_weights) / sizes
    if shares.max() < _MIN_PEAK_COVERAGE:
        return np.ones(len(sizes), np.float32)
    margins = 1.5 * np.sqrt((shares * (1 - shares) + 1 / sizes) / sizes)
    return ((shares + margins) / max((shares - margins).max(), 1e-3)).clip(0, 1).astype(np.float32)


def compute_burst_strength(relative_coverages: FloatArray) -> float:
    """Return 0 if the event is present from the first period, rising to 1 if an earlier period nearly lacks it.

    Periods after the onset are ignored, since a later phase of the event may use none of its keywords.
    """
    onset_index = int(np.argmax(relative_coverages >= _ONSET_COVERAGE))
    return float(np.clip((_ONSET_COVERAGE - relative_coverages[: onset_index + 1].min()) / 0.45, 0, 1))


def compute_prior_logits(coverages: FloatArray, has_keyword: NDArray[np.bool_], burst_strength: float) -> FloatArray:
    """Return the prior log-odds that posts belong to the event, from their periods' relative `coverages`."""
    # Without a burst there is no evidence of a background, and the mixture must not split the event to find one.
    return np.asarray(compute_logit(coverages.clip(0.03, 0.98 - 0.2 * burst_strength)) + 2 * has_keyword, np.float32)


def _select_burst_keywords(
    keywords: list[str],
    texts: pl.Series,
    is_incident: NDArray[np.bool_],
    periods: NDArray[np.int64],
    post_weights: FloatArray,
) -> list[str]:
    """Return `keywords` without those that are as frequent in the background periods as in the others.

    A background period lacks the words that dominate any period. An event's phase, in contrast, has its own.
    """
    matches = {word: texts.str.contains(word, literal=True).to_numpy() for word in keywords}
    sizes = np.bincount(periods, post_weights)
    dominant_words = [
        word
        for word, mask in matches.items()
        if (np.bincount(periods, mask * post_weights) / sizes).max() >= _MIN_DOMINANT_SHARE
    ]
    has_keyword = texts.str.contains_any(dominant_words or keywords).to_numpy()
    coverages = _compute_relative_coverages(has_keyword | is_incident, periods, post_weights)
    is_background = coverages[periods] < 0.35
    if compute_burst_strength(coverages) < 1 or not is_background.any():
        return keywords
    return [
        word for word, mask in matches.items() if mask[is_background].mean() < 0.4 * mask[~is_background].mean()
    ] or keywords


def _estimate_ngram_weights(presence: csr_array, memberships: FloatArray, background_shares: FloatArray) -> FloatArray:
    """Return the log-likelihood ratios of the two components, each smoothed towards everyday posts."""
    prior = background_shares / background_shares.sum()
    event_counts, background_counts = presence.T @ memberships, presence.T @ (1 - memberships)
    background_smoothing = 0.3 * presence.nnz
    event_smoothing = min(20_000, background_smoothing)
    event = (event_counts + event_smoothing * prior) / (event_counts.sum() + event_smoothing)
    background = (background_counts + background_smoothing * prior) / (background_counts.sum() + background_smoothing)
    is_frequent = event_counts + background_counts > _MIN_NGRAM_POST_COUNT - 0.5
    is_frequent[:FIRST_HAN_BUCKET] = False
    return np.asarray(np.log(event / background) * is_frequent, np.float32)


def _estimate_agreement_weights(
    presence: csr_array, core_weights: FloatArray, background_shares: FloatArray
) -> FloatArray:
    """Return weights that are positive for the bigrams that recur in the core posts, and negative for the bigrams that
    at most one has and for the everyday n-grams that they lack. `core_weights` is each post's share in the core.
    """
    post_counts = presence.T @ core_weights
    # One post is subtracted, so that a sampled post is no evidence for itself.
    other_counts, expected_counts = (post_counts - 1).clip(0), background_shares * core_weights.sum()
    weights = np.log((other_counts + 0.3 * expected_counts + 0.3) / (1.3 * expected_counts + 0.3)).clip(None, 0)
    bigram_counts = post_counts[UNIGRAM_BUCKET_COUNT:]
    weights[UNIGRAM_BUCKET_COUNT:] += _RECURRENCE_SCALE * np.log(bigram_counts.clip(1, _MAX_RECURRENCE_COUNT))
    weights[UNIGRAM_BUCKET_COUNT:] -= (2 - bigram_counts).clip(0, 1)
    weights[:FIRST_HAN_BUCKET] = 0
    return np.asarray(weights, np.float32)


def fit_event_model(sample: pl.DataFrame, weights: RelevanceWeights) -> EventModel:
    """Fit the event of `sample`: distinct posts in time order, with `row` and `TEXT_COLUMNS`."""
    zero_weights = np.zeros((BUCKET_COUNT, len(WEIGHT_COLUMNS)), np.float32)
    no_event = EventModel([], zero_weights, np.zeros(1, np.int64), np.ones(1, np.float32))
    if sample.height < MIN_POST_COUNT:
        return no_event
    ngrams = PostNgrams.from_posts(sample)
    # One content under many hashtags counts once, or a campaign's wording would be learned as the event's.
    distinct_rows = pl.Series(ngrams.hash_contents()).arg_unique().to_numpy()
    if len(distinct_rows) >= MIN_POST_COUNT:
        sample, ngrams = sample[distinct_rows], ngrams.select_rows(distinct_rows)
    counts = ngrams.merge_parts()
    lengths = counts @ build_length_weights()
    genre_scores = counts @ weights.genre_weights * compute_length_scale(lengths)[:, None]
    promotion_scores = genre_scores[:, : len(PROMOTION_GENRES)].max(axis=1)
    post_weights = (1 - compute_promotion_probabilities(promotion_scores)).clip(1e-3)
    off_topic_scores = genre_scores[:, GENRE_COLUMNS.index("off_topic")]
    is_incident = off_topic_scores < _MAX_INCIDENT_SCORE
    texts = sample.select(
        pl.concat_str(pl.col(TEXT_COLUMNS).str.head(240), separator=" ", ignore_nulls=True).str.to_lowercase()
    ).to_series()
    if not (keywords := _find_keywords(texts, post_weights, weights.background_shares)):
        return no_event
    period_count = min(sample.height // MIN_POST_COUNT, _MAX_PERIOD_COUNT)
    periods = np.arange(sample.height) * period_count // sample.height
    keywords = _select_burst_keywords(keywords, texts, is_incident, periods, post_weights)
    has_keyword = texts.str.contains_any(keywords).to_numpy()
    coverages = _compute_relative_coverages(has_keyword | is_incident, periods, post_weights)
    burst_strength = compute_burst_strength(coverages)
    prior_logits = compute_prior_logits(coverages[periods], has_keyword, burst_strength)
    memberships = np.where(has_keyword, 0.97, compute_sigmoid(prior_logits) * (0.9 - 0.6 * burst_strength))
    # Posts worded as promotion or everyday life seed the background, which learns the export's off-topic words.
    genre_penalties = _GENRE_PRIOR_SCALE * np.maximum(off_topic_scores, promotion_scores).clip(0, 4)
    memberships = compute_sigmoid(compute_logit(memberships) - genre_penalties)
    prior_logits -= genre_penalties
    presence = counts.sign()
    for _ in range(_ITERATION_COUNT):
        ngram_weights = _estimate_ngram_weights(presence, memberships * post_weights, weights.background_shares)
        scores = scale_event_scores(counts @ ngram_weights, lengths)
        memberships = compute_sigmoid(scores + prior_logits)
    start_rows = sample["row"].to_numpy()[np.searchsorted(periods, np.arange(period_count))].astype(np.int64)
    agreement_weights = _estimate_agreement_weights(
        ngrams.merge_parts(include_hashtags=False).sign(), memberships * post_weights, weights.background_shares
    )
    weight_table = np.column_stack([ngram_weights, ngram_weights.clip(0), agreement_weights])
    return EventModel(keywords, weight_table, start_rows, coverages)
