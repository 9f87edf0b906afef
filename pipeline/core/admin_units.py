"""China's administrative units by adcode: a light lookup that any layer may use.

A code can belong to several levels: 110000 is Beijing as a province and as a prefecture, and 441900 is Dongguan as a
prefecture and as its own only county. "Prefecture" also covers the counties that a province administers directly,
and Taiwan, Hong Kong and Macao.
"""

import csv
from dataclasses import dataclass
from functools import cache
from typing import Literal

from .i18n import get_language
from .paths import ASSETS_DIRECTORY

GEO_DIRECTORY = ASSETS_DIRECTORY / "geo"

AdminLevel = Literal["province", "prefecture", "county"]
ADMIN_LEVELS: tuple[AdminLevel, ...] = ("province", "prefecture", "county")


@dataclass(frozen=True, slots=True)
class AdminUnit:
    """A province, prefecture or county."""

    adcode: str
    level: str
    name: str  # 恩施土家族苗族自治州
    short_name: str  # 恩施
    english_name: str  # Enshi
    province: str  # adcode
    prefecture: str  # adcode; empty for a province
    lon: float  # a point inside the unit, near its centre
    lat: float
    neighbours: tuple[str, ...]  # adcodes of the adjacent units of the same level

    @property
    def label(self) -> str:
        """The name to show in the current language. Counties keep their suffix, since many share a stem."""
        if get_language() == "en":
            return self.english_name
        return self.name if self.level == "county" else self.short_name


@cache
def load_units(level: AdminLevel = "prefecture") -> dict[str, AdminUnit]:
    """Return every unit of `level` by adcode, in adcode order."""
    with (GEO_DIRECTORY / "units.csv").open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    return {
        adcode: AdminUnit(
            adcode,
            level,
            name,
            short_name,
            english_name,
            province,
            prefecture,
            float(lon),
            float(lat),
            tuple(neighbours.split()),
        )
        for adcode, row_level, name, short_name, english_name, province, prefecture, lon, lat, neighbours in rows
        if row_level == level
    }


@cache
def load_unit_names() -> frozenset[str]:
    """Return the full and short names of the units of all levels, except those of one character."""
    units = (unit for level in ADMIN_LEVELS for unit in load_units(level).values())
    return frozenset(name for unit in units for name in (unit.name, unit.short_name) if len(name) > 1)


def find_unit(adcode: str) -> AdminUnit | None:
    """Return the unit with `adcode`, preferring a prefecture, then a province, then a county; None if unknown."""
    return (
        load_units("prefecture").get(adcode) or load_units("province").get(adcode) or load_units("county").get(adcode)
    )


def get_unit_label(adcode: str) -> str:
    """Return the unit's name in the current language, or `adcode` itself if it is unknown."""
    admin_unit = find_unit(adcode)
    return admin_unit.label if admin_unit else adcode


def get_unit_labels(level: AdminLevel = "prefecture") -> dict[str, str]:
    """Return the name in the current language of every unit of `level`, by adcode."""
    return {adcode: admin_unit.label for adcode, admin_unit in load_units(level).items()}


def format_full_name(adcode: str) -> str:
    """Return the unit's label, preceded by the prefecture for a county, since county names are not unique."""
    admin_unit = find_unit(adcode)
    return (
        f"{get_unit_label(admin_unit.prefecture)} · {admin_unit.label}"
        if admin_unit and admin_unit.level == "county"
        else get_unit_label(adcode)
    )
