"""Warming of the query caches, so that a page's first visit after a run costs no more than its second.

The page scripts themselves run in Streamlit's bare mode, where every widget has its default and nothing is sent.
"""

import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from queue import SimpleQueue

import psutil
import streamlit as st

from pipeline.core.i18n import Language, get_language, use_language
from pipeline.core.paths import PROJECT_ROOT
from pipeline.posts.column_cache import load_columns
from pipeline.posts.schema import POSTS_STEP
from pipeline.storage.results import Results

#: Returns the context in which the page with the given name runs, as a viewer, who cannot change anything.
PageOpener = Callable[[str], AbstractContextManager[None]]

#: The pages with expensive queries, the most visited first.
WARMED_PAGES = (
    *("overview", "events", "concerns", "help", "topics", "map", "forecast", "posts", "sentiment", "words"),
    *("voices", "centres", "changes", "chronology", "stages", "spread", "events_compared", "report"),
)
#: Of the physical memory.
_COLUMN_CACHE_MEMORY_SHARE = 1 / 8
_BARE_MODE_LOGGERS = ("scriptrunner_utils.script_run_context", "state.session_state_proxy")

_requests: SimpleQueue[tuple[str, Language, Results, PageOpener]] = SimpleQueue()
#: The result keys of the latest request, by event and language.
_requested_keys: dict[tuple[str, Language], dict[str, str]] = {}
_is_serving = threading.Event()


def request_warming(event_id: str, results: Results, open_page: PageOpener) -> None:
    """Queue the pages of the event `event_id` in the current language, once per published run."""
    view = event_id, get_language()
    if _is_serving.is_set() and _requested_keys.get(view) != results.published.keys:
        _requested_keys[view] = results.published.keys
        _requests.put((*view, results, open_page))


def warm_page(name: str, event_id: str, open_page: PageOpener) -> None:
    """Run the page `name` without a session. Its errors are left for a visit to report."""
    # Without a session, the state is one object for the whole process.
    st.session_state.clear()
    st.session_state.update(event=event_id, language=get_language())
    path = PROJECT_ROOT / "pages" / f"{name}.py"
    with suppress(Exception), open_page(name):
        # Cache keys contain the module name, which is `__main__` in a session. `runpy` would replace that module.
        exec(compile(path.read_bytes(), str(path), "exec"), {"__name__": "__main__", "__file__": str(path)})


def accept_requests() -> None:
    """Make `request_warming` queue its requests, for a later `serve_requests`."""
    _is_serving.set()


def serve_requests(wait_until_idle: Callable[[], None]) -> None:
    """Serve requests forever, calling `wait_until_idle` before each page. A newer request replaces an older one."""
    for name in _BARE_MODE_LOGGERS:
        logging.getLogger(f"streamlit.runtime.{name}").disabled = True
    while True:
        event_id, language, results, open_page = _requests.get()
        wait_until_idle()
        # A missing or corrupt result is reported by the page that reads it.
        with suppress(Exception):
            load_columns(results[POSTS_STEP], int(psutil.virtual_memory().total * _COLUMN_CACHE_MEMORY_SHARE))
        with use_language(language):
            for name in WARMED_PAGES:
                wait_until_idle()
                if not _requests.empty():
                    break
                warm_page(name, event_id, open_page)
