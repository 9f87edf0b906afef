from datetime import datetime, timedelta

import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.features.response.presenter import build_response_section
from pipeline.features.response.queries import compute_response_delays
from pipeline.features.response.settings import Response, ResponseTimeline
from pipeline.posts.event_course import EventCourse, compute_event_course, find_onset
from pipeline.posts.periods import Period, compare_rates, compute_period_statistics, get_event_period, get_stage_periods
from pipeline.rendering.blocks import Chart, MetricGroup, Table
from pipeline.reporting import slides as story
from pipeline.reporting.changes import build_changes_section, compute_share_changes, select_comparison_periods
from pipeline.reporting.event_comparison import build_event_comparison_section, build_event_profile
from tests.support import create_analysed_event

START = datetime(2021, 7, 20, tzinfo=CHINA_TIMEZONE)
HOUR = timedelta(hours=1)


def find_block(section, block_type):
    return next(block for block in section.blocks if isinstance(block, block_type))


@pytest.fixture
def sentiment_shift_event(workspace):
    """Two angry posts an hour for two days, then six thankful ones an hour for two more."""
    negative_text, positive_text = "太气人了，排水这么差，真是愤怒", "太感动了，谢谢你们，真的很开心"
    rows = [
        f"{positive_text if hour >= 48 else negative_text}{hour}号{n}栋,"
        f"{START + hour * HOUR + n * HOUR / count:%Y-%m-%d %H:%M}\n"
        for hour in range(96)
        for count in [6 if hour >= 48 else 2]
        for n in range(count)
    ]
    return create_analysed_event(workspace, ("正文,发布时间\n" + "".join(rows)).encode(), targets=["posts"])


def test_onset_is_the_first_hour_with_a_quarter_of_the_first_wave():
    hours = pl.DataFrame({"time": [START + n * HOUR for n in range(7)], "posts": [1, 2, 12, 40, None, 5, 400]})
    times = hours["time"]
    assert find_onset(hours, (times[0], times[5])) == START + 2 * HOUR
    assert find_onset(hours) == START + 6 * HOUR


def test_peak_and_half_life():
    assert compute_event_course(pl.Series([10] * 23 + [34] + [0] * 30)) == EventCourse(23, 34, 264, 14)
    assert compute_event_course(pl.Series([10] * 60)).half_life is None


def test_a_gap_is_not_a_decline():
    assert compute_event_course(pl.Series([10] * 24 + [None] * 20 + [10] * 24)).half_life is None


def test_change_within_confidence_interval_is_not_significant():
    table = compute_share_changes({1: 10, 2: 10, 3: 50}, {1: 14, 2: 40, 3: 10, 4: 20}, 100, 100)
    assert table.select("key", "moved").rows() == [(2, 1), (4, 1), (1, 0), (3, -1)]
    rate = {posts: {"posts": posts, "hours": 10, "rate": posts / 10} for posts in (3, 100, 120, 200)}
    assert [compare_rates(rate[100], rate[n]) for n in (120, 200, 3)] == [0, 1, -1]
    assert compare_rates(rate[3], rate[3]) is None


def test_any_response_type_counts_as_first_response():
    responses = [Response(START + 30 * HOUR, "press"), Response(START + 4 * HOUR, "answer")]
    assert compute_response_delays(responses, START) == {"first": 4, "press": 30, "answer": 4}
    assert compute_response_delays([], START)["first"] is None


def test_response_section_reports_deadlines_and_before_after_statistics(sentiment_shift_event):
    responses = (Response(START + 48 * HOUR, "answer", "通报"), Response(START + 500 * HOUR, "press"))
    sentiment_shift_event.save_settings(ResponseTimeline(START + 18 * HOUR, responses))
    section = build_response_section(sentiment_shift_event.load_results())
    assert [metric.note for metric in find_block(section, MetricGroup).items] == [
        "超出时限25.0小时",
        "超出时限458.0小时",
        "在时限内",
    ]
    first_row, out_of_range_row = find_block(section, Table).rows.rows()
    assert first_row[2:] == (30, 24, "2.0→6.0（上升）", "100.0%→0.0%（下降）")
    assert out_of_range_row[3:] == (0, "—→—（样本不足）", "—→—（样本不足）")
    assert "不能证明" in find_block(section, Table).note


def test_changes_section_compares_periods_around_cutoff(sentiment_shift_event):
    results = sentiment_shift_event.load_results()
    lead = build_changes_section(results, since=START + 48 * HOUR).blocks[0].text
    assert "288条" in lead and "增至3.0倍" in lead and "由100.0%降至0.0%" in lead
    before, current = select_comparison_periods(results, since=START + 84 * HOUR)
    assert (before.start, before.end) == (current.start - 24 * HOUR, current.end - 24 * HOUR)
    assert "基本持平" in build_changes_section(results).blocks[0].text
    assert compute_period_statistics(results, Period(START, START + 10 * HOUR))["rate"] == 2
    with pytest.raises(InsufficientDataError):
        build_changes_section(results, since=get_event_period(results).end)


def test_events_are_aligned_on_their_onsets(event, sentiment_shift_event):
    profiles = [build_event_profile(event.load_results()), build_event_profile(sentiment_shift_event.load_results())]
    assert f"{profiles[0].onset:%m-%d}" == "07-07"
    section = build_event_comparison_section(profiles)
    assert all(0 in series.x and max(filter(None, series.y)) == 1 for series in find_block(section, Chart).series)
    assert find_block(section, Table).rows["最热24小时"][1] == 144


def test_slide_frames_cover_their_stage(event):
    results = event.load_results()
    stages, slides = (
        get_stage_periods(results),
        [story.build_slide(results, n) for n in range(story.count_slides(results))],
    )
    stage_slides = [slide for slide in slides if slide.stage]
    assert len(stage_slides) > 1
    for slide in stage_slides:
        period = stages[slide.stage]
        assert slide.title == period.name
        assert sum((frame.length for frame in slide.frames), timedelta()) == period.length
