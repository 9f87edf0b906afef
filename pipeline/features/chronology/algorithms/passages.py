"""The self-contained wordings of a candidate: its headline or sentence, continued by the text that follows it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from heapq import nlargest

from ....text.excerpts import compute_overlap, extract_bigrams
from .candidates import Candidate
from .cues import DATE, FIGURE, HAZARD, NOTICE_TITLE, UNNAMED_SPEAKER, is_vague
from .documents import Document
from .headlines import Headline
from .sentences import is_independent, list_continuations, list_leading_clauses
from .subject import Subject, find_place_names

MAX_PASSAGE_LENGTH = 88
_MAX_HASHTAG_LENGTH = 16
_VARIANT_COUNT, _DOCUMENT_COUNT = 2, 2
#: A body with this bigram overlap restates its title, and replaces it.
_MIN_RESTATED_OVERLAP = 0.45
#: A title abbreviates words, so a body that has this share of its characters also makes it superfluous.
_MIN_RESTATED_CHARACTER_SHARE = 0.6
_UNNAMED_PLACE = re.compile("[全本我][省市县区]|^[市县区镇乡]政府")
_CLAUSE_SEPARATOR = re.compile(r"(?<=[^ ，：]{3}[^ -/:-~，：]) (?!影响|致)(?=[^ ，]{4})|[！!] ?(?=\w)")
#: The closing clauses of an official's instruction, from the first formula on, if they have no figure.
_BOILERPLATE = re.compile(r"(?<=.{12})[，；](?:要求|确保|妥善|切实|严防|全力|指导|携带|实地|认真|坚决|做好|表示将)\D*$")
_BULLETIN_LABEL = re.compile("^[^：]{0,12}(?:快讯|速报)：")
_FIRST_PERSON = re.compile("^(?!（)[^：“]*我(?!国)")
_LEADING_SOURCE = re.compile(r"】据@?(\w{2,14}) ?，")


@dataclass(frozen=True)
class Passage:
    """A `text` that can be read without its post, and the `headline` with which it starts."""

    text: str
    headline: Headline


def find_stated_date(text: str, post_date: date) -> date | None:
    """Return the first date in `text`, read as the latest such date up to the day after `post_date`, or None."""
    if not (match := DATE.search(text)):
        return None
    dates = (post_date + timedelta(days=1 - day_count) for day_count in range(366))
    return next(
        (item for item in dates if item.day == int(match[2]) and item.month == int(match[1] or item.month)), None
    )


def _punctuate_headline(text: str) -> str:
    """Return `text` with a comma for each space or exclamation mark that separates two clauses."""
    text = re.sub(r"(?<=\D):", "：", _CLAUSE_SEPARATOR.sub("，", text))
    return re.sub(r"(?<=[^ -~]) | (?=[^ -~])", "", text)


def qualify_text(text: str, headline: Headline) -> str:
    """Return `text`, from the post of `headline`, after its author or the post's place if it says 我局 or 全市."""
    text, document = _BOILERPLATE.sub("", _BULLETIN_LABEL.sub("", _punctuate_headline(text))), headline.document
    if document.is_speaker and UNNAMED_SPEAKER.search(text):
        return f"{document.institution}：{text}"
    if not _UNNAMED_PLACE.search(text) or find_place_names(text):
        return text
    before, _, after = document.text.partition(headline.pattern)
    places = find_place_names((document.institution if document.is_speaker else None) or before + after[:6])
    return f"（{places[0]}）{text}" if places else text


def _find_notice_author(documents: list[Document]) -> str | None:
    """Return the authority or company that posted a notice, or else the source that one of its copies opens with."""
    names = [item.institution for item in documents if item.is_speaker]
    names += [match[1] for item in documents if (match := _LEADING_SOURCE.search(item.text))]
    return next(iter(names), None)


def _list_title_texts(headline: Headline, author: str | None, subject: Subject) -> Iterator[str]:
    """Yield the title `headline` with each leading part of its body. `author` replaces the title of a notice."""
    title = _punctuate_headline(headline.text)
    for body in list_continuations(headline.document.text):
        overlap = compute_overlap(extract_bigrams(title), extract_bigrams(body.partition("；")[0]))
        if NOTICE_TITLE.match(title):
            yield f"{author}称，{body}" if author else ""
        elif (overlap >= _MIN_RESTATED_OVERLAP or body.startswith(title[:2])) and ("歉" in body or "歉" not in title):
            yield body if is_independent(body) else ""
        # A body that states the disaster or its date is a candidate of its own, and may be on another matter.
        elif is_vague(title) or not (
            # A title that already quotes its subject is complete, and its body would repeat it.
            "：" in title or (subject.hazards and (DATE.search(body[:14]) or subject.hazards[0] in body))
        ):
            yield f"{title}{'，' if '：' in title + body[:12] else '：'}{body}"


def _is_elaborated_hashtag(headline: Headline) -> bool:
    """Return whether `headline` is a hashtag that announces a reply, and is directly followed by reported speech."""
    pattern = rf"#{re.escape(headline.pattern)}# ?[^#【，。]{{2,20}}(?:称|表示)"
    return headline.form == "hashtag" and "回应" in headline.text and bool(re.search(pattern, headline.document.text))


def _list_texts(headline: Headline, author: str | None, subject: Subject) -> Iterator[str]:
    if headline.form == "sentence":
        yield from list_leading_clauses(headline.text)
        yield from (f"{headline.text}；{text}" for text in list_continuations(headline.document.text, headline.text))
    elif not (is_vague(headline.text) or NOTICE_TITLE.match(headline.text)):
        yield headline.text
    if headline.form == "title" or _is_elaborated_hashtag(headline):
        yield from _list_title_texts(headline, author, subject)


def list_passages(candidate: Candidate, subject: Subject) -> list[Passage]:
    """Return the distinct wordings of `candidate`. A headline that only announces news is never one by itself."""
    passages: dict[str, Passage] = {}
    for variant in candidate.variants[:_VARIANT_COUNT]:
        # The body of a private person's story would name that person.
        if variant.role == "story":
            return [Passage(qualify_text(variant.text, variant.best_occurrence), variant.best_occurrence)]
        titles = [item for item in variant.occurrences if item.form == "title"]
        author = _find_notice_author([item.document for item in titles]) if NOTICE_TITLE.match(variant.text) else None
        frequent_titles = nlargest(_DOCUMENT_COUNT, titles, key=lambda item: item.document.post_count)
        for headline in (variant.best_occurrence, *(frequent_titles or variant.occurrences[:1])):
            for raw_text in filter(None, _list_texts(headline, author, subject)):
                text = qualify_text(raw_text, headline)
                if len(text) <= MAX_PASSAGE_LENGTH and not _FIRST_PERSON.search(text):
                    passages.setdefault(text, Passage(text, headline))
    # An apology is news in itself.
    if not passages and "歉" in candidate.text and not NOTICE_TITLE.match(candidate.text):
        return [Passage(_punctuate_headline(candidate.text), candidate.variants[0].best_occurrence)]
    return list(passages.values())


def remove_restated_title(passage: Passage) -> Passage:
    """Return `passage` without its leading title if the body states the same fact."""
    title = _punctuate_headline(passage.headline.text)
    body = passage.text.removeprefix(f"{title}：")
    if passage.headline.form != "title" or body == passage.text or not is_independent(body):
        return passage
    # A body seldom repeats that a statement is an apology.
    if "歉" in title and "歉" not in body:
        return passage
    characters = set(title).difference("，", *find_place_names(title))
    shares_figure = not set(FIGURE.findall(title)).isdisjoint(FIGURE.findall(body))
    shares_wording = len(characters.intersection(body)) >= _MIN_RESTATED_CHARACTER_SHARE * len(characters)
    repeats_speaker = is_vague(title) and title[:3] in body.partition("，")[0]
    return Passage(body, passage.headline) if shares_figure or shares_wording or repeats_speaker else passage


def add_hazard_hashtag(passage: Passage, candidate: Candidate, incident: Candidate) -> Passage:
    """Return `passage` after the headline `incident`, if that names a further hazard and one post has both."""
    names_hazard = not set(re.findall(HAZARD, incident.text)) <= set(re.findall(HAZARD, passage.text))
    if candidate.is_sentence and names_hazard and len(incident.text) <= _MAX_HASHTAG_LENGTH:
        for headline in candidate.headlines:
            if f"#{incident.text}#" in headline.document.text and headline.document.institution:
                return Passage(f"{incident.text}：{passage.text}", headline)
    return passage
