"""The menu, and filters and clicks in the URL."""

from dataclasses import replace
from datetime import datetime, timedelta

import pytest

from pages.components.posts.parameters import decode_conditions
from pages.components.rendering.clicks import ClickGroup
from pages.components.shell.menu import MENU, list_empty_pages
from pages.components.widgets import escape_markdown
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.i18n import t
from pipeline.features.forecast.queries import load_forecast
from pipeline.features.forecast.settings import ForecastSettings
from pipeline.features.registry import run_pipeline
from pipeline.posts.presenters.listing import count_posts
from pipeline.posts.presenters.negative_share import build_negative_share_charts, format_negative_peak
from pipeline.posts.selection import ALL_POSTS, Selection
from tests.support import create_analysed_event, open_page

CLICK_PARAMETER = ClickGroup.from_name("build_marked_overview", None).parameter
START = datetime(2020, 7, 9, tzinfo=CHINA_TIMEZONE)
CLICKED_SELECTION = Selection(START, START + timedelta(days=1), polarities=("negative",))


def assert_post_count(app, event, selection):
    assert not app.error
    assert app.metric[0].value == escape_markdown(f"{count_posts(event.load_results(), selection):,}")


def test_a_click_is_named_yields_to_a_later_filter_and_is_cleared(event):
    app = open_page("overview", event)
    app.query_params[CLICK_PARAMETER] = "block=3&dates=2020-07-09&polarity=negative"
    assert_post_count(app.run().run(), event, CLICKED_SELECTION)
    assert app.button(key=f"chip.{CLICK_PARAMETER}").label == "7月9日 · 负面"
    app.multiselect[1].set_value(["positive"]).run()
    assert_post_count(app, event, replace(CLICKED_SELECTION, polarities=("positive",)))
    app.query_params.update({"emotion": "happy", CLICK_PARAMETER: "block=3&words=雨"})
    app.run().button(key="filter.clear").click().run()
    assert_post_count(app, event, ALL_POSTS)
    assert app.query_params.keys() == {"event", "lang"}


def test_invalid_parameters_are_ignored():
    parameters = {"dates": "x", "period": "2020-07-09", "stage": "-1", "topic": "9" * 30, "place": "0", "kind": "x"}
    assert decode_conditions(parameters) == {}


def test_a_click_narrows_the_period_the_words_and_the_place():
    selection = Selection(START, START + timedelta(hours=5), place="360425", words="水位")
    narrowed = selection.narrow_filters(start=START, end=START + timedelta(days=1), place="360400", words="超警")
    assert narrowed == replace(selection, words="水位 超警")


def test_fixed_warning_lines_apply_under_a_filter(event, workspace):
    event.save_settings(ForecastSettings(fixed_lines=(6, 7, 8, 9)))
    run_pipeline(workspace, event, ["forecast"])
    forecast = load_forecast(event.load_results(), Selection(place="360000"))
    assert forecast.get_status(forecast.issue_times[-1])["line_red"] == 9


@pytest.fixture
def unlocated_event(workspace):
    """Days with 20 of 40, 36 of 40 and 3 of 3 negative posts."""
    rows = [
        f"手机{day}{index}次{'发热太差了很失望' if index < negative_count else '用着很好非常满意'},2024-03-0{day}\n"
        for day, negative_count, post_count in ((1, 20, 40), (2, 36, 40), (3, 3, 3))
        for index in range(post_count)
    ]
    return create_analysed_event(workspace, ("正文,发布时间\n" + "".join(rows)).encode())


def test_a_small_period_is_not_the_peak_and_empty_pages_are_hidden(unlocated_event):
    results = unlocated_event.load_results()
    (chart,) = build_negative_share_charts(results, ALL_POSTS, "day")
    assert chart.series[0].y == [0.5, 0.9, None]
    expected_text = t("overview.negative_peak", when="3月2日", share="90.0%", n=40, negative=36)
    assert format_negative_peak(results, ALL_POSTS, "day") == expected_text
    assert len(MENU) <= 8
    assert list_empty_pages(results) >= {"help", "map", "centres", "spread", "whatif"}
