"""The CSV serialization that every command and page uses."""

import re
from typing import Any

import polars as pl

#: Matches a formula prefix (spreadsheets also accept the full-width forms), or an integer that they would round.
_UNSAFE_CELL_PATTERN = r"^\s*[=+\-@＝＋－＠]|^\d{12,}$"


def encode_csv(table: pl.DataFrame, **write_options: Any) -> bytes:
    """Serialize `table` as UTF-8 with a BOM, which Excel needs in order to decode it as UTF-8.

    A header or string cell that a spreadsheet would evaluate or round is prefixed with `'`. Numeric columns are
    unchanged. `write_options` are passed to `DataFrame.write_csv`.
    """
    string_columns = pl.selectors.string() | pl.selectors.categorical() | pl.selectors.enum()
    escaped_table = table.with_columns(string_columns.cast(pl.String).str.replace(_UNSAFE_CELL_PATTERN, "'$0"))
    escaped_table = escaped_table.rename(lambda header: re.sub(_UNSAFE_CELL_PATTERN, r"'\g<0>", header))
    return escaped_table.write_csv(**write_options).encode("utf-8-sig")
