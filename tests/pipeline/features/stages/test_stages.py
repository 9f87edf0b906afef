from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError, UserError
from pipeline.core.schema import TIME_DTYPE, TIMEZONE_NAME
from pipeline.features.stages.algorithms.methods import find_stages
from pipeline.features.stages.algorithms.volume import ImportCoverage
from pipeline.features.stages.manual_stages import parse_manual_stages, validate_manual_stages
from pipeline.features.stages.presenter import format_stage_period
from pipeline.features.stages.search_index import parse_index_series
from pipeline.posts.settings import StageDefinition, StageSettings

START = datetime(2022, 6, 1)
DIURNAL_PROFILE = np.array([5, 3, 2, 1, 1, 2, 4, 7, 9, 10, 10, 10, 10, 9, 8, 8, 9, 9, 10, 10, 11, 11, 10, 8])
ONE_WAVE = [2, 2, 2, 2, 60, 100, 90, 60, 62, 58, 25, 20, 15, *[3] * 12]


def make_times(hours):
    return (START + pl.Series(np.array(hours, float) * 3600e6).cast(pl.Duration("us"))).dt.replace_time_zone(
        TIMEZONE_NAME
    )


def generate_posts(daily_volumes, scale=20, seed=0):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(scale * np.outer(daily_volumes, DIURNAL_PROFILE / DIURNAL_PROFILE.sum()).ravel())
    hours = np.repeat(np.arange(len(counts)), counts)
    return pl.DataFrame({"time": make_times(np.sort(hours + rng.random(len(hours)))), "counted": True})


def detect_stage_starts(posts, gap=(), hotspots=None, has_clock=True, **settings):
    gaps = pl.DataFrame({"start": make_times(gap[:1]), "end": make_times(gap[1:])}).cast(TIME_DTYPE)
    for start, end in gaps.rows():
        posts = posts.filter(~pl.col("time").is_between(start, end))
    coverage = ImportCoverage(gaps, posts["time"][-1].isoformat() if has_clock else None, has_clock)
    stages = find_stages(posts, coverage, StageSettings(**settings), hotspots)
    assert stages["posts"].sum() == posts.height
    assert stages["start"][1:].equals(stages["end"][:-1])
    return [
        (phase, (start.replace(tzinfo=None) - START) / timedelta(days=1))
        for phase, start in stages["phase", "start"].rows()
    ]


@pytest.mark.parametrize("scale", [5, 1000])
def test_one_wave_goes_through_the_life_cycle_at_any_size(scale):
    expected = [("latent", 0), ("outbreak", 4), ("spread", 7), ("decline", 10), ("stable", 13)]
    assert detect_stage_starts(generate_posts(ONE_WAVE, scale)) == expected


def test_resurgence_requires_a_prominent_peak():
    assert ("resurgence", 9) in detect_stage_starts(generate_posts([2, 2, 90, 100, 30, 15, 10, 8, 8, 50, 55, 12, 8]))
    assert detect_stage_starts(generate_posts([2, 6, 2, 2, 90, 100, 30, 15]))[:2] == [("latent", 0), ("outbreak", 4)]


@pytest.mark.parametrize("days", [1, 2, 12])
@pytest.mark.parametrize("seed", range(3))
def test_diurnal_variation_gives_a_single_stage(days, seed):
    assert detect_stage_starts(generate_posts([100] * days, seed=seed)) == [("stable", 0)]


def test_a_short_event_is_divided_by_hours():
    posts = generate_posts([100, 100]).filter(
        (pl.col("time") >= make_times([14])[0]) | (pl.int_range(pl.len()) % 10 == 0)
    )
    assert detect_stage_starts(posts) == [("latent", 0), ("outbreak", 14 / 24)]


def test_incomplete_last_day_is_not_a_decline():
    posts = generate_posts([5, 5, 5, 100, 100, 100]).filter(pl.col("time") < make_times([5 * 24 + 9])[0])
    assert detect_stage_starts(posts) == [("latent", 0), ("outbreak", 3)]


@pytest.mark.parametrize(("days", "gap"), [(2, (10, 16)), (8, (80, 86)), (8, (72, 120))])
def test_coverage_gap_is_not_a_decline(days, gap):
    assert detect_stage_starts(generate_posts([100] * days), gap) == [("stable", 0)]


def test_no_stage_starts_in_a_gap_even_when_the_change_is_there():
    gap = (4 * 24 - 3, 4 * 24 + 3)
    starts = [24 * start for _, start in detect_stage_starts(generate_posts(ONE_WAVE), gap)]
    assert len(starts) == 5
    assert not any(gap[0] <= start <= gap[1] for start in starts)


def test_dates_without_clock_times_are_divided_by_day():
    posts = generate_posts([5, 100]).with_columns(pl.col("time").dt.truncate("1d") + timedelta(hours=12))
    assert detect_stage_starts(posts, has_clock=False) == [("latent", 0), ("outbreak", 1)]


def test_one_post_is_one_stage():
    assert len(detect_stage_starts(generate_posts([100]).head(1))) == 1


def test_weeks_count_from_the_outbreak_or_the_given_day():
    posts = generate_posts([*ONE_WAVE, 3, 3])
    assert detect_stage_starts(posts, method="weeks") == [
        ("latent", 0),
        ("outbreak", 4),
        ("spread", 11),
        ("stable", 25),
    ]
    assert detect_stage_starts(posts, method="weeks", onset=date(2022, 5, 20)) == [("spread", 0), ("stable", 9)]


def test_stages_follow_the_number_of_centres():
    centre_counts = [0, 0, 6, 7, 6, 0, 0, 0, 9, 9]
    days = [START.date() + timedelta(days=day) for day, count in enumerate(centre_counts) for _ in range(count)]
    posts, hotspots = generate_posts([10] * 10), pl.DataFrame({"date": days, "level": 95})
    expected = [("latent", 0), ("outbreak", 2), ("decline", 5), ("resurgence", 8)]
    assert detect_stage_starts(posts, hotspots=hotspots, method="centres") == expected
    with pytest.raises(InsufficientDataError):
        detect_stage_starts(posts, hotspots=hotspots.with_columns(level=0), method="centres")


def test_stages_follow_an_uploaded_index():
    table = pl.DataFrame(
        {
            "关键词": "暴雨",
            "日期": [f"2022-06-0{day}" for day in range(1, 8)],
            "PC": ["1"] * 7,
            "整体": ["200", "210", "190", "9,000", "1.1万", "2500", "1500"],
        }
    )
    series = parse_index_series(table, "index.csv", 2022)
    assert list(series) == ["整体", "PC"]
    posts = generate_posts([10] * 7)
    assert detect_stage_starts(posts, method="index", index=series["整体"]) == [
        ("latent", 0),
        ("outbreak", 3),
        ("decline", 5),
    ]
    with pytest.raises(InsufficientDataError, match="2019"):
        detect_stage_starts(posts, method="index", index=((date(2019, 1, 1), 5.0),))
    with pytest.raises(UserError, match=r"index\.csv"):
        parse_index_series(table.select("关键词", "日期"), "index.csv", 2022)


def test_manual_stages_cover_all_posts_and_reject_an_empty_stage():
    posts = generate_posts([10] * 5)
    stages = (
        StageDefinition(datetime(2022, 6, 3, 12), "decline", "通报后"),
        StageDefinition(datetime(2022, 6, 2), "outbreak"),
    )
    assert detect_stage_starts(posts, method="manual", by_hand=stages) == [("outbreak", 0), ("decline", 2.5)]
    with pytest.raises(UserError, match="2022-07-01"):
        validate_manual_stages((*stages, StageDefinition(datetime(2022, 7, 1), "stable")), *posts["time"][[0, -1]])


def test_incomplete_manual_stage_is_rejected_and_blank_row_is_skipped():
    rows = [(START, "outbreak", " 首发 "), (None, None, None)]
    assert parse_manual_stages(rows) == (StageDefinition(START, "outbreak", "首发"),)
    with pytest.raises(UserError, match="第3行"):
        parse_manual_stages([*rows, (START + timedelta(days=1), None, None)])


def test_stage_period_shows_minutes():
    assert "09:30" in format_stage_period(datetime(2022, 6, 1, 9, 30), datetime(2022, 6, 2))


def test_export_that_begins_during_a_wave_has_no_latent_stage():
    starts = detect_stage_starts(generate_posts([55, 50, 70, 100, 35, 15, 7, 5, *[1] * 30, 12, 4, 1]))
    assert starts[0] == ("outbreak", 0)
    assert [start for start in starts if start[0] == "resurgence"] == [("resurgence", 38)]


def test_fluctuation_in_the_tail_is_not_a_wave():
    starts = detect_stage_starts(generate_posts([2, 90, 100, 30, 10, 4, 4, 4, 4, 10, 10, 10, 4, 4], 200))
    assert "resurgence" not in dict(starts)


def test_long_event_has_at_most_nine_stages_and_retains_its_latest_wave():
    wave = [100, 60, 58, 62, 20, 10, *[2] * 12]
    starts = detect_stage_starts(generate_posts([2, 2, *wave * 7, 40, 40]))
    assert len(starts) <= 9
    assert starts[-1] == ("resurgence", 2 + 7 * len(wave))
