"""End-to-end workflows in Chromium, with no request to an external host."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from benchmarks.browser import launch_chromium, run_server, wait_until_rendered
from benchmarks.dashboard import open_menu_page
from pages.components.shell.menu import MENU
from pipeline.core.i18n import t
from pipeline.features.archive.demos import create_demo_event
from tests.support import build_sample_csv

pytestmark = pytest.mark.browser

MARKUP = "![图](http://outside.invalid/a.png) <img src=//outside.invalid/b.png> :material/home: www.outside.invalid"


@pytest.fixture
def page():
    external_urls = []

    def block_external_request(route):
        external_urls.append(route.request.url)
        route.abort()

    with launch_chromium() as browser:
        page = browser.new_page(viewport={"width": 1440, "height": 1000})
        page.set_default_timeout(120_000)
        page.route(re.compile(r"^(?!http://127\.0\.0\.1:\d+/)"), block_external_request)
        yield page
    assert external_urls == []


def visit_page(page, name):
    open_menu_page(page, name)
    expect(page.get_by_role("heading", name=t(f"shell.page.{name}"), exact=True, level=1)).to_be_visible()
    wait_until_rendered(page)
    assert page.locator("[data-testid=stException], [data-testid=stAlertContentError]").all_inner_texts() == [], name


def test_upload_analyse_explore_and_download(page, workspace, tmp_path):
    export_path = tmp_path / "洪水.csv"
    export_path.write_bytes(build_sample_csv(row_stride=8))
    with run_server(workspace.root) as (url, _):
        page.goto(url)
        page.locator("input[type=file]").set_input_files(export_path)
        page.get_by_role("button", name="开始分析").click()
        expect(page.get_by_text("导入台账").first).to_be_visible()
        expect(page.get_by_test_id("stProgress")).to_have_count(0)
        (event,) = workspace.list_events()
        assert event.load_results().get_unavailable_reasons().keys() <= {"audit"}
        event.rename(MARKUP[:80])

        for name in (name for names in MENU.values() for name in names if name != "present"):
            visit_page(page, name)

        visit_page(page, "models")
        loaded_models_metric = page.get_by_test_id("stMetric").filter(has_text=t("models.figure.loaded"))
        expect(loaded_models_metric.get_by_test_id("stMetricValue")).to_have_text(re.compile("^[1-9]"))

        visit_page(page, "overview")
        page.locator(".barlayer .point").nth(10).click(force=True)
        expect(page.get_by_role("button", name=t("posts.clear_filters"))).to_be_visible()
        expect(page.get_by_test_id("stCaptionContainer").filter(has_text="7月9日").first).to_be_visible()

        # Streamlit discards a click on a fragment that a running script is replacing.
        wait_until_rendered(page)
        page.get_by_role("button", name=t("posts.correct"), exact=True).first.click()
        page.get_by_role("dialog").get_by_text(t("posts.kind.noise")).click()
        wait_until_rendered(page)
        page.get_by_role("button", name=t("posts.save")).click()
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert event.read_labels()["value"].to_list() == ["noise"]
        expect(page.get_by_test_id("stProgress")).to_have_count(0)

        visit_page(page, "report")
        with page.expect_download() as download:
            page.get_by_role("button", name="Word").first.click()
        assert "word/document.xml" in zipfile.ZipFile(download.value.path()).namelist()

        page.get_by_text("English", exact=True).click()
        expect(page.get_by_role("link", name="Overview")).to_be_visible()
        page.get_by_role("link", name="Present", exact=True).click()
        expect(page.get_by_role("link", name="Overview", exact=True)).to_have_count(0)
        wait_until_rendered(page)


def test_deep_link_requires_password(page, event, workspace):
    with run_server(workspace.root, {"GUANCHAO_VIEWER_PASSWORD": "口令"}) as (url, _):
        page.goto(f"{url}/posts?polarity=negative")
        page.get_by_label("访问口令", exact=True).fill("口令")
        expect(page.get_by_text(event.name)).to_have_count(0)
        page.get_by_role("button", name="登录", exact=True).click()
        expect(page.get_by_text(t("shell.viewer"))).to_be_visible()
        expect(page.get_by_test_id("stMultiSelect").filter(has_text="负面")).to_be_visible()
        expect(page.get_by_role("button", name=t("posts.correct"))).to_have_count(0)
        expect(page.get_by_role("link", name=t("shell.page.lexicon"))).to_have_count(0)


def test_a_run_resumes_after_the_server_is_killed(page, workspace):
    workspace.run_queue.enqueue_run(create_demo_event(workspace, "brand").id)
    with run_server(workspace.root) as (url, process):
        page.goto(f"{url}/overview")
        expect(page.get_by_text("正在分析")).to_be_visible()
        process.kill()
    with run_server(workspace.root) as (url, _):
        page.goto(f"{url}/overview")
        expect(page.get_by_test_id("stMetric").first).to_be_visible()
        expect(page.get_by_test_id("stProgress")).to_have_count(0)
    run = workspace.run_queue.get_current_run("demo-brand")
    assert (run.state, run.attempts) == ("done", 2)
