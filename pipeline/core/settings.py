"""The base class of settings and other analyst input, which are frozen dataclasses."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class SettingsGroup:
    """A group of values stored with an event as JSON, under the name `section`.

    Every field has a default, so a field added later reads from an older workspace. Renaming or removing
    `section` or a field requires a migration.
    Fields may be JSON values, literals, dates, tuples, dicts and further dataclasses.
    """

    section: ClassVar[str]
