"""The watch list, stored in the workspace for all events. No step reads it."""

from dataclasses import dataclass
from typing import Literal, get_args

from ...core import admin_units
from ...core.settings import SettingsGroup

SubjectKind = Literal["district", "department", "facility", "product"]
SUBJECT_KINDS: tuple[SubjectKind, ...] = get_args(SubjectKind)


@dataclass(frozen=True)
class WatchedSubject:
    """A subject, which matches the posts that are located in `adcode` or contain one of `terms`."""

    kind: SubjectKind
    #: The name and its aliases. With an `adcode`, only the aliases.
    terms: tuple[str, ...] = ()
    adcode: str | None = None

    @property
    def key(self) -> str:
        """The subject's identity within the list."""
        return self.adcode or self.terms[0].casefold()

    @property
    def label(self) -> str:
        """The name to display in the current language."""
        return admin_units.get_unit_label(self.adcode) if self.adcode else self.terms[0]


@dataclass(frozen=True)
class WatchList(SettingsGroup):
    """The watched subjects, in insertion order."""

    section = "watch_list"
    subjects: tuple[WatchedSubject, ...] = ()
