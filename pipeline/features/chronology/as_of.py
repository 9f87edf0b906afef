"""The "as of" time that a report of a toll states."""

import re
from datetime import datetime, timedelta

from ...core.formatting import format_date, format_datetime
from ...core.i18n import get_language
from .schema import Toll

_AS_OF = re.compile(
    r"截[至止]到?((?:(\d+)月)?(?:(\d+)日)(?:凌晨|早上|上午|中午|(下午|晚上?))?(?:(\d+)(?:[时点](?:(\d+)分)?|[:：](\d\d)))?)"
)
_MAX_AGE_DAYS = 60


def find_last_as_of(text: str) -> str:
    """Return the last "as of" time in `text`, as written; empty if there is none."""
    matches = list(_AS_OF.finditer(text))
    return matches[-1][1] if matches else ""


def _parse_as_of(toll: Toll) -> tuple[datetime, timedelta | None] | None:
    """Return the start of the stated day and the stated time of day; None unless the day is within `_MAX_AGE_DAYS`."""
    if not (match := _AS_OF.match(f"截至{toll.as_of}")):
        return None
    _, month, day, afternoon, hour, *minutes = match.groups()
    hours = int(hour or 0) + (12 if afternoon and int(hour or 0) < 12 else 0)
    time_of_day = timedelta(hours=hours, minutes=int(minutes[0] or minutes[1] or 0))
    for day_count in range(_MAX_AGE_DAYS):
        date = toll.time - timedelta(days=day_count)
        if date.day == int(day) and date.month == int(month or date.month):
            return date.replace(hour=0, minute=0, second=0), time_of_day if hour else None
    return None


def get_report_time(toll: Toll) -> datetime:
    """Return the "as of" time of `toll`, or the time of its post if that is earlier or none is stated."""
    if not (parsed := _parse_as_of(toll)):
        return toll.time
    date, time_of_day = parsed
    return min(toll.time, date + (timedelta(hours=23) if time_of_day is None else time_of_day))


def format_as_of(toll: Toll) -> str:
    """Return the "as of" time of `toll` with its month, in the current language; empty if it states none."""
    if not (parsed := _parse_as_of(toll)):
        return toll.as_of
    date, time_of_day = parsed
    if get_language() == "zh":
        return format_date(date) + toll.as_of.partition("日")[2]
    return format_date(date) if time_of_day is None else format_datetime(date + time_of_day)
