"""The analyst's attention level. No step reads it."""

from dataclasses import dataclass

from ...core.settings import SettingsGroup
from .schema import AttentionLevel

MAX_REASON_LENGTH = 80


@dataclass(frozen=True)
class AttentionOverride(SettingsGroup):
    """A `level` that replaces the computed one, and its `reason`. None selects the computed level."""

    section = "attention_override"

    level: AttentionLevel | None = None
    reason: str = ""
