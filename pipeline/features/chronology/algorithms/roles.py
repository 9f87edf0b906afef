"""A linear classifier of the role that a headline or sentence has in the account of an event.

The model is a table with one row of class weights per character n-gram or cue word. `scripts/train_roles.py` fits it.
"""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
import polars as pl
from ahocorasick_rs import AhoCorasick
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ....core.paths import ASSETS_DIRECTORY
from ..schema import KIND_BY_ROLE, ROLES, Role

WEIGHTS_PATH = ASSETS_DIRECTORY / "chronology" / "weights.parquet"
#: Corrections and stories are found by patterns, so that the model never decides what counts as denied.
MODEL_ROLES = tuple(role for role in ROLES if role not in ("correction", "story"))
#: The columns of the roles that report a development, unlike forecasts and other texts.
_NEWS_COLUMNS = [index for index, role in enumerate(MODEL_ROLES) if role in KIND_BY_ROLE]
#: The key of the intercept's row. It occurs in no normalised text.
INTERCEPT_KEY = "<1>"
_NUMBER = re.compile(r"\d+(?:\.\d+)?")


def normalize_text(text: str) -> str:
    """Return `text` in lower case, with each number replaced by 0 and with boundary markers."""
    return f"^{_NUMBER.sub('0', text.lower())}$"


def build_feature_matrix(texts: Sequence[str], matcher: AhoCorasick, pattern_count: int) -> csr_array:
    """Return the presence of each pattern of `matcher` in each of `texts`, divided by the root of the text's length."""
    normalized_texts = list(map(normalize_text, texts))
    rows = [
        {match[0] for match in matcher.find_matches_as_indexes(text, overlapping=True)} for text in normalized_texts
    ]
    counts = np.array(list(map(len, rows)), np.int64)
    values = np.repeat([len(text) ** -0.5 for text in normalized_texts], counts)
    indices = np.fromiter((index for row in rows for index in row), np.int64)
    return csr_array((values, indices, np.append(0, counts.cumsum())), shape=(len(texts), pattern_count))


@cache
def _load_model() -> tuple[AhoCorasick, NDArray[np.float64], NDArray[np.float64]]:
    table = pl.read_parquet(WEIGHTS_PATH)
    is_intercept = pl.col("pattern") == INTERCEPT_KEY
    patterns, intercept = table.filter(~is_intercept), table.filter(is_intercept).select(MODEL_ROLES).to_numpy()
    return AhoCorasick(patterns["pattern"].to_list()), patterns.select(MODEL_ROLES).to_numpy(), intercept


def predict_roles(texts: Sequence[str]) -> NDArray[np.float64]:
    """Return the probability of each of `MODEL_ROLES` (columns) for each of `texts` (rows)."""
    matcher, weights, intercept = _load_model()
    odds = np.exp(build_feature_matrix(texts, matcher, len(weights)) @ weights + intercept)
    probabilities: NDArray[np.float64] = odds / odds.sum(axis=1, keepdims=True)
    return probabilities


def compute_news_probabilities(probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the probability that each text reports a development, from the result of `predict_roles`."""
    news_probabilities: NDArray[np.float64] = probabilities[..., _NEWS_COLUMNS].sum(axis=-1)
    return news_probabilities


def get_news_role(probabilities: NDArray[np.float64]) -> Role:
    """Return the most probable role that reports a development, from one row of `predict_roles`."""
    return MODEL_ROLES[max(_NEWS_COLUMNS, key=probabilities.__getitem__)]
