"""A table being read, and how its header is found in a grid of cells."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from operator import itemgetter
from statistics import median_low

import numpy as np
import polars as pl

from . import limits, value_patterns
from .column_aliases import FIELD_OF, count_known_headers, normalize_header
from .mojibake import check_header_encoding

#: The row's number as a spreadsheet shows it, or the record's number in a JSON or Parquet file; from 1.
ROW = "#row"
#: In a sheet from `concat_sheets`, `ROW` is the index of the original sheet times this, plus the row's number.
TABLE_STRIDE = 2**32
BATCH_ROWS = 50_000
SAMPLE_ROWS = 500
_HEADER_SEARCH_ROWS = 60
_DATA = re.compile(rf"{value_patterns.DATE}|^\s*[-+]?[\d.,]+\s*$|^https?://|[。！]")
_LOOKS = {
    "time": value_patterns.TIME,
    "id": value_patterns.ID,
    "text": value_patterns.PROSE,
    "original": value_patterns.FLAG,
    "mentions": r"^\D|^\d+(?:[^\d/-]|$)",
    **dict.fromkeys(("reposts", "comments", "likes"), value_patterns.COUNT),
}


@dataclass
class Sheet:
    """Batches of text cells, each with a `ROW` column. A column with no header is named `#` and its number."""

    name: str
    first: pl.DataFrame
    rest: Iterator[pl.DataFrame]
    #: Whether cells are told apart by position only, so that a stray cell shifts those after it.
    positional: bool = False

    def batches(self) -> Iterator[pl.DataFrame]:
        """Can be read once."""
        return chain([self.first], self.rest)

    def sample(self) -> pl.DataFrame:
        return drop_empty_unnamed_columns(
            _select_columns(self.first.head(SAMPLE_ROWS), lambda column: column.name != ROW)
        )

    def signature(self) -> str:
        """The same for every file with these headers."""
        headers = sorted(normalize_header(column) for column in self.first.columns if not is_unnamed(column))
        return hashlib.blake2b(repr(headers or self.sample().width).encode(), digest_size=8).hexdigest()


def concat_sheets(sheets: Sequence[Sheet]) -> Sheet:
    """Combine `sheets`, which have the same columns and one batch each. See `TABLE_STRIDE`."""
    heights = [sheet.first.height for sheet in sheets]
    offsets = pl.Series(np.repeat(np.arange(len(sheets), dtype=np.int64) * TABLE_STRIDE, heights))
    cells = pl.concat([sheet.first for sheet in sheets], rechunk=True)
    return replace(sheets[0], first=cells.with_columns(pl.col(ROW).cast(pl.Int64) + offsets), rest=iter(()))


def is_unnamed(column: str) -> bool:
    return re.fullmatch(r"#\d+", column) is not None


def _select_columns(table: pl.DataFrame, is_selected: Callable[[pl.Series], bool]) -> pl.DataFrame:
    """Unlike `select` and `drop`, this plans no query, which takes most of the time for a small table."""
    return pl.DataFrame(list(filter(is_selected, table.get_columns())))


def drop_empty_unnamed_columns(table: pl.DataFrame) -> pl.DataFrame:
    def is_retained(column: pl.Series) -> bool:
        if not is_unnamed(column.name):
            return True
        return column.null_count() < len(column) and not value_patterns.drop_empty_cells(column).is_empty()

    return _select_columns(table, is_retained)


def deduplicate_names(header: Iterable[str | None]) -> list[str]:
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        # polars reads `*` and `^...$` as selections of columns.
        stem = " ".join((cell or "").split()).lstrip("^*#").strip() or f"#{position}"
        name, copy = stem, 1
        while name in names:
            copy += 1
            name = f"{stem} ({copy})"
        names[name] = None
    return list(names)


def build_grid(rows: Sequence[Sequence[str | None]], width: int) -> pl.DataFrame:
    """Ragged rows as `width` columns of text."""
    columns = list(zip_longest(*rows))[:width]
    columns += [(None,) * len(rows)] * (width - len(columns))
    return pl.DataFrame([pl.Series(str(index), cells, dtype=pl.String) for index, cells in enumerate(columns)])


def build_sheet(name: str, grids: Iterator[pl.DataFrame]) -> Sheet | None:
    """Name the columns of equally wide grids after their header row. None when there is no filled cell."""
    first = next(grids, None)
    if first is None:
        return None
    limits.check_columns(name, first.width)
    head = [[cell if cell and cell.strip() else None for cell in row] for row in first.head(SAMPLE_ROWS).rows()]
    if not any(map(any, head)):
        return None
    position = _find_header_index(head)
    start = 0 if position is None else position + 1
    if position is not None:
        check_header_encoding(name, head[position], start)
    header = (
        [None] * first.width if position is None else _repair_header(head[position], first.slice(start, SAMPLE_ROWS))
    )
    names = deduplicate_names(header)

    def batches() -> Iterator[pl.DataFrame]:
        number = start + 1
        for cells in chain([first.slice(start)], grids):
            cells.columns = names
            yield cells.with_row_index(ROW, number)
            number += cells.height

    rest = batches()
    return Sheet(name, next(rest), rest, positional=True)


def _find_header_index(rows: list[list[str | None]]) -> int | None:
    """Titles are narrower than the data. Among the other rows, known names win, then the first row of labels."""
    cells = {position: [cell for cell in row if cell] for position, row in enumerate(rows) if any(row)}
    usual = median_low(map(len, cells.values()))
    early = list(cells)[:_HEADER_SEARCH_ROWS]
    known = {position: count_known_headers(cells[position]) for position in early}
    best = max(early, key=known.__getitem__)
    if known[best] >= 2 or (known[best] == 1 and not any(map(_DATA.search, cells[best]))):
        return best
    wide = next((position for position in early if len(cells[position]) >= usual), early[0])
    above = [position for position in early if position < wide][-1:]
    # R and pandas leave the first column, the row names, without a header.
    if above and any(map(_DATA.search, cells[wide])) and _is_short_header(cells[above[0]], usual):
        return above[0]
    is_data = any(re.search(f"{value_patterns.DATE}|[。！]", cell) or len(cell) > 80 for cell in cells[wide])
    return None if is_data else wide


def _is_short_header(cells: list[str], usual: int) -> bool:
    return len(cells) >= max(2, usual - 2) and not any(_DATA.search(cell) or re.search("[:：]", cell) for cell in cells)


def _repair_header(header: list[str | None], sample: pl.DataFrame) -> list[str | None]:
    """Leave a gap in a header that lacks a name, where that makes the values under known names look right."""
    rows = [row for row in sample.rows() if any(cell and cell.strip() for cell in row)]
    faults: dict[tuple[int, str], float] = {}

    def count_mismatches(names: list[str | None]) -> float:
        total = 0.0
        for position, name in enumerate(names):
            field = FIELD_OF.get(normalize_header(name or ""), "")
            if field in _LOOKS:
                if (position, field) not in faults:
                    values = value_patterns.list_filled_cells(map(itemgetter(position), rows))
                    expected = len(rows) if field in ("time", "text") else len(values)
                    faults[position, field] = expected - sum(map(bool, map(re.compile(_LOOKS[field]).search, values)))
                total += faults[position, field]
        return total

    while header[-1] is None and (before := count_mismatches(header)) > len(rows) / 2:
        best = min(([*header[:gap], None, *header[gap:-1]] for gap in range(len(header) - 1)), key=count_mismatches)
        if count_mismatches(best) > before / 3:
            break
        header = best
    return header
