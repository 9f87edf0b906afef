"""Opinion centres: where a measure is high across a place and its neighbours, period by period."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....core.admin_units import AdminUnit
from ....core.array_types import FloatArray
from ..schema import get_count_column
from ..settings import HotspotSettings, Measure
from .getis_ord import (
    adjust_p_values,
    compute_analytic_p_values,
    compute_confidence_levels,
    compute_permutation_p_values,
    compute_z_scores,
)
from .weights import build_spatial_weights

COUNT_COLUMNS = ("posts", "negative", "help")
#: `per_head` is posts per this many people.
PER_CAPITA_BASE = 100_000
#: A raised count needs this share of the period's maximum: 40 posts are not raised when another city has 6,000.
_MIN_SHARE_OF_MAX = 0.05
#: At most this many posts by one author about one place count as independent.
_MAX_POSTS_PER_AUTHOR = 3
#: A centre needs independent posts amounting to this share of all the period's posts, or else this many.
_MIN_SHARE_OF_TOTAL, _SUFFICIENT_POST_COUNT = 0.005, 30


def count_posts_by_group(posts: pl.LazyFrame, *group_keys: str | pl.Expr) -> pl.DataFrame:
    """Return `COUNT_COLUMNS` and `independent` for each group of `group_keys`.

    `independent` is the number of copy groups, limited by the number of authors. It is only valid for located posts.
    """
    is_located = pl.col("place").is_not_null()
    return (
        posts.with_columns(
            copy_group=pl.when(is_located).then("copy_group"),
            author=pl.when(is_located).then(
                pl.when(pl.col("author").is_null()).then("row").otherwise(pl.col("author").hash())
            ),
        )
        .group_by(*group_keys)
        .agg(
            posts=pl.len(),
            negative=(pl.col("polarity") == "negative").sum(),
            help=(pl.col("kind") == "help").sum(),
            copy_group=pl.col("copy_group").n_unique(),
            author=pl.col("author").n_unique(),
        )
        .with_columns(independent=pl.min_horizontal("copy_group", _MAX_POSTS_PER_AUTHOR * pl.col("author")))
        .drop("copy_group", "author")
        .collect(engine="streaming")
    )


def compute_shrunk_shares(numerators: FloatArray, denominators: FloatArray) -> FloatArray:
    """Return empirical-Bayes shares per period (Marshall's global estimator); NaN where the denominator is zero.

    The smaller its denominator, the more a share shrinks towards the period's overall share.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        total = denominators.sum(axis=1, keepdims=True)
        share, overall_share = numerators / denominators, numerators.sum(axis=1, keepdims=True) / total
        sampling_variance = overall_share * (1 - overall_share)
        observed_variance = np.nansum(denominators * (share - overall_share) ** 2, axis=1, keepdims=True) / total
        between_variance = (
            observed_variance - sampling_variance * (denominators > 0).sum(axis=1, keepdims=True) / total
        ).clip(min=0)
        return overall_share + np.nan_to_num(
            between_variance / (between_variance + sampling_variance / denominators)
        ) * (share - overall_share)


def _compute_poisson_p_values(count: FloatArray, expected: FloatArray) -> FloatArray:
    """Return doubled upper-tail p-values, from the signed root of the deviance with a continuity correction."""
    mean = expected.clip(min=1e-9)
    corrected_count = np.maximum(count - 0.5, mean)
    return compute_analytic_p_values(
        np.sqrt((2 * (corrected_count * np.log(corrected_count / mean) - corrected_count + mean)).clip(min=0))
    )


def _compute_measure(
    counts: Mapping[str, FloatArray], measure: Measure, populations: FloatArray
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return the measure, its underlying count, and the expected count under a uniform rate."""
    count = counts[get_count_column(measure)]
    exposure = {"negative_share": counts["posts"], "per_head": np.nan_to_num(populations)[None, :]}.get(measure)
    if exposure is None:
        return count, count, np.broadcast_to(count.mean(axis=1, keepdims=True), count.shape)
    rate = (count * (exposure > 0)).sum(axis=1, keepdims=True) / exposure.sum(axis=1, keepdims=True).clip(min=1)
    values = (
        compute_shrunk_shares(count, exposure) if measure == "negative_share" else count / populations * PER_CAPITA_BASE
    )
    return values, count, rate * exposure


def compute_hotspots(
    counts: pl.DataFrame,
    period_column: str,
    areas: Sequence[AdminUnit],
    settings: HotspotSettings,
    measure: Measure = "posts",
    population: Mapping[str, float] | None = None,
) -> pl.DataFrame:
    """Compute Gi* over `areas` for each value of `period_column` in which they have a post.

    `counts` holds `period_column`, `adcode` (null for unlocated posts), `COUNT_COLUMNS` and `independent` (by default
    `posts`); duplicate rows are summed. The result has one row per period and area, in that order:
    `COUNT_COLUMNS`, `independent`, the measure as `value` (null if unknown), `z`, `p`,
    `level`, `level_uncorrected`, `cold_level`, and `raised` (the area's own count clearly exceeds its expectation).
    A hot spot that is not raised only surrounds a centre.
    """
    codes = pl.Series("adcode", [area.adcode for area in areas])
    counts = counts if "independent" in counts else counts.with_columns(independent="posts")
    totals = (
        counts.filter(pl.col("adcode").is_in(codes.implode()))
        .group_by(period_column, "adcode")
        .agg(pl.sum(*COUNT_COLUMNS, "independent"))
    )
    table = (
        totals.select(pl.col(period_column).drop_nulls().unique().sort())
        .join(codes.to_frame(), how="cross", maintain_order="left_right")
        .join(totals, on=[period_column, "adcode"], how="left", maintain_order="left")
        .with_columns(pl.col(*COUNT_COLUMNS, "independent").fill_null(0).cast(pl.Int64))
    )
    matrices = {name: table[name].to_numpy().reshape(-1, len(areas)).astype(np.float64) for name in COUNT_COLUMNS}
    populations = np.array([(population or {}).get(code, np.nan) for code in codes])
    values, count, expected = _compute_measure(matrices, measure, populations)
    weights = build_spatial_weights(areas, settings)
    z = compute_z_scores(values, weights)
    p = (
        compute_analytic_p_values(z)
        if settings.p_values == "analytic"
        else compute_permutation_p_values(values, weights, settings.permutations)
    )
    tested_mask = np.isfinite(values)
    # Copies are no independent evidence, so the tests on counts discount them.
    independent_counts = table["independent"].to_numpy().reshape(count.shape) * tested_mask
    independent_share = independent_counts.sum(axis=1, keepdims=True) / (matrices["posts"] * tested_mask).sum(
        axis=1, keepdims=True
    ).clip(min=1)
    count, expected = count * independent_counts / matrices["posts"].clip(min=1), expected * independent_share
    period_totals = table.select(pl.col(period_column).unique(maintain_order=True)).join(
        counts.group_by(period_column).agg(total=pl.sum(get_count_column(measure))),
        on=period_column,
        maintain_order="left",
    )["total"]
    min_count = np.maximum(
        np.minimum(_MIN_SHARE_OF_TOTAL * period_totals.to_numpy()[:, None], _SUFFICIENT_POST_COUNT),
        settings.least_posts,
    )
    # Small counts are skewed, so their z-scores run high: one post on an empty map has an enormous one. A hot
    # spot must therefore also have more posts than chance gives, in its neighbourhood or by itself.
    neighbourhood_counts = count @ weights.T
    poisson_p = np.minimum(
        _compute_poisson_p_values(neighbourhood_counts, expected @ weights.T),
        _compute_poisson_p_values(count, expected),
    )
    hot_mask = (z > 0) & (neighbourhood_counts >= min_count)

    def compute_levels(corrected: bool) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        level, poisson_level = (
            compute_confidence_levels(adjust_p_values(q, tested_mask) if corrected else q) for q in (p, poisson_p)
        )
        return level * (hot_mask & (poisson_level > 0)), level * (z < 0)

    level, cold_level = compute_levels(settings.corrected)
    raised_threshold = np.maximum(expected + 2 * np.sqrt(expected), min_count)
    if get_count_column(measure) == measure:
        raised_threshold = np.maximum(raised_threshold, _MIN_SHARE_OF_MAX * count.max(axis=1, keepdims=True))
    columns = {
        "value": values,
        "z": z,
        "p": p,
        "level": level,
        "level_uncorrected": compute_levels(corrected=False)[0],
        "cold_level": cold_level,
        "raised": count >= raised_threshold,
    }
    return table.with_columns(pl.Series(name, matrix.ravel(), nan_to_null=True) for name, matrix in columns.items())
