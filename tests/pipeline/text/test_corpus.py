import numpy as np
import polars as pl
import pytest

from pipeline.text.corpus import Corpus, build_list_series

POST_COUNT = 450_000


@pytest.fixture(scope="module")
def corpus():
    words = build_list_series(np.arange(POST_COUNT) % 7, np.arange(POST_COUNT + 1))
    return Corpus(words.to_frame(), pl.DataFrame({"word": list("abcdefg")}))


@pytest.mark.parametrize("rows", [[], [0, 199_999, 200_000, 449_999], [449_999, 3, 449_999, 1]])
@pytest.mark.parametrize("container", [pl.Series, np.array])
def test_select_posts_keeps_the_order_of_rows_across_batches(corpus, rows, container):
    selected = corpus.select_posts(container(np.array(rows, np.uint32)))
    assert selected.table["words"].to_list() == [[row % 7] for row in rows]


def test_occurrences_are_summed_over_batches(corpus):
    assert corpus.count_word_occurrences().tolist() == np.bincount(np.arange(POST_COUNT) % 7).tolist()
