"""An in-process cache for the queries on `Results` that several pages and report sections share."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from ..core.i18n import get_language
from .results import Results
from .settings_store import encode_json

P = ParamSpec("P")
R = TypeVar("R")

_MAX_ENTRIES_PER_QUERY = 32


@dataclass(frozen=True)
class _ResultsKey:
    """`results`, hashed and compared by `state`."""

    state: str
    results: Results = field(compare=False)


def cache_query(query: Callable[Concatenate[Results, P], R]) -> Callable[Concatenate[Results, P], R]:
    """Cache `query` by its hashable arguments, the language, and the published run and settings of its `results`.

    Each call returns a shallow copy of the cached value. Exceptions are not cached.
    """

    @lru_cache(maxsize=_MAX_ENTRIES_PER_QUERY)
    def compute_cached(key: _ResultsKey, *args: Any, **kwargs: Any) -> R:
        return query(key.results, *args, **kwargs)

    @wraps(query)
    def call_cached(results: Results, /, *args: P.args, **kwargs: P.kwargs) -> R:
        state = str(results.store.root), results.published, results.title, results.sections, get_language()
        return copy(compute_cached(_ResultsKey(encode_json(state), results), *args, **kwargs))  # type: ignore[arg-type]

    return call_cached
