from datetime import date, datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from pipeline.core.errors import UserError
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.schema import TIME_DTYPE
from pipeline.features import registry
from pipeline.features.stages.algorithms.methods import find_stages
from pipeline.features.stages.algorithms.volume import DIURNAL_PROFILE, ImportCoverage
from pipeline.posts.importing.presenter import format_coverage_warnings
from pipeline.posts.periods import get_event_period
from pipeline.posts.settings import StageSettings
from pipeline.posts.window.onset import find_onset_index
from pipeline.posts.window.queries import validate_window_settings
from pipeline.posts.window.settings import WindowSettings
from pipeline.posts.window.steps import build_window_output
from pipeline.reporting.methods import format_data_note
from tests.support import create_analysed_event, open_page

START = datetime(2022, 6, 1, tzinfo=CHINA_TIMEZONE)
CASE_PATH = Path(__file__).parent / "cases" / "one-old-post.csv"
EVENT_VOLUMES = dict(enumerate([5, 400, 900, 500, 200, 60, 20]))


def generate_posts(volume_by_day, has_clock=True, seed=0):
    rng = np.random.default_rng(seed)
    days = np.repeat(list(volume_by_day), list(volume_by_day.values()))
    hours = rng.choice(24, len(days), p=DIURNAL_PROFILE / DIURNAL_PROFILE.sum()) + rng.random(len(days))
    seconds = np.sort(START.timestamp() + 3600 * (24 * days + (hours if has_clock else 12))).astype(np.int64)
    return pl.DataFrame({"time": pl.Series(seconds * 10**6).cast(TIME_DTYPE), "has_clock": has_clock, "counted": True})


def count_outside_posts(volume_by_day, **bounds):
    output = build_window_output(generate_posts(volume_by_day), WindowSettings(**bounds))
    counts = output.metadata["posts_before"], output.metadata["posts_after"]
    assert sum(counts) == (~output.tables["window"]["in_window"]).sum()
    return counts


@pytest.mark.parametrize(
    ("outliers", "expected_counts"),
    [
        ({-900: 1}, (1, 0)),
        ({-4500: 3, 28_000: 2}, (3, 2)),
        ({-19_000: 600}, (600, 0)),
        ({-20: 1, 40: 1}, (1, 1)),
        (dict.fromkeys(range(-700, -20, 10), 1), (68, 0)),
    ],
)
def test_outlying_dates_are_outside_the_window(outliers, expected_counts):
    assert count_outside_posts(EVENT_VOLUMES | outliers) == expected_counts


@pytest.mark.parametrize(
    "volume_by_day",
    [
        {0: 1},
        dict.fromkeys(range(0, 300, 9), 1),
        {0: 20_000} | dict.fromkeys(range(1, 60), 1),
        EVENT_VOLUMES | {-2: 1, 120: 200, 121: 60},
        EVENT_VOLUMES | {18: 30},
    ],
)
def test_sparse_events_long_tails_and_later_waves_are_inside_the_window(volume_by_day):
    assert count_outside_posts(volume_by_day) == (0, 0)


def test_manual_bounds_override_detected_bounds():
    volumes = EVENT_VOLUMES | {-900: 1}
    assert count_outside_posts(volumes, first_day=date(2019, 1, 1)) == (0, 0)
    assert count_outside_posts(volumes, first_day=date(2022, 6, 2), last_day=date(2022, 6, 5)) == (6, 80)
    assert count_outside_posts(volumes, last_day=date(2020, 1, 1)) == (0, 2085)
    assert count_outside_posts(volumes, first_day=date(2030, 1, 1)) == (1, 0)


def detect_phases(volumes, has_clock=True):
    posts = generate_posts(dict(enumerate(volumes)), has_clock)
    output = build_window_output(posts, WindowSettings())
    coverage = ImportCoverage(output.tables["gaps"], output.metadata["covered_until"], has_clock)
    runs = [((start - START).days, (end - START).days) for start, end, _ in output.tables["under_collected"].rows()]
    return runs, find_stages(posts, coverage, StageSettings())["phase"].to_list()


@pytest.mark.parametrize(
    ("volumes", "has_clock", "expected_runs"),
    [
        ([20, 20, 1000, 900, 80, 700, 400, 150, 60], True, [(4, 5)]),
        ([20, 20, 1000, 900, 80, 700, 400, 150, 60], False, [(4, 5)]),
        ([20, 20, 1000, 900, 260, 700, 400, 150, 60], True, [(4, 5)]),
        ([20, 20, 1000, 900, 90, 70, 600, 150, 60], True, [(4, 6)]),
    ],
)
def test_under_collected_days_cause_no_resurgence(volumes, has_clock, expected_runs):
    runs, phases = detect_phases(volumes, has_clock)
    assert runs == expected_runs
    assert "resurgence" not in phases


def test_gradual_decline_before_a_second_wave_is_not_under_collection():
    hours = np.arange(24 * 7)
    rates = sum(np.where(hours >= onset, 200 * np.exp((onset - hours) / 14), 0) for onset in (10, 24 * 3 + 14))
    counts = np.random.default_rng(0).poisson((rates + 1) * np.resize(DIURNAL_PROFILE / 50, len(hours)))
    times = pl.Series((int(START.timestamp()) + 3600 * np.repeat(hours, counts)) * 10**6).cast(TIME_DTYPE)
    output = build_window_output(pl.DataFrame({"time": times, "has_clock": True}), WindowSettings())
    assert output.tables["under_collected"].is_empty()


def test_outlying_posts_change_no_result(workspace):
    header, old_row, *rows = CASE_PATH.read_text("utf-8-sig").splitlines()
    future_row = old_row.replace("2019", "2099").replace("置顶", "预告")
    expected, actual = (
        create_analysed_event(workspace, "\n".join([header, *lines]).encode()).load_results()
        for lines in (rows, [old_row, *rows, future_row])
    )
    for step, table in (("stages", "stages"), ("forecast", "status"), ("hotspots", "hotspots")):
        assert actual[step].read_table(table).equals(expected[step].read_table(table))
    assert not actual.published.failures
    assert get_event_period(actual) == get_event_period(expected)
    outside_posts = actual["posts"].read_table("posts").filter(exclusion_reason="outside_window")
    assert outside_posts.select(pl.col("time").dt.year(), "counted", "stage").rows() == [
        (2019, False, None),
        (2099, False, None),
    ]
    assert "另有2条微博不在事件时段" in format_coverage_warnings(actual)[0]
    assert "2099" not in format_data_note(actual)
    assert actual["window"].metadata["start"] == "2021-07-20T00:00:00+08:00"


def test_analyst_moves_the_window_on_the_stages_page(workspace):
    event = create_analysed_event(workspace, CASE_PATH.read_bytes())
    with pytest.raises(UserError, match="2019-02-11"):
        validate_window_settings(event.load_results(), WindowSettings(date(2020, 1, 1), date(2020, 2, 1)))
    app = open_page("stages", event)
    assert any("此前有1条" in text.value for text in app.text)
    app.date_input[-2].set_value(date(2021, 7, 22))
    app.date_input[-1].set_value(date(2021, 7, 21))
    app.button(key="window.apply").click().run()
    assert "晚于" in app.error[0].value
    app.date_input[-1].set_value(date(2021, 7, 22))
    app.button(key="window.apply").click().run()
    assert event.load_settings(WindowSettings) == WindowSettings(date(2021, 7, 22), date(2021, 7, 22))
    stages = registry.run_pipeline(workspace, event)["stages"].read_table("stages")
    assert stages["start"][0].date() == (stages["end"][-1] - timedelta(seconds=1)).date() == date(2021, 7, 22)


def test_isolated_early_posts_do_not_start_a_busy_event():
    assert count_outside_posts({-7: 1, -3: 1, **EVENT_VOLUMES, **dict.fromkeys(range(7, 25), 10)}) == (2, 0)


@pytest.mark.parametrize(("later_off_topic_count", "expected_wave_count"), [(8, 2), (80, 1)])
def test_a_later_rise_of_mostly_passing_mentions_is_no_wave(later_off_topic_count, expected_wave_count):
    later_days = range(14, 18)
    posts = generate_posts({**EVENT_VOLUMES, **dict.fromkeys(range(7, 14), 4), **dict.fromkeys(later_days, 150)})
    off_topic_posts = generate_posts({1: 40, 2: 80, 3: 50, **dict.fromkeys(later_days, later_off_topic_count)})
    gaps = pl.DataFrame(schema={"start": TIME_DTYPE, "end": TIME_DTYPE})
    stages = find_stages(posts, ImportCoverage(gaps, None, True), StageSettings(), None, off_topic_posts["time"])
    assert stages["wave"].max() == expected_wave_count
    assert stages["posts"].sum() == posts.height


BACKGROUND_TEXTS = ["足弓塌陷走路很疼", "第一次开高速顺利到家", "邻市路面塌陷无人受伤", "高速服务区的粽子不错"]
EVENT_TEXT = "青岭高速路面塌陷，救援正在进行"


@pytest.mark.parametrize(
    ("leading_texts", "event_text", "first_day", "expected_count"),
    [
        (BACKGROUND_TEXTS, EVENT_TEXT, None, 4),
        (BACKGROUND_TEXTS, EVENT_TEXT, START.date(), 0),
        ([*BACKGROUND_TEXTS, "青岭高速好像塌陷了"], EVENT_TEXT, None, 0),
        (["高速上的路面裂了一条缝"], EVENT_TEXT, None, 0),
        (BACKGROUND_TEXTS * 5, EVENT_TEXT, None, 0),
        (BACKGROUND_TEXTS, "太吓人了", None, 0),
    ],
    ids=["background", "manual", "first report", "precursor", "large day", "comments"],
)
def test_a_leading_day_is_outside_the_window_only_if_it_lacks_the_event(
    leading_texts, event_text, first_day, expected_count
):
    posts = generate_posts({0: len(leading_texts), 1: 200, 2: 100})
    texts = pl.Series(leading_texts + [event_text] * 300)
    output = build_window_output(posts, WindowSettings(first_day=first_day), lambda rows: texts.gather(list(rows)))
    assert output.metadata["posts_before"] == expected_count


@pytest.mark.parametrize(("event_text", "expected_index"), [(EVENT_TEXT, 12), ("太吓人了", 0)])
def test_the_onset_is_the_first_run_of_posts_with_the_signature_words(event_text, expected_index):
    texts = pl.Series(BACKGROUND_TEXTS[:2] * 6 + [event_text] * 300)
    assert find_onset_index(texts.head(50), texts) == expected_index
