"""Behaviour that depends on browser state: a second tab, and text that is typed just before a click."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.browser import launch_chromium, run_server, wait_until_rendered
from pipeline.core.i18n import t
from tests.pipeline.reporting.support import extract_document_text

pytestmark = pytest.mark.browser


@pytest.fixture
def context():
    with launch_chromium() as browser:
        context = browser.new_context(viewport={"width": 1440, "height": 1200})
        context.set_default_timeout(120_000)
        yield context


def open_tab(context, url):
    tab = context.new_page()
    tab.goto(url)
    expect(tab.get_by_role("heading", level=1)).to_be_visible()
    wait_until_rendered(tab)
    return tab


def test_an_event_deleted_in_another_tab_is_not_replaced_by_another(context, workspace, tmp_path):
    target, unrelated = workspace.create_event("甲事件"), workspace.create_event("乙事件")
    export_path = tmp_path / "export.csv"
    export_path.write_text("正文,发布时间\n郑州的雨太大了,2021-07-20 10:00\n", encoding="utf-8")
    with run_server(workspace.root) as (url, _):
        first_tab = open_tab(context, f"{url}/?event={target.id}")
        first_tab.locator("input[type=file]").set_input_files(export_path)
        first_tab.get_by_test_id("stRadio").get_by_text("甲事件").click()
        expect(first_tab.get_by_text(t("ingest.page.append_note"))).to_be_visible()

        second_tab = open_tab(context, f"{url}/?event={target.id}")
        second_tab.get_by_role("button", name=t("ingest.page.delete"), exact=True).click()
        second_tab.get_by_role("button", name=t("ingest.page.delete_confirm")).click()
        expect(second_tab.get_by_role("heading", name="乙事件")).to_be_visible()

        first_tab.get_by_role("button", name=t("ingest.page.start")).click()
        expect(first_tab.get_by_text(t("workspace.append_target_missing"))).to_be_visible()
        assert [(event.id, event.list_sources()) for event in workspace.list_events()] == [(unrelated.id, [])]

        second_tab.goto(f"{url}/overview?event={target.id}")
        expect(second_tab.get_by_text(t("workspace.event_missing"))).to_be_visible()
        second_tab.get_by_test_id("stSidebar").get_by_role("combobox").click()
        second_tab.get_by_role("option", name="乙事件").click()
        expect(second_tab.get_by_text(t("workspace.event_missing"))).to_have_count(0)


def test_a_click_right_after_typing_downloads_the_new_text(context, event, workspace):
    with run_server(workspace.root) as (url, _):
        tab = open_tab(context, f"{url}/report")
        tab.get_by_text(t("report.kind.briefing"), exact=True).click()
        expect(tab.get_by_text(t("report.about.briefing"))).to_be_visible()
        wait_until_rendered(tab)
        downloads = []
        tab.on("download", lambda download: downloads.append(download))
        text_area = tab.get_by_role("textbox", name=t("report.edit.judgement"), exact=True)
        automatic_judgement = text_area.input_value()
        judgements = [*(f"第{index}次人工研判" for index in range(8)), ""]
        for index, judgement in enumerate(judgements):
            text_area.fill(judgement)
            with tab.expect_download() as download:
                tab.get_by_role("button", name="Word").click(delay=index * 30)
            text = extract_document_text("docx", Path(download.value.path()).read_bytes())
            assert text.count("人工研判") == bool(judgement)
            assert judgement in text
            assert automatic_judgement not in text
        wait_until_rendered(tab)
        assert len(downloads) == len(event.list_reports()) == len(judgements)
