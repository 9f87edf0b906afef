"""Multi-pattern search in the posts' own and quoted texts."""

from collections.abc import Callable, Sequence

import polars as pl

SEARCHED_COLUMNS = ("own_text", "quoted")
#: `find_matches` on the posts of an event, or an equivalent that caches.
MatchFinder = Callable[[Sequence[str]], pl.DataFrame]


def select_matches(patterns: Sequence[str]) -> pl.Expr:
    """Return an expression for the list of each post's occurrences of `patterns`, including overlapping ones."""
    return pl.concat_list(
        pl.col(name).cast(pl.String).fill_null("").str.extract_many(list(patterns), overlapping=True)
        for name in SEARCHED_COLUMNS
    ).alias("pattern")


def find_matches(posts: pl.LazyFrame, patterns: Sequence[str]) -> pl.DataFrame:
    """Return `row` and `pattern` for each occurrence of one of `patterns` in `posts`."""
    matches = posts.select("row", select_matches(patterns)).explode("pattern", empty_as_null=False)
    return matches.collect(engine="streaming")
