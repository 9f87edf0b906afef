"""Filling the case table from stored events."""

from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from ...core.schema import POST_DATE
from ...posts.selection import ENGAGEMENT, select_posts
from ...storage.results import Results
from ..response.queries import compute_response_delays, get_incident_time
from ..response.settings import ResponseTimeline
from .settings import Case, CaseTable

OPINION_LEADER_COUNT = 3


def measure_event(results: Results) -> dict[str, float | None]:
    """Return the case-table values derivable from `results`; None where the export lacks the inputs."""
    posts = select_posts(results)
    has_author = pl.col("author").is_not_null()
    accounts = posts.filter(has_author).group_by("author").agg(reach=ENGAGEMENT.sum())
    account_days = pl.struct("author", POST_DATE).filter(has_author).n_unique()
    measurements = (
        posts.select(
            negative_posts=(pl.col("polarity") == "negative").sum(),
            activity=pl.when(has_author.any()).then((has_author.sum() / account_days).round(2)),
            media=pl.when((pl.col("account_type") != "public").any()).then(
                pl.col("author").filter(pl.col("account_type") == "media").n_unique()
            ),
        )
        .collect()
        .row(0, named=True)
    )
    measurements["leader_reach"] = (
        accounts.select(pl.col("reach").top_k(OPINION_LEADER_COUNT).sum()).collect().item() or None
    )
    if responses := results.load_current_settings(ResponseTimeline).responses:
        measurements["response_hours"] = round(
            max(compute_response_delays(responses, get_incident_time(results))["first"] or 0, 0), 1
        )
    return measurements


def fill_case_table(table: CaseTable, events: Iterable[tuple[str, dict[str, float | None]]]) -> CaseTable:
    """Fill missing values of the cases named in `events`, and append new cases. Existing values are unchanged."""
    cases = list(table.cases)
    for name, measurements in events:
        if name not in (case.name for case in cases):
            cases.append(Case(name, (None,) * len(table.columns)))
        index = [case.name for case in cases].index(name)
        pairs = zip(table.columns, cases[index].values, strict=True)
        cases[index] = Case(
            name, tuple(measurements.get(column) if value is None else value for column, value in pairs)
        )
    return replace(table, cases=tuple(cases))
