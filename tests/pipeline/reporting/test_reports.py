import io
import re
from dataclasses import replace

import polars as pl
import pytest

from pages.components.shell.menu import MENU
from pipeline.core.errors import UserError
from pipeline.core.i18n import use_language
from pipeline.posts.selection import Selection, select_posts
from pipeline.rendering.blocks import Quotes, Text, flatten_blocks
from pipeline.reporting import contents
from pipeline.reporting.contents import REPORT_SECTIONS, SectionSpec, compose_report
from pipeline.reporting.export import generate_report_files, render_report_files
from pipeline.reporting.settings import REPORT_FORMATS, ParagraphEdit, ReportDraft, ReportPlan
from pipeline.storage.workspace import Workspace
from tests.pipeline.reporting.support import (
    count_pdf_pages,
    extract_document_text,
    read_docx_paragraphs,
    remove_whitespace,
)
from tests.support import build_sample_csv, create_analysed_event, open_page

PHONE, ID_NUMBER, PRIVATE_NAME = "13912345678", "11010519491231002X", "虚构用户"
PERSONAL_DATA_PATTERN = re.compile(f"{PHONE}|{ID_NUMBER}|{PRIVATE_NAME}|13[89]0000000")


def find_blocks(report, block_type):
    sections = (*report.sections, *report.annexes)
    return [block for section in sections for block in flatten_blocks(section.blocks) if isinstance(block, block_type)]


@pytest.fixture(scope="module")
def personal_data_report(tmp_path_factory):
    """Every post holds a telephone number, an ID number and a private name, so any quotation would show a leak."""
    rows = pl.read_csv(io.BytesIO(build_sample_csv(row_stride=25)), infer_schema=False)
    rows = rows.with_columns(
        pl.lit(f"@{PRIVATE_NAME}00001 {PHONE} {ID_NUMBER} ").add(pl.col("微博正文")).alias("微博正文")
    )
    workspace = Workspace(tmp_path_factory.mktemp("leaky"))
    with use_language("zh"):
        event = create_analysed_event(workspace, rows.write_csv().encode())
        report = compose_report(event.load_results(), ReportPlan(sections=tuple(REPORT_SECTIONS)))
        return workspace, event, report, render_report_files(report, REPORT_FORMATS)


@pytest.mark.parametrize("suffix", REPORT_FORMATS)
def test_no_export_shows_a_number_or_a_private_name(suffix, personal_data_report):
    text = extract_document_text(suffix, personal_data_report[3][suffix])
    assert "〔电话〕" in text and "〔证件号〕" in text
    assert not PERSONAL_DATA_PATTERN.search(text)


def test_no_page_shows_a_number_or_a_private_name(personal_data_report, monkeypatch):
    workspace, event, *_ = personal_data_report
    monkeypatch.setenv("GUANCHAO_HOME", str(workspace.root))
    masked_pages = []
    for name in (name for names in MENU.values() for name in names):
        nodes = [node.proto for node in open_page(name, event).main if getattr(node, "proto", None)]
        page_payload = b"".join(proto.SerializeToString() for proto in nodes).decode(errors="ignore")
        assert not PERSONAL_DATA_PATTERN.search(page_payload), name
        masked_pages += [name] * ("〔电话〕" in page_payload)
    assert {"posts", "help"} <= set(masked_pages)


def test_every_quotation_is_a_stored_post_with_its_row(personal_data_report):
    _, event, report, files = personal_data_report
    posts = event.load_results()["posts"].read_table("posts", ["source_row", "text", "quoted"])
    stored = {row: (text, quoted or "") for row, text, quoted in posts.iter_rows()}
    quotes = [quote for block in find_blocks(report, Quotes) for quote in block.items]
    assert len(quotes) >= 8
    for quote in quotes:
        assert all(clause in " ".join(stored[quote.source_row]) for clause in re.findall(r"\w+", quote.text))
    lines = read_docx_paragraphs(files["docx"])
    rendered_quotes = [(lines[index - 1], line) for index, line in enumerate(lines) if line.startswith("——")]
    assert len(rendered_quotes) == len(quotes)
    for text, source in rendered_quotes:
        post = remove_whitespace("".join(stored[int(re.search(r"第(\d+)行", source)[1])]))
        assert all(clause in post for clause in re.findall(r"\w+", text))


def test_report_metrics_match_page_metrics(event):
    text = extract_document_text("docx", generate_report_files(event.load_results(), ["docx"])["docx"])
    page_metrics = {
        name: [metric.value.replace("\\", "") for metric in open_page(name, event).metric]
        for name in ("overview", "sentiment", "help")
    }
    negative, neutral, positive, _, _ = page_metrics["sentiment"]
    assert f"共有相关微博{page_metrics['overview'][0]}条" in text
    assert f"负面占{negative}，中性占{neutral}，正面占{positive}" in text
    request_count, critical_count, vulnerable_count, _ = page_metrics["help"]
    assert f"求助信息{request_count}条（重复转发已合并），其中特急{critical_count}条。有{vulnerable_count}条" in text
    assert negative in "".join(block.value for block in open_page("report", event).text_area)


def test_a_stage_report_counts_and_quotes_only_its_stage(event):
    results = event.load_results()
    report = compose_report(results, ReportPlan("stage", 2))
    ids = set(select_posts(results, Selection(stage=2)).select("id").collect()["id"])
    sentiment_section = next(section for section in report.sections if section.title == "情感态度")
    summary_section = next(section for section in report.sections if section.title == "舆情态势")
    assert f"{len(ids):,}条" in summary_section.blocks[0].text
    assert {quote.id for block in sentiment_section.blocks if isinstance(block, Quotes) for quote in block.items} <= ids
    assert "变化情况" in [section.title for section in report.sections]
    with pytest.raises(UserError, match="没有第40个阶段"):
        compose_report(results, ReportPlan("stage", 40))


@pytest.mark.parametrize(
    ("language", "judgement", "advice"), [("zh", "研判" * 75, "建议" * 74), ("en", "word " * 80, "word " * 59)]
)
def test_the_briefing_fits_one_page_even_with_the_longest_edits(language, judgement, advice, event):
    with use_language(language):
        edits = {"summary/judgement": ParagraphEdit(judgement), "advice/custom-0": ParagraphEdit(f"{advice}\n" * 3)}
        draft = ReportDraft(replaced_sections=("advice",), paragraphs=edits)
        for plan in (ReportPlan("briefing"), ReportPlan("briefing", draft=draft)):
            assert count_pdf_pages(generate_report_files(event.load_results(), ["pdf"], plan)["pdf"]) == 1


def test_failed_section_shows_warning_without_affecting_others(event, monkeypatch):
    monkeypatch.setitem(contents.REPORT_SECTIONS, "tone", SectionSpec(lambda scope: 1 / 0, ("full",)))
    report = compose_report(event.load_results(), ReportPlan(sections=("tone", "trend", "whatif")))
    texts = {section.title: section.blocks[0] for section in report.sections}
    assert list(texts) == ["舆情态势", "工作建议", "舆情走势", "情感态度", "干预推演"]
    assert "未能生成" in texts["情感态度"].text
    assert getattr(texts["舆情走势"], "style", "") != "warning" and texts["干预推演"].style == "warning"


@pytest.mark.parametrize("text", ["这雨下得真烦人", "转发微博"])
def test_report_on_five_posts_states_insufficient_data(text, workspace):
    content = "正文,发布时间\n" + "".join(f"{text},2021-07-20 1{n}:00\n" for n in range(5))
    results = create_analysed_event(workspace, content.encode()).load_results()
    for kind in ("briefing", "full"):
        report = compose_report(results, ReportPlan(kind))
        document_text = extract_document_text("html", render_report_files(report, ["html", "xlsx"])["html"])
        assert "不足以判断" in document_text or "没有可统计" in document_text
        assert not re.search("未能生成|未能绘制|nan|筛选条件", document_text)
        assert all(section.blocks for section in report.sections)


def test_posts_with_dates_only_give_every_section_or_its_reason(workspace):
    rows = (f"郑州第{n}天{'停电真气人' if n % 2 else '来电好开心'},2021-07-{n % 9 + 1:02}\n" for n in range(90))
    results = create_analysed_event(workspace, ("正文,发布时间\n" + "".join(rows)).encode()).load_results()
    document_text = extract_document_text(
        "html", generate_report_files(results, ["html", "xlsx"], ReportPlan(sections=tuple(REPORT_SECTIONS)))["html"]
    )
    assert "数据截至2021年7月9日。" in document_text and "只有日期、没有时刻" in document_text
    assert not re.search("未能生成|未能绘制|nan", document_text)


def test_an_english_report_has_english_sentences(event):
    with use_language("en"):
        report = compose_report(
            replace(event.load_results(), title="Flood"), ReportPlan(sections=tuple(REPORT_SECTIONS))
        )
    generated_texts = [report.title, report.note, *(section.title for section in report.sections)]
    generated_texts += [block.text for block in report.annexes[0].blocks if isinstance(block, Text)]
    assert not re.search("[一-鿿]", "".join(generated_texts))
    assert not any("could not be written" in block.text for block in find_blocks(report, Text))
