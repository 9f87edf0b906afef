"""Bounded samples of posts."""

import polars as pl

from pipeline.posts.sampling import sample_rows


def build_posts(post_count):
    return pl.LazyFrame({"id": list(map(str, range(post_count)))}).with_row_index("row")


def test_an_append_keeps_most_of_the_sample():
    rows, later_rows = sample_rows(build_posts(2_000), 100), sample_rows(build_posts(2_100), 100)
    assert (len(rows), rows.is_sorted()) == (100, True)
    assert len(set(rows) & set(later_rows)) >= 85


def test_fewer_posts_than_sample_size_are_all_sampled():
    assert sample_rows(build_posts(3), 100).to_list() == [0, 1, 2]
