"""Sanitising, truncating and measuring text for documents."""

import re
import unicodedata

_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_CJK_DIGIT_SPACE = re.compile(r"(?<=[\u3000-\u9fff\uff00-\uffef]) (?=\d)|(?<=[\d%]) (?=[\u3000-\u9fff\uff00-\uffef])")
_NESTED_QUOTATION = re.compile("“((?:[^“”]|“[^“”]*”)*+)”")
_SINGLE_MARKS = str.maketrans("“”", "‘’")


def sanitize_text(text: str) -> str:
    """Return `text` as one line without control characters (invalid in XML) or bidirectional marks."""
    return _UNPRINTABLE.sub("", re.sub(r"[\t\n\r\u2028\u2029]+", " ", text))


def normalize_spacing(text: str) -> str:
    """Sanitise generated `text` and remove spaces between Chinese characters and numbers.

    Pages need those spaces; Word and Typst insert a thin space themselves.
    """
    return _CJK_DIGIT_SPACE.sub("", sanitize_text(text))


def nest_quotation_marks(text: str) -> str:
    """Replace the double quotation marks inside another pair with single ones."""
    return _NESTED_QUOTATION.sub(lambda match: f"“{match[1].translate(_SINGLE_MARKS)}”", text)


def truncate_text(text: str, max_length: int) -> str:
    """Truncate `text` to `max_length` characters, appending an ellipsis if it was longer."""
    return text if len(text) <= max_length else text[:max_length] + "……"


def measure_width_ems(text: str) -> float:
    """Estimate the rendered width of `text` in ems (one em per Chinese character)."""
    return sum(1 if unicodedata.east_asian_width(char) in "WFA" or char in "%@" else 0.5 for char in text)
