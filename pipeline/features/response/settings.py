"""Official responses entered by the analyst, and their customary deadlines."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ...core.settings import SettingsGroup

ResponseKind = Literal["first", "press", "answer"]


#: The customary deadlines after a major incident, in hours: first information, a press conference, other answers.
DEADLINE_HOURS: dict[ResponseKind, int] = {"first": 5, "press": 24, "answer": 48}


@dataclass(frozen=True)
class Response:
    """One official statement."""

    time: datetime
    kind: ResponseKind = "answer"
    title: str = ""
    #: The `hash_text` of the chronology headline that it was accepted from, which titles it; otherwise empty.
    headline_digest: str = ""


@dataclass(frozen=True)
class ResponseTimeline(SettingsGroup):
    """The incident time and the official statements of an event."""

    section = "response_timeline"
    #: When the incident happened. Defaults to the onset of the posts.
    incident: datetime | None = None
    responses: tuple[Response, ...] = ()
    #: The hours compared before and after each statement.
    window: int = 24
