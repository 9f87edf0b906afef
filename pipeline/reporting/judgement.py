"""The overview of a report's figures, and the judgement of the whole period and of its last 24 hours."""

from datetime import date, datetime
from typing import Any

import polars as pl

from ..core.errors import InsufficientDataError
from ..core.formatting import format_date, format_list, format_number, format_percent, join_sentences
from ..core.i18n import t
from ..features.attention.schema import MAX_DECLINE_RATIO, MIN_HIGH_VOLUME_RATIO
from ..features.chronology.schema import CHRONOLOGY_STEP
from ..features.concerns.schema import NEGATIVE_EMOTIONS
from ..features.review.presenters.audit import load_audit_result
from ..posts.event_course import HOUR
from ..posts.periods import (
    DAY,
    DIRECTION_NAMES,
    MIN_COMPARISON_POST_COUNT,
    Period,
    compare_rates,
    compare_shares,
    compute_period_statistics,
    format_period,
    format_selected_days,
    get_event_period,
    load_hourly_counts,
    truncate_to_day,
)
from ..posts.presenters import timeline
from ..posts.presenters.tone import MIN_GROUP_POST_COUNT, classify_leaning, format_leaning, summarize_own_and_news
from ..posts.schema import STAGES_STEP
from ..posts.selection import (
    ALL_POSTS,
    Selection,
    get_time_range,
    summarize_selection_sentiment,
    summarize_sentiment_by,
)
from ..posts.window.queries import get_window_result
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import Results
from .changes import format_comparison_clauses, select_comparison_periods
from .context import ReportContext

#: A negative emotion is named if it has this share of the public's negative posts, and those have this share of
#: its posts.
MIN_EMOTION_SHARE, MIN_NEGATIVE_SHARE = 0.3, 0.2
#: A smaller maximum is not reported as a peak.
MIN_PEAK_COUNT = 10
#: The first day is named only if it has this fraction of the busiest day's posts.
MIN_START_SHARE = 0.05
#: Windows shorter than this are not compared.
MIN_COMPARISON_LENGTH = 3 * HOUR
#: A wave whose busiest day is below this fraction of the busiest wave's is minor.
MIN_WAVE_RATIO = 1 / 3
#: Above this share of all posts, the public's own posts get no negative share of their own.
MAX_OWN_SHARE = 0.95
#: Volume is low if no 24 hours have this many posts.
MIN_NOTABLE_DAILY_COUNT = 100


def _format_negative_shares(results: Results, selection: Selection) -> str:
    total, (own, news) = summarize_selection_sentiment(results, selection), summarize_own_and_news(results, selection)
    share = format_percent(total["negative_share"])
    if total["posts"] < MIN_GROUP_POST_COUNT:
        return t("briefing.overview.negative_count", n=total["negative"]) if total["negative"] else ""
    if min(own["posts"], news["posts"]) < MIN_GROUP_POST_COUNT or own["posts"] > MAX_OWN_SHARE * total["posts"]:
        return t("briefing.overview.negative", share=share)
    own_share = format_percent(own["negative_share"])
    return t("briefing.overview.own_negative", share=share, own=own_share)


def _format_covered_days(results: Results, selection: Selection) -> str:
    """Return the dates of `selection`. Those of the whole event end at the data cut-off, as in the note on the data."""
    if selection != ALL_POSTS:
        return format_selected_days(results, selection, year=True)
    first, _ = get_time_range(results, selection)
    last = datetime.fromisoformat(get_window_result(results).metadata["last"])
    # A start date with only a few stray posts would precede the event.
    if (
        summarize_sentiment_by(results, selection, DAY)
        .sort("time")
        .select(pl.first("posts") < MIN_START_SHARE * pl.max("posts"))
        .item()
    ):
        return t("briefing.overview.until", date=format_date(last, include_year=True))
    return format_period(Period(truncate_to_day(first), truncate_to_day(last) + DAY), year=True)


def format_overview(results: Results, selection: Selection) -> str:
    """Return the post count, the peak and the negative shares, with the audit-corrected share if there is one."""
    post_count = summarize_selection_sentiment(results, selection)["posts"]
    if not post_count:
        raise InsufficientDataError("report.no_posts")
    unit = timeline.list_time_units(results, selection)[0]
    volume = timeline.compute_timeline(results, selection, unit)
    peak = volume.row(volume["posts"].arg_max() or 0, named=True)
    has_peak = post_count >= MIN_COMPARISON_POST_COUNT and peak["posts"] >= MIN_PEAK_COUNT and len(volume) > 1
    chronology = results.get(CHRONOLOGY_STEP)
    is_comment_file = chronology is not None and chronology.metadata["is_comment_file"]
    audit = load_audit_result(results) if selection == ALL_POSTS else None
    return join_sentences(
        t(
            f"report.overview.volume.{unit}" if has_peak else "briefing.overview.count",
            period=_format_covered_days(results, selection),
            n=format_number(post_count),
            noun=t(f"briefing.noun.{'comments' if is_comment_file else 'posts'}"),
            when=timeline.format_period_start(peak["time"], unit),
            peak=format_number(peak["posts"]),
        ),
        _format_negative_shares(results, selection),
        t(
            "report.overview.audit",
            **{name: format_percent(getattr(audit.negative, name)) for name in ("value", "low", "high")},
        )
        if audit
        else "",
    )


def _load_wave_starts(results: Results) -> pl.Series:
    """Return the start of each outbreak or resurgence stage."""
    stages = results.get(STAGES_STEP)
    if stages is None:
        return pl.Series("start", [])
    return stages.read_table("stages").filter(pl.col("phase").is_in(["outbreak", "resurgence"]))["start"]


def _format_waves(context: ReportContext, starts: list[datetime]) -> str:
    """Return a clause on the waves that begin at `starts`. A minor wave after the main one is only a rebound."""
    days = summarize_sentiment_by(context.results, context.selection, DAY).select("time", "posts").rows()
    peak_counts = {
        start: max((count for day, count in days if truncate_to_day(start) <= day < end), default=0)
        for start, end in zip(starts, [*map(truncate_to_day, starts[1:]), context.period.end], strict=True)
    }
    peak_count = max(peak_counts.values())
    major_starts = [start for start in starts if peak_counts[start] >= MIN_WAVE_RATIO * peak_count]
    if len(major_starts) > 1:
        dates = format_list(dict.fromkeys(map(format_date, major_starts)))
        return t("briefing.course.waves", n=len(major_starts), dates=dates)
    # The current state describes a rebound of the last day.
    rebound_starts = [
        start
        for start in starts
        if major_starts[0] < start < context.period.end - DAY and peak_counts[start] >= MAX_DECLINE_RATIO * peak_count
    ]
    if not rebound_starts:
        return ""
    start = max(rebound_starts, key=peak_counts.__getitem__)
    return t("briefing.course.rebound", date=format_date(start), n=format_number(peak_counts[start]))


def _format_course(context: ReportContext) -> str:
    """Return a clause on the waves that start in the period, except a single one with which the data begin."""
    period, event_period = context.period, get_event_period(context.results)
    starts = [max(start, event_period.start) for start in _load_wave_starts(context.results)]
    period_starts = [start for start in starts if period.start <= start < period.end]
    if len(period_starts) > 1:
        return _format_waves(context, period_starts)
    if not period_starts or period_starts[0] == event_period.start or context.stage:
        return ""
    unit = timeline.list_time_units(context.results, ALL_POSTS)[0]
    chronology = context.results.get(CHRONOLOGY_STEP)
    # The event summary already gives this date, to within a day.
    if (
        chronology
        and unit == "day"
        and not context.is_past
        and abs(period_starts[0].date() - date.fromisoformat(chronology.metadata["onset"])) <= DAY
    ):
        return ""
    key = "briefing.course.outbreak" if period_starts[0] == starts[0] else "briefing.course.resurgence"
    return t(key, time=timeline.format_period_start(period_starts[0], unit))


def _format_emotions(results: Results, selection: Selection, own: dict[str, Any]) -> str:
    """Return a clause on the main emotions of the public's negative posts; empty if those are few."""
    if own["negative"] < max(MIN_GROUP_POST_COUNT, MIN_NEGATIVE_SHARE * own["posts"]):
        return ""
    negative_selection = selection.apply_filters(text_origin="own", polarities=("negative",))
    counts = summarize_sentiment_by(results, negative_selection, "emotion").filter(
        pl.col("emotion").is_in(NEGATIVE_EMOTIONS), pl.col("posts") >= MIN_EMOTION_SHARE * own["negative"]
    )
    names = [t(f"briefing.emotion.{name}") for name in counts.sort("posts", "emotion", descending=True)["emotion"]]
    if len(names) > 1:
        return t("briefing.mood.emotions", first=names[0], second=names[1])
    return t("briefing.mood.emotion", emotion=names[0]) if names else ""


def _format_mood(results: Results, selection: Selection) -> str:
    own, news = summarize_own_and_news(results, selection)
    if own["posts"] < MIN_GROUP_POST_COUNT:
        return t("overview.tone.mostly_news") if news["posts"] > own["posts"] else ""
    emotions = _format_emotions(results, selection, own)
    # The overview gives the negative share, so only a clear majority adds to the emotions.
    if emotions and not classify_leaning(own).startswith("mostly"):
        return t("briefing.mood.own_emotions", emotions=emotions)
    mood = t("briefing.mood.own", leaning=format_leaning(results, own))
    return t("briefing.mood.with_emotion", mood=mood, emotions=emotions) if emotions else mood


def get_last_day(results: Results) -> Period:
    """Return the last 24 hours of the data, or all of the data if they are shorter."""
    event_period = get_event_period(results)
    return Period(event_period.end - DAY, event_period.end).clip_to(event_period)


def count_busiest_day(results: Results) -> int:
    """Return the largest post count of any 24 consecutive hours."""
    posts = pl.col("posts").fill_null(0)
    return load_hourly_counts(results).select(posts.rolling_sum(24, min_samples=1).max()).item()


def is_active(context: ReportContext) -> bool:
    """Return whether the report ends with the data, and their last 24 hours have enough posts for a forecast."""
    if context.is_past:
        return False
    recent_count = summarize_selection_sentiment(context.results, get_last_day(context.results).selection)["posts"]
    return recent_count >= max(MIN_COMPARISON_POST_COUNT, MAX_DECLINE_RATIO * count_busiest_day(context.results))


def _format_stage_state(results: Results) -> str:
    """Return a clause on the last stage's phase, for an event too recent for a day-on-day comparison."""
    stages = results.get(STAGES_STEP)
    phases: list[str] = stages.read_table("stages")["phase"].to_list() if stages else []
    return t(f"briefing.phase.{phases[-1]}") if len(phases) > 1 else ""


def _find_decline_date(results: Results) -> datetime | None:
    """Return the day from which every daily count is below `MAX_DECLINE_RATIO` of the largest.

    Return None unless the data cover that day and the next completely.
    """
    days = summarize_sentiment_by(results, ALL_POSTS, DAY)
    first_day: datetime = max(days.filter(pl.col("posts") >= MAX_DECLINE_RATIO * pl.max("posts"))["time"]) + DAY
    return first_day if first_day + 2 * DAY <= get_event_period(results).end else None


def _format_current_state(results: Results, has_figures: bool) -> str:
    """Return a sentence on the volume at the end of the data, with the day-on-day comparison if `has_figures`."""
    event_period, wave_starts = get_event_period(results), _load_wave_starts(results)
    onset = max(wave_starts[0], event_period.start) if len(wave_starts) else event_period.start
    earlier_period, current_period = select_comparison_periods(results) if event_period.length > DAY else (None, None)
    # A window that mostly precedes the onset would only show that the event has happened.
    if (
        earlier_period is None
        or current_period is None
        or current_period.length < MIN_COMPARISON_LENGTH
        or earlier_period.start + earlier_period.length / 2 < onset
    ):
        state = _format_stage_state(results)
        return t("briefing.current.state", state=state) if state else ""
    previous, current = (compute_period_statistics(results, period) for period in (earlier_period, current_period))
    peak_count = count_busiest_day(results)
    last_day = compute_period_statistics(results, get_last_day(results))
    peak_ratio, direction = 24 * (last_day["rate"] or 0) / max(1, peak_count), compare_rates(previous, current)
    if peak_count < MIN_NOTABLE_DAILY_COUNT:
        state, has_figures = t("briefing.state.low"), False
    elif peak_ratio < MAX_DECLINE_RATIO:
        state = t("briefing.state.faded")
        # Two nearly empty days are not worth comparing.
        if decline_date := _find_decline_date(results):
            return t("briefing.current.faded", state=state, date=format_date(decline_date))
        direction = None
    else:
        height = "high" if peak_ratio >= MIN_HIGH_VOLUME_RATIO else "reduced"
        state = t(f"briefing.state.{height}.{DIRECTION_NAMES[direction or 0]}")
    if not has_figures:
        return t("briefing.current.state", state=state)
    is_whole_day = current_period.length == DAY and results[IMPORT_STEP].metadata["has_clock"]
    fields = {"state": state, "window": format_period(current_period), "n": format_number(current["posts"])}
    if is_whole_day:
        fields["window"] = t("briefing.current.last_day", window=fields["window"])
    if direction is None:
        return t(f"briefing.current.{'count' if current['posts'] else 'no_posts'}", **fields)
    volume_clause, tone_clause = format_comparison_clauses(previous, current)
    return t(
        "briefing.current.comparison",
        earlier=t("briefing.current.previous_day") if is_whole_day else format_period(earlier_period),
        changes=t("report.comma").join([volume_clause, *([tone_clause] if compare_shares(previous, current) else [])]),
        **fields,
    )


def format_judgement(context: ReportContext) -> str:
    """Return the judgement of the report's whole period, followed by the current state unless the period is past."""
    results, selection = context.results, context.selection
    post_count = summarize_selection_sentiment(results, selection)["posts"]
    if post_count < MIN_COMPARISON_POST_COUNT:
        return t("briefing.judgement.few")
    clauses = t("briefing.separator").join(filter(None, (_format_course(context), _format_mood(results, selection))))
    # Other reports give the comparison in the section `changes`.
    has_figures = selection == ALL_POSTS and context.plan.since is None
    return join_sentences(
        t(f"briefing.judgement.{'whole' if selection == ALL_POSTS else 'period'}", clauses=clauses) if clauses else "",
        "" if context.is_past else _format_current_state(results, has_figures),
    )
