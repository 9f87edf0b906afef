"""Refusing a text file with more than `limits.ROWS` rows before any row is parsed."""

from collections.abc import Iterator
from typing import IO

import numpy as np

from . import limits

_CHUNK_BYTES = 2**20
_CODE_UNIT_TYPES = {"utf-16": "<u2", "utf-16-le": "<u2", "utf-16-be": ">u2"}


def _count_rows_per_chunk(file: IO[bytes], encoding: str, is_json: bool) -> Iterator[int]:
    """Count the lines that open a JSON object, or the non-empty lines that end outside quotation marks."""
    unit_type = np.dtype(_CODE_UNIT_TYPES.get(encoding, "u1"))
    quote_count, previous_units = 0, np.full(2, ord("\n"), unit_type)
    while chunk := file.read(_CHUNK_BYTES):
        units = np.frombuffer(chunk, unit_type, len(chunk) // unit_type.itemsize)
        # Index `i` of `units` is index `i + 2` of `padded`.
        padded = np.concatenate([previous_units, units])
        previous_units = padded[-2:]
        if is_json:
            yield int((units[padded[1:-1] == ord("\n")] == ord("{")).sum())
            continue
        line_ends, quotes = np.flatnonzero(units == ord("\n")), np.flatnonzero(units == ord('"'))
        row_ends = line_ends[(np.searchsorted(quotes, line_ends) + quote_count) % 2 == 0]
        quote_count += len(quotes)
        last_units = np.where(padded[row_ends + 1] == ord("\r"), padded[row_ends], padded[row_ends + 1])
        yield int((last_units != ord("\n")).sum())


def check_text_row_count(name: str, file: IO[bytes], byte_count: int, encoding: str, is_json: bool) -> None:
    """Scan the whole file only when its first chunk projects to at least half the limit. Rewinds `file`."""
    if byte_count <= limits.ROWS:
        return
    file.seek(0)
    chunk_counts = _count_rows_per_chunk(file, encoding, is_json)
    row_count = next(chunk_counts, 0) - (0 if is_json else 1)
    if row_count * byte_count >= limits.ROWS / 2 * min(_CHUNK_BYTES, byte_count):
        for chunk_count in chunk_counts:
            row_count += chunk_count
            limits.check_row_count(name, row_count)
    file.seek(0)
