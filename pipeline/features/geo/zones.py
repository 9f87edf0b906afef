"""An analyst's own boundaries as areas to count posts in, such as townships, river basins or sales regions."""

import polars as pl

from ...core.admin_units import AdminUnit, load_units
from .shapes import find_containing_shapes, parse_outlines

#: `covers` lists the units that lie mostly in the zone; `replaces` is the unit whose outline it overrides.
ZONE_SCHEMA = pl.Schema(
    {
        "zone": pl.String(),
        "name": pl.String(),
        "outline": pl.String(),
        "lon": pl.Float64(),
        "lat": pl.Float64(),
        "county": pl.String(),  # the county at its centre
        "neighbours": pl.List(pl.String),
        "covers": pl.List(pl.String),
        "replaces": pl.String(),
    }
)
#: The columns of a post that `assign_zones` reads.
ZONE_INPUT_COLUMNS = ("place", "county", "place_evidence", "longitude", "latitude")


def build_zone_units(zones: pl.DataFrame) -> list[AdminUnit]:
    """Convert each row of `zones` to an `AdminUnit`."""
    areas = []
    for zone, name, lon, lat, county, neighbours in zones.select(
        "zone", "name", "lon", "lat", "county", "neighbours"
    ).rows():
        county_unit = load_units("county").get(county)
        province, prefecture = (county_unit.province, county_unit.prefecture) if county_unit else ("", "")
        areas.append(AdminUnit(zone, "zone", name, name, name, province, prefecture, lon, lat, tuple(neighbours)))
    return areas


def assign_zones(posts: pl.DataFrame, zones: pl.DataFrame) -> pl.Series:
    """Return each post's zone.

    In order of precedence: a zone named in the post's prefecture, the zone covering its county or prefecture, and
    the zone at its coordinates if that lies in the post's prefecture.
    """
    zone_by_adcode = dict(zones.select("covers", "zone").explode("covers").drop_nulls().iter_rows())
    areas = build_zone_units(zones)
    zone_by_name = {f"{area.prefecture}{area.name}": area.adcode for area in areas}
    name_matches = (
        posts.select("place", word=pl.col("place_evidence").str.split(" "))
        .with_row_index()
        .explode("word")
        .group_by("index", maintain_order=True)
        .agg((pl.col("place") + pl.col("word")).replace_strict(zone_by_name, default=None).first(ignore_nulls=True))[
            "place"
        ]
    )
    point_matches = zones["zone"].gather(
        find_containing_shapes(parse_outlines(zones["outline"].to_list()), *posts["longitude", "latitude"])
    )
    zone_prefectures = point_matches.replace_strict({area.adcode: area.prefecture for area in areas}, default=None)
    coverage_matches = (
        pl.col(name).replace_strict(zone_by_adcode, default=None, return_dtype=pl.String)
        for name in ("county", "place")
    )
    return posts.select(
        adcode=pl.coalesce(
            name_matches, *coverage_matches, pl.when(pl.col("place") == zone_prefectures).then(point_matches)
        )
    )["adcode"]
