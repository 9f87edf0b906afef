from datetime import datetime, timedelta

import polars as pl
import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.schema import TIME_DTYPE
from pipeline.features.keywords.algorithms.hashtags import build_hashtag_tables, extract_hashtags
from pipeline.features.keywords.algorithms.signatures import extract_signatures, remove_signature_words


@pytest.mark.parametrize(("words", "expected"), [(["小花", "停电"], ["停电"]), ([], [])])
def test_a_word_that_only_signs_copied_headlines_does_not_rise(words, expected):
    texts = [f"小花88【第{index}批物资送达】" for index in range(5)] + ["停电#暴雨#", *["我家停电了"] * 5]
    signatures = extract_signatures(pl.DataFrame({"text": texts}))["signature"]
    vocabulary = pl.DataFrame({"word": ["小花", "停电"], "posts": [5, 6]})
    table = pl.DataFrame({"word": words}, {"word": pl.String})
    assert remove_signature_words(table, signatures, vocabulary)["word"].to_list() == expected


def test_stuffed_and_copied_hashtags_do_not_rise():
    texts = ["#暴雨#"] * 100 + ["#暴雨##地铁停运#"] * 20 + ["#暴雨##新剧开播##彩票##星座#"] * 20 + ["#早报#"] * 20
    start = datetime(2025, 7, 1, 12, tzinfo=CHINA_TIMEZONE)
    posts = pl.DataFrame(
        {"text": texts, "time": pl.Series([start] * 100 + [start + timedelta(1)] * 60, dtype=TIME_DTYPE)}
    )
    hashtags = extract_hashtags(posts).with_row_index("row").explode("term")
    posts = posts.with_row_index("row").with_columns(
        copy_group=pl.col("row").clip(0, 140), counted=True, stage=1, polarity=pl.lit("neutral")
    )
    assert build_hashtag_tables(hashtags, posts, 24)["hashtag_bursts"]["word"].to_list() == ["#地铁停运#"]
