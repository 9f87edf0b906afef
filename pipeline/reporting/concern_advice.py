"""Recommendations for the key concerns: who should do what about each, and the posts that call for it."""

import re

from ..core.admin_units import get_unit_label
from ..core.formatting import format_list, format_number
from ..core.i18n import t
from ..features.chronology.queries import is_overseas_event
from ..features.concerns.queries import get_concern_rows, is_request
from ..features.concerns.schema import Concern
from ..posts.event_type import get_event_type
from ..posts.periods import DAY
from ..rendering.blocks import Text
from .assessment import KeyConcern, load_key_concerns
from .context import ReportContext

MAX_ADVICE_COUNT, MAX_FOLLOW_UP_COUNT = 4, 2
#: A concern with fewer original posts gets no advice.
MIN_POST_COUNT = 6
#: A concern without an aspect has no specific action, so it gets advice only up to this rank, if its title asks.
MAX_UNTAGGED_RANK = 2
#: Requests and concerns whose posts are older than this call for a follow-up instead of immediate action.
MAX_AGE = 7 * DAY
#: The share of a concern's posts that may be more recent than `MAX_AGE` in a follow-up.
MAX_RECENT_SHARE = 0.2
#: What a domestic office can do about an event abroad: the aspects by message name. Other aspects get no advice.
OVERSEAS_ASPECTS = {
    "safety": ("Personal safety", "Secondary hazards", "Epidemic controls"),
    "bookings": ("Refunds", "Trains and flights", "Venues"),
    "citizens": ("Casualties", "Missing people", "Rescue", "Families", "Medical care", "Evacuation and shelter"),
    "case": ("The suspect", "Accountability", "Cause", "Investigation", "Compensation"),
}
#: An authority decides these, so a company is advised only on its own part (`actions.brand`).
AUTHORITY_ASPECTS = ("Accountability", "Investigation", "Lenient penalties", "Oversight")


def _choose_action(concern: Concern, event_type: str, is_overseas: bool) -> tuple[str, str] | None:
    """Return the translated addressee and action for `concern`; None if no domestic body can act on it."""
    if is_overseas:
        name = next((name for name, aspects in OVERSEAS_ASPECTS.items() if concern.aspect in aspects), None)
        return None if name is None else (t(f"actions.overseas.{name}.addressee"), t(f"actions.overseas.{name}"))
    addressee = concern.department
    if concern.place and concern.aspect and event_type != "brand":
        addressee = t("briefing.advice.local", place=get_unit_label(concern.place), name=addressee)
    name = re.sub(r"\W+", "_", concern.aspect.lower()) if concern.aspect else "untagged"
    is_external = event_type == "brand" and concern.aspect in AUTHORITY_ASPECTS
    return addressee, t(f"actions.brand.{name}" if is_external else f"actions.{name}")


def _format_evidence(concern: Concern) -> str:
    """Return the title as one of the concern's posts, since an action answers their subject, not the title alone."""
    evidence = t("actions.evidence.posts", subject=concern.subject, n=format_number(concern.own_count))
    return t("actions.evidence.still_rising", evidence=evidence) if concern.answered else evidence


def _is_old(context: ReportContext, item: KeyConcern) -> bool:
    selection = context.selection.apply_filters(start=context.period.end - MAX_AGE)
    recent_rows = get_concern_rows(context.results, selection, item.concern.id, "own")
    return len(set(recent_rows).intersection(item.rows)) <= MAX_RECENT_SHARE * len(item.rows)


def _build_follow_up_advice(items: list[KeyConcern]) -> list[Text]:
    if not items:
        return []
    subjects = [_format_evidence(item.concern) for item in items]
    departments = format_list(dict.fromkeys(item.concern.department for item in items))
    text = t("actions.follow_up", subjects=format_list(subjects), departments=departments)
    return [Text(text[0].upper() + text[1:], "item", "follow_up", rows=[row for item in items for row in item.rows])]


def build_concern_advice(context: ReportContext) -> list[Text]:
    """Build one recommendation per key concern that is unanswered or still rising."""
    event_type = get_event_type(context.results)
    is_overseas = event_type != "brand" and is_overseas_event(context.results)
    paragraphs: dict[str, Text] = {}
    old_items = []
    for rank, item in enumerate(load_key_concerns(context.results, context.selection), 1):
        concern = item.concern
        is_open = not concern.answered or concern.trend == "rising"
        is_specific = concern.aspect is not None or (rank <= MAX_UNTAGGED_RANK and is_request(concern.subject))
        choice = _choose_action(concern, event_type, is_overseas)
        if not (is_open and is_specific and choice and concern.own_count >= MIN_POST_COUNT):
            continue
        lifetime = "relief" if item.is_need else concern.lifetime
        if lifetime and event_type == "disaster" and not is_overseas and _is_old(context, item):
            old_items += [item] if lifetime == "relief" else []
            continue
        addressee, action = choice
        text = t("actions.advice", addressee=addressee, evidence=_format_evidence(concern), action=action)
        paragraphs.setdefault(
            action, Text(text[0].upper() + text[1:], "item", f"concern.{concern.key}", rows=item.rows)
        )
    return [*list(paragraphs.values())[:MAX_ADVICE_COUNT], *_build_follow_up_advice(old_items[:MAX_FOLLOW_UP_COUNT])]
