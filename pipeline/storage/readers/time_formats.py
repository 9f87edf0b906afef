"""What one written time says, before anything missing is settled. Nothing here reads the clock or the locale."""

import re
import unicodedata
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ...core.label_values import DateOrder

YEARS = range(1990, 2100)
DAY = 86_400
CHINA_OFFSET = 8 * 3600
#: Three numbers that do not start with a whole year, such as 01/02/2021 or 21-07-20.
UNORDERED = re.compile(r"(?<![0-9:])([0-9]{1,2}) ?([-/.]) ?([0-9]{1,2}) ?\2 ?([0-9]{4}|[0-9]{1,2})(?![0-9:])")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_TRAILER = re.compile(r"(?:转赞人数|来自|@|\n|已编辑|发布于 *[^0-9 今昨前刚]).*", re.DOTALL)
_NOISE = re.compile(
    r"发[布表]于|编辑于|左右|[许约]|\(?(?:星期|周)[一二三四五六日天]\)?|\b(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|\bat\b"
    r"|\((?:中国标准时间|china standard time)\)|北京时间|asia/shanghai|[\u200b'\"\[\]]"
)
_AGO = re.compile(r"([0-9]{1,4}|半) ?个?(秒|分|小时|天|周|sec|min|hour|day|week)[钟a-z]* ?(?:前|ago)")
_AGO_SECONDS = {"秒": 1, "分": 60, "小时": 3600, "天": DAY, "周": 7 * DAY}
_AGO_SECONDS |= dict(zip(("sec", "min", "hour", "day", "week"), _AGO_SECONDS.values(), strict=True))
_DAYS_BACK = {"": 0, "今天": 0, "今日": 0, "today": 0, "昨天": 1, "昨日": 1, "yesterday": 1, "前天": 2}
_CLOCK = re.compile(
    r"(?:(?<=[0-9])t)?(?P<part>凌晨|早上|上午|中午|下午|傍晚|晚上|晚)? ?(?P<hour>[0-9]{1,2}) ?"
    r"(?::(?P<minute>[0-9]{1,2})(?::(?P<second>[0-9]{1,2})(?:[.,][0-9]+)?)?"
    r"|[点时時](?:(?P<half>半)|(?P<minute_zh>[0-9]{1,2})分?(?:(?P<second_zh>[0-9]{1,2})秒)?)?)"
    r" ?(?P<meridiem>[ap]\.?m\.?|[上下]午)? ?(?P<zone>z\b|utc|gmt|cst|)"
    r"(?P<offset> ?[+-][0-9]{1,2}:?(?:[0-9]{2})?(?![0-9]))?"
)
_COMPACT = re.compile(
    r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])(?:[t _-]?([0-9]{2}):?([0-9]{2}):?([0-9]{2})?)?(?=$|z|[ +])"
)
_YMD = re.compile(r"(?:([0-9]{4}|[0-9]{2}(?= ?年)) ?[-/.年 ] ?)?([0-9]{1,2}) ?[-/.月 ] ?([0-9]{1,2}) ?[日号]?")
_MONTH_FIRST = re.compile(r"([a-z]{3})[a-z]*[ ./-]*([0-9]{1,2})(?:st|nd|rd|th)?(?:[ ,/-]+([0-9]{4}))?")
_DAY_FIRST = re.compile(r"([0-9]{1,2})(?:st|nd|rd|th)?[ ./-]*([a-z]{3})[a-z]*\.?(?:[ ,/-]*([0-9]{4}|[0-9]{2}))?")


class Spelling(NamedTuple):
    """Either a date, perhaps without its year, or `days_back` or `seconds_back` from when the page was saved."""

    year: int | None = None
    month: int | None = None
    day: int | None = None
    #: Seconds after midnight in China. A written zone can take it below 0 or past a day.
    clock: int | None = None
    days_back: int | None = None
    seconds_back: int | None = None


UNREADABLE = Spelling()


def parse_time_cell(cell: str, order: DateOrder | None = None) -> Spelling:
    text = unicodedata.normalize("NFKC", cell[:100]).strip().lower()
    text = " ".join(_NOISE.sub(" ", _TRAILER.sub("", text)).split())
    if compact := _COMPACT.match(text):
        clock = f" {compact[4]}:{compact[5]}:{compact[6] or 0}" if compact[4] else ""
        text = f"{compact[1]}-{compact[2]}-{compact[3]}{clock}{text[compact.end() :]}"
    elif re.fullmatch(r"[0-9]{5,19}(?:[.,][0-9]+)?", text):
        return _parse_numeric_time(float(text.replace(",", ".")))
    if text in ("刚刚", "just now"):
        return Spelling(seconds_back=0)
    if ago := _AGO.fullmatch(text):
        seconds = int((0.5 if ago[1] == "半" else int(ago[1])) * _AGO_SECONDS[ago[2]])
        return Spelling(days_back=seconds // DAY) if _AGO_SECONDS[ago[2]] >= DAY else Spelling(seconds_back=seconds)
    seconds_of_day = None
    if found := _CLOCK.search(text):
        if (seconds_of_day := _parse_clock(found)) is None:
            return UNREADABLE
        text = f"{text[: found.start()]} {text[found.end() :]}"
    text = " ".join(text.split()).strip(" ,_-")
    if text in _DAYS_BACK and (text or found):
        return Spelling(clock=seconds_of_day, days_back=_DAYS_BACK[text])
    written = _parse_date(text, order)
    return Spelling(*written, seconds_of_day) if written else UNREADABLE


def _parse_numeric_time(value: float) -> Spelling:
    """A spreadsheet's day number, or Unix time in seconds, milliseconds, microseconds or nanoseconds."""
    if 32_874 <= value < 73_000:
        when = datetime(1899, 12, 30) + timedelta(seconds=round(value * DAY))
        if value.is_integer():
            return Spelling(when.year, when.month, when.day)
    elif seconds := next((value / scale for scale in (1, 1e3, 1e6, 1e9) if 1e9 <= value / scale < 3e9), None):
        when = datetime(1970, 1, 1) + timedelta(seconds=int(seconds) + CHINA_OFFSET)
    else:
        return UNREADABLE
    return Spelling(when.year, when.month, when.day, when.hour * 3600 + when.minute * 60 + when.second)


def _parse_clock(found: re.Match[str]) -> int | None:
    hour = int(found["hour"])
    minute = 30 if found["half"] else int(found["minute"] or found["minute_zh"] or 0)
    second = int(found["second"] or found["second_zh"] or 0)
    part = (found["part"] or found["meridiem"] or "")[:1]
    if part in ("a", "凌", "上") and hour == 12:
        hour = 0
    elif (part in ("p", "下", "傍") and hour < 12) or (part == "晚" and 4 < hour <= 12) or (part == "中" and hour < 3):
        hour += 12
    if hour > 24 or minute > 59 or second > 59:
        return None
    offset = 0 if found["zone"] in ("z", "utc", "gmt") else CHINA_OFFSET
    if found["offset"]:
        digits = re.sub(r"\D", "", found["offset"])
        hours, minutes = (int(digits), 0) if len(digits) <= 2 else divmod(int(digits), 100)
        if hours > 14 or minutes > 59:
            return None
        offset = (hours * 3600 + minutes * 60) * (-1 if "-" in found["offset"] else 1)
    return hour * 3600 + minute * 60 + second + CHINA_OFFSET - offset


def _parse_date(text: str, order: DateOrder | None) -> tuple[int | None, int, int] | None:
    if found := UNORDERED.fullmatch(text):
        if order is None or (order == "ymd" and len(found[4]) == 4):
            return None
        year, month, day = (found[(1, 3, 4)[order.index(part)]] for part in "ymd")
    elif found := _YMD.fullmatch(text):
        year, month, day = found.groups()
    elif (found := _MONTH_FIRST.fullmatch(text)) and found[1] in _MONTHS:
        year, month, day = found[3], str(_MONTHS.index(found[1]) + 1), found[2]
    elif (found := _DAY_FIRST.fullmatch(text)) and found[2] in _MONTHS:
        year, month, day = found[3], str(_MONTHS.index(found[2]) + 1), found[1]
    else:
        return None
    full_year = None if year is None else int(year) + (2000 if len(year) == 2 else 0)
    try:
        checked = date(2000 if full_year is None else full_year, int(month), int(day))
    except ValueError:
        return None
    return (full_year, checked.month, checked.day) if checked.year in YEARS else None
