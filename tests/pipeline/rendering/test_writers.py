import io
import warnings
from dataclasses import replace
from datetime import date, datetime, timedelta

import docx
import numpy as np
import openpyxl
import polars as pl
import pytest
from matplotlib.image import imread

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.i18n import use_language
from pipeline.rendering import blocks, palette
from pipeline.rendering.fonts import replace_missing_glyphs
from pipeline.rendering.graphics.charts import render_chart_png
from pipeline.rendering.layout import Image, build_layout, format_ordinal
from pipeline.rendering.map_block import Map, MapMarker, Route, Shape
from pipeline.rendering.report import Report
from pipeline.rendering.writers.excel import render_tables_xlsx
from pipeline.reporting.export import render_report_files
from pipeline.reporting.settings import REPORT_FORMATS
from tests.pipeline.reporting.support import (
    extract_document_text,
    read_docx_paragraphs,
    read_xlsx_cells,
    remove_whitespace,
)

NOON = datetime(2021, 7, 20, 12, tzinfo=CHINA_TIMEZONE)
INJECTION_STRINGS = [
    "=1+1",
    "+SUM(A1:A9)",
    "-2+3",
    "@cmd",
    "{=A1}",
    "<r><t>rich</t></r>",
    "http://example.invalid/a",
    '<script>alert("x")</script><img src=x>&amp;',
    "**粗** ![图](x.png) `码`",
    '#panic("x") #read("report.json") $x^2$ ] \\ // 注',
    "{title} {0} $\\frac{ _x0041_",
]
CONTROL_CHARACTER_TEXT = "前\x00\x07\x1b\x9b\u202e\uffff后"


def build_quote(text):
    return blocks.Quote("1", text, "用户1a2b3c4d", NOON, True, "export.csv", 7)


def build_report(*content, **overrides):
    return Report("标题", "单位", NOON, "说明", [blocks.Section("一节", content)], **overrides)


def build_all_graphics(label):
    nodes = [blocks.Node(label, palette.PRIMARY, 0, 0), blocks.Node("乙", palette.SOFT, 1, 1)]
    square = "[[[[110,30],[111,30],[111,31],[110,31],[110,30]]]]"
    series = [blocks.Series(label, [label, "乙"], [1, None], "bar"), blocks.Series("线", [label], [0.5], second=True)]
    return [
        blocks.Chart(label, series, y=blocks.Axis(label), marks=[blocks.Mark(1, label, "y")]),
        blocks.Heatmap(label, [label], [label, "乙"], [[1, None]]),
        blocks.Network(label, nodes, [blocks.Link(0, 1)], {label: palette.PRIMARY}),
        blocks.Sankey(label, nodes, [blocks.Link(0, 1)], [label, "后"]),
        blocks.Cloud(label, {label: 2, "暴雨": 1}),
        Map(
            label,
            (73, 3, 135, 54),
            [Shape("420100", square, palette.HOT[99])],
            sea_line=[[(110, 10), (111, 11)]],
            routes=[Route([(110, 30), (111, 31)], palette.INK)],
            spots=[MapMarker(110.5, 30.5, 1, palette.INK, label)],
        ),
    ]


@pytest.fixture(scope="module")
def injection_files():
    texts = [*INJECTION_STRINGS, CONTROL_CHARACTER_TEXT]
    content = [
        *(blocks.Text(f"文{text}") for text in texts),
        blocks.Quotes("引文", [build_quote(text) for text in texts]),
        blocks.Table("表'[]:*?/\\", pl.DataFrame({"=列": [f"{text}格" for text in texts]})),
    ]
    with use_language("zh"):
        return render_report_files(
            replace(build_report(*content), title=INJECTION_STRINGS[7], issuer=INJECTION_STRINGS[9]), REPORT_FORMATS
        )


@pytest.mark.parametrize("suffix", REPORT_FORMATS)
def test_markup_is_rendered_as_literal_text(suffix, injection_files):
    text = extract_document_text(suffix, injection_files[suffix])
    for payload in map(remove_whitespace, [*INJECTION_STRINGS, "前后"]):
        assert f"文{payload}" in text
        assert f"{payload}格" in text
        assert text.count(payload) >= 3


def test_the_workbook_has_no_formula_or_link_and_the_page_no_script(injection_files):
    workbook_cells = read_xlsx_cells(injection_files["xlsx"])
    assert {cell.data_type for cell in workbook_cells} == {"s", "n", "d"}
    assert not any(cell.hyperlink for cell in workbook_cells)
    assert set(INJECTION_STRINGS) <= {cell.value for cell in workbook_cells}
    page = injection_files["html"].decode()
    assert "<script" not in page and "<img" not in page and "href=" not in page


def test_every_graphic_type_renders_with_special_characters():
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # such as a missing glyph
        elements = build_layout(build_report(*build_all_graphics("$\\frac{ 🌧\x00雨"))).elements
    images = [element for element in elements if isinstance(element, Image)]
    assert [image.caption[:2] for image in images] == ["图1", "图2", "图3", "图4", "图5", "图6"]
    assert all(imread(io.BytesIO(image.png))[..., :3].std() > 0.02 for image in images)


def test_failed_graphic_becomes_note_and_layout_continues():
    invalid_chart = blocks.Chart("坏图", [blocks.Series("甲", [1, 2], [1])])
    elements = build_layout(build_report(invalid_chart, blocks.Text("后文"))).elements
    assert "坏图" in elements[-3].text and [element.text for element in elements[-2:]] == ["后文", "说明"]


def test_stacked_bars_are_as_high_as_their_values():
    days = [date(2021, 7, 20) + timedelta(days=n) for n in range(2)]
    series = [blocks.Series("", days, y, "bar", colour) for y, colour in (([10, 30], "#FF0000"), ([20, 0], "#0000FF"))]
    pixels = imread(io.BytesIO(render_chart_png(blocks.Chart("", series, stacked=True))))[..., :3]
    red, blue = (np.all(pixels == colour, axis=2).sum() for colour in ((1, 0, 0), (0, 0, 1)))
    assert red / blue == pytest.approx(2, rel=0.05)


def test_emoji_are_removed_and_rare_letters_retained():
    assert replace_missing_glyphs("加油💪🏻❤️‍🩹河南") == "加油 河南"
    assert replace_missing_glyphs("💪加油，💪𪚥") == "加油，□"
    docx_bytes = render_report_files(build_report(blocks.Text("加油💪𠮷")), ["docx"])["docx"]
    assert "加油 𠮷" in read_docx_paragraphs(docx_bytes)


def test_word_keeps_a_heading_with_its_table_and_the_table_with_its_note():
    metrics = blocks.MetricGroup([blocks.Metric("条数", "1")])
    table = blocks.Table("表", pl.DataFrame({"地点": ["甲"]}), note="说明")
    document = docx.Document(io.BytesIO(render_report_files(build_report(metrics, table), ["docx"])["docx"]))
    gaps = [paragraph for paragraph in document.paragraphs if paragraph.style.name == "Gap"]
    assert [gap.paragraph_format.keep_with_next for gap in gaps] == [True, False, True]
    assert document.tables[-1].cell(1, 0).paragraphs[0].paragraph_format.keep_with_next


def test_printed_table_has_no_empty_column_or_cell():
    rows = pl.DataFrame({"地点": ["甲", "乙"], "截至": [None, "—"], "判定": ["中心", ""]})
    _, grid, *_ = build_layout(build_report(blocks.Table("表", rows))).elements
    assert grid.rows == [["地点", "判定"], ["甲", "中心"], ["乙", "—"]]


@pytest.mark.parametrize(("item_count", "expected_text"), [(1, "建议"), (2, "1.建议")])
def test_only_a_list_of_several_items_is_numbered(item_count, expected_text):
    items = [blocks.Text("建议", "item") for _ in range(item_count)]
    assert build_layout(build_report(*items)).elements[1].text == expected_text


def test_inner_quotation_marks_are_single():
    report = build_report(blocks.Text("“台风“山竹”登陆”和“停电”“未闭合"))
    assert build_layout(report).elements[1].text == "“台风‘山竹’登陆”和“停电”“未闭合"


def test_word_follows_the_official_layout():
    document = docx.Document(
        io.BytesIO(
            render_report_files(build_report(blocks.Text("正文"), build_all_graphics("图")[0]), ["docx"])["docx"]
        )
    )
    page, body = document.sections[0], document.styles["Normal"]
    margins = (page.page_width, page.top_margin, page.bottom_margin, page.left_margin, page.right_margin)
    assert [round(length.mm) for length in margins] == [210, 37, 35, 28, 26]
    assert (body.font.size.pt, body.paragraph_format.first_line_indent.pt) == (16, 32)
    assert 'w:eastAsia="仿宋"' in body.element.xml and 'w:eastAsia="黑体"' in document.styles["Heading 1"].element.xml
    assert [line.text for line in document.paragraphs if line.style.name == "Heading 1"] == ["一、一节"]
    assert document.styles["Picture"].paragraph_format.line_spacing == 1.0
    assert [format_ordinal(n) for n in (1, 10, 12, 20, 21)] == ["一", "十", "十二", "二十", "二十一"]


def test_long_table_is_truncated_in_word_and_complete_in_excel():
    table = blocks.Table("长表", pl.DataFrame({"名": [f"第{n}名" for n in range(40)], "占比": [0.125] * 40}), ["占比"])
    files = render_report_files(build_report(table), ["docx", "xlsx"])
    lines = read_docx_paragraphs(files["docx"])
    assert lines.count("12.5%") == 12 and any("共40行" in line for line in lines)
    for content in (files["xlsx"], render_tables_xlsx([table])):
        assert [cell.number_format for cell in read_xlsx_cells(content) if cell.value == 0.125] == ["0.0%"] * 40


def test_a_worksheet_shows_long_texts_whole_and_prints_one_page_wide():
    rows = pl.DataFrame({"内容": ["短", "长" * 200], "备注": ["—", None]})
    worksheet = openpyxl.load_workbook(io.BytesIO(render_tables_xlsx([blocks.Table("表", rows)]))).active
    assert [cell.value for cell in worksheet[3]] == ["内容"] and worksheet["A5"].value == "长" * 200
    assert worksheet.row_dimensions[5].height >= 5 * 15 and worksheet.row_dimensions[4].height is None
    assert worksheet.sheet_properties.pageSetUpPr.fitToPage
