"""The posts that count as new, relative to an earlier report."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from ..storage.results import Results
from .periods import DAY, Period, get_event_period


@dataclass(frozen=True)
class NewPosts:
    """The posts in `period`, and all posts from a file other than `known_sources` if those are given."""

    period: Period
    known_sources: tuple[str, ...] = ()

    def build_predicate(self) -> pl.Expr:
        """Return the filter on the columns `counted`, `time` and `source`."""
        predicate = self.period.selection.build_predicate()
        if not self.known_sources:
            return predicate
        return predicate | (pl.col("counted") & ~pl.col("source").cast(pl.String).is_in(self.known_sources))


def select_new_posts(results: Results, since: datetime | None, known_sources: tuple[str, ...] = ()) -> NewPosts:
    """Return the posts that a report with the cut-off `since` lacked; without one, the data's last 24 hours."""
    event_period = get_event_period(results)
    return NewPosts(Period(since or event_period.end - DAY, event_period.end).clip_to(event_period), known_sources)
