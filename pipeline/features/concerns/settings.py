"""Concern clustering parameters, the official statement and analyst overrides."""

from dataclasses import dataclass
from datetime import datetime

from ...core.settings import SettingsGroup


@dataclass(frozen=True)
class ConcernSettings(SettingsGroup):
    """Clustering parameters.

    A concern needs `min_posts` original posts that match its title by at least `similarity`; `most` is the maximum
    count of concerns, and of viewpoints.
    """

    section = "concerns"

    similarity: float = 0.65
    min_posts: int = 3
    most: int = 15


@dataclass(frozen=True)
class ConcernOverride:
    """An analyst's verdict on a concern.

    `sentence_digest` is the `hash_text` of the concern's `key` or, in a migrated workspace, of one of its sentences.
    """

    sentence_digest: str
    answered: bool


@dataclass(frozen=True)
class Statement(SettingsGroup):
    """The organisation's statement and the analyst's overrides of its coverage check."""

    section = "statement"

    text: str = ""
    rulings: tuple[ConcernOverride, ...] = ()
    #: When the statement was published; None for a draft.
    published: datetime | None = None


@dataclass(frozen=True)
class ConcernEdit:
    """An analyst's `title` (empty for the extracted one) and visibility for the concern with `key_digest`."""

    key_digest: str
    title: str = ""
    hidden: bool = False


@dataclass(frozen=True)
class ConcernEdits(SettingsGroup):
    """The analyst's edits of concerns. They apply without a new run."""

    section = "concern_edits"

    edits: tuple[ConcernEdit, ...] = ()
