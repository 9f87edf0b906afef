"""Part-of-speech tagging of the clauses that topic names are taken from."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from ....core.admin_units import load_unit_names
from ....text.segmenting import get_tokenizer

#: (word, tag) pairs, with jieba's tags. `x` marks a word that jieba's dictionary lacks.
Tokens = tuple[tuple[str, str], ...]
Tagger = Callable[[str], Tokens]


def build_tagger(dictionary: tuple[str, ...], vocabulary: Sequence[str]) -> Tagger:
    """Return a cached function from a text to its tokens that keeps the unknown words of `vocabulary` whole."""
    tokenizer = get_tokenizer(dictionary)
    unknown_words = sorted(
        {word for word in vocabulary if min(map(len, tokenizer.cut(word, False))) == 1 and not word.isascii()},
        key=lambda word: (-len(word), word),
    )
    pattern = re.compile(f"({'|'.join(map(re.escape, unknown_words)) or '(?!)'})")

    @cache
    def tag_text(text: str) -> Tokens:
        parts = ([(part, "x")] if index % 2 else tokenizer.tag(part) for index, part in enumerate(pattern.split(text)))
        return tuple((word, tag or "x") for tokens in parts for word, tag in tokens)

    return tag_text


def is_place(word: str, tag: str) -> bool:
    """Return whether the token is a place name."""
    return tag == "ns" or word in load_unit_names()


def is_noun(tag: str) -> bool:
    """Return whether `tag` marks a noun, a verb used as one, an abbreviation or an unknown word."""
    return tag.startswith(("n", "vn", "an", "j", "eng", "x"))
