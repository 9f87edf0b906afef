"""The bundled Chinese fonts, which make output independent of system fonts."""

import re
from functools import cache

from matplotlib.ft2font import FT2Font
from pylopdf_fonts_zh_cn import sans_path

from .document_text import sanitize_text

SANS_FONT_PATH = sans_path()

#: The conventional substitute for a Chinese character that cannot be printed.
_MISSING_LETTER = "□"
_SYMBOLS_BETWEEN_WORDS = re.compile(r"(?<=\w)\0+(?=\w)")


@cache
def _load_supported_characters() -> frozenset[str]:
    return frozenset(map(chr, FT2Font(str(SANS_FONT_PATH)).get_charmap()))


def remove_unsupported_symbols(text: str) -> str:
    """Remove the symbols that the font lacks, mostly emoji, leaving a space between two words. Retain all letters."""
    supported_characters = _load_supported_characters()
    masked_text = "".join(char if char.isalpha() or char in supported_characters else "\0" for char in text)
    return _SYMBOLS_BETWEEN_WORDS.sub(" ", masked_text).replace("\0", "")


def replace_missing_glyphs(text: str) -> str:
    """Remove unsupported symbols and replace unsupported letters, for images and PDF, which use no system font."""
    supported_characters = _load_supported_characters()
    return "".join(
        char if char in supported_characters else _MISSING_LETTER
        for char in remove_unsupported_symbols(sanitize_text(text))
    )
