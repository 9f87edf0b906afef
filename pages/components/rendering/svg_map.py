"""Rendering of a `Map` as inline SVG, which needs no WebGL."""

import json
from collections.abc import Iterable
from functools import lru_cache
from html import escape

import numpy as np
import shapely
from numpy.typing import NDArray

from pages.components.rendering.map_lines import Line, build_sea_inset
from pages.components.rendering.map_view import (
    MAP_HEIGHT,
    MAP_WIDTH,
    MapView,
    MarkerLayout,
    build_arrow,
    compute_view,
    lay_out_markers,
)
from pipeline.rendering import map_block, palette
from pipeline.rendering.map_block import Map

#: In pixels.
_SIMPLIFICATION_TOLERANCE, _MAX_WIDTH = 0.4, 2200
#: Path coordinates are integers, in this many units per pixel.
_UNITS_PER_PIXEL = 4


def _project_points(points: NDArray[np.float64], view: MapView) -> NDArray[np.float64]:
    """Return the longitude and latitude `points` in pixels from the centre of `view`."""
    mercator = np.degrees(np.arcsinh(np.tan(np.radians(np.append(points[:, 1], view.lat)))))
    return np.column_stack([points[:, 0] - view.lon, mercator[-1] - mercator[:-1]]) / view.degrees_per_pixel


def _format_lines(lines: Iterable[Line], view: MapView) -> str:
    """Return the SVG path data of `lines`. A line smaller than one unit remains as a dot."""
    commands = []
    for line in lines:
        points = (_project_points(np.asarray(line)[:, :2], view) * _UNITS_PER_PIXEL).round().astype(int)
        offsets = " ".join(map(str, np.diff(points, axis=0).ravel().tolist()))
        commands.append(f"M{points[0, 0]} {points[0, 1]}l{offsets or '0 0'}")
    return "".join(commands).replace(" -", "-")


@lru_cache(maxsize=4096)
def _parse_rings(outline: str) -> shapely.MultiLineString:
    return shapely.from_geojson(
        json.dumps({"type": "MultiLineString", "coordinates": [ring for part in json.loads(outline) for ring in part]})
    )


@lru_cache(maxsize=8192)
def _format_outline(outline: str, view: MapView) -> str:
    """Return the SVG path data of the simplified `outline`; empty if no page can show it."""
    rings = _parse_rings(outline)
    west, south, east, north = rings.bounds
    max_distance = _MAX_WIDTH / 2 * view.degrees_per_pixel
    if max(west - view.lon, view.lon - east) > max_distance or south > view.window[3] or north < view.window[1]:
        return ""
    simplified_rings = rings.simplify(_SIMPLIFICATION_TOLERANCE * view.degrees_per_pixel)
    return _format_lines(map(shapely.get_coordinates, shapely.get_parts(simplified_rings)), view)


@lru_cache(maxsize=4)
def _format_sea_inset(view: MapView) -> str:
    return _format_lines(build_sea_inset(), view)


def _build_stroke(path_data: str, colour: str, width: float) -> str:
    return f'<path d="{path_data}" fill="none" stroke="{colour}" stroke-width="{width * _UNITS_PER_PIXEL:g}"/>'


def _build_markers(layouts: list[MarkerLayout], view: MapView) -> str:
    circles, labels = [], []
    points = _project_points(np.array([(item.marker.lon, item.marker.lat) for item in layouts]).reshape(-1, 2), view)
    for layout, (x, y) in zip(layouts, points.tolist(), strict=True):
        if layout.radius:
            circles.append(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{layout.radius}" fill="{layout.marker.colour}"/>')
        if layout.marker.label:
            labels.append(
                f'<text x="{x + layout.label_offset[0]:.1f}" y="{y + layout.label_offset[1]:.1f}" '
                f'text-anchor="{layout.label_anchor}" fill="{layout.label_colour}">{escape(layout.marker.label)}</text>'
            )
    return "".join([*circles, *labels])


def build_map_svg(block: Map, alt_text: str, selected_adcode: str | None = None) -> str:
    """Return `block` as an SVG element. Each area has the attributes `data-adcode` and `data-hover`."""
    view = compute_view(block)
    areas = "".join(
        f'<path d="{path_data}" fill="{shape.colour}" data-adcode="{escape(shape.adcode)}" '
        f'data-hover="{escape(shape.hover)}"/>'
        for shape in block.shapes
        if (path_data := _format_outline(shape.outline, view))
    )
    borders, affected = (
        "".join(_format_outline(outline, view) for outline in outlines) for outlines in (block.borders, block.affected)
    )
    selected_outlines = (shape.outline for shape in block.shapes if shape.adcode == selected_adcode)
    sea_lines = _format_lines(block.sea_line, view) + _format_sea_inset(view) if block.sea_line else ""
    strokes = [
        _build_stroke(borders, map_block.PROVINCE_COLOUR, 1.1),
        _build_stroke(sea_lines, map_block.PROVINCE_COLOUR, 1.2),
        _build_stroke(affected, map_block.AFFECTED_COLOUR, 2.2),
        *(_build_stroke(_format_outline(outline, view), palette.INK, 2.5) for outline in selected_outlines),
        *(_build_stroke(_format_lines(build_arrow(route, block), view), route.colour, 2.5) for route in block.routes),
    ]
    area_border_colour = map_block.BORDER_COLOUR if block.borders else map_block.PROVINCE_COLOUR
    return (
        f'<svg viewBox="{-MAP_WIDTH / 2:g} {-MAP_HEIGHT / 2:g} {MAP_WIDTH} {MAP_HEIGHT}" role="img" '
        f'aria-label="{escape(alt_text)}"><g transform="scale({1 / _UNITS_PER_PIXEL})">'
        f'<g stroke="{area_border_colour}" stroke-width="{0.7 * _UNITS_PER_PIXEL:g}">{areas}</g>{"".join(strokes)}</g>'
        f"{_build_markers(lay_out_markers(block, view.window), view)}</svg>"
    )
