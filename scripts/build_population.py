"""Derive assets/geo/population.csv from the 2020 census table of github.com/leiii/census.

    python -m scripts.build_population CENSUS.csv

The input has the columns adcode, prefecture, county and population, with the units of 2020.
"""

import argparse
from pathlib import Path

import polars as pl

from pipeline.core.admin_units import GEO_DIRECTORY, load_units

#: Districts merged since the census: the current adcode, and the census adcodes that it comprises.
MERGED_ADCODES = {
    "320613": ("320613", "320611"),
    "330102": ("330102", "330104"),
    "330105": ("330105", "330103"),
    "340209": ("340209", "340208"),
    "350404": ("350402", "350403"),
    "410308": ("410306", "410322"),
}
#: 余杭 was split after the census, so its figure describes no current unit.
SPLIT_ADCODES = ("330110",)


def main() -> None:
    """Write the population of every current prefecture and county that the census determines."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("census", type=Path)
    census = pl.read_csv(parser.parse_args().census, schema_overrides={"adcode": pl.String})
    people_by_adcode = dict(census.select("adcode", "population").iter_rows())
    # A county that became a district or a city has a new adcode, but keeps its stem.
    people_by_stem = {
        (adcode[:4], stem): people
        for adcode, name, people in census.select("adcode", "county", "population").drop_nulls().iter_rows()
        for stem in (name, name[:-1])
    }
    rows = {}
    for unit in (*load_units("county").values(), *load_units("prefecture").values()):
        if unit.adcode in MERGED_ADCODES:
            rows[unit.adcode] = sum(people_by_adcode[adcode] for adcode in MERGED_ADCODES[unit.adcode])
        elif unit.adcode not in SPLIT_ADCODES:
            rows[unit.adcode] = people_by_adcode.get(unit.adcode) or people_by_stem.get(
                (unit.adcode[:4], unit.name[:-1])
            )
    table = pl.DataFrame({"adcode": list(rows), "people": list(rows.values())}).sort("adcode")
    table.drop_nulls().write_csv(GEO_DIRECTORY / "population.csv")
    print(f"{table['people'].count()} of {table.height} units have a population")


if __name__ == "__main__":
    main()
