"""Hashtag frequencies and bursts."""

from datetime import timedelta

import polars as pl

from ....core.schema import build_period_start
from ....posts.schema import ALL_STAGES
from ....text.segmenting import HASHTAG
from .bursts import detect_bursts

MAX_HASHTAGS_PER_STAGE = 50
#: A post with more hashtags is a digest or stuffed with trending tags, so they are no evidence of a burst.
MAX_BURST_HASHTAGS_PER_POST = 3
#: A rising hashtag occurs in this many distinct texts, unlike those of one copied digest.
MIN_BURST_TEXT_COUNT = 3


def extract_hashtags(posts: pl.DataFrame) -> pl.DataFrame:
    """Return `term`: the list of the distinct hashtags in each post's `text`, or null."""
    hashtags = pl.when(pl.col("text").str.contains("#", literal=True)).then("text").str.extract_all(HASHTAG)
    return posts.select(term=hashtags.cast(pl.List(pl.Categorical(pl.Categories("hashtags")))).list.unique())


def build_hashtag_tables(hashtags: pl.DataFrame, posts: pl.DataFrame, bin_hours: int) -> dict[str, pl.DataFrame]:
    """Return the tables `hashtags` (stage, word, posts, negative_share) and `hashtag_bursts` for the counted posts,
    including copies.
    """
    counted_posts = posts.filter("counted").with_columns(period=build_period_start(timedelta(hours=bin_hours)))
    tagged_posts = hashtags.with_columns(is_focused=pl.len().over("row") <= MAX_BURST_HASHTAGS_PER_POST).join(
        counted_posts.select("row", "period", "stage", "polarity", "copy_group"), on="row"
    )
    term_counts = (
        tagged_posts.group_by("period", "stage", "term")
        .agg(
            posts=pl.len().cast(pl.Int64),
            negative=(pl.col("polarity") == "negative").sum(),
            focused=pl.col("is_focused").sum().cast(pl.Int64),
        )
        .cast({"term": pl.String})
    )
    stage_counts = pl.concat(
        [
            term_counts.drop_nulls("stage"),
            term_counts.with_columns(stage=pl.lit(ALL_STAGES, term_counts["stage"].dtype)),
        ]
    )
    top_hashtags = (
        stage_counts.group_by("stage", word="term")
        .agg(pl.sum("posts"), negative_share=pl.sum("negative") / pl.sum("posts"))
        .filter(pl.col("posts") >= 2)
        .sort("stage", "posts", "word", descending=[False, True, False])
        .filter(pl.int_range(pl.len()).over("stage") < MAX_HASHTAGS_PER_STAGE)
    )
    all_bursts = detect_bursts(
        term_counts.group_by("period", "term").agg(posts=pl.sum("focused")),
        counted_posts.group_by("period").len("total"),
    )
    text_counts = tagged_posts.group_by("term").agg(texts=pl.col("copy_group").n_unique()).cast({"term": pl.String})
    all_bursts = all_bursts.join(
        text_counts.filter(pl.col("texts") >= MIN_BURST_TEXT_COUNT), on="term", how="semi", maintain_order="left"
    )
    strongest_bursts = all_bursts.unique("term", keep="first", maintain_order=True)
    return {"hashtags": top_hashtags, "hashtag_bursts": strongest_bursts.rename({"term": "word"})}
