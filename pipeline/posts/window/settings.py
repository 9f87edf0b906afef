"""The analyst's override of the detected time window."""

from dataclasses import dataclass
from datetime import date
from typing import ClassVar

from ...core.settings import SettingsGroup


@dataclass(frozen=True)
class WindowSettings(SettingsGroup):
    """The first and last day of the window, inclusive, in China time. A bound that is None is detected."""

    section: ClassVar[str] = "window"
    first_day: date | None = None
    last_day: date | None = None
