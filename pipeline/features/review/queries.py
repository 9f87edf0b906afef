"""Queries about the adapted model: its effect on the event, and the name under which it is stored."""

import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import polars as pl

from ...core.i18n import t
from ...posts.selection import select_posts
from ...storage.import_schema import IMPORT_STEP
from ...storage.results import Results
from ..sentiment.model_choices import find_model_card
from ..sentiment.model_store import CARD_FILENAME, get_model_directory, read_card
from ..sentiment.settings import SentimentSettings
from .schema import ADAPT_STEP

PREVIEW_SAMPLE_SIZE = 3_000
_MAX_EVENT_NAME_LENGTH = 24


@dataclass(frozen=True)
class AdaptationPreview:
    """Shares of a random sample of the counted posts, under the current and the adapted model."""

    post_count: int
    negative_before: float
    negative_after: float
    changed_share: float


def get_adapted_model_directory(results: Results) -> Path:
    """Return the directory of the adapted model in the adaptation result."""
    return results[ADAPT_STEP].get_file_path(CARD_FILENAME).parent


def is_adapted_model(results: Results, model_name: str) -> bool:
    """Return whether `model_name` has the revision of the adapted model."""
    card = find_model_card(model_name)
    return card is not None and card.revision == read_card(get_adapted_model_directory(results)).revision


def build_adapted_model_name(results: Results, event_name: str) -> str:
    """Return a readable model name that is unused, or that already holds the adapted model."""
    base_name = t(
        "review.adapt.model_name",
        event=re.sub(r"\W+", " ", event_name)[:_MAX_EVENT_NAME_LENGTH].strip() or "fast",
        n=results[ADAPT_STEP].metadata["examples"],
    )
    names = (base_name if number == 1 else f"{base_name} {number}" for number in count(1))
    return next(name for name in names if not get_model_directory(name).exists() or is_adapted_model(results, name))


def compute_adaptation_preview(results: Results) -> AdaptationPreview | None:
    """Score at most `PREVIEW_SAMPLE_SIZE` counted posts with the adapted model; None if no post is counted."""
    from ..sentiment.algorithms.scoring import INPUT_COLUMNS, Scorer

    posts = select_posts(results).select("row", "polarity", "corrected").collect()
    if posts.is_empty():
        return None
    sample = posts.sample(min(posts.height, PREVIEW_SAMPLE_SIZE), seed=0).sort("row")
    scorer = Scorer(SentimentSettings(str(get_adapted_model_directory(results))))
    scores = scorer.score_posts(results[IMPORT_STEP].read_rows("posts", sample["row"].to_list(), INPUT_COLUMNS))
    before, after = pl.col("polarity"), pl.when("corrected").then("polarity").otherwise(scores["polarity"])
    shares = sample.select(
        before=(before == "negative").mean(), after=(after == "negative").mean(), changed=(before != after).mean()
    )
    return AdaptationPreview(sample.height, *shares.row(0))
