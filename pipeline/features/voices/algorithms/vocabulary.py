"""Loading of the word lists in `assets/voices`."""

import tomllib
from functools import cache, reduce

from ....core.paths import ASSETS_DIRECTORY


@cache
def load_pattern(file_stem: str, *keys: str) -> str:
    """Return the word list at the path `keys` of `file_stem`.toml as one non-capturing group."""
    table = tomllib.loads((ASSETS_DIRECTORY / "voices" / f"{file_stem}.toml").read_text(encoding="utf-8"))
    return f"(?:{'|'.join(str(reduce(dict.__getitem__, keys, table)).split())})"
