"""The developments, tolls and corrections of an event, with the analyst's edits applied."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from typing import Any

import polars as pl

from ...core.schema import TIME_DTYPE
from ...posts.schema import STAGES_STEP
from ...posts.selection import ALL_POSTS, Selection, load_posts_by_row
from ...storage.query_cache import cache_query
from ...storage.results import Results
from .algorithms.subject import find_place_names, is_foreign_place
from .schema import CHRONOLOGY_STEP, MIN_DEVELOPMENT_COUNT, Correction, Development, Excerpt, Toll
from .settings import AddedDevelopment, ChronologyEdits, DevelopmentOverride

EXPORT_COLUMNS = ("time", "kind", "headline", "posts", "source", "source_row", "institution")
#: The number of unselected developments that the analyst can pin.
_CANDIDATE_COUNT = 30


def _apply_override(development: Development, overrides: Iterable[DevelopmentOverride]) -> Development:
    matching_overrides = [item for item in overrides if not set(item.digests).isdisjoint(development.digests)]
    if not matching_overrides:
        return development
    override = matching_overrides[-1]
    return replace(
        development,
        headline=override.headline or development.headline,
        kind=override.kind or development.kind,
        role=development.role if override.kind in (None, development.kind) else "other",
        time=override.time or development.time,
        has_clock=development.has_clock or override.time is not None,
        is_pinned=override.is_pinned,
        is_hidden=override.is_hidden,
        is_edited=any((override.headline, override.kind, override.time)),
    )


def _convert_addition(entry: AddedDevelopment) -> Development:
    institution = entry.institution or None
    return Development(
        entry.id, entry.time, True, entry.kind, entry.headline, 0, institution, False, None, is_edited=True
    )


def is_visible(development: Development) -> bool:
    """Return whether `development` is part of the chronology."""
    return not development.is_hidden and (development.is_selected or development.is_pinned or development.is_edited)


def load_extracted_developments(results: Results) -> list[Development]:
    """Return every group of headlines as extracted, without the analyst's edits."""
    rows = results[CHRONOLOGY_STEP].read_table("developments").iter_rows(named=True)
    return [replace(Development(**row), digests=tuple(row["digests"])) for row in rows]


def _read_story_rows(results: Results, table_name: str) -> list[dict[str, Any]]:
    result = results[CHRONOLOGY_STEP]
    return result.read_table(table_name).to_dicts() if result.metadata.get("has_story") else []


def load_excerpts(results: Results) -> list[Excerpt]:
    """Return the wording for the summary of each selected development, the most important first."""
    return [Excerpt(**row) for row in _read_story_rows(results, "excerpts")]


@cache_query
def load_candidates(results: Results) -> list[Development]:
    """Return the visible and hidden developments and the best unselected ones, in time order."""
    edits = results.load_current_settings(ChronologyEdits)
    developments = [_apply_override(item, edits.overrides) for item in load_extracted_developments(results)]
    developments.sort(key=lambda item: -item.score)
    unselected = [item for item in developments if item.score and not (is_visible(item) or item.is_hidden)]
    candidates = [item for item in developments if is_visible(item) or item.is_hidden] + unselected[:_CANDIDATE_COUNT]
    return sorted([*candidates, *map(_convert_addition, edits.additions)], key=lambda item: item.time)


def get_selection_range(results: Results, selection: Selection) -> tuple[datetime | None, datetime | None]:
    """Return the start and exclusive end that the dates and stage of `selection` allow; None if unbounded."""
    bounds = [(selection.start, selection.end)]
    if selection.stage is not None:
        bounds += results[STAGES_STEP].read_table("stages").filter(stage=selection.stage).select("start", "end").rows()
    starts, ends = zip(*bounds, strict=True)
    return max(filter(None, starts), default=None), min(filter(None, ends), default=None)


def load_developments(results: Results, selection: Selection = ALL_POSTS) -> list[Development]:
    """Return the chronology in time order. Only the dates and stage of `selection` apply."""
    start, end = get_selection_range(results, selection)
    return [
        item
        for item in load_candidates(results)
        if is_visible(item) and (start is None or item.time >= start) and (end is None or item.time < end)
    ]


def has_news_chronology(results: Results) -> bool:
    """Return whether news items, as opposed to retellings, give at least `MIN_DEVELOPMENT_COUNT` developments."""
    return sum(not item.is_retold for item in load_developments(results)) >= MIN_DEVELOPMENT_COUNT


def load_official_responses(results: Results) -> list[Development]:
    """Return the chronology's official responses and corrections, in time order."""
    return [
        item
        for item in load_developments(results)
        if item.kind in ("response", "finding", "correction") and not item.is_retold
    ]


def load_headlines_by_digest(results: Results) -> dict[str, str]:
    """Return the displayed headline of the development that contains each headline digest."""
    overrides = results.load_current_settings(ChronologyEdits).overrides
    developments = (_apply_override(item, overrides) for item in load_extracted_developments(results))
    return {digest: item.headline for item in developments for digest in item.digests}


def get_development_rows(results: Results, key: str) -> tuple[int, ...]:
    """Return the rows of the posts that carry or repost a headline of the development `key`."""
    return tuple(results[CHRONOLOGY_STEP].scan_table("members").filter(key=key).collect()["row"])


def load_tolls(results: Results) -> list[Toll]:
    """Return the successive totals of every measure, the gravest measure first and each in order of validity."""
    return [Toll(**row) for row in results[CHRONOLOGY_STEP].read_table("tolls").iter_rows(named=True)]


def load_latest_tolls(results: Results) -> dict[str, Toll]:
    """Return the figure in force for each measure that an institution has reported, the gravest first."""
    return {toll.measure: toll for toll in load_tolls(results) if toll.is_latest}


def load_additional_tolls(results: Results) -> list[Toll]:
    """Return the deaths in force in further provinces, and then later figures that have no `institution`."""
    return [Toll(**row) for row in _read_story_rows(results, "additional_tolls")]


def is_overseas_event(results: Results) -> bool:
    """Return whether the first place in the event's proposed name, or else its most frequent place, is abroad."""
    result = results.get(CHRONOLOGY_STEP)
    names = [*find_place_names(result.metadata["name"]), *result.metadata["places"]] if result else []
    return bool(names) and is_foreign_place(names[0])


def load_corrections(results: Results) -> list[Correction]:
    """Return the claims that an institution denied, in time order."""
    return [Correction(**row) for row in results[CHRONOLOGY_STEP].read_table("corrections").iter_rows(named=True)]


def build_export_table(results: Results) -> pl.DataFrame:
    """Return the chronology with `EXPORT_COLUMNS`. `source` and `source_row` locate each entry's first post."""
    developments = load_developments(results)
    rows = [item.row for item in developments if item.row is not None]
    location_by_row = dict(zip(rows, load_posts_by_row(results, rows, ["source", "source_row"]).rows(), strict=True))
    records = [
        (item.time, item.kind, item.headline, item.post_count, *location, item.institution)
        for item in developments
        for location in [(None, None) if item.row is None else location_by_row[item.row]]
    ]
    dtypes = (TIME_DTYPE, pl.String, pl.String, pl.Int64, pl.String, pl.Int64, pl.String)
    return pl.DataFrame(records, dict(zip(EXPORT_COLUMNS, dtypes, strict=True)), orient="row")
