"""The outlines of the administrative units, in longitude and latitude.

An outline is a multipolygon's GeoJSON coordinates as JSON text: polygons, each an outer ring and then its holes.
"""

import json
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
import shapely
from numpy.typing import NDArray

from ...core.admin_units import GEO_DIRECTORY, AdminLevel

ShapeArray = NDArray[np.object_]
#: Simplified coasts miss piers and islets, so a point this many degrees offshore still lies in a county.
_OFFSHORE_TOLERANCE_DEGREES = 0.05


@cache
def load_outlines(level: AdminLevel, coarse: bool = False) -> dict[str, str]:
    """Load the outlines of `level` by adcode. `coarse` selects simplified ones, for maps of hundreds of units."""
    table = pl.scan_parquet(GEO_DIRECTORY / "boundaries.parquet", glob=False).filter(pl.col("level") == level)
    return dict(table.select("adcode", "coarse" if coarse else "fine").collect().iter_rows())


@cache
def load_sea_line() -> list[list[list[float]]]:
    """Load the dashed line that a national map draws around the South China Sea islands."""
    return list(json.loads((GEO_DIRECTORY / "sea_line.json").read_text(encoding="utf-8")))


def parse_outlines(outline_texts: Sequence[str]) -> ShapeArray:
    """Parse JSON outlines into valid shapely geometries."""
    shapes = shapely.from_geojson([f'{{"type":"MultiPolygon","coordinates":{text}}}' for text in outline_texts])
    return shapely.make_valid(shapes, method="structure", keep_collapsed=False)


def find_containing_shapes(
    shapes: ShapeArray, longitude: pl.Series, latitude: pl.Series, max_distance: float = 0
) -> pl.Series:
    """Return the index of each point's containing shape, else the nearest within `max_distance` degrees, or null."""
    valid_indices = np.flatnonzero((longitude.is_finite() & latitude.is_finite()).fill_null(False))
    points = shapely.points(longitude.to_numpy()[valid_indices], latitude.to_numpy()[valid_indices])
    result_indices = np.full(len(longitude), np.nan)
    # With the points in the tree, shapely prepares each shape only once.
    shape_indices, point_indices = shapely.STRtree(points).query(shapes, "intersects")
    result_indices[valid_indices[point_indices]] = shape_indices
    if max_distance:
        unmatched_indices = np.flatnonzero(np.isnan(result_indices[valid_indices]))
        point_indices, shape_indices = shapely.STRtree(shapes).query_nearest(
            points[unmatched_indices], max_distance, all_matches=False
        )
        result_indices[valid_indices[unmatched_indices[point_indices]]] = shape_indices
    return pl.Series(result_indices, nan_to_null=True).cast(pl.UInt32)


@cache
def load_unit_shapes(level: AdminLevel) -> ShapeArray:
    """Load the geometries of `level`, in the order of `load_outlines`."""
    return parse_outlines(list(load_outlines(level).values()))


def find_counties(longitude: pl.Series, latitude: pl.Series) -> pl.Series:
    """Return the county adcode at each point; null for a point that is missing, abroad or at sea."""
    return pl.Series("county", list(load_outlines("county"))).gather(
        find_containing_shapes(load_unit_shapes("county"), longitude, latitude, _OFFSHORE_TOLERANCE_DEGREES)
    )
