"""Input that arrives while a script or an analysis is running."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import run_server, wait_until_rendered
from pipeline.core.i18n import t

pytestmark = pytest.mark.browser

#: Each click interrupts the script run of the previous one.
CLICK_BUTTONS_SCRIPT = """async buttons => {
    for (const button of buttons.slice(0, 3)) {
        button.click();
        await new Promise(resolve => setTimeout(resolve, 150));
    }
}"""


@pytest.fixture
def server_url(event, workspace):
    with run_server(workspace.root) as (url, _):
        yield url


def test_consecutive_clicks_are_saved_and_a_dialog_outlasts_an_analysis(create_context, server_url, event):
    page = create_context(viewport={"width": 1440, "height": 1000}).new_page()
    page.set_default_timeout(120_000)
    page.goto(f"{server_url}/chronology?event={event.id}")
    wait_until_rendered(page)
    page.get_by_role("button", name=t("chronology.edit.pin"), exact=True).evaluate_all(CLICK_BUTTONS_SCRIPT)
    expect(page.get_by_role("button", name=t("chronology.edit.unpin"), exact=True)).to_have_count(3)

    page.goto(f"{server_url}/posts?event={event.id}")
    wait_until_rendered(page)
    dialog, progress = page.get_by_role("dialog"), page.get_by_test_id("stProgress")
    correct_buttons = page.get_by_role("button", name=t("posts.correct"), exact=True)
    correct_buttons.first.click()
    dialog.get_by_text(t("posts.kind.noise")).click()
    wait_until_rendered(page)
    dialog.get_by_role("button", name=t("posts.save")).click()
    expect(dialog).to_have_count(0)
    expect(progress).to_have_count(1)
    correct_buttons.last.click()
    expect(dialog).to_have_count(1)
    expect(progress).to_have_count(0)
    expect(dialog).to_have_count(1)
