"""Which event model scores which posts, chosen so that an append leaves most cached text scores valid.

The choice depends only on the posts, never on an earlier run, so an append gives the result of a fresh import.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from .event_model import EventModel

#: A prefix has `MIN_PREFIX_SIZE` posts times a power of `_PREFIX_GROWTH`. Scoring fewer costs less than a second fit.
MIN_PREFIX_SIZE = 100_000
_PREFIX_GROWTH = 1.25
#: The prefix describes the same event if it has `_MIN_SHARED_KEYWORD_SHARE` of the export's leading keywords.
_LEADING_KEYWORD_COUNT, _MIN_SHARED_KEYWORD_SHARE = 5, 0.6


@dataclass(frozen=True)
class Segment:
    """`length` consecutive posts from the row `offset`, and the model that scores their texts."""

    offset: int
    length: int
    event: EventModel


def _is_same_event(prefix_event: EventModel, event: EventModel) -> bool:
    leading_keywords = set(event.keywords[:_LEADING_KEYWORD_COUNT])
    shared_count = len(leading_keywords.intersection(prefix_event.keywords))
    has_same_burst = bool(prefix_event.get_burst_keywords()) == bool(event.get_burst_keywords())
    return has_same_burst and shared_count >= _MIN_SHARED_KEYWORD_SHARE * len(leading_keywords)


def plan_segments(posts: pl.DataFrame, event: EventModel, fit: Callable[[pl.DataFrame], EventModel]) -> list[Segment]:
    """Return the segments of time-ordered `posts`, whose own model is `event`.

    A prefix of at least four fifths of a large export gets the model that `fit` returns for that prefix alone.
    """
    if posts.height >= MIN_PREFIX_SIZE:
        exponent = math.floor(math.log(posts.height / MIN_PREFIX_SIZE, _PREFIX_GROWTH))
        prefix_size = int(MIN_PREFIX_SIZE * _PREFIX_GROWTH**exponent)
        if prefix_size < posts.height and _is_same_event(prefix_event := fit(posts.head(prefix_size)), event):
            return [Segment(0, prefix_size, prefix_event), Segment(prefix_size, posts.height - prefix_size, event)]
    return [Segment(0, posts.height, event)]
