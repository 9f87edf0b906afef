"""Formatting of numbers, times and lists for the current language."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, datetime, timedelta, timezone

from .i18n import get_language, t

CHINA_TIMEZONE = timezone(timedelta(hours=8))
MISSING_VALUE_TEXT = "—"
_MONTH_ABBREVIATIONS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")

_is_year_required: ContextVar[bool] = ContextVar("is_year_required", default=False)


def format_number(value: float | None, digits: int = 0) -> str:
    """Format `value` with thousands separators and `digits` decimals; a dash if it is None or not finite."""
    return MISSING_VALUE_TEXT if value is None or not math.isfinite(value) else f"{value:,.{digits}f}"


def format_percent(share: float | None, digits: int = 1) -> str:
    """Format the fraction `share` as a percentage with `digits` decimals; a dash if it is None or not finite."""
    return MISSING_VALUE_TEXT if share is None or not math.isfinite(share) else f"{share:.{digits}%}"


def format_byte_size(byte_count: float) -> str:
    """Format `byte_count` in MB or GB (powers of 1024)."""
    return f"{byte_count / 2**30:.2f} GB" if byte_count >= 2**30 else f"{byte_count / 2**20:.1f} MB"


def get_current_time() -> datetime:
    """Return the current time in UTC+8."""
    return datetime.now(CHINA_TIMEZONE)


@contextmanager
def require_year(is_required: bool) -> Iterator[None]:
    """If `is_required`, make `format_date` include the year for the duration of a `with` block."""
    token = _is_year_required.set(is_required)
    try:
        yield
    finally:
        _is_year_required.reset(token)


def format_date(value: date, include_year: bool = False) -> str:
    """Format `value` as 7月20日 or 20 Jul. A timezone-aware datetime is converted to UTC+8 first."""
    if isinstance(value, datetime) and value.tzinfo:
        value = value.astimezone(CHINA_TIMEZONE)
    include_year = include_year or _is_year_required.get()
    if get_language() == "zh":
        return f"{f'{value.year}年' if include_year else ''}{value.month}月{value.day}日"
    return f"{value.day} {_MONTH_ABBREVIATIONS[value.month - 1]}{f' {value.year}' if include_year else ''}"


def format_datetime(value: datetime, include_year: bool = False) -> str:
    """Format `value` as 7月20日16:05 or 20 Jul 16:05, in UTC+8 if it is timezone-aware."""
    value = value.astimezone(CHINA_TIMEZONE) if value.tzinfo else value
    return f"{format_date(value, include_year)}{'' if get_language() == 'zh' else ' '}{value:%H:%M}"


def format_duration(duration: timedelta) -> str:
    """Format `duration` in whole hours, or in whole days from three days."""
    hours = duration // timedelta(hours=1)
    return t("voices.hours", n=hours) if hours < 72 else t("voices.days", n=hours // 24)


def format_list(items: Iterable[str]) -> str:
    """Join `items` with the current language's list separator."""
    return ("、" if get_language() == "zh" else ", ").join(items)


def join_sentences(*sentences: str) -> str:
    """Join the non-empty `sentences` with the current language's sentence separator."""
    return ("" if get_language() == "zh" else " ").join(filter(None, sentences))
