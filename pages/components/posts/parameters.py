"""Conversion between the fields of a `Selection` and URL query parameters."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any

from pipeline.core import admin_units
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.label_values import ACCOUNT_TYPES, EMOTIONS, POLARITIES, POST_KINDS, TEXT_ORIGINS

MAX_TEXT_LENGTH = 100
_ONE_DAY = timedelta(days=1)


def _parse_choice(options: tuple[str, ...]) -> Callable[[str], str | None]:
    return lambda text: text if text in options else None


def _parse_choices(options: tuple[str, ...]) -> Callable[[str], tuple[str, ...] | None]:
    return lambda text: tuple(option for option in options if option in text.split(",")) or None


def _parse_number(text: str) -> int | None:
    return int(text) if text.isdecimal() and len(text) < 5 else None


def _parse_text(text: str) -> str | None:
    return text[:MAX_TEXT_LENGTH].strip() or None


#: Per parameter: the `Selection` field, and a parser that returns None for an invalid value.
_FIELD_BY_PARAMETER: dict[str, tuple[str, Callable[[str], Any]]] = {
    "stage": ("stage", _parse_number),
    "place": ("place", lambda text: text if admin_units.find_unit(text) else None),
    "place_name": ("place_name", _parse_text),
    "topic": ("topic", _parse_number),
    "kind": ("kinds", _parse_choices(POST_KINDS)),
    "polarity": ("polarities", _parse_choices(POLARITIES)),
    "emotion": ("emotion", _parse_choice(EMOTIONS)),
    "account": ("account_type", _parse_choice(ACCOUNT_TYPES)),
    "origin": ("text_origin", _parse_choice(TEXT_ORIGINS)),
    "institution": ("institution", _parse_text),
    "words": ("words", _parse_text),
}
#: `dates` is one day or an inclusive range of days; `period` is a range of times with an exclusive end.
FILTER_PARAMETERS = ("dates", "period", *_FIELD_BY_PARAMETER)
FILTER_FIELDS = frozenset({"start", "end", *(field for field, _ in _FIELD_BY_PARAMETER.values())})


def parse_dates(text: str) -> list[date]:
    """Return the one or two ascending dates in the parameter `dates`; empty if `text` is invalid."""
    with suppress(ValueError):
        return sorted(min(date.fromisoformat(part), date.max - _ONE_DAY) for part in text.split(",")[:2])
    return []


def _parse_time_range(parameters: Mapping[str, str]) -> dict[str, datetime]:
    with suppress(ValueError):
        start, end = sorted(
            datetime.fromisoformat(part).replace(tzinfo=CHINA_TIMEZONE)
            for part in parameters.get("period", "").split(",")
        )
        return {"start": start, "end": end}
    days = [datetime.combine(day, time(), CHINA_TIMEZONE) for day in parse_dates(parameters.get("dates", ""))]
    return {"start": days[0], "end": days[-1] + _ONE_DAY} if days else {}


def decode_conditions(parameters: Mapping[str, str]) -> dict[str, Any]:
    """Return the `Selection` fields that `parameters` set. Unknown parameters and invalid values are ignored."""
    conditions = {field: parse(parameters.get(name, "")) for name, (field, parse) in _FIELD_BY_PARAMETER.items()}
    return _parse_time_range(parameters) | {field: value for field, value in conditions.items() if value is not None}


def encode_conditions(conditions: Mapping[str, Any]) -> dict[str, str]:
    """Return the query parameters of the `Selection` fields in `conditions`, omitting the empty ones."""
    parameters = {}
    if conditions.get("start") and conditions.get("end"):
        start, end = (conditions[edge].astimezone(CHINA_TIMEZONE).replace(tzinfo=None) for edge in ("start", "end"))
        if start < end and start.time() == end.time() == time():
            parameters["dates"] = f"{start.date()},{end.date() - _ONE_DAY}"
        else:
            parameters["period"] = f"{start.isoformat()},{max(start, end).isoformat()}"
    for name, (field, _) in _FIELD_BY_PARAMETER.items():
        if (value := conditions.get(field)) not in (None, "", ()):
            parameters[name] = ",".join(value) if isinstance(value, tuple) else str(value)
    return parameters
