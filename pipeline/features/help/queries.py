"""The help requests of a selection, with their status, order and sources."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ...posts.schema import POSTS_STEP
from ...posts.selection import ALL_POSTS, Selection, load_posts_by_row
from ...storage.query_cache import cache_query
from ...storage.results import Results
from ...text.help_requests import NEED_PATTERNS
from .schema import HELP_STEP
from .statuses import get_statuses

#: In descending order of urgency.
MIN_URGENCY_BY_LEVEL = {"critical": 7, "urgent": 4, "ordinary": 0}
EXPORT_COLUMNS = (
    *("source", "source_row", "urgency", "status", "place", "county"),
    *("locality", "group", "level", "needs", "resolution_hint", "posts", "time", "text"),
)


@cache_query
def load_requests(results: Results, selection: Selection = ALL_POSTS) -> pl.DataFrame:
    """Return the requests, most urgent first, with `posts, last, level, area, status, resolved, dismissed`.

    Only the dates, stage, place and words of `selection` apply: post type, sentiment and relevance never exclude a
    request.
    """
    result = results[HELP_STEP]
    period_condition = Selection(start=selection.start, end=selection.end, stage=selection.stage).build_predicate()
    posts = (
        results[POSTS_STEP]
        .scan_table("posts", ["row", "time", "has_clock", "stage"])
        .with_columns(counted=True)
        .filter(period_condition)
    )
    post_counts = (
        result.scan_table("members").join(posts, on="row").group_by("request").agg(posts=pl.len(), last=pl.max("time"))
    )
    word_conditions = [pl.col("text").str.contains(f"(?i){pl.escape_regex(word)}") for word in selection.words.split()]
    level = pl.coalesce(
        pl.when(pl.col("urgency") >= min_urgency).then(pl.lit(name))
        for name, min_urgency in MIN_URGENCY_BY_LEVEL.items()
    )
    requests = (
        result.scan_table("requests")
        .with_columns(counted=True)
        .filter(Selection(place=selection.place).build_predicate(), *word_conditions)
        .join(post_counts, on="request", maintain_order="left")
        .with_columns(level=level, area=pl.coalesce("county", "place"))
        .collect()
    )
    status = get_statuses(results, requests)
    return requests.with_columns(status=status, resolved=status == "resolved", dismissed=status == "dismissed")


def sort_for_triage(requests: pl.DataFrame) -> pl.DataFrame:
    """Sort by status, then list each village's or estate's most urgent request before any group's second.

    Ordinary requests follow all critical and urgent ones. Digests of several cases, whose urgency is a sum over those
    cases, follow the single requests, and requests without a place follow those of the same level with one.
    """
    status_order = pl.col("status").to_physical()
    is_repeat = ~pl.struct("status", "group").is_first_distinct()
    level_order = pl.col("level").cast(pl.Enum(list(MIN_URGENCY_BY_LEVEL)))
    is_ordinary, lacks_place = pl.col("level") == "ordinary", pl.col("area").is_null() & pl.col("locality").is_null()
    return requests.sort("request").sort(
        status_order, is_ordinary, "is_digest", is_repeat, level_order, lacks_place, "request"
    )


def count_requests_by_prefecture(requests: pl.DataFrame) -> pl.DataFrame:
    """Return `place` and `len` of the located `requests`, by descending count."""
    return requests.drop_nulls("place").group_by("place").len().sort("len", "place", descending=[True, False])


def filter_requests(requests: pl.DataFrame, chart_selection: Mapping[str, str] | None) -> pl.DataFrame:
    """Filter `requests` by the `need`, `area` and `level` in `chart_selection`, where present."""
    conditions = dict(chart_selection or {})
    if need := conditions.pop("need", None):
        requests = requests.filter(pl.col(need))
    return requests.filter(**conditions) if conditions else requests


def attach_sources(results: Results, requests: pl.DataFrame) -> list[dict[str, Any]]:
    """Return each request as a dict with the id, time, file, row and quoted text of its first post."""
    columns = ["id", "time", "has_clock", "source", "source_row", "quoted"]
    return requests.hstack(load_posts_by_row(results, requests["row"].to_list(), columns)).to_dicts()


def list_copy_rows(results: Results, request: Mapping[str, Any], limit: int) -> list[int]:
    """Return the rows of up to `limit` posts, other than the first, whose own text states `request`."""
    members = results[HELP_STEP].scan_table("members").filter(request=request["request"], part="own")
    return members.filter(pl.col("row") != request["row"]).head(limit).collect()["row"].to_list()


def build_export_table(results: Results) -> pl.DataFrame:
    """Return every request, in triage order, with the columns `EXPORT_COLUMNS`."""
    requests = sort_for_triage(load_requests(results))
    sources = load_posts_by_row(results, requests["row"].to_list(), ["source", "source_row", "time"])
    needs = pl.concat_str(
        (pl.when(need).then(pl.lit(need)) for need in NEED_PATTERNS), separator=" ", ignore_nulls=True
    )
    return requests.hstack(sources).with_columns(pl.col("status").cast(pl.String), needs=needs).select(EXPORT_COLUMNS)
