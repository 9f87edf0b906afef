import re

import numpy as np
import polars as pl
import pytest

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.features.geo.algorithms.locating import locate_posts
from pipeline.text import code_points, name_candidates, name_fields, name_rules
from pipeline.text.masking import mask_contacts
from pipeline.text.name_windows import find_windows


@pytest.fixture(scope="module")
def help_posts():
    lines = (ASSETS_DIRECTORY / "privacy" / "help_posts_varied.txt").read_text(encoding="utf-8").splitlines()
    return pl.Series([re.sub("[{}<>〖〗]", "", line) for line in lines])


def mask_text_by_position(text):
    return name_rules._mask_remainders(name_rules._mask_fields(name_rules._mask_labelled_names(text)))


def test_prefilters_select_every_text_that_a_rule_changes(help_posts):
    lines = help_posts.str.replace_all("[0-9]{11}", "〔电话〕")
    # One name selects a whole text, so its clauses are tested separately as well.
    texts = pl.Series([*lines, *(f"{clause}，求助" for line in lines for clause in re.split("[，。]", line))])
    texts = pl.concat([texts, texts.str.replace_all("[王李张刘陈][一-鿿]", "〔姓名〕")])
    for mask_texts, mask_text in (
        (name_rules.mask_by_form, name_rules._mask_text_by_form),
        (name_rules.mask_by_position, mask_text_by_position),
    ):
        assert mask_texts(texts).to_list() == [mask_text(text) for text in texts] != texts.to_list()
    rejected_texts = texts.filter(~texts.str.contains(name_fields.build_field_prefilter()[-1]))
    assert len(rejected_texts) > len(lines)
    assert not any(map(name_fields.find_field_names, rejected_texts))


def test_masking_is_independent_of_neighbouring_texts_and_batch_size(help_posts, monkeypatch):
    expected_texts = mask_contacts(help_posts)
    monkeypatch.setattr(name_candidates, "_BATCH_START_COUNT", 97)
    assert mask_contacts(help_posts.reverse()).reverse().equals(expected_texts)


def test_a_name_does_not_continue_into_the_next_text():
    texts = pl.Series(["求助，我妈妈王", "秀英被困了，求助"])
    assert mask_contacts(texts).equals(texts)


def test_windows_cover_whole_clauses_around_each_cue():
    filler = "天气很好啊今天真的。" * 10
    texts = pl.Series([f"{filler}求助。{filler}{filler}失联", "🌧\ufdd0求助", f"求助{filler}失联", None, filler, "失联"])
    assert find_windows(texts).rows() == [(0, 50, 153), (0, 253, 305), (1, 0, 4), (2, 0, 104), (5, 0, 2)]


def test_long_texts_give_the_same_masks_and_places_from_excerpts(help_posts, monkeypatch):
    texts = help_posts.head(100)
    expected_texts, expected_places = mask_contacts(texts), locate_posts(texts)
    monkeypatch.setattr(code_points, "_MAX_SCANNED_BYTE_COUNT", 0)
    assert mask_contacts(texts).equals(expected_texts)
    assert locate_posts(texts).equals(expected_places) and expected_places["place"].count() > 0


def test_candidates_of_distinct_clauses_equal_those_of_whole_texts(help_posts):
    texts = pl.concat([help_posts, help_posts.head(50) + "。" + help_posts.tail(50)])
    min_log_odds = np.resize([-7.5, -1.5, 3.0], len(texts))
    actual, expected = (
        list_candidates(texts, min_log_odds).cast({"row": pl.Int64}).with_columns(pl.col("log_odds").round(6))
        for list_candidates in (name_candidates.list_candidates, name_candidates._score_texts)
    )
    assert sorted(actual.rows()) == sorted(expected.rows()) != []
