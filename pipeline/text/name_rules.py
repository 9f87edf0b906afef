"""Names that are masked because of their form, or because of an adjacent label, number, sex or age."""

import re

import polars as pl

from . import name_cues as cues
from .conditional_rewrite import transform_matching, vectorize_transform
from .name_cues import CHANNEL, GAP, HAN, LABEL, NUMBER, PERSON, PERSON_DETAILS, PLACE_SUFFIXES, RELATION, TITLE
from .name_fields import (
    COMMON_WORD_SCORE,
    FUNCTION_WORD_SURNAMES,
    has_request_wording,
    is_common_word,
    is_excluded,
    is_rare_character,
    is_unknown_name,
    mask_field_remainders,
)
from .name_model import load_name_model

_COMMON_GIVEN_SCORE = -7.0
_LABELLED_NAME = re.compile(
    rf"((?<!〔)(?:联[系络]人|对接人|求助人|收[件货]人|姓名)(?:[:： ]+|(?={HAN}{{2,4}}{GAP}{NUMBER}))"
    "|(?:小名|乳名|外号)[叫是:： ]*|(?<![起取改司品店片书歌])名叫|名字[叫是]|[他她我]叫)"
    rf"({HAN} {HAN}{{1,2}}?|{HAN}{{2,4}}?|[A-Za-z]{{2,12}}(?: [A-Z][a-z]+)?)"
    rf"(?=(?:{TITLE})?(?:{CHANNEL}|[^一-鿿A-Za-z]|的(?:{RELATION})|$))"
)
_TRANSLITERATED_NAME = re.compile(
    rf"(?<!{HAN})((?:我的?|请)?(?:{LABEL}|{RELATION}|联系|找)?){HAN}{{2,5}}[·•・]{HAN}{{2,5}}?"
    rf"(?<![{PLACE_SUFFIXES}院])(?={PERSON_DETAILS}|{GAP}(?:{CHANNEL}|{NUMBER}|失联|走失))"
)
_DOTTED_NAME = re.compile(f"[·•・](?<={HAN}.){HAN}")
_TIBETAN_WORD = (
    "扎西|次仁|泽仁|卓玛|多吉|洛桑|格桑|旺堆|顿珠|拉姆|央金|达瓦|丹增|平措|卓嘎|索南|才让|普布"
    "|仁青|尕藏|旦增|曲珍|德吉|白玛|措姆"
)
#: 尼玛 is also a swear word, so it counts only before another name.
_TIBETAN_NAME = re.compile(f"(?:{_TIBETAN_WORD}|尼玛(?=[扎次卓多])){{2}}")
_DIMINUTIVE_LEAD_IN = "宝宝|患儿|女儿|儿子|孩子|孙[子女]|联系|喊"
#: A nickname after a child's role or a contact verb, such as 果果, 小胖 or 强子. Group 1 is the lead-in.
_DIMINUTIVE_NAME = re.compile(rf"({_DIMINUTIVE_LEAD_IN})(({HAN})\3|[小阿]{HAN}|{HAN}子)")
#: A delimited field beside a number, or before a sex or an age. Group 1 is a lead-in, group 2 the field.
_FIELDS = (
    re.compile(
        rf"((?<![\w〔])(?:联系|[请加找])*|{RELATION}|联系(?:一下)?|[找加])({HAN}{{1,4}}?|[A-Z][a-z]{{2,9}})"
        rf"(?=(?:先生|女士|老师|师傅)?{GAP}(?:(?:{CHANNEL}){GAP})?{NUMBER}|{PERSON_DETAILS})"
    ),
    re.compile(rf"({NUMBER}{GAP}(?:找|联系人{GAP})?)({HAN}{{1,4}}?|[A-Z][a-z]{{2,9}})(?=(?:{TITLE})?(?![\w〕]))"),
)
_NUMBER, _SEX_WITHOUT_AGE = re.compile(NUMBER), re.compile(f"[男女](?!性?{GAP}[0-9]|[，, ])")
_SENTENCE = re.compile("[^。！？]*[。！？]?")
_REMAINDER = re.compile(f"(?<!{HAN})({HAN}){PERSON}|{PERSON}(?![男女])({HAN})(?!{HAN})")
#: A field and its lead-in start at most this many characters before a match of `_FIELD_CUE`.
_MAX_FIELD_DISTANCE = 32
_FIELD_CUE = re.compile(r"〔(?!姓名)|岁|身高|[男女](?:性|[^一-鿿])|[(（][0-9]{1,2}[)）]")
#: Each pattern matches every text that its rule changes, and is far cheaper than the rule. Those that start with a few
#: literals use the SIMD search of polars.
_FORM_PREFILTER = (
    f"[·•・]{HAN}{{2,5}}(?:{PERSON_DETAILS}|{GAP}(?:{CHANNEL}|{NUMBER}|失联|走失))"
    f"|(?:{_TIBETAN_WORD}|尼玛){{2}}|(?:{_DIMINUTIVE_LEAD_IN}){HAN}{HAN}"
)
_LABEL_PREFILTER = "联[系络]人|对接人|求助人|收[件货]人|姓名[^〕]|[小乳]名|外号|[名字他她我]叫|名字是"
_FIELD_PREFILTER = f"{NUMBER}|[A-Za-z一-鿿]{PERSON_DETAILS}"
_REMAINDER_PREFILTER = f"(?:^|[^一-鿿]|联系人){HAN}{PERSON}|{PERSON}(?:{HAN}(?:[^一-鿿]|$)|{HAN}{{2,4}}{GAP}{NUMBER})"


def mask_by_form(texts: pl.Series) -> pl.Series:
    """Mask transliterated names and diminutives."""
    return transform_matching(texts, _FORM_PREFILTER, vectorize_transform(_mask_text_by_form))


def mask_by_position(texts: pl.Series) -> pl.Series:
    """Mask the names that follow a label, or fill a field beside a number, a sex or an age."""
    texts = transform_matching(texts, _LABEL_PREFILTER, vectorize_transform(_mask_labelled_names))
    texts = transform_matching(texts, _FIELD_PREFILTER, vectorize_transform(_mask_fields))
    return transform_matching(texts, (PERSON, _REMAINDER_PREFILTER), vectorize_transform(_mask_remainders))


def _mask_text_by_form(text: str) -> str:
    text = _TRANSLITERATED_NAME.sub(rf"\1{PERSON}", text) if _DOTTED_NAME.search(text) else text
    return _DIMINUTIVE_NAME.sub(_mask_diminutive, _TIBETAN_NAME.sub(PERSON, text))


def _mask_labelled_names(text: str) -> str:
    return _LABELLED_NAME.sub(_mask_labelled_name, text)


def _mask_fields(text: str) -> str:
    # No field crosses a sentence end, and the field patterns take microseconds per character.
    return "".join(map(_mask_sentence_fields, _SENTENCE.findall(text)))


def _mask_sentence_fields(sentence: str) -> str:
    if not (cue := _FIELD_CUE.search(sentence)):
        return sentence
    start = max(0, cue.start() - _MAX_FIELD_DISTANCE)
    suffix = sentence[start:]
    for pattern in _FIELDS:
        suffix = pattern.sub(_mask_field, suffix)
    return sentence[:start] + suffix


def _mask_remainders(text: str) -> str:
    return mask_field_remainders(_REMAINDER.sub(_mask_remainder, text))


def _mask_labelled_name(match: re.Match[str]) -> str:
    """After an explicit label, a name needs no known surname."""
    label, name = match.groups()
    is_word = is_common_word(name) and name[0] != name[1] and label[0] not in "小乳外"
    return match[0] if is_word or is_excluded(name) else label + PERSON


def _mask_diminutive(match: re.Match[str]) -> str:
    """A diminutive is a name if it is no common word, is built on a given-name character and has a distress cue."""
    lead_in, name = match[1], match[2]
    stem = name[1] if name[0] in "小阿" else name[0]
    is_name = stem in load_name_model().given_characters and not is_common_word(name) and not is_excluded(name)
    return lead_in + PERSON if is_name and cues.DISTRESS_NEARBY.search(match.string) else match[0]


def _mask_field(match: re.Match[str]) -> str:
    """A field is a name if it is a bare surname, or if it contains no common word."""
    lead_in, name = match.groups()
    model = load_name_model()
    if not _NUMBER.search(match.string) and not _is_described_person(name, match.string[match.end() :]):
        return match[0]
    if len(name) == 1:
        is_name = name in model.surnames
    else:
        is_name = (is_unknown_name(name) or _is_given_name(name)) and not has_request_wording(name)
    return lead_in + PERSON if is_name and not is_excluded(name) else match[0]


def _is_described_person(name: str, details: str) -> bool:
    """Whether the sex or age that starts `details` can describe a person called `name`, with no number beside it."""
    if not details[0].isalnum():
        return True
    # With no delimiter, the field is often the start of a phrase, as in 疑凶14岁, 均为女性 and 小仙女.
    has_surname = name[0] in load_name_model().surnames and name[0] not in FUNCTION_WORD_SURNAMES
    return not _SEX_WITHOUT_AGE.match(details) and (has_surname or (len(name) > 1 and _is_given_name(name)))


def _is_given_name(name: str) -> bool:
    """Whether `name` is a diminutive, such as 婷婷, or a known given name after a surname or rare character."""
    model = load_name_model()
    if len(name) == 2 and name[0] == name[1]:
        given_score = model.given_characters.get(name[0], -99)
        return given_score > (_COMMON_GIVEN_SCORE if is_common_word(name) else COMMON_WORD_SCORE)
    if len(name) == 2:
        return name[0] in "小大阿" and model.given_characters.get(name[1], -99) > _COMMON_GIVEN_SCORE
    return name[1:] in model.given_names and (name[0] in model.surnames or is_rare_character(name[0]))


def _mask_remainder(match: re.Match[str]) -> str:
    """Extend a mask over one rare character that completes its field."""
    character = match[1] or match[2]
    is_name = is_rare_character(character) and not is_excluded(character) and not has_request_wording(character)
    return PERSON if is_name else match[0]
