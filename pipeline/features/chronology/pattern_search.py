"""The search of all posts for the headlines' patterns, of which an append changes few."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import polars as pl

from ...engine.step_context import StepContext
from ...posts.schema import LABELLED_STEP
from .algorithms.patterns import SEARCHED_COLUMNS, find_matches, select_matches

#: Beyond this many uncached patterns, all are searched again and cached.
MAX_UNCACHED_PATTERN_COUNT = 100
_BATCH_SIZE = 120_000


def _match_batch(patterns: Sequence[str], posts: pl.DataFrame) -> pl.DataFrame:
    return posts.select(select_matches(patterns).cast(pl.List(pl.Enum(patterns))).to_physical())


@dataclass
class PatternSearch:
    """A search whose matches of `cached_patterns` are cached per post. Pass them on to the next run."""

    context: StepContext
    cached_patterns: list[str] = field(default_factory=list)

    def find_matches(self, patterns: Sequence[str]) -> pl.DataFrame:
        """Return `row` and `pattern` for each occurrence of one of `patterns` in a post's own or quoted text."""
        labelled, uncached_patterns = self.context[LABELLED_STEP], sorted(set(patterns) - set(self.cached_patterns))
        if not self.cached_patterns or len(uncached_patterns) > MAX_UNCACHED_PATTERN_COUNT:
            self.cached_patterns, uncached_patterns = sorted(set(patterns)), []
        match_batch = partial(_match_batch, self.cached_patterns)
        indices = self.context.map_stored_posts(
            labelled, SEARCHED_COLUMNS, match_batch, self.cached_patterns, name="patterns", batch_size=_BATCH_SIZE
        )
        indices = indices.with_row_index("row").explode("pattern", empty_as_null=False)
        matches = indices.with_columns(pattern=pl.Series(self.cached_patterns).gather(indices["pattern"]))
        if uncached_patterns:
            matches = matches.vstack(find_matches(labelled.scan_table("posts"), uncached_patterns))
        return matches.filter(pl.col("pattern").is_in(list(patterns)))
