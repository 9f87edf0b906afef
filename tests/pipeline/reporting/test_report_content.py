"""Long reports omit content with too little evidence, and print consistent figures."""

import io
import re
from dataclasses import replace
from datetime import date, timedelta

import docx
import polars as pl
import pytest

from pipeline.cli import build_parser
from pipeline.core.errors import InsufficientDataError
from pipeline.core.formatting import require_year
from pipeline.core.i18n import use_language
from pipeline.features.forecast.presenters import forecast as forecast_presenter
from pipeline.features.forecast.queries import load_forecast
from pipeline.features.keywords.presenter import build_words_section
from pipeline.features.sentiment.presenters import sentiment_summary
from pipeline.features.stages.presenter import build_stages_section
from pipeline.features.voices.report_presenter import build_voices_report_section
from pipeline.posts.periods import format_date_range
from pipeline.posts.presenters.negative_share import format_negative_peak
from pipeline.posts.selection import ALL_POSTS, summarize_sentiment_by
from pipeline.rendering.blocks import Chart, Quotes, Section, Table, Text
from pipeline.reporting import contents, context
from pipeline.reporting.contents import compose_report
from pipeline.reporting.export import render_report_files
from pipeline.reporting.settings import ParagraphEdit, ReportDraft, ReportPlan
from tests.pipeline.features.help.support import TRAPPED
from tests.pipeline.reporting.support import count_pdf_pages
from tests.pipeline.reporting.test_briefing import build_export, get_section_texts
from tests.support import create_analysed_event


def list_blocks(section, block_type):
    return [block for block in section.blocks if isinstance(block, block_type)]


def analyse_export(workspace, content):
    return create_analysed_event(workspace, content, targets=["posts"]).load_results()


def test_full_report_has_advice_after_the_level_and_no_repeated_table(event):
    report = compose_report(event.load_results(), ReportPlan())
    section_by_title = {section.title: section for section in report.sections}
    titles = list(section_by_title)
    assert titles[titles.index("关注等级") + 1] == "工作建议"
    assert not list_blocks(section_by_title["情感态度"], Table)
    (places,) = list_blocks(section_by_title["地域分布"], Table)
    assert places.rows["微博数"].min() >= 20 and "判定" not in places.rows.columns
    (requests,) = list_blocks(section_by_title["求助信息"], Table)
    assert not requests.rows["内容"].str.contains("#").any()
    annex_text = "".join(block.text for block in list_blocks(report.annexes[0], Text))
    assert ("传播：" in annex_text) == ("传播情况" in titles) and ("预判：" in annex_text) == ("走势预判" in titles)


@pytest.mark.parametrize("kind", ["daily", "stage"])
def test_comparison_names_only_changes(kind, event):
    text = get_section_texts(event.load_results(), ReportPlan(kind))["变化情况"]
    assert "相比" in text and not re.search("构成无明显变化|关切无明显变化|95%", text)


def test_an_edit_of_an_omitted_section_is_printed(workspace):
    draft = ReportDraft(paragraphs={"outlook/lead": ParagraphEdit("分析人员的预判")})
    texts = get_section_texts(analyse_export(workspace, build_export([8] * 8)), ReportPlan(draft=draft))
    assert texts["走势预判"] == "分析人员的预判"


def test_level_counts_exactly_24_hours_and_the_last_stage_ends_with_the_data(workspace):
    content = (
        build_export([0] * 18 + [2] * 12 + [40] * 12 + [20] * 24) + "临江暴雨又停电了,2021-07-22 18:00:30\n".encode()
    )
    results = analyse_export(workspace, content)
    assert "24小时声量激增，达480条" in get_section_texts(results, ReportPlan("briefing"))["关注等级"]
    (table,) = list_blocks(build_stages_section(results), Table)
    assert table.rows["时间"][-1].endswith("7月22日18:01")
    assert table.rows["负面占比"].is_null().to_list() == (table.rows["微博数"] < 30).to_list()
    assert table.rows["负面占比"].has_nulls()


def test_negative_peak_of_few_posts_is_not_named(workspace):
    day_texts = [["临江暴雨停电太气人了"] * negative_count + ["临江今天有雨"] * 18 for negative_count in (2, 6, 2)]
    rows = [
        f"{text}{day}区{index}栋,2021-07-2{day} 10:{index:02}\n"
        for day, texts in enumerate(day_texts)
        for index, text in enumerate(texts)
    ]
    results = analyse_export(workspace, ("正文,发布时间\n" + "".join(rows)).encode())
    assert summarize_sentiment_by(results, ALL_POSTS, timedelta(days=1))["negative"].arg_max() == 1
    assert format_negative_peak(results, ALL_POSTS, "day") == ""


def test_a_rare_polarity_is_not_quoted(event, monkeypatch):
    def count_quotation_blocks():
        return len(list_blocks(sentiment_summary.build_sentiment_report_section(event.load_results()), Quotes))

    assert count_quotation_blocks() == 2
    monkeypatch.setattr(sentiment_summary, "_MIN_QUOTED_SHARE", 0.9)
    assert count_quotation_blocks() == 0


def test_voices_section_describes_only_major_voices(event):
    section = build_voices_report_section(event.load_results())
    voices, institutions = list_blocks(section, Table)
    assert voices.rows["微博数"].min() >= 20 and len(institutions.rows) <= 5 and not list_blocks(section, Chart)


def test_advice_on_old_requests_gives_their_date_and_asks_for_verification(workspace):
    content = build_export([3] * 96) + f"{TRAPPED},2021-07-20 08:00\n".encode()
    results = create_analysed_event(workspace, content, targets=["posts", "help"]).load_results()
    assert (
        "7月20日及此前的1条特急求助，确认是否已解决" in get_section_texts(results, ReportPlan("briefing"))["工作建议"]
    )


def test_daily_words_are_those_of_the_busiest_days(event):
    results = event.load_results()
    (table,) = list_blocks(build_words_section(results), Table)
    busiest_days = summarize_sentiment_by(results, ALL_POSTS, timedelta(days=1)).top_k(7, by="posts")["time"]
    starts = [key["start"] for key in table.keys]
    assert starts == sorted(starts) and set(starts) <= set(busiest_days)


@pytest.mark.parametrize("relative_error", [0.8, 1.0])
def test_outlook_requires_a_backtest_better_than_the_naive_baseline(relative_error, event, monkeypatch):
    results = event.load_results()
    forecast = load_forecast(results)
    tables = {**forecast.tables, "record": forecast.tables["record"].with_columns(relative=pl.lit(relative_error))}
    monkeypatch.setattr(forecast_presenter, "load_forecast", lambda *_: replace(forecast, tables=tables))
    if relative_error == 1:
        with pytest.raises(InsufficientDataError, match="不作走势预判"):
            forecast_presenter.build_forecast_section(results)
        return
    section = forecast_presenter.build_forecast_section(results)
    assert [type(block) for block in section.blocks] == [Text, Text, Chart] and "小20%" in section.blocks[1].text


def test_a_long_briefing_retains_its_chart_and_its_first_paragraphs(event, monkeypatch):
    paragraphs = [Text(f"第{index}项进展{'已经通报' * 25}。", key=f"day.{index}") for index in range(15)]
    spec = replace(contents.REPORT_SECTIONS["event"], build=lambda context: Section("", paragraphs))
    monkeypatch.setitem(contents.REPORT_SECTIONS, "event", spec)
    report = compose_report(event.load_results(), ReportPlan("briefing"))
    printed_paragraphs = report.sections[0].blocks
    assert 0 < len(printed_paragraphs) < 15 and printed_paragraphs == paragraphs[: len(printed_paragraphs)]
    files = render_report_files(report, ["docx", "pdf"])
    assert len(docx.Document(io.BytesIO(files["docx"])).inline_shapes) == 1 and count_pdf_pages(files["pdf"]) == 1


@pytest.mark.parametrize(
    ("options", "expected_formats"),
    [("", ("docx",)), ("--report pdf", ("pdf",)), ("--report docx --report pptx,docx", ("docx", "pptx"))],
)
def test_repeated_report_option_collects_every_format(options, expected_formats):
    assert build_parser().parse_args(["analyze", "a.csv", "--out", "out", *options.split()]).report == expected_formats


def test_the_default_stage_is_the_latest_with_enough_posts(event, monkeypatch):
    results = event.load_results()
    counts = summarize_sentiment_by(results, ALL_POSTS, "stage").sort("stage")
    assert context.select_default_stage(results) == counts["stage"][-1]
    monkeypatch.setattr(context, "MIN_COMPARISON_POST_COUNT", counts["posts"].max())
    assert context.ReportContext(results, ReportPlan("stage")).stage == counts["stage"][counts["posts"].arg_max()]


@pytest.mark.parametrize(
    ("language", "last_year", "expected_text"),
    [
        ("zh", 2025, "2025年9月13日至9月16日"),
        ("en", 2025, "13 Sep to 16 Sep 2025"),
        ("zh", 2026, "2025年9月13日至2026年9月16日"),
    ],
)
def test_a_date_range_gives_a_shared_year_once(language, last_year, expected_text):
    with use_language(language), require_year(True):
        assert format_date_range(date(2025, 9, 13), date(last_year, 9, 16)) == expected_text
