"""Selectors and tabs whose value is a URL query parameter."""

from collections.abc import Mapping
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.components.shell.view_state import update_parameters

Option = TypeVar("Option")


def get_option(parameter: str, options: Mapping[Option, str], default: Option | None = None) -> Option:
    """Return the key of `options` that `parameter` names; otherwise `default`, or the first key."""
    text = st.query_params.get(parameter)
    return next((option for option in options if str(option) == text), default or next(iter(options)))


def _build_widget_key(parameter: str, labels: Mapping[Any, str]) -> str:
    # The browser sends labels, so changed labels need a new widget.
    return f"view.{parameter}.{hash(tuple(labels.items()))}"


def bind_option(parameter: str, labels: Mapping[Any, str], default: Any = None) -> dict[str, Any]:
    """Return the keyword arguments that bind a single-choice widget with the options `labels` to `parameter`."""
    key = _build_widget_key(parameter, labels)
    st.session_state[key] = get_option(parameter, labels, default)
    return {
        "options": list(labels),
        "format_func": labels.__getitem__,
        "key": key,
        "on_change": lambda: update_parameters({parameter: str(st.session_state[key])}),
    }


def select_option(parameter: str, label: str, labels: Mapping[Option, str], is_label_hidden: bool = False) -> Option:
    """Render a segmented control for `parameter` and return its value. A single option is not rendered."""
    if len(labels) > 1:
        visibility: Any = "collapsed" if is_label_hidden else "visible"
        st.segmented_control(label, required=True, label_visibility=visibility, **bind_option(parameter, labels))
    return get_option(parameter, labels)


def select_tab(labels: Mapping[str, str]) -> tuple[str, DeltaGenerator]:
    """Render tabs with `labels` by name. Return the open tab's name and container, so that only it is computed."""
    open_name, key = get_option("tab", labels), _build_widget_key("tab", labels)
    if len(labels) == 1:
        return open_name, st.container()
    name_by_label = {label: name for name, label in labels.items()}
    st.session_state[key] = labels[open_name]
    tabs = st.tabs(
        list(name_by_label), key=key, on_change=lambda: update_parameters({"tab": name_by_label[st.session_state[key]]})
    )
    return open_name, tabs[list(labels).index(open_name)]
