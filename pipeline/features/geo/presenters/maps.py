"""Map blocks: hot and cold spots, choropleths and their overlays."""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ....core.admin_units import find_unit, load_units
from ....core.formatting import format_date, format_number, format_percent, join_sentences
from ....core.i18n import t
from ....rendering import palette
from ....rendering.map_block import AFFECTED_COLOUR, INCIDENT_COLOUR, LAND_COLOUR, Bounds, Map, MapMarker, Shape
from ..queries import IS_CENTRE, IS_HOT_OR_COLD_SPOT, HotspotResult
from ..schema import get_count_column
from ..shapes import load_outlines, load_sea_line
from .labels import place_labels

NATIONAL_BOUNDS = (73.0, 3.0, 136.0, 54.0)
_SURROUNDING_COLOUR = "#F7DDD3"
_CHOROPLETH_COLOURS = ("#DCEAF4", "#A9C7DB", "#6FA3C6", "#3B7FAD", "#124E75")
_MAX_CIRCLE_COUNT = 80
#: In degrees: the margin around a focused view's hot spots, and the maximum extent of that view.
_FOCUS_MARGIN, _MAX_FOCUS_EXTENT = 1.3, 25
#: Without usable hot spots, a focused view shows the places that hold this share of the located posts.
_FOCUS_POST_SHARE = 0.8
#: On the whole nation, circles of full size would hide the cities under them.
_NATIONAL_CIRCLE_SCALE = 0.2


def _compute_bounds(outline_texts: Iterable[str]) -> Bounds:
    """Return the bounding box of `outline_texts`, excluding islets, which would shrink Hainan to a point."""
    rings = [np.array(polygon[0]) for outline in outline_texts for polygon in json.loads(outline)]
    sizes = np.array([np.ptp(ring, axis=0).prod() for ring in rings])
    points = np.concatenate([ring for ring, size in zip(rings, sizes, strict=True) if size >= sizes.max() / 50])
    (west, south), (east, north) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return west, south, east, north


def build_national_map(
    title: str, shapes: Sequence[Shape], outline_overrides: Mapping[str, str], **map_options: Any
) -> Map:
    """Build a national map with province borders and the sea line."""
    borders = [outline_overrides.get(code, outline) for code, outline in load_outlines("province", True).items()]
    return Map(title, NATIONAL_BOUNDS, shapes, borders, sea_line=load_sea_line(), **map_options)


def build_area_map(
    hotspots: HotspotResult,
    title: str,
    colours: Mapping[str, str],
    hover_texts: Mapping[str, str],
    markers: Sequence[MapMarker],
    viewport: Bounds | None,
    **map_options: Any,
) -> Map:
    """Build a map of the areas of `hotspots` in `colours`.

    `viewport` crops a national map. A regional map also labels areas that have no marker.
    """
    shapes = [
        Shape(code, hotspots.outlines[code], colours.get(code, LAND_COLOUR), hover_texts.get(code, area.label))
        for code, area in hotspots.areas.items()
    ]
    if hotspots.region is None and hotspots.scope.granularity != "zone":
        block = build_national_map(
            title,
            shapes,
            hotspots.outline_overrides,
            spots=place_labels(markers, viewport or NATIONAL_BOUNDS),
            **map_options,
        )
        return replace(block, bounds=viewport, sea_line=()) if viewport else block
    bounds, visible_labels = _compute_bounds(hotspots.outlines.values()), {marker.label for marker in markers}
    codes = sorted({area.prefecture for area in hotspots.areas.values() if area.level == "county"})
    cities = [load_units()[code] for code in codes if len(codes) > 1]
    label_markers = [
        MapMarker(a.lon, a.lat, 0, LAND_COLOUR, a.label)
        for a in cities or hotspots.areas.values()
        if a.label not in visible_labels
    ]
    borders = [hotspots.outline_overrides.get(city.adcode, load_outlines("prefecture")[city.adcode]) for city in cities]
    return Map(
        title,
        bounds,
        shapes,
        borders,
        spots=place_labels([*markers, *label_markers], bounds),
        **map_options,
    )


def assign_choropleth_colours(
    values: Mapping[str, float], format_value: Callable[[float], str]
) -> tuple[dict[str, str], dict[str, str]]:
    """Return colours by key and their legend, in up to five classes: linear, or geometric over a wide range."""
    positive_values = sorted(value for value in values.values() if value > 0)
    if not positive_values:
        return {}, {}
    spacing = np.geomspace if positive_values[-1] > 20 * positive_values[0] else np.linspace
    class_breaks = spacing(positive_values[0], positive_values[-1], len(_CHOROPLETH_COLOURS) + 1)[1:-1].tolist()
    colours = {
        key: _CHOROPLETH_COLOURS[bisect_right(class_breaks, value)] for key, value in values.items() if value > 0
    }
    legend = {}
    for shade in _CHOROPLETH_COLOURS:
        if members := [values[key] for key, colour in colours.items() if colour == shade]:
            legend["–".join(dict.fromkeys((format_value(min(members)), format_value(max(members)))))] = shade
    return colours, legend


def format_measure_value(hotspots: HotspotResult, value: float | None) -> str:
    """Format `value` for the measure of `hotspots`."""
    measure = hotspots.scope.measure
    return (
        format_percent(value)
        if measure == "negative_share"
        else format_number(value, 2 if measure == "per_head" else 0)
    )


def format_area_role(row: Mapping[str, Any]) -> str:
    """Return the label for a centre, surrounding area or cold spot; an empty string for any other `row`."""
    if row["level"]:
        return t("geo.role.centre" if row["raised"] else "geo.role.around", level=row["level"])
    return t("geo.role.cold", level=row["cold_level"]) if row["cold_level"] else ""


def _format_hover_text(hotspots: HotspotResult, row: Mapping[str, Any]) -> str:
    lines = [hotspots.areas[row["adcode"]].label, t("geo.hover_posts", n=format_number(row["posts"]))]
    if (measure := hotspots.scope.measure) != "posts":
        lines.append(f"{t(f'geo.measure.{measure}')} {format_measure_value(hotspots, row['value'])}")
    return "\n".join(filter(None, [*lines, format_area_role(row)]))


def build_incident_markers(hotspots: HotspotResult, incidents: pl.DataFrame) -> list[MapMarker]:
    """Build markers for the `incidents` inside the mapped region."""
    markers = []
    for row in incidents.iter_rows(named=True):
        admin_unit = find_unit(row["county"] or row["place"] or "")
        if admin_unit and (
            not hotspots.region or hotspots.region.adcode in (admin_unit.province, admin_unit.prefecture)
        ):
            description = row["what"][:10] + "…" * (len(row["what"]) > 10)
            markers.append(
                MapMarker(
                    admin_unit.lon, admin_unit.lat, 0.04, INCIDENT_COLOUR, f"{format_date(row['date'])} {description}"
                )
            )
    return markers


def select_period_incidents(hotspots: HotspotResult, period: Any) -> pl.DataFrame:
    """Return the incidents of `period`."""
    return (
        hotspots.incidents.filter(pl.col(hotspots.scope.period_type) == period)
        if hotspots.incidents.height
        else hotspots.incidents
    )


def compute_focus_bounds(hotspots: HotspotResult) -> Bounds | None:
    """Return bounds around the national hot spots of all periods, or else around the most mentioned places.

    Return None for a regional map, or if both are too wide.
    """
    if hotspots.region or hotspots.scope.granularity == "zone":
        return None
    posts = pl.col("posts")
    totals = hotspots.table.group_by("adcode").agg(posts.sum()).sort(posts, "adcode", descending=[True, False])
    for rows in (
        hotspots.table.filter(pl.col("level") > 0),
        totals.filter(posts.cum_sum() - posts < _FOCUS_POST_SHARE * posts.sum()),
    ):
        areas = [hotspots.areas[code] for code in rows["adcode"].unique()]
        if not areas:
            continue
        lons, lats = [area.lon for area in areas], [area.lat for area in areas]
        west, east = min(lons) - _FOCUS_MARGIN, max(lons) + _FOCUS_MARGIN
        south, north = min(lats) - _FOCUS_MARGIN, max(lats) + _FOCUS_MARGIN
        if max(east - west, north - south) < _MAX_FOCUS_EXTENT:
            return west, south, east, north
    return None


def build_hotspot_map(
    hotspots: HotspotResult, period: Any, shaded: bool = False, viewport: Bounds | None = None
) -> Map:
    """Build the map of `period`. Circles show each area's count on one scale for all periods, so days are comparable.

    A region with no hot or cold spot in any period is shaded by value, since its map would be blank.
    """
    shaded = shaded or (hotspots.region is not None and hotspots.table.filter(IS_HOT_OR_COLD_SPOT).is_empty())
    rows, measure = hotspots.get_period_rows(period), hotspots.scope.measure
    count_column = get_count_column(measure)
    max_count = max(1, int(hotspots.table[count_column].to_numpy().max()))
    active_rows = rows.filter(pl.col(count_column) > 0).sort(
        IS_CENTRE, count_column, descending=True, maintain_order=True
    )
    is_national = hotspots.region is None and viewport is None
    scale = 0 if shaded else _NATIONAL_CIRCLE_SCALE if is_national else 1
    min_labelled_count = int(rows[count_column].to_numpy().max()) / 50 if is_national else 0
    markers = [
        MapMarker(
            area.lon, area.lat, n / max_count * scale, palette.PRIMARY, area.label if n >= min_labelled_count else ""
        )
        for code, n in active_rows.select("adcode", count_column).head(_MAX_CIRCLE_COUNT).iter_rows()
        for area in [hotspots.areas[code]]
    ]
    affected_outlines = []
    if shaded:
        values = dict(rows.select("adcode", "value").drop_nulls().iter_rows())
        colours, legend = assign_choropleth_colours(values, lambda value: format_measure_value(hotspots, value))
    else:
        colours = {code: palette.COLD[level] for code, level in rows["adcode", "cold_level"].iter_rows() if level}
        hot_rows = rows.filter(pl.col("level") > 0)["adcode", "level", "raised"]
        colours |= {
            code: palette.HOT[level] if raised else _SURROUNDING_COLOUR for code, level, raised in hot_rows.iter_rows()
        }
        legend = {t("geo.role.centre", level=level): palette.HOT[level] for level in sorted(palette.HOT, reverse=True)}
        legend[t("geo.legend.around")] = _SURROUNDING_COLOUR
        legend |= {
            t("geo.legend.cold", level=n): cold_colour
            for n, cold_colour in palette.COLD.items()
            if cold_colour in colours.values()
        }
        if hotspots.region is None and hotspots.scope.granularity == "prefecture":
            provinces = sorted({hotspots.areas[code].province for code in rows.filter(IS_CENTRE)["adcode"]})
            affected_outlines = [
                hotspots.outline_overrides.get(code, load_outlines("province", True)[code]) for code in provinces
            ]
        legend |= {t("geo.legend.affected"): AFFECTED_COLOUR} if affected_outlines else {}
    incident_markers = build_incident_markers(hotspots, select_period_incidents(hotspots, period))
    legend |= {t("geo.legend.incident"): INCIDENT_COLOUR} if incident_markers else {}
    region_label = hotspots.region.label if hotspots.region else t("geo.nation")
    map_type = t("geo.map_kind.shaded" if shaded else "geo.map_kind.hotspots", measure=t(f"geo.measure.{measure}"))
    note = "" if shaded else t("geo.map_note", count=t(f"geo.measure.{count_column}"), n=format_number(max_count))
    return build_area_map(
        hotspots,
        t("geo.map_title", where=region_label, when=hotspots.period_labels[period], kind=map_type),
        colours,
        {
            row["adcode"]: _format_hover_text(hotspots, row)
            for row in rows.filter(pl.col("posts") + pl.col("level") > 0).to_dicts()
        },
        [*incident_markers, *markers],
        viewport,
        affected=affected_outlines,
        legend=legend,
        note=join_sentences(note, t("geo.not_standard")),
    )
