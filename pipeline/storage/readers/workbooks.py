"""Spreadsheets: real workbooks, and the HTML or XML tables that web tools save as `.xls`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from html.parser import HTMLParser
from typing import IO, TextIO

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, MergedCellsNotSupported, PasswordError

from ...core.errors import UserError
from . import limits
from .merged_cells import CellRange, fill_merged_cells
from .sheets import BATCH_ROWS, ROW, Sheet, build_grid, build_sheet
from .sparse_workbooks import read_filled_rows

_SPARE_COLUMNS = 2
#: Pages give a title an arbitrarily large `colspan`, which must not widen the table past this many columns.
_MAX_SPANNED_COLUMNS = 100


def read_workbook_sheets(name: str, file: IO[bytes]) -> Iterator[Sheet]:
    """The format is told from the content, since files are often renamed."""
    try:
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        for title in book.sheet_names:
            label = name if len(book.sheet_names) == 1 else f"{name} [{title}]"
            try:
                page = book.get_sheet_by_name(title, load_merged_cells=True)
                merged_ranges = page.merged_cell_ranges
            except MergedCellsNotSupported:
                page, merged_ranges = book.get_sheet_by_name(title, load_merged_cells=False), []
            limits.check_columns(label, page.total_width)
            rows = page.to_python(skip_empty_area=False)
            fill_merged_cells(rows, merged_ranges)
            if sheet := build_sheet(label, _iter_grids(label, rows)):
                yield sheet
    except PasswordError:
        raise UserError("ingest.error.password", file=name) from None
    except CalamineError:
        raise UserError("ingest.error.damaged", file=name) from None


def read_sparse_sheets(name: str, file: IO[bytes]) -> Iterator[Sheet]:
    """Empty rows are omitted, and `ROW` keeps the numbers that the spreadsheet shows."""
    for label, rows in read_filled_rows(name, file):
        if sheet := build_sheet(label, _iter_grids(label, list(rows.values()))):
            yield _renumber_rows(sheet, pl.Series(ROW, list(rows), pl.UInt32))


def _renumber_rows(sheet: Sheet, row_numbers: pl.Series) -> Sheet:
    batches = (batch.with_columns(row_numbers.gather(batch[ROW] - 1)) for batch in sheet.batches())
    return replace(sheet, first=next(batches), rest=batches)


def read_markup_sheets(name: str, stream: TextIO) -> Iterator[Sheet]:
    parser = _TableParser()
    while text := stream.read(2**20):
        parser.feed(text)
        last_row = parser.rows[-1] if parser.rows else []
        limits.check_columns(name, len(last_row))
        if max(map(len, last_row), default=0) > limits.CELL_CHARACTERS:
            raise UserError("ingest.error.long_cell", file=name, row=len(parser.rows), limit=limits.CELL_CHARACTERS)
    if not parser.rows:
        raise UserError("ingest.error.not_a_table", file=name, kind="HTML/XML")
    fill_merged_cells(parser.rows, parser.merged_ranges)
    if sheet := build_sheet(name, _iter_grids(name, parser.rows)):
        yield sheet


def _iter_grids(name: str, rows: Sequence[Sequence[object]]) -> Iterator[pl.DataFrame]:
    width = max(map(len, rows), default=0)
    limits.check_columns(name, width)
    width += _SPARE_COLUMNS
    batch_rows = min(BATCH_ROWS, limits.BATCH_CELLS // width)
    for start in range(0, len(rows), batch_rows):
        yield build_grid([[_format_cell(cell) for cell in row] for row in rows[start : start + batch_rows]], width)


def _format_cell(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime) and cell.microsecond >= 500_000:
        # A date cell is a fraction of a day, so 12:00:00 can come back as 11:59:59.999.
        return str(cell.replace(microsecond=0) + timedelta(seconds=1))
    return str(cell)


class _TableParser(HTMLParser):
    """Collects `tr` and `td` of HTML, and `Row` and `Cell` of SpreadsheetML."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[list[str]] = []
        self.merged_ranges: list[CellRange] = []
        #: For each column, the index of the last row that a cell above spans.
        self._spanned_until: dict[int, int] = {}
        self._cell_index = 0
        self._in_cell = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("tr", "row"):
            self.rows.append([])
            self._in_cell = False
        elif tag in ("td", "th", "cell") and self.rows:
            self._add_cell({key: int(value) for key, value in attrs if value and value.isdecimal() and len(value) < 10})
            self._in_cell = True
        elif tag == "br":
            self.handle_data("\n")

    def _add_cell(self, attributes: dict[str, int]) -> None:
        """Append a cell after the columns that cells above span, then pad the row to the cell's own width."""
        row_index, row = len(self.rows) - 1, self.rows[-1]
        column = max(len(row), min(attributes.get("ss:index", 0), limits.COLUMNS) - 1)
        while self._spanned_until.get(column, -1) >= row_index:
            column += 1
        width = max(attributes.get("colspan", attributes.get("ss:mergeacross", 0) + 1), 1)
        end_column = max(min(column + width, _MAX_SPANNED_COLUMNS), column + 1)
        last_row = row_index + attributes.get("rowspan", attributes.get("ss:mergedown", 0) + 1) - 1
        row.extend([""] * (end_column - len(row)))
        self._cell_index = column
        if last_row > row_index:
            self.merged_ranges.append(((row_index, column), (last_row, end_column - 1)))
            self._spanned_until |= dict.fromkeys(range(column, end_column), last_row)

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th", "cell"):
            self._in_cell = False

    def handle_data(self, data: str) -> None:
        if self._in_cell:
            self.rows[-1][self._cell_index] += data
