"""Rendering of a `Map` with pydeck. There is no base map, so no tiles are fetched."""

import json
import math
from collections.abc import Callable, Sequence
from typing import Any

import pydeck
import streamlit as st
from pydeck.bindings.json_tools import serialize

from pages.components.rendering.map_lines import (
    BoundingBox,
    Line,
    build_sea_inset,
    compute_edges,
    extract_largest_polygon,
    is_in_window,
)
from pages.components.rendering.map_view import MAP_HEIGHT, build_arrow, compute_view, lay_out_markers
from pipeline.rendering import map_block, palette
from pipeline.rendering.map_block import Map, Shape


class _CompactDeck(pydeck.Deck):
    def to_json(self) -> str:
        """Serialize without pydeck's indentation, which puts every coordinate on its own line."""
        return str(serialize(self, compact=True))


def _build_path_layer(name: str, lines: Sequence[Line], colour: str, width: float) -> pydeck.Layer:
    return pydeck.Layer(
        "PathLayer",
        [{"path": line} for line in lines],
        name,
        get_color=palette.parse_rgb(colour),
        get_width=width,
        width_units="'pixels'",
        miter_limit=1,
        # An islet is one short stroke, which shows only with caps.
        cap_rounded=name in ("borders", "sea"),
        pickable=False,
    )


def _escape_expression(text: str) -> str:
    """Strip leading @ characters, because deck.gl evaluates a string that starts with @@ as an expression."""
    return text.lstrip("@")


def _build_area_layer(name: str, shapes: Sequence[Shape], pickable: bool) -> pydeck.Layer:
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "MultiPolygon", "coordinates": json.loads(shape.outline)},
            "adcode": shape.adcode,
            "fill": palette.parse_rgb(shape.colour),
            "hover": _escape_expression(shape.hover),
        }
        for shape in shapes
    ]
    return pydeck.Layer("GeoJsonLayer", features, name, get_fill_color="fill", stroked=False, pickable=pickable)


def _build_base_layers(block: Map, window: BoundingBox) -> list[pydeck.Layer]:
    shapes = [shape for shape in block.shapes if is_in_window(shape.outline, window)]
    silhouette = [
        Shape("", extract_largest_polygon(outline)) for outline in block.borders if len(shapes) < len(block.shapes)
    ]
    borders = tuple(block.borders)
    inner_borders = compute_edges(tuple(shape.outline for shape in shapes), window, borders)
    return [
        _build_area_layer("silhouette", silhouette, pickable=False),
        _build_area_layer("areas", shapes, pickable=True),
        _build_path_layer(
            "between", inner_borders, map_block.BORDER_COLOUR if borders else map_block.PROVINCE_COLOUR, 0.8
        ),
        _build_path_layer("borders", compute_edges(borders, window), map_block.PROVINCE_COLOUR, 1.1),
        _build_path_layer(
            "sea", [*block.sea_line, *build_sea_inset()] if block.sea_line else [], map_block.PROVINCE_COLOUR, 1.2
        ),
        _build_path_layer("affected", compute_edges(tuple(block.affected), window), map_block.AFFECTED_COLOUR, 2.2),
    ]


def _build_marker_layers(block: Map, window: BoundingBox) -> list[pydeck.Layer]:
    markers: list[dict[str, Any]] = [
        {
            "at": (layout.marker.lon, layout.marker.lat),
            "fill": (*palette.parse_rgb(layout.marker.colour), 190),
            "radius": layout.radius,
            "text": _escape_expression(layout.marker.label),
            "offset": layout.label_offset,
            "anchor": layout.label_anchor,
            "ink": palette.parse_rgb(layout.label_colour),
        }
        for layout in lay_out_markers(block, window)
    ]
    return [
        pydeck.Layer(
            "ScatterplotLayer",
            [marker for marker in markers if marker["radius"]],
            "circles",
            get_position="at",
            get_radius="radius",
            get_fill_color="fill",
            get_line_color=(255, 255, 255),
            radius_units="'pixels'",
            line_width_units="'pixels'",
            stroked=True,
            pickable=False,
        ),
        *(
            _build_path_layer(f"route{index}", build_arrow(route, block), route.colour, 2.5)
            for index, route in enumerate(block.routes)
        ),
        pydeck.Layer(
            "TextLayer",
            [marker for marker in markers if marker["text"]],
            "labels",
            get_position="at",
            get_text="text",
            get_pixel_offset="offset",
            get_text_anchor="anchor",
            get_color="ink",
            get_size=14,
            character_set="'auto'",
            font_family="'PingFang SC, Microsoft YaHei, Noto Sans CJK SC, sans-serif'",
            font_settings={"fontSize": 28},
            background=True,
            get_background_color=(255, 255, 255, 225),
            background_padding=(2, 1),
            background_border_radius=3,
            pickable=False,
        ),
    ]


def render_deck(block: Map, key: str, alt_text: str, select_place: Callable[[str], None]) -> None:
    """Render `block` as a zoomable map. A click on an area calls `select_place` with its adcode."""

    def handle_selection() -> None:
        for area in st.session_state[key]["selection"]["objects"].get("areas", [])[:1]:
            select_place(area["adcode"])

    view = compute_view(block)
    view_state = pydeck.ViewState(view.lon, view.lat, zoom=math.log2(360 / 512 / view.degrees_per_pixel), max_pitch=0)
    layers = [*_build_base_layers(block, view.window), *_build_marker_layers(block, view.window)]
    deck = _CompactDeck(
        [layer for layer in layers if layer.data],
        initial_view_state=view_state,
        map_provider=None,
        tooltip={"text": "{hover}"},
    )
    st.pydeck_chart(deck, height=MAP_HEIGHT, on_select=handle_selection, key=key, alt=alt_text)
