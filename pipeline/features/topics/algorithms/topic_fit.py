"""A complete fit in the form that a result stores, so that later runs assign posts without refitting."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ....posts.schema import TopicFitMetadata
from ....text.corpus import Corpus, Ids
from .act_model import ActModel
from .fitting import TopicModel

NO_TOPIC = -1


@dataclass(frozen=True)
class TopicFit:
    """The models and identities of an event's topics. Topic number n is index n - 1 in all of them."""

    vocabulary: pl.Series
    model: TopicModel
    act_model: ActModel
    #: Per topic, its default `name` and the `words` that edits refer to. Both persist across refits.
    #: Its `acts` and `keywords` determine its posts.
    identities: pl.DataFrame
    #: The topic-count search.
    curve: pl.DataFrame
    #: The result of `compute_word_shares` at the time of the fit.
    word_shares: pl.DataFrame
    metadata: TopicFitMetadata

    def reorder_topics(self, order: Ids) -> "TopicFit":
        """Return the fit with only the topics at the indices `order`, in that order."""
        return replace(self, model=self.model.select_topics(order), identities=self.identities[order])

    def to_tables(self) -> dict[str, pl.DataFrame]:
        """Return the tables that `from_tables` reads."""
        return {
            "fit_vocabulary": self.vocabulary.to_frame("word"),
            "fit_weights": self.model.to_table(),
            "fit_acts": self.act_model.to_table(),
            "fit_identities": self.identities,
            "fit_word_shares": self.word_shares,
            "curve": self.curve,
        }

    @classmethod
    def from_tables(cls, read_table: Callable[[str], pl.DataFrame], metadata: TopicFitMetadata) -> "TopicFit":
        """Restore a fit from the result of `to_tables`."""
        vocabulary = read_table("fit_vocabulary")["word"]
        return cls(
            vocabulary,
            TopicModel.from_table(read_table("fit_weights"), len(vocabulary)),
            ActModel.from_table(read_table("fit_acts")),
            read_table("fit_identities"),
            read_table("curve"),
            read_table("fit_word_shares"),
            metadata,
        )


def match_vocabulary(vocabulary: pl.Series, corpus: Corpus) -> tuple[Ids, Ids]:
    """Return the indices of the words of `vocabulary` that occur in `corpus`, and their ids there."""
    matches = (
        vocabulary.to_frame("word")
        .with_row_index()
        .join(corpus.vocabulary.select("word").with_row_index("id"), on="word", maintain_order="left")
    )
    return matches["index"].to_numpy().astype(np.int64), matches["id"].to_numpy()
