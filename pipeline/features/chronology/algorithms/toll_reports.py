"""The figures that single texts report, each with its area, time and source."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import nsmallest

from ..as_of import find_last_as_of
from ..schema import Toll
from .citations import find_cited_institution
from .cues import ACCIDENT, CREDIT, DENIAL, DIGEST, HEARSAY, NOT_CURRENT, is_about_earlier_year
from .documents import Document
from .figures import ANY_MEASURE, is_partial, match_figures, parse_number
from .subject import Subject, find_place_names

_MIN_RELEVANCE = 0.15
#: A lower fine, in yuan, is an individual's and not the outcome of an event.
_MIN_FINE = 10_000
_SENTENCE = re.compile(r"[^。！!？?；;【】#]+")
_NEWS_FORM = re.compile("【|获悉|记者|截至|发布会")
#: The text between two place names of an enumeration, which may hold names that the gazetteer lacks.
_ENUMERATION_GAP = re.compile(r"[省市县区州]?(?:、\w{2,4})*[、和及与]")
_NO_CASUALTIES = re.compile("[暂尚]?(?:无|未(?:造成|出现|发生))人员伤亡")
EVENT_SUFFIX = re.compile("地震")
#: Copies of the same figures are sampled, so that about this many texts are parsed.
_MAX_REPORT_COUNT, _MIN_COPY_COUNT = 150, 3
_FIGURE_SIGNATURE = re.compile(r"[\d一二两三四五六七八九十][\d.]*[余多]?[万亿]?[余多]?[人名死伤例元辆台件]")


def extract_tolls(document: Document, subject: Subject) -> Iterator[Toll]:
    """Yield the figures of this event in `document`. `institution` is empty if none posted or is cited for one."""
    text = document.text
    if not ANY_MEASURE.search(text) or DIGEST.search(text) or subject.compute_relevance(text) < _MIN_RELEVANCE:
        return
    if subject.is_other_hazard(text) or subject.is_other_earthquake(text):
        return
    area = ""
    for sentence in _SENTENCE.finditer(text):
        matches = match_figures(sentence[0])
        if not matches or re.search(DENIAL, sentence[0]) or text[sentence.end() :].startswith(("？", "?")):
            continue
        if NOT_CURRENT.search(sentence[0]) or is_about_earlier_year(text[: sentence.end()], document.time.year):
            continue
        if HEARSAY.search(sentence[0]):
            continue
        cited_name = find_cited_institution(text, sentence.end())
        institution = document.institution or cited_name or ""
        if subject.is_elsewhere(sentence[0], text[: sentence.start()], text):
            continue
        for measure, match in sorted(matches, key=lambda item: item[1].start()):
            prefix = sentence[0][: match.start()]
            if is_partial(measure, prefix):
                continue
            # A figure with no place of its own has the area of the previous one, which is often in the title.
            area = _find_area(prefix.replace(cited_name or "\0", ""), subject) or (
                area if not _find_area(sentence[0], subject) else ""
            )
            yield Toll(
                measure=measure,
                value=parse_number(match["number"], match["magnitude"]),
                phrase=re.sub(
                    r"(?<=[\d一二两三四五六七八九十])([死伤])$", _expand_abbreviation, _normalize_digits(match[0])
                ),
                area=area,
                time=document.time,
                has_clock=document.has_clock,
                as_of=find_last_as_of(text[: sentence.start() + match.start()]),
                institution=institution,
                is_cited=document.institution is None,
                row=document.row,
                is_latest=False,
            )


def extract_no_casualty_report(document: Document, subject: Subject) -> Toll | None:
    """Return an institution's own statement in `document` that this event has no casualties, as a toll of 0."""
    text = document.text
    if not (document.institution and (match := _NO_CASUALTIES.search(text))) or DIGEST.search(text):
        return None
    prefix = text[: match.start()]
    if not subject.is_named_in(prefix) or subject.is_other_event(prefix, text) or HEARSAY.search(prefix):
        return None
    return Toll(
        measure="dead",
        value=0,
        phrase=match[0],
        area="",
        time=document.time,
        has_clock=document.has_clock,
        as_of=find_last_as_of(prefix),
        institution=document.institution,
        is_cited=False,
        row=document.row,
        is_latest=True,
    )


def _find_area(prefix: str, subject: Subject) -> str:
    """Return the last place of the event's area in `prefix`, the words before a figure, or an empty string.

    A figure after an enumeration is the sum over its places, so the area is then the enumeration, abbreviated.
    """
    # An accident has one site, so its figures are the whole event's.
    if subject.hazards and re.fullmatch(ACCIDENT, subject.hazards[0]):
        return ""
    enumerations: list[list[str]] = []
    offset, area = 0, ""
    for name in find_place_names(prefix):
        start = prefix.index(name, offset)
        if not (enumerations and _ENUMERATION_GAP.fullmatch(prefix, offset, start)):
            enumerations.append([])
        names, offset = enumerations[-1], start + len(name)
        names.append(name)
        if not subject.is_elsewhere("、".join(names)):
            is_abbreviated = len(names) > 2 or re.match("[省市县区州]?[等、]", prefix[offset:])
            area = "、".join(names[:2]) + ("等地" if is_abbreviated else "")
            # 云南地震 names the event, whose total may include other provinces.
            area += hazard[0] if (hazard := EVENT_SUFFIX.match(prefix, offset)) else ""
    return area


def _normalize_digits(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _is_credible_total(toll: Toll, document: Document) -> bool:
    if toll.measure == "fined" and toll.value < _MIN_FINE:
        return False
    if not toll.is_cited or not toll.institution:
        return bool(toll.institution)
    # Evacuations are often reported for one village or team, so they need a place or a time.
    is_scoped = toll.measure != "evacuated" or bool(toll.area or toll.as_of)
    # A private post that merely names an institution must have the form of a news item.
    return is_scoped and bool(_NEWS_FORM.search(document.text) or CREDIT.search(document.text))


def _expand_abbreviation(match: re.Match[str]) -> str:
    return {"死": "人死亡", "伤": "人受伤"}[match[1]]


def _sample_documents(documents: Sequence[Document]) -> list[Document]:
    """Return the `documents` with figures. Those with the same figures are thinned at one stride, keeping ratios."""
    copies: dict[frozenset[str], list[Document]] = defaultdict(list)
    for document in documents:
        if ANY_MEASURE.search(document.text) and (figures := frozenset(_FIGURE_SIGNATURE.findall(document.text))):
            copies[figures].append(document)
    stride = 1 + sum(map(len, copies.values())) // _MAX_REPORT_COUNT
    sample = set()
    for items in copies.values():
        sample |= {*items[::stride], *nsmallest(_MIN_COPY_COUNT, items, key=lambda item: not item.institution)}
    return [document for document in documents if document in sample]


def collect_reports(documents: Sequence[Document], subject: Subject) -> tuple[list[Toll], list[Toll]]:
    """Return the figures that institutions report, and the other figures of news items and of private posts."""
    official_reports, other_reports = [], []
    for document in _sample_documents(documents):
        # Within one text, the largest figure of a measure is the total and the others are its parts.
        tolls = sorted(extract_tolls(document, subject), key=lambda toll: (toll.value, toll.as_of, bool(toll.area)))
        for toll in {toll.measure: toll for toll in tolls}.values():
            if _is_credible_total(toll, document):
                official_reports.append(toll)
            else:
                other_reports.append(replace(toll, institution=""))
    return official_reports, other_reports
