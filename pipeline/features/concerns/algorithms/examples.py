"""The invented example sentences of each aspect, and how closely a text resembles them."""

import tomllib
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl

from ....core.paths import ASSETS_DIRECTORY
from ....text.sentence_vectors import Matrix


@cache
def load_examples() -> pl.DataFrame:
    """Load the examples: `aspect` (English name or `none`), `role` and `text`."""
    examples = tomllib.loads((ASSETS_DIRECTORY / "concerns" / "examples.toml").read_text(encoding="utf-8"))
    rows = [
        (aspect, role, text) for aspect, roles in examples.items() for role in roles for text in roles[role].split()
    ]
    return pl.DataFrame(rows, ["aspect", "role", "text"], orient="row")


def compute_resemblances(texts: Sequence[str], aspect: str) -> Matrix:
    """Return each text's highest Dice coefficient of characters with an example title of `aspect`."""
    examples = load_examples().filter(pl.col("role").is_in(["titles", "viewpoints"]), aspect=aspect)["text"]
    example_sets = list(map(set, examples))
    coefficients = [
        max(2 * len(characters & other) / (len(characters) + len(other)) for other in example_sets)
        for characters in map(set, texts)
    ]
    return np.array(coefficients, np.float32)
