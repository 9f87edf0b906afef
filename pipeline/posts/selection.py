"""Filters that select the posts of a page or report, and queries on the selected posts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from ..core import admin_units
from ..core.errors import InsufficientDataError
from ..core.schema import TIME_DTYPE, build_period_start
from ..storage.results import Result, Results
from ..storage.table_files import TablePart
from .column_cache import read_post_rows, scan_column, scan_posts
from .schema import POSTS_STEP
from .tendency import build_tendency_sums, compute_tendency, merge_tendency_sums


@dataclass(frozen=True)
class Selection:
    """A conjunction of post filters. The default selects every counted post: all but noise and irrelevant posts."""

    start: datetime | None = None
    #: Exclusive.
    end: datetime | None = None
    stage: int | None = None
    #: The adcode of a province, a prefecture or a county.
    place: str | None = None
    #: Including `noise` selects posts that are otherwise excluded.
    kinds: tuple[str, ...] = ()
    polarities: tuple[str, ...] = ()
    emotion: str | None = None
    topic: int | None = None
    account_type: str | None = None
    text_origin: str | None = None
    #: The account name of an institution. A private account cannot be selected.
    institution: str | None = None
    #: Space-separated; a post must hold every one.
    words: str = ""
    #: One of the place names that located the post.
    place_name: str | None = None
    #: Whether to select excluded posts too, such as bare reposts.
    includes_excluded: bool = False

    def apply_filters(self, **conditions: Any) -> "Selection":
        """Return a copy with the fields in `conditions` replaced."""
        return replace(self, **conditions)

    def narrow_filters(self, **conditions: Any) -> "Selection":
        """Like `apply_filters`, but intersect the periods, require the words of both, and keep a contained place."""
        other = self.apply_filters(**conditions)
        own_unit = admin_units.find_unit(self.place or "")
        is_contained = own_unit is not None and other.place in (own_unit.prefecture, own_unit.province)
        return other.apply_filters(
            start=max(filter(None, (self.start, other.start)), default=None),
            end=min(filter(None, (self.end, other.end)), default=None),
            place=self.place if is_contained else other.place,
            words=" ".join(dict.fromkeys([*self.words.split(), *other.words.split()])),
        )

    def build_predicate(self) -> pl.Expr:
        """Return the filter expression for all fields except `words`."""
        kind = pl.col("kind")
        predicates = [pl.col("counted") | (kind == "noise") if "noise" in self.kinds else pl.col("counted")]
        if self.includes_excluded:
            predicates = [pl.col("row").is_not_null()]
        if self.start and self.end and self.end - self.start == timedelta(hours=1):
            # As in hourly charts, a post that has only a date belongs to no hour.
            predicates.append(pl.col("has_clock"))
        if self.place_name:
            predicates.append(pl.col("place_evidence").str.split(" ").list.contains(self.place_name))
        if self.start:
            predicates.append(pl.col("time") >= pl.lit(self.start).cast(TIME_DTYPE))
        if self.end:
            predicates.append(pl.col("time") < pl.lit(self.end).cast(TIME_DTYPE))
        if self.place and self.place.endswith("0000"):
            predicates.append(pl.col("place").str.starts_with(self.place[:2]))
        elif self.place:
            predicates.append((pl.col("place") == self.place) | (pl.col("county") == self.place))
        if self.kinds:
            predicates.append(kind.is_in(self.kinds))
        if self.polarities:
            predicates.append(pl.col("polarity").is_in(self.polarities))
        if self.institution:
            predicates.append((pl.col("author") == self.institution) & (pl.col("account_type") != "public"))
        equality_filters = {
            name: getattr(self, name) for name in ("stage", "emotion", "topic", "account_type", "text_origin")
        }
        return pl.all_horizontal(
            *predicates, *(pl.col(name) == value for name, value in equality_filters.items() if value is not None)
        )


ALL_POSTS = Selection()


def build_word_predicate(words: Sequence[str]) -> pl.Expr:
    """Return whether the column `text` contains every one of `words`, ignoring case."""
    return pl.all_horizontal(pl.col("text").str.contains(f"(?i){pl.escape_regex(word)}") for word in words)


@lru_cache(maxsize=16)
def _match_words(root: Path, text_part: TablePart, words: tuple[str, ...]) -> pl.Series:
    matches = scan_column(root, text_part).select(_is_match=build_word_predicate(words))
    return matches.collect(engine="streaming").to_series().rechunk()


def _filter_posts(result: Result, selection: Selection) -> pl.LazyFrame:
    words = tuple(selection.words.split())
    row_mask = _match_words(result.root, result.get_table_parts("posts", ["text"])[0], words) if words else None
    return scan_posts(result, row_mask).filter(selection.build_predicate())


def select_posts(results: Results, selection: Selection = ALL_POSTS) -> pl.LazyFrame:
    """Return the selected posts lazily. Collect only narrow columns, and load texts with `load_posts_by_row`."""
    return _filter_posts(results[POSTS_STEP], selection)


#: The columns by which the hourly aggregates are grouped besides the hour, and the `Selection` fields that filter them.
_AGGREGATE_COLUMNS = ("has_clock", "stage", "polarity", "account_type", "text_origin")
_AGGREGATE_FIELDS = ("stage", "polarities", "account_type", "text_origin")
_HOUR = timedelta(hours=1)


@lru_cache(maxsize=32)
def _aggregate_by_hour(result: Result, selection: Selection) -> pl.DataFrame:
    time = pl.col("time")
    return (
        _filter_posts(result, selection)
        .group_by(*_AGGREGATE_COLUMNS, hour=build_period_start(_HOUR))
        .agg(*build_tendency_sums(), first=time.min(), last=time.max())
        .rename({"hour": "time"})
        .with_columns(counted=True)
        .sort("time", *_AGGREGATE_COLUMNS)
        .collect()
    )


def _select_aggregates(result: Result, selection: Selection) -> pl.LazyFrame:
    """Return the hourly aggregates of `selection`. Only filters that they cannot serve cause a scan of the posts."""
    has_whole_hours = not any(edge.timestamp() % 3600 for edge in (selection.start, selection.end) if edge)
    fields = (*_AGGREGATE_FIELDS, *(("start", "end") if has_whole_hours else ()))
    post_selection = selection.apply_filters(**{name: getattr(ALL_POSTS, name) for name in fields})
    aggregate_selection = Selection(**{name: getattr(selection, name) for name in fields})
    return _aggregate_by_hour(result, post_selection).lazy().filter(aggregate_selection.build_predicate())


@lru_cache(maxsize=256)
def _summarize_sentiment_cached(result: Result, selection: Selection, by: str | timedelta | None) -> pl.DataFrame:
    if isinstance(by, str) and by not in _AGGREGATE_COLUMNS:
        return compute_tendency(_filter_posts(result, selection), by).drop_nulls(by)
    sums = _select_aggregates(result, selection)
    if isinstance(by, timedelta):
        return merge_tendency_sums(sums if by.days else sums.filter("has_clock"), build_period_start(by))
    return merge_tendency_sums(sums, by).drop_nulls(by) if by else merge_tendency_sums(sums)


def summarize_sentiment_by(results: Results, selection: Selection, by: str | timedelta) -> pl.DataFrame:
    """Return `compute_tendency` of the selected posts per non-null value of the column `by`, or per period of length
    `by`, a whole number of hours.

    Results are cached, since most pages repeat the same queries.
    """
    return _summarize_sentiment_cached(results[POSTS_STEP], selection, by).clone()


def summarize_selection_sentiment(results: Results, selection: Selection = ALL_POSTS) -> dict[str, Any]:
    """Return the single row of `compute_tendency` for all selected posts."""
    return _summarize_sentiment_cached(results[POSTS_STEP], selection, None).row(0, named=True)


@lru_cache(maxsize=256)
def _get_time_range_cached(result: Result, selection: Selection) -> tuple[Any, ...]:
    return _select_aggregates(result, selection).select(pl.min("first"), pl.max("last")).collect().row(0)


def get_time_range(results: Results, selection: Selection) -> tuple[datetime, datetime]:
    """Return the times of the first and last selected post."""
    first, last = _get_time_range_cached(results[POSTS_STEP], selection)
    if first is None:
        raise InsufficientDataError("posts.none")
    return first, last


def load_posts_by_row(results: Results, rows: Sequence[int], columns: Sequence[str] | None = None) -> pl.DataFrame:
    """Return the posts with the given `rows`, in that order. Intended for a small number of rows."""
    return read_post_rows(results[POSTS_STEP], rows, columns)


#: A proxy for a post's reach.
ENGAGEMENT = pl.sum_horizontal("reposts", "comments", "likes")


def select_top_posts(
    results: Results, posts: pl.LazyFrame, count: int, by: pl.Expr = ENGAGEMENT, columns: Sequence[str] | None = None
) -> pl.DataFrame:
    """Return the `count` posts that rank highest on `by`, at most one per copy group."""
    candidates = posts.select("row", "copy_group", _rank=by).top_k(
        50 * count, by=["_rank", "row"], reverse=[False, True]
    )
    distinct_candidates = candidates.sort("_rank", "row", descending=[True, False]).unique(
        "copy_group", keep="first", maintain_order=True
    )
    return load_posts_by_row(results, distinct_candidates.head(count).collect()["row"].to_list(), columns)
