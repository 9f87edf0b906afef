"""The concerns and help requests that a report's summary and advice describe."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import polars as pl

from ..core.errors import InsufficientDataError
from ..features.attention.answerability import has_answer_sources, list_need_ids
from ..features.concerns.queries import get_concern_rows, load_concerns
from ..features.concerns.schema import Concern
from ..features.help.queries import load_requests
from ..posts.presenters.failures import format_failure
from ..posts.selection import Selection
from ..storage.results import Results

T = TypeVar("T")

#: A concern is reported only with this many original posts, and this fraction of the largest concern's.
MIN_CONCERN_COUNT, MIN_CONCERN_RATIO = 5, 0.08
MAX_CONCERN_COUNT = 5
#: Help requests are reported only if one is critical or there are this many.
MIN_REQUEST_COUNT = 10


@dataclass(frozen=True)
class KeyConcern:
    """One of the largest concerns of a selection."""

    concern: Concern
    #: The rows of its original posts.
    rows: tuple[int, ...]
    #: Whether it is raised mainly in help requests.
    is_need: bool
    #: Whether an answer was searched for and not found.
    is_unanswered: bool


def run_query(part: str, query: Callable[[], T], default: T, failures: dict[str, str]) -> T:
    """Return `default` if `query` has too little data or fails. A failure is recorded in `failures[part]`."""
    try:
        return query()
    except InsufficientDataError:
        return default
    except Exception as error:
        failures[part] = format_failure(error)
        return default


def load_key_concerns(results: Results, selection: Selection) -> list[KeyConcern]:
    """Return up to `MAX_CONCERN_COUNT` concerns by descending size, and any other that is rising or new."""
    concerns = load_concerns(results, selection)
    min_count = max(MIN_CONCERN_COUNT, MIN_CONCERN_RATIO * concerns[0].own_count)
    concerns = [concern for concern in concerns if concern.own_count >= min_count]
    rising_concerns = [concern for concern in concerns[MAX_CONCERN_COUNT:] if concern.trend in ("new", "rising")]
    need_ids, is_searched = list_need_ids(results), has_answer_sources(results)
    return [
        KeyConcern(
            concern,
            get_concern_rows(results, selection, concern.id, "own"),
            concern.id in need_ids,
            is_searched and concern.is_checked and not (concern.answered or concern.id in need_ids),
        )
        for concern in [*concerns[:MAX_CONCERN_COUNT], *rising_concerns[:1]]
    ]


def load_reported_requests(results: Results, selection: Selection) -> pl.DataFrame:
    """Return the requests that are not dismissed; no rows if they are too few and none is critical."""
    requests = load_requests(results, selection).filter(dismissed=False)
    is_reported = len(requests) >= MIN_REQUEST_COUNT or (requests["level"] == "critical").any()
    return requests if is_reported else requests.clear()
