"""The terms that distinguish an event from general text. They outline an event that no post recounts."""

import math
from collections.abc import Sequence

import polars as pl

from ....text.corpus import Corpus
from ....text.quotability import has_profanity
from ....text.segmenting import get_tokenizer
from ....text.sentence_vectors import load_word_frequencies

MAX_TERM_COUNT = 8
#: A term needs this many distinct texts, and a list of terms this many entries.
_MIN_TEXT_COUNT, _MIN_TERM_COUNT = 4, 3
#: The relative frequency in general text that is assumed for a word without one.
_UNKNOWN_WORD_FREQUENCY = 2e-6
#: A term's relative frequency must be this many times that in general text.
_MIN_FREQUENCY_RATIO = 20
#: Prefixes of the part-of-speech tags of nouns, verbs, abbreviations and unknown words.
_CONTENT_TAGS = ("n", "v", "j", "x")


def count_word_posts(corpus: Corpus, rows: pl.Series) -> pl.DataFrame:
    """Return each word `id` of the posts at `rows`, with the `count` of those posts that contain it."""
    return corpus.select_posts(rows).table["words"].list.unique().explode().drop_nulls().alias("id").value_counts()


def list_distinctive_terms(posts: pl.DataFrame, corpus: Corpus, names: Sequence[str]) -> list[str]:
    """Return the terms of `posts` (`row`, `own_text`) that are most overrepresented, other than parts of `names`."""
    counts = count_word_posts(corpus, posts.unique("own_text", keep="first")["row"].sort())
    total, frequencies = counts["count"].sum(), load_word_frequencies()
    counts = counts.filter(pl.col("count") >= _MIN_TEXT_COUNT)
    scores = {}
    for word, count in zip(corpus.vocabulary["word"].gather(counts["id"]), counts["count"], strict=True):
        frequency_ratio = count / total / frequencies.get(word, _UNKNOWN_WORD_FREQUENCY)
        scores[word] = math.sqrt(count) * math.log(frequency_ratio / _MIN_FREQUENCY_RATIO)
    terms: list[str] = []
    for word in sorted(scores, key=lambda word: (-scores[word], word)):
        if scores[word] <= 0 or len(terms) == MAX_TERM_COUNT:
            break
        is_stated = any(word in term or term in word for term in (*filter(None, names), *terms))
        has_content = not word.isascii() and get_tokenizer().tag(word)[-1][1].startswith(_CONTENT_TAGS)
        if has_content and not (is_stated or has_profanity(word)):
            terms.append(word)
    return terms if len(terms) >= _MIN_TERM_COUNT else []
