"""Text normalization shared by all sentiment models."""

import polars as pl

from ....text.conditional_rewrite import replace_pattern, transform_matching

# Links, account names and lost emoji (??) carry no sentiment, and differ between training data and exports.
_IGNORED_PATTERN = r"https?://[!-~]+|(?:回复)?@[\w\-·]+[:：]?|\?{2}|[\u200b\ufe0f\ue000-\uf8ff]"


def normalize_model_input(texts: pl.Series, lower: bool = True) -> pl.Series:
    """Lower-case the texts and drop links, account names and runs of white space. Null reads as empty."""
    normalized = replace_pattern(texts.cast(pl.String).fill_null(""), _IGNORED_PATTERN, " ")
    if lower:
        normalized = transform_matching(
            normalized, r"\p{Changes_When_Lowercased}", lambda matches: matches.str.to_lowercase()
        )
    return replace_pattern(normalized, r"\s{2,}|\n", " ").str.strip_chars()
