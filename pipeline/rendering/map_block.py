"""The map block, rendered by both pages and reports. Coordinates are longitude and latitude."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

#: Colours of units without data, unit borders, province borders and the outlines of affected provinces.
LAND_COLOUR, BORDER_COLOUR, PROVINCE_COLOUR, AFFECTED_COLOUR = "#F1F3F5", "#D3DAE1", "#93A1AF", "#E39B26"
#: The colour of a real-world incident's marker.
INCIDENT_COLOUR = "#7A5FA8"

#: West, south, east and north limits.
Bounds = tuple[float, float, float, float]


@dataclass(frozen=True)
class Shape:
    """The filled outline of an administrative unit."""

    adcode: str
    #: A multipolygon's GeoJSON coordinates as JSON text: polygons, each an outer ring and then its holes.
    outline: str
    colour: str = LAND_COLOUR
    hover: str = ""


@dataclass(frozen=True)
class MapMarker:
    """An optionally labelled circle. `size` (0 to 1) is its area relative to the largest marker."""

    lon: float
    lat: float
    size: float
    colour: str
    label: str = ""
    #: The side of the marker that holds the label, as steps (east, north) of -1, 0 or 1.
    label_direction: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class Route:
    """A line through points, with an arrowhead at the last."""

    points: Sequence[tuple[float, float]]
    colour: str


@dataclass(frozen=True)
class Map:
    """Map layers, drawn in field order from `shapes` at the bottom to `spots` on top."""

    title: str
    #: The area that must be visible.
    bounds: Bounds
    shapes: Sequence[Shape]
    #: Outlines, as in `Shape`, to draw in `PROVINCE_COLOUR` and, thicker, in `AFFECTED_COLOUR`.
    borders: Sequence[str] = ()
    affected: Sequence[str] = ()
    #: The dashes around the South China Sea islands. Only a national map has them, and it must show those islands.
    sea_line: Sequence[Sequence[Sequence[float]]] = ()
    routes: Sequence[Route] = ()
    spots: Sequence[MapMarker] = ()
    #: Label to colour.
    legend: Mapping[str, str] = field(default_factory=dict)
    note: str = ""
