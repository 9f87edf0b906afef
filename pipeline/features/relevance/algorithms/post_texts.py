"""Access to the posts' texts that need not hold them all in memory."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .ngrams import TEXT_COLUMNS

_MAX_LOADED_ROW_COUNT = 200_000


@dataclass(frozen=True)
class PostTexts:
    """The `TEXT_COLUMNS` of all posts, by row indices or in consecutive chunks."""

    read_rows: Callable[[list[int]], pl.DataFrame]
    iter_chunks: Callable[[], Iterable[pl.DataFrame]]

    @classmethod
    def from_table(cls, posts: pl.DataFrame) -> "PostTexts":
        """Return the texts of `posts`, which are in memory."""
        texts = posts.select(TEXT_COLUMNS)
        return cls(lambda rows: texts.select(pl.all().gather(pl.Series(rows, dtype=pl.UInt32))), lambda: [texts])

    def map_own_texts(self, rows: NDArray[np.integer], function: Callable[[pl.Series], pl.Series]) -> pl.Series:
        """Return the element-wise `function` of the `own_text` at each of `rows`."""
        batches = np.split(rows, range(_MAX_LOADED_ROW_COUNT, len(rows), _MAX_LOADED_ROW_COUNT))
        return pl.concat(function(self.read_rows(batch.tolist())["own_text"]) for batch in batches)
