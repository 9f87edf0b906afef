"""Settings of the relevance model."""

from dataclasses import dataclass
from typing import ClassVar

from ...core.settings import SettingsGroup


@dataclass(frozen=True)
class ExclusionSettings(SettingsGroup):
    """`restored_reasons` are the values of `OFF_TOPIC_REASONS` whose posts are counted, including appended ones."""

    section: ClassVar[str] = "exclusion"
    restored_reasons: tuple[str, ...] = ()
