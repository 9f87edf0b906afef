"""The map of one period, with the slider and the play button that change the period."""

import time
from typing import Any

import streamlit as st

from pages.components.geo.controls import render_place_details
from pages.components.rendering.blocks import render_blocks
from pages.components.shell.context import EventContext
from pages.components.shell.view_options import get_option
from pages.components.shell.view_state import update_parameters
from pages.components.widgets import create_fragment
from pipeline.core.i18n import get_language, t
from pipeline.features.geo.presenters.centres import build_period_blocks
from pipeline.features.geo.queries import HotspotResult
from pipeline.posts.selection import Selection

_FRAME_SECONDS = 1.0
_PLAYING_KEY, _FRAME_TIME_KEY = "geo.playing", "geo.shown_at"


def _select_period(context: EventContext, hotspot_result: HotspotResult) -> Any:
    """Return the period to display.

    It persists across measures and regions, and advances by one per frame during playback.
    """
    periods, state = list(hotspot_result.period_labels), st.session_state
    if len(periods) == 1:
        return periods[0]
    parameter = f"map_{hotspot_result.scope.period_type}"
    state_key = f"geo.period.{context.event.id}.{parameter}"
    key = f"{state_key}.{get_language()}.{hash(tuple(hotspot_result.period_labels.items()))}"
    period = get_option(parameter, hotspot_result.period_labels, hotspot_result.peak_period)
    is_playing = state.get(_PLAYING_KEY, False)
    # Playback bypasses the URL, so that its frames do not fill the browser's history.
    if is_playing and state.get(state_key) in periods:
        period = state[state_key]
    if is_playing and time.monotonic() - state[_FRAME_TIME_KEY] > _FRAME_SECONDS / 2:
        if period == periods[-1]:
            state[_PLAYING_KEY] = False
            update_parameters({parameter: str(period)})
            st.rerun()
        period, state[_FRAME_TIME_KEY] = periods[periods.index(period) + 1], time.monotonic()
    state[state_key] = state[key] = period

    def handle_change() -> None:
        state[state_key] = state[key]
        update_parameters({parameter: str(state[key])})

    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        if st.button(t("geo.pause" if is_playing else "geo.play"), key="geo.play", width=80):
            if not is_playing and period == periods[-1]:
                state[state_key] = periods[0]
            update_parameters({parameter: str(period)})
            state[_PLAYING_KEY], state[_FRAME_TIME_KEY] = not is_playing, time.monotonic()
            # Only a run of the whole page can start or stop the fragment's timer.
            st.rerun()
        st.select_slider(
            t(f"geo.by.{hotspot_result.scope.period_type}"),
            periods,
            format_func=hotspot_result.period_labels.__getitem__,
            key=key,
            on_change=handle_change,
            label_visibility="collapsed",
        )
    return period


def _render_frame(
    context: EventContext, selection: Selection, hotspot_result: HotspotResult, is_shaded: bool, is_focused: bool
) -> None:
    period = _select_period(context, hotspot_result)
    is_playing = st.session_state[_PLAYING_KEY]
    name = f"map.{selection.place}.{hotspot_result.scope.granularity}"
    clicked_value = render_blocks(
        build_period_blocks(hotspot_result, period, is_shaded, is_focused), None if is_playing else context, name
    )
    if not is_playing:
        render_place_details(context, selection, clicked_value or {}, hotspot_result.build_period_filters(period))


def render_map_player(
    context: EventContext, selection: Selection, hotspot_result: HotspotResult, is_shaded: bool, is_focused: bool
) -> None:
    """Render the map; during playback, in a fragment that reruns on a timer."""
    is_playing = st.session_state[_PLAYING_KEY] = (
        st.session_state.get(_PLAYING_KEY, False) and len(hotspot_result.period_labels) > 1
    )
    render_frame = create_fragment(_render_frame, run_every=_FRAME_SECONDS) if is_playing else _render_frame
    render_frame(context, selection, hotspot_result, is_shaded, is_focused)
