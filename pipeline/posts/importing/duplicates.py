"""Combining the fields of the rows that are one post."""

from collections.abc import Sequence

import polars as pl

from .layouts import COUNT_FIELDS

_COALESCED_COLUMNS = ("parent", "parent_author", "quoted", "checkin", "latitude", "longitude", "ip_region")


def merge_duplicates(duplicate_rows: pl.DataFrame) -> pl.DataFrame:
    """One row per id: the first that holds the fullest text, with the most precise time and every known field."""

    def select_first(columns: Sequence[str], *preference: pl.Expr | str) -> pl.DataFrame:
        return duplicate_rows.sort(*preference, *columns).unique("id", keep="first").select("id", *columns)

    fullest_text = (pl.col("text") == "", pl.col("truncated"), -pl.col("text").str.len_chars().cast(pl.Int64))
    merged = duplicate_rows.sort(*fullest_text, ~pl.col("is_archived"), "text", "own_text", "order").unique(
        "id", keep="first"
    )
    coalesced_fields = (
        duplicate_rows.sort(pl.struct(_COALESCED_COLUMNS).hash())
        .group_by("id")
        .agg(pl.col(_COALESCED_COLUMNS).drop_nulls().first(), pl.col("is_repost").any())
    )
    times = select_first(("time", "has_clock"), ~pl.col("has_clock"), pl.col("time").dt.epoch("s") % 60 == 0)
    # An archive's pseudonym wins, because the account's other posts in the archive carry it.
    authors = select_first(
        ("author", "account_type"),
        pl.col("author").is_null(),
        pl.col("account_type") == "public",
        ~pl.col("is_archived"),
    )
    comments = duplicate_rows.group_by("id").agg(pl.col("is_comment").any())
    for part in (_select_counts(duplicate_rows), coalesced_fields, times, authors, comments):
        merged = merged.drop(part.columns[1:]).join(part, on="id")
    return merged.with_columns(is_repost=pl.col("is_repost") & ~pl.col("is_comment")).select(duplicate_rows.columns)


def _select_counts(duplicate_rows: pl.DataFrame) -> pl.DataFrame:
    """Each post's counts from its latest crawl; where a crawl time is unknown, the highest, since counts grow."""
    counts = duplicate_rows.select("id").unique()
    for name in COUNT_FIELDS:
        count, table = pl.col(name), ("id", "table_index", "crawled")
        rows = duplicate_rows.select(*table, "beside_comment", name).drop_nulls(name)
        # A count that varies between a post's comment rows belongs to the comments. It is the last resort.
        if rows["beside_comment"].any():
            rows = rows.with_columns(varies=pl.col("beside_comment") & (count.min() != count.max()).over(table))
            is_last_resort = pl.col("varies").all().over("id") & pl.struct(table).is_first_distinct()
            rows = rows.filter(~pl.col("varies") | is_last_resort)
        if rows["crawled"].is_not_null().any():
            crawled = pl.col("crawled")
            rows = rows.filter((crawled == crawled.max().over("id")) | (crawled.null_count().over("id") > 0))
        latest_counts = rows.group_by("id").agg(count.max())
        counts = counts.join(latest_counts, on="id", how="left")
    return counts
