"""Settings of the topic model."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ...core.settings import SettingsGroup

TopicEngine = Literal["tomotopy", "gensim"]


@dataclass(frozen=True)
class TopicSettings(SettingsGroup):
    """Topic model settings.

    `count` is chosen automatically when None; `sample` is the maximum number of training posts.
    """

    section: ClassVar[str] = "topics"
    count: int | None = None
    engine: TopicEngine = "tomotopy"
    per_stage: bool = False
    sample: int = 12_000
    seed: int = 0
