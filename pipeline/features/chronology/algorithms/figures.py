"""Patterns of the figures in a news text, such as deaths, evacuations and fines."""

import re

#: In the order of the summary.
MEASURE_WORDS = {
    "dead": "遇难|死亡|身亡|丧生|罹难",
    "missing": "失联|失踪|下落不明",
    "injured": "受伤",
    "infected": "确诊",
    "ill": "中毒|就医|就诊|送医|住院|入院",
    "affected": "受灾",
    "evacuated": "转移和安置|转移安置|转移|疏散|撤离",
    "collapsed": "倒塌房屋|房屋倒塌",
    "loss": "直接经济损失",
    "recalled": "召回",
    "fined": "罚款|罚没|被罚",
}
_NUMBER = (
    r"(?<![\d.第\-~一二两三四五六七八九十百千万数几])(?<!\d[,至到])"
    r"(?P<number>\d+(?:,\d{3})*(?:\.\d+)?|[一二两三四五六七八九十]{1,3})"
)
_MAGNITUDE = r"[余多]?(?P<magnitude>[万亿]?)[余多]?"
_QUALIFIER = r"(?:至少|超过?|逾|近|约)?"
_PEOPLE = "(?:群众|居民|村民|人员|人口|人数|病例)"
_PERSON = "工人|矿工|女生|男生|女孩|幼儿|老人|旅客|乘客|学生|儿童|顾客|消费者|工作人员|被困人员"
_RISE = r"(?:[由从]\d+人|已|共计?|累计|达到?|为|上?升[至到]|增至|增加[至到]|更正为|修正为)*"
_UNITS = {"collapsed": "[间户]", "loss": "元", "fined": "元", "recalled": "[辆台件]"}
#: The figure that follows is a part or an increment of the total.
_PARTIAL_PREFIX = re.compile(r"其中|包括|[此早先]前|(?:新增|又|再|每|籍|中国|公民|游客|同胞)[^，,]{0,8}$")


def _compile_patterns() -> list[tuple[str, re.Pattern[str]]]:
    amount = _QUALIFIER + _NUMBER + _MAGNITUDE
    patterns = [("dead", rf"{amount}死(?![亡者角守党鱼]|难者)"), ("injured", rf"(?<=死){amount}伤")]
    for measure, words in MEASURE_WORDS.items():
        if unit := _UNITS.get(measure):
            patterns.append((measure, rf"(?:{words}){_RISE}{amount}{unit}"))
        else:
            patterns += [
                (
                    measure,
                    rf"{amount}(?:人|名(?:{_PEOPLE}|{_PERSON}))(?:不幸|因灾|因地震|经抢救无效|确认|不同程度|被|已|紧急|安全|避险)*(?:{words})",
                ),
                (
                    measure,
                    rf"(?:{words})(?:安置)?{_PEOPLE}?{_RISE}{amount}(?:人次?|名|例)(?!{'|'.join(MEASURE_WORDS.values())})",
                ),
            ]
    return [(measure, re.compile(pattern)) for measure, pattern in patterns]


_PATTERNS = _compile_patterns()
_MEASURE_BY_WORD = {word: measure for measure, words in MEASURE_WORDS.items() for word in words.split("|")}
_MEASURE_BY_WORD |= {"死": "dead", "伤": "injured"}
ANY_MEASURE = re.compile("|".join(_MEASURE_BY_WORD))


def match_figures(text: str) -> list[tuple[str, re.Match[str]]]:
    """Return the measure and match of each figure in `text`."""
    measures = {_MEASURE_BY_WORD[word] for word in ANY_MEASURE.findall(text)}
    return [
        (measure, match) for measure, pattern in _PATTERNS if measure in measures for match in pattern.finditer(text)
    ]


def parse_number(number: str, magnitude: str) -> float:
    """Return the value of the groups `number` and `magnitude` of a match from `match_figures`."""
    if number[0].isdigit():
        value = float(number.replace(",", ""))
    else:
        tens, separator, units = number.replace("两", "二").rpartition("十")
        digits = "一二三四五六七八九"
        value = (digits.find(units) + 1 if units else 0) + (10 * (digits.find(tens) + 1) if separator else 0)
    return value * {"": 1, "万": 1e4, "亿": 1e8}[magnitude]


def states_casualties(text: str) -> bool:
    """Return whether `text` gives a number of dead, missing or injured people."""
    return any(measure in ("dead", "missing", "injured") for measure, _ in match_figures(text))


def states_subgroup(text: str) -> bool:
    """Return whether `text` gives a figure for a subgroup, such as Chinese citizens abroad."""
    return bool(re.search("中国(?:公民|游客|籍|留学生)|同胞", text))


def is_partial(measure: str, prefix: str) -> bool:
    """Return whether a figure of `measure` after the words `prefix` is a part or an increment of the total."""
    # A breakdown of people that names no place does not extend to the property losses in later clauses.
    if measure in ("collapsed", "loss"):
        prefix = re.sub(r"其中\d+[人名][^，,]*[，,]", "", prefix)
    return bool(_PARTIAL_PREFIX.search(prefix))


def states_total(text: str) -> bool:
    """Return whether `text` gives a total that a later report may supersede. Fines and recalls are single acts."""
    return any(
        measure not in ("fined", "recalled") and not is_partial(measure, text[: match.start()])
        for measure, match in match_figures(text)
    )
