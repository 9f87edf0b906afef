"""The proposed name of an event, and the names of its parties."""

import re
from collections import Counter
from collections.abc import Sequence
from heapq import nlargest

import polars as pl

from .cues import HAZARD, NOT_NEWS
from .subject import Subject, count_values, find_place_names

_MAX_HEADLINE_NAME_LENGTH = 16
#: A term, or a hazard, names the event only if this share of the posts contains it.
_MIN_NAME_SHARE, _MIN_HAZARD_SHARE = 0.1, 0.04
_MIN_NAME_POST_COUNT = 5
_MIN_SUFFIX_SHARE = 0.7
_MAX_TERM_LENGTH, _MAX_PARTY_COUNT = 6, 4
#: Two terms form a phrase if they are adjacent in this share of the posts.
_MIN_PHRASE_SHARE = 0.01
_MIN_PARTY_SHARE = 0.008
_NAME_FOLLOWER, _MIN_LATIN_CONTEXT_COUNT = "(?:的|门?店|公司|官方|员工|客服|回应|道歉)", 3
_GENERAL_LATIN_WORDS = ("vlog", "wifi", "logo", "live", "offer", "flag", "boss", "iphone", "ipad", "excel", "doge")
_EVENT_SUFFIX = "事件|事故|风波|争议"
#: A headline names an event without the words that say who reported it.
_REPORTING_WORDS = re.compile("^.{0,8}曝光(?=.{4})|被[曝指](?:使用|存在)?|^网[曝传]|竟[是然]?")


def _find_most_frequent(values: pl.Series) -> tuple[str, int]:
    """Return the most frequent non-null value and its count, or ("", 0)."""
    return next(iter(count_values(values)), ("", 0))


def find_earthquake_name(texts: pl.Series, subject: Subject) -> str:
    """Return the place that most often precedes the event's magnitude, followed by it (大理6.1级地震), or ""."""
    if subject.magnitude is None:
        return ""
    label = f"{subject.magnitude:.1f}级地震"
    places = texts.str.extract(rf"(?:^|[^\p{{Han}}]|在)(\p{{Han}}{{2,7}}?)(?:发生|突发)?{pl.escape_regex(label)}")
    place, count = _find_most_frequent(places.filter(~places.str.contains("[发的了是在这次个我级]")))
    names = find_place_names(place) if count >= 3 and subject.compute_place_share(place) >= 0.5 else []
    return place[place.index(names[0]) :] + label if names else ""


def find_hazard_name(texts: pl.Series) -> str:
    """Return the most frequent hazard with the words that most often precede it, such as 河南暴雨, or ""."""
    hazard, hazard_count = _find_most_frequent(texts.str.extract_all(HAZARD).list.unique().explode())
    if hazard_count < max(_MIN_NAME_POST_COUNT, _MIN_HAZARD_SHARE * len(texts)):
        return ""
    suffix = "事件" if hazard in ("枪击", "袭击", "踩踏", "中毒", "污染") else ""
    suffix = (
        "事故" if hazard in ("爆炸", "爆燃", "燃爆", "坍塌", "倒塌", "垮塌", "泄漏", "侧翻", "相撞", "追尾") else suffix
    )
    if hazard == "台风" and (name := _find_most_frequent(texts.str.extract(r"台风[“\"「](\p{Han}{2,4})[”\"」]"))[0]):
        return f"台风“{name}”"
    # Hashtags delimit a name, which running text does not.
    prefixes = texts.str.extract(rf"#([\p{{Han}}\d.]{{2,10}}?{hazard})[\p{{Han}}\d]*#").drop_nulls().sort()
    for name, count in Counter(name for name in prefixes if not NOT_NEWS.search(name)).most_common(1):
        if count >= max(3, _MIN_NAME_SHARE * hazard_count):
            return (re.sub("发生|突发|遭遇|一(?=..)", "", name) if find_place_names(name) else name) + suffix
    matching_texts = texts.filter(texts.str.contains(hazard)).head(500)
    places = Counter(name for text in matching_texts for name in dict.fromkeys(find_place_names(text)))
    place = next((place for place, count in places.most_common(1) if count >= 0.2 * len(matching_texts)), "")
    return place + hazard + suffix if place or hazard_count >= _MIN_NAME_SHARE * len(texts) else ""


def find_latin_name(texts: pl.Series) -> str:
    """Return the word in Latin letters that most distinct `texts` use as a name, before 的 or a company noun, or "".

    Commenters seldom name the brand under whose video they write, so a few of them suffice.
    """
    matches = texts.str.extract_groups(rf"(?:^|[^\w@/.]|\p{{Han}})([A-Za-z]{{4,15}})({_NAME_FOLLOWER}\p{{Han}})")
    contexts = matches.struct.unnest().drop_nulls().select(name=pl.col("1").str.to_lowercase(), context="2").unique()
    name, count = _find_most_frequent(contexts["name"].filter(~contexts["name"].is_in(_GENERAL_LATIN_WORDS)))
    mentions = texts.str.extract(f"(?i)({name})").drop_nulls() if count >= _MIN_LATIN_CONTEXT_COUNT else pl.Series()
    if len(mentions) < max(_MIN_NAME_POST_COUNT, _MIN_PARTY_SHARE * len(texts)):
        return ""
    spelling = _find_most_frequent(mentions)[0]
    return spelling.capitalize() if spelling.islower() else spelling


def _complete_term(texts: pl.Series, term: str) -> str:
    """Return the usual spelling of `term`, with the characters that nearly always follow it (a segmentation error)."""
    pattern = f"(?i)({pl.escape_regex(term)})"
    spellings = texts.str.extract(pattern)
    suffix, count = _find_most_frequent(texts.str.extract(pattern + r"(\p{Han})", 2))
    if count >= _MIN_SUFFIX_SHARE * spellings.count() and suffix not in "的了是在" and len(term) < _MAX_TERM_LENGTH:
        return _complete_term(texts, term + suffix)
    return _find_most_frequent(spellings)[0]


def _sample_matches(texts: pl.Series, term: str) -> pl.Series:
    matches = texts.filter(texts.str.contains_any([term], ascii_case_insensitive=True))
    return matches.gather_every(1 + len(matches) // 500)


def list_main_terms(texts: pl.Series, subject: Subject) -> list[str]:
    """Return up to five frequent terms that do not contain each other, in their usual spelling in `texts`."""
    terms: list[str] = []
    for term in subject.core_terms:
        if subject.term_shares[term] >= max(_MIN_NAME_SHARE / 2, _MIN_NAME_POST_COUNT / len(texts)) and not any(
            term in item or item in term for item in terms
        ):
            terms.append(term)
    return list(dict.fromkeys(_complete_term(_sample_matches(texts, term), term) for term in terms[:5]))


def group_party_names(texts: pl.Series, names: Sequence[str]) -> list[list[str]]:
    """Return each party's name and its most frequent alias (老王), if any. In `names`, aliases follow their name.

    `texts` are distinct private posts. A name that few of them use is a fragment of a headline, and is omitted.
    """
    groups: list[list[str]] = []
    for name in names:
        if len(groups) > 1 and groups[-1][0][0] in name:
            groups[-1].append(name)
        else:
            groups.append([name])
    counts = {name: texts.str.contains(name, literal=True).sum() for name in names}
    min_count = max(_MIN_NAME_POST_COUNT, _MIN_PARTY_SHARE * len(texts))
    return [
        [name, *nlargest(1, aliases, key=counts.__getitem__)] for name, *aliases in groups if counts[name] >= min_count
    ][:_MAX_PARTY_COUNT]


def _find_phrase(texts: pl.Series, main_term: str, other_term: str) -> str:
    """Return both terms, in the order in which posts join them (青禾的刹车), or `main_term` if the other is rare."""
    count, _, phrase = max(
        (
            texts.str.contains(f"{pl.escape_regex(first)}[的 ]?{pl.escape_regex(second)}").sum(),
            first == main_term,
            first + second,
        )
        for first, second in ((main_term, other_term), (other_term, main_term))
    )
    is_frequent = texts.str.contains(other_term, literal=True).sum() >= _MIN_NAME_SHARE * len(texts)
    return phrase if count and (is_frequent or count >= _MIN_PHRASE_SHARE * len(texts)) else main_term


def propose_subject_name(texts: pl.Series, terms: list[str], brand_name: str, headline: str, suffix: str) -> str:
    """Return a name from the main `terms` or from the `headline` of the incident; "" if no term stands out.

    The name ends in the word with which posts refer to the event (事故), otherwise in `suffix`.
    """
    if not (terms := list(dict.fromkeys(filter(None, [brand_name, *terms])))):
        return ""
    stem = _REPORTING_WORDS.sub("", headline)
    if not (any(term in stem for term in terms[:2]) and re.fullmatch(rf"\w{{4,{_MAX_HEADLINE_NAME_LENGTH}}}", stem)):
        stem = _find_phrase(texts, *terms[:2]) if len(terms) > 1 else terms[0]
    pattern = f"(?:{'|'.join(map(pl.escape_regex, terms[:2]))})({_EVENT_SUFFIX})"
    usual_suffix, count = _find_most_frequent(texts.str.extract(pattern))
    suffix = usual_suffix if count >= _MIN_NAME_SHARE / 5 * len(texts) else suffix
    return stem if re.search(f"(?:{_EVENT_SUFFIX})$", stem) else stem + suffix
