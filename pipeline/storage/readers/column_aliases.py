"""The table of header names in `assets/ingest/layouts.toml`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from ...core.paths import ASSETS_DIRECTORY

_TABLE = tomllib.loads((ASSETS_DIRECTORY / "ingest" / "layouts.toml").read_text(encoding="utf-8"))


@lru_cache(maxsize=4096)
def normalize_header(header: str) -> str:
    """A header as it is compared: half-width, lower case, without spacing, quotes or a trailing colon."""
    return re.sub(r"[\s_\-'\"*]+|:$", "", unicodedata.normalize("NFKC", header).lower())


ALIASES: dict[str, list[str]] = {
    field: [normalize_header(name) for name in names] for field, names in _TABLE["aliases"].items()
}
FIELDS = tuple(ALIASES)
FIELD_OF = {name: field for field, names in ALIASES.items() for name in names}
HINTS = {field: re.compile(pattern) for field, pattern in _TABLE["hints"].items()}
FOREIGN = re.compile(_TABLE["patterns"]["foreign"])
PUBLISHED = re.compile(_TABLE["patterns"]["published"])


def count_known_headers(cells: Iterable[str | None]) -> int:
    """How many different fields these cells would name as a header row."""
    return len(
        {FIELD_OF.get(normalize_header(cell)) for cell in cells if cell and len(cell) < 40 and not cell.isdigit()}
        - {None}
    )


def detect_layout_name(columns: Iterable[str]) -> str | None:
    present = {normalize_header(column) for column in columns}
    return next(
        (name for name, needed in _TABLE["layouts"].items() if present >= set(map(normalize_header, needed))), None
    )
