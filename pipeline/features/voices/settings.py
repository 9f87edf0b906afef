"""The analyst's terms for the parties to a brand event."""

from dataclasses import dataclass, field

from ...core.settings import SettingsGroup
from .schema import Party


@dataclass(frozen=True)
class StanceSettings(SettingsGroup):
    """`names` replaces the detected names of each party that it lists."""

    section = "stance"

    names: dict[Party, tuple[str, ...]] = field(default_factory=dict)
