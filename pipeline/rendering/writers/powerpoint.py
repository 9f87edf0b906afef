"""Writes slides as PowerPoint, with native text boxes, tables and charts with embedded data."""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

import pptx
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE, XL_LEGEND_POSITION, XL_TICK_MARK
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml.ns import qn
from pptx.util import Inches, Pt

from ...core.formatting import format_date
from ...core.i18n import get_language, t
from .. import geometry, palette
from ..blocks import Chart, Metric
from ..document_text import measure_width_ems, sanitize_text
from ..slide_layout import (
    CONTENT_HEIGHT,
    CONTENT_WIDTH,
    SECONDARY_FONT_RATIO,
    Line,
    compute_label_width,
    estimate_row_heights,
    estimate_text_height,
)

#: A rectangle in inches: left, top, width, height.
Box = tuple[float, float, float, float]
SLIDE_WIDTH, SLIDE_HEIGHT = 13.333, 7.5
_TITLE_BOX: Box = (0.6, 0.35, 12.1, 0.85)
_SUBTITLE_BOX: Box = (0.6, 1.15, 12.1, 0.5)
_GRAPHIC_BOX: Box = (5.6, 1.8, 7.2, 5.1)
_CONTENT_BOX: Box = (0.6, 1.65, CONTENT_WIDTH, CONTENT_HEIGHT)
_FOOTER_BOX: Box = (0.6, 7.0, 12.1, 0.35)
_FONT_NAME = "Microsoft YaHei"
_TITLE_ONLY_LAYOUT_INDEX = 5
_AXIS_WIDTH_EMS = 36
_MAX_ADDED_HEIGHT = 3.0
_ROW_COLOURS = ("#F1F4F8", "#FFFFFF")
#: PowerPoint's built-in style "No Style, No Grid".
_UNSTYLED_TABLE_ID = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
_FONT_SIZES = (28, 24, 22, 20, 18, 16, 14, 12, 10)


@dataclass(frozen=True)
class SlideContent:
    """One slide: text on the left and `chart` on the right, or either text or the image `png` alone."""

    title: str
    subtitle: str = ""
    metrics: Sequence[Metric] = ()
    lines: Sequence[Line] = ()
    chart: Chart | None = None
    png: bytes | None = None


def _parse_colour(colour: str) -> RGBColor:
    return RGBColor(*palette.parse_rgb(colour))


def _append_paragraph(
    frame: Any, text: str, size: float, colour: str, bold: bool = False, space_before: float = 0
) -> None:
    paragraph = frame.add_paragraph() if frame.paragraphs[0].runs else frame.paragraphs[0]
    paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, Pt(space_before)
    run = paragraph.add_run()
    run.text = sanitize_text(text)
    run.font.size, run.font.bold, run.font.color.rgb = Pt(size), bold, _parse_colour(colour)
    run.font._rPr.set("lang", "zh-CN" if get_language() == "zh" else "en-GB")


def _add_text_frame(slide: Any, box: Box) -> Any:
    frame = slide.shapes.add_textbox(*map(Inches, box)).text_frame
    frame.word_wrap = True
    return frame


def _append_text(frame: Any, text: str, size: float) -> None:
    first_paragraph, *quotations = text.split("\n")
    _append_paragraph(frame, first_paragraph, size, palette.INK)
    for quotation in quotations:
        _append_paragraph(frame, quotation, round(SECONDARY_FONT_RATIO * size), palette.MUTED)


def _add_side_lines(slide: Any, lines: Sequence[Line], box: Box) -> None:
    """Add `lines` in a narrow text box, with each label above its text."""

    def estimate_height(size: float) -> float:
        return sum(
            estimate_text_height(text, size, box[2]) + (1.5 if label else 0.5) * size / 72 for label, text in lines
        )

    size = next((size for size in _FONT_SIZES[1:] if estimate_height(size) <= box[3]), _FONT_SIZES[-1])
    frame = _add_text_frame(slide, box)
    for label, text in lines:
        if label:
            _append_paragraph(frame, label, round(0.7 * size), palette.MUTED, space_before=size / 2)
        _append_text(frame, text, size)
        if not label:
            frame.paragraphs[-1].space_after = Pt(size / 2)


def _add_line_table(slide: Any, lines: Sequence[Line]) -> None:
    """Add `lines` as a table in the largest font that fits, with its rows stretched over the content area."""
    left, top, width, height = _CONTENT_BOX
    size = next((size for size in _FONT_SIZES if sum(estimate_row_heights(lines, size)) <= height), _FONT_SIZES[-1])
    row_heights, label_width = estimate_row_heights(lines, size), compute_label_width(lines, size)
    added_height = min(max(height - sum(row_heights), 0), _MAX_ADDED_HEIGHT) / len(lines)
    table = slide.shapes.add_table(len(lines), 2, *map(Inches, (left, top, width, height))).table
    table.first_row = table.horz_banding = False
    table._tbl.tblPr.find(qn("a:tableStyleId")).text = _UNSTYLED_TABLE_ID
    table.columns[0].width, table.columns[1].width = Inches(label_width), Inches(width - label_width)
    for index, (row, row_height, (label, text)) in enumerate(zip(table.rows, row_heights, lines, strict=True)):
        row.height = Inches(row_height + added_height)
        label_size = round(SECONDARY_FONT_RATIO * size)
        _append_paragraph(row.cells[0].text_frame, label, label_size, palette.PRIMARY, bold=True)
        _append_text(row.cells[1].text_frame, text, size)
        for cell in row.cells:
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            cell.fill.solid()
            cell.fill.fore_color.rgb = _parse_colour(_ROW_COLOURS[index % 2])


def _format_category(value: Any) -> str:
    if isinstance(value, datetime):
        return t("slides.hour", day=format_date(value), hour=geometry.to_naive_china_time(value).hour)
    return format_date(value) if isinstance(value, date) else sanitize_text(str(value))


def _add_chart(slide: Any, block: Chart, box: Box) -> None:
    """Add `block`, whose series share their categories, as a column chart, or as a bar chart if it is `horizontal`."""
    data = CategoryChartData(number_format="0.0%" if block.y.percent else "#,##0")
    visible_block = geometry.filter_chart_values(block, lambda value: not geometry.find_break(block, value))
    data.categories = labels = list(map(_format_category, visible_block.series[0].x))
    for series in visible_block.series:
        data.add_series(sanitize_text(series.name), series.y)
    chart_type = XL_CHART_TYPE.COLUMN_STACKED if block.stacked else XL_CHART_TYPE.COLUMN_CLUSTERED
    if block.horizontal:
        chart_type = XL_CHART_TYPE.BAR_STACKED if block.stacked else XL_CHART_TYPE.BAR_CLUSTERED
    chart = slide.shapes.add_chart(chart_type, *map(Inches, box), data).chart
    chart.font.size, chart.font.color.rgb = Pt(12), _parse_colour(palette.MUTED)
    _append_paragraph(chart.chart_title.text_frame, block.title, 16, palette.INK)
    if any(span.kind == "break" for span in block.spans):
        _append_paragraph(chart.chart_title.text_frame, t("slides.axis_break"), 11, palette.MUTED)
    chart.has_legend = True
    chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    chart.plots[0].gap_width = 50 if block.horizontal else 20
    for index, (native_series, series) in enumerate(zip(chart.series, block.series, strict=True)):
        colour = series.colour if isinstance(series.colour, str) else palette.get_category_colour(index)
        native_series.format.fill.solid()
        native_series.format.fill.fore_color.rgb = _parse_colour(colour)
    chart.value_axis.major_gridlines.format.line.color.rgb = _parse_colour(palette.GRID)
    chart.value_axis.format.line.fill.background()
    chart.value_axis.major_tick_mark = chart.category_axis.major_tick_mark = XL_TICK_MARK.NONE
    if block.horizontal:
        chart.category_axis.reverse_order = True
        return
    label_interval = math.ceil(len(labels) * (max(map(measure_width_ems, labels)) + 2) / _AXIS_WIDTH_EMS)
    axis = chart.category_axis._element
    axis.find(qn("c:lblOffset")).addnext(axis.makeelement(qn("c:tickLblSkip"), {"val": str(label_interval)}))


def _add_picture(slide: Any, png: bytes) -> None:
    left, top, width, height = map(Inches, _CONTENT_BOX)
    picture = slide.shapes.add_picture(io.BytesIO(png), left, top)
    scale = min(width / picture.width, height / picture.height)
    picture.width, picture.height = round(picture.width * scale), round(picture.height * scale)
    picture.left = left + (width - picture.width) // 2


def _add_slide(presentation: Any, content: SlideContent, footer: str) -> None:
    slide = presentation.slides.add_slide(presentation.slide_layouts[_TITLE_ONLY_LAYOUT_INDEX])
    title_size = min(34, max(14, 72 * (_TITLE_BOX[2] - 0.5) // (1.15 * measure_width_ems(content.title) + 1)))
    _append_paragraph(slide.shapes.title.text_frame, content.title, title_size, palette.INK, bold=True)
    for text, box, size in ((content.subtitle, _SUBTITLE_BOX, 18), (footer, _FOOTER_BOX, 11)):
        if text:
            _append_paragraph(_add_text_frame(slide, box), text, size, palette.MUTED)
    for index, metric in enumerate(content.metrics):
        frame = _add_text_frame(slide, (0.6 + 2.7 * index, 1.8, 2.7 - 0.4 * index, 1.2))
        _append_paragraph(frame, metric.label, 16, palette.MUTED)
        _append_paragraph(frame, metric.value, 40 if len(metric.value) < 8 else 32, palette.PRIMARY, bold=True)
    has_side_text = content.metrics or content.lines
    if content.chart:
        _add_chart(slide, geometry.trim_blank_start(content.chart), _GRAPHIC_BOX if has_side_text else _CONTENT_BOX)
    if content.lines and (content.chart or content.metrics):
        _add_side_lines(slide, content.lines, (0.6, 3.1, 4.8, 3.8) if content.metrics else (0.6, 1.8, 4.8, 5.1))
    elif content.lines:
        _add_line_table(slide, content.lines)
    if content.png:
        _add_picture(slide, content.png)


def _configure_presentation(presentation: Any) -> None:
    """Convert python-pptx's 4:3 template to 16:9, and set a Chinese font in its theme."""
    scale = Inches(SLIDE_WIDTH) / presentation.slide_width
    presentation.slide_width, presentation.slide_height = Inches(SLIDE_WIDTH), Inches(SLIDE_HEIGHT)
    presentation.element.sldSz.attrib.pop("type", None)
    for template in (presentation.slide_master, *presentation.slide_layouts):
        for shape in template.placeholders:
            if shape.element.spPr.xfrm is not None:
                shape.left, shape.width = round(shape.left * scale), round(shape.width * scale)
    title = presentation.slide_master.placeholders[0]
    title.left, title.top, title.width, title.height = map(Inches, _TITLE_BOX)
    for part in presentation.part.package.iter_parts():
        if part.partname.startswith("/ppt/theme/"):
            part._blob = re.sub(
                rb'(<a:(?:latin|ea|font script="Hans") typeface=")[^"]*', rb"\1" + _FONT_NAME.encode(), part.blob
            )


def render_pptx(title: str, slides: Sequence[SlideContent], footer: str = "") -> bytes:
    """Return a presentation of `slides`, with `footer` on each."""
    presentation = pptx.Presentation()
    _configure_presentation(presentation)
    properties = presentation.core_properties
    properties.title = sanitize_text(title)[:255]
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    for content in slides:
        _add_slide(presentation, content, footer)
    buffer = io.BytesIO()
    presentation.save(buffer)
    return buffer.getvalue()
