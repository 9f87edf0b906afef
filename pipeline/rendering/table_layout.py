"""Conversion of tables and metrics to grids of text with column widths."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Literal

import polars as pl

from ..core.formatting import MISSING_VALUE_TEXT, format_date, format_datetime, format_number, format_percent
from ..core.i18n import t
from .blocks import MetricGroup, Table
from .document_text import measure_width_ems, normalize_spacing, sanitize_text, truncate_text

#: The table font size in points, and the resulting text width in ems.
TABLE_FONT_SIZE = 9
_TABLE_WIDTH_EMS = 49
_CELL_PADDING_EMS = 1.6
#: Word and Typst put a quarter of an em between a digit and a Chinese character.
_THIN_SPACE = re.compile(r"(?=\d[\u4e00-\u9fff]|[\u4e00-\u9fff]\d)")
#: Limits of a printed table; the Excel workbook holds all rows.
MAX_TABLE_ROWS, MAX_TABLE_LINES = 12, 36
#: In characters, in a table that is printed whole and in any other.
MAX_CELL_LENGTH, MAX_EXCERPT_LENGTH = 120, 70
#: A table of up to this many lines is never split between pages.
MAX_UNSPLIT_LINE_COUNT = 16

Align = Literal["left", "center", "right"]


@dataclass(frozen=True)
class Grid:
    """Rows of text, header first. `widths` sum to 1. A grid of metrics has no caption."""

    caption: str
    rows: list[list[str]]
    widths: list[float]
    aligns: list[Align]
    style: Literal["table", "figures"] = "table"
    #: A short table is never split between pages.
    whole: bool = True


def _format_cell(value: object, column: str, table: Table) -> str:
    match value:
        case None | "":
            return MISSING_VALUE_TEXT
        case bool():
            return t("report.yes" if value else "report.no")
        case int() | float() if column in table.percent:
            return format_percent(value)
        case int() | float():
            return format_number(value, table.digits if isinstance(value, float) else 0)
        case datetime():
            return format_datetime(value)
        case date():
            return format_date(value)
    return truncate_text(sanitize_text(str(value)), MAX_CELL_LENGTH if table.is_printed_whole else MAX_EXCERPT_LENGTH)


def _compute_column_widths(rows: Sequence[Sequence[str]]) -> list[float]:
    """Return column widths in ems. Numbers and short words never wrap; longer texts share the remaining width."""
    widths, min_widths = [], []
    for header, *cells in zip(*rows, strict=True):
        max_word_width = max((measure_width_ems(word) for word in header.split() if word.isascii()), default=0)
        header_width = (
            measure_width_ems(header)
            if measure_width_ems(header) <= 4
            else max(measure_width_ems(header) / 2 + 0.5, max_word_width)
        )
        width = (
            1.1
            * max(header_width, *(measure_width_ems(cell) + 0.25 * len(_THIN_SPACE.findall(cell)) for cell in cells))
            + _CELL_PADDING_EMS
        )
        widths.append(width)
        min_widths.append(width if width <= 7.5 else 6.0)
    # Beside a column of long texts, the other wrapping columns yield width to it.
    exponent = 1.2 if max(widths) > _TABLE_WIDTH_EMS else 0.9
    spare_width = _TABLE_WIDTH_EMS - sum(min_widths)
    weights = [(width - min_width) ** exponent for width, min_width in zip(widths, min_widths, strict=True)]
    if sum(widths) > _TABLE_WIDTH_EMS and spare_width > 0:
        widths = [
            min_width + spare_width * weight / sum(weights)
            for min_width, weight in zip(min_widths, weights, strict=True)
        ]
    elif spare_width <= 0:
        widths = min_widths
    return [_TABLE_WIDTH_EMS * width / sum(widths) for width in widths]


def drop_empty_columns(rows: pl.DataFrame) -> pl.DataFrame:
    """Return `rows` without the columns, other than the first, that have no value."""
    return rows.drop(
        name
        for name in rows.columns[1:]
        if rows.height and all(value in (None, "", MISSING_VALUE_TEXT) for value in rows[name].to_list())
    )


def build_table_grid(caption: str, table: Table) -> Grid:
    """Format `table` as a grid, by default truncated to `MAX_TABLE_ROWS` rows or `MAX_TABLE_LINES` lines.

    A column after the first is omitted if it has no value in the printed rows.
    """
    rows = drop_empty_columns(table.rows if table.is_printed_whole else table.rows.head(MAX_TABLE_ROWS))
    header = [normalize_spacing(name) for name in rows.columns]
    body = [[_format_cell(row[name], name, table) for name in row] for row in rows.to_dicts()]
    widths = _compute_column_widths([header, *body])
    line_counts = [
        max(
            1,
            *(
                math.ceil(measure_width_ems(cell) / max(width - _CELL_PADDING_EMS, 1))
                for cell, width in zip(row, widths, strict=True)
            ),
        )
        for row in body
    ]
    body = [
        row for index, row in enumerate(body) if table.is_printed_whole or sum(line_counts[:index]) < MAX_TABLE_LINES
    ]
    aligns: list[Align] = [
        "right" if dtype.is_numeric() else "center" if index and max(map(measure_width_ems, cells)) <= 12 else "left"
        for index, (dtype, cells) in enumerate(zip(rows.dtypes, zip(*body, strict=True), strict=True))
    ]
    is_whole = sum(line_counts) <= MAX_UNSPLIT_LINE_COUNT
    return Grid(caption, [header, *body], [width / _TABLE_WIDTH_EMS for width in widths], aligns, whole=is_whole)


def build_metric_grids(metrics: MetricGroup) -> Iterator[Grid]:
    """Yield grids of up to five metrics each, with rows for labels, values and any notes."""
    column_count = 3 if len(metrics.items) == 6 else 5
    for start in range(0, len(metrics.items), column_count):
        items = metrics.items[start : start + column_count]
        rows = [
            [normalize_spacing(getattr(item, field_name)) for item in items]
            for field_name in ("label", "value", "note")
        ]
        yield Grid(
            "", rows if any(rows[2]) else rows[:2], [1 / len(items)] * len(items), ["center"] * len(items), "figures"
        )
