"""Deferred rendering of the content below the first screen, where the browser would spend most of its time.

The first script run of a view ends at a placeholder, which requests a complete run when the reader scrolls or is idle.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass

import streamlit as st

from pages.components.shell import view_state
from pages.components.shell.scripts import load_component
from pipeline.core.i18n import t

_VIEW_KEY, _VIEWPORT_HEIGHT_KEY, _PLACEHOLDER_KEY = "fold.view", "fold.viewport_height", "fold.placeholder"
#: The controls of these parameters can be used while scrolled down, so a change must not shorten the page.
_IGNORED_PARAMETERS = ("lang", "tab", "zoomable")
#: In pixels. The viewport's height is known from the placeholder's first request.
_DEFAULT_VIEWPORT_HEIGHT, _HEADING_HEIGHT = 900, 125
#: In pixels. With less of a card in view, only its title would be visible.
_MIN_VISIBLE_HEIGHT = 80


class _FoldReached(BaseException):
    """Ends the page script. Unlike `st.stop`, it lets Streamlit discard the state of the omitted widgets."""


@dataclass
class _Fold:
    remaining_height: int
    is_enabled: bool = False


_current_fold: ContextVar[_Fold | None] = ContextVar("fold", default=None)


@contextmanager
def track_fold(page_name: str) -> Iterator[None]:
    """Let the page in the block end at the fold, if it is a new view of the same event, without a click.

    A link and a change of event render the whole page.
    """
    parameters = view_state.get_parameters()
    view = page_name, {name: text for name, text in parameters.items() if name not in _IGNORED_PARAMETERS}
    previous_view, st.session_state[_VIEW_KEY] = st.session_state.get(_VIEW_KEY, view), view
    is_new_view = previous_view != view and previous_view[1].get("event") == parameters.get("event")
    has_click = any(name.startswith(view_state.CLICK_PREFIX) for name in parameters)
    # Only a browser sends a time zone, and only a browser runs the placeholder's script.
    can_fold = is_new_view and not has_click and st.context.timezone is not None
    viewport_height = st.session_state.get(_VIEWPORT_HEIGHT_KEY, _DEFAULT_VIEWPORT_HEIGHT)
    token = _current_fold.set(_Fold(viewport_height - _HEADING_HEIGHT) if can_fold else None)
    try:
        with suppress(_FoldReached):
            yield
    finally:
        _current_fold.reset(token)


def enable_fold() -> None:
    """Allow the page to end at the fold from here on. No later code may fill a container above this point."""
    if fold := _current_fold.get():
        fold.is_enabled = True


def is_first_screen_run() -> bool:
    """Return whether this script run may omit hidden content, provided that revealing it starts another run."""
    return _current_fold.get() is not None


def add_height(height: int) -> None:
    """Count `height` pixels of rendered content. An underestimate only renders more than is visible."""
    if fold := _current_fold.get():
        fold.remaining_height -= height


def _store_viewport_height() -> None:
    if isinstance(height := st.session_state[_PLACEHOLDER_KEY]["request"], int):
        st.session_state[_VIEWPORT_HEIGHT_KEY] = height


def is_below_fold() -> bool:
    """Return whether the fold is enabled and the content so far fills the viewport."""
    fold = _current_fold.get()
    return fold is not None and fold.is_enabled and fold.remaining_height < _MIN_VISIBLE_HEIGHT


def stop_below_fold() -> None:
    """End the page with the placeholder, if `is_below_fold`."""
    if is_below_fold():
        load_component("fold", "<output data-fold></output>")(
            key=_PLACEHOLDER_KEY,
            # A new `view` restarts the script on a placeholder that stays mounted.
            data={"label": t("shell.loading"), "margin": _MIN_VISIBLE_HEIGHT, "view": st.session_state[_VIEW_KEY]},
            on_request_change=_store_viewport_height,
        )
        raise _FoldReached
