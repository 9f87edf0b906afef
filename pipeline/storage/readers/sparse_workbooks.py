"""Reading an xlsx file whose used range is mostly empty, such as an export with a stray cell in the last row.

Calamine allocates every cell of the used range. openpyxl is several times slower, but streams the stored cells only.
"""

import re
import zipfile
from collections.abc import Iterator
from typing import IO

import polars as pl

from ...core.errors import UserError
from . import limits

#: A used range is sparse when it has this many cells more than `_MAX_AREA_RATIO` times the stored cells.
_MAX_EXTRA_CELLS = 1_000_000
_MAX_AREA_RATIO = 4
_CHUNK_BYTES = 2**22


def _is_sparse_sheet(xml: IO[bytes]) -> bool:
    """Measure the cell references, since the `dimension` element is optional and some writers leave it wrong."""
    row_count = column_count = cell_count = 0
    while chunk := xml.read(_CHUNK_BYTES):
        references = pl.Series([chunk.decode("ascii", "ignore")]).str.extract_all(r' r="[A-Z]{1,3}[0-9]{1,9}"')[0]
        references = references.str.strip_chars(' r="')
        if references.is_empty():
            continue
        cell_count += len(references)
        row_count = max(row_count, int(re.sub(r"\D", "", references[-1])))
        for letters in references.str.strip_chars_end("0123456789").unique():
            number = sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
            column_count = max(column_count, number)
    return row_count * column_count > _MAX_AREA_RATIO * cell_count + _MAX_EXTRA_CELLS


def has_sparse_sheet(archive: zipfile.ZipFile) -> bool:
    for member in archive.infolist():
        if re.fullmatch(r"xl/worksheets/[^/]+\.xml", member.filename) and not member.flag_bits & 1:
            with archive.open(member) as xml:
                if _is_sparse_sheet(xml):
                    return True
    return False


def read_filled_rows(name: str, file: IO[bytes]) -> Iterator[tuple[str, dict[int, list[object]]]]:
    """Yield each sheet's label and its non-empty rows by row number, without their trailing empty cells."""
    import openpyxl

    try:
        book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
        for sheet in book.worksheets:
            label = name if len(book.sheetnames) == 1 else f"{name} [{sheet.title}]"
            sheet.reset_dimensions()
            rows: dict[int, list[object]] = {}
            for row_number, row in enumerate(sheet.iter_rows(values_only=True), 1):
                limits.check_row_count(label, row_number)
                if row and (filled := [index for index, cell in enumerate(row) if cell is not None]):
                    limits.check_columns(label, filled[-1] + 1)
                    rows[row_number] = ["" if cell is None else cell for cell in row[: filled[-1] + 1]]
            yield label, rows
    except (LookupError, ValueError, TypeError, SyntaxError, OSError):
        raise UserError("ingest.error.damaged", file=name) from None
