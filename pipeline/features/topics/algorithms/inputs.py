"""The inputs of the topic pipeline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from ....posts.schema import ALL_STAGES
from ....posts.settings import TopicAnchor
from ....text.corpus import Corpus, Ids
from .hashtags import split_hashtags

REQUIRED_COLUMNS = (
    "time",
    "counted",
    "relevant",
    "is_repost",
    "copy_group",
    "copies",
    "text_origin",
    "polarity",
)


@dataclass(frozen=True)
class TopicInputs:
    """An event's `corpus` and `posts` (the `REQUIRED_COLUMNS`). Wide columns are loaded on request, by row."""

    corpus: Corpus
    posts: pl.DataFrame
    stages: pl.DataFrame | None
    #: Returns the text of each given row, followed by the text that it quotes.
    load_texts: Callable[[Ids], pl.Series]
    #: Returns (row, parent_row) for those given rows whose parent post is in the event.
    load_parent_rows: Callable[[Ids], pl.DataFrame]
    stop_words: tuple[str, ...] = ()
    dictionary: tuple[str, ...] = ()
    #: The words by which the analysts' edits refer to topics.
    anchors: Sequence[TopicAnchor] = ()

    def load_documents(self, rows: Ids) -> pl.DataFrame:
        """Return `row`, `text`, `body`, `hashtags`, `is_news`, `polarity` and `copies` of the posts at `rows`."""
        texts = self.load_texts(rows)
        return self.posts[rows].select(
            "copies",
            *split_hashtags(texts),
            row=pl.Series(rows),
            text=texts,
            is_news=pl.col("text_origin") == "news",
            polarity=pl.col("polarity").cast(pl.String),
        )

    @cached_property
    def stage_slices(self) -> dict[int, slice]:
        """The rows of each stage. The first and last include the posts outside the stages."""
        if self.stages is None:
            return {ALL_STAGES: slice(0, self.posts.height)}
        edges = [0, *self.posts["time"].search_sorted(self.stages["start"][1:]), self.posts.height]
        return dict(zip(self.stages["stage"], map(slice, edges, edges[1:]), strict=True))

    @cached_property
    def post_stages(self) -> Ids:
        """Each post's stage."""
        slices = self.stage_slices
        return np.repeat(np.array(list(slices), np.int32), [rows.stop - rows.start for rows in slices.values()])
