"""Which polygons touch. Imports libpysal, so it runs when boundaries are made or uploaded, never in an analysis."""

from collections.abc import Sequence

import geopandas
import shapely
from libpysal.graph import Graph


def find_adjacent_shapes(shapes: Sequence[shapely.Geometry]) -> list[list[int]]:
    """Return, per shape, the indices of the shapes that share a point with it (queen contiguity)."""
    graph = Graph.build_fuzzy_contiguity(geopandas.GeoSeries(list(shapes)))
    return [sorted(int(neighbour_index) for neighbour_index in graph.neighbors[index]) for index in range(len(shapes))]


def compute_centre(shape: shapely.Geometry) -> tuple[float, float]:
    """Return the centroid of the largest part, or an interior point if the centroid lies outside it."""
    largest_part = max(shapely.get_parts(shape), key=lambda polygon: polygon.area)
    point = (
        largest_part.centroid if largest_part.contains(largest_part.centroid) else largest_part.representative_point()
    )
    return round(point.x, 3), round(point.y, 3)
