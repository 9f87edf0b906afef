"""Filters, clicks, history and widget texts in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.browser import wait_until_rendered
from benchmarks.dashboard import open_menu_page
from pipeline.core.i18n import t

pytestmark = pytest.mark.browser


@pytest.fixture
def page(create_context, shared_server_url):
    page = create_context(base_url=shared_server_url, viewport={"width": 1366, "height": 768}).new_page()
    page.set_default_timeout(60_000)
    return page


def open_path(page, path):
    page.goto(path)
    wait_until_rendered(page)


def expect_post_count(page, post_count):
    """Assert that the headline metric and the list's title both show `post_count`."""
    expect(page.get_by_test_id("stMetricValue").first).to_have_text(f"{post_count:,}")
    expect(page.get_by_text(t("posts.list_title", n=f"{post_count:,}"))).to_be_visible()
    wait_until_rendered(page)


def click_largest_negative_bar(page):
    """Click the largest negative segment of the volume chart, and return its post count."""
    wait_until_rendered(page)
    chart = page.locator(".js-plotly-plot").first
    counts = chart.evaluate("chart => chart.data[0].y.map(count => count ?? 0)")
    chart.scroll_into_view_if_needed()
    chart.locator(".barlayer .trace").first.locator(".point").nth(counts.index(max(counts))).click(force=True)
    return max(counts)


def test_a_click_is_a_named_filter_in_the_url_and_the_history(page):
    open_path(page, "/overview")
    total_count = int(page.get_by_test_id("stMetricValue").first.inner_text().replace(",", ""))
    clicked_count = click_largest_negative_bar(page)
    expect_post_count(page, clicked_count)
    chip = page.locator(".st-key-filter_chips").get_by_role("button", name=re.compile("月.*负面"))
    expect(chip).to_be_visible()

    page.go_back()
    expect_post_count(page, total_count)
    page.go_forward()
    expect_post_count(page, clicked_count)
    page.reload()
    expect_post_count(page, clicked_count)

    open_menu_page(page, "posts")
    expect(page).to_have_url(re.compile("/posts.*polarity=negative"))
    expect(page.get_by_role("heading", level=1)).to_have_text(t("shell.page.posts"))
    expect(page.get_by_text(t("posts.list_title", n=clicked_count))).to_be_visible()
    page.go_back()
    expect_post_count(page, clicked_count)
    chip.click()
    expect_post_count(page, total_count)

    expect_post_count(page, click_largest_negative_bar(page))
    page.get_by_role("button", name=t("posts.clear_filters")).click()
    expect_post_count(page, total_count)


def test_back_leaves_a_county_and_a_tab(page):
    open_path(page, "/words")
    page.get_by_role("combobox", name=t("posts.field.place")).fill("永修")
    page.get_by_role("option", name="永修县").click()
    expect(page).to_have_url(re.compile("place=360425"))
    wait_until_rendered(page)
    page.go_back()
    expect(page.get_by_role("combobox", name=t("posts.field.place"))).to_have_value("")
    wait_until_rendered(page)
    page.get_by_role("tab").nth(1).click()
    expect(page).to_have_url(re.compile("tab=rising"))
    wait_until_rendered(page)
    page.go_back()
    expect(page.get_by_role("tab").first).to_have_attribute("aria-selected", "true")


def test_widget_texts_are_chinese_and_the_menu_has_eight_entries(page):
    open_path(page, "/events")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(page.get_by_test_id("stSidebar").get_by_test_id("stPageLink")).to_have_count(8)
    expect(page.get_by_test_id("stFileUploaderDropzone").first).to_contain_text(re.compile("选择文件.*单个文件", re.S))
    open_menu_page(page, "posts")
    page.get_by_label(t("posts.field.words")).fill("No results")
    page.get_by_role("combobox", name=t("posts.field.polarity")).click()
    wait_until_rendered(page)
    expect(page.get_by_role("option", name="全选")).to_be_visible()
    page.keyboard.type("xyz")
    expect(page.get_by_text("没有匹配的选项")).to_be_visible()
    expect(page.get_by_label(t("posts.field.words"))).to_have_value("No results")


def test_page_keys_change_the_slide(page):
    open_path(page, "/present")
    page.get_by_role("button", name=t("report.present.pause")).click()
    expect(page.get_by_role("button", name=t("report.present.play"))).to_be_visible()
    counter = page.get_by_test_id("stCaptionContainer").first
    slide_number = int(counter.inner_text().partition(" /")[0])
    for key, expected_number in (("PageDown", slide_number + 1), ("PageUp", slide_number)):
        wait_until_rendered(page)
        page.keyboard.press(key)
        expect(counter).to_contain_text(f"{expected_number} /")
