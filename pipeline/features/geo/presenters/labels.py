"""Placement of map labels so that none covers another."""

import math
from collections.abc import Sequence
from dataclasses import replace

from ....rendering.map_block import Bounds, MapMarker

MAX_LABEL_COUNT = 34
#: The sizes in pixels of the dashboard's map, a label's character with its padding, and the largest circle.
_MAP_WIDTH, _MAP_HEIGHT, _CHARACTER_SIZE, _MAX_RADIUS = 800, 600, 17, 18
#: A national view ends below Hainan.
_NATIONAL_MIN_LATITUDE = 17.0
#: Label directions as (east, north), in order of preference.
_DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1))

#: The centre's x and y, the half-width and the half-height, in pixels.
Box = tuple[float, float, float, float]


def _to_mercator(latitude: float) -> float:
    return math.degrees(math.asinh(math.tan(math.radians(latitude))))


def _is_overlapping(box: Box, other: Box) -> bool:
    return abs(box[0] - other[0]) < box[2] + other[2] and abs(box[1] - other[1]) < box[3] + other[3]


def place_labels(markers: Sequence[MapMarker], bounds: Bounds) -> list[MapMarker]:
    """Give each label, in order, the direction that is free of labels and covers the least of other circles.

    A label with none, or beyond `MAX_LABEL_COUNT`, is removed, and so is a marker left with no label or size.
    """
    # In a dense group, avoiding circles can take the only free direction of a later label.
    layouts = (_compute_layout(markers, bounds, avoids_circles) for avoids_circles in (True, False))
    return max(layouts, key=lambda layout: sum(bool(marker.label) for marker in layout))


def _compute_layout(markers: Sequence[MapMarker], bounds: Bounds, avoids_circles: bool) -> list[MapMarker]:
    west, south, east, north = bounds
    height = _to_mercator(north) - _to_mercator(max(south, _NATIONAL_MIN_LATITUDE) if north > 30 else south)
    degrees_per_pixel = 1.05 * max((east - west) / _MAP_WIDTH, height / _MAP_HEIGHT, 1e-6)
    circles: list[Box] = [
        (marker.lon / degrees_per_pixel, _to_mercator(marker.lat) / degrees_per_pixel, radius, radius)
        for marker in markers
        for radius in [_MAX_RADIUS * math.sqrt(marker.size)]
    ]
    label_boxes: list[Box] = []
    placed_markers = []
    for index, (marker, (x, y, radius, _)) in enumerate(zip(markers, circles, strict=True)):
        half_width = _CHARACTER_SIZE * sum(0.5 if letter.isascii() else 0.9 for letter in marker.label) / 2
        half_height = _CHARACTER_SIZE / 2
        boxes = {
            step: (x + step[0] * (radius + half_width), y + step[1] * (radius + half_height), half_width, half_height)
            for step in (_DIRECTIONS if marker.size else ((0, 0), *_DIRECTIONS))
            if marker.label and len(label_boxes) < MAX_LABEL_COUNT
        }
        reach: Box = (x, y, radius + 2 * half_width + 1, radius + 2 * half_height + 1)
        other_circles = circles[:index] + circles[index + 1 :] if boxes else []
        near_circles = [circle for circle in other_circles if _is_overlapping(reach, circle)]
        near_labels = [label_box for label_box in label_boxes if boxes and _is_overlapping(reach, label_box)]
        covered_radii = {
            direction: sum(circle[2] for circle in near_circles if _is_overlapping(box, circle))
            for direction, box in boxes.items()
            if not any(_is_overlapping(box, label_box) for label_box in near_labels)
        }
        if covered_radii:
            direction = (
                min(covered_radii, key=covered_radii.__getitem__) if avoids_circles else next(iter(covered_radii))
            )
            label_boxes.append(boxes[direction])
            placed_markers.append(replace(marker, label_direction=direction))
        elif marker.size:
            placed_markers.append(replace(marker, label=""))
    return placed_markers
