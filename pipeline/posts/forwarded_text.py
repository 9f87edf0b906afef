"""Extraction of the texts embedded in reposts, which many exports contain nowhere else."""

import polars as pl

_CHAIN_SEPARATOR_PATTERN = r"//\s*@[^:：\s/]{0,40}\s*[:：]?"


def extract_chain_texts(posts: pl.LazyFrame) -> pl.LazyFrame:
    """Return (row, text) for each earlier reposter's text in a //@ chain."""
    text = pl.col("text")
    return (
        posts.filter(text.str.contains("//", literal=True))
        .select("row", text.str.replace_all(_CHAIN_SEPARATOR_PATTERN, "\0").str.split("\0").list.slice(1))
        .explode("text")
        .with_columns(text.str.strip_chars())
    )


def extract_quoted_texts(posts: pl.LazyFrame) -> pl.LazyFrame:
    """Return (row, text) for each original post that a repost embeds."""
    return posts.select("row", text="quoted").drop_nulls()
