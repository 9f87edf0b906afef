"""The inputs of the classifier's two stages. Every feature increases with the odds that a post is off-topic."""

import numpy as np
import polars as pl

from ...sentiment.algorithms.linear import FloatArray
from .event_model import (
    EventModel,
    compute_burst_strength,
    compute_logit,
    compute_prior_logits,
    compute_promotion_probabilities,
    compute_sigmoid,
)

#: The text features that each component reads: a post about another subject, and a post of an off-topic genre.
COMPONENT_FEATURES = (
    "event_surplus event_deficit support_surplus support_deficit disagreement scaled_disagreement off_topic_genre "
    "foreign_hashtag mixture negativity comment repost",
    "event_surplus scaled_disagreement off_topic_genre unusual_genre tagged_genre promotion mixture negativity comment "
    "repost",
)
#: The context features that each component reads.
COMPONENT_CONTEXT_FEATURES = ("subject period thread burst", "genre thread")
_MAX_REFERENCE_SIZE = 20_000
#: Genre scores stop growing with the square root of the length at this number of characters.
_MAX_GENRE_LENGTH = 60
#: A period spans this many posts, or this share of the export, on either side of a post.
_MIN_PERIOD_RADIUS, _PERIOD_RADIUS_SHARE = 20, 1 / 80


def compute_burst_weight(event: EventModel) -> float:
    """Return the weight of the mixture's posterior, which is reliable only after a distinct burst."""
    return compute_burst_strength(event.relative_coverages) ** 3


def add_mixture_logits(scores: pl.DataFrame, event: EventModel) -> pl.DataFrame:
    """Return `scores` with `mixture_logit`, the mixture's posterior log-odds that the post belongs to the event."""
    coverages = event.get_coverages(scores["row"].to_numpy())
    burst_strength = compute_burst_strength(event.relative_coverages)
    prior_logits = compute_prior_logits(coverages, scores["has_keyword"].to_numpy(), burst_strength)
    return scores.with_columns(mixture_logit=scores["event_score"] + pl.Series(prior_logits))


def select_text_features(scores: pl.DataFrame, event: EventModel) -> dict[str, pl.Expr]:
    """Return the text features of `scores`, a whole export from `add_mixture_logits`, relative to its core posts."""
    # Posts in the fitted sample score higher than the others, so the reference is drawn independently of it.
    distinct_rows = (scores["row"] == scores["copy_group"]).arg_true()
    reference = scores[distinct_rows.gather_every(1 + len(distinct_rows) // _MAX_REFERENCE_SIZE)]
    core_weights = compute_sigmoid(reference["mixture_logit"].to_numpy())
    core_weights = core_weights * (1 - compute_promotion_probabilities(reference["promotion"].to_numpy())) + 1e-6

    def compute_core_mean(expression: pl.Expr) -> float:
        return float(np.average(reference.select(expression).to_series(), weights=core_weights))

    def select_shortfall(name: str) -> pl.Expr:
        return 1 - (pl.col(name) / max(compute_core_mean(pl.col(name)), 1e-3)).clip(-1, 2)

    def standardize(expression: pl.Expr, min_deviation: float) -> pl.Expr:
        centred = expression - compute_core_mean(expression)
        return (centred / (compute_core_mean(centred**2) + min_deviation**2) ** 0.5).clip(-4, 4)

    length, agreement, is_comment = pl.col("content_length"), pl.col("agreement"), pl.col("is_comment").cast(pl.Float32)
    event_shortfall = select_shortfall("event_density")
    support_shortfall = select_shortfall("support_density") + select_shortfall("lead_density")
    # A short post that lacks the event's words may be a reply, so that is evidence only in proportion to the length.
    length_factor = (length.log1p() - 2).clip(0, 2)
    max_disagreement = 0.5 + 2 * length_factor
    scaled_disagreement = (compute_core_mean(agreement) - agreement) * length.clip(0, 100).sqrt()
    genre_scale = ((length.clip(0, _MAX_GENRE_LENGTH) + 4) / (length + 4)).sqrt()
    genre = pl.col("off_topic_genre") * genre_scale
    mixture = 0.7 * support_shortfall - pl.col("mixture_logit").clip(-8, 8) / 2
    hashtag_support = pl.col("hashtag_density") / (2 * compute_core_mean(pl.col("support_density")) + 1e-3)
    return {
        "event_surplus": event_shortfall.clip(None, 0),
        "event_deficit": event_shortfall.clip(0) * length_factor,
        "support_surplus": support_shortfall.clip(None, 0),
        "support_deficit": support_shortfall.clip(0) * length_factor,
        "disagreement": standardize(-agreement, 0.08).clip(None, max_disagreement),
        "scaled_disagreement": standardize(scaled_disagreement, 0.5).clip(None, max_disagreement),
        "off_topic_genre": genre.clip(-4, 5),
        # Where the event itself is discussed in everyday words, such words are no evidence.
        "unusual_genre": (genre - max(compute_core_mean(genre) + 1, 0)).clip(0, 4),
        "tagged_genre": genre.clip(0, 3) * pl.col("has_event_hashtag"),
        "promotion": (pl.col("promotion") * genre_scale).clip(0, 7),
        "foreign_hashtag": (1 - hashtag_support).clip(0, 1) * (pl.col("hashtag_length") > 0),
        # A comment inherits its subject.
        "mixture": mixture * (1 - is_comment) * compute_burst_weight(event),
        "negativity": -pl.col("negativity").clip(0, 3),
        "comment": -is_comment,
        "repost": -(length > pl.col("body_length")).cast(pl.Float32),
    }


def _compute_period_means(probabilities: FloatArray, export_mean: float) -> FloatArray:
    """Return the smoothed mean of `probabilities` over each post's neighbours in time."""
    post_count = len(probabilities)
    radius = max(_MIN_PERIOD_RADIUS, int(post_count * _PERIOD_RADIUS_SHARE))
    totals = np.pad(np.append(0, probabilities.cumsum(dtype=np.float64)), radius, "edge")
    counts = np.pad(np.arange(post_count + 1, dtype=np.float32), radius, "edge")
    sums, sizes = (array[2 * radius + 1 :] - array[:post_count] for array in (totals, counts))
    return np.asarray((sums - probabilities + 2 * export_mean) / (sizes + 1), np.float32)


def _compute_thread_means(scores: pl.DataFrame, probabilities: FloatArray, export_mean: float) -> FloatArray:
    """Return the smoothed mean of `probabilities` over the rest of each thread: a post with its comments or reposts."""
    means = np.full(scores.height, export_mean, np.float32)
    if scores["parent"].null_count() == scores.height:
        return means
    posts = scores.select(thread=pl.coalesce("parent", "id").hash(), probability=probabilities).with_row_index()
    threads, probability = posts["thread"].filter(scores["parent"].is_not_null()).unique(), pl.col("probability")
    members = posts.filter(pl.col("thread").is_in(threads.implode())).select(
        "index", (probability.sum().over("thread") - probability + export_mean) / pl.len().over("thread")
    )
    means[members["index"].to_numpy()] = members["probability"].to_numpy()
    return means


def build_context_features(scores: pl.DataFrame, event: EventModel, component_logits: FloatArray) -> pl.DataFrame:
    """Return the first stage's `component_logits` (post, component) with the evidence of each post's surroundings."""
    logits = np.logaddexp(*component_logits.T)
    probabilities = compute_sigmoid(logits)
    export_mean = float(probabilities.mean(dtype=np.float64))
    export_logit = compute_logit(np.array([export_mean], np.float32), 0.01)
    period_logits = compute_logit(_compute_period_means(probabilities, export_mean), 0.01) - export_logit
    return scores.select(
        subject=component_logits[:, 0],
        genre=component_logits[:, 1],
        period=period_logits.clip(0) * ~scores["is_comment"].to_numpy(),
        thread=compute_logit(_compute_thread_means(scores, probabilities, export_mean), 0.01) - export_logit,
        burst=pl.lit(compute_burst_weight(event), pl.Float32),
    )
