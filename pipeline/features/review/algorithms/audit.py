"""A random audit: how often the model is wrong on this event, and the negative share with that error taken out.

The estimate is prediction-powered inference with a tuned weight on the predictions (PPI++, Angelopoulos, Duchi and
Zrnic), which for a share is survey sampling's regression estimator. The event is a finite population.
"""

import zlib

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....posts.tendency import compute_wilson_interval
from ..schema import AuditResult, ShareEstimate
from ..settings import MIN_AUDIT_LABELS

#: How many posts are put in random order, noise included; the upper limit of an audit.
MAX_SAMPLE_SIZE = 5000
#: The share of the sample that may lack a label: posts appended since, or skipped.
MAX_UNLABELLED_SHARE = 0.1


def sample_audit_posts(ids: pl.Series) -> pl.DataFrame:
    """Return `row` and `id` of the first `MAX_SAMPLE_SIZE` posts in a pseudorandom order.

    A post's rank depends only on its id, so labels stay valid across appends, reruns and machines.
    """
    rank = np.fromiter(map(zlib.crc32, ids.cast(pl.Binary)), np.uint64, len(ids))
    # Checksums of consecutive ids are related; SplitMix64's finaliser scatters them.
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        rank = (rank ^ (rank >> np.uint64(shift))) * np.uint64(factor)
    ranked_posts = pl.DataFrame({"id": ids, "rank": rank}).with_row_index("row")
    return ranked_posts.bottom_k(MAX_SAMPLE_SIZE, by=["rank", "row"]).sort("rank", "row").drop("rank")


def compute_sample_size(labelled_mask: NDArray[np.bool_]) -> int:
    """Return the length of the labelled prefix of the random order.

    Labels after a long gap are not a random sample.
    """
    prefix_lengths = np.arange(1, len(labelled_mask) + 1)
    valid_mask = labelled_mask & (np.cumsum(~labelled_mask) <= MAX_UNLABELLED_SHARE * prefix_lengths)
    return int(prefix_lengths[valid_mask].max(initial=0))


def estimate_share(
    true_labels: NDArray[np.bool_], predictions: NDArray[np.floating], population_mean: float, population_size: int
) -> ShareEstimate:
    """Estimate a population share from a random sample's `true_labels` and `predictions`, whose mean over all posts is
    `population_mean`.

    Normal intervals undercover on small samples and rare classes, so this is Wilson's interval at the sample size
    that would give the same variance without predictions.
    """
    n, observed = len(true_labels), true_labels.astype(np.float64)
    if n >= population_size:
        return ShareEstimate(*[float(observed.mean())] * 3)
    prediction_variance = predictions.var()
    weight = (
        float(np.clip(np.cov(observed, predictions, bias=True)[0, 1] / prediction_variance, 0, 1))
        if prediction_variance > 1e-12
        else 0.0
    )
    residuals = observed - weight * predictions
    share = float(np.clip(weight * population_mean + residuals.mean(), 0, 1))
    # One pseudo-observation of a model error keeps an error-free sample from giving a near-zero interval width.
    residual_variance_ratio = min(1.0, (residuals.var() + 1 / n) / (observed.var() + 1 / n))
    effective_sample_size = n / residual_variance_ratio / (1 - n / population_size)
    low, high = pl.select(
        *(
            bound.alias(str(index))
            for index, bound in enumerate(compute_wilson_interval(pl.lit(share), pl.lit(effective_sample_size)))
        )
    ).row(0)
    return ShareEstimate(share, low, high)


def compute_audit(queue: pl.DataFrame, population: pl.DataFrame) -> AuditResult | None:
    """Return the audit estimates, or None if there are too few labels.

    `queue` holds the sampled posts in order with `label`; both tables have `polarity` and `p_negative`.
    """
    reviewed_posts = queue.head(compute_sample_size(queue["label"].is_not_null().to_numpy()))
    sample = reviewed_posts.drop_nulls("label")
    if sample.is_empty() or len(sample) < min(MIN_AUDIT_LABELS, len(population)):
        return None
    population_mean, model_share = population.select(
        pl.col("p_negative").cast(pl.Float64).mean(), (pl.col("polarity") == "negative").mean()
    ).row(0)
    negative_mask = (sample["label"] == "negative").to_numpy()
    error_mask = (sample["label"] != sample["polarity"]).to_numpy()
    return AuditResult(
        labels=len(sample),
        unlabelled=len(reviewed_posts) - len(sample),
        population=len(population),
        model_share=model_share,
        negative=estimate_share(
            negative_mask, sample["p_negative"].cast(pl.Float64).to_numpy(), population_mean, len(population)
        ),
        error=estimate_share(error_mask, np.zeros(len(sample)), 0, len(population)),
    )
