"""The paragraph on the most used hashtags that a report's summary does not already state."""

import re
from collections.abc import Sequence

from ..core.formatting import format_list, format_number
from ..core.i18n import t
from ..features.chronology.queries import load_corrections
from ..features.keywords.queries import load_word_statistics
from ..posts.selection import summarize_selection_sentiment
from ..rendering.blocks import Text
from ..text.claims import DOUBT_WORDS
from ..text.excerpts import compute_overlap, extract_bigrams
from ..text.quotability import has_casualty_figure, has_profanity
from .context import ReportContext

MAX_HASHTAG_COUNT = 4
#: With fewer bigrams besides the event's name, a hashtag is only a label.
MIN_NEW_BIGRAM_COUNT = 4
MIN_POST_COUNT = 10
#: The least share of the posts for a hashtag that shares words with the event's name, and for any other.
MIN_NAMING_SHARE, MIN_OTHER_SHARE = 0.015, 0.03
#: A hashtag is omitted if the report already has more than this share of its bigrams.
MAX_STATED_SHARE = 0.5
#: Channels, cheers and masks, which say nothing about the event, and hearsay.
_UNINFORMATIVE = re.compile("|".join(["超话|快讯|身边事|加油|挺住|平安|[〔@]|网传|疑似|^曝", *DOUBT_WORDS]))


def _extract_own_bigrams(text: str, title_bigrams: set[str]) -> set[str]:
    """Return the bigrams of `text` that contain no digit and overlap none of `title_bigrams`."""
    title_starts = {index for index in range(len(text)) if text[index : index + 2].lower() in title_bigrams}
    characters = [
        " " if character.isdigit() or not title_starts.isdisjoint((index - 1, index)) else character
        for index, character in enumerate(text)
    ]
    return extract_bigrams("".join(characters))


def select_hashtags(
    counts: Sequence[tuple[str, int]], post_count: int, title: str, stated_texts: Sequence[str], claims: Sequence[str]
) -> list[tuple[str, int]]:
    """Return the first of `counts` (hashtag, posts) that add to `stated_texts` and to each other.

    A toll in a hashtag is unsourced and often outdated, and a denied claim in `claims` must not be repeated.
    """
    title_bigrams, stated_bigrams = extract_bigrams(title), extract_bigrams(" ".join(stated_texts))
    selected = []
    for hashtag, count in counts:
        text = hashtag.strip("#")
        bigrams = extract_bigrams(text)
        min_share = MIN_OTHER_SHARE if bigrams.isdisjoint(title_bigrams) else MIN_NAMING_SHARE
        if count < max(MIN_POST_COUNT, min_share * post_count):
            continue
        is_denied = any(compute_overlap(bigrams, extract_bigrams(claim)) > MAX_STATED_SHARE for claim in claims)
        if is_denied or _UNINFORMATIVE.search(text) or has_casualty_figure(text) or has_profanity(text):
            continue
        own_bigrams = _extract_own_bigrams(text, title_bigrams)
        if len(own_bigrams - stated_bigrams) >= max(MIN_NEW_BIGRAM_COUNT, (1 - MAX_STATED_SHARE) * len(own_bigrams)):
            selected.append((text, count))
            stated_bigrams |= bigrams
    return selected[:MAX_HASHTAG_COUNT]


def build_hashtag_paragraphs(context: ReportContext, stated_texts: Sequence[str]) -> list[Text]:
    """Build the paragraph of `select_hashtags`, with post counts unless they come from a sample."""
    results, selection = context.results, context.selection
    statistics = load_word_statistics(results, selection)
    hashtags = select_hashtags(
        statistics.get_stage_table("hashtags").select("word", "posts").rows(),
        statistics.sample_size or summarize_selection_sentiment(results, selection)["posts"],
        results.title,
        stated_texts,
        [correction.claim for correction in load_corrections(results)],
    )
    key = "briefing.hashtags.uncounted" if statistics.sample_size else "briefing.hashtags.counted"
    text = t(
        "briefing.hashtags.lead", hashtags=format_list(t(key, text=text, n=format_number(n)) for text, n in hashtags)
    )
    return [Text(text, key="hashtags", selection=selection.apply_filters(words="#"))] if hashtags else []
