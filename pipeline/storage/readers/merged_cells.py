"""A cell merged down over several rows, such as a day's date, applies to each of those rows."""

from collections.abc import Iterable
from typing import Any

#: The zero-based (row, column) of a range's first and last cell.
CellRange = tuple[tuple[int, int], tuple[int, int]]


def fill_merged_cells(rows: list[list[Any]], ranges: Iterable[CellRange]) -> None:
    """Copy each range's value down its first column, in place. A row with no value of its own stays empty."""
    next_row_by_column: dict[int, int] = {}
    for (first_row, column), (last_row, _) in sorted(ranges):
        # Overlapping ranges are invalid, and would make the cost quadratic.
        if first_row < next_row_by_column.get(column, 0) or first_row >= len(rows) or column >= len(rows[first_row]):
            continue
        next_row_by_column[column] = last_row + 1
        for row in rows[first_row + 1 : last_row + 1]:
            if any(cell != "" for cell in row):
                row.extend([""] * (column + 1 - len(row)))
                if row[column] == "":
                    row[column] = rows[first_row][column]
