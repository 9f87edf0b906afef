import numpy as np
import polars as pl

from pipeline.features.keywords.algorithms.informative_words import select_informative_word_ids
from pipeline.text.corpus import Corpus


def test_fragments_generic_words_and_rare_abbreviations_are_removed():
    post_counts = {
        "地震": 1000,
        "su7": 300,
        "已致": 200,
        "超过": 90,
        "统计": 80,
        "被困": 70,
        "块钱": 60,
        "让出": 9,
        "lv": 8,
    }
    vocabulary = pl.DataFrame({"word": post_counts.keys(), "posts": post_counts.values()})
    word_ids = select_informative_word_ids(Corpus(pl.DataFrame(), vocabulary), np.arange(len(vocabulary)))
    assert vocabulary["word"].gather(word_ids).to_list() == ["地震", "su7", "被困"]
