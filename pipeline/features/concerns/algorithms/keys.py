"""The keys under which an analyst's edits of a concern are stored, and the words common to all concerns."""

from collections import Counter

import polars as pl

from ....text.sentence_vectors import extract_distinct_words, load_aspects
from .sentences import DEMAND_WORDS, QUESTION_WORDS
from .space import ConcernSpace, find_main_aspect

#: Distinguishes an aspect from a word in a key.
ASPECT_PREFIX = "aspect:"
_MIN_COMMON_WORD_COUNT, _MIN_COMMON_WORD_SHARE, _MAX_COMMON_WORD_SAMPLE_SIZE = 20, 0.1, 1_500


def find_common_words(sentences: pl.Series, dictionary: tuple[str, ...]) -> list[str]:
    """Return the words that occur throughout `sentences`, such as the event's name, other than aspect words."""
    sentences = sentences.head(_MAX_COMMON_WORD_SAMPLE_SIZE)
    min_count = max(_MIN_COMMON_WORD_COUNT, _MIN_COMMON_WORD_SHARE * len(sentences))
    words = extract_distinct_words(sentences, dictionary).filter(pl.len().over("word") > min_count)["word"]
    return sorted(set(words) - set(load_aspects()["words"].explode()))


def assign_keys(concerns: pl.DataFrame, space: ConcernSpace, dictionary: tuple[str, ...]) -> pl.DataFrame:
    """Fill each empty `key` of `concerns`, and add `aliases`: the concern's other subjects.

    A subject is the concern's aspect, an exemplar's aspect, or a frequent word of its typical sentences. It belongs to
    one concern only. An edit stored under any of them applies, so it survives a new title or a merge.
    """
    aspect_keys = ASPECT_PREFIX + load_aspects()["en"]
    keys = [
        key or ("" if aspect is None else aspect_keys[aspect])
        for key, aspect in concerns.select("key", "aspect").rows()
    ]
    keys = [key if key not in (*keys[:index], *concerns["key"][index + 1 :]) else "" for index, key in enumerate(keys)]
    sentences = concerns.select("typical").with_row_index("owner").explode("typical").with_row_index("text")
    typical_words = extract_distinct_words(sentences["typical"], dictionary).join(
        sentences, on="text", maintain_order="left"
    )
    used_subjects, aliases = {*keys, *QUESTION_WORDS, *DEMAND_WORDS}, []
    all_exemplars = concerns["exemplars"].explode().to_list()
    aspect_by_exemplar = dict(
        zip(all_exemplars, map(find_main_aspect, space.encode_titles(all_exemplars)[:, None]), strict=True)
    )
    for index, (title, exemplars, typical) in enumerate(concerns.select("title", "exemplars", "typical").rows()):
        aspects = [aspect_by_exemplar[exemplar] for exemplar in exemplars]
        word_counts = Counter(typical_words.filter(owner=index)["word"])
        words = [word for word, count in word_counts.most_common() if len(word) > 1 and count >= len(typical) / 3]
        subjects = [*(aspect_keys[aspect] for aspect in aspects if aspect is not None), *words]
        subjects = [subject for subject in dict.fromkeys(subjects) if subject not in used_subjects]
        keys[index] = keys[index] or (subjects.pop(0) if subjects else title)
        used_subjects.update([keys[index], *subjects])
        aliases.append(subjects)
    return concerns.with_columns(key=pl.Series(keys), aliases=pl.Series(aliases, dtype=pl.List(pl.String)))
