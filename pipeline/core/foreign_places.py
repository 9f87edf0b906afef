"""Chinese names of foreign countries and of their best-known cities and regions."""

from functools import cache

from .admin_units import GEO_DIRECTORY


@cache
def load_foreign_places() -> dict[str, str]:
    """Return the country of each name. A country's own name maps to itself."""
    lines = (GEO_DIRECTORY / "foreign_places.txt").read_text(encoding="utf-8").splitlines()
    return {name: line.split()[0] for line in lines for name in line.split()}
