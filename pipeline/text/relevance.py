"""Relevance filtering by the analyst's include and exclude words."""

import polars as pl

from .settings import RelevanceSettings


def is_relevant(settings: RelevanceSettings) -> pl.Expr:
    """Return the `relevant` expression. Words match literally and case-insensitively in `text` and `quoted`."""

    def contains_any_word(words: tuple[str, ...]) -> pl.Expr:
        match_masks = pl.col("text", "quoted").str.contains_any(list(words), ascii_case_insensitive=True)
        return pl.any_horizontal(match_masks.fill_null(False))

    is_included = contains_any_word(settings.include) if settings.include else pl.repeat(True, pl.len())
    return (is_included & ~contains_any_word(settings.exclude) if settings.exclude else is_included).alias("relevant")
