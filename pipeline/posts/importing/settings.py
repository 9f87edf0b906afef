"""How an event's files are read."""

from dataclasses import dataclass, field, replace
from typing import ClassVar

from ...core.label_values import DateOrder
from ...core.settings import SettingsGroup


@dataclass(frozen=True)
class ImportSettings(SettingsGroup):
    """Settings for parsing an event's files."""

    section: ClassVar[str] = "import"

    #: The year of dates written without one.
    year: int | None = None
    #: When the pages were saved, in any spelling of a full date and time. Relative times count from it.
    crawled_at: str | None = None
    #: How to read 01/02/2021 when neither the other dates nor the post ids settle it.
    date_order: DateOrder | None = None
    #: Whether comments that share a row with their post become posts of their own.
    comments: bool = False
    #: Columns chosen by hand: a header's signature, then field to column name.
    mappings: dict[str, dict[str, str]] = field(default_factory=dict)
    #: Settings of single files, by digest, in place of the above: tomorrow's export has another crawl time.
    files: dict[str, "ImportSettings"] = field(default_factory=dict)

    def get_file_settings(self, digest: str) -> "ImportSettings":
        """Return the override for the file with `digest`, or these settings without any overrides."""
        return self.files.get(digest) or replace(self, files={})


@dataclass(frozen=True)
class RememberedMappings(SettingsGroup):
    """The workspace's manual column mappings, suggested for any file with the same header."""

    section: ClassVar[str] = "remembered_mappings"

    mappings: dict[str, dict[str, str]] = field(default_factory=dict)
