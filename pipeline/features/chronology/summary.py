"""The event summary: templates filled with extracted headlines, figures and sentences."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import groupby

import polars as pl

from ...core.formatting import format_date, format_datetime, format_list, join_sentences
from ...core.i18n import t
from ...storage.results import Results
from .as_of import format_as_of
from .discussion import (
    build_remark_sentences,
    build_retelling_sentences,
    build_subject_sentences,
    build_term_sentences,
    build_wave_sentences,
)
from .queries import has_news_chronology, load_additional_tolls, load_developments, load_excerpts, load_latest_tolls
from .schema import CASUALTY_MEASURES, CHRONOLOGY_STEP, SummarySentence, Toll
from .story import (
    StoryItem,
    build_lead_sentence,
    build_story_sentences,
    list_story_items,
    select_lead_item,
    select_story_items,
)

_MAX_TOLL_SOURCE_COUNT, _MIN_FACT_COUNT, _MAX_REMARK_COUNT = 2, 2, 2
_PROPERTY_MEASURES = ("collapsed", "loss", "recalled", "fined")
_MAX_MISSING_AGE = timedelta(hours=12)
#: The approximate length of the summary in Chinese, in characters.
MAX_SUMMARY_LENGTH = 420
_MAX_TOLL_LENGTH = 60


def format_time(time: datetime, has_clock: bool) -> str:
    """Format `time`, without the time of day unless `has_clock`."""
    return format_datetime(time) if has_clock else format_date(time)


def format_institution(institution: str | None, is_cited: bool) -> str:
    """Return the name of a source, marked if it is only cited; empty if there is none."""
    return t("chronology.cited", name=institution) if institution and is_cited else institution or ""


def format_toll(toll: Toll) -> str:
    """Return the verbatim figure of `toll`, after its area if it has one."""
    return toll.area + toll.phrase


def _select_tolls(tolls: Sequence[Toll], additional_tolls: Sequence[Toll]) -> list[Toll]:
    """Return the figures of the summary, with those of one post adjacent: the gravest ones first, unverified ones last.

    A count of missing people from before the death toll is omitted, since some of them are then among the dead.
    """
    tolls = [toll for toll in tolls if toll.measure != "missing" or toll.time >= tolls[0].time - _MAX_MISSING_AGE]
    official_tolls = [*tolls[:1], *(toll for toll in additional_tolls if toll.institution), *tolls[1:]]
    # A further source is cited only for a number of people.
    source_tolls = [
        toll for toll in official_tolls if toll is official_tolls[0] or toll.measure not in _PROPERTY_MEASURES
    ]
    rows = list(dict.fromkeys(toll.row for toll in source_tolls))[:_MAX_TOLL_SOURCE_COUNT]
    selected = [toll for row in rows for toll in official_tolls if toll.row == row]
    return selected + [toll for toll in additional_tolls if not toll.institution]


def _format_toll_clause(tolls: Sequence[Toll]) -> str:
    """Return the figures of one post after their source, and after their "as of" time or else the post's time."""
    first = tolls[0]
    figures = [
        toll.phrase if index and toll.area == tolls[index - 1].area else format_toll(toll)
        for index, toll in enumerate(tolls)
    ]
    as_of = next(filter(None, map(format_as_of, tolls)), "")
    is_total = not first.area and first.phrase[0].isdigit() and first.measure in CASUALTY_MEASURES
    source = "unverified" if not first.institution else "cited" if first.is_cited else "posted"
    return t(
        f"chronology.toll.{source}.{'as_of' if as_of else 'undated'}",
        name=first.institution,
        time=as_of or format_time(first.time, first.has_clock),
        figures=t("chronology.toll.total", figures=format_list(figures)) if is_total else format_list(figures),
    )


def _build_toll_sentence(tolls: Sequence[Toll]) -> SummarySentence:
    clauses = [_format_toll_clause(list(group)) for _, group in groupby(tolls, key=lambda toll: toll.row)]
    text = t("chronology.summary.sentence", text=t("chronology.separator").join(clauses))
    return SummarySentence("tolls", text[0].upper() + text[1:], tuple(dict.fromkeys(toll.row for toll in tolls)))


def _is_stated(toll: Toll, items: Sequence[StoryItem]) -> bool:
    """Return whether `toll` is a fine or a recall that one of `items` states, together with its subject."""
    amount = re.sub(r"^\D+|[余多]?.$", "", toll.phrase)
    return toll.measure in ("fined", "recalled") and any(amount in item.excerpt.text for item in items)


def _count_characters(sentences: Sequence[SummarySentence]) -> int:
    return sum(len(sentence.text) for sentence in sentences)


def build_summary_sentences(results: Results) -> list[SummarySentence]:
    """Return the summary of the whole event in the current language; empty if the file supports none.

    A file of comments, or one with too few developments, is also summarised by what its authors say.
    """
    result = results[CHRONOLOGY_STEP]
    metadata, developments, is_thin = result.metadata, load_developments(results), not has_news_chronology(results)
    retellings = [item for item in developments if item.is_retold and not item.is_edited]
    # One or two unattributed headlines may be incidental to the file.
    items = [
        item
        for item in list_story_items([item for item in developments if item not in retellings], load_excerpts(results))
        if not is_thin or item.excerpt.is_news or item.is_required
    ]
    lead = select_lead_item(items)
    sentences = [build_lead_sentence(lead)] if lead else build_subject_sentences(metadata)
    # The toll sentence gives the figures in force, and a report lists the corrections with the public's reactions.
    items = [
        item
        for item in items
        if item is not lead
        and (item.is_required or not (item.development.has_total or item.development.role == "correction"))
    ]
    certain_items = select_story_items(items, MAX_SUMMARY_LENGTH - _MAX_TOLL_LENGTH - _count_characters(sentences))
    tolls = [toll for toll in load_latest_tolls(results).values() if not _is_stated(toll, certain_items)]
    if tolls := _select_tolls(tolls, load_additional_tolls(results)):
        sentences.append(_build_toll_sentence(tolls))
    sentences += build_story_sentences(select_story_items(items, MAX_SUMMARY_LENGTH - _count_characters(sentences)))

    # A result of an earlier version shows the remark of each wave.
    actions = [item for item in retellings if item.kind != "reaction" or item.is_pinned]
    sentences += build_retelling_sentences(sorted(actions, key=lambda item: -item.score), metadata.get("mentions", []))
    wave_sentences = build_wave_sentences(metadata)
    remaining_length = MAX_SUMMARY_LENGTH - _count_characters([*sentences, *wave_sentences])
    remarks = result.read_table("remarks").filter(pl.col("text").str.len_chars().cum_sum() + 30 <= remaining_length)
    if is_thin and sentences and all(item.role == "subject" for item in sentences) and not metadata.get("is_routine"):
        sentences[0] = replace(sentences[0], text=join_sentences(sentences[0].text, t("chronology.summary.untold")))
    if is_thin and sentences:
        sentences += build_term_sentences(metadata, "".join(item.text for item in sentences))
    # Opinions fill the summary only if few facts are known.
    remark_count = _MAX_REMARK_COUNT if is_thin and len(actions) < _MIN_FACT_COUNT else 0
    return [
        *sentences,
        *build_remark_sentences(remarks.head(remark_count).rows(), metadata["is_comment_file"]),
        *wave_sentences,
    ]
