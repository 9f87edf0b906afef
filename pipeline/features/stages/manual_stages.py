"""Normalisation and validation of the stages that an analyst enters."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

from ...core.errors import InsufficientDataError, UserError
from ...core.schema import TIMEZONE_NAME
from ...posts.settings import Phase, StageDefinition


def parse_manual_stages(
    rows: Iterable[tuple[datetime | None, Phase | None, str | None]],
) -> tuple[StageDefinition, ...]:
    """Convert (start, phase, name) `rows` to stages. Skip a blank row, and raise `UserError` for an incomplete one."""
    stages = []
    for row_number, (start, phase, name) in enumerate(rows, 1):
        if start and phase:
            stages.append(StageDefinition(start, phase, (name or "").strip()))
        elif start or phase or name:
            raise UserError("window.incomplete_stage", row=row_number)
    return tuple(stages)


def normalize_manual_stages(stages: tuple[StageDefinition, ...]) -> list[StageDefinition]:
    """Return `stages` in China time, sorted by start."""
    if not stages:
        raise InsufficientDataError("topics.stages.none_by_hand")
    localized_stages = (replace(stage, start=stage.start.replace(tzinfo=ZoneInfo(TIMEZONE_NAME))) for stage in stages)
    return sorted(localized_stages, key=lambda stage: stage.start)


def validate_manual_stages(stages: tuple[StageDefinition, ...], first_time: datetime, last_time: datetime) -> None:
    """Raise `UserError` for a stage that could contain no post between `first_time` and `last_time`, instead of
    dropping it silently.
    """
    for previous_stage, stage in pairwise(normalize_manual_stages(stages)):
        if not max(previous_stage.start, first_time) < stage.start <= last_time:
            times = {"start": stage.start, "first": first_time, "last": last_time}
            raise UserError(
                "topics.stages.bad_start", **{name: f"{timestamp:%Y-%m-%d %H:%M}" for name, timestamp in times.items()}
            )
