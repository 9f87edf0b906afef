"""Removes the escape sequences and replacement characters that export tools leave in a text."""

import html
import re

import polars as pl

from .conditional_rewrite import replace_pattern, transform_matching, vectorize_transform

#: Some scrapers delete every `&`, which leaves `#xe627;`.
_ENTITY = r"&(?:amp;)*(?:#\d{1,7}|#x[0-9a-fA-F]{1,6}|[a-z]{2,6});|#x[0-9a-fA-F]{2,6};"
#: OOXML escapes control characters and surrogates as `_xHHHH_`.
_OOXML_ESCAPE = r"_x(?:00[01][0-9A-Fa-f]|[Dd][89A-Fa-f][0-9A-Fa-f]{2}|[Ff]{3}[EeFf])_"
#: A backslash escape that is followed by a letter may be a Windows path.
_BACKSLASH_ESCAPE = r"(?:\\[rnt]|\\u200[bB]|\\xa0|\\u3000|\\ue[0-9a-f]{3})+([^A-Za-z]|$)"
_CLAUSE_DELIMITER = re.compile(r"[\s，。！；,!#?]")
_MAX_CLAUSE_LENGTH = 30
_QUESTION_CUE = re.compile(r"[吗呢么嘛啊呀吧？]$|什么|怎么|[啥哪谁咋何]|多[少久]|几[时点个]|难道|真的假的|(.)[不没]\1")


def decode_escapes(texts: pl.Series) -> pl.Series:
    """Decode HTML entities and escaped slashes, and replace escaped control characters with a space."""
    texts = replace_pattern(texts, _OOXML_ESCAPE, " ", prefilter="_x")
    texts = transform_matching(
        texts, r"\\", lambda matching_texts: matching_texts.str.replace_all(_BACKSLASH_ESCAPE, " $1")
    )
    texts = replace_pattern(texts, r"\\/", "/")
    return transform_matching(texts, _ENTITY, vectorize_transform(lambda text: re.sub(_ENTITY, _decode_entity, text)))


def remove_lost_emoji(texts: pl.Series) -> pl.Series:
    """Remove the `??` that GBK encoding substitutes for an emoji, unless the clause is a question."""
    return transform_matching(texts, r"\?\?", vectorize_transform(_remove_question_mark_pairs))


def _decode_entity(match: re.Match[str]) -> str:
    return html.unescape("&" + re.sub(r"^&(?:amp;(?=.))*", "", match[0]))


def _remove_question_mark_pairs(text: str) -> str:
    def replace_marks(match: re.Match[str]) -> str:
        clause = _CLAUSE_DELIMITER.split(text[max(0, match.start() - _MAX_CLAUSE_LENGTH) : match.start()])[-1]
        return match[0] if len(match[0]) % 2 or _QUESTION_CUE.search(clause) else ""

    # A text that still holds an emoji was never saved as GBK.
    if re.search("[\U00010000-\U0010ffff]", text) or not re.search("[一-鿿]", text):
        return text
    # An odd run of three or more shows that the author types ASCII question marks for emphasis.
    if any(len(marks) % 2 for marks in re.findall(r"\?{3,}", text)):
        return text
    return re.sub(r"\?+", replace_marks, text)
