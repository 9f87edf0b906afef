from datetime import datetime, timedelta

import polars as pl
import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.features.attention.algorithms.scoring import score_indicators
from pipeline.features.attention.presenter import format_attention
from pipeline.features.attention.queries import get_attention_level, load_attention
from pipeline.features.attention.schema import ATTENTION_LEVELS
from pipeline.features.attention.settings import AttentionOverride
from pipeline.features.help.queries import load_requests
from pipeline.features.help.statuses import set_status
from pipeline.features.stages.algorithms.volume import DIURNAL_PROFILE
from pipeline.posts.periods import get_stage_periods
from scripts.replay_attention import count_overnight_falls

START = datetime(2024, 5, 1, tzinfo=CHINA_TIMEZONE)


def score_days(daily_scales, negative_share=0.0, gap_hours=(), **states):
    """Score an event whose hourly post count is the diurnal profile times each day's scale."""
    posts = [round(scale * weight) for scale in daily_scales for weight in DIURNAL_PROFILE]
    columns = {
        "time": [START + timedelta(hours=hour) for hour in range(len(posts))],
        "posts": [None if hour in gap_hours else count for hour, count in enumerate(posts)],
        "own": posts,
        "own_negative": [round(negative_share * count) for count in posts],
    }
    defaults = dict.fromkeys(("own_angry", "news", "dead", "missing", "injured", "critical", "concern"), 0)
    indicators = pl.DataFrame(columns).with_columns(**(defaults | states))
    return score_indicators(indicators.with_columns(pl.col("time").dt.convert_time_zone("Asia/Shanghai")), True)


def test_the_diurnal_cycle_alone_is_no_surge():
    history = score_days([1, 1, 1])
    assert history["surge"].sum() == 0 and history["level"].max() == 0


def test_level_rises_with_each_outbreak_and_does_not_fall_overnight():
    history = score_days([0.05, 0.05, 3, 2, 0.2, 0.2, 4, 2], negative_share=0.55)
    daily_maxima = history.group_by(pl.col("time").dt.day(), maintain_order=True).agg(pl.max("level"))["level"]
    assert daily_maxima[2] > history["level"][47] and daily_maxima[6] > history["level"][143]
    evening_count, fall_count = count_overnight_falls(history)
    assert evening_count >= 5 and fall_count == 0


def test_later_posts_do_not_change_an_earlier_level():
    assert score_days([0.1, 2], 0.4).equals(score_days([0.1, 2, 50], 0.4).head(48))


def test_a_coverage_gap_is_not_a_decline():
    assert score_days([1, 1, 1], gap_hours=range(30, 54))["decline"].sum() == 0


@pytest.mark.parametrize(
    ("states", "expected_level"),
    [
        ({"injured": 3}, "blue"),
        ({"dead": 1}, "yellow"),
        ({"dead": 3, "missing": 2, "critical": 23, "concern": 2}, "orange"),
        ({"dead": 30, "critical": 23, "concern": 2, "news": 5}, "red"),
    ],
)
def test_harm_and_demand_raise_the_level(states, expected_level):
    assert ATTENTION_LEVELS[score_days([1, 1], **states)["level"][-1]] == expected_level


def test_a_dormant_event_is_at_most_yellow():
    history = score_days([1] + [0] * 9, dead=300, critical=20, concern=2, news=5)
    assert [ATTENTION_LEVELS[history["level"][hour]] for hour in (23, 72, -1)] == ["red", "orange", "yellow"]


def test_handed_over_requests_are_not_open(event):
    requests = load_requests(event.load_results()).filter(level="critical")
    assert load_attention(event.load_results()).latest.critical_count == len(requests) > 0
    for key, variant_keys in requests.select("key", "variant_keys").rows():
        set_status(event, key, variant_keys, "handed_over")
    attention = load_attention(event.load_results())
    assert attention.latest.critical_count == 0 and "求助" not in format_attention(event.load_results(), attention)


def test_override_replaces_only_the_current_level(event):
    computed_level = get_attention_level(event.load_results())
    assert computed_level != "normal"
    event.save_settings(AttentionOverride("normal", "现场已处置完毕。"))
    results = event.load_results()
    attention = load_attention(results)
    assert (get_attention_level(results), attention.computed_level) == ("normal", computed_level)
    assert format_attention(results, attention).startswith("常态（分析人员核定）：现场已处置完毕。系统测算为")
    assert not load_attention(results, get_stage_periods(results)[2]).is_overridden


def test_a_decline_leaves_a_fatal_event_at_yellow_or_above():
    history = score_days([1, 0, 0, 0], dead=5)
    assert history["decline"][-1] < 0 and ATTENTION_LEVELS[history["level"][-1]] == "yellow"


def test_widespread_anger_raises_a_crisis_without_casualties_to_orange():
    levels = [
        ATTENTION_LEVELS[score_days([1, 1], 0.55, concern=1, own_angry=angry)["level"][-1]]
        for angry in (0, pl.col("own_negative"))
    ]
    assert levels == ["yellow", "orange"]


def test_a_serious_event_stays_blue_for_a_week():
    history = score_days([1] + [0] * 10, 0.4, news=pl.col("own"), concern=(pl.col("own") > 0).cast(pl.Int32))
    assert [ATTENTION_LEVELS[history["level"][hour]] for hour in (23, 120, -1)] == ["yellow", "blue", "normal"]
