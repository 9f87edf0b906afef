import io
import zipfile
from dataclasses import replace

import docx
import pytest
from docx.shared import Mm, Pt

from pipeline.core.errors import UserError
from pipeline.core.formatting import get_current_time
from pipeline.core.i18n import LANGUAGES, use_language
from pipeline.rendering.blocks import Chart, Section, Series, Text
from pipeline.rendering.report import Report
from pipeline.reporting import templates
from pipeline.reporting.export import render_report_files
from tests.pipeline.reporting.support import read_docx_paragraphs
from tests.support import open_page

REPORT = Report(
    "汛情<专报>",
    "",
    get_current_time(),
    "说明",
    [Section("概况", [Text("网民写道 {{单位}}"), Chart("声量", [Series("条数", ["甲"], [1], "bar")])])],
    fields={"organisation": "市应急局 {{期号}}", "issue": "7", "event": "汛情", "period": "7月"},
)


def save_template(document):
    buffer = io.BytesIO()
    document.save(buffer)
    return templates.WordTemplate("红头.docx", buffer.getvalue())


def build_template(*paragraphs, header=""):
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = header
    for text in paragraphs:
        document.add_paragraph(text)
    return save_template(document)


def render_document(template):
    return docx.Document(io.BytesIO(render_report_files(REPORT, ["docx"], template)["docx"]))


def test_template_supplies_masthead_and_styles():
    document = docx.Document()
    document.styles["Heading 1"].font.size = Pt(31)
    document.sections[0].left_margin = document.sections[0].right_margin = Mm(50)
    document.sections[0].header.paragraphs[0].text = "{{ Organisation }}"
    masthead = document.add_paragraph()
    for text in ("第{", "{期", "号}}期｛｛事件｝｝", "！"):
        masthead.add_run(text)
    document.add_table(1, 1).cell(0, 0).text = "{{标题}}"
    document.add_paragraph().add_run("{{正文}}").font.size = Pt(15)
    document.add_paragraph("报：市政府")
    output = render_document(save_template(document))
    paragraphs = {paragraph.text: paragraph for paragraph in output.paragraphs if paragraph.text}
    assert list(paragraphs) == ["第7期汛情！", "一、概况", "网民写道 {{单位}}", "图1　声量", "说明", "报：市政府"]
    assert output.sections[0].header.paragraphs[0].text == "市应急局 {{期号}}"
    assert output.tables[0].cell(0, 0).text == "汛情<专报>"
    assert [paragraphs[text].style.font.size.pt for text in ("一、概况", "网民写道 {{单位}}")] == [31, 15]
    assert output.inline_shapes[0].width.mm == pytest.approx(output.sections[0].page_width.mm - 100, abs=0.1)


def test_body_in_a_table_cell_ends_with_a_paragraph_and_gains_a_title():
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).text = "{{body}}"
    cell = render_document(save_template(document)).tables[0].cell(0, 0)
    assert cell.paragraphs[0].text == REPORT.title and cell._tc[-1].tag.endswith("}p")


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        (build_template("{{正文}}", header="{{签发人}}"), "{{签发人}} 不是"),
        (build_template("{{标题}}"), "没有 {{正文}}"),
        (build_template("{{正文}}", "{{body}}"), "{{正文}} 出现了不止一次"),
        (build_template("内容：{{正文}}"), "{{正文}} 要单独成段"),
        (build_template(header="{{正文}}"), "{{正文}} 不能放在页眉"),
        (build_template("{{正文}}", "{{标题}"), "{{标题}”括号不全"),
        (build_template("{{正文}}", "{日期}}"), "{日期}}”括号不全"),
        (templates.WordTemplate("红头.docx", b"not a document"), "不是可读取的"),
    ],
)
def test_invalid_template_names_its_placeholder_and_retains_the_previous_one(template, expected, workspace):
    previous_template = build_template("{{正文}}")
    templates.save_template(workspace, previous_template)
    with pytest.raises(UserError) as error_info:
        templates.save_template(workspace, template)
    assert expected in str(error_info.value) and "红头.docx" in str(error_info.value)
    assert templates.load_template(workspace) == previous_template
    templates.remove_template(workspace)
    assert templates.load_template(workspace) is None


@pytest.mark.parametrize("language", LANGUAGES)
def test_sample_template_has_the_same_body_as_the_built_in_layout(language):
    with use_language(language):
        sample = templates.WordTemplate("sample.docx", templates.get_sample_template_path().read_bytes())
        built_in, content = (render_report_files(REPORT, ["docx"], template)["docx"] for template in (None, sample))
    assert read_docx_paragraphs(content)[3:-1] == read_docx_paragraphs(built_in)[2:]
    assert zipfile.ZipFile(io.BytesIO(content)).testzip() is None


def test_preview_draws_the_word_file_in_the_template(event, workspace):
    assert not open_page("report", event).get("iframe")
    templates.save_template(
        workspace, templates.WordTemplate("a.docx", templates.get_sample_template_path().read_bytes())
    )
    (frame,) = open_page("report", event).get("iframe")
    assert "监测时段" in frame.proto.srcdoc
    assert "{{" not in frame.proto.srcdoc


@pytest.mark.parametrize(("issue", "expected_lines"), [("", []), ("3", ["第3期"])])
def test_issue_line_is_printed_only_with_an_issue_number(issue, expected_lines):
    template = templates.WordTemplate("a.docx", templates.get_sample_template_path().read_bytes())
    content = render_report_files(replace(REPORT, fields={"issue": issue}), ["docx"], template)["docx"]
    assert [line for line in read_docx_paragraphs(content) if line.endswith("期")] == expected_lines
