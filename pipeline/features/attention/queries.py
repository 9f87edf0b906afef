"""The attention level at the end of a period, and its history."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

import polars as pl

from ...core.errors import InsufficientDataError
from ...core.schema import TIME_DTYPE, build_period_start
from ...posts.coverage import compute_observed_shares
from ...posts.periods import DAY, Period, get_event_period
from ...posts.presenters.failures import query_optional
from ...posts.schema import POSTS_STEP, RELEVANCE_STEP
from ...posts.selection import ALL_POSTS, Selection, load_posts_by_row
from ...posts.window.queries import get_window_result
from ...storage.import_schema import IMPORT_STEP
from ...storage.query_cache import cache_query
from ...storage.results import Result, Results
from ..chronology.queries import load_tolls
from ..chronology.schema import Toll
from ..concerns.queries import load_concerns, scan_concern_members
from ..concerns.schema import Concern
from ..help.queries import load_requests
from ..help.schema import HELP_STEP
from .algorithms.scoring import CONCERN_THRESHOLDS, score_indicators
from .answerability import has_answer_sources, list_need_ids
from .schema import ATTENTION_LEVELS, FACTORS, Attention, AttentionLevel, Indicators
from .settings import AttentionOverride

#: Only this many of the largest concerns are scored.
LEADING_CONCERN_COUNT = 3
#: A scored concern has this share of the public's own posts, within these bounds on the required count.
MIN_CONCERN_SHARE, MIN_REQUIRED_COUNT, MAX_REQUIRED_COUNT = 0.03, 30, 100
_END = pl.col("end")


@lru_cache(maxsize=32)
def _count_posts(result: Result, unit: timedelta) -> pl.DataFrame:
    is_own = pl.col("text_origin") == "own"
    return (
        result.scan_table("posts")
        .filter("counted")
        .group_by(build_period_start(unit))
        .agg(
            posts=pl.len(),
            own=is_own.sum(),
            own_negative=(is_own & (pl.col("polarity") == "negative")).sum(),
            own_angry=(is_own & (pl.col("emotion") == "angry")).sum(),
            news=(pl.col("text_origin") == "news").sum(),
        )
        .collect()
    )


def _load_counts(results: Results, unit: timedelta) -> pl.DataFrame:
    """Return the post counts of every `unit` of the event, with its `time` and `end`. `posts` is null in a gap."""
    counts, end = _count_posts(results[POSTS_STEP], unit), get_event_period(results).end
    if counts.is_empty():
        raise InsufficientDataError("posts.none")
    times = counts.select(time=pl.datetime_range(pl.min("time"), _to_literal(end), unit, closed="left"))
    table = times.cast(counts.schema["time"]).join(counts, on="time", how="left", maintain_order="left").fill_null(0)
    shares = pl.Series(compute_observed_shares(table["time"], unit, get_window_result(results).read_table("gaps")))
    return table.with_columns(
        posts=pl.when(shares >= 0.5).then("posts"), end=pl.min_horizontal(pl.col("time") + unit, _to_literal(end))
    )


def _to_literal(time: datetime) -> pl.Expr:
    return pl.lit(time).cast(TIME_DTYPE)


def _build_toll_value(tolls: Sequence[Toll], measure: str) -> pl.Expr:
    """Return the total in force at each row's end. `tolls` are in order of validity."""
    values = [
        pl.when(_to_literal(toll.time) < _END).then(int(toll.value))
        for toll in sorted(tolls, key=lambda toll: toll.is_latest)
        if toll.measure == measure
    ]
    return pl.coalesce(*reversed(values), pl.lit(0))


def _count_critical_requests(results: Results, ends: pl.Series) -> pl.Series:
    """Return the number of critical requests posted before each of `ends` whose status is `open` now."""
    rows: list[int] = []
    if HELP_STEP in results:
        rows = load_requests(results).filter(status="open", level="critical")["row"].to_list()
    times = load_posts_by_row(results, rows, ["time"])["time"] if rows else ends.clear()
    return times.cast(ends.dtype).sort().search_sorted(ends, side="left")


def _build_concern_points(results: Results, concerns: Sequence[Concern]) -> list[pl.Expr]:
    """Return, per concern, its points at each row's end: 0 for a need, and once it is answered.

    Without a source of answers, only the last threshold applies.
    """
    if not concerns:
        return []
    members = scan_concern_members(results, ALL_POSTS).filter(speaker="own").sort("time").collect()
    need_ids, expressions = list_need_ids(results), []
    thresholds = CONCERN_THRESHOLDS if has_answer_sources(results) else CONCERN_THRESHOLDS[-1:]
    for concern in concerns:
        counts = members.filter(concern=concern.id).select("time", total=pl.col("weight").cum_sum())
        times = [
            max(time, concern.first_time + timedelta(hours=hours))
            for post_count, hours in thresholds
            if concern.id not in need_ids
            for time in counts.filter(pl.col("total") >= post_count)["time"].head(1)
        ]
        points = pl.sum_horizontal(pl.lit(0), *((_to_literal(time) < _END).cast(pl.Int32) for time in times))
        is_unanswered = pl.lit(not concern.answered)
        if concern.answer and concern.answer.time:
            is_unanswered = (_to_literal(concern.answer.time) >= _END) & (_END.max() > _END)
        expressions.append(points * is_unanswered.cast(pl.Int32))
    return expressions


@cache_query
def load_attention_history(results: Results) -> pl.DataFrame:
    """Return the indicators and `score_indicators` per hour, or per day if the posts have no time of day.

    Raise `InsufficientDataError` if the export has no counted posts or no common event.
    """
    if (relevance := results.get(RELEVANCE_STEP)) and relevance.metadata["lacks_event"]:
        raise InsufficientDataError("briefing.attention.no_event")
    is_hourly = results[IMPORT_STEP].metadata["has_clock"]
    counts = _load_counts(results, timedelta(hours=1) if is_hourly else DAY)
    tolls: list[Toll] = query_optional(lambda: load_tolls(results), [])
    concerns: list[Concern] = query_optional(lambda: load_concerns(results)[:LEADING_CONCERN_COUNT], [])
    min_count = min(MAX_REQUIRED_COUNT, max(MIN_REQUIRED_COUNT, MIN_CONCERN_SHARE * int(counts["own"].sum())))
    concerns = [concern for concern in concerns if concern.own_count >= min_count]
    concern_points = _build_concern_points(results, concerns)
    concern_maximum = pl.max_horizontal(pl.lit(0), *concern_points)
    concern_matches = [(points > 0) & (points == concern_maximum) for points in concern_points]
    indicators = counts.with_columns(
        dead=_build_toll_value(tolls, "dead"),
        missing=_build_toll_value(tolls, "missing"),
        injured=_build_toll_value(tolls, "injured") + _build_toll_value(tolls, "ill"),
        critical=_count_critical_requests(results, counts["end"]),
        concern=concern_maximum,
        concern_rank=pl.coalesce(*(pl.when(match).then(rank) for rank, match in enumerate(concern_matches, 1)), None),
        concern_time=pl.coalesce(
            *(
                pl.when(match).then(_to_literal(concern.first_time))
                for concern, match in zip(concerns, concern_matches, strict=True)
            ),
            None,
        ),
    )
    return score_indicators(indicators, is_hourly)


def _convert_indicators(row: dict[str, Any]) -> Indicators:
    return Indicators(
        time=row["end"],
        points={factor: row[factor] for factor in FACTORS if row[factor]},
        death_count=row["dead"],
        missing_count=row["missing"],
        injured_count=row["injured"],
        critical_count=row["critical"],
        has_faded=row["has_faded"],
        negative_share=row["negative_share"],
        is_recent_share=row["is_recent_share"],
        concern_rank=row["concern_rank"],
        concern_time=row["concern_time"],
    )


def find_scoring_concern(results: Results, indicators: Indicators) -> Concern | None:
    """Return the concern that scores in `indicators`, with its counts up to their time; None if none does."""
    if indicators.concern_rank is None:
        return None
    concern_id = load_concerns(results)[indicators.concern_rank - 1].id
    is_current = indicators.time >= get_event_period(results).end
    concerns = load_concerns(results, ALL_POSTS if is_current else Selection(end=indicators.time))
    return next((concern for concern in concerns if concern.id == concern_id), None)


def load_attention(results: Results, period: Period | None = None) -> Attention:
    """Return the attention level at the end of `period`, by default the whole event.

    The analyst's override applies only at the end of the data. Raises as `load_attention_history` does.
    """
    event_period = get_event_period(results)
    period = period or event_period
    history = load_attention_history(results).filter(
        pl.col("time") < _to_literal(period.end), _to_literal(period.start) < _END
    )
    if history.is_empty():
        raise InsufficientDataError("posts.none")
    latest, peak_rows = history.row(-1, named=True), history.filter(level=pl.max("level"))
    first_peak_day = peak_rows.filter(pl.col("time").dt.date() == pl.col("time").dt.date().min())
    peak = first_peak_day.sort("daily_posts", descending=True, maintain_order=True).row(0, named=True)
    override = results.load_current_settings(AttentionOverride)
    override_level = override.level if period.end >= event_period.end else None
    return Attention(
        level=override_level or ATTENTION_LEVELS[latest["level"]],
        computed_level=ATTENTION_LEVELS[latest["level"]],
        is_overridden=override_level is not None,
        override_reason=override.reason if override_level else "",
        latest=_convert_indicators(latest),
        peak=_convert_indicators(peak),
        has_answer_sources=has_answer_sources(results),
        peak_level=ATTENTION_LEVELS[peak["level"]],
        peak_time=peak["time"],
    )


def get_attention_level(results: Results) -> AttentionLevel | None:
    """Return the event's current level with the analyst's override, or None if it cannot be computed."""
    level = results.load_current_settings(AttentionOverride).level
    return level or query_optional(lambda: load_attention(results).level, None)
