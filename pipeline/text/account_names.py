"""Recognition of institutions by account name.

A name must parse completely as an institution's, such as a place followed by a department. A name that only contains
such a word (摸鱼日报, 郑州消防员小王) is a private account's.
"""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache

import polars as pl

from ..core.admin_units import load_unit_names
from ..core.label_values import INSTITUTION_TYPES
from ..core.paths import ASSETS_DIRECTORY

#: Stands for a run of place names in the patterns. An account name cannot contain it.
_PLACE = "@"
#: Officials precede media, because some departments are also county names (公安).
_MATCH_ORDER = ("official", "media", "organisation")
_MAX_PLACE_LENGTH = 15
_HAN = "[\u4e00-\u9fff]"
_NAME_SUFFIX = re.compile("(?:官方微博|官方账号|官微|官博|官方|微博|V)$")
#: A township, a development zone or another place that the table of administrative units lacks.
_LOCALITY = f"{_HAN}{{1,3}}(?:[市县区镇乡]|新区|街道|开发区)|高新区?|经开区?"
#: A stem that has the form of a place name, before a suffix that nicknames rarely use.
_UNLISTED_PLACE = re.compile(
    f"(?![小阿老大王李张刘陈杨黄赵吴周]){_HAN}{{1,2}}(?:[州江川城阳河湖岭溪港陵湾山海][市县区]?|[市县])"
    "(?=发布|公安|警方|交警|消防|应急|气象|水[利务]|市场监|[日晚]报|红十字|供电)"
)
#: Pronouns, particles and self-descriptions, which occur in nicknames and not in institutions' names.
_NICKNAME_WORDS = re.compile(
    "[的了吗呀啊吧呢啦我你他她_-]|^[小阿老]|爱[看吃听读]|[想不只在]|喜欢|今天|粉丝|后援|应援|超话|bot|前任|退休|实习|野生|民间|冒牌|山寨|假装"
    "|摸鱼|熬夜|快乐|开心|沙雕|吃瓜|八卦|追星|干饭|恋爱|宇宙|银河|火星|月亮|地球|[猫喵狗汪兔熊猪]"
)


@dataclass(frozen=True)
class _NamePatterns:
    """The patterns of one account type. `placed` matches a name whose places are replaced with `_PLACE`."""

    listed: re.Pattern[str]
    placed: re.Pattern[str]
    strong: re.Pattern[str]
    weak: re.Pattern[str]


@cache
def _load_vocabulary() -> dict[str, str]:
    """Return each word list as one non-capturing group, by dotted key."""
    table = tomllib.loads((ASSETS_DIRECTORY / "voices" / "institutions.toml").read_text(encoding="utf-8"))
    lists = {f"{name}.{key}": words for name in INSTITUTION_TYPES for key, words in table.pop(name).items()} | table
    return {key: f"(?:{'|'.join(words.split())})" for key, words in lists.items()}


@cache
def _load_place_names() -> frozenset[str]:
    return load_unit_names() | set(re.findall(f"{_HAN}+", _load_vocabulary()["regions"]))


@cache
def _compile_patterns(account_type: str) -> _NamePatterns:
    vocabulary = _load_vocabulary()
    names, suffixes = vocabulary[f"{account_type}.names"], vocabulary[f"{account_type}.suffixes"]
    sections, units = vocabulary["sections"], vocabulary["official.units"]
    place = f"{_PLACE}(?:{_LOCALITY})?"
    placed_pattern = {
        "media": f"{place}{sections}{{0,2}}{suffixes}{sections}{{0,2}}{_PLACE}?|{names}{_PLACE}(?:频道|分社)?",
        "official": f"(?:中共)?{place}{suffixes}{{1,2}}{units}{{0,2}}(?:{_HAN}{{2,4}}(?:分局|派出所|[支大]队))?"
        f"|{vocabulary['official.prefixes']}{place}(?:[省市县区]?委)?|{place}{_HAN}{{2,3}}派出所",
        "organisation": f"(?:国网)?{place}{suffixes}",
    }[account_type]
    listed_pattern = {
        "media": f"{names}{sections}{{0,2}}|中国{vocabulary['sectors']}(?:报|杂志|周刊)",
        "official": f"{names}|(?:中国)?驻{_HAN}{{2,8}}(?:大?使馆|总?领事?馆)|{_HAN}{{2,6}}驻华大?使馆",
        "organisation": names,
    }[account_type]
    strong_pattern, weak_pattern = (
        f"[\\w]{{1,14}}{vocabulary[f'{account_type}.{strength}_suffixes']}" for strength in ("strong", "weak")
    )
    patterns = (listed_pattern, placed_pattern, strong_pattern, weak_pattern)
    return _NamePatterns(*(re.compile(pattern.replace(r"\p{Han}", _HAN)) for pattern in patterns))


def _list_place_ends(name: str, start: int) -> list[int]:
    """Return the end index of every run of place names that begins at `start`."""
    last_end = min(len(name), start + _MAX_PLACE_LENGTH)
    ends = [end for end in range(start + 2, last_end + 1) if name[start:end] in _load_place_names()]
    return [*ends, *(run_end for end in ends for run_end in _list_place_ends(name, end))]


def _list_place_templates(name: str) -> list[str]:
    """Return `name` with each run of place names in turn replaced with `_PLACE`."""
    templates = [
        name[:start] + _PLACE + name[end:] for start in range(len(name)) for end in _list_place_ends(name, start)
    ]
    unlisted_place = _UNLISTED_PLACE.match(name)
    if unlisted_place and not re.fullmatch(_load_vocabulary()["common_nouns"], unlisted_place[0]):
        templates.append(_PLACE + name[unlisted_place.end() :])
    return templates


@lru_cache(maxsize=65_536)
def _classify_name(name: str, posts_news: bool) -> str | None:
    stem = _NAME_SUFFIX.sub("", name)
    templates = [] if _PLACE in name else _list_place_templates(stem)
    patterns_by_type = {account_type: _compile_patterns(account_type) for account_type in _MATCH_ORDER}
    for account_type, patterns in patterns_by_type.items():
        if patterns.listed.fullmatch(stem):
            return account_type
    for account_type, patterns in patterns_by_type.items():
        for template in filter(patterns.placed.fullmatch, templates):
            if not _NICKNAME_WORDS.search(template.replace("在线", "")):
                return account_type
    if _NICKNAME_WORDS.search(name):
        return None
    for account_type, patterns in patterns_by_type.items():
        if patterns.strong.fullmatch(stem) or (posts_news and patterns.weak.fullmatch(name)):
            return account_type
    return None


@cache
def _build_prefilter() -> str:
    vocabulary = _load_vocabulary()
    words = [pattern for key, pattern in vocabulary.items() if key.endswith(("names", "suffixes", "prefixes"))]
    return "|".join([*words, "派出所|使馆|领事?馆"])


def classify_account_names(names: pl.Series, posts_news: bool = False) -> dict[str, str]:
    """Return the account type of each of `names` that is an institution's.

    `posts_news` states that these accounts publish news, which makes a weak suffix (新闻, 视频, 发布) sufficient.
    """
    if names.is_empty():
        return {}
    candidates = names.filter(names.str.contains(_build_prefilter())).unique()
    return {name: account_type for name in candidates if (account_type := _classify_name(name, posts_news))}
