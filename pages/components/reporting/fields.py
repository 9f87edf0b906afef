"""Text fields that save themselves.

A click directly after typing interrupts the script run that would have saved the text, and the next run does not
repeat that run's callbacks. Each field therefore records the text that it displayed, and `save_changed_fields` compares
the widgets with those records at the start of every run.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

_FIELDS_STATE_KEY = "report.fields"


@dataclass
class _Field:
    saved_text: str
    save_text: Callable[[str], object]


def save_changed_fields() -> None:
    """Save the text of every field that the analyst changed since it was rendered."""
    fields: dict[str, _Field] = st.session_state.setdefault(_FIELDS_STATE_KEY, {})
    for key, field in list(fields.items()):
        if (value := st.session_state.get(key)) is None:
            del fields[key]
        elif value.strip() != field.saved_text:
            field.save_text(value.strip())
            field.saved_text = value.strip()


def render_text_field(
    widget: Callable[..., Any], label: str, text: str, key: str, save_text: Callable[[str], object], **options: Any
) -> None:
    """Render `widget`, a text input or text area, with the stored `text`. A change calls `save_text`."""
    text = text.strip()
    if key not in st.session_state or st.session_state[key].strip() != text:
        st.session_state[key] = text
    st.session_state[_FIELDS_STATE_KEY][key] = _Field(text, save_text)
    widget(label, key=key, on_change=save_changed_fields, **options)
