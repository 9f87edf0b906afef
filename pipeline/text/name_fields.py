"""Names that are masked by default because of their position, whatever their log odds.

The unigram model rejects names that are also words, bare given names and nicknames. In a text with a personal number,
a field bounded by delimiters or cues is therefore a name unless there is evidence against it.
"""

import re
from collections.abc import Iterator
from functools import cache

import polars as pl

from ..core.paths import ASSETS_DIRECTORY
from . import name_cues as cues
from .conditional_rewrite import Prefilter
from .name_cues import CHANNEL, CONTEXT_LENGTH, GAP, HAN, LABEL, NUMBER, PERSON, PLACE_SUFFIXES, RELATION, TITLE
from .name_exemptions import is_public_person
from .name_model import FREQUENT_WORD_SCORE, load_name_model

#: A dictionary word with a lower log probability can be a name where the position implies one.
COMMON_WORD_SCORE = -13.0
_RARE_CHARACTER_SCORE, _FUNCTION_WORD_SCORE = -9.0, -7.7
#: Minimum log probabilities of a given-name character beside a number, and elsewhere.
_POSSIBLE_GIVEN_SCORE, _LIKELY_GIVEN_SCORE = -10.0, -9.1
_MAX_NAME_LENGTH = 6

#: A syllable of transliterated Uyghur, Tibetan, Mongolian, Yi and Dai names.
_SYLLABLE = (
    "[阿艾巴布才次达德迪顿多朵尔嘎格古哈罕汗吉加卡克库拉勒丽力列洛玛买麦曼美姆木娜那尼努帕普其琪琴曲热仁日如萨桑沙斯苏索塔"
    "特提图吐娃旺温乌吾西希夏逊亚岩央依伊玉云扎珍珠卓孜兹泽措都甫合]"
)
_TRANSLITERATION = re.compile(f"{_SYLLABLE}{{2,}}")
#: Every character padded with a space, as in a form.
_SPACED_NAME = re.compile(f"(?<![一-鿿〔])({HAN})(?: {HAN}){{1,2}}(?={GAP}{NUMBER})")

_NOT_A_NAME = re.compile(
    rf"^(?:{RELATION}|{TITLE}|Tel|Phone|Wechat|Call|Email|Fax)$|{CHANNEL}|[如看附]图|^图|[见我你他她的了吧啊呀吗无未有是在请打转或求缺姓加找]"
    "|什么|性别|信息|地址|同上|如下|不详|博主|年仅|网警|(?:[会部科办处室组院所心线道河号证卡机到群人]|物业|客服)$"
)
_REQUEST_WORDING = re.compile(
    rf"[救援急需困淹断没不很都还已再也就这个们被漏塌伤够叫帮替寻跪]|谢谢|[感多]谢|{LABEL}|(?={HAN}{{2}})(?:{cues.PRIVATE_ROLE})|联系|全家|常用|备用|后勤|安全|水[深位里]|[初高][一二三]$"
    "|岁|独居|^[会能可要想去到]"
)
#: A role or a contact verb, which a name often follows.
_STRONG_LEAD_IN = (
    rf"(?<!〔)(?:{LABEL})[是为叫]?|(?:{RELATION})[是叫]?|联系(?:一?下|上)?|打给|告诉|转告|或者?|[找加喊问叫寻]"
    rf"|{PERSON}(?:{TITLE})?(?:或者?|[和与跟、])"
)
_STRONG_LEAD_IN_BEFORE = re.compile(rf"(?:{_STRONG_LEAD_IN})[ :：(（]?$")
#: A zero-width match whose group 1 is the delimiter or lead-in before a field.
_LEAD_IN = re.compile(
    rf"(?=({_STRONG_LEAD_IN}|(?={HAN}{{2}})(?:{TITLE})|[在是由替给向{PLACE_SUFFIXES}]|[^一-鿿〔]){HAN})"
)
_FIELD_END = re.compile(
    rf"(?!{HAN}|〕)|{CHANNEL}|先生|女士|老师|师傅|阿姨|大[爷妈娘哥姐叔]|或|[和与跟]{PERSON}|一家|家(?!{HAN})|那[里边儿]|[被说他她]|联系|看到|核实"
)
_NUMBER_AFTER_FIELD = re.compile(rf"(?:那[里边儿]|联系)?{cues.NUMBER_AFTER}")
_CUE_AFTER_FIELD = re.compile(rf"{cues.PERSON_DETAILS}|(?:或者?|[和与跟]){PERSON}|一家|家(?!{HAN})|被|{GAP}$")
_HAN_PREFIX = re.compile(f"{HAN}{{1,{_MAX_NAME_LENGTH}}}")
_NUMBER = re.compile(NUMBER)
_RUN_BEFORE_NUMBER = re.compile(f"{HAN}{{4,5}}(?={GAP}{NUMBER})")
_CONTACT_LEAD_IN_BEFORE = re.compile(f"(?:联系|{LABEL})[是为叫:：]?$")
#: Forms of address that follow only a surname.
_PERSONAL_TITLE = "大[爷妈娘叔婶]|奶奶|爷爷|阿[姨婆]|婆婆|师傅"
_TITLED_SURNAME = re.compile(f"{HAN}(?={_PERSONAL_TITLE})")
#: Surnames that are function words before a title.
FUNCTION_WORD_SURNAMES = "和但那位都向连全时应来于与"
#: One character, or transliterated syllables, between a mask and the number or the label that bounds its field.
_FIELD_REMAINDER = re.compile(
    rf"{PERSON}(?!{TITLE}|[家收领等处说留号同发男女])({_SYLLABLE}{{2,4}}|{HAN})(?={GAP}{NUMBER})"
    rf"|(?:(?<=联系人)|(?<=联系人[:： ])|(?<={PERSON[-1]}[-(（]))(?![为叫和与及])({HAN}){PERSON}"
)


def is_common_word(text: str) -> bool:
    """Whether `text` is a dictionary word with a log probability above `COMMON_WORD_SCORE`."""
    return load_name_model().words.get(text, COMMON_WORD_SCORE) > COMMON_WORD_SCORE


def is_rare_character(character: str) -> bool:
    """Whether `character` is rare or unknown as a one-character word."""
    return load_name_model().words.get(character, -99) < _RARE_CHARACTER_SCORE


def is_excluded(name: str) -> bool:
    """Whether `name` has the suffix of a place or an organisation, or contains a function word."""
    return name[-1] in PLACE_SUFFIXES or bool(_NOT_A_NAME.search(name))


def has_request_wording(name: str) -> bool:
    """Whether `name` contains wording that describes a request, which rescuers need to read."""
    return bool(_REQUEST_WORDING.search(name))


def is_unknown_name(name: str) -> bool:
    """Whether `name` can be a name with no known surname: it contains no word, and no frequent non-name character."""
    model = load_name_model()
    pairs = (name[index : index + 2] for index in range(len(name) - 1))
    has_function_word = any(
        model.words.get(character, -99) > _FUNCTION_WORD_SCORE
        and character not in model.surnames
        and model.given_characters.get(character, -99) < _LIKELY_GIVEN_SCORE
        for character in name
    )
    return name not in model.words and not has_function_word and not any(map(is_common_word, pairs))


@cache
def build_field_prefilter() -> Prefilter:
    """Return a prefilter that matches every text in which `find_field_names` finds a name."""
    surnames = "".join(
        name for name in load_name_model().surnames if len(name) == 1 and name not in FUNCTION_WORD_SURNAMES
    )
    return f"{NUMBER}|{_PERSONAL_TITLE}", f"{NUMBER}|[{surnames}](?:{_PERSONAL_TITLE})"


def find_field_names(text: str) -> list[tuple[int, int]]:
    """Return the disjoint `(start, end)` spans of the default names in `text`, in ascending order."""
    candidates = list(_find_titled_surnames(text))
    if _NUMBER.search(text):
        candidates += _find_fields(text)
        candidates += (match.span() for match in _SPACED_NAME.finditer(text) if match[1] in load_name_model().surnames)
    spans: list[tuple[int, int]] = []
    for start, end in sorted(candidates, key=lambda span: (span[0], -span[1])):
        if not spans or start >= spans[-1][1]:
            spans.append((start, end))
    return spans


def mask_field_remainders(text: str) -> str:
    """Extend each mask over the characters that complete a contact field."""
    return _FIELD_REMAINDER.sub(lambda match: match[0] if _NOT_A_NAME.search(match[1] or match[2]) else PERSON, text)


def _find_titled_surnames(text: str) -> Iterator[tuple[int, int]]:
    """Spans of the surnames before `_PERSONAL_TITLE` near a distress cue, an appeal or a private role."""
    for match in _TITLED_SURNAME.finditer(text):
        start, end = match.span()
        if match[0] not in load_name_model().surnames or match[0] in FUNCTION_WORD_SURNAMES:
            continue
        context_range = max(0, start - 2 * CONTEXT_LENGTH), end + 2 * CONTEXT_LENGTH
        has_cue = cues.DISTRESS_NEARBY.search(text, *context_range) or cues.APPEAL_NEARBY.search(text, *context_range)
        has_cue = has_cue or cues.PRIVATE_ROLE_BEFORE.search(text, context_range[0], start)
        if has_cue and not (cues.COMPANY.match(text, start) or (start and is_common_word(text[start - 1 : end]))):
            yield start, end


def _find_fields(text: str) -> Iterator[tuple[int, int]]:
    for start in {0, *(match.end(1) for match in _LEAD_IN.finditer(text))}:
        prefix = _HAN_PREFIX.match(text, start)
        if prefix and text[start - 1 : start] != "〔":
            for end in range(start + 2, prefix.end() + 1):
                if _FIELD_END.match(text, end) and _is_name_field(text, start, end):
                    yield start, end
    # Roles are an open class, so any word is a lead-in for a field that ends at a number.
    for run in _RUN_BEFORE_NUMBER.finditer(text):
        for start in (run.end() - 3, run.end() - 2):
            is_after_word = start - 2 >= run.start() and text[start - 2 : start] in load_name_model().words
            has_initial = text[start] in load_name_model().surnames or text[start] in cues.NICKNAME_PREFIXES
            if is_after_word and has_initial and _is_name_field(text, start, run.end()):
                yield start, run.end()


def _is_name_field(text: str, start: int, end: int) -> bool:
    name, left = text[start:end], text[max(0, start - CONTEXT_LENGTH) : start]
    if is_excluded(name) or has_request_wording(name) or cues.PLACE_AFTER.match(text, end):
        return False
    has_lead_in = bool(_STRONG_LEAD_IN_BEFORE.search(left))
    is_beside_number = bool(_NUMBER_AFTER_FIELD.match(text, end) or cues.NUMBER_BEFORE.search(left))
    if not is_beside_number:
        if not (has_lead_in or _CUE_AFTER_FIELD.match(text, end)):
            return False
        if is_common_word(name) and not _CONTACT_LEAD_IN_BEFORE.search(left):
            return False
        if is_public_person(text, start, end):
            return False
    elif not has_lead_in and load_name_model().words.get(name, -99) > FREQUENT_WORD_SCORE:
        return False
    # A place's name needs both a lead-in and a number.
    if not (has_lead_in and is_beside_number) and name in _load_place_names():
        return False
    return _has_name_form(name, is_beside_number, has_lead_in)


def _has_name_form(name: str, is_beside_number: bool, has_lead_in: bool) -> bool:
    """Whether `name` is a full name, a nickname, a bare given name or a transliteration that its position admits."""
    model = load_name_model()
    has_two_cues = is_beside_number and has_lead_in
    if len(name) == 2 and name[0] in cues.NICKNAME_PREFIXES and name[1] in model.surnames:
        return has_lead_in or not is_common_word(name)
    if len(name) == 2 and name[0] in "小阿" and name not in model.words:
        return is_beside_number or has_lead_in
    if _TRANSLITERATION.fullmatch(name) and name not in model.words:
        return True
    min_score = _POSSIBLE_GIVEN_SCORE if is_beside_number else _LIKELY_GIVEN_SCORE
    is_given = [model.given_characters.get(character, -99) > min_score for character in name]
    surname_length = 2 if len(name) > 2 and name[:2] in model.surnames else 1
    if name[:surname_length] in model.surnames and len(name) - surname_length <= 2:
        is_unknown_word = name not in model.words and not is_common_word(name[:2])
        if all(is_given[surname_length:]) or (is_beside_number and is_unknown_word):
            return True
    if (
        len(name) == 3
        and (name[1:] in model.given_names or (is_beside_number and all(is_given[1:])))
        and name not in model.words
    ):
        return (
            is_beside_number or is_rare_character(name[0]) or name[0] in cues.NICKNAME_PREFIXES
        ) and not is_common_word(name[:2])
    if not (is_beside_number or has_lead_in):
        return False
    if len(name) > 2:
        return has_two_cues and len(name) <= 4 and is_unknown_name(name)
    if name[0] == name[1]:
        return is_given[0] or has_two_cues
    return (
        (has_two_cues or not is_common_word(name))
        and is_given[1]
        and (is_given[0] or name[0] in cues.NICKNAME_PREFIXES)
    )


@cache
def _load_place_names() -> frozenset[str]:
    gazetteer = pl.read_parquet(ASSETS_DIRECTORY / "geo/gazetteer.parquet", columns=["name", "kind", "sure"])
    return frozenset(gazetteer.filter(pl.col("sure") | (pl.col("kind") != "township"))["name"])
