"""The posts behind a section's paragraphs, for those that name none themselves."""

from collections.abc import Callable
from contextlib import suppress

from ..features.concerns.queries import get_concern_rows, load_concerns
from ..features.help.queries import load_requests
from ..posts.selection import Selection
from ..storage.results import Results
from .changes import find_centres_or_empty

#: A selection, and the rows that restrict it further or None.
Evidence = tuple[Selection, tuple[int, ...] | None]
_LEADING_CONCERN_COUNT = 3


def _select_concern_posts(results: Results, selection: Selection) -> Evidence:
    concerns = load_concerns(results, selection)[:_LEADING_CONCERN_COUNT]
    rows = {row for concern in concerns for row in get_concern_rows(results, selection, concern.id, "own")}
    return selection, tuple(sorted(rows))


def _select_help_posts(results: Results, selection: Selection) -> Evidence:
    return selection, tuple(load_requests(results, selection).filter(dismissed=False)["row"])


def _select_leading_centre_posts(results: Results, selection: Selection) -> Evidence:
    return selection.apply_filters(place=next(iter(find_centres_or_empty(results, selection)), None)), None


_SELECTORS: dict[str, Callable[[Results, Selection], Evidence]] = {
    "concerns": _select_concern_posts,
    "help": _select_help_posts,
    "regions": _select_leading_centre_posts,
    "outlook": lambda results, selection: (selection.apply_filters(polarities=("negative",)), None),
}


def select_section_evidence(results: Results, selection: Selection, section_name: str) -> Evidence:
    """Return the posts of `selection` that the section `section_name` describes.

    If its query fails, return all of `selection`: the section itself reports that failure.
    """
    if selector := _SELECTORS.get(section_name):
        with suppress(Exception):
            return selector(results, selection)
    return selection, None
