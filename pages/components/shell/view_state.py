"""The view's state, stored only in the URL so that a link reproduces it and the browser's Back button restores it.

The parameters are `event`, `lang`, the filters, view options such as `unit`, and one `click.GROUP` per clicked group of
blocks. A click's value is a query string of its own. It becomes an ordinary filter when another filter changes or
another page opens.
"""

from collections.abc import Mapping
from typing import Any
from urllib.parse import parse_qsl

import streamlit as st

from pages.components.posts.parameters import FILTER_PARAMETERS, decode_conditions, encode_conditions
from pipeline.posts.selection import Selection

CLICK_PREFIX = "click."
#: Parameters that other pages do not inherit, besides the clicks.
_PAGE_PARAMETERS = ("tab",)
#: The session state keys that code may assign, by parameter.
_STATE_KEYS = {"event": "event", "lang": "language"}
_LAST_PARAMETERS_KEY = "view.parameters"


def get_parameters() -> dict[str, str]:
    """Return the URL's query parameters."""
    return st.query_params.to_dict()


def set_parameters(parameters: Mapping[str, str | None]) -> None:
    """Replace the query parameters with the non-empty ones of `parameters`, as one browser history entry."""
    values = {name: value for name, value in parameters.items() if value}
    st.session_state[_LAST_PARAMETERS_KEY] = values
    if values != get_parameters():
        st.query_params.from_dict(values)


def update_parameters(changes: Mapping[str, str | None]) -> None:
    """Set the query parameters in `changes`. An empty value removes its parameter."""
    set_parameters({**get_parameters(), **changes})


def resolve_parameters() -> dict[str, str]:
    """Return the parameters of this script run: the URL's, with any event or language that code has selected since."""
    last_parameters = st.session_state.get(_LAST_PARAMETERS_KEY, {})
    # `st.switch_page` clears the URL.
    parameters = get_parameters() or list_inherited_parameters(last_parameters)
    for name, state_key in _STATE_KEYS.items():
        value = st.session_state.get(state_key)
        if value and value != last_parameters.get(name) and value != parameters.get(name):
            if name == "event" and name in last_parameters:
                # Stages, topics and places belong to one event.
                parameters = {}
            parameters = (merge_clicks(parameters) if last_parameters else parameters) | {name: value}
    return {name: last_parameters[name] for name in _STATE_KEYS if name in last_parameters} | parameters


def store_parameters(parameters: Mapping[str, str | None]) -> None:
    """Write the resolved `parameters` to the URL, and their event and language to the session state."""
    st.session_state.update({state_key: parameters.get(name) for name, state_key in _STATE_KEYS.items()})
    set_parameters(parameters)


def parse_click(text: str) -> dict[str, Any]:
    """Return the `Selection` fields in the value `text` of a click parameter; empty if it selects another item."""
    return decode_conditions(dict(parse_qsl(text)))


def list_filter_clicks(parameters: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """Return the `Selection` fields of each click that has any, by parameter name."""
    clicks = {name: parse_click(text) for name, text in parameters.items() if name.startswith(CLICK_PREFIX)}
    return {name: conditions for name, conditions in clicks.items() if conditions}


def merge_clicks(parameters: Mapping[str, str]) -> dict[str, str]:
    """Return `parameters` with the clicks that select posts converted to ordinary filters."""
    if not (clicks := list_filter_clicks(parameters)):
        return dict(parameters)
    selection = Selection(**decode_conditions(parameters))
    for conditions in clicks.values():
        selection = selection.narrow_filters(**conditions)
    other_parameters = {name: text for name, text in parameters.items() if name not in (*clicks, *FILTER_PARAMETERS)}
    return other_parameters | encode_conditions(vars(selection))


def list_inherited_parameters(parameters: Mapping[str, str]) -> dict[str, str]:
    """Return the parameters for a link to another page."""
    return {
        name: text
        for name, text in merge_clicks(parameters).items()
        if name not in _PAGE_PARAMETERS and not name.startswith(CLICK_PREFIX)
    }


def set_filter(name: str, text: str) -> None:
    """Set the filter parameter `name` to `text`, overriding any click on the same field. Usable as a callback."""
    set_parameters({**merge_clicks(get_parameters()), name: text, **({"period": ""} if name == "dates" else {})})


def clear_filters() -> None:
    """Remove every filter and every click. Usable as a callback."""
    update_parameters({name: None for name in get_parameters() if name in FILTER_PARAMETERS or CLICK_PREFIX in name})
