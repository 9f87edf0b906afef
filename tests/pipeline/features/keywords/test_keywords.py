from datetime import datetime
from math import log

import numpy as np
import polars as pl
import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.features.keywords.algorithms.bursts import detect_bursts
from pipeline.features.keywords.algorithms.ranking import compute_text_rank, compute_tf_idf
from pipeline.features.keywords.algorithms.word_counts import WordCounts
from pipeline.features.keywords.algorithms.word_tables import build_word_tables
from pipeline.rendering.network_layout import compute_node_positions, select_strongest_links
from pipeline.text.corpus import Corpus


def build_corpus(posts):
    word_count = 1 + max(word for post in posts for word in post)
    vocabulary = pl.DataFrame({"word": [f"w{n}" for n in range(word_count)], "posts": 1, "search_word": False})
    return Corpus(pl.DataFrame({"words": posts}, schema={"words": pl.List(pl.UInt32)}), vocabulary)


SMALL_CORPUS = build_corpus([[0, 0, 1], [0, 2], [1, 2, 0], [3]])


def test_tf_idf_matches_a_worked_example():
    idf_by_word = {"w0": log(4 / 3), "w1": log(4 / 2), "w2": log(4 / 2), "w3": log(4)}
    scores = compute_tf_idf(SMALL_CORPUS.select_posts(np.arange(2)), idf_by_word)
    assert scores == pytest.approx([3 / 5 * log(4 / 3), 1 / 5 * log(4 / 2), 1 / 5 * log(4 / 2), 0])


def test_ranking_does_not_initialize_the_jieba_dictionary(monkeypatch):
    monkeypatch.setattr("jieba.Tokenizer.check_initialized", lambda self: pytest.fail("jieba segmented text"))
    assert compute_tf_idf(SMALL_CORPUS, dict.fromkeys(SMALL_CORPUS.words, 1.0)).argmax() == 0
    assert compute_text_rank(SMALL_CORPUS, np.arange(4)).argmax() == 0


def test_text_rank_links_only_candidates_within_one_window():
    corpus = build_corpus([[0, 4, 4, 4, 1], [2, 4, 4, 4, 4, 3], []])
    assert compute_text_rank(corpus, np.arange(4)) == pytest.approx([1, 1, 0, 0, 0], abs=0.01)
    assert not compute_text_rank(corpus, np.arange(0)).any()


def test_cooccurrence_matches_a_worked_example():
    expected = [[3, 2, 2, 0], [2, 2, 1, 0], [2, 1, 2, 0], [0, 0, 0, 1]]
    counts = WordCounts.concat(
        [WordCounts.from_posts(SMALL_CORPUS, rows, np.arange(4)) for rows in np.arange(4).reshape(2, 2)]
    )
    assert counts.count_cooccurrences(np.arange(4)).tolist() == expected
    assert counts.occurrences.tolist() == [4, 2, 2, 1]
    assert counts.count_posts_by_group(np.array([0, 0, 1, 0]), 2).toarray().tolist() == [[2, 1, 1, 1], [1, 1, 1, 0]]


def test_text_rank_matches_star_graph_solution():
    # hub = 0.15 + 0.85 * 3 * leaf and leaf = 0.15 + 0.85 * hub / 3, so leaf / hub = 0.1925 / 0.5325.
    # jieba stops after ten iterations and subtracts a tenth of the minimum rank before normalising.
    ranks = compute_text_rank(build_corpus([[0, 1], [2, 0], [0, 3], [4]]), np.arange(5))
    assert ranks == pytest.approx([1, *[0.9 * 0.1925 / (0.5325 - 0.01925)] * 3, 0], abs=0.01)


def test_a_burst_is_a_rise_in_share_and_not_in_volume():
    term_counts = pl.DataFrame(
        [(1, "steady", 20), (2, "steady", 200), (1, "rising", 1), (2, "rising", 300), (2, "chance", 6)],
        schema=["period", "term", "posts"],
        orient="row",
    )
    detected_bursts = detect_bursts(term_counts, pl.DataFrame({"period": [1, 2], "total": [100, 1000]}))
    assert detected_bursts.select("period", "term", "share", "earlier_share").rows() == [(2, "rising", 0.3, 0.01)]


def test_layout_clusters_cooccurring_words():
    pair_counts = np.kron(np.eye(2, dtype=int), np.full((4, 4), 5)) + 5 * np.eye(8, dtype=int)
    points = compute_node_positions(select_strongest_links(pair_counts))
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert distances[:4, :4].mean() < distances[:4, 4:].mean() / 2


@pytest.mark.parametrize("word_count", [1, 2, 5])
def test_layout_is_finite_without_cooccurrences(word_count):
    assert np.isfinite(compute_node_positions(select_strongest_links(np.eye(word_count, dtype=int)))).all()


def test_word_repeated_in_one_post_or_its_copies_is_no_keyword():
    corpus = build_corpus([[3] * 40 + [0], [4, 4, 1], [4, 4, 1], *[[0, 1, 2], [0, 1], [1, 2], [0, 2]] * 2])
    times = [datetime(2022, 6, 1 + row // 2, tzinfo=CHINA_TIMEZONE) for row in range(len(corpus))]
    posts = pl.DataFrame({"time": times, "copy_group": [0, 1, 1, *range(3, len(corpus))]}).with_columns(
        counted=True, polarity=pl.lit("neutral"), stage=1, topic=1
    )
    assert set(build_word_tables(corpus, posts, 24)["keywords"]["word"]) == {"w0", "w1", "w2"}
