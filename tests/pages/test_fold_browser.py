"""Deferred content, message batching and the SVG map, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.browser import wait_for_first_screen, wait_until_rendered
from benchmarks.dashboard import open_menu_page
from pipeline.core.i18n import t

pytestmark = pytest.mark.browser


@pytest.fixture
def page(create_context, shared_server_url):
    page = create_context(viewport={"width": 1440, "height": 800}).new_page()
    page.set_default_timeout(120_000)
    page.goto(f"{shared_server_url}/topics")
    wait_for_first_screen(page)
    return page


def locate_post_buttons(page):
    return page.get_by_role("button", name=t("posts.correct"), exact=True)


def open_first_screen(page, name):
    """Open the page `name` with the idle timer disabled, so that only a scroll can request the rest."""
    page.evaluate("""() => {
        const startTimer = (window.startTimer ??= window.setTimeout);
        window.setTimeout = (task, ...rest) => task.name === "requestContent" ? 0 : startTimer(task, ...rest);
    }""")
    open_menu_page(page, name)
    expect(page.get_by_role("heading", level=1)).to_have_text(t(f"shell.page.{name}"))
    wait_for_first_screen(page)


def test_content_below_the_first_screen_follows_when_idle_or_scrolled(page):
    expect(locate_post_buttons(page).first).to_be_attached()
    open_menu_page(page, "voices")
    expect(page.get_by_role("heading", level=1)).to_have_text(t("shell.page.voices"))
    expect(locate_post_buttons(page).first).to_be_attached()

    open_first_screen(page, "sentiment")
    assert locate_post_buttons(page).count() == 0
    assert page.locator("[data-fold]").bounding_box()["y"] > 700
    page.mouse.move(800, 300)
    page.mouse.wheel(0, 200)
    expect(locate_post_buttons(page).first).to_be_attached()
    expect(page.locator("[data-fold]")).to_have_count(0)


def test_omitted_posts_and_closed_report_sections_load_on_demand(page):
    open_first_screen(page, "posts")
    assert 0 < locate_post_buttons(page).count() < 15
    assert page.locator("[data-fold]").bounding_box()["y"] > 700
    wait_until_rendered(page)
    expect(locate_post_buttons(page)).to_have_count(15)

    open_first_screen(page, "report")
    closed_section = page.locator("details:not([open])").first
    assert closed_section.locator("textarea").count() == 0
    title = closed_section.locator("summary p").inner_text()
    closed_section.locator("summary").click()
    expect(page.get_by_role("textbox", name=f"{title} 1", exact=True)).to_be_visible()


def test_the_messages_of_a_run_are_delivered_in_one_batch(page):
    page.evaluate("""() => {
        const startTimer = window.setTimeout;
        window.setTimeout = (task, ...rest) => String(task).includes("flushMessages") ? 0 : startTimer(task, ...rest);
        window.batchSizes = [];
        let messageCount = 0;
        WebSocket.prototype.dispatchEvent = function (event) {
            if (!messageCount++) queueMicrotask(() => { batchSizes.push(messageCount); messageCount = 0; });
            return EventTarget.prototype.dispatchEvent.call(this, event);
        };
    }""")
    open_first_screen(page, "sentiment")
    assert page.evaluate("batchSizes[0]") > page.get_by_test_id("stElementContainer").count() > 20


def test_a_map_area_has_a_tooltip_and_opens_its_card(page):
    open_menu_page(page, "map")
    area = page.locator("[data-adcode='360400']")
    area.wait_for()
    wait_until_rendered(page)
    area.hover()
    expect(page.locator("figure p")).to_contain_text("九江")
    area.click()
    expect(page).to_have_url(re.compile("click.*360400"))
    expect(page.get_by_role("heading", name="九江", exact=True)).to_be_visible()
