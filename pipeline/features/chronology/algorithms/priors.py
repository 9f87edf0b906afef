"""The weights of a candidate and its passages that do not depend on what else is selected."""

import math
import re

from ..schema import KIND_BY_ROLE, Development, Role
from .candidates import Candidate
from .corrections import extract_denial
from .cues import DATE, DISPUTE, FIGURE, FUTURE, ONSET, RELATIVE_DATE
from .passages import Passage, find_stated_date
from .subject import Subject, find_place_names

#: The copies of a news item that are searched for the event's terms.
_COPY_COUNT = 8
_LATER_SENTENCE_FACTOR, _FIGURE_BONUS, _MIN_PLACE_FACTOR = 0.77, 0.15, 0.35
#: Outcomes matter more than the few posts about them suggest.
_ROLE_WEIGHTS: dict[Role, float] = {
    "statement": 1.2,
    "cause": 1.3,
    "investigation": 1.2,
    "penalty": 1.5,
    "recovery": 1.2,
}
#: Factors for wording that concerns the whole event, publicity, a dispute, commentary, a routine item or one locality.
_SCOPE_FACTORS = tuple(
    (re.compile(pattern), factor)
    for pattern, factor in (
        (
            "国务院|国家[^标]|总局|应急管理部|总理|省(?:防|政府|委)|全省.{0,8}[停封]|调查组|[使领]馆|[一二ⅠⅡI]级.{0,6}响应|响应(?:提升|升级)",
            1.3,
        ),
        ("捐[款赠助出]|驰援|粉丝", 0.08),
        (f"{DISPUTE.pattern}|回应", 1.35),
        ("律师(?!函)|专家|业内|解读|保险|哀悼|[时热锐]评|先生|女士|〔", 0.4),
        ("[蓝黄橙]色预警|预警信号|(?:有待|仍需|正在)(?:进一步)?调查", 0.4),
        ("[大中]队|派出所|路段|收费站|我[市县区镇省]|^全?[市县区][^民长]|辖区", 0.6),
    )
)
#: A text with no date, figure or onset verb states the event only if this many posts carry it.
_MIN_LEAD_POST_COUNT = 10
_EXTREME = re.compile("最强|特大|极端|极值|以来最|罕见|多地|等地")
_CLOCK = re.compile(r"\d[时点]|\d[:：]\d\d|凌晨|[上下]午|晚")
_SECONDARY_INCIDENT = re.compile(
    "再次?(?:发生|遭|登陆)|又|余震|二次|此前|回应|自动测定|(?:发生|过)后|新增|不[构属是会]|我[市县区省]"
)


def compute_credibility(candidate: Candidate, statistics: dict, subject: Subject) -> float:
    """Return a weight up to 1 for the evidence that `candidate` is news of this event; 0 if there is none."""
    document = candidate.variants[0].best_occurrence.document
    is_institutional = statistics["institution"] is not None
    is_news = is_institutional or any(item.document.is_news for item in candidate.headlines)
    if candidate.role not in KIND_BY_ROLE or not (is_news or statistics["post_count"] >= 3):
        return 0.0
    if candidate.role == "correction" and not extract_denial(f"【{candidate.text}】"):
        return 0.0
    # Copies of one news item carry different hashtags, of which only some name the event.
    documents = [document, *(item.document for item in candidate.headlines[:_COPY_COUNT] if item.form != "hashtag")]
    document = max(documents, key=lambda item: subject.compute_relevance(item.text))
    if not subject.is_related(document.text, document.time) or subject.is_other_event(candidate.text, document.text):
        return 0.0
    relevance = (subject.compute_relevance(candidate.text) + subject.compute_relevance(document.text)) / 2
    return float(relevance**0.15 * (1 if is_institutional else 0.85 if is_news else 0.6))


def _weigh_scope(text: str) -> float:
    """Return the factor for wording that concerns the whole event or a detail. News puts its main facts first."""
    weight = math.prod(factor for pattern, factor in _SCOPE_FACTORS if pattern.search(text))
    return weight * _LATER_SENTENCE_FACTOR ** text.count("；")


def weigh_wording(passage: Passage, role: Role, subject: Subject) -> float:
    """Return the weight of the role and wording of `passage`. A party's own reply weighs more than others'."""
    text = passage.text
    weight = _ROLE_WEIGHTS.get(role, 1) * _weigh_scope(text) * (1 + _FIGURE_BONUS * min(3, len(FIGURE.findall(text))))
    weight *= 0.5 if RELATIVE_DATE.search(text) or FUTURE.search(text) else 1
    # News of a place that few posts name concerns a small part of the event.
    if subject.regions and find_place_names(text):
        weight *= _MIN_PLACE_FACTOR + (1.1 - _MIN_PLACE_FACTOR) * min(1, 1.5 * subject.compute_place_share(text))
    # An editor wrote a headline to be read alone, whereas a later sentence depends on the earlier ones.
    if passage.headline.form == "sentence":
        preceding_text, match, _ = passage.headline.document.text.partition(text[:6])
        weight *= _LATER_SENTENCE_FACTOR ** (1 + (preceding_text.count("。") if match else 0))
    return weight * (1.4 if role in ("statement", "remedy") and text.startswith(subject.party_names) else 1)


def weigh_lead(passage: Passage, development: Development, subject: Subject) -> float:
    """Return how fully `passage` says what happened, where and when, and how close to the onset that was."""
    text = passage.text
    has_cue = subject.is_named_in(text) and any(pattern.search(text) for pattern in (ONSET, DATE, FIGURE))
    if not (has_cue or development.post_count >= _MIN_LEAD_POST_COUNT):
        return 0.0
    stated_date = find_stated_date(text, development.time.date())
    delay = ((stated_date or development.time.date()) - subject.onset).days
    # A date before the onset is the occurrence that posts then take up. A headline from before it is a forecast.
    weight = 0.7 ** min(delay, 6) if delay >= 0 else 1.3 if stated_date and delay >= -7 else 0.8 ** min(-delay, 8)
    # A flood or a fire can build up for days, and its worst incident comes near the peak.
    if delay > 1 and subject.hazards and not subject.party_names and subject.get_daily_share(development.time) > 0.6:
        weight = max(weight, 0.8)
    weight *= (1.6 * (1.25 if _CLOCK.search(text) else 1)) if stated_date else 1
    weight *= 1 if subject.is_named_in(text) else 0.4
    weight *= 0.5 + min(1, subject.compute_place_share(text)) if subject.regions else 1
    weight *= 1.3 if FIGURE.search(text) else 1
    weight *= min(1, _weigh_scope(text))
    weight *= min(len(text), 40) ** 0.3
    # A lead that ends within its sentence may omit the point of it.
    weight *= 0.85 if f"{text[-6:]}，" in passage.headline.document.text else 1
    weight *= 1.4 if _EXTREME.search(text) else 1
    weight *= 1.4 if ONSET.search(text) else 1
    return 0 if RELATIVE_DATE.search(text) or _SECONDARY_INCIDENT.search(text) else weight
