"""The text scores of each post: sums of n-gram weights, scaled by length."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from ....engine.batches import BatchFunction
from .event_model import WEIGHT_COLUMNS, EventModel, scale_event_scores
from .ngrams import TEXT_COLUMNS, PostNgrams, build_length_weights, sum_leading_weights
from .weights import GENRE_COLUMNS, PROMOTION_GENRES, RelevanceWeights, compute_length_scale

#: Applies a function to each batch of posts, in order; `map` or a parallel equivalent.
BatchMapper = Callable[[BatchFunction, Iterable[pl.DataFrame]], Iterable[pl.DataFrame]]

BATCH_SIZE = 10_000
MAX_SAMPLE_SIZE = 8_000
#: Added to the length in the denominator of a density, which shrinks the densities of short texts.
_DENSITY_SMOOTHING = 8
_TABLE_COLUMNS = ("length", *WEIGHT_COLUMNS, *GENRE_COLUMNS)


def select_sample(posts: pl.DataFrame) -> pl.DataFrame:
    """Return at most `MAX_SAMPLE_SIZE` posts, one per group of near-copies, evenly spaced in time order."""
    rows = (posts["row"] == posts["copy_group"]).arg_true()
    sample_size = min(len(rows), MAX_SAMPLE_SIZE)
    return posts[rows.gather(np.arange(sample_size) * len(rows) // sample_size)]


def build_batch_scorer(event: EventModel, weights: RelevanceWeights) -> BatchFunction:
    """Return the row-wise function from `TEXT_COLUMNS` to text scores. Content is the body and the forwarded text."""
    table = np.column_stack([build_length_weights(), event.ngram_weights, weights.genre_weights])
    has_keyword = pl.lit(False)
    if keywords := event.get_burst_keywords():
        matches = pl.col(TEXT_COLUMNS).str.contains_any(keywords, ascii_case_insensitive=True)
        has_keyword = pl.any_horizontal(matches.fill_null(False))

    def score_batch(posts: pl.DataFrame) -> pl.DataFrame:
        ngrams = PostNgrams.from_posts(posts)
        body_lead, body_sums = sum_leading_weights(ngrams.body, table)
        forwarded_lead, forwarded_sums = sum_leading_weights(ngrams.forwarded, table)
        hashtag_sums, content_sums = ngrams.hashtags @ table, body_sums + forwarded_sums
        lead_sums = body_lead + forwarded_lead + hashtag_sums
        body, hashtags, content, whole, lead = (
            dict(zip(_TABLE_COLUMNS, sums.T.copy(), strict=True))
            for sums in (body_sums, hashtag_sums, content_sums, content_sums + hashtag_sums, lead_sums)
        )
        # Hashtags can conceal an advert, so its body is also scored alone.
        body_scale, content_scale, whole_scale = (
            compute_length_scale(part["length"]) for part in (body, content, whole)
        )
        promotion_scores = np.stack(
            [np.maximum(body[genre] * body_scale, whole[genre] * whole_scale) for genre in PROMOTION_GENRES]
        )
        return posts.with_columns(has_keyword=has_keyword).select(
            "has_keyword",
            content_hash=ngrams.hash_contents(),
            body_length=body["length"],
            content_length=content["length"],
            hashtag_length=hashtags["length"],
            event_score=scale_event_scores(whole["event"], whole["length"]),
            event_density=content["event"] / (content["length"] + _DENSITY_SMOOTHING),
            support_density=whole["support"] / (whole["length"] + _DENSITY_SMOOTHING),
            lead_density=lead["support"] / (lead["length"] + _DENSITY_SMOOTHING),
            hashtag_density=hashtags["support"] / (hashtags["length"] + 1),
            agreement=content["agreement"] / (content["length"] + 2),
            promotion=promotion_scores.max(axis=0),
            promotion_genre=promotion_scores.argmax(axis=0).astype(np.uint8),
            off_topic_genre=content["off_topic"] * content_scale,
            negativity=content["negative"] * content_scale,
            has_event_hashtag=hashtags["event"] > 0,
        )

    return score_batch


def score_texts(
    texts: pl.DataFrame, event: EventModel, weights: RelevanceWeights, map_batches: BatchMapper = map
) -> pl.DataFrame:
    """Return the columns of `build_batch_scorer` for `texts`, which has `TEXT_COLUMNS`."""
    batches = texts.select(TEXT_COLUMNS).iter_slices(BATCH_SIZE)
    return pl.concat(map_batches(build_batch_scorer(event, weights), batches))
