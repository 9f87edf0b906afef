"""The headline description of sentiment, which separates the public's own words from news."""

from typing import Any

from ...core.formatting import format_percent
from ...core.i18n import t
from ...storage.results import Results
from ..event_type import is_harmful_event
from ..schema import EVENT_TYPE_STEP
from ..selection import ALL_POSTS, Selection, summarize_selection_sentiment
from ..tendency import Z95

#: A group of posts is described separately only if it has at least this many.
MIN_GROUP_POST_COUNT = 20
#: Positive posts are described as solidarity if this share of them has prayers, encouragement or thanks.
MIN_SOLIDARITY_SHARE = 0.4


def classify_leaning(summary: dict[str, Any]) -> str:
    """Return the message key that the polarity counts in `summary` support.

    A polarity is `mostly_…` only with a majority of all posts. One side exceeds the other only by a sign test.
    """
    negative, positive, post_count = summary["negative"], summary["positive"], summary["posts"]
    if not negative + positive:
        return "none"
    is_significant = (negative - positive) ** 2 > Z95**2 * (negative + positive)
    side = "negative" if negative > positive else "positive"
    if summary["neutral"] * 2 > post_count:
        return f"neutral_{side}" if is_significant else "neutral"
    if not is_significant:
        return "even"
    return f"mostly_{side}" if summary[side] * 2 > post_count else side


def format_leaning(results: Results, summary: dict[str, Any]) -> str:
    """Describe the polarity counts in `summary`. A harmful event is never described as positive."""
    key = classify_leaning(summary)
    if key.endswith("positive") and is_harmful_event(results):
        is_solidarity = results[EVENT_TYPE_STEP].metadata["solidarity_share"] >= MIN_SOLIDARITY_SHARE
        key = "neutral" if key == "neutral_positive" else "solidarity" if is_solidarity else "negative_minority"
    return t(f"overview.lean.{key}")


def summarize_own_and_news(results: Results, selection: Selection = ALL_POSTS) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the sentiment summaries of the public's own words and of news, within `selection`."""
    return (
        summarize_selection_sentiment(results, selection.apply_filters(text_origin="own")),
        summarize_selection_sentiment(results, selection.apply_filters(text_origin="news")),
    )


def format_tone(results: Results, selection: Selection = ALL_POSTS) -> str:
    """Return a clause on the sentiment of the public's own words, with that of news for comparison."""
    total = summarize_selection_sentiment(results, selection)
    own, news = summarize_own_and_news(results, selection)
    if own["posts"] < MIN_GROUP_POST_COUNT or selection.text_origin:
        key = "mostly_news" if news["posts"] * 2 > total["posts"] and not selection.text_origin else "all"
        return t(f"overview.tone.{key}", leaning=format_leaning(results, total))
    return t(
        f"overview.tone.{'own_and_news' if news['posts'] >= MIN_GROUP_POST_COUNT else 'own'}",
        leaning=format_leaning(results, own),
        own=format_percent(own["negative_share"]),
        news=format_percent(news["negative_share"]),
    )
