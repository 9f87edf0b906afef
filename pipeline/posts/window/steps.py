"""The `window` step."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta

import polars as pl

from ...core.formatting import CHINA_TIMEZONE
from ...core.schema import POST_DATE
from ...engine.step import Step
from ...engine.step_context import StepContext
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import StepOutput
from ..coverage import detect_coverage, merge_intervals
from ..schema import WINDOW_STEP, WindowMetadata
from .detection import count_posts_by_day, detect_window
from .onset import TextReader, count_background_days
from .settings import WindowSettings
from .under_collection import detect_under_collection


def build_window_output(
    posts: pl.DataFrame, settings: WindowSettings, read_texts: TextReader | None = None
) -> StepOutput:
    """Return the window of time-ordered `posts` (time, has_clock). `settings` that select no post are ignored.

    With `read_texts`, the detected window omits leading days whose posts are not about the event.
    """
    daily_counts = count_posts_by_day(posts["time"])
    detected_first, detected_last = detect_window(daily_counts)
    if read_texts:
        days = daily_counts.with_columns(first_row=pl.col("posts").cum_sum() - pl.col("posts"))
        days = days.filter(pl.col("date").is_between(detected_first, detected_last))
        detected_first = days["date"][count_background_days(days["posts"], days["first_row"][0], read_texts)]
    # A single bound beyond the detected window selects all posts on that side.
    first_day = settings.first_day or detected_first
    last_day = settings.last_day or detected_last
    if first_day > last_day:
        first_day, last_day = (
            settings.first_day or daily_counts["date"][0],
            settings.last_day or daily_counts["date"][-1],
        )
    if not daily_counts["date"].is_between(first_day, last_day).any():
        first_day, last_day = detected_first, detected_last
    in_window = posts.select(in_window=POST_DATE.is_between(first_day, last_day))
    before_count = int(daily_counts.filter(pl.col("date") < first_day)["posts"].sum())
    window_posts = posts.slice(before_count, int(in_window["in_window"].sum()))
    after_count = posts.height - before_count - window_posts.height
    times, has_clock = window_posts["time"], window_posts["has_clock"].sum() * 2 > window_posts.height
    coverage = detect_coverage(times, window_posts["has_clock"])
    under_collected = detect_under_collection(times, has_clock)
    metadata = WindowMetadata(
        start=datetime.combine(times[0].date(), time(), CHINA_TIMEZONE).isoformat(),
        end=datetime.combine(times[-1].date() + timedelta(days=1), time(), CHINA_TIMEZONE).isoformat(),
        first=times[0].isoformat(),
        last=times[-1].isoformat(),
        covered_until=coverage.until.isoformat(),
        last_hour_cut=coverage.last_hour_cut,
        posts_before=before_count,
        posts_after=after_count,
        is_manual=(first_day, last_day) != (detected_first, detected_last),
    )
    tables = {
        "window": in_window,
        "daily_counts": daily_counts,
        "gaps": merge_intervals(pl.concat([coverage.gaps, under_collected.drop("posts")])),
        "empty_gaps": coverage.gaps,
        "under_collected": under_collected,
    }
    return StepOutput(tables, metadata)


def _run_window_step(context: StepContext) -> StepOutput:
    def read_texts(rows: Sequence[int]) -> pl.Series:
        texts = context[IMPORT_STEP].read_rows("posts", list(rows), ["text", "quoted"])
        return texts.select(pl.concat_str(pl.all().str.head(200), separator=" ", ignore_nulls=True)).to_series()

    posts = context[IMPORT_STEP].read_table("posts", ["time", "has_clock"])
    return build_window_output(posts, context.load_settings(WindowSettings), read_texts)


STEPS = (
    Step(
        WINDOW_STEP,
        _run_window_step,
        required_steps=(IMPORT_STEP,),
        settings_types=(WindowSettings,),
        version=3,
        assets=("words/*.txt",),
    ),
)
