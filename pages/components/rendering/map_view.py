"""The Web Mercator view of a `Map` on a page, shared by the SVG and pydeck renderers."""

import math
from dataclasses import dataclass

from pages.components.rendering.map_lines import BoundingBox, Line
from pipeline.rendering import map_block, palette
from pipeline.rendering.map_block import Map, MapMarker, Route

#: In pixels. The view is fitted to this width, and a wider page shows more around it.
MAP_WIDTH, MAP_HEIGHT = 800, 600
_MAX_MARKER_RADIUS = 18
_VIEWPORT_SIZE = (1400, 620)
#: A national view ends below Hainan, and has an inset of the South China Sea.
_NATIONAL_MIN_LATITUDE = 17.0


@dataclass(frozen=True)
class MapView:
    """The centre and the scale of a map, and the `window` that is rendered in full detail."""

    lon: float
    lat: float
    degrees_per_pixel: float
    window: BoundingBox


def _to_mercator(latitude: float) -> float:
    return math.degrees(math.asinh(math.tan(math.radians(max(-85, min(85, latitude))))))


def _to_latitude(mercator: float) -> float:
    return math.degrees(math.atan(math.sinh(math.radians(mercator))))


def compute_view(block: Map) -> MapView:
    """Return the view that fits `block.bounds`."""
    west, south, east, north = block.bounds
    min_y, max_y = _to_mercator(_NATIONAL_MIN_LATITUDE if block.sea_line else south), _to_mercator(north)
    degrees_per_pixel = max((east - west) / MAP_WIDTH, (max_y - min_y) / MAP_HEIGHT, 1e-6) * 1.05
    x, y = (west + east) / 2, (min_y + max_y) / 2
    half_width, half_height = degrees_per_pixel * _VIEWPORT_SIZE[0] / 2, degrees_per_pixel * _VIEWPORT_SIZE[1] / 2
    window = (
        x - half_width,
        south - 1 if block.sea_line else _to_latitude(y - half_height),
        x + half_width,
        _to_latitude(y + half_height),
    )
    return MapView(x, _to_latitude(y), degrees_per_pixel, window)


def build_arrow(route: Route, block: Map) -> list[Line]:
    """Return the lines of `route` and of its arrowhead, whose size is relative to the width of `block`."""
    size, (x, y) = (block.bounds[2] - block.bounds[0]) / 60, route.points[-1]
    tail = next((point for point in route.points[::-1] if math.dist(point, (x, y)) > size), route.points[0])
    reverse_angle = math.atan2(tail[1] - y, tail[0] - x)
    left, right = (
        (x + size * math.cos(reverse_angle + angle_offset), y + size * math.sin(reverse_angle + angle_offset))
        for angle_offset in (0.5, -0.5)
    )
    return [route.points, [left, (x, y), right]]


@dataclass(frozen=True)
class MarkerLayout:
    """The style of a `marker`. Lengths are in pixels, and y grows downwards."""

    marker: MapMarker
    radius: float
    label_offset: tuple[float, float]
    label_anchor: str
    label_colour: str


def lay_out_markers(block: Map, window: BoundingBox) -> list[MarkerLayout]:
    """Return the layout of the markers of `block` that lie inside `window`."""
    return [
        MarkerLayout(
            marker,
            radius,
            (marker.label_direction[0] * (radius + 3), -marker.label_direction[1] * (radius + 9)),
            ("end", "middle", "start")[marker.label_direction[0] + 1],
            marker.colour if marker.colour == map_block.INCIDENT_COLOUR else palette.INK,
        )
        for marker in block.spots
        if window[0] < marker.lon < window[2] and window[1] < marker.lat < window[3]
        for radius in [round(max(1.5, _MAX_MARKER_RADIUS * math.sqrt(marker.size)), 1) if marker.size else 0]
    ]
