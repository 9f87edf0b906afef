"""The navigation: eight sections in the sidebar, and the current section's pages above the title."""

from collections.abc import Mapping
from copy import copy
from functools import cache

import streamlit as st

from pipeline.core.access import Role
from pipeline.core.i18n import t
from pipeline.core.paths import PROJECT_ROOT
from pipeline.features.forecast.schema import FORECAST_STEP
from pipeline.features.help.schema import HELP_STEP
from pipeline.features.spread.schema import SPREAD_STEP
from pipeline.posts.event_type import get_event_type
from pipeline.posts.schema import HOTSPOTS_STEP, POSTS_STEP
from pipeline.storage.results import Results, StepId

#: Pages by section, in the order of the daily work. A page is `pages/NAME.py`, with the messages `shell.page.NAME` and
#: `shell.question.NAME`; a section has the message `shell.section.NAME`.
MENU = {
    "events": ("events", "events_compared", "antecedents", "storage"),
    "overview": ("overview", "changes", "chronology"),
    "concerns": ("concerns", "help"),
    "topics": ("topics", "sentiment", "words", "voices"),
    "map": ("map", "centres"),
    "trend": ("forecast", "stages", "spread", "whatif"),
    "posts": ("posts", "excluded", "labelling", "lexicon", "places", "models", "comparison"),
    "report": ("report", "present", "response"),
}
#: Pages that are not registered for the viewer role.
ANALYST_ONLY_PAGES = ("excluded", "labelling", "lexicon", "places", "models", "comparison", "storage")
#: Pages that are empty without the result of a step.
_PAGES_BY_REQUIRED_STEP: dict[StepId, tuple[str, ...]] = {
    HELP_STEP: ("help",),
    HOTSPOTS_STEP: ("map", "centres"),
    FORECAST_STEP: ("forecast",),
    SPREAD_STEP: ("spread", "whatif"),
}


def list_empty_pages(results: Results) -> set[str]:
    """Return the pages that the event's type or data cannot fill. A failed step's page is kept, to show the cause."""
    if POSTS_STEP not in results:
        return set()
    empty_pages = {
        name
        for step, names in _PAGES_BY_REQUIRED_STEP.items()
        if step in results.published.keys and not results.has_failed(step) and step not in results
        for name in names
    }
    help_result = results.get(HELP_STEP)
    if help_result and not help_result.metadata["requests"] and get_event_type(results) != "disaster":
        empty_pages.add("help")
    # The map also shows the authors' IP regions, which need no place name in the text.
    if "map" in empty_pages and results[POSTS_STEP].scan_table("posts", ["ip_region"]).count().collect().item():
        empty_pages.remove("map")
    return empty_pages


@cache
def _build_page_prototype(name: str, title: str) -> st.Page:
    """Return a page for each script run to copy: creating one resolves its path, and `st.navigation` mutates it."""
    return st.Page(PROJECT_ROOT / "pages" / f"{name}.py", title=title)


def resolve_page(role: Role | None) -> tuple[str, dict[str, st.Page]]:
    """Register the pages that `role` may open. Return the requested page's name, and all pages by name."""
    pages = {
        name: copy(_build_page_prototype(name, t(f"shell.page.{name}")))
        for names in MENU.values()
        for name in names
        if role != "viewer" or name not in ANALYST_ONLY_PAGES
    }
    # Streamlit serves the default page only at `/`, so it is registered separately from `/events`.
    root_page = st.Page(PROJECT_ROOT / "pages" / "events.py", title=pages["events"].title, url_path="-", default=True)
    current_page = st.navigation([*pages.values(), root_page], position="hidden")
    if current_page is root_page:
        pages["events"] = root_page
    return next(name for name, page in pages.items() if page is current_page), pages


def render_section_links(pages: Mapping[str, st.Page], current_name: str, parameters: Mapping[str, str]) -> None:
    """Render one link per section that has one of `pages`. The links carry the query `parameters`."""
    with st.container(gap="xsmall"):
        for section, all_names in MENU.items():
            if names := [name for name in all_names if name in pages]:
                # Streamlit highlights only a link to the current page.
                page = pages[current_name if current_name in names else names[0]]
                label = t(f"shell.section.{section}") if len(names) > 1 else page.title
                st.page_link(page, label=label, width="stretch", query_params=parameters)


def render_page_links(pages: Mapping[str, st.Page], current_name: str, parameters: Mapping[str, str]) -> None:
    """Render links to those of `pages` in the section of `current_name`; nothing if it is the only one."""
    names = [name for section in MENU.values() if current_name in section for name in section if name in pages]
    if len(names) > 1:
        with st.container(horizontal=True, gap="xsmall", key="page_links"):
            for name in names:
                st.page_link(pages[name], query_params=parameters)
