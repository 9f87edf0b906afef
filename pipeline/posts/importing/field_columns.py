"""From a sheet's columns to one column of text per field."""

from collections.abc import Iterator, Mapping

import polars as pl

from ...storage.readers import value_patterns
from ...storage.readers.alternate_text import fill_missing_texts
from ...storage.readers.column_aliases import FIELDS
from ...storage.readers.records import BROKEN
from ...storage.readers.sheets import ROW, TABLE_STRIDE, Sheet, is_unnamed
from .layouts import COUNT_FIELDS, find_alias_columns
from .verification import reconcile_verification

_SHIFTS = (1, 2, 3, 4, 5, 6, 7, 8, -1)


def iter_field_batches(sheet: Sheet, mapping: Mapping[str, str], keep_blank: bool = False) -> Iterator[pl.DataFrame]:
    """Yield batches with the mapped fields, trimmed and null where blank, plus `table` (the index of the sheet in
    `concat_sheets`, otherwise 0), the row number, `header`, `broken` and `shifted`.
    """
    mapped_columns = {field: column for field, column in mapping.items() if column}
    sampled_columns = set(sheet.sample().columns)
    for batch in sheet.batches():
        shifted_mask = pl.repeat(False, batch.height, eager=True)
        if sheet.positional:
            if not keep_blank:
                batch = _drop_blank_rows(batch, mapped_columns["text"])
            batch, shifted_mask = _realign_rows(batch, mapped_columns)
        sources = {field: [column] for field, column in mapped_columns.items() if column in batch.columns}
        for field in FIELDS:
            # Records need not share their keys: a long post keeps its text under another one.
            if mapping.get(field) != "" and not sheet.positional:
                fallback_columns = [
                    column
                    for column in find_alias_columns(batch.columns, field)
                    if column not in mapped_columns.values()
                ]
                if fallback_columns := [
                    column for column in fallback_columns if field in mapped_columns or column not in sampled_columns
                ]:
                    sources[field] = sources.get(field, []) + fallback_columns
        cells = batch.select(
            pl.col(ROW).cast(pl.Int64) % TABLE_STRIDE,
            table=(pl.col(ROW).cast(pl.Int64) // TABLE_STRIDE).cast(pl.UInt32),
            **{
                field: pl.coalesce(value_patterns.normalize_cells(pl.col(name)) for name in names)
                for field, names in sources.items()
            },
            broken=pl.col(BROKEN).is_not_null() if BROKEN in batch.columns else False,
            shifted=shifted_mask,
        )
        cells = cells.with_columns(
            pl.lit(None, pl.String).alias(field) for field in mapped_columns if field not in sources
        )
        # In a table with one row per comment, the comment is no substitute for a blank post text.
        consumed_columns = [
            column for field, column in mapped_columns.items() if sheet.positional or field != "comment_text"
        ]
        cells = _fill_texts_per_table(cells, batch, consumed_columns)
        cells = reconcile_verification(cells, batch)
        yield cells.with_columns(header=(pl.col("text") == mapped_columns["text"]).fill_null(False))


def _fill_texts_per_table(cells: pl.DataFrame, batch: pl.DataFrame, consumed_columns: list[str]) -> pl.DataFrame:
    if not cells["text"].has_nulls():
        return cells
    parts, offset = [], 0
    for row_count in cells["table"].rle().struct.field("len"):
        parts.append(
            fill_missing_texts(cells.slice(offset, row_count), batch.slice(offset, row_count), consumed_columns)
        )
        offset += row_count
    return pl.concat(parts, how="diagonal")


def _drop_blank_rows(batch: pl.DataFrame, text_column: str) -> pl.DataFrame:
    is_blank = pl.all_horizontal(pl.exclude(ROW).str.strip_chars().fill_null("") == "")
    candidate_indices = (batch[text_column].str.len_bytes().fill_null(0) < 8).arg_true()
    blank_rows = batch[candidate_indices].filter(is_blank)
    return batch.filter(~pl.col(ROW).is_in(blank_rows[ROW].implode())) if blank_rows.height else batch


def _realign_rows(batch: pl.DataFrame, mapping: Mapping[str, str]) -> tuple[pl.DataFrame, pl.Series]:
    """Realign rows whose cells after the text column are shifted; return the batch and a mask of those rows.

    Shifts result from unquoted commas in a text, and from two versions of a tool appending to one file.
    """
    columns = batch.columns
    text_index = columns.index(mapping["text"])
    trailing_columns = columns[text_index + 1 :]
    checks = [
        value_patterns.normalize_cells(pl.col(column)).str.contains(value_patterns.COUNT).fill_null(True)
        for field in COUNT_FIELDS
        if (column := mapping.get(field)) in trailing_columns
    ]
    if mapping.get("time") in trailing_columns:
        checks.append(pl.col(mapping["time"]).str.contains(value_patterns.TIME).fill_null(False))
    if (
        trailing_columns
        and all(map(is_unnamed, trailing_columns))
        and not is_unnamed(mapping["text"])
        and not set(trailing_columns) & set(mapping.values())
    ):
        checks.append(pl.all_horizontal(pl.col(trailing_columns).fill_null("") == ""))
    repaired_parts = []
    misaligned_rows = batch.filter(~pl.all_horizontal(checks)) if checks else batch.clear()
    for shift in _SHIFTS:
        if misaligned_rows.is_empty() or shift > len(trailing_columns):
            continue
        sources = [
            columns[text_index + 1 + index + shift] if 0 <= index + shift < len(trailing_columns) else None
            for index in range(len(trailing_columns))
        ]
        text_fragments = pl.col(columns[text_index : text_index + 1 + max(shift, 0)]).replace("", None)
        shifted_rows = misaligned_rows.with_columns(
            pl.concat_str(text_fragments, separator=",", ignore_nulls=True).alias(columns[text_index]),
            *(
                (pl.col(source) if source else pl.lit(None, pl.String)).alias(name)
                for name, source in zip(trailing_columns, sources, strict=True)
            ),
        )
        has_overflow = pl.any_horizontal(
            pl.lit(False), *(pl.col(name).fill_null("") != "" for name in trailing_columns if is_unnamed(name))
        )
        # If only counts could reveal a shift, require a non-empty cell beyond the header as confirmation.
        is_confirmed = (
            pl.lit(True)
            if mapping.get("time") in trailing_columns
            else misaligned_rows.select(has_overflow).to_series() & (shift > 0)
        )
        aligned_mask = shifted_rows.select(pl.all_horizontal(checks) & is_confirmed).to_series()
        repaired_parts.append(shifted_rows.filter(aligned_mask))
        misaligned_rows = misaligned_rows.filter(~aligned_mask)
    if not any(part.height for part in repaired_parts):
        return batch, pl.repeat(False, batch.height, eager=True)
    repaired_rows = pl.concat(repaired_parts)
    shifted_mask = batch[ROW].is_in(repaired_rows[ROW].implode())
    return pl.concat([batch.filter(~shifted_mask), repaired_rows]).sort(ROW), shifted_mask
