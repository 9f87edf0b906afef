"""Institutions that a text cites as its source."""

import re

from .cues import CREDIT
from .subject import find_place_names

_SUFFIX = (
    "政府|新闻办|办公室|指挥部|防指|防办|防总|[^结布格骗大全开出入僵]局|"
    "[^大餐客展歌舞]厅|[^全内外局中东西南北底顶头腿总]部|部门|委员会|[健改管保市县省]委|总署|气象台|台网|"
    "水文站|警方|消防|[支总大]队|[使领事]馆|医院|法院|检察院|中心|调查组|工作组|协会|公司|集团|总理|发言人|"
    "新华社|中新社|通讯社|路透社|法新社|美联社|央视|总台|[日晚时早商邮京年市]报|新闻网?|电视台|电台"
)
_NAME = rf"[\u4e00-\u9fffA-Za-z]{{0,18}}?(?:{_SUFFIX})"
_DATE = (
    r"(?:当地时间)?(?:\d+月)?(?:\d+日|[今昨][日天晚])?(?:凌晨|早上|上午|中午|下午|傍晚|晚间?)?(?:\d+时(?:\d+分)?许?)?"
)
_VERB = (
    "举行|召开|发布(?!会)|通报|表示|称|证实|确认|宣布|回应|介绍|测定|辟谣|澄清|否认|"
    "声明|消息|报道|公布|统计|核实|透露|提醒|更正"
)
_CITATION = re.compile(
    rf"(?:据|从|来自)[@“《]?(?P<name>{_NAME}|[\u4e00-\u9fff]{{2,6}}发布)[”》]? ?(?:官方微博|官网|方面)?的?{_DATE}"
    rf"(?:最新|初步|提供的)?(?:获悉|了解|数据|{_VERB})"
    rf"|(?:^|(?<=[\W\d])){_DATE}(?P<subject>{_NAME}){_DATE}(?:[已在刚]|正式|最新|紧急|发文)?(?:{_VERB}|[：:])"
    rf"|[（(](?:来源[：:])?(?P<byline>{_NAME})(?:记者[^（）()]{{0,20}})?[）)]"
)
_CLAUSE = re.compile("[^，。！？；]+")
_ANY_SUFFIX = re.compile(f"{_SUFFIX}|发布")
_ANY_CUE = re.compile(f"获悉|了解|数据|{_VERB}|[：:）)]")
_LEADING_WORDS = re.compile(
    r"^.*(?:[据从]|援引|随后|目前|此前|对此|近日|刚刚|记者)|^[日时分许晚]+(?![本报])|^经(?![济开信贸视])"
)
#: Names that identify no institution.
_VAGUE_NAME = re.compile(
    r"^(?:有关|相关|当地|多个?|该|各|[一某]家?)?(?:部门|政府|公司|"
    r"集团|中心|医院|新闻|发言人|官方发布|.[局部厅])$|[的了是我你他她们这那有被把让]"
)


def find_citations(text: str) -> list[tuple[int, str]]:
    """Return the offset and name of each institution that `text` cites, in order."""
    citations = []
    # The full pattern is slow, so it runs only on clauses that have a suffix and a cue.
    clauses = (item for item in _CLAUSE.finditer(text) if _ANY_CUE.search(item[0]) and _ANY_SUFFIX.search(item[0]))
    for match in (match for clause in clauses for match in _CITATION.finditer(text, *clause.span())):
        name = _LEADING_WORDS.sub("", match["name"] or match["subject"] or match["byline"])
        # Unpunctuated text may precede the name, which then starts at its place.
        if (places := find_place_names(name)) and not re.match("中国|国家|央视|新华|.{0,3}驻", name):
            name = name[name.index(places[0]) :]
        if len(name) >= 2 and not _VAGUE_NAME.search(name):
            citations.append((match.start(), name))
    return citations


def find_cited_institution(text: str, offset: int = 0, allows_later: bool = True) -> str | None:
    """Return the institution cited last before `offset` in `text`, otherwise the first after it if `allows_later`.

    Failing both, return the source that the whole post credits, or None.
    """
    citations = find_citations(text)
    preceding_names = [name for start, name in citations if start <= offset]
    if preceding_names:
        return preceding_names[-1]
    if citations and allows_later:
        return citations[0][1]
    credit = CREDIT.search(text)
    return re.sub("(?:报道|消息)$", "", credit[1] or credit[2]) if credit else None
