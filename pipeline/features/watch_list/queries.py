"""The posts and help requests that concern each watched subject."""

from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from ...posts.new_posts import NewPosts
from ...posts.presenters.failures import query_optional
from ...posts.schema import POSTS_STEP
from ...posts.selection import Selection
from ...storage.results import Result, Results
from ..help.queries import load_requests
from .settings import WatchedSubject

# Removed before matching, so that no term can select the posts that mention a private account.
_PSEUDONYM = "用户[0-9a-f]{8}"


@dataclass(frozen=True)
class SubjectActivity:
    """A subject's new counted posts. `total_count` and `open_request_count` include all earlier time."""

    subject: WatchedSubject
    rows: tuple[int, ...]
    negative_count: int
    total_count: int
    open_request_count: int


def _build_subject_predicate(subject: WatchedSubject) -> pl.Expr:
    predicates = [Selection(place=subject.adcode).build_predicate().fill_null(False)] if subject.adcode else []
    if subject.terms:
        text = pl.col("text").str.replace_all(_PSEUDONYM, " ")
        predicates.append(text.str.contains_any(list(subject.terms), ascii_case_insensitive=True))
    return pl.any_horizontal(predicates)


@lru_cache(maxsize=256)
def _match_subject(result: Result, subject: WatchedSubject) -> pl.DataFrame:
    return (
        result.scan_table("posts")
        .filter("counted", _build_subject_predicate(subject))
        .select("row", "time", "has_clock", "counted", "source", is_negative=pl.col("polarity") == "negative")
        .collect(engine="streaming")
    )


def load_subject_activity(
    results: Results, subjects: tuple[WatchedSubject, ...], new_posts: NewPosts
) -> list[SubjectActivity]:
    """Return the activity of `subjects` among `new_posts`, by descending post count."""
    earlier_selection = Selection(end=new_posts.period.end)
    requests = query_optional(lambda: load_requests(results, earlier_selection).filter(status="open"), None)
    activities = []
    for subject in subjects:
        posts = _match_subject(results[POSTS_STEP], subject)
        matches = posts.filter(new_posts.build_predicate())
        activities.append(
            SubjectActivity(
                subject,
                rows=tuple(matches["row"]),
                negative_count=int(matches["is_negative"].sum()),
                total_count=posts.filter(earlier_selection.build_predicate() | new_posts.build_predicate()).height,
                open_request_count=0 if requests is None else requests.filter(_build_subject_predicate(subject)).height,
            )
        )
    return sorted(activities, key=lambda activity: -len(activity.rows))
