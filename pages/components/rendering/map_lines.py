"""Simplification of map lines. Without a GPU, browser rendering time is proportional to the segment count."""

import json
from collections.abc import Sequence
from functools import cache, lru_cache

import shapely

from pipeline.features.geo.shapes import load_outlines, load_sea_line, parse_outlines

Line = Sequence[Sequence[float]]
BoundingBox = tuple[float, float, float, float]

#: A national view repeats the South China Sea in a box at its lower right.
_SEA_BOUNDS, _INSET_ORIGIN, _INSET_SCALE = (105.0, 2.5, 123.0, 25.0), (127.5, 18.0), 0.45
#: An island whose perimeter is below this fraction of the window's height is drawn as one segment.
_MAX_ISLET_PERIMETER_RATIO = 1 / 150


@lru_cache(maxsize=4096)
def _parse_outline(outline: str) -> shapely.Geometry:
    return parse_outlines([outline])[0]


def is_in_window(outline: str, window: BoundingBox) -> bool:
    """Return whether the bounding box of `outline` intersects `window`."""
    west, south, east, north = _parse_outline(outline).bounds
    return bool(west < window[2] and east > window[0] and south < window[3] and north > window[1])


@lru_cache(maxsize=128)
def extract_largest_polygon(outline: str) -> str:
    """Return the largest polygon of `outline`, for a silhouette on which islets would be invisible."""
    return json.dumps([max(json.loads(outline), key=lambda polygon: len(polygon[0]))])


def _merge_boundaries(visible_outlines: Sequence[str], window: BoundingBox) -> shapely.Geometry:
    return shapely.union_all(
        [_parse_outline(outline).boundary for outline in visible_outlines if is_in_window(outline, window)]
    )


@lru_cache(maxsize=64)
def compute_edges(
    visible_outlines: tuple[str, ...], window: BoundingBox, covering_outlines: tuple[str, ...] = ()
) -> list[Line]:
    """Return the unique edges of `visible_outlines` inside `window`, excluding those of `covering_outlines`."""
    merged_edges = shapely.line_merge(
        _merge_boundaries(visible_outlines, window).difference(_merge_boundaries(covering_outlines, window))
    )
    lines = []
    for line in shapely.get_parts(shapely.clip_by_rect(merged_edges, *window)):
        points = shapely.get_coordinates(line).round(4).tolist()
        is_islet = line.is_closed and line.length < _MAX_ISLET_PERIMETER_RATIO * (window[3] - window[1])
        lines.append([points[0], points[len(points) // 2]] if is_islet else points)
    return lines


@cache
def build_sea_inset() -> list[Line]:
    """Return the coastlines, dashes and frame of the South China Sea inset."""
    frame = shapely.get_coordinates(shapely.box(*_SEA_BOUNDS)).tolist()
    dashes = [dash for dash in load_sea_line() if all(lat < _SEA_BOUNDS[3] for _, lat in dash)]
    west, south = _SEA_BOUNDS[:2]
    return [
        [
            (
                round((lon - west) * _INSET_SCALE + _INSET_ORIGIN[0], 2),
                round((lat - south) * _INSET_SCALE + _INSET_ORIGIN[1], 2),
            )
            for lon, lat in line
        ]
        for line in (*compute_edges(tuple(load_outlines("province", True).values()), _SEA_BOUNDS), *dashes, frame)
    ]
