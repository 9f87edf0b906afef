"""Markdown escaping, error display, and wrappers that restore the language outside the main script run."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from pipeline.core.errors import InsufficientDataError
from pipeline.core.i18n import get_language, use_language
from pipeline.posts.presenters.failures import format_failure
from pipeline.storage import files
from pipeline.storage.staging import create_staging_directory

P = ParamSpec("P")
R = TypeVar("R")

_DIALOG_OPEN_KEY = "dialog.is_open"
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit detects links, emoji codes and icons after unescaping, so a word joiner is inserted to disable them.
_AUTOLINK_BOUNDARY = re.compile(r"(?<=[:@])(?=[A-Za-z/+_-]|\d+[a-z:])|(?<=www)(?=\.)", re.IGNORECASE)


def escape_markdown(text: object) -> str:
    """Escape `text` and collapse its whitespace.

    Apply it to user text in labels, captions and alerts, which Streamlit parses as Markdown.
    """
    return _PUNCTUATION.sub(r"\\\g<0>", _AUTOLINK_BOUNDARY.sub("\u2060", " ".join(str(text).split())))


@contextmanager
def display_errors() -> Iterator[None]:
    """Display an exception raised in the block as one message, and continue the page."""
    try:
        yield
    except InsufficientDataError as reason:
        st.info(escape_markdown(reason))
    except Exception as error:
        st.error(escape_markdown(format_failure(error)))


@contextmanager
def write_temporary_upload(upload: UploadedFile) -> Iterator[Path]:
    """Yield `upload` as a temporary file with the same suffix, for readers that require a path."""
    with create_staging_directory() as directory:
        upload.seek(0)
        yield files.store_by_digest(directory, upload, upload.name)


def bind_language(function: Callable[P, R]) -> Callable[P, R]:
    """Bind the current language to `function`.

    Streamlit runs callbacks and a download's `data` on threads with no language set.
    """
    language_code = get_language()

    @wraps(function)
    def call_with_language(*args: P.args, **kwargs: P.kwargs) -> R:
        with use_language(language_code):
            return function(*args, **kwargs)

    return call_with_language


def _wrap_partial_rerun(function: Callable[P, None]) -> Callable[P, None]:
    @wraps(function)
    def call_with_context(*args: P.args, **kwargs: P.kwargs) -> None:
        with use_language(st.session_state["language"]), display_errors():
            function(*args, **kwargs)

    return call_with_context


def create_fragment(function: Callable[P, None], **options: Any) -> Callable[P, None]:
    """Wrap `function` in `st.fragment`, preserving the language and error display."""
    # Without a session, as in cache warming, Streamlit would skip the fragment.
    if get_script_run_ctx(suppress_warning=True) is None:
        return function
    return st.fragment(_wrap_partial_rerun(function), **options)


def create_dialog(title: str, function: Callable[P, None], **options: Any) -> Callable[P, None]:
    """Wrap `function` in `st.dialog`, preserving the language and error display.

    Call the result immediately, to open the dialog.
    """
    st.session_state[_DIALOG_OPEN_KEY] = True
    return st.dialog(escape_markdown(title), on_dismiss=mark_dialog_closed, **options)(_wrap_partial_rerun(function))


def mark_dialog_closed() -> None:
    """Record that no dialog is open. A dismissal and every run of the whole page close it."""
    st.session_state[_DIALOG_OPEN_KEY] = False


def is_dialog_open() -> bool:
    """Return whether a dialog is open, in which case a timer must not rerun the page."""
    return bool(st.session_state.get(_DIALOG_OPEN_KEY))


def open_lazy_expander(name: str, label: str, is_expanded: bool = False) -> DeltaGenerator | None:
    """Render the expander `name` and return it if it is open, so that closed content is neither computed nor sent."""
    expander = st.expander(label, is_expanded, key=f"expander.{name}", on_change="rerun")
    return expander if expander.open else None
