"""The daily path, and two tabs on one event, in Chromium."""

import csv
import io
from datetime import date, timedelta
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.browser import launch_chromium, run_server, wait_until_rendered
from benchmarks.dashboard import open_menu_page
from pipeline.core.formatting import format_number
from pipeline.core.i18n import t
from pipeline.features.watch_list.edits import add_subject
from pipeline.features.watch_list.settings import WatchList
from pipeline.posts.periods import get_event_period
from pipeline.posts.selection import select_posts
from pipeline.routine.briefings import write_briefing
from pipeline.routine.store import RoutineStore
from tests.pipeline.reporting.support import extract_document_text

pytestmark = pytest.mark.browser

NEW_TEXTS = (
    "洪水还没退，青山泵站又停了，太让人失望了",
    "青山泵站到底什么时候抢修，村里全淹了，气死了",
    "暴雨过后青山泵站一直没人管，积水这么深，太糟糕了",
)


@pytest.fixture
def browser_context():
    with launch_chromium() as browser:
        browser_context = browser.new_context(viewport={"width": 1366, "height": 1400})
        browser_context.set_default_timeout(120_000)
        yield browser_context


def open_url(tab, url):
    tab.goto(url)
    expect(tab.get_by_role("heading", level=1)).to_be_visible()
    wait_until_rendered(tab)
    return tab


def open_page_from_menu(tab, name):
    open_menu_page(tab, name)
    expect(tab.get_by_role("heading", level=1)).to_have_text(t(f"shell.page.{name}"))
    wait_until_rendered(tab)


def select_option(tab, label, option):
    tab.get_by_test_id("stSelectbox").filter(has_text=label).get_by_role("combobox").click()
    tab.get_by_role("option", name=option, exact=True).click()


def save_routine(tab, label, option):
    select_option(tab, label, option)
    tab.get_by_role("button", name=t("routine.save")).click()


def download_text(tab, button):
    with tab.expect_download() as download:
        button.click()
    return extract_document_text("docx", Path(download.value.path()).read_bytes())


def build_export(time):
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("正文", "发布时间"), *((text, f"{time:%F %R}") for text in NEW_TEXTS)])
    return buffer.getvalue().encode()


def test_daily_path_from_new_file_to_edited_download(browser_context, event, workspace, tmp_path):
    directory = tmp_path / "exports/flood"
    directory.mkdir(parents=True)
    write_briefing(workspace, event, date(2020, 7, 17))
    add_subject(workspace, "facility", "青山泵站")
    (directory / "today.csv").write_bytes(
        build_export(get_event_period(event.load_results()).end + timedelta(minutes=25))
    )
    (directory / "staff.csv").write_text("部门,人数\n水务,3\n", encoding="utf-8")
    environment = {"GUANCHAO_IMPORT_FOLDER": str(directory.parent), "GUANCHAO_SETTLE_SECONDS": "1"}
    with run_server(workspace.root, environment) as (url, _):
        tab = open_url(browser_context.new_page(), f"{url}/?event={event.id}")
        select_option(tab, t("routine.directory"), "flood")
        save_routine(tab, t("routine.hour"), "00:00")
        expect(tab.get_by_text(t("routine.state.appended"))).to_be_visible()
        expect(tab.get_by_text("未追加 staff.csv").first).to_be_visible()
        board_row = tab.locator(f".st-key-board-{event.id}")
        new_metric = board_row.get_by_test_id("stMetric").filter(has_text=t("routine.board.since_report"))
        expect(new_metric.get_by_test_id("stMetricValue")).to_have_text("3")
        expect(board_row.locator("[class*=st-key-routine-briefing-2] button")).to_be_visible()
        assert "“青山泵站”新增3条，其中负面3条" in download_text(tab, board_row.get_by_role("button", name="下载"))

        open_page_from_menu(tab, "changes")
        expect(tab.get_by_text(t("posts.list_title", n=format_number(3)))).to_be_visible()
        tab.get_by_role("button", name=t("posts.correct"), exact=True).first.click()
        tab.get_by_role("dialog").get_by_text(t("posts.polarity.neutral"), exact=True).first.click()
        wait_until_rendered(tab)
        tab.get_by_role("button", name=t("posts.save")).click()
        expect(tab.get_by_role("dialog")).to_have_count(0)

        open_page_from_menu(tab, "overview")
        expect(tab.get_by_text("新增3条，其中负面2条")).to_be_visible()
        assert select_posts(event.load_results()).filter("corrected").collect()["source"].to_list() == ["today.csv"]

        open_page_from_menu(tab, "report")
        tab.get_by_role("textbox", name=t("report.edit.judgement"), exact=True).fill("泵站已安排抢修。")
        text = download_text(tab, tab.get_by_role("button", name="Word"))
        assert "泵站已安排抢修。" in text and "“青山泵站”新增3条，其中负面2条" in text


def test_two_tabs_edit_the_watch_list_and_the_routine(browser_context, event, workspace):
    for name in ("水务局", "排涝站"):
        add_subject(workspace, "department", name)
    with run_server(workspace.root) as (url, _):
        tabs = [open_url(browser_context.new_page(), f"{url}/overview?event={event.id}") for _ in range(2)]
        for tab in tabs:
            tab.get_by_role("button", name=t("watch_list.edit")).click()
            expect(tab.get_by_role("button", name=t("watch_list.remove"))).to_have_count(2)
        for tab in tabs:
            tab.get_by_role("button", name=t("watch_list.remove")).first.click()
            expect(tab.get_by_role("button", name=t("watch_list.remove"))).to_have_count(1)
        for tab, name in zip(tabs, ("青山泵站", "荷塘水库"), strict=True):
            tab.get_by_role("dialog").get_by_text(t("watch_list.kind.facility"), exact=True).first.click()
            tab.get_by_label(t("watch_list.field.names")).fill(name)
            tab.get_by_role("button", name=t("watch_list.add"), exact=True).click()
            expect(tab.get_by_role("dialog").get_by_text(name, exact=True)).to_be_visible()
        labels = [subject.label for subject in workspace.load_settings(WatchList).subjects]
        assert labels == ["排涝站", "青山泵站", "荷塘水库"]

        first_tab, second_tab = (open_url(tab, f"{url}/?event={event.id}") for tab in tabs)
        save_routine(first_tab, t("routine.directory"), t("routine.new_directory"))
        expect(first_tab.get_by_text(t("routine.no_files"))).to_be_visible()
        save_routine(second_tab, t("routine.hour"), "01:00")
        expect(second_tab.get_by_text(t("routine.no_files"))).to_be_visible()
        routine = RoutineStore(event).load_routine()
        assert (workspace.root / "inbox" / routine.directory).is_dir() and routine.briefing_hour == 1
