"""P_tend and N_tend, the flood paper's measures of how far opinion leans.

With s a post's sentiment, P_tend = Σ(s − 0.5 over s ≥ 0.5) ÷ Σ|s − 0.5| and N_tend = 1 − P_tend. That is the share of
posts on the positive side, weighted by |s − 0.5|, so its interval is Wilson's with Kish's effective sample size.
"""

from functools import cache

import polars as pl

from ..core.label_values import POLARITIES

Z95 = 1.959964
TENDENCY_SUM_COLUMNS = ("posts", *POLARITIES, "_toward", "_signal", "_square")


def compute_wilson_interval(share: pl.Expr, sample_size: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    """Return the lower and upper bounds of the 95% Wilson interval of `share`."""
    adjustment = Z95**2 / sample_size
    centre = (share + adjustment / 2) / (1 + adjustment)
    half_width = (adjustment * share * (1 - share) + adjustment**2 / 4).sqrt() / (1 + adjustment)
    return (centre - half_width).clip(0, 1), (centre + half_width).clip(0, 1)


def build_tendency_sums() -> list[pl.Expr]:
    """Return the aggregations of posts that yield `TENDENCY_SUM_COLUMNS`."""
    deviation = pl.col("sentiment").cast(pl.Float64) - 0.5
    return [
        pl.len().cast(pl.Int64).alias("posts"),
        *((pl.col("polarity") == name).sum().cast(pl.Int64).alias(name) for name in POLARITIES),
        deviation.clip(lower_bound=0).sum().alias("_toward"),
        deviation.abs().sum().alias("_signal"),
        (deviation * deviation).sum().alias("_square"),
    ]


def compute_tendency(posts: pl.LazyFrame, *by: str | pl.Expr) -> pl.DataFrame:
    """Return sentiment statistics: one row for all `posts`, or one per group of `by`, sorted.

    Columns: `posts`; the counts `negative`, `neutral` and `positive`; `negative_share` with `negative_low` and
    `negative_high`; `p_tend` with `low` and `high`; `n_tend`. A statistic with a zero denominator is null.
    """
    return _compute_statistics(posts, build_tendency_sums(), by)


def merge_tendency_sums(sums: pl.LazyFrame, *by: str | pl.Expr) -> pl.DataFrame:
    """Return `compute_tendency` of the posts that the rows of `sums` aggregate with `build_tendency_sums`."""
    return _compute_statistics(sums, [pl.col(TENDENCY_SUM_COLUMNS).sum()], by)


@cache
def _build_statistic_expressions() -> tuple[dict[str, pl.Expr], dict[str, pl.Expr]]:
    """Return the shares, and the columns derived from them. Inlining the shares would multiply the planning time."""
    total_deviation, post_count = pl.col("_signal"), pl.col("posts")
    shares = {
        "negative_share": pl.when(post_count > 0).then(pl.col("negative") / post_count),
        "p_tend": pl.when(total_deviation > 0).then((pl.col("_toward") / total_deviation).clip(0, 1)),
        "_effective_size": total_deviation**2 / pl.col("_square"),
    }
    negative_low, negative_high = compute_wilson_interval(pl.col("negative_share"), post_count)
    low, high = compute_wilson_interval(pl.col("p_tend"), pl.col("_effective_size"))
    return shares, {
        "negative_share": pl.col("negative_share"),
        "negative_low": negative_low,
        "negative_high": negative_high,
        "p_tend": pl.col("p_tend"),
        "low": low,
        "high": high,
        "n_tend": 1 - pl.col("p_tend"),
    }


def _compute_statistics(rows: pl.LazyFrame, aggregations: list[pl.Expr], by: tuple[str | pl.Expr, ...]) -> pl.DataFrame:
    totals = (rows.group_by(*by).agg(aggregations) if by else rows.select(aggregations)).collect()
    key_columns = totals.columns[: len(by)]
    shares, statistics = _build_statistic_expressions()
    totals = totals.with_columns(**shares).select(*key_columns, "posts", *POLARITIES, **statistics)
    return totals.sort(key_columns, nulls_last=True) if by else totals
