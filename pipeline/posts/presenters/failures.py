"""Notices of failed steps, shared by pages and reports."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from ...core.errors import InsufficientDataError, StepFailedError
from ...core.formatting import format_list
from ...core.i18n import t
from ...engine.runner import format_error
from ...storage.results import Results

T = TypeVar("T")


def format_failure_notice(results: Results, steps: Iterable[str]) -> str:
    """Name the failed steps among `steps`; return "" if none failed."""
    step_names = [t(f"workflow.step.{step}") for step in steps if results.has_failed(step)]
    return t("workspace.steps_failed", steps=format_list(step_names)) if step_names else ""


def format_failure(error: Exception) -> str:
    """Return the user-facing text for `error`. An unexpected error is logged."""
    return str(error if isinstance(error, StepFailedError) else format_error(error))


def query_optional(query: Callable[[], T], default: T) -> T:
    """Return `default` if a step that `query` reads has no result. The caller must show `format_failure_notice`."""
    try:
        return query()
    except (InsufficientDataError, StepFailedError):
        return default
