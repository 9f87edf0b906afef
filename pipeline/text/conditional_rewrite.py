"""Transforms applied only to matching texts. Most texts do not match, and testing is far cheaper than copying."""

from collections.abc import Callable

import polars as pl

TextTransform = Callable[[pl.Series], pl.Series]
#: A pattern, or several that must all match. Polars searches for a few literals ten times as fast as it runs any other
#: pattern, so those come first.
Prefilter = str | tuple[str, ...]


def find_matching_rows(texts: pl.Series, prefilter: Prefilter) -> pl.Series:
    """Return the ascending indices of the texts that match `prefilter`."""
    first_pattern, *other_patterns = (prefilter,) if isinstance(prefilter, str) else prefilter
    rows = texts.str.contains(first_pattern).arg_true()
    for pattern in other_patterns:
        rows = rows.filter(texts.gather(rows).str.contains(pattern)) if len(rows) else rows
    return rows


def transform_matching(texts: pl.Series, prefilter: Prefilter, transform: TextTransform) -> pl.Series:
    """Apply `transform` to the texts that match `prefilter`."""
    if texts.null_count() == len(texts):
        return texts
    return transform_rows(texts, find_matching_rows(texts, prefilter), transform)


def transform_rows(texts: pl.Series, rows: pl.Series, transform: TextTransform) -> pl.Series:
    """Apply `transform` to the texts at the ascending indices `rows`."""
    if rows.is_empty():
        return texts
    selected_texts = texts.gather(rows)
    result = texts.clone().scatter(rows, transform(selected_texts))
    # `scatter` keeps the buffers of the replaced strings, so a chain of rewrites would hold every version.
    # Concatenation copies the live strings to a new buffer.
    return result + "" if selected_texts.estimated_size() > texts.estimated_size() / 4 else result


def find_first_occurrences(*columns: pl.Series) -> pl.Series:
    """Return, for each row of `columns`, the index of the first row with the same values."""
    table = pl.DataFrame({f"key_{index}": column for index, column in enumerate(columns)})
    return table.with_row_index().select(pl.first("index").over(table.columns)).to_series()


def transform_distinct(texts: pl.Series, transform: TextTransform, *keys: pl.Series) -> pl.Series:
    """Apply the row-wise `transform` once per distinct text and `keys`. It receives the repeated texts as nulls.

    Many reposts quote one original, so most quoted texts are repeated.
    """
    if texts.null_count() == len(texts):
        return texts
    first_indices = find_first_occurrences(texts, *keys)
    is_first = first_indices == pl.int_range(len(texts), eager=True)
    return transform(texts.zip_with(is_first, texts.clear(len(texts)))).gather(first_indices)


def replace_pattern(
    texts: pl.Series, pattern: str, replacement: str = "", prefilter: Prefilter | None = None
) -> pl.Series:
    """Replace every match of `pattern` with `replacement`.

    `prefilter` is a cheaper pattern, such as a literal, that every matching text also matches.
    """
    return transform_matching(
        texts, prefilter or pattern, lambda matching_texts: matching_texts.str.replace_all(pattern, replacement)
    )


def vectorize_transform(function: Callable[[str], str]) -> TextTransform:
    """Return a series transform that calls `function` once per distinct text."""

    def transform_texts(texts: pl.Series) -> pl.Series:
        distinct_texts = texts.unique()
        return texts.replace(distinct_texts, pl.Series([function(text) for text in distinct_texts], dtype=pl.String))

    return transform_texts
