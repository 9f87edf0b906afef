"""Detection of the run of days that an event occupies, which excludes outlying dates."""

from datetime import date

import numpy as np
import polars as pl

from ...core.schema import POST_DATE

#: A day costs this many posts, times the square root of the typical daily count.
DAY_COST_FACTOR = 0.02
#: In a run of more than `LONG_SILENCE_DAYS` empty days, a day costs at least this share of the typical daily count.
LONG_SILENCE_DAYS, LONG_SILENCE_COST_SHARE = 30, 0.002
#: The window never spans a longer run of empty days.
MAX_SILENCE_DAYS = 366
#: The window extends over days with any posts, across this many empty days or this share of its length at a time.
MAX_EXTENSION_SILENCE_DAYS, MAX_EXTENSION_SILENCE_SHARE = 2, 0.15
#: The limit of that extension before the event. There is none after it, since the latest posts show its current state.
MAX_LEAD_DAYS = 14
#: An event of `MIN_BUSY_DAY_COUNT` posts a day does not start with a day of at most `MAX_ISOLATED_POST_COUNT` posts
#: that is followed by at least `MIN_ISOLATION_DAYS` empty days.
MIN_BUSY_DAY_COUNT, MAX_ISOLATED_POST_COUNT, MIN_ISOLATION_DAYS = 100, 2, 2


def count_posts_by_day(times: pl.Series) -> pl.DataFrame:
    """Return `date` and `posts` for each day that occurs in sorted `times`."""
    runs = times.to_frame("time").select(POST_DATE.rle()).to_series().struct.unnest()
    return runs.select(date="value", posts=pl.col("len").cast(pl.Int64))


def detect_window(daily_counts: pl.DataFrame) -> tuple[date, date]:
    """Return the first and last day of the event, from the output of `count_posts_by_day`.

    The window is the maximum subarray of daily posts minus a cost per day, extended over adjacent days with posts.
    """
    days, counts = daily_counts["date"].to_physical().to_numpy(), daily_counts["posts"].to_numpy()
    sorted_counts = np.sort(counts)
    typical_count = sorted_counts[np.searchsorted(sorted_counts.cumsum(), counts.sum() / 2)]
    day_cost, silences = DAY_COST_FACTOR * np.sqrt(typical_count), np.diff(days) - 1
    long_silence_cost = max(day_cost, LONG_SILENCE_COST_SHARE * typical_count)
    link_costs = day_cost + silences * np.where(silences > LONG_SILENCE_DAYS, long_silence_cost, day_cost)
    link_costs[silences > MAX_SILENCE_DAYS] = counts.sum()
    end_scores = counts.cumsum() - np.concatenate([[0], link_costs.cumsum()])
    start_scores = end_scores - counts
    last_index = int((end_scores - np.minimum.accumulate(start_scores)).argmax())
    first_index = int(start_scores[: last_index + 1].argmin())

    earliest_day = days[first_index] - MAX_LEAD_DAYS
    core_length = days[last_index] - days[first_index]
    is_linked = silences <= np.clip(
        MAX_EXTENSION_SILENCE_SHARE * core_length, MAX_EXTENSION_SILENCE_DAYS, LONG_SILENCE_DAYS
    )
    while first_index and is_linked[first_index - 1] and days[first_index - 1] >= earliest_day:
        first_index -= 1
    is_isolated = (counts[:-1] <= MAX_ISOLATED_POST_COUNT) & (silences >= MIN_ISOLATION_DAYS)
    while typical_count >= MIN_BUSY_DAY_COUNT and first_index < last_index and is_isolated[first_index]:
        first_index += 1
    while last_index < len(is_linked) and is_linked[last_index]:
        last_index += 1
    return daily_counts["date"][first_index], daily_counts["date"][last_index]
