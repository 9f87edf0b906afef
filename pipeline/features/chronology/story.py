"""The sentences of the summary that tell the developments."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from itertools import groupby

from ...core.formatting import format_date, format_datetime, join_sentences
from ...core.i18n import t
from .schema import Development, Excerpt, Role, SummarySentence

#: The characters that a date and a full stop add to an extract, on average.
_ITEM_OVERHEAD = 5
#: A shorter item of a lower rank does not replace one that is too long.
_MAX_ITEM_COUNT = 9
#: Within a day, what happened and why come first, by its posts. The other roles follow in time order, the outcome last.
_RANK_BY_ROLE: dict[Role, int] = {"incident": 0, "casualty": 0, "damage": 0, "cause": 1, "market": 3, "recovery": 3}
_DEFAULT_RANK = 2


@dataclass(frozen=True)
class StoryItem:
    """A visible `development` and the `excerpt` that states it. `excerpt.row` is None for the analyst's wording."""

    development: Development
    excerpt: Excerpt

    @property
    def is_required(self) -> bool:
        """Whether the analyst pinned or added the development."""
        return self.development.is_pinned or self.development.row is None


def _convert_development(item: Development) -> Excerpt:
    is_news = item.is_edited or item.institution is not None
    institution = None if item.is_edited else item.institution
    return Excerpt(item.key, item.headline, item.row, item.time, False, institution, item.is_cited, is_news, False)


def list_story_items(developments: Sequence[Development], excerpts: Sequence[Excerpt]) -> list[StoryItem]:
    """Return `developments` with their wording, in order of priority: the analyst's, then as in `excerpts`."""
    rank_by_key = {excerpt.key: rank for rank, excerpt in enumerate(excerpts)}
    items = []
    for development in sorted(developments, key=lambda item: (rank_by_key.get(item.key, len(excerpts)), -item.score)):
        excerpt = excerpts[rank_by_key[development.key]] if development.key in rank_by_key else None
        if excerpt is None or development.is_edited:
            excerpt = replace(_convert_development(development), is_lead=bool(excerpt and excerpt.is_lead))
        items.append(StoryItem(development, excerpt))
    return sorted(items, key=lambda item: not item.is_required)


def select_lead_item(items: Sequence[StoryItem]) -> StoryItem | None:
    """Return the extracted lead, or else the first incident that the analyst pinned, edited or added, or None."""
    incidents = [
        item
        for item in items
        if item.excerpt.is_lead
        or (item.development.kind == "incident" and (item.is_required or item.development.is_edited))
    ]
    return min(incidents, key=lambda item: (not item.excerpt.is_lead, item.development.time), default=None)


def _get_rows(items: Sequence[StoryItem]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(item.excerpt.row for item in items if item.excerpt.row is not None))


def build_lead_sentence(item: StoryItem) -> SummarySentence:
    """Build the opening sentence, which names its source, and the date of the report if the extract has none."""
    development, excerpt = item.development, item.excerpt
    if development.is_edited:
        time = format_datetime(development.time) if development.has_clock else format_date(development.time)
        return SummarySentence("event", t("chronology.opening.edited", time=time, text=excerpt.text), _get_rows([item]))
    if excerpt.institution and excerpt.institution not in excerpt.text:
        form = "cited" if excerpt.is_cited else "posted"
    else:
        form = "reported" if excerpt.is_news else "unverified"
    text = t(
        f"chronology.opening.{form}.{'dated' if excerpt.is_dated else 'undated'}",
        name=excerpt.institution,
        date=format_date(excerpt.time),
        text=excerpt.text,
    )
    return SummarySentence("event", text, _get_rows([item]))


def select_story_items(items: Sequence[StoryItem], max_length: int) -> list[StoryItem]:
    """Return the required `items`, and the others in order while they fit `max_length` characters."""
    selected: list[StoryItem] = []
    for rank, item in enumerate(items):
        length = len(item.excerpt.text) + _ITEM_OVERHEAD
        if item.is_required or (length <= max_length and rank < _MAX_ITEM_COUNT):
            selected.append(item)
            max_length -= length
    return selected


def _get_day(item: StoryItem) -> date:
    return min(item.excerpt.stated_date or date.max, item.development.time.date())


def _get_sort_key(item: StoryItem) -> tuple[date, bool, int, int, datetime]:
    development = item.development
    rank = _RANK_BY_ROLE.get(development.role, _DEFAULT_RANK)
    post_count_key = -development.post_count if rank < _DEFAULT_RANK else 0
    return _get_day(item), not item.excerpt.is_news, rank, post_count_key, development.time


def _omit_day(text: str, day: date) -> str:
    """Return `text` without the date `day`, which its paragraph already gives."""
    date_text = f"{day.month}月{day.day}日"
    return re.sub(rf"(?<![\d年间]){date_text}", "当日", text.removeprefix(f"{date_text}，"))


def build_story_sentences(items: Sequence[StoryItem]) -> list[SummarySentence]:
    """Build one paragraph of `items` per day, with its unverified claims last."""
    paragraphs = []
    for day, group in groupby(sorted(items, key=_get_sort_key), key=_get_day):
        day_items = list(group)
        sentences = [
            t(
                f"chronology.story.{'plain' if item.excerpt.is_news else 'unverified'}",
                text=_omit_day(item.excerpt.text, day),
            )
            for item in day_items
        ]
        text = t("chronology.story.day", date=format_date(day), text=join_sentences(*sentences))
        paragraphs.append(SummarySentence("development", text, _get_rows(day_items), day))
    return paragraphs
