"""Detection of words and hashtags whose frequency rises abruptly."""

import polars as pl

from ..schema import MIN_BURST_POST_COUNT

MIN_SHARE_RATIO = 3
#: Dunning's (1993) G² at about p = 0.0001, since thousands of words are tested in every period.
MIN_G_SQUARED = 15
#: No burst is reported for a period that fewer posts precede.
MIN_EARLIER_POST_COUNT = 20


def detect_bursts(term_counts: pl.DataFrame, totals: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `term_counts` (period, term, posts) whose share of the period's `totals` (period, total)
    significantly exceeds the term's share of all earlier posts.

    Adds `share`, `earlier_share` and `evidence` (G²), and sorts by descending `evidence`.
    """
    totals = totals.sort("period").with_columns(earlier_total=pl.col("total").cum_sum() - pl.col("total"))
    current_count, total, earlier_count, earlier_total = (
        pl.col(name).cast(pl.Float64) for name in ("posts", "total", "earlier", "earlier_total")
    )
    pooled_share = (current_count + earlier_count) / (total + earlier_total)

    def compute_g_squared_term(observed: pl.Expr, expected: pl.Expr) -> pl.Expr:
        return pl.when(observed > 0).then(2 * observed * (observed / expected).log()).otherwise(0)

    return (
        term_counts.sort("period", maintain_order=True)
        .with_columns(earlier=pl.col("posts").cum_sum().over("term") - pl.col("posts"))
        .filter(pl.col("posts") >= MIN_BURST_POST_COUNT)
        .join(totals, on="period")
        .filter(earlier_total >= MIN_EARLIER_POST_COUNT)
        .select(
            "period",
            "term",
            "posts",
            share=current_count / total,
            earlier_share=earlier_count / earlier_total,
            evidence=compute_g_squared_term(current_count, pooled_share * total)
            + compute_g_squared_term(earlier_count, pooled_share * earlier_total)
            + compute_g_squared_term(total - current_count, (1 - pooled_share) * total)
            + compute_g_squared_term(earlier_total - earlier_count, (1 - pooled_share) * earlier_total),
        )
        .filter(pl.col("share") >= MIN_SHARE_RATIO * pl.col("earlier_share"), pl.col("evidence") >= MIN_G_SQUARED)
        .sort("evidence", "term", "period", descending=[True, False, False])
    )
