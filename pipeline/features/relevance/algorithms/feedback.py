"""Generalisation of the analyst's restored and excluded posts to similar posts."""

from functools import partial

import numpy as np
import polars as pl
from scipy.sparse import diags_array

from ...sentiment.algorithms.linear import FloatArray, fit_softmax
from .event_model import compute_sigmoid
from .ngrams import (
    BUCKET_COUNT,
    UNIGRAM_BUCKET_COUNT,
    PostNgrams,
    build_length_weights,
    count_ngrams,
)
from .post_texts import PostTexts
from .scoring import BATCH_SIZE, BatchMapper
from .weights import compute_length_scale

#: Logits are clipped to this magnitude, so that feedback can overturn the most confident prediction.
_MAX_LOGIT = 3.0
#: A restored post generalises further than an excluded one, since excluding on-topic posts is the worse error.
_RESTORED_WEIGHT, _EXCLUDED_WEIGHT = 500.0, 30.0
#: The total weight of the sample, which holds unrelated posts at their predicted probabilities.
_SAMPLE_WEIGHT = 30.0
_PENALTY = 0.03


def _compute_corrections(table: FloatArray, posts: pl.DataFrame) -> pl.DataFrame:
    lengths, sums = PostNgrams.from_posts(posts).sum_weights(table).sum(axis=0).T
    return pl.DataFrame({"correction": sums * compute_length_scale(lengths)})


def adapt_logits(
    texts: PostTexts, logits: FloatArray, sample_rows: pl.Series, labels: pl.DataFrame, map_batches: BatchMapper
) -> FloatArray:
    """Return `logits` plus a linear n-gram correction fitted to `labels` (`row`, `is_off_topic`)."""
    logits = logits.clip(-_MAX_LOGIT, _MAX_LOGIT)
    rows = np.concatenate([labels["row"], sample_rows])
    counts = PostNgrams.from_posts(texts.read_rows(rows.tolist())).merge_parts()
    # Only the labelled posts' bigrams get a weight, numbers none, and those common in the export hardly any.
    buckets = np.setdiff1d(counts[: labels.height].indices, count_ngrams(pl.Series(["00"])).indices)
    buckets = buckets[buckets >= UNIGRAM_BUCKET_COUNT]
    if not len(buckets):
        return logits
    post_counts = np.bincount(counts.indices, minlength=BUCKET_COUNT)[buckets]
    rarities = (np.log(len(rows) / post_counts) / 3).clip(0, 1).astype(np.float32)
    scales = compute_length_scale(counts @ build_length_weights())
    features = diags_array(scales) @ counts[:, buckets] @ diags_array(rarities)
    probabilities = np.concatenate([labels["is_off_topic"], compute_sigmoid(logits[sample_rows.to_numpy()])])
    label_weights = np.where(labels["is_off_topic"], _EXCLUDED_WEIGHT, _RESTORED_WEIGHT)
    row_weights = np.append(label_weights, np.full(len(sample_rows), _SAMPLE_WEIGHT / len(sample_rows)))
    targets = (np.column_stack([1 - probabilities, probabilities]) * row_weights[:, None]).astype(np.float32)
    class_weights = fit_softmax(features, targets, _PENALTY, np.column_stack([0 * logits[rows], logits[rows]]))
    table = np.column_stack([build_length_weights(), np.zeros(BUCKET_COUNT, np.float32)])
    table[buckets, 1] = (class_weights[:, 1] - class_weights[:, 0]) * rarities
    batches = (batch for chunk in texts.iter_chunks() for batch in chunk.iter_slices(BATCH_SIZE))
    return logits + pl.concat(map_batches(partial(_compute_corrections, table), batches))["correction"].to_numpy()
