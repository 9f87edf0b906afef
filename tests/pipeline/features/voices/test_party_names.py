"""Party names in posts that copy one headline."""

import polars as pl
import pytest

from pipeline.features.voices.algorithms.parties import find_brand_name, find_party_names


@pytest.mark.parametrize("name", ["王强", "李建国"])
@pytest.mark.parametrize("verb", ["回应", "发声", "致歉"])
def test_a_name_does_not_include_the_start_of_the_next_word(name, verb):
    texts = [f"#云驰创始人{name}{verb}事故# 云驰客服第{index}次道歉" for index in range(20)]
    assert find_party_names(pl.Series(texts))["brand"] == ["云驰", name]


@pytest.mark.parametrize(
    ("text", "count", "expected"),
    [("这是真老板吗", 30, None), ("家电客服会上门", 8, None), ("苹果客服会上门", 30, "苹果")],
)
def test_a_fragment_or_an_incidental_word_is_no_brand(text, count, expected):
    texts = [f"{text}{index}" for index in range(count)] + [f"退款等了{index}天" for index in range(300)]
    assert find_brand_name(pl.Series(texts)) == expected
