"""Parsing of word lists entered by analysts."""

import re

from ..core.errors import UserError

MAX_WORD_COUNT, MAX_WORD_LENGTH = 20_000, 30
#: The frequency and part of speech that follow a word in a dictionary file of jieba's.
_JIEBA_FIELDS = re.compile(r"(?m)^(\S+)[ \t]+\d+(?:[ \t]+[a-z]{1,4})?[ \t\r]*$")


def parse_words(text: str) -> tuple[str, ...]:
    """Return the distinct words of `text` in order, split on white space, commas and semicolons.

    Raise `UserError` if `MAX_WORD_COUNT` or `MAX_WORD_LENGTH` is exceeded.
    """
    words = tuple(dict.fromkeys(re.findall(r"[^\s,，、;；]+", _JIEBA_FIELDS.sub(r"\1", text))))
    if len(words) > MAX_WORD_COUNT:
        raise UserError("topics.lists.too_many", n=len(words), limit=MAX_WORD_COUNT)
    if overlong_word := next((word for word in words if len(word) > MAX_WORD_LENGTH), None):
        raise UserError("topics.lists.too_long", word=overlong_word[:MAX_WORD_LENGTH], limit=MAX_WORD_LENGTH)
    return words
