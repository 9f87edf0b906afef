from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.schema import TIME_DTYPE
from pipeline.posts.coverage import compute_observed_shares, detect_coverage

START = datetime(2021, 7, 19, tzinfo=CHINA_TIMEZONE)
#: Posts in each hour of a day, with very low activity at night.
DIURNAL_PROFILE = np.array([40, 12, 5, 2, 3, 8, 22, 58, 85, *[100] * 6, 75, 62, 60, 60, 55, 52, 65, 78, 83])


def generate_posting_hours(scale, seed=0, daily_volumes=(1, 3, 10, 4, 1)):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(
        np.outer(daily_volumes, DIURNAL_PROFILE).ravel() * scale * rng.lognormal(0, 0.25, 24 * len(daily_volumes))
    )
    return np.sort(np.repeat(np.arange(len(counts)), counts) + rng.random(counts.sum()))


def detect_hourly_coverage(hours, resolution=60, has_clock=True):
    seconds = (hours * 3600 // resolution * resolution + START.timestamp()).astype(np.int64)
    return detect_coverage(pl.Series(seconds * 10**6).cast(TIME_DTYPE), pl.repeat(has_clock, len(hours), eager=True))


def get_gap_hours(detected_coverage):
    return [tuple((edge - START) / timedelta(hours=1) for edge in gap) for gap in detected_coverage.gaps.rows()]


@pytest.mark.parametrize("scale", [0.002, 0.02, 0.2, 5])
@pytest.mark.parametrize("resolution", [1, 60, 3600])
def test_nights_and_sparse_data_are_not_gaps(scale, resolution):
    assert not any(
        detect_hourly_coverage(generate_posting_hours(scale, seed), resolution).gaps.height for seed in range(10)
    )


@pytest.mark.parametrize(("scale", "start"), [(0.05, 58), (1, 58), (1, 48), (1, 20), (5, 30)])
def test_six_missing_hours_are_one_gap(scale, start):
    hours = generate_posting_hours(scale)
    assert get_gap_hours(detect_hourly_coverage(hours[(hours < start) | (hours >= start + 6)])) == [(start, start + 6)]


def test_isolated_posts_do_not_mask_a_gap():
    hours = generate_posting_hours(1)
    assert get_gap_hours(detect_hourly_coverage(np.sort([*hours[(hours < 58) | (hours >= 64)], 59.5, 62.2]))) == [
        (58, 64)
    ]


def test_partial_hour_gap_and_incomplete_last_hour_are_detected():
    hours = generate_posting_hours(1)
    detected_coverage = detect_hourly_coverage(hours[~((hours > 60.5) & (hours < 61)) & (hours < 82.25)])
    assert get_gap_hours(detected_coverage) == [(60.5, 61)]
    assert detected_coverage.last_hour_cut
    starts = pl.Series([START + timedelta(hours=hour) for hour in (59, 60, 82, 83)]).cast(TIME_DTYPE)
    assert compute_observed_shares(
        starts, timedelta(hours=1), detected_coverage.gaps, detected_coverage.until.isoformat()
    ).tolist() == [1, 0.5, 0.25, 0]
    assert not detect_hourly_coverage(hours[hours < 82]).last_hour_cut


def test_date_only_gaps_are_whole_days():
    hours = generate_posting_hours(0.1)
    assert get_gap_hours(detect_hourly_coverage(hours, 86_400, has_clock=False)) == []
    assert get_gap_hours(detect_hourly_coverage(hours[hours // 24 != 2], 86_400, has_clock=False)) == [(48, 72)]
    assert detect_hourly_coverage(hours[:1]).gaps.is_empty()
