"""Analyst-assigned statuses of help requests."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from ...core.settings import SettingsGroup

RequestStatus = Literal["open", "handed_over", "resolved", "dismissed"]


REQUEST_STATUSES: tuple[RequestStatus, ...] = get_args(RequestStatus)


@dataclass(frozen=True)
class RequestStatuses(SettingsGroup):
    """The statuses that analysts set on help requests, by the `hash_text` of the normalised wording.

    A request with no entry is open.
    """

    section = "help_status"

    by_key: dict[str, RequestStatus] = field(default_factory=dict)
