"""The unigram log probabilities of words, surnames and given names, and the list of public figures."""

import tomllib
from dataclasses import dataclass
from functools import cache

import polars as pl

from ..core.paths import ASSETS_DIRECTORY

#: No name starts with two characters that form a word with a higher log probability.
FREQUENT_WORD_SCORE = -9.8


@dataclass(frozen=True)
class NameModel:
    """Natural-log probabilities by token."""

    words: dict[str, float]
    surnames: dict[str, float]
    given_characters: dict[str, float]
    given_names: dict[str, float]
    public_figures: frozenset[str]


def read_log_probabilities() -> list[pl.DataFrame]:
    """Return a table of tokens and log probabilities for each dictionary of `NameModel`, in that order."""
    table = pl.read_parquet(ASSETS_DIRECTORY / "privacy/log_probabilities.parquet")
    return [table.filter(kind=kind).drop("kind") for kind in ("word", "surname", "given", "given_name")]


@cache
def load_name_model() -> NameModel:
    """Load and cache the bundled name model."""
    words, surnames, given_characters, given_names = (
        dict(zip(table[:, 0].to_list(), table[:, 1].to_list(), strict=True)) for table in read_log_probabilities()
    )
    name_lists = tomllib.loads((ASSETS_DIRECTORY / "privacy/names.toml").read_text(encoding="utf-8"))
    return NameModel(words, surnames, given_characters, given_names, frozenset(name_lists["public_figures"].split()))
