"""Settings for segmentation, relevance filtering, near-duplicate detection and the lexicon."""

from dataclasses import dataclass
from typing import ClassVar

from ..core.settings import SettingsGroup


@dataclass(frozen=True)
class UserDictionary(SettingsGroup):
    """Words that are never split. The only setting whose change triggers segmentation again."""

    section: ClassVar[str] = "user_dictionary"
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class StopWords(SettingsGroup):
    """Words excluded from topics and keyword lists, in addition to the built-in stop words."""

    section: ClassVar[str] = "stop_words"
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class RetainedWords(SettingsGroup):
    """Words retained in topics and keyword lists even when frequent enough to be classified as search words."""

    section: ClassVar[str] = "kept_words"
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class RelevanceSettings(SettingsGroup):
    """A post is relevant if it contains a word of `include` (unless empty) and no word of `exclude`."""

    section: ClassVar[str] = "relevance"
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


@dataclass(frozen=True)
class CopySettings(SettingsGroup):
    """`similarity` is the minimum Jaccard similarity of character 3-grams for two posts to be copies."""

    section: ClassVar[str] = "copies"
    similarity: float = 0.7


@dataclass(frozen=True)
class LexiconWord:
    """A lexicon entry. `value` is a DUTIR strength signed by polarity; 0 removes the word's polarity."""

    word: str
    value: int


@dataclass(frozen=True)
class LexiconSettings(SettingsGroup):
    """An event's additions to the base lexicon. `dutir` names the attachment with the imported spreadsheet."""

    section = "lexicon"

    dutir: str = ""
    accepted: tuple[LexiconWord, ...] = ()
