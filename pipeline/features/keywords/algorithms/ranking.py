"""Keyword ranking by jieba's TF-IDF and TextRank extractors, and co-occurrence counts.

The extractors receive segmented words, so jieba neither segments text nor builds its prefix dictionary.
"""

import os
from copy import copy
from functools import cache
from types import ModuleType, SimpleNamespace
from typing import cast

import numpy as np

from ....text.corpus import Corpus, Ids, Scores, flatten_lists

_IDENTITY_TOKENIZER = SimpleNamespace(cut=iter)


@cache
def import_extractors() -> ModuleType:
    """Import `jieba.analyse` without the part-of-speech table, whose parsing takes two thirds of the import time."""
    import jieba

    dictionary, jieba.dt.dictionary = jieba.dt.dictionary, os.devnull
    try:
        import jieba.analyse
    finally:
        jieba.dt.dictionary = dictionary
    return cast(ModuleType, jieba.analyse)


def compute_tf_idf(corpus: Corpus, idf_by_word: dict[str, float]) -> Scores:
    """Return, by word id, each word's share of the tokens of `corpus` times its value in `idf_by_word`."""
    # The constructor would parse jieba's own IDF file again.
    extractor = copy(import_extractors().default_tfidf)
    extractor.tokenizer, extractor.idf_freq, extractor.stop_words = _IDENTITY_TOKENIZER, idf_by_word, ()
    tokens = np.array(corpus.words, object)[flatten_lists(corpus.table["words"])[0]]
    weights = dict(extractor.extract_tags(tokens, topK=None, withWeight=True))
    return np.array([weights.get(word, 0.0) for word in corpus.words])


def compute_text_rank(corpus: Corpus, candidate_ids: Ids) -> Scores:
    """Return, by word id, the TextRank (Mihalcea and Tarau, 2004) of `candidate_ids` with a window of five words.

    The highest score is 1. Other words, and candidates without a neighbouring candidate, score 0.
    """
    extractor = import_extractors().TextRank()
    # A None token occupies a window position but is no graph node.
    extractor.tokenizer, extractor.pairfilter = _IDENTITY_TOKENIZER, bool
    token_by_id = np.full(corpus.vocabulary.height, None)
    token_by_id[candidate_ids] = [SimpleNamespace(word=word_id) for word_id in candidate_ids.tolist()]
    word_ids, offsets = flatten_lists(corpus.table["words"])
    # Padding keeps each window within one post.
    tokens = np.insert(token_by_id[word_ids], np.repeat(offsets[1:-1], extractor.span - 1), np.array(None))
    ranks = dict(extractor.textrank(tokens, topK=None, withWeight=True))
    return np.array([ranks.get(word_id, 0.0) for word_id in range(corpus.vocabulary.height)])


def select_top_indices(scores: Scores | Ids, count: int) -> Ids:
    """Return the indices of the `count` highest positive `scores`, in descending order of score."""
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > 0]
