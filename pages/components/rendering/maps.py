"""A map on a page: SVG by default, and pydeck for the zoomable view, since WebGL is slow without a GPU."""

from collections.abc import Callable

import streamlit as st

from pages.components.rendering.map_view import MAP_HEIGHT
from pages.components.rendering.svg_map import build_map_svg
from pages.components.shell.scripts import load_component
from pages.components.shell.view_state import update_parameters
from pages.components.widgets import escape_markdown
from pipeline.core.i18n import t
from pipeline.rendering.map_block import Map

_ZOOM_PARAMETER = "zoomable"


def render_map(block: Map, key: str, selected_adcode: str | None, select_place: Callable[[str], None]) -> None:
    """Render the map, its legend and the zoom toggle. A click on an area calls `select_place` with its adcode."""
    alt_text, toggle_key = t("geo.map_alt", title=block.title), f"{key}.zoomable"
    is_zoomable = st.session_state[toggle_key] = _ZOOM_PARAMETER in st.query_params
    if is_zoomable:
        from pages.components.rendering.deck import render_deck

        render_deck(block, f"{key}.deck", alt_text, select_place)
    else:
        # Streamlit reserves two underscores in a component's key.
        svg_key = f"{key}.svg".replace("__", "_")
        load_component("svg_map", f'<figure style="height: {MAP_HEIGHT}px"></figure>')(
            key=svg_key,
            data=build_map_svg(block, alt_text, selected_adcode),
            height=MAP_HEIGHT,
            on_place_change=lambda: select_place(st.session_state[svg_key]["place"]),
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        legend_entries = (
            f':color[■]{{foreground="{colour}"}}\u00a0{escape_markdown(label)}'
            for label, colour in block.legend.items()
        )
        st.markdown("\u2003".join(legend_entries), width="stretch")
        st.toggle(
            t("geo.zoomable"),
            key=toggle_key,
            help=t("geo.zoomable_help"),
            on_change=lambda: update_parameters({_ZOOM_PARAMETER: "1" if st.session_state[toggle_key] else None}),
        )
