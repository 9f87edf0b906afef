"""Edits stay with their paragraph and period, and are flagged when their figures change."""

import io
import json
from dataclasses import replace
from datetime import date, datetime, timedelta

import polars as pl
import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.features import registry
from pipeline.features.help.queries import load_requests
from pipeline.features.sentiment.settings import SentimentSettings
from pipeline.posts.periods import Period
from pipeline.posts.selection import ALL_POSTS, select_posts
from pipeline.rendering.blocks import Heading, Quotes, Text
from pipeline.reporting import drafts, pins
from pipeline.reporting.contents import build_document, build_report
from pipeline.reporting.context import ReportContext, select_default_day
from pipeline.reporting.document import DocumentSection, build_items
from pipeline.reporting.edits import apply_section_edits, order_sections
from pipeline.reporting.settings import ParagraphEdit, ReportDraft, ReportDrafts, ReportPlan
from pipeline.storage.report_draft_migration import convert_report_drafts
from pipeline.storage.settings_store import decode_settings
from tests.support import create_analysed_event

#: A Sunday.
START = datetime(2021, 7, 18, tzinfo=CHINA_TIMEZONE)
DAY = timedelta(days=1)


def build_export(days):
    texts = ("排水这么差，真是太气人了", "谢谢你们，真的很感动", "呵呵，这个处理速度可真行啊")
    rows = (
        f"{day}区{hour}栋{texts[index]},{START + timedelta(days=day, hours=hour, minutes=25 * index):%Y-%m-%d %H:%M}\n"
        for day in days
        for hour in range(24)
        for index in range(3)
    )
    return ("正文,发布时间\n" + "".join(rows)).encode()


@pytest.fixture
def three_day_event(copy_analysed_event):
    return copy_analysed_event(build_export(range(1, 4)), targets=["posts"])


def append_days(workspace, event, days):
    event.add_source("appended.csv", io.BytesIO(build_export(days)))
    registry.run_pipeline(workspace, event, ["posts"])


def open_report(event, plan):
    context = ReportContext(event.load_results(), plan)
    key, draft = drafts.find_draft(context, event.load_settings(ReportDrafts))
    context = replace(context, plan=replace(plan, draft=draft))
    document = build_document(context)
    items = {item.key: item for section in document for item in section.items}
    return drafts.DraftEditor(event, key, draft), items, build_report(context, document)


def test_append_flags_only_edits_whose_figures_changed(three_day_event, workspace):
    plans = [ReportPlan("daily", day=date(2021, 7, 20), sections=()), ReportPlan("full", sections=())]
    for plan in plans:
        editor, items, _ = open_report(three_day_event, plan)
        editor.set_paragraph(items["summary/overview"], plan.kind)
    append_days(workspace, three_day_event, [4])
    overviews = [open_report(three_day_event, plan)[1]["summary/overview"] for plan in plans]
    assert [(item.block.text, item.is_stale) for item in overviews] == [("daily", False), ("full", True)]
    assert not open_report(three_day_event, ReportPlan("daily", sections=()))[1]["summary/overview"].is_edited


def test_model_change_flags_a_custom_paragraph(three_day_event, workspace):
    plan = ReportPlan(sections=())
    open_report(three_day_event, plan)[0].add_paragraph("summary")
    editor, items, _ = open_report(three_day_event, plan)
    key = next(iter(editor.draft.paragraphs))
    editor.set_paragraph(items[key], "负面约三成。")
    assert not open_report(three_day_event, plan)[1][key].is_stale
    three_day_event.save_settings(SentimentSettings(model="lexicon"))
    registry.run_pipeline(workspace, three_day_event, ["posts"])
    assert open_report(three_day_event, plan)[1][key].is_stale


def test_pin_survives_an_append_and_appears_only_in_its_period(three_day_event, workspace):
    results = three_day_event.load_results()
    post_id = select_posts(results).head(1).collect()["id"].item()
    pins.set_post_pinned(three_day_event, results, post_id, True)
    append_days(workspace, three_day_event, [0])
    results = three_day_event.load_results()
    quotes_by_day = [
        pins.load_pinned_quotes(ReportContext(results, ReportPlan("daily", day=date(2021, 7, day)))) for day in (18, 19)
    ]
    assert [[quote.id for quote in quotes] for quotes in quotes_by_day] == [[], [post_id]]
    assert "排水" not in results.sections["pinned_posts"]


def test_swapped_quotation_and_orphaned_edit_are_printed(three_day_event):
    results = three_day_event.load_results()
    first_id, second_id = select_posts(results).head(2).collect()["id"]
    items = build_items(results, "tone", [Quotes("", pins.load_quotes_by_id(results, [first_id]), "a")], ALL_POSTS)
    draft = ReportDraft(
        quotations={"tone/a": pins.get_post_keys(results, [second_id])}, paragraphs={"tone/b": ParagraphEdit("保留")}
    )
    section = apply_section_edits(ReportContext(results, ReportPlan()), DocumentSection("tone", "", items), draft)
    quotations, orphan = section.items
    assert [quote.id for quote in quotations.block.items] == [second_id]
    assert (orphan.block.text, orphan.is_stale) == ("保留", True)


def test_pinned_quotation_retains_its_excerpt(workspace):
    first_sentence, second_sentence = (
        "小区已经停水停电整整三天了，" * 4 + "没有人管。",
        "请问供电公司什么时候能够恢复供电？",
    )
    content = f"正文,发布时间\n{first_sentence}{second_sentence},2021-07-20 10:00\n"
    event = create_analysed_event(workspace, content.encode(), targets=["posts"])
    results = event.load_results()
    (quote,) = pins.load_quotes_by_id(results, results["posts"].read_table("posts", ["id"])["id"].to_list())
    for text in (first_sentence, second_sentence):
        open_report(event, ReportPlan(sections=()))[0].set_quotations("summary/a", results, [replace(quote, text=text)])
        assert open_report(event, ReportPlan(sections=()))[1]["summary/a"].block.items[0].text == text
    assert "供电" not in event.read_stored_sections()["report_edits"]


def test_paragraphs_have_unique_keys_and_open_their_own_posts(event):
    document = build_document(ReportContext(event.load_results(), ReportPlan()))
    keys = [item.key for section in document for item in section.items]
    assert len(keys) == len(set(keys))
    help_section = next(section for section in document if section.name == "help")
    assert set(help_section.items[0].rows) == set(load_requests(event.load_results())["row"])


def test_edit_is_retained_when_its_section_no_longer_applies(three_day_event):
    draft = ReportDraft(paragraphs={"help/lead": ParagraphEdit("已转办三条。")})
    document = build_document(ReportContext(three_day_event.load_results(), ReportPlan(sections=(), draft=draft)))
    (item,) = next(section for section in document if section.name == "help").items
    assert (item.block.text, item.is_stale) == ("已转办三条。", True)


def test_derived_keys_ignore_figures_and_other_subsections(event):
    def list_keys(*blocks):
        return [item.key for item in build_items(event.load_results(), "topics", blocks, ALL_POSTS)]

    keys = list_keys(Heading("供电（12条）"), Text("甲"), Text("乙"))
    assert len(set(keys)) == 3
    assert list_keys(Heading("交通"), Text("丙"), Heading("供电（1,200条）"), Text("丁"), Text("戊"))[2:] == keys


def test_new_section_follows_its_default_predecessor():
    assert order_sections(["a", "b", "c", "d"], ["d", "removed", "a", "c"]) == ["d", "a", "b", "c"]


def test_stage_draft_follows_its_period_when_stages_are_renumbered(event, monkeypatch):
    def set_stage_boundaries(*days):
        stages = {n: Period(START + days[n - 1] * DAY, START + days[n] * DAY) for n in range(1, len(days))}
        for module in ("drafts", "context"):
            monkeypatch.setattr(f"pipeline.reporting.{module}.get_stage_periods", lambda results: stages)
        contexts = [ReportContext(event.load_results(), ReportPlan("stage", stage)) for stage in stages]
        return contexts, [drafts.find_draft(context, event.load_settings(ReportDrafts)) for context in contexts]

    for title, (key, draft) in zip("甲乙", set_stage_boundaries(2, 3, 6)[1], strict=True):
        drafts.DraftEditor(event, key, draft).set_title(title)
    assert [draft.title for _, draft in set_stage_boundaries(0, 2, 3, 7, 9)[1]] == ["", "甲", "乙", ""]
    (context,), ((_, draft),) = set_stage_boundaries(0, 9)
    detached_drafts = drafts.list_detached_drafts(context, event.load_settings(ReportDrafts))
    assert (draft.title, [detached.title for detached in detached_drafts.values()]) == ("乙", ["甲"])


def test_daily_and_weekly_reports_cover_their_calendar_period(three_day_event, workspace):
    append_days(workspace, three_day_event, [0])
    for kind, day, post_count in (("daily", 20, 72), ("weekly", 20, 216), ("weekly", 18, 72)):
        _, items, report = open_report(three_day_event, ReportPlan(kind, day=date(2021, 7, day), sections=()))
        assert f"{post_count}条" in items["summary/overview"].block.text
        assert report.masthead == {"daily": "舆情日报", "weekly": "舆情周报"}[kind]
    results = three_day_event.load_results()
    earlier_period, current_period = ReportContext(results, ReportPlan("daily")).comparison_periods
    assert (earlier_period.start, earlier_period.end) == (START + 2 * DAY, current_period.end - DAY)
    assert ReportContext(results, ReportPlan("weekly")).comparison_periods is None
    assert select_default_day({date(2021, 7, 18): 900, date(2021, 7, 19): 40, date(2021, 7, 20): 3}).day == 19


@pytest.mark.parametrize("has_stages", [True, False])
def test_format_1_draft_is_printed_for_its_stage(has_stages, event, tmp_path):
    stages = event.load_results()["stages"].read_table("stages")
    # The stored results number every stage one higher than the current ones.
    stages.with_columns(pl.col("stage") + 1).write_parquet(tmp_path / "stages.parquet")
    plan = {"sections": ["tone"], "title": "专报", "issue": "3", "judgement": "研判", "advice": "其一\n其二"}
    sections = {"report_drafts": json.dumps({"drafts": {"stage.2.zh": {"plan": plan, "posts": 200}}})}
    convert_report_drafts(sections, tmp_path if has_stages else None)
    event.save_settings(decode_settings(ReportDrafts, sections))
    _, items, report = open_report(event, ReportPlan("stage", 1 if has_stages else 2))
    texts = {section.title: [getattr(block, "text", "") for block in section.blocks] for section in report.sections}
    assert report.title == "专报" and "3" in report.issuer and items["summary/judgement"].is_stale
    assert items["summary/judgement"].block.text == "研判" and texts["工作建议"] == ["其一", "其二"]
    assert "情感态度" in texts and "舆情走势" not in texts
