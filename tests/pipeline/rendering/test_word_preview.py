import io

import docx
from docx.shared import Pt, RGBColor

from pipeline.rendering.word_preview import render_word_preview


def render_document(document):
    document.save(buffer := io.BytesIO())
    return render_word_preview(buffer.getvalue())


def test_run_inherits_formatting_from_its_paragraph_style():
    document = docx.Document()
    font = document.styles["Title"].font
    font.size, font.color.rgb = Pt(30), RGBColor(0xC0, 0, 0)
    document.add_paragraph("舆情快报", "Title")
    assert 'font-size:30pt;color:#C00000">舆情快报</span>' in render_document(document)


def test_markup_in_header_and_merged_cell_stays_text():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "<b>报头</b>"
    table = document.add_table(1, 2)
    table.cell(0, 0).merge(table.cell(0, 1)).text = "<script>正文"
    page = render_document(document)
    assert "&lt;b&gt;报头" in page
    assert page.count("&lt;script&gt;正文") == 1
    assert "<script" not in page
