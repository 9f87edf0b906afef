"""Populations for per-head maps: the bundled 2020 census, with the analyst's table taking precedence."""

from functools import cache

import polars as pl

from ...core.admin_units import GEO_DIRECTORY, load_units


@cache
def load_census() -> dict[str, float]:
    """Return the 2020 census population by the adcode of each current unit that has one."""
    table = pl.read_csv(
        GEO_DIRECTORY / "population.csv", schema={"adcode": pl.String, "people": pl.Float64}, glob=False
    )
    return dict(table.iter_rows())


def build_populations(uploaded_table: pl.DataFrame | None, zones: pl.DataFrame | None) -> dict[str, float]:
    """Return populations by adcode and zone. A zone has the total of the units that it covers, if all have one."""
    populations = load_census() | ({} if uploaded_table is None else dict(uploaded_table.iter_rows()))
    for zone, covered_adcodes in [] if zones is None else zones.select("zone", "covers").iter_rows():
        counties = [code for code in covered_adcodes if code in load_units("county")]
        prefectures = [code for code in covered_adcodes if code in load_units("prefecture")]
        codes = [*prefectures, *(code for code in counties if load_units("county")[code].prefecture not in prefectures)]
        if codes and all(code in populations for code in codes):
            populations[zone] = sum(populations[code] for code in codes)
    return populations
