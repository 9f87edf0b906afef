"""Status actions on the help list, across pages of the list and browser tabs."""

import pytest
from playwright.sync_api import expect

from benchmarks.browser import launch_chromium, run_server, wait_until_rendered
from pipeline.core.i18n import t
from tests.pipeline.features.help.support import TRAPPED, VILLAGES, create_event, list_statuses

pytestmark = pytest.mark.browser


def test_dismissing_the_last_page_in_two_tabs_closes_one_request(workspace):
    texts = [TRAPPED.replace("荷塘村", village) for village in VILLAGES]
    event = create_event(workspace, [*texts, f"求助！鄱阳县{VILLAGES[-1]}我家三口人被困，急需救援"])
    with run_server(workspace.root) as (url, _), launch_chromium() as browser:
        tabs = [browser.new_page(viewport={"width": 1440, "height": 1600}) for _ in range(2)]
        buttons = [tab.get_by_role("button", name=t("voices.help.action.dismissed")) for tab in tabs]
        for tab, button in zip(tabs, buttons, strict=True):
            tab.goto(f"{url}/help?event={event.id}")
            expect(button).to_have_count(8)
            wait_until_rendered(tab)
            tab.get_by_test_id("stPaginationNext").click()
            expect(button).to_have_count(1)
            wait_until_rendered(tab)
        for button in buttons:
            button.click()
            expect(button).to_be_disabled()
            assert list_statuses(event) == ["open"] * 8 + ["dismissed", "open"]
        tabs[1].get_by_role("button", name=t("voices.help.action.open")).click()
        expect(buttons[1]).to_be_enabled()
        assert list_statuses(event) == ["open"] * 10
