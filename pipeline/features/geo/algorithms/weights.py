"""Spatial weights between areas."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....core.admin_units import AdminUnit
from ..settings import HotspotSettings

_EARTH_RADIUS_KM = 6371.0


def compute_distance_km(lon: ArrayLike, lat: ArrayLike, to_lon: ArrayLike, to_lat: ArrayLike) -> NDArray[np.float64]:
    """Return the great-circle distance in kilometres between points given in degrees."""
    lon, lat, to_lon, to_lat = map(np.radians, (lon, lat, to_lon, to_lat))
    haversine = np.sin((to_lat - lat) / 2) ** 2 + np.cos(lat) * np.cos(to_lat) * np.sin((to_lon - lon) / 2) ** 2
    return 2 * _EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine))


def build_spatial_weights(areas: Sequence[AdminUnit], settings: HotspotSettings) -> NDArray[np.bool_]:
    """Return binary weights with a true diagonal. An isolated area is linked to its nearest area."""
    lon, lat = np.array([(area.lon, area.lat) for area in areas]).T
    all_indices = np.arange(len(areas))

    def compute_distances(indices: NDArray[np.intp]) -> NDArray[np.float64]:
        """Return the distances from the areas at `indices` to all areas; infinite from an area to itself."""
        distances = compute_distance_km(lon[indices, None], lat[indices, None], lon, lat)
        distances[np.arange(len(indices)), indices] = np.inf
        return distances

    adjacency = np.zeros((len(areas), len(areas)), np.bool_)
    if settings.weights == "contiguity":
        index_by_adcode = {area.adcode: index for index, area in enumerate(areas)}
        for index, area in enumerate(areas):
            adjacency[
                index,
                [
                    index_by_adcode[neighbour_code]
                    for neighbour_code in area.neighbours
                    if neighbour_code in index_by_adcode
                ],
            ] = True
    elif settings.weights == "nearest":
        distance_order = np.argsort(compute_distances(all_indices), axis=1, kind="stable")
        np.put_along_axis(adjacency, distance_order[:, : settings.neighbours], True, axis=1)
    else:
        adjacency = compute_distances(all_indices) <= settings.distance_km / (3 if areas[0].level == "county" else 1)
    isolated_indices = np.flatnonzero(~adjacency.any(axis=1))
    nearest_indices = compute_distances(isolated_indices).argmin(axis=1)
    adjacency[isolated_indices, nearest_indices] = adjacency[nearest_indices, isolated_indices] = True
    np.fill_diagonal(adjacency, True)
    return adjacency
