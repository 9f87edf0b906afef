"""What reports say: the judgement, the advice, comparisons, and the absence of empty or repeated content."""

import io
import re
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from pipeline.core.formatting import CHINA_TIMEZONE, format_number, format_percent
from pipeline.core.i18n import t, use_language
from pipeline.features import registry
from pipeline.features.attention.settings import AttentionOverride
from pipeline.features.concerns.queries import load_concerns
from pipeline.features.concerns.settings import Statement
from pipeline.features.help.queries import load_requests
from pipeline.features.help.statuses import set_status
from pipeline.posts.periods import get_event_period
from pipeline.posts.selection import ALL_POSTS, summarize_selection_sentiment
from pipeline.rendering.blocks import Quotes, Text, flatten_blocks
from pipeline.reporting import assessment, briefing_length, history
from pipeline.reporting.advice import generate_advice
from pipeline.reporting.changes import build_changes_section, select_comparison_periods
from pipeline.reporting.contents import compose_report
from pipeline.reporting.context import ReportContext
from pipeline.reporting.export import render_report_files
from pipeline.reporting.judgement import get_last_day
from pipeline.reporting.settings import REPORT_KINDS, ReportPlan
from tests.pipeline.reporting.support import count_pdf_pages, read_docx_paragraphs, remove_whitespace
from tests.support import create_analysed_event, open_page

START = datetime(2021, 7, 20, tzinfo=CHINA_TIMEZONE)
HOUR = timedelta(hours=1)


def get_section_texts(results, plan):
    return {
        section.title: "".join(block.text for block in flatten_blocks(section.blocks) if isinstance(block, Text))
        for section in compose_report(results, plan).sections
    }


def build_export(hourly_counts, label="号", start=START):
    rows = [
        f"临江暴雨停电太气人了{hour}{label}{n}栋,{start + hour * HOUR + n * HOUR / count:%Y-%m-%d %H:%M}\n"
        for hour, count in enumerate(hourly_counts)
        for n in range(count)
    ]
    return ("正文,发布时间\n" + "".join(rows)).encode()


@pytest.mark.parametrize("language", ["zh", "en"])
def test_briefing_has_six_sections_on_one_page(language, event):
    with use_language(language):
        report = compose_report(event.load_results(), ReportPlan("briefing"))
        files = render_report_files(report, ["docx", "pdf"])
        names = ("event", "summary", "key_concerns", "reactions", "attention", "advice")
        assert [section.title for section in report.sections] == [t(f"report.part.{name}") for name in names]
    assert count_pdf_pages(files["pdf"]) == 1
    assert len("".join(read_docx_paragraphs(files["docx"]))) <= briefing_length.MAX_BRIEFING_LENGTH[language]


def test_an_overlong_briefing_loses_quotations_before_concerns(event, monkeypatch):
    def list_concern_blocks():
        return compose_report(event.load_results(), ReportPlan("briefing")).sections[2].blocks

    assert any(isinstance(block, Quotes) for block in list_concern_blocks())
    monkeypatch.setitem(briefing_length.MAX_BRIEFING_LENGTH, "zh", 500)
    blocks = list_concern_blocks()
    assert all(isinstance(block, Text) for block in blocks) and sum(block.style == "item" for block in blocks) == 3


def test_a_thin_last_stage_does_not_silence_the_judgement(workspace):
    content = build_export([8] * 48 + [1, 0, 0, 0, 0, 0] * 16)
    results = create_analysed_event(workspace, content, targets=["posts"]).load_results()
    text = get_section_texts(results, ReportPlan("briefing"))["舆情态势"]
    assert "以负面为主" in text and "基本消退" in text and "不足以判断" not in text


@pytest.mark.parametrize("kind", REPORT_KINDS)
def test_report_repeats_no_sentence_or_quotation(kind, event):
    report = compose_report(event.load_results(), ReportPlan(kind))
    blocks = [block for section in report.sections for block in flatten_blocks(section.blocks)]
    texts = [block.text for block in blocks if isinstance(block, Text)]
    counts = Counter(sentence for text in texts for sentence in re.findall("[^。]{10,}。", text))
    counts.update(quote.id for block in blocks if isinstance(block, Quotes) for quote in block.items)
    assert [item for item, count in counts.items() if count > 1] == []
    assert "".join(texts).count("达到峰值") <= 1
    assert not [block.text for block in blocks if isinstance(block, Text) and "未能生成" in block.text]


def test_briefing_figures_equal_the_pages(event):
    results = event.load_results()
    texts = get_section_texts(results, ReportPlan("briefing"))
    request_count, critical_count, *_ = (metric.value for metric in open_page("help", event).metric)
    assert f"求助信息{request_count}条" in texts["舆情态势"]
    assert f"{critical_count}条特急" in texts["关注等级"] and f"{critical_count}条特急" in texts["工作建议"]
    last_day = summarize_selection_sentiment(results, get_last_day(results).selection)
    assert f"有{format_number(last_day['posts'])}条" in texts["舆情态势"]
    overview = open_page("overview", event)
    assert texts["关注等级"] in [item.value.replace("\\", "") for item in overview.markdown]
    assert format_percent(summarize_selection_sentiment(results)["negative_share"]) in texts["舆情态势"]


def test_an_override_on_overview_reaches_the_report(event):
    app = open_page("overview", event)
    next(radio for radio in app.radio if radio.key.startswith("attention.")).set_value("blue")
    next(field for field in app.text_input if field.key.startswith("attention.")).set_value("会商决定")
    app.button(key="attention.save").click().run()
    assert event.load_settings(AttentionOverride) == AttentionOverride("blue", "会商决定")
    for kind in ("briefing", "full"):
        assert get_section_texts(event.load_results(), ReportPlan(kind))["关注等级"].startswith("蓝色（分析人员核定）")


def test_every_advice_item_is_specific_and_opens_its_posts(event):
    results = event.load_results()
    advice, concern = generate_advice(ReportContext(results, ReportPlan())), load_concerns(results)[0]
    assert len(advice) >= 3 and all(item.rows and re.search("部门|调查组|机关", item.text) for item in advice)
    assert any(concern.subject in item.text and concern.department in item.text for item in advice)


def test_handed_over_requests_get_no_advice(event):
    assert "特急求助" in get_section_texts(event.load_results(), ReportPlan("briefing"))["工作建议"]
    for key, variant_keys in load_requests(event.load_results()).select("key", "variant_keys").rows():
        set_status(event, key, variant_keys, "handed_over")
    assert "转交" not in get_section_texts(event.load_results(), ReportPlan("briefing"))["工作建议"]


def test_an_evasive_statement_leaves_concerns_unanswered(event):
    event.save_settings(Statement("我们高度重视，感谢大家的关心。"))
    assert "未见回应" in get_section_texts(event.load_results(), ReportPlan("briefing"))["主要关切"]


@pytest.mark.parametrize("is_covered", [False, True])
def test_concern_with_a_related_notice_is_not_called_unanswered(event, monkeypatch, is_covered):
    def load_open_concerns(*arguments):
        return [replace(item, is_covered=is_covered, detected_answer=None) for item in load_concerns(*arguments)]

    monkeypatch.setattr(assessment, "load_concerns", load_open_concerns)
    monkeypatch.setattr(assessment, "has_answer_sources", lambda results: True)
    items = assessment.load_key_concerns(event.load_results(), ALL_POSTS)
    assert {item.is_unanswered for item in items if not item.is_need} == {not is_covered}


def test_a_faded_event_is_judged_by_the_day_on_which_it_faded(workspace):
    content = build_export([8] * 48 + [1] + [0] * 11 + ([1] + [0] * 11) * 7)
    texts = get_section_texts(
        create_analysed_event(workspace, content, targets=["posts"]).load_results(), ReportPlan("briefing")
    )
    assert "7月22日起每日声量均不足最高一日的一成" in texts["舆情态势"] and "24小时" not in texts["舆情态势"]
    assert texts["关注等级"].startswith("事件期间最高达黄色（7月20日）") and "近24小时" not in texts["关注等级"]


def test_every_date_has_its_year_if_the_event_spans_two(workspace):
    content = build_export([8] * 72, start=datetime(2021, 12, 30, tzinfo=CHINA_TIMEZONE))
    results = create_analysed_event(workspace, content, targets=["posts"]).load_results()
    text = "".join(
        read_docx_paragraphs(render_report_files(compose_report(results, ReportPlan("briefing")), ["docx"])["docx"])
    )
    assert "2021年12月30日" in text and not re.search(r"(?<![年\d])\d+月\d+日", text)


def test_briefing_attribution_has_the_source_row_and_no_pseudonym(event):
    report = compose_report(event.load_results(), ReportPlan("briefing"))
    lines = [
        line for line in read_docx_paragraphs(render_report_files(report, ["docx"])["docx"]) if line.startswith("——")
    ]
    assert lines and all(re.fullmatch(r"——网民，\d+月\d+日（export.csv 第\d+行）", line) for line in lines)


def test_a_past_report_uses_no_present_tense(event):
    texts = get_section_texts(event.load_results(), ReportPlan("stage", 2))
    assert texts["关注等级"].startswith("期末为") and "走势预判" not in texts
    assert not re.search("当前|目前|未来|最近|近24小时|正在", re.sub("“[^”]*”", "", "".join(texts.values())))


def test_comparison_names_both_windows_and_uses_the_same_hours(workspace):
    results = create_analysed_event(workspace, build_export([5] * 36), targets=["posts"]).load_results()
    lead = remove_whitespace(build_changes_section(results).blocks[0].text)
    assert "7月21日00:00至12:00" in lead and "7月20日00:00至12:00" in lead
    earlier_period, _ = select_comparison_periods(results, since=START + 20 * HOUR)
    assert earlier_period is None
    assert "不作比较" in build_changes_section(results, since=START + 20 * HOUR).blocks[0].text


def test_late_collected_posts_count_as_new_since_the_last_report(workspace):
    event = create_analysed_event(workspace, build_export([3] * 30), targets=["posts"])
    history.save_report(event, ReportContext(event.load_results(), ReportPlan("briefing")), "a.docx", b"")
    assert not history.list_earlier_cutoffs(event, event.load_results())
    event.add_source("late.csv", io.BytesIO(build_export([2] * 10, "巷")))
    results = registry.run_pipeline(workspace, event, ["posts"])
    ((cutoff, known_sources),) = history.list_earlier_cutoffs(event, results).items()
    assert cutoff == get_event_period(results).end
    plan = ReportPlan("briefing", since=cutoff, known_sources=known_sources)
    assert "另有20条微博" in get_section_texts(results, plan)["变化情况"]
