"""Excel export of a report's text, complete tables and chart data. Text is never parsed as a formula or link."""

import io
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import xlsxwriter

from ...core.formatting import CHINA_TIMEZONE
from ...core.i18n import t
from .. import blocks
from ..document_text import measure_width_ems, sanitize_text
from ..report import Report
from ..table_layout import drop_empty_columns

#: In widths of a digit. `_MAX_SECONDARY_WIDTH` applies to all columns but the widest.
_MAX_COLUMN_WIDTH, _MAX_SECONDARY_WIDTH, _CELL_PADDING = 80, 32, 5
#: In points.
_LINE_HEIGHT, _MAX_ROW_HEIGHT = 17, 409
_A4_PAPER_CODE = 9
_HEADER_ROW_INDEX = 2
_DATETIME_FORMAT, _DATE_FORMAT = "yyyy-mm-dd hh:mm", "yyyy-mm-dd"


@dataclass(frozen=True)
class Sheet:
    """The contents of one worksheet."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    #: Indices of the columns formatted as percentages.
    percent_columns: Collection[int] = ()
    note: str = ""


def _translate_header(*names: str) -> list[str]:
    return [t(f"report.sheet.{name}") for name in names]


def _build_table_sheet(table: blocks.Table) -> Sheet:
    rows = drop_empty_columns(table.rows)
    percent_columns = [index for index, name in enumerate(rows.columns) if name in table.percent]
    return Sheet(table.title, rows.columns, rows.rows(), percent_columns, table.note)


def _build_chart_sheet(chart: blocks.Chart) -> Sheet:
    """One row per x, one column per series and per bound of its interval."""
    header, columns, percent_columns = [chart.x.label], [], []
    for series in chart.series:
        name = series.name or chart.y.label
        bounds = (("report.sheet.low", series.low), ("report.sheet.high", series.high))
        for label, values in [
            (name, series.y),
            *((t(key, name=name), bound_values) for key, bound_values in bounds if bound_values),
        ]:
            if (chart.second if series.second else chart.y).percent:
                percent_columns.append(len(header))
            header.append(label)
            columns.append(dict(zip(series.x, values, strict=True)))
    x_values = list(dict.fromkeys(x for series in chart.series for x in series.x))
    rows = [
        [x, *(column.get(x) for column in columns)]
        for x in (x_values if x_values and isinstance(x_values[0], str) else sorted(x_values))
    ]
    rows = [row for row in rows if any(value is not None for value in row[1:])]
    header[0] = header[0] or t(
        "report.sheet.time" if x_values and isinstance(x_values[0], date) else "report.sheet.category"
    )
    return Sheet(
        chart.title, header, rows, percent_columns, chart.note and t("report.sheet.chart_note", note=chart.note)
    )


def _build_data_sheet(block: blocks.Block) -> Sheet | None:
    match block:
        case blocks.Table():
            return _build_table_sheet(block)
        case blocks.Chart():
            return _build_chart_sheet(block)
        case blocks.Heatmap():
            rows = [[name, *values] for name, values in zip(block.rows, block.values, strict=True)]
            percent_columns = list(range(1, len(block.columns) + 1)) if block.percent else []
            return Sheet(block.title, ["", *block.columns], rows, percent_columns, block.note)
        case blocks.Cloud():
            return Sheet(block.title, _translate_header("word", "weight"), list(block.weights.items()))
        case blocks.Network() | blocks.Sankey():
            links = [
                (block.nodes[link.source].label, block.nodes[link.target].label, link.weight) for link in block.links
            ]
            return Sheet(block.title, _translate_header("from", "to", "weight"), links, note=block.note)
    return None


def _build_report_sheets(report: Report) -> list[Sheet]:
    text_rows: list[tuple[str, str]] = []
    metric_rows: list[tuple[str, ...]] = []
    quote_rows: list[tuple[Any, ...]] = []
    data_sheets = []
    for section in (*report.sections, *report.annexes):
        for block in blocks.flatten_blocks(section.blocks):
            if isinstance(block, blocks.Text | blocks.Heading):
                text_rows.append((section.title, block.text))
            elif isinstance(block, blocks.MetricGroup):
                metric_rows += [(section.title, item.label, item.value, item.note) for item in block.items]
            elif isinstance(block, blocks.Quotes):
                quote_rows += [
                    (
                        section.title,
                        quote.text,
                        quote.author,
                        quote.time if quote.has_clock else quote.time.date(),
                        quote.source,
                        quote.source_row,
                    )
                    for quote in block.items
                ]
            elif sheet := _build_data_sheet(block):
                data_sheets.append(sheet)
    sheets = [
        Sheet(report.title, _translate_header("section", "text"), text_rows, note=report.note),
        Sheet(t("report.sheet.figures"), _translate_header("section", "figure", "value", "note"), metric_rows),
        Sheet(
            t("report.sheet.quotes"), _translate_header("section", "text", "author", "time", "file", "row"), quote_rows
        ),
        *data_sheets,
    ]
    return [sheet for sheet in sheets if sheet.rows]


def _measure_cell_width(value: object) -> float:
    """Return the width of the displayed `value`, in widths of a digit."""
    if isinstance(value, date):
        return len(_DATETIME_FORMAT if isinstance(value, datetime) else _DATE_FORMAT)
    return 2 * measure_width_ems(f"{value:,.3f}" if isinstance(value, float) else str(value)[:_MAX_COLUMN_WIDTH])


def _fit_row_height(worksheet: Any, row_index: int, values: Sequence[Any], widths: Sequence[float]) -> None:
    """Set the height of a row whose texts wrap. LibreOffice does not fit it, and Excel not for a merged cell."""
    line_counts = (
        math.ceil(2 * measure_width_ems(value) / (width - _CELL_PADDING))
        for value, width in zip(values, widths, strict=True)
        if isinstance(value, str)
    )
    if (line_count := max(line_counts, default=1)) > 1:
        worksheet.set_row(row_index, min(_LINE_HEIGHT * line_count, _MAX_ROW_HEIGHT))


def _write_sheet_header(workbook: xlsxwriter.Workbook, worksheet: Any, sheet: Sheet, title: str) -> list[float]:
    """Write the title, the note and the column headings, and set and return the column widths."""
    widths = []
    for column_index, label in enumerate(sheet.header):
        values = [row[column_index] for row in sheet.rows[:200] if row[column_index] is not None]
        is_numeric = any(isinstance(value, int | float) and not isinstance(value, bool) for value in values)
        header_format = {"bold": True, "bg_color": "#E6EBF0", "bottom": 1, "align": "right" if is_numeric else "left"}
        worksheet.write_string(
            _HEADER_ROW_INDEX,
            column_index,
            sanitize_text(label),
            workbook.add_format(header_format | {"indent": 1, "text_wrap": True}),
        )
        widths.append(min(max(map(_measure_cell_width, (label, *values))) + _CELL_PADDING, _MAX_COLUMN_WIDTH))
    widths = [width if width == max(widths) else min(width, _MAX_SECONDARY_WIDTH) for width in widths]
    for column_index, width in enumerate(widths):
        worksheet.set_column(column_index, column_index, width)
    _fit_row_height(worksheet, _HEADER_ROW_INDEX, sheet.header, widths)
    worksheet.write_string(0, 0, sanitize_text(title), workbook.add_format({"bold": True, "font_size": 13}))
    if note := sanitize_text(sheet.note):
        note_format = workbook.add_format({"font_color": "#66788A", "text_wrap": True, "valign": "top"})
        worksheet.merge_range(1, 0, 1, max(len(widths) - 1, 1), "", note_format)
        worksheet.write_string(1, 0, note, note_format)
        _fit_row_height(worksheet, 1, [note], [sum(widths)])
    return widths


def _write_sheet(workbook: xlsxwriter.Workbook, sheet_number: int, sheet: Sheet, title_suffix: str) -> None:
    # Excel limits sheet names to 31 UTF-16 units and forbids some punctuation; the number keeps them unique.
    name = sanitize_text(f"{sheet_number} {sheet.title}").replace("'", "’")
    worksheet = workbook.add_worksheet(re.sub(r"[\[\]:*?/\\\U00010000-\U0010ffff]", " ", name)[:31].strip())
    alignments = dict.fromkeys(("@", _DATE_FORMAT, _DATETIME_FORMAT), "left")
    alignments |= dict.fromkeys(("0.0%", "#,##0", "#,##0.00#"), "right")
    cell_formats = {
        number_format: workbook.add_format(
            {"num_format": number_format, "align": alignment, "indent": 1, "valign": "top", "text_wrap": True}
        )
        for number_format, alignment in alignments.items()
    }
    widths = _write_sheet_header(workbook, worksheet, sheet, sheet.title.removesuffix(title_suffix) + title_suffix)
    for row_index, row in enumerate(sheet.rows, _HEADER_ROW_INDEX + 1):
        _fit_row_height(worksheet, row_index, row, widths)
        for column_index, value in enumerate(row):
            if isinstance(value, datetime):
                local_time = value.astimezone(CHINA_TIMEZONE).replace(tzinfo=None) if value.tzinfo else value
                worksheet.write_datetime(row_index, column_index, local_time, cell_formats[_DATETIME_FORMAT])
            elif isinstance(value, date):
                worksheet.write_datetime(row_index, column_index, value, cell_formats[_DATE_FORMAT])
            elif isinstance(value, bool):
                label = t("report.yes" if value else "report.no")
                worksheet.write_string(row_index, column_index, label, cell_formats["@"])
            elif isinstance(value, int | float):
                if math.isfinite(value):
                    number_format = (
                        "0.0%" if column_index in sheet.percent_columns else "#,##0.00#" if value % 1 else "#,##0"
                    )
                    worksheet.write_number(row_index, column_index, value, cell_formats[number_format])
            elif value is not None:
                worksheet.write_string(row_index, column_index, sanitize_text(str(value)), cell_formats["@"])
    worksheet.freeze_panes(_HEADER_ROW_INDEX + 1, 0)
    worksheet.set_paper(_A4_PAPER_CODE)
    worksheet.set_landscape()
    worksheet.fit_to_pages(1, 0)
    worksheet.repeat_rows(_HEADER_ROW_INDEX)


def _write_workbook(sheets: Sequence[Sheet], title_suffix: str = "") -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as workbook:
        for sheet_number, sheet in enumerate(sheets, 1):
            _write_sheet(workbook, sheet_number, sheet, title_suffix)
    return buffer.getvalue()


def render_tables_xlsx(tables: Sequence[blocks.Table]) -> bytes:
    """Return an XLSX workbook with one sheet per table, each headed by its title and note."""
    return _write_workbook([_build_table_sheet(table) for table in tables])


def render_report_xlsx(report: Report) -> bytes:
    """Return `report` as an XLSX workbook."""
    return _write_workbook(_build_report_sheets(report), t("report.synthetic_stamp") if report.synthetic else "")
