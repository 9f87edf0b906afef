"""Static rendering of `Map` blocks.

A national map always shows the South China Sea islands. If all coloured units lie in one region, that region is
enlarged beside the national map, since print cannot be zoomed.
"""

import json
import math
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from ...core import admin_units
from .. import palette
from ..map_block import AFFECTED_COLOUR, BORDER_COLOUR, LAND_COLOUR, PROVINCE_COLOUR, Bounds, Map, MapMarker
from .canvas import (
    SMALL_FONT_SIZE,
    TEXT_WIDTH_MM,
    add_legend,
    create_axes,
    create_legend_patches,
    encode_png,
    select_non_overlapping_labels,
    truncate_label,
)

#: The inset of the islands, and the southern edge of a national map that has one.
SOUTH_CHINA_SEA_BOUNDS: Bounds = (106.0, 2.5, 123.0, 24.0)
MAINLAND_SOUTH_LATITUDE = 17.0
#: A wider region is not enlarged.
MAX_REGION_DEGREES = 22.0
MAP_HEIGHT_MM = 92
_MM_PER_POINT = 25.4 / 72


@lru_cache(maxsize=2048)
def _parse_outline(outline: str) -> Path:
    rings = [Path(np.array(ring)[:, :2], closed=True) for polygon in json.loads(outline) for ring in polygon]
    return Path.make_compound_path(*rings)


def _draw_base_map(axes: Axes, block: Map, bounds: Bounds) -> None:
    fill_colours = [shape.colour for shape in block.shapes]
    for outlines, face_colours, edge_colour, line_width in (
        ([shape.outline for shape in block.shapes], fill_colours, BORDER_COLOUR, 0.25),
        (block.borders, "none", PROVINCE_COLOUR, 0.45),
        (block.affected, "none", AFFECTED_COLOUR, 1.2),
    ):
        paths = PathCollection(
            list(map(_parse_outline, outlines)), facecolors=face_colours, edgecolors=edge_colour, linewidths=line_width
        )
        axes.add_collection(paths, autolim=False)
    axes.add_collection(LineCollection(block.sea_line, colors=PROVINCE_COLOUR, linewidths=0.9), autolim=False)
    west, south, east, north = bounds
    axes.set(xlim=(west, east), ylim=(south, north), xticks=[], yticks=[])
    axes.set_aspect(1 / math.cos(math.radians((south + north) / 2)))
    axes.spines[:].set(visible=True, color=BORDER_COLOUR)


def _expand_bounds(bounds: Bounds, aspect_ratio: float) -> Bounds:
    """Return the smallest bounds that contain `bounds` and have `aspect_ratio` (width over height)."""
    west, south, east, north = bounds
    lon, lat = (west + east) / 2, (south + north) / 2
    degree_ratio = aspect_ratio / math.cos(math.radians(lat))
    half_width = 0.52 * max(east - west, (north - south) * degree_ratio)
    return lon - half_width, lat - half_width / degree_ratio, lon + half_width, lat + half_width / degree_ratio


def _find_zoom_region(block: Map) -> Bounds | None:
    points = [_parse_outline(shape.outline).vertices for shape in block.shapes if shape.colour != LAND_COLOUR]
    if not points:
        return None
    (west, south), (east, north) = np.concatenate(points).min(axis=0), np.concatenate(points).max(axis=0)
    return (
        (west - 0.8, south - 0.8, east + 0.8, north + 0.8)
        if max(east - west, north - south) < MAX_REGION_DEGREES
        else None
    )


def _draw_overlays(axes: Axes, block: Map, width_mm: float, is_zoomed: bool) -> None:
    for route in block.routes:
        if len(route.points) > 1:
            axes.plot(*zip(*route.points, strict=True), color=route.colour, lw=1.2)
            arrow = {"arrowstyle": "-|>", "color": route.colour, "shrinkB": 0}
            axes.annotate("", route.points[-1], route.points[-2], arrowprops=arrow)
    (west, east), (south, north) = axes.get_xlim(), axes.get_ylim()
    markers = [marker for marker in block.spots if west < marker.lon < east and south < marker.lat < north]
    lons, lats, colours = ([getattr(marker, name) for marker in markers] for name in ("lon", "lat", "colour"))
    axes.scatter(
        lons, lats, [170 * marker.size for marker in markers], colours, alpha=0.6, lw=0.6, edgecolors="white", zorder=3
    )
    labelled_markers = sorted((marker for marker in markers if marker.label), key=lambda marker: -marker.size)
    if is_zoomed:  # the enlarged view has space for labels that the national view omits
        units = filter(
            None, (admin_units.find_unit(shape.adcode) for shape in block.shapes if shape.colour != LAND_COLOUR)
        )
        sizes = {(marker.lon, marker.lat): marker.size for marker in markers}
        labelled_markers += [
            MapMarker(unit.lon, unit.lat, sizes.get((unit.lon, unit.lat), 0), LAND_COLOUR, unit.label) for unit in units
        ]
        labelled_markers.sort(key=lambda marker: -marker.size)
    margin = 0.05 * (east - west)
    labelled_markers = [marker for marker in labelled_markers if west + margin < marker.lon < east - margin]
    scale, halo = width_mm / (east - west), [withStroke(linewidth=1.8, foreground="white")]
    offsets = [-5 - 6 * marker.size**0.5 if marker.size else 0 for marker in labelled_markers]
    latitude_scale = scale * float(axes.get_aspect())
    for index in select_non_overlapping_labels(
        [
            (scale * marker.lon, latitude_scale * marker.lat + _MM_PER_POINT * offset, truncate_label(marker.label))
            for marker, offset in zip(labelled_markers, offsets, strict=True)
        ]
    ):
        marker = labelled_markers[index]
        label_offset = (0, offsets[index])
        style: dict[str, Any] = {
            "ha": "center",
            "va": "center",
            "size": SMALL_FONT_SIZE,
            "path_effects": halo,
            "zorder": 4,
        }
        axes.annotate(
            truncate_label(marker.label), (marker.lon, marker.lat), label_offset, textcoords="offset points", **style
        )


def render_map_png(block: Map, reference_map: Map | None = None) -> bytes:
    """Render `block` as PNG. `reference_map` fixes the viewport across a series of maps."""
    outer_axes = create_axes(MAP_HEIGHT_MM)
    outer_axes.set_axis_off()
    aspect_ratio, (west, south, east, north) = TEXT_WIDTH_MM / (MAP_HEIGHT_MM - 7), (reference_map or block).bounds
    region = _find_zoom_region(reference_map or block) if block.sea_line else None
    width_fraction = 0.64 if region else 0.8 if block.sea_line else 1
    axes = outer_axes.inset_axes((1 - width_fraction if region else (1 - width_fraction) / 2, 0, width_fraction, 1))
    if region:
        view_bounds = _expand_bounds(region, aspect_ratio * width_fraction)
        national_axes = outer_axes.inset_axes((0, 0, 0.35, 1))
        _draw_base_map(national_axes, block, (west - 1, south - 1, east + 1, north + 1))
        national_axes.add_patch(
            Rectangle(
                view_bounds[:2],
                view_bounds[2] - view_bounds[0],
                view_bounds[3] - view_bounds[1],
                fill=False,
                color=palette.INK,
                lw=0.7,
            )
        )
    elif block.sea_line:
        view_bounds = _expand_bounds(
            (west, max(south, MAINLAND_SOUTH_LATITUDE), east + 2, north), aspect_ratio * width_fraction
        )
        _draw_base_map(axes.inset_axes((0.835, 0.01, 0.16, 0.3), anchor="SE"), block, SOUTH_CHINA_SEA_BOUNDS)
    else:
        view_bounds = _expand_bounds(block.bounds, aspect_ratio)
    _draw_base_map(axes, block, view_bounds)
    _draw_overlays(axes, block, TEXT_WIDTH_MM * width_fraction, region is not None)
    add_legend(outer_axes, create_legend_patches(block.legend))
    return encode_png(outer_axes)
