"""The lexicon of an event and its unreviewed word suggestions."""

import polars as pl

from ...storage.event import Event
from ...storage.results import Results
from ...text.lexicon import build_event_lexicon
from ...text.settings import LexiconSettings
from .schema import LEXICON_STEP
from .settings import RejectedWords


def load_event_lexicon(event: Event) -> pl.DataFrame:
    """Load the lexicon of `event`, including its DUTIR attachment if any."""
    settings = event.load_settings(LexiconSettings)
    return build_event_lexicon(settings, event.get_attachment_path(settings.dutir) if settings.dutir else None)


def load_pending_suggestions(results: Results) -> dict[str, pl.DataFrame]:
    """Return the suggestions that are neither accepted nor rejected, grouped as `polar`, `new` and `keyword`."""
    reviewed_words = [
        *(entry.word for entry in results.load_current_settings(LexiconSettings).accepted),
        *results.load_current_settings(RejectedWords).words,
    ]
    words = results[LEXICON_STEP].read_table("words").filter(~pl.col("word").is_in(reviewed_words))
    neutral_words = words.filter(value=0).sort("posts", "word", descending=True)
    return {"polar": words.filter(pl.col("value") != 0)} | {
        origin: neutral_words.filter(origin=origin) for origin in ("new", "keyword")
    }
