"""Settings of stages and topic edits, split so that a change reruns as few steps as possible."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import ClassVar, Literal

from ..core.settings import SettingsGroup

Phase = Literal["latent", "outbreak", "spread", "decline", "stable", "resurgence"]
StageMethod = Literal["volume", "centres", "weeks", "index", "manual"]


@dataclass(frozen=True)
class StageDefinition:
    """A stage from `start` (China time) until the next one. An empty `name` defaults to the name of `phase`."""

    start: datetime
    phase: Phase
    name: str = ""


@dataclass(frozen=True)
class StageSettings(SettingsGroup):
    """Stage detection settings.

    The method "weeks" uses `onset`, "index" uses `index` (day and value pairs), and "manual" uses `by_hand`.
    """

    section: ClassVar[str] = "stages"
    method: StageMethod = "volume"
    onset: date | None = None
    index: tuple[tuple[date, float], ...] = ()
    by_hand: tuple[StageDefinition, ...] = ()


#: A topic's leading words, best first. Edits name topics this way, because numbers change with every fit.
TopicAnchor = tuple[str, ...]


@dataclass(frozen=True)
class TopicEdits(SettingsGroup):
    """Groups of merged topics, and hidden topics."""

    section: ClassVar[str] = "topic_edits"
    merged: tuple[tuple[TopicAnchor, ...], ...] = ()
    hidden: tuple[TopicAnchor, ...] = ()


@dataclass(frozen=True)
class TopicNames(SettingsGroup):
    """Analysts' names for topics. No step reads them, so renaming runs nothing."""

    section: ClassVar[str] = "topic_names"
    names: tuple[tuple[TopicAnchor, str], ...] = ()
