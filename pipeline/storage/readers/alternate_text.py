"""Finds the text of rows, usually reposts, that store it in a different column from the other rows."""

import re
from collections.abc import Collection

import polars as pl

from . import value_patterns
from .column_aliases import FIELD_OF, FOREIGN, HINTS, normalize_header

REPOST_HEADER = re.compile(r"repost|retweet|forward|转发")
_TEXT_HEADER = re.compile(rf"{HINTS['text'].pattern}|reason|理由|comment|评论|评语|转发语|words")
_QUOTED_HEADER = re.compile(r"^(?:源|根|父|原|被转发|orig|root|parent|source|quote|retweeted|retweet\.)")
_OTHER_HEADER = re.compile(r"user|author|name|用户|作者|昵称|error|错误|type|类型")


def fill_missing_texts(cells: pl.DataFrame, batch: pl.DataFrame, used_columns: Collection[str]) -> pl.DataFrame:
    """Fill null `text` and `quoted` in `cells` from columns of `batch` that hold prose only where `text` is null."""
    is_missing = cells["text"].is_null()
    if not is_missing.any():
        return cells
    incomplete_rows = batch.filter(is_missing)
    for column in batch.columns:
        header = normalize_header(column)
        if column in used_columns or column.startswith("#") or FIELD_OF.get(header, "comment_text") != "comment_text":
            continue
        values = value_patterns.drop_empty_cells(incomplete_rows[column])
        if _OTHER_HEADER.search(header) or not _is_text_column(header, values):
            continue
        if len(value_patterns.drop_empty_cells(batch[column])) > 1.1 * len(values):
            continue
        field = "quoted" if _QUOTED_HEADER.match(header) else "text"
        alternate = pl.when(is_missing).then(value_patterns.normalize_cells(pl.lit(batch[column])))
        updates = {field: alternate}
        if REPOST_HEADER.search(header):
            updates["repost"] = pl.when(alternate.is_not_null()).then(pl.lit("true"))
        cells = cells.with_columns(
            (pl.coalesce(name, update) if name in cells.columns else update).alias(name)
            for name, update in updates.items()
        )
    return cells


def _is_text_column(header: str, values: pl.Series) -> bool:
    if (
        value_patterns.compute_match_fraction(values, value_patterns.PROSE) < 0.5
        or value_patterns.compute_match_fraction(values, value_patterns.DATE) > 0.5
    ):
        return False
    if FOREIGN.search(header) and not (_QUOTED_HEADER.match(header) or REPOST_HEADER.search(header)):
        return False
    return (
        _TEXT_HEADER.search(header) is not None
        or value_patterns.compute_match_fraction(values, r"\p{Han}.{7}|[，。！？]") > 0.6
    )
