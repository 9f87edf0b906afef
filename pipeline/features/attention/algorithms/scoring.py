"""Points and levels from hourly or daily indicators. A row depends only on itself and on earlier rows."""

from collections.abc import Sequence

import polars as pl

from ...stages.algorithms.volume import DIURNAL_PROFILE
from ..schema import FACTORS, MAX_DECLINE_RATIO, MIN_HIGH_VOLUME_RATIO

#: The minimum score of each level above normal.
LEVEL_THRESHOLDS = (2, 4, 6, 13)
#: Each threshold that an indicator reaches adds one point.
FATALITY_THRESHOLDS = (1, 1, 1, 10, 30)
INJURY_THRESHOLDS = (1, 50)
REQUEST_THRESHOLDS = (1, 5, 10, 20)
NEGATIVE_SHARE_THRESHOLDS = (1 / 3, 1 / 2, 2 / 3)
#: Counts of the public's angry posts in 24 hours, scored if they are `MIN_ANGRY_SHARE` of its posts.
ANGER_THRESHOLDS, MIN_ANGRY_SHARE = (50, 300), 0.3
#: An unanswered concern scores one point for each (post count, age in hours) that it has reached.
CONCERN_THRESHOLDS = ((10, 5), (50, 24))
#: The minimum post count from which a share, a ratio or news coverage is scored.
MIN_POST_COUNT = 30
#: Post counts in 24 hours.
VOLUME_THRESHOLDS = (100, 10_000)
DECLINE_POINTS = 2
#: The minimum level once each of these numbers of people is reported dead or missing, until the event is dormant.
MIN_LEVEL_BY_FATALITIES = {1: 2, 10: 3}
#: With this many dead or missing, the level is red while volume is at least `MIN_HIGH_VOLUME_RATIO` of its maximum.
MIN_RED_FATALITY_COUNT = 30
#: After `DORMANT_DAYS` of decline with unchanged casualty points, the level is at most yellow. For as many
#: days after yellow or higher, it is at least blue.
DORMANT_DAYS, MAX_DORMANT_LEVEL = 7, 2
#: A surge is `SURGE_HOURS` or a day with `MIN_SURGE_RATIO` times the count that the preceding 24 hours predict.
SURGE_HOURS, MIN_SURGE_RATIO = 3, 2.5


def _count_reached(value: pl.Expr, thresholds: Sequence[float]) -> pl.Expr:
    return pl.sum_horizontal((value >= threshold).cast(pl.Int32) for threshold in thresholds)


def _sum_trailing(value: pl.Expr, row_count: int) -> pl.Expr:
    return value.rolling_sum(row_count, min_samples=1)


def _detect_surge(posts: pl.Expr, is_hourly: bool) -> pl.Expr:
    """Return whether the latest posts exceed the rate of the preceding day, adjusted for the hour of day."""
    day_length, surge_length = (24, SURGE_HOURS) if is_hourly else (1, 1)
    profile = dict(enumerate(DIURNAL_PROFILE.tolist() if is_hourly else [1.0] * 24))
    weight = pl.col("time").dt.hour().replace_strict(profile, return_dtype=pl.Float64)
    earlier_rate = (_sum_trailing(posts, day_length) / _sum_trailing(weight, day_length)).shift(surge_length)
    count, expected_count = _sum_trailing(posts, surge_length), earlier_rate * _sum_trailing(weight, surge_length)
    daily_count = _sum_trailing(posts, day_length)
    # The first day's sum is partial, so it is no baseline.
    comparisons = ((count, expected_count), (daily_count, posts.rolling_sum(day_length).shift(day_length)))
    return pl.any_horizontal(
        ((actual >= MIN_POST_COUNT) & (actual >= MIN_SURGE_RATIO * expected)).fill_null(False)
        for actual, expected in comparisons
    )


def score_indicators(indicators: pl.DataFrame, is_hourly: bool) -> pl.DataFrame:
    """Add a column of points per factor, `score`, `level` (an index of `ATTENTION_LEVELS`) and the 24-hour figures.

    `indicators` has one row per hour or day. `posts` (null in a coverage gap), `own`, `own_negative`, `own_angry` and
    `news` count the posts of that row. `dead`, `missing`, `injured`, `critical` and `concern` (points) are the state
    at its end. Counts are summed over 24 hours, a whole diurnal cycle, so that the level does not fall overnight.
    """
    day_length = 24 if is_hourly else 1
    posts = pl.col("posts").fill_null(pl.col("posts").shift(day_length)).forward_fill().fill_null(0)
    daily_posts, daily_own = _sum_trailing(posts, day_length), _sum_trailing(pl.col("own"), day_length)
    peak_ratio, total_own = daily_posts / daily_posts.cum_max(), pl.col("own").cum_sum()
    is_recent_share = daily_own >= MIN_POST_COUNT
    negative_share = (
        pl.when(is_recent_share)
        .then(_sum_trailing(pl.col("own_negative"), day_length) / daily_own)
        .when(total_own >= MIN_POST_COUNT)
        .then(pl.col("own_negative").cum_sum() / total_own)
        .otherwise(0)
    )
    has_surged = _sum_trailing(_detect_surge(posts, is_hourly).cast(pl.Int32), day_length) > 0
    has_faded = (daily_posts.cum_max() >= MIN_POST_COUNT) & (peak_ratio < MAX_DECLINE_RATIO)
    has_declined = has_faded & ~has_surged
    daily_angry, daily_news = (_sum_trailing(pl.col(name), day_length) for name in ("own_angry", "news"))
    is_high_volume = (peak_ratio >= MIN_HIGH_VOLUME_RATIO).fill_null(False) & (daily_posts > 0)
    fatalities = pl.col("dead") + pl.col("missing")
    points = {
        "casualties": pl.max_horizontal(
            _count_reached(fatalities, FATALITY_THRESHOLDS),
            _count_reached(pl.col("injured"), INJURY_THRESHOLDS),
        ),
        "requests": _count_reached(pl.col("critical"), REQUEST_THRESHOLDS),
        "negative": _count_reached(negative_share, NEGATIVE_SHARE_THRESHOLDS),
        "anger": _count_reached(daily_angry, ANGER_THRESHOLDS) * (daily_angry >= MIN_ANGRY_SHARE * daily_own),
        "surge": has_surged,
        "volume": pl.when(is_high_volume).then(_count_reached(daily_posts, VOLUME_THRESHOLDS)).otherwise(0),
        "coverage": daily_news >= MIN_POST_COUNT,
        "decline": -DECLINE_POINTS * has_declined.cast(pl.Int32),
    }
    is_active = (pl.col("decline") == 0) | (pl.col("casualties").diff().fill_null(0) > 0)
    is_dormant = _sum_trailing(is_active.cast(pl.Int32), DORMANT_DAYS * day_length) == 0
    # A decline alone does not return an event to normal.
    is_notable = pl.col("score") - pl.col("decline") >= LEVEL_THRESHOLDS[0]
    level = pl.max_horizontal(
        _count_reached(pl.col("score"), LEVEL_THRESHOLDS),
        is_notable.cast(pl.Int32),
        *((fatalities >= count).cast(pl.Int32) * min_level for count, min_level in MIN_LEVEL_BY_FATALITIES.items()),
        ((fatalities >= MIN_RED_FATALITY_COUNT) & is_high_volume).cast(pl.Int32) * len(LEVEL_THRESHOLDS),
    )
    was_serious = level.rolling_max(DORMANT_DAYS * day_length, min_samples=1) >= MAX_DORMANT_LEVEL
    level = pl.max_horizontal(level, was_serious.cast(pl.Int32))
    return (
        indicators.with_columns(
            **{name: value.cast(pl.Int32) for name, value in points.items()},
            is_recent_share=is_recent_share,
            negative_share=negative_share,
            daily_posts=_sum_trailing(pl.col("posts").fill_null(0), day_length),
            has_faded=has_faded,
        )
        .with_columns(score=pl.sum_horizontal(FACTORS))
        .with_columns(level=pl.when(is_dormant).then(level.clip(0, MAX_DORMANT_LEVEL)).otherwise(level))
    )
