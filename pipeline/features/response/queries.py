"""The incident time and the delays of the official responses."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import polars as pl

from ...posts.event_course import HOUR
from ...posts.periods import find_event_onset, load_hourly_counts
from ...storage.results import Results
from ..chronology.queries import load_headlines_by_digest, load_official_responses
from ..chronology.schema import CHRONOLOGY_STEP
from .settings import DEADLINE_HOURS, Response, ResponseKind, ResponseTimeline


def get_incident_time(results: Results, hours: pl.DataFrame | None = None) -> datetime:
    """Return the incident time entered by the analyst, or else the onset of the posts."""
    incident = results.load_current_settings(ResponseTimeline).incident
    return incident or find_event_onset(results, load_hourly_counts(results) if hours is None else hours)


def resolve_title(results: Results, response: Response) -> Response:
    """Return `response`, titled by its chronology headline if it was accepted from one."""
    if not response.headline_digest or CHRONOLOGY_STEP not in results:
        return response
    return replace(response, title=load_headlines_by_digest(results).get(response.headline_digest, ""))


def list_proposed_responses(results: Results) -> list[Response]:
    """Return the chronology's official responses that the timeline lacks. Those from added entries have a `title`."""
    accepted = results.load_current_settings(ResponseTimeline).responses
    proposals = []
    for item in load_official_responses(results) if CHRONOLOGY_STEP in results else []:
        if item.has_clock and not any(
            response.time == item.time or response.headline_digest in item.digests for response in accepted
        ):
            kind: ResponseKind = "press" if "发布会" in item.headline else "answer"
            is_added = item.row is None
            proposals.append(Response(item.time, kind, item.headline if is_added else "", "" if is_added else item.key))
    return proposals


def compute_response_delays(responses: Sequence[Response], start: datetime) -> dict[ResponseKind, float | None]:
    """Return the hours from `start` to the earliest response of each type, or None. Any type counts as `first`."""
    return {
        kind: min(
            ((response.time - start) / HOUR for response in responses if kind in ("first", response.kind)), default=None
        )
        for kind in DEADLINE_HOURS
    }
