"""Removal of the content words that name no subject when they are listed without their sentence."""

from functools import cache

import polars as pl

from ....core.paths import ASSETS_DIRECTORY
from ....text.corpus import Corpus, Ids

#: A word without a Chinese character is usually a nickname or an abbreviation, unless its post count is at least this
#: fraction of the most frequent word's.
MIN_NON_CHINESE_RATIO = 0.05
#: An adverb or a preposition joined to the next character, or a verb with a complement or an aspect marker.
_FRAGMENT_PATTERN = r"^(?:[已很也又仍该此每某让把][\p{Han}]|[\p{Han}][了着过到出起])$"


@cache
def _load_generic_words() -> list[str]:
    lines = (ASSETS_DIRECTORY / "keywords" / "generic_words.txt").read_text(encoding="utf-8").splitlines()
    return [word for line in lines if not line.startswith("#") for word in line.split()]


def select_informative_word_ids(corpus: Corpus, word_ids: Ids) -> Ids:
    """Return `word_ids` without generic words, segmentation fragments and rare non-Chinese words."""
    word = pl.col("word")
    is_rare = pl.col("posts") < MIN_NON_CHINESE_RATIO * pl.lit(corpus.vocabulary["posts"].max())
    is_uninformative = (
        word.is_in(_load_generic_words())
        | word.str.contains(_FRAGMENT_PATTERN)
        | (is_rare & ~word.str.contains(r"\p{Han}"))
    )
    return word_ids[corpus.vocabulary[word_ids].select(~is_uninformative).to_series().to_numpy()]
