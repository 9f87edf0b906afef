"""Self-contained sentences and clause runs from the body of a news text."""

import re
from functools import lru_cache

from ....text.connectives import ADDITIVE_CONNECTIVE, CONTRASTIVE_CONNECTIVE
from ....text.excerpts import split_passages
from .cues import DATE, DENIAL, DIGEST, FUTURE, HEARSAY, NOT_CURRENT, TITLE
from .figures import states_total
from .subject import find_place_names

MIN_SENTENCE_LENGTH, MAX_SENTENCE_LENGTH = 10, 76
_MIN_RUN_LENGTH, _MAX_UNCUT_LENGTH = 6, 45
#: News puts its facts first, so only this many sentences of a text are read.
_MAX_SENTENCE_COUNT = 6
#: An export may cut a text of this length in the middle of a word.
_MIN_TRUNCATED_LENGTH = 120
_CLOSING_CREDIT = re.compile(r" ?(?:来源[：:]|via[.:：]? ?@|O网页链接)[^#。]*")
_LEADING_ZERO = re.compile(r"(?<!\d)0(?=\d[月日时])")
_HASHTAG = re.compile(r"#([^#\n]{1,40})# ?")
#: A hashtag is a constituent of its sentence if it has words on both sides, or if a predicate follows it.
_BEFORE_CONSTITUENT, _AFTER_CONSTITUENT = re.compile(r"[\w，、“]"), re.compile(r"[\w，、。]")
_PREDICATE_START = re.compile("[的致于]|造成|登陆")
_SENTENCE = re.compile(r"((?:“[^“”]{0,40}”|[^。！？!?；;…])+)([。！？!?；;…]*)")
_CLAUSE = re.compile(r"(?:“[^“”]*”|（[^（）]*）|\d,\d|[^，,])+")
#: Exports replace a line break by a space.
_LINE_BREAK = re.compile(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff]|\d+月)")
_INNER_SPACE = re.compile(r"(?<![A-Za-z]) | (?![A-Za-z0-9])")
#: Coordinates, and a closing byline.
_PARENTHESIS = re.compile(r"[（(][北南]纬[^（）()]*[）)]|[（(][^（）()]*[）)]?$")
_ATTRIBUTION = re.compile(
    r"^(?:[^，：]{0,12}记者[^，：]{0,4}从[^，：]{2,30}(?:获悉|了解到)|(?:根?据|来自)[^，：]{0,30}|[^，：]{2,14}(?:正式测定|消息|讯)"
    r"|[^，：]{0,8}记者(?:获悉|了解到|注意到)|经[^，：]{2,30}核实)[，：:]"
)
#: Connectives and relative dates, which mean nothing outside their text.
_CONNECTIVE = re.compile(
    rf"^(?:{ADDITIVE_CONNECTIVE}|(?:截[至止])?目前|刚刚|近日|日前|连日来|地震发生后|下一步|事[发故件](?:发生)?后|"
    r"(?:当|[今昨])[天日晚晨夜](?![（(])[^，]{0,8}(?=，)|[一二三四五\d][、是](?!\d))[，,]?"
)
_DATED_TODAY = re.compile(r"[今昨][天日][（(]((?:\d+月)?\d+日)[）)]")
_TIME_CLAUSE = re.compile(r"(?:当地时间|北京时间|截[至止])?[\d年月日时点分:：许凌晨早上中下午傍晚夜间深左右前后至起]+")
#: Subjects with which a later clause can start a sentence of its own, besides a place name.
_SUBJECT = re.compile("嫌[疑犯]|凶手|警方|涉事|肇事|起火原因|事故原因|经初步|国务院|国家|应急管理部|明火")
_DEPENDENT_START = re.compile(
    r"[其此这那他她它并但而且也还又再则或及与和从将把被对让使是有为以因如若虽不无另均都就才更]|该(?!公司|校|店|院|企业|车|品牌)"
    r"|由|随着|包括|受其|登陆时|共|当时|造成|导致|要求|希望|[^\w“]"
)
_SPEECH_END = re.compile(r"(?:表示|称|说|认为|指出|强调|回应|介绍|透露|显示|发现|通报|宣布|提到|声明|证实|确认)$")
_SUBORDINATE_END = re.compile(
    r"(?:[后时下中前内间起]|影响|以来|方面|[经据].{0,6}(?:查|实|解))$|^(?:记者(?:致电|联系|采访|走访)|经[^查过]|为|由于|因|随着|针对|根据|按照)"
)
_CASUALTY_CLAUSE = re.compile(r"[已共]?(?:造成|导?致使?).{0,8}\d+[人名死]")
_RUMOUR = re.compile("网传|据传|传言|听说|据说|网[友民](?:爆料|发)|谣|不实")
_CONTRAST = re.compile(f"{CONTRASTIVE_CONNECTIVE}|实[际为则]|并非|经核[实查]")
_UNUSABLE = re.compile(
    r"[@〔〕【】↓→▼|｜丨?？‼]|用户[0-9a-f]{4}|[你您咱戳]|大家[要请]|朋友们?[注抓要]|注意安全|评论区|[呀啦哦吧呢]$|(?<![邀申聘])请|[今昨明前][天日晚晨夜早]|如下|见下图|以下|上述|quot|http|不明|[正仍]在(?:核实|进行|统计|继续)|暂不清楚|以正式|为准"
)


def _split_body(text: str) -> list[str]:
    """Return the passages of `text` after its title, without the hashtags that are only tags."""

    def replace_hashtag(match: re.Match[str]) -> str:
        body, start, end = match.string, match.start(), match.end()
        is_enclosed = start and _BEFORE_CONSTITUENT.match(body, start - 1) and _AFTER_CONSTITUENT.match(body, end)
        is_subject = _PREDICATE_START.match(body, end) or ("台风" in match[1] and body.startswith(("已", "将"), end))
        return match[1] if is_enclosed or is_subject else "\n"

    return split_passages(
        _LINE_BREAK.sub("\n", _HASHTAG.sub(replace_hashtag, TITLE.sub("", _CLOSING_CREDIT.sub("。", text))))
    )


def _join_clauses(clauses: list[str]) -> str:
    """Return the longest leading run of `clauses` that fits and is complete, or an empty string."""
    count, length = 0, -1
    is_figure_report = states_total(next((clause for clause in clauses if not _TIME_CLAUSE.fullmatch(clause)), ""))
    for clause in clauses:
        length += len(clause) + 1
        if length > MAX_SENTENCE_LENGTH or _UNUSABLE.search(clause) or NOT_CURRENT.search(clause):
            break
        # A total goes out of date, unlike the clauses before it.
        if count and not is_figure_report and (states_total(clause) or _CASUALTY_CLAUSE.match(clause)):
            break
        count += 1
    while count and (
        _SPEECH_END.search(clauses[count - 1])
        or _SUBORDINATE_END.search(clauses[count - 1])
        or _TIME_CLAUSE.fullmatch(clauses[count - 1])
    ):
        count -= 1
    is_reversed = any(_CONTRAST.match(clause) for clause in clauses[count:])
    return "" if is_reversed else "，".join(clauses[:count])


def _starts_sentence(clause: str) -> bool:
    places = find_place_names(clause[:6])
    return bool(_SUBJECT.match(clause) or DATE.match(clause) or (places and clause.startswith(places[0])))


def _is_dateline(run: str) -> bool:
    return all(
        _TIME_CLAUSE.fullmatch(clause)
        or (len(clause) <= 7 and len("".join(find_place_names(clause))) >= len(clause) - 2)
        for clause in run.split("，")
    )


def is_independent(run: str) -> bool:
    """Return whether the clauses `run` have a subject of their own, and more than a time and a place."""
    return not (_is_dateline(run) or _DEPENDENT_START.match(run)) and run.count("“") == run.count("”")


@lru_cache(maxsize=5_000)
def _split_clauses(sentence: str) -> list[str]:
    """Return the clauses of `sentence`, without its opening connective and its attribution."""
    sentence = _DATED_TODAY.sub(r"\1", _PARENTHESIS.sub("", _LEADING_ZERO.sub("", _INNER_SPACE.sub("", sentence))))
    for pattern in (_CONNECTIVE, _ATTRIBUTION, _CONNECTIVE):
        sentence = pattern.sub("", sentence)
    return [clause for clause in _CLAUSE.findall(sentence) if not _ATTRIBUTION.fullmatch(clause + "，")]


@lru_cache(maxsize=5_000)
def _list_clause_runs(sentence: str) -> list[str]:
    """Return the start of `sentence`, and each later run of clauses that has a subject of its own."""
    clauses = _split_clauses(sentence)
    runs = []
    for index, clause in enumerate(clauses):
        if index == 0 or (_starts_sentence(clause) and not _TIME_CLAUSE.fullmatch(clauses[index - 1])):
            runs.append(_join_clauses(clauses[index:]))
        # The remaining clauses are hearsay, a condition or a speaker's claim, and would read as facts on their own.
        if HEARSAY.search(clause) or _SPEECH_END.search(clause):
            break
    return [run for run in runs if len(run) >= MIN_SENTENCE_LENGTH and is_independent(run)]


@lru_cache(maxsize=2_000)
def _split_sentences(text: str) -> list[str]:
    """Return the first sentences of the body of `text`, with an empty string in place of a question."""
    if DIGEST.search(text):
        return []
    matches = [match for passage in _split_body(text) for match in _SENTENCE.finditer(passage)][:_MAX_SENTENCE_COUNT]
    sentences = [match[1] if not set(match[2]) & set("？?…") or "问：" in match[1] else "" for match in matches]
    if sentences and len(text) >= _MIN_TRUNCATED_LENGTH and sentences[-1][-4:] in text[-12:] and not matches[-1][2]:
        sentences[-1] = sentences[-1].rpartition("，")[0]
    return sentences


def extract_sentences(text: str) -> list[str]:
    """Return the declarative sentences of the body of `text` that can be read without it.

    A text that denies a claim gives only its denials, since its other sentences may restate the claim.
    """
    runs = [run for sentence in _split_sentences(text) for run in _list_clause_runs(sentence)]
    if re.search("辟谣|不实|谣[言传]", text):
        runs = [run for run in runs if re.search(DENIAL, run)]
    return list(dict.fromkeys(runs))


@lru_cache(maxsize=5_000)
def list_leading_clauses(sentence: str) -> list[str]:
    """Return each complete leading run of the clauses of `sentence` that no later clause reverses, shortest first."""
    clauses = _split_clauses(sentence)
    runs = (
        _join_clauses(clauses[:count])
        for count in range(1, len(clauses) + 1)
        if count == len(clauses)
        or (len(sentence) > _MAX_UNCUT_LENGTH and not any(map(_CONTRAST.match, clauses[count:])))
    )
    return [run for run in dict.fromkeys(runs) if len(run) >= _MIN_RUN_LENGTH and not _is_dateline(run)]


def list_continuations(text: str, previous_sentence: str = "") -> list[str]:
    """Return the ever longer extracts of the body of `text` that directly follow `previous_sentence`, or the title.

    They are contiguous, so their pronouns keep their referents. They end before hearsay, a total or a forecast.
    """
    sentences, continuations, prefix = _split_sentences(text), [], ""
    if previous_sentence:
        ends = ["，".join(_split_clauses(sentence)).endswith(previous_sentence) for sentence in sentences]
        sentences = sentences[ends.index(True) + 1 :] if any(ends) else []
    for sentence in sentences:
        runs = [
            run
            for run in list_leading_clauses(sentence)
            if not (_RUMOUR.search(run) or FUTURE.search(run) or states_total(run))
        ]
        continuations += [prefix + run for run in runs]
        if "，".join(_split_clauses(sentence)) not in runs:
            break
        prefix += f"{runs[-1]}；"
    return continuations
