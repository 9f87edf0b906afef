"""Sentences on the time window and on under-collected days."""

from datetime import datetime, timedelta

from ...core.formatting import format_date, format_list, format_number
from ...core.i18n import t
from ...storage.results import Results
from ..schema import WINDOW_STEP, WindowMetadata
from ..selection import ALL_POSTS, Selection

_MAX_LISTED_RUN_COUNT = 5


def format_window_bounds(metadata: WindowMetadata) -> dict[str, str]:
    """Return the window's `first` and `last` day as message fields."""
    first, last = datetime.fromisoformat(metadata["first"]), datetime.fromisoformat(metadata["last"])
    return {"first": format_date(first, True), "last": format_date(last, last.year != first.year)}


def _format_day_range(start: datetime, end: datetime) -> str:
    first, last = format_date(start), format_date(end - timedelta(days=1))
    return first if first == last else t("window.days", first=first, last=last)


def format_window_warnings(
    results: Results, selection: Selection = ALL_POSTS, includes_outside: bool = True
) -> list[str]:
    """Return warnings on under-collected days in `selection` and, if `includes_outside`, posts outside the window."""
    if not (window := results.get(WINDOW_STEP)):
        return []
    warnings = []
    outside_count = window.metadata["posts_before"] + window.metadata["posts_after"]
    if includes_outside and outside_count:
        warnings.append(t("window.outside", n=format_number(outside_count), **format_window_bounds(window.metadata)))
    day_ranges = [
        _format_day_range(start, end)
        for start, end in window.read_table("under_collected", ["start", "end"]).rows()
        if (selection.start is None or end > selection.start) and (selection.end is None or start < selection.end)
    ]
    if day_ranges:
        warnings.append(t("window.under_collected", days=format_list(day_ranges[-_MAX_LISTED_RUN_COUNT:])))
    return warnings
