"""The identifier and result metadata of the lexicon step."""

from typing import TypedDict

from ...storage.results import StepId


class LexiconMetadata(TypedDict):
    """The number of posts sampled for word suggestions."""

    posts: int


LEXICON_STEP = StepId[LexiconMetadata]("lexicon")
