import polars as pl
import pytest

from pipeline.text.phrases import find_phrases


def test_no_candidate_gives_no_phrase():
    assert find_phrases(pl.Series([["暴雨", "地铁"]]), pl.Series(["暴雨地铁"])).is_empty()


@pytest.mark.parametrize(("separator", "expected"), [("", [("鸿星", "尔克")]), ("，", [])])
def test_phrase_must_be_written_contiguously(separator, expected):
    words = [[f"a{index}", "鸿星", "尔克", f"b{index}"] for index in range(8)]
    assert find_phrases(pl.Series(words), pl.Series([separator.join(row) for row in words])).rows() == expected
