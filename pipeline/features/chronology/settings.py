"""The analyst's edits of the chronology, and the automatic event name. No step reads them."""

from dataclasses import dataclass
from datetime import datetime

from ...core.settings import SettingsGroup
from .schema import DevelopmentKind

MAX_HEADLINE_LENGTH = 80


@dataclass(frozen=True)
class DevelopmentOverride:
    """Changes to the development that contains a headline with one of `digests`. None keeps the extracted value."""

    digests: tuple[str, ...]
    is_pinned: bool = False
    is_hidden: bool = False
    headline: str | None = None
    kind: DevelopmentKind | None = None
    time: datetime | None = None


@dataclass(frozen=True)
class AddedDevelopment:
    """An entry that the analyst wrote."""

    id: str
    time: datetime
    kind: DevelopmentKind
    headline: str
    institution: str = ""


@dataclass(frozen=True)
class ChronologyEdits(SettingsGroup):
    """Overrides of extracted developments, and added entries."""

    section = "chronology_edits"

    overrides: tuple[DevelopmentOverride, ...] = ()
    additions: tuple[AddedDevelopment, ...] = ()


@dataclass(frozen=True)
class AutomaticName(SettingsGroup):
    """An event whose name equals `placeholder` takes the proposed name when its analysis finishes."""

    section = "automatic_name"

    placeholder: str = ""
