"""How centres change from day to day. Each function reads the daily table of `compute_hotspots`."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ....core.admin_units import AdminUnit
from ....core.array_types import FloatArray
from ..schema import Cluster, Track
from .weights import compute_distance_km

DIRECTIONS = ("north", "north_east", "east", "south_east", "south", "south_west", "west", "north_west")

_MIN_PERSISTENT_SHARE = 0.9
_TREND_Z = 1.96
#: A cluster may vanish for this many days and still be the same one.
_MAX_GAP_DAYS = 1
#: A shorter displacement has no direction.
_MIN_DISPLACEMENT_KM = 30
#: The baseline window, and a surge's minimum post count, ratio to the baseline and Poisson deviations above it.
_BASELINE_DAYS, _MIN_SURGE_POSTS, _MIN_SURGE_RATIO, _MIN_SURGE_DEVIATIONS = 7, 10, 3, 5
_MIN_INDEPENDENT_SURGE_POSTS = 5
#: With this many active places, their median growth counts as the event's and is no place's own surge.
_MIN_ACTIVE_AREAS = 10


def _to_daily_matrix(daily_table: pl.DataFrame, column: str) -> NDArray[np.float64]:
    return daily_table[column].to_numpy().astype(np.float64).reshape(daily_table["date"].n_unique(), -1)


def compute_mann_kendall_z(series: FloatArray) -> float:
    """Return the z-score of the Mann-Kendall trend test, corrected for ties and continuity."""
    n, ties = len(series), np.unique(series, return_counts=True)[1]
    s = np.sign(series[None, :] - series[:, None])[np.triu_indices(n, 1)].sum()
    variance = (n * (n - 1) * (2 * n + 5) - (ties * (ties - 1) * (2 * ties + 5)).sum()) / 18
    return float((s - np.sign(s)) / math.sqrt(variance)) if variance else 0.0


def _classify_pattern(hot_mask: NDArray[np.bool_], cold_mask: NDArray[np.bool_], z: FloatArray) -> str:
    if hot_mask.mean() >= _MIN_PERSISTENT_SHARE and hot_mask.sum() > 1:
        if not hot_mask[-1]:
            return "historical"
        trend = compute_mann_kendall_z(z.round(6))
        return "intensifying" if trend > _TREND_Z else "diminishing" if trend < -_TREND_Z else "persistent"
    if not hot_mask[-1]:
        return "earlier"
    if hot_mask.sum() == 1:
        return "new"
    if hot_mask[hot_mask.argmax() :].all():
        return "consecutive"
    return "oscillating" if cold_mask.any() else "sporadic"


def classify_patterns(daily_table: pl.DataFrame) -> pl.DataFrame:
    """Classify each area that was ever a hot spot, sorted by descending post count.

    Columns: `adcode`, `pattern`, `days`, `first`, `last`, `posts` and `raised` (on any hot day).
    """
    # The days of a centre exclude those on which it is a hot spot only as the neighbour of another.
    is_centre = (pl.col("level") > 0) & pl.col("raised")
    daily_table = daily_table.with_columns(level=pl.col("level") * (is_centre | ~is_centre.any().over("adcode")))
    levels, cold_levels, z = (_to_daily_matrix(daily_table, column) for column in ("level", "cold_level", "z"))
    hot_indices = np.flatnonzero(levels.any(axis=0))
    classes = pl.Series(
        "pattern",
        [_classify_pattern(levels[:, index] > 0, cold_levels[:, index] > 0, z[:, index]) for index in hot_indices],
        pl.String,
    )
    is_hot = pl.col("level") > 0
    places = daily_table.group_by("adcode", maintain_order=True).agg(
        days=is_hot.sum(),
        first=pl.col("date").filter(is_hot).min(),
        last=pl.col("date").filter(is_hot).max(),
        posts=pl.col("posts").sum(),
        raised=(is_hot & pl.col("raised")).any(),
    )
    return places[hot_indices].with_columns(classes).sort("posts", "adcode", descending=[True, False])


def detect_surges(daily_table: pl.DataFrame) -> pl.DataFrame:
    """Return the first day of each surge as `date`, `adcode`, `posts` and `usual`, largest excess first.

    This detects isolated cities that Gi* can miss. `usual` is the mean of the preceding days, scaled by the median
    growth across areas.
    """
    posts = _to_daily_matrix(daily_table, "posts")
    baseline = np.full(posts.shape, np.inf)
    for day_index in range(1, len(posts)):
        past_mean = posts[max(0, day_index - _BASELINE_DAYS) : day_index].mean(axis=0)
        active_mask = past_mean >= 1
        growth = (
            np.median(posts[day_index, active_mask] / past_mean[active_mask])
            if active_mask.sum() >= _MIN_ACTIVE_AREAS
            else 1
        )
        baseline[day_index] = past_mean * max(1, growth)
    mean, count = pl.col("usual"), pl.col("posts")
    # A mean over few days is itself uncertain.
    past_days = pl.col("date").rle_id().clip(1, _BASELINE_DAYS)
    deviation = ((mean + 1) * (1 + 1 / past_days)).sqrt()
    threshold = pl.max_horizontal(_MIN_SURGE_POSTS, _MIN_SURGE_RATIO * mean, mean + _MIN_SURGE_DEVIATIONS * deviation)
    table = daily_table.select("date", "adcode", "posts", usual=baseline.ravel())
    is_surge = (count >= threshold) & (daily_table["independent"] >= _MIN_INDEPENDENT_SURGE_POSTS)
    onset = is_surge & ~is_surge.shift(posts.shape[1], fill_value=False)
    return table.filter(onset).sort(count - mean, descending=True, maintain_order=True)


def classify_direction(east: float, north: float) -> str | None:
    """Return the member of `DIRECTIONS` for a displacement in kilometres, or None below `_MIN_DISPLACEMENT_KM`."""
    if math.hypot(east, north) < _MIN_DISPLACEMENT_KM:
        return None
    return DIRECTIONS[round(math.degrees(math.atan2(east, north)) / 45) % 8]


def _compute_offset_km(start: Cluster, lon: float, lat: float) -> tuple[float, float]:
    east = float(compute_distance_km(start.lon, start.lat, lon, start.lat))
    north = float(compute_distance_km(start.lon, start.lat, start.lon, lat))
    return math.copysign(east, lon - start.lon), math.copysign(north, lat - start.lat)


def _build_track(clusters: list[Cluster]) -> Track:
    displacement = _compute_offset_km(clusters[0], clusters[-1].lon, clusters[-1].lat)
    spread_offsets = [
        _compute_offset_km(previous, *current.new_member_centre)
        for previous, current in pairwise(clusters)
        if current.new_member_centre
    ]
    return Track(
        clusters,
        post_count=sum(sum(cluster.members.values()) for cluster in clusters),
        distance_km=math.hypot(*displacement),
        direction=classify_direction(*displacement),
        spread_direction=classify_direction(*np.mean(spread_offsets, axis=0)) if spread_offsets else None,
    )


def _find_connected_components(hot_indices: list[int], weights: NDArray[np.bool_]) -> list[list[int]]:
    unvisited, groups = set(hot_indices), []
    while unvisited:
        group = [min(unvisited)]
        unvisited.remove(group[0])
        for member in group:
            neighbours = sorted(unvisited.intersection(np.flatnonzero(weights[member] | weights[:, member]).tolist()))
            unvisited.difference_update(neighbours)
            group += neighbours
        groups.append(group)
    return groups


def track_clusters(daily_table: pl.DataFrame, areas: Sequence[AdminUnit], weights: NDArray[np.bool_]) -> list[Track]:
    """Link each day's clusters to the recent track that shares most of their posts; sort by descending post count."""
    posts, levels, raised = (_to_daily_matrix(daily_table, column) for column in ("posts", "level", "raised"))
    points = np.array([(area.lon, area.lat) for area in areas])
    all_tracks: list[list[Cluster]] = []
    for day_index, day in enumerate(daily_table["date"].unique(maintain_order=True)):
        groups = _find_connected_components(np.flatnonzero(levels[day_index]).tolist(), weights)
        for group in sorted(groups, key=lambda members: -posts[day_index, members].sum()):
            if not raised[day_index, group].any():
                continue
            members = {areas[area_index].adcode: int(posts[day_index, area_index]) for area_index in group}
            recent_tracks = [track for track in all_tracks if 0 < (day - track[-1].day).days <= 1 + _MAX_GAP_DAYS]
            shared_counts = [sum(members.get(code, 0) for code in track[-1].members) for track in recent_tracks]
            track = recent_tracks[int(np.argmax(shared_counts))] if any(shared_counts) else []
            previous_codes = {code for cluster in track for code in cluster.members}
            new_indices = [
                area_index for area_index in group if previous_codes and areas[area_index].adcode not in previous_codes
            ]
            if not track:
                all_tracks.append(track)
            lon, lat = np.average(points[group], axis=0, weights=posts[day_index, group]).tolist()
            new_member_centre = tuple(points[new_indices].mean(axis=0).tolist()) if new_indices else None
            track.append(Cluster(day, members, lon, lat, new_member_centre))
    return sorted(map(_build_track, all_tracks), key=lambda track: -track.post_count)
