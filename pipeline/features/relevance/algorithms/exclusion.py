"""Each post's exclusion reason, from the model's prediction and the analyst's decisions."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from ....core.schema import EXCLUSION_REASON_DTYPE
from ....text.help_requests import describe_requests
from ...sentiment.algorithms.kind import is_filler_only
from .classifier import classify_posts
from .event_model import MIN_POST_COUNT, EventModel, fit_event_model
from .feedback import adapt_logits
from .post_texts import PostTexts
from .scoring import BatchMapper, score_texts, select_sample
from .segments import Segment, plan_segments
from .weights import RelevanceWeights

#: Above this logit, a post classified as a help request is excluded if it has no sign of urgency.
_MIN_FALSE_REQUEST_LOGIT = 4.0


@dataclass(frozen=True)
class Exclusions:
    """`table` has `exclusion_reason`, `relevant` and `off_topic_logit` per post."""

    table: pl.DataFrame
    keywords: list[str]
    #: Whether enough distinct posts share no subject. False for an export too small to tell.
    lacks_event: bool


def fit_rows(texts: PostTexts, weights: RelevanceWeights, rows: pl.Series) -> EventModel:
    """Return the event model of the posts at `rows`."""
    return fit_event_model(texts.read_rows(rows.to_list()).with_columns(rows), weights)


def _mark_help_requests(kinds: pl.Series, logits: pl.Series, texts: PostTexts) -> pl.Series:
    """Return whether each post is a help request, except for off-topic pleas such as a fan's for a flight number."""
    is_request = kinds == "help"
    rows = (is_request & (logits > _MIN_FALSE_REQUEST_LOGIT)).arg_true()
    if rows.is_empty():
        return is_request
    whole_texts = texts.read_rows(rows.to_list()).select(pl.concat_str(pl.all(), separator=" ", ignore_nulls=True))
    return is_request.scatter(rows, describe_requests(whole_texts.to_series())["urgency"] > 0)


def assign_exclusion_reasons(
    posts: pl.DataFrame,
    weights: RelevanceWeights,
    labels: pl.DataFrame | None = None,
    restored_reasons: tuple[str, ...] = (),
    map_batches: BatchMapper = map,
    *,
    score: Callable[[Segment], pl.DataFrame] | None = None,
    fit: Callable[[pl.Series], EventModel] | None = None,
    texts: PostTexts | None = None,
) -> Exclusions:
    """Classify `posts`, the imported posts with `kind`, `copy_group` and `matches_word_lists`.

    Each of `labels` (`row`, `is_off_topic`) decides its post and that post's near-copies, and adapts the model. No post
    is excluded for one of `restored_reasons`, and the model never excludes a help request. `score` and `fit`
    replace `score_texts` and `fit_rows`, for a caller that caches. With `score` and `texts`, `posts` needs no text
    columns.
    """
    post_texts = texts or PostTexts.from_table(posts)

    def fit_event(fitted_posts: pl.DataFrame) -> EventModel:
        return (fit or partial(fit_rows, post_texts, weights))(select_sample(fitted_posts)["row"])

    def score_segment(segment: Segment) -> pl.DataFrame:
        return score_texts(posts.slice(segment.offset, segment.length), segment.event, weights, map_batches)

    sample, event = select_sample(posts), fit_event(posts)
    scores = posts.hstack(pl.concat(map(score or score_segment, plan_segments(posts, event, fit_event))))
    predictions = classify_posts(scores, post_texts, event, weights)
    logits = predictions["off_topic_logit"].to_numpy()
    label = pl.lit(None, pl.Boolean)
    if labels is not None and labels.height:
        logits = adapt_logits(post_texts, logits, sample["row"], labels, map_batches)
        groups = labels.with_columns(posts["copy_group"].gather(labels["row"])).group_by("copy_group").min()
        label = pl.coalesce(
            pl.col("row").replace_strict(labels["row"], labels["is_off_topic"], default=None),
            pl.when(pl.col("kind") != "help").then(
                pl.col("copy_group").replace_strict(groups["copy_group"], groups["is_off_topic"], default=None)
            ),
        )
    noise_rows = (posts["kind"] == "noise").arg_true().to_numpy()
    is_filler = np.zeros(posts.height, np.bool_)
    is_filler[noise_rows] = post_texts.map_own_texts(noise_rows, is_filler_only).fill_null(False).to_numpy()
    is_request = _mark_help_requests(posts["kind"], predictions["off_topic_logit"], post_texts)
    reason = (
        pl.when("label")
        .then(pl.lit("manual"))
        .when(pl.col("label").is_null(), ~pl.col("matches_word_lists"))
        .then(pl.lit("word_list"))
        .when(
            pl.col("label").is_null(),
            pl.col("off_topic_logit") > 0,
            ~pl.col("is_request"),
            ~pl.col("predicted_reason").is_in(restored_reasons),
        )
        .then("predicted_reason")
        .when("is_filler")
        .then(pl.lit("no_content"))
    )
    table = (
        scores.with_columns(predictions["predicted_reason"], label=label, off_topic_logit=logits)
        .with_columns(is_filler=is_filler, is_request=is_request)
        .select("off_topic_logit", exclusion_reason=reason.cast(EXCLUSION_REASON_DTYPE))
        .with_columns(relevant=(pl.col("exclusion_reason") == "no_content").fill_null(True))
    )
    return Exclusions(table, event.keywords, sample.height >= 2 * MIN_POST_COUNT and not event.keywords)
