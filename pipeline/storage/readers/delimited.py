"""Text files of separated values."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

import numpy as np
import polars as pl

from ...core.errors import UserError
from . import limits
from .column_aliases import count_known_headers
from .sheets import SAMPLE_ROWS, build_grid

_BLOCK_CHARACTERS = 4_000_000
#: Room for cells beyond the widest early row, such as the pieces of a text whose commas were not quoted.
_SPARE_COLUMNS = 8
_SEPARATORS = ",\t;|"
#: A separator that shows this many known headers is accepted without trying the others.
_DECISIVE_HEADER_COUNT = 4

csv.field_size_limit(limits.CELL_CHARACTERS)


def read_delimited_grids(name: str, stream: TextIO) -> Iterator[pl.DataFrame]:
    """One grid row per record, blank lines included, so that row numbers are a spreadsheet's.

    Blocks that follow RFC 4180 go to polars. Python's slower reader takes those with stray quotation marks.
    """
    block = _read_block(stream, _BLOCK_CHARACTERS)
    separator, columns = _detect_dialect(block)
    limits.check_columns(name, columns)
    width = columns + _SPARE_COLUMNS
    block_characters = _BLOCK_CHARACTERS
    # Every row is padded to `width`, so one wide row among short ones needs shorter blocks.
    if (cell_count := block.count("\n") * width) > limits.BATCH_CELLS:
        block_characters = len(block) * limits.BATCH_CELLS // cell_count
        stream.seek(0)
        block = _read_block(stream, block_characters)
    rows_read = 0
    while block:
        cells = _parse_strict_block(block, separator, width)
        # Where every line is one record, no cell holds a line break.
        may_span_lines = cells is None or cells.height < block.count("\n") + (not block.endswith("\n"))
        if cells is None:
            cells = build_grid(list(_parse_lenient_block(block, stream, separator)), width)
        if may_span_lines:
            _check_open_quotes(name, cells, separator, rows_read)
        yield cells
        rows_read += cells.height
        block = _read_block(stream, block_characters)


def _read_block(stream: TextIO, character_count: int) -> str:
    """Whole lines, ending outside quotation marks if that takes only a few lines more."""
    lines = [stream.read(character_count), stream.readline(2 * limits.CELL_CHARACTERS)]
    quotes = sum(line.count('"') for line in lines)
    while quotes % 2 and lines[-1] and len(lines) < 200:
        lines.append(stream.readline(limits.CELL_CHARACTERS))
        quotes += lines[-1].count('"')
    block = "".join(lines).replace("\ufeff", "").replace("\0", "")
    return block if lines[-1] else block.rstrip("\n")


def _detect_dialect(block: str) -> tuple[str, int]:
    """The separator that shows the most known headers, then the most rows of one width; and the widest row."""
    scores = {}
    for separator in _SEPARATORS:
        rows = list(islice(csv.reader(io.StringIO(block[:200_000]), delimiter=separator), SAMPLE_ROWS))
        width, count = Counter(map(len, filter(None, rows)) if any(rows) else [1]).most_common(1)[0]
        known = max(map(count_known_headers, rows[:60]), default=0)
        scores[separator] = (known, count if width > 1 else 0, width, max(map(len, rows), default=1))
        if known >= _DECISIVE_HEADER_COUNT:
            break
    best = max(scores, key=lambda separator: scores[separator][:3])
    return best, scores[best][3]


def _has_valid_quotes(block: bytes, separator: str) -> bool:
    """Whether each quotation mark in `block` opens a cell, closes it, or is doubled inside it."""
    codes = np.frombuffer(b"\n" + block + b"\n", np.uint8)
    indices = np.flatnonzero(codes == ord('"'))
    # A doubled mark counts as one that closes and one that opens.
    outer_codes = np.concatenate([codes[indices[::2] - 1], codes[indices[1::2] + 1]])
    return len(indices) % 2 == 0 and bool(np.isin(outer_codes, list(f'{separator}\n"'.encode())).all())


def _parse_strict_block(block: str, separator: str, width: int) -> pl.DataFrame | None:
    encoded = block.encode()
    if not _has_valid_quotes(encoded, separator):
        return None
    # The first line fixes the width.
    widest = separator.join(map(str, range(width))).encode() + b"\n"
    return pl.read_csv(widest + encoded, separator=separator, infer_schema=False, truncate_ragged_lines=True)


def _parse_lenient_block(block: str, stream: TextIO, separator: str) -> Iterator[list[str]]:
    """A record with a stray quotation mark ends with its line, so that it cannot swallow the rows after it."""
    lines = list(io.StringIO(block))
    start = 0

    def iter_lines(position: int) -> Iterator[str]:
        """Reads on into the stream while the block's last record is open."""
        while position < len(lines) or (line := stream.readline(2 * limits.CELL_CHARACTERS)):
            if position == len(lines):
                lines.append(line)
            yield lines[position]
            position += 1

    while start < len(lines):
        reader, first = csv.reader(iter_lines(start), delimiter=separator, strict=True), start
        try:
            while start < len(lines):
                yield next(reader)
                start = first + reader.line_num
        except csv.Error:
            line = lines[start].rstrip("\n")
            is_balanced = line.count('"') % 2 == 0 and len(line) <= limits.CELL_CHARACTERS
            yield next(csv.reader([line], delimiter=separator)) if is_balanced else _split_line(line, separator)
            start += 1


def _split_line(line: str, separator: str) -> list[str]:
    """Cells that are quoted properly lose their quotation marks, and the stray one stays as text."""
    cells = re.findall(rf'[{separator}](?:"((?:[^"]|"")*)"(?=[{separator}]|$)|([^{separator}]*))', separator + line)
    return [quoted.replace('""', '"') or plain for quoted, plain in cells]


def _check_open_quotes(name: str, cells: pl.DataFrame, separator: str, rows_before: int) -> None:
    """Two stray quotation marks can pair up and swallow the rows between: each line of the cell then holds a date."""
    date = rf"[{separator}]\d{{4}}[-/年]\d\d?[-/月]\d|\d:\d\d[{separator}]"
    for column in cells:
        if column.estimated_size() <= 100 or not (is_multiline := column.str.contains("\n", literal=True)).any():
            continue
        rows = (is_multiline & (column.str.len_bytes() > 100)).arg_true()
        texts = column.gather(rows)
        breaks = texts.str.count_matches("\n", literal=True)
        commas = texts.str.count_matches(separator, literal=True)
        whole_rows = commas >= breaks * max(cells.width - _SPARE_COLUMNS - 1, 2)
        if len(rows := rows.filter(whole_rows & (texts.str.count_matches(date) >= breaks))):
            raise UserError("ingest.error.open_quote", file=name, row=rows_before + rows[0] + 1)
