"""Settings for lexicon word suggestions."""

from dataclasses import dataclass

from ...core.settings import SettingsGroup


@dataclass(frozen=True)
class RejectedWords(SettingsGroup):
    """Suggested words that the analyst rejected. They do not affect scores."""

    section = "lexicon_rejected"

    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class DiscoverySettings(SettingsGroup):
    """Word discovery parameters. `seeds` are (positive, negative) pairs; empty selects the 30 default pairs."""

    section = "lexicon_discovery"

    seeds: tuple[tuple[str, str], ...] = ()
    min_posts: int = 5
