"""Access to the time range and coverage of an event."""

from datetime import datetime
from typing import Any

import polars as pl

from ...core.errors import UserError
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import Result, Results
from ..schema import WINDOW_STEP
from .settings import WindowSettings

#: Whether a labelled post lies inside the window, counted or not.
IS_IN_WINDOW = pl.col("exclusion_reason").ne_missing("outside_window")


def get_window_result(results: Results) -> Result[Any]:
    """Return the window's result, or the import's if the window step has not run.

    Both have the table `gaps` and the metadata `first`, `last`, `covered_until` and `last_hour_cut`.
    """
    return results.get(WINDOW_STEP) or results[IMPORT_STEP]


def validate_window_settings(results: Results, settings: WindowSettings) -> None:
    """Raise `UserError` if the bounds of `settings` are reversed or select no post."""
    if settings.first_day and settings.last_day and settings.first_day > settings.last_day:
        raise UserError("window.reversed", first=str(settings.first_day), last=str(settings.last_day))
    days = results[WINDOW_STEP].read_table("daily_counts")["date"]
    if not days.is_between(settings.first_day or days[0], settings.last_day or days[-1]).any():
        raise UserError("window.empty", first=str(days[0]), last=str(days[-1]))


def load_outside_counts(results: Results) -> pl.DataFrame:
    """Return `date` and `posts` for each day outside the window."""
    window = results[WINDOW_STEP]
    first_day, last_day = (datetime.fromisoformat(window.metadata[edge]).date() for edge in ("first", "last"))
    return window.read_table("daily_counts").filter(~pl.col("date").is_between(first_day, last_day))
