"""A topic's name, and the context that all names of an event are taken from."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from .tagging import Tagger
from .titles import is_suitable


@dataclass(frozen=True)
class TopicName:
    """The name's `text`. A post that supports it contains one of `cues`."""

    text: str
    cues: Sequence[str] = ()
    #: Whether the name says what private people do, so that no news item supports it.
    is_personal: bool = False


@dataclass(frozen=True)
class WordingContext:
    """The documents in an event's training `sample`, its `search_words`, and the analysts' `stop_words`."""

    sample: pl.DataFrame
    search_words: list[str]
    stop_words: tuple[str, ...]
    tag_text: Tagger

    def has_stop_word(self, text: str) -> bool:
        """Return whether `text` contains one of the `stop_words`, in any case."""
        return any(word.lower() in text.lower() for word in self.stop_words)

    def is_allowed(self, text: str) -> bool:
        """Return whether a name may contain `text`."""
        return is_suitable(text) and not self.has_stop_word(text)
