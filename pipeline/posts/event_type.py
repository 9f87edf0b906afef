"""The event type, which selects concern categories, advice and report sections."""

from dataclasses import dataclass

from ..core.settings import SettingsGroup
from ..storage.results import Results
from .schema import EVENT_TYPE_STEP, EventType


@dataclass(frozen=True)
class EventTypeSettings(SettingsGroup):
    """The analyst's `event_type`; None selects the detected one."""

    section = "event_type"

    event_type: EventType | None = None


def get_event_type(results: Results) -> EventType:
    """Return the event type of the published run; `general` if `EVENT_TYPE_STEP` has no result."""
    result = results.get(EVENT_TYPE_STEP)
    return result.metadata["event_type"] if result else "general"


def is_harmful_event(results: Results) -> bool:
    """Return whether the event is a disaster or its posts report casualties."""
    result = results.get(EVENT_TYPE_STEP)
    return result is not None and (result.metadata["event_type"] == "disaster" or result.metadata["has_casualties"])
