"""Clicks on bars, rows, nodes and areas, each stored in one URL query parameter per group of blocks."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode

import streamlit as st

from pages.components.posts.parameters import FILTER_FIELDS, encode_conditions
from pages.components.shell import view_state
from pages.components.shell.context import EventContext
from pipeline.engine.step import build_cache_key
from pipeline.rendering import blocks

#: The session state key of the click parameters that the current script run has rendered.
RENDERED_CLICKS_KEY = "view.rendered_clicks"
_MAX_LABEL_LENGTH = 40


def _compute_digest(value: object) -> str:
    return build_cache_key("", value)[-6:]


def _encode_click_value(value: Any) -> dict[str, str]:
    """Return `value` as filter parameters if it holds `Selection` fields, and otherwise as a digest."""
    if isinstance(value, Mapping) and value.keys() <= FILTER_FIELDS:
        return encode_conditions(value)
    return {"item": _compute_digest(value)}


def _iterate_labelled_keys(block: blocks.Block) -> Iterator[tuple[Any, str]]:
    """Yield the click value and the label of every clickable element of `block`."""
    for child_block in blocks.flatten_blocks([block]):
        match child_block:
            case blocks.Table(keys=keys) if keys:
                for key, row in zip(keys, child_block.rows.iter_rows(), strict=True):
                    yield key, " ".join([cell for cell in row if isinstance(cell, str)][:3])
            case blocks.Chart():
                for series in child_block.series:
                    # A series is named only if its elements select something other than those of the first series.
                    is_distinct = any(other.keys != series.keys for other in child_block.series)
                    for key, x in zip(series.keys or (), series.x, strict=False):
                        label = f"{x:%m-%d %H:%M}" if isinstance(x, datetime) else str(x)
                        yield key, f"{label} · {series.name}" if is_distinct else label
            case blocks.Network():
                yield from ((node.key, node.label) for node in child_block.nodes)


@dataclass(frozen=True)
class ClickGroup:
    """A list of blocks in which at most one element is clicked."""

    #: The name of the group's query parameter.
    parameter: str
    context: EventContext | None
    #: Whether the group's other blocks are filtered by its click, so that a second click adds to the first.
    is_cumulative: bool = False

    @classmethod
    def from_name(cls, name: str, context: EventContext | None, is_cumulative: bool = False) -> "ClickGroup":
        """Return the group `name`, which must be unique on its page."""
        return cls(view_state.CLICK_PREFIX + _compute_digest(name), context, is_cumulative)

    @property
    def _click_text(self) -> str:
        return st.query_params.get(self.parameter, "")

    @property
    def block_index(self) -> int | None:
        """The index of the clicked top-level block, or None."""
        text = dict(parse_qsl(self._click_text)).get("block", "")
        return int(text) if text.isdecimal() and len(text) < 4 else None

    def discard_stale_highlight(self) -> None:
        """Reset the widgets if the URL no longer holds the click that they highlight. Call it before rendering."""
        if st.session_state.get(f"{self.parameter}.highlighted") not in (None, self._click_text):
            st.session_state[f"{self.parameter}.highlighted"] = None
            st.session_state[f"{self.parameter}.generation"] = self._get_generation() + 1

    def _get_generation(self) -> int:
        return int(st.session_state.get(f"{self.parameter}.generation", 0))

    def build_widget_key(self, block_path: str) -> str:
        """Return the widget key of the block at `block_path`."""
        # A new key is the only way to drop a chart's own highlight.
        return f"{self.parameter}.{block_path}.{self._get_generation()}"

    def record_click(self, widget_key: str, value: Any) -> None:
        """Store `value` as the click on the top-level block that contains `widget_key`. None removes the click."""
        block_index = widget_key.removeprefix(f"{self.parameter}.").partition(".")[0]
        parameters = view_state.get_parameters()
        if self.is_cumulative and value is not None and block_index != str(self.block_index):
            parameters = view_state.merge_clicks(parameters)
        text = "" if value is None else urlencode({"block": block_index, **_encode_click_value(value)}, safe=":,")
        st.session_state[f"{self.parameter}.highlighted"] = text
        view_state.set_parameters(parameters | {self.parameter: text})

    def create_click_callback(self, key: str, read_selection: Callable[[Any], Iterable[Any]]) -> Callable[[], None]:
        """Return a callback that records the first value that `read_selection` yields for the widget `key`."""

        def handle_click() -> None:
            self.record_click(key, next(iter(read_selection(st.session_state[key]["selection"])), None))

        return handle_click

    def resolve_click(self, block: blocks.Block) -> tuple[Any, str]:
        """Return the value clicked in `block`, or None, and its label, which is empty for `Selection` fields."""
        value, label = view_state.parse_click(self._click_text) or None, ""
        if digest := dict(parse_qsl(self._click_text)).get("item"):
            matches = (item for item in _iterate_labelled_keys(block) if _compute_digest(item[0]) == digest)
            value, label = next(matches, (None, ""))
        if value is not None:
            st.session_state.setdefault(RENDERED_CLICKS_KEY, set()).add(self.parameter)
        return value, label[:_MAX_LABEL_LENGTH] + "…" * (len(label) > _MAX_LABEL_LENGTH)


def discard_unrendered_clicks() -> bool:
    """Remove from the URL the clicks whose element the page no longer shows. Return whether there were any."""
    rendered_names = st.session_state.pop(RENDERED_CLICKS_KEY, set())
    names = [name for name in st.query_params if name.startswith(view_state.CLICK_PREFIX)]
    stale_names = [name for name in names if name not in rendered_names]
    view_state.update_parameters(dict.fromkeys(stale_names))
    return bool(stale_names)
