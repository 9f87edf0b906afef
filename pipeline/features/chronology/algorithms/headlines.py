"""Texts that can report a development: a 【title】, a hashtag that is a sentence, or a sentence of a news item."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ....text.excerpts import extract_bigrams, split_passages
from .citations import find_cited_institution
from .cues import DENIAL, FINAL_VERB, HAZARD, NOT_CURRENT, NOT_NEWS, TITLE, is_about_earlier_year
from .documents import Document
from .sentences import extract_sentences
from .subject import find_place_names

_MIN_LENGTH, _MAX_LENGTH = 7, 48
_HASHTAG = re.compile(r"#([^#]{1,40})#")
_LABEL = re.compile(
    rf"\w{{2,4}}[\d.·]{{3,}}(?:特大)?(?:{HAZARD})(?:事[件故])?"
    rf"|(?:今年)?(?:第?\d+号)?(?:超?强)?(?:{HAZARD})(?:“\w{{2,4}}”|\w{{2,3}})?(?:最新)?(?:消息|快讯|路径|(?:强势)?(?:来袭|袭来))?"
)
_EXCLAMATION_PREFIX = re.compile(r"^(?:[^！!｜|丨#]{1,5}[！!｜|丨]+ ?|(?:快讯|突发|最新|独家)[：:])+")
_FINAL_VERB, _DENIAL = re.compile(f"(?:{FINAL_VERB})$"), re.compile(DENIAL)
#: A sentence that is not verbatim, because hashtag marks were removed, is found by this many leading characters.
_DOCUMENT_PATTERN_LENGTH = 160
_LOCATOR_LENGTH = 6
_MIN_BODY_LENGTH, _MIN_TAG_OVERLAP = 20, 0.2


@dataclass(frozen=True)
class Headline:
    """A cleaned `text` of `document`, and the substring `pattern` by which posts that carry it are found."""

    text: str
    pattern: str
    form: Literal["title", "hashtag", "sentence"]
    document: Document

    def is_unrelated_tag(self) -> bool:
        """Return whether this is a hashtag outside the title, of a text that shares almost none of its wording."""
        remainder = _HASHTAG.sub("", self.document.text)
        if self.form != "hashtag" or len(remainder) < _MIN_BODY_LENGTH:
            return False
        bigrams, title = extract_bigrams(self.text), "".join(TITLE.findall(self.document.text))
        return len(bigrams & extract_bigrams(title + remainder)) < _MIN_TAG_OVERLAP * len(bigrams)

    def find_citation(self) -> str | None:
        """Return the institution that the post cites for this text, or None."""
        text = self.document.text
        if self.form == "title":
            return find_cited_institution(text)
        # A hashtag also heads unrelated texts, and a later citation introduces another sentence.
        offset = text.find(self.text[-_LOCATOR_LENGTH:]) if self.form == "sentence" else -1
        return find_cited_institution(text, offset, allows_later=False) if offset >= 0 else None


@lru_cache(maxsize=4_000)
def _clean_headline(raw_text: str) -> str:
    text = _EXCLAMATION_PREFIX.sub("", raw_text.strip())
    # The event's hashtag before a place name is a tag, not the subject of the sentence.
    if (tag := _HASHTAG.match(text)) and _LABEL.fullmatch(tag[1]):
        remainder = text[tag.end() :].lstrip()
        text = remainder if remainder.startswith(tuple(find_place_names(remainder))) else text
    return " ".join(split_passages(text.replace("#", ""))).strip("！!。 ")


@lru_cache(maxsize=4_000)
def _is_news(text: str, year: int) -> bool:
    min_length = 4 if _FINAL_VERB.search(text) else _MIN_LENGTH
    if not min_length <= len(text) <= _MAX_LENGTH or NOT_NEWS.search(text) or "【" in text or "】" in text:
        return False
    # A hazard with only a place and a date, or with only its name, is the event's label and not a development.
    if _LABEL.fullmatch(text):
        return False
    return bool(_DENIAL.search(text)) or not (NOT_CURRENT.search(text) or is_about_earlier_year(text, year))


def list_headline_texts(text: str) -> list[str]:
    """Return the cleaned title and hashtags of `text`, whether or not they are news."""
    return list(map(_clean_headline, [*TITLE.findall(text), *_HASHTAG.findall(text)]))


def extract_headlines(document: Document) -> list[Headline]:
    """Return the title and the hashtags of `document` that can report a development."""
    text, year = document.text, document.time.year
    title = match[1] if (match := TITLE.match(text)) else ""
    title_text = _clean_headline(title)
    headlines = [Headline(title_text, title, "title", document)] if _is_news(title_text, year) else []
    for hashtag in dict.fromkeys(_HASHTAG.findall(text)):
        hashtag_text = _clean_headline(hashtag)
        if hashtag_text != title_text and " " not in hashtag_text and _is_news(hashtag_text, year):
            headlines.append(Headline(hashtag_text, hashtag, "hashtag", document))
    return headlines


def extract_body_headlines(document: Document) -> list[Headline]:
    """Return the sentences of `document` that can report a development; none unless it is a news item."""
    text = document.text
    return [
        Headline(sentence, sentence if sentence in text else text[:_DOCUMENT_PATTERN_LENGTH], "sentence", document)
        for sentence in (extract_sentences(text) if document.is_news else ())
        if not is_about_earlier_year(sentence, document.time.year)
    ]
