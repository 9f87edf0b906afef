"""Signatures: the short prefixes that content farms put before a copied headline or hashtag."""

import polars as pl

#: A word is a signature if this share of its posts have it in theirs.
MIN_SIGNATURE_SHARE = 0.8
_SIGNATURE_PATTERN = r"^([\p{Han}0-9A-Za-z]{2,12}) ?[【#]"


def extract_signatures(posts: pl.DataFrame) -> pl.DataFrame:
    """Return `signature`: the lower-case prefix of each post's `text`, or null."""
    return posts.select(signature=pl.col("text").str.extract(_SIGNATURE_PATTERN).str.to_lowercase())


def remove_signature_words(table: pl.DataFrame, signatures: pl.Series, vocabulary: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `table` whose `word` is no signature. `vocabulary` counts the `posts` of `signatures`."""
    matches = signatures.drop_nulls().str.extract_many(table["word"].unique().implode(), overlapping=True)
    counts = matches.list.unique().explode().rename("word").value_counts(name="signed").join(vocabulary, on="word")
    signature_words = counts.filter(pl.col("signed") >= MIN_SIGNATURE_SHARE * pl.col("posts"))["word"]
    return table.filter(~pl.col("word").is_in(signature_words.implode()))
