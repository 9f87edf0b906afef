"""The figures of one event on the events board."""

from dataclasses import dataclass

import polars as pl

from ..features.attention.queries import get_attention_level
from ..features.attention.schema import AttentionLevel
from ..features.help.queries import load_requests
from ..posts.new_posts import NewPosts
from ..posts.periods import DAY, Period, get_event_period
from ..posts.presenters.failures import query_optional
from ..posts.presenters.timeline import TimeUnit, compute_timeline
from ..posts.selection import ALL_POSTS, select_posts, summarize_selection_sentiment
from ..storage.import_schema import IMPORT_STEP
from ..storage.results import Results

_MAX_SPARKLINE_POINTS = 72


@dataclass(frozen=True)
class EventStatus:
    """An event's current figures."""

    level: AttentionLevel | None
    period: Period
    post_count: int
    #: The post counts of the latest hours or days. Periods without collected data are omitted.
    sparkline: tuple[int, ...]
    sparkline_unit: TimeUnit
    new_count: int
    new_negative_count: int
    #: None if the event has no help list.
    open_request_count: int | None
    critical_request_count: int


def compute_event_status(results: Results, new_posts: NewPosts) -> EventStatus:
    """Return the board figures, with the counts of `new_posts`."""
    period = get_event_period(results)
    unit: TimeUnit = "hour" if results[IMPORT_STEP].metadata["has_clock"] and period.length <= 7 * DAY else "day"
    counts = compute_timeline(results, ALL_POSTS, unit)["posts"].drop_nulls().tail(_MAX_SPARKLINE_POINTS)
    new_rows = select_posts(results).filter(new_posts.build_predicate())
    new_count, new_negative_count = new_rows.select(pl.len(), (pl.col("polarity") == "negative").sum()).collect().row(0)
    requests = query_optional(lambda: load_requests(results).filter(status="open"), None)
    return EventStatus(
        level=get_attention_level(results),
        period=period,
        post_count=summarize_selection_sentiment(results)["posts"],
        sparkline=tuple(counts),
        sparkline_unit=unit,
        new_count=new_count,
        new_negative_count=new_negative_count,
        open_request_count=None if requests is None else requests.height,
        critical_request_count=0 if requests is None else requests.filter(level="critical").height,
    )
