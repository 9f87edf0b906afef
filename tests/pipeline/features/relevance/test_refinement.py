"""The classifier on in-memory posts, without the pipeline's other steps."""

import polars as pl
import pytest

from pipeline.features.relevance.algorithms.event_model import _is_place_name
from pipeline.features.relevance.algorithms.exclusion import assign_exclusion_reasons
from pipeline.features.relevance.algorithms.weights import load_weights
from scripts.relevance_data import build_posts, renumber_posts
from tests.pipeline.features.relevance.exports import COMPLAINTS, EVERYDAY_POSTS, EXPLOSION_POSTS, RIDERS

EVENT_POSTS = [*(f"#盐城化工厂爆炸#{text}" for text in EXPLOSION_POSTS), *RIDERS]


def classify_texts(texts, **columns):
    posts = build_posts(pl.Series(texts)).with_columns(
        time=pl.datetime(2025, 3, 4) + pl.duration(minutes=pl.int_range(pl.len())),
        kind=pl.lit("opinion"),
        matches_word_lists=True,
    )
    posts = posts.with_columns(pl.Series(name, values) for name, values in columns.items())
    return assign_exclusion_reasons(renumber_posts(posts), load_weights()).table


def test_one_content_gets_one_logit_under_any_hashtag_and_at_any_time():
    body = "有没有人下个月一起去海边露营，还差两个人"
    logits = classify_texts([f"#盐城化工厂爆炸#{body}", *EVENT_POSTS, f"{body}#周末去哪儿#", body])["off_topic_logit"]
    assert logits[0] == logits[-1] == logits[-2] > 0


def test_one_reply_to_different_posts_is_decided_by_each_forwarded_text():
    quoted_texts = [None] * len(EVENT_POSTS) + [EXPLOSION_POSTS[0], RIDERS[3].replace("#瑞丰热水器起火#", "")]
    table = classify_texts([*EVENT_POSTS, "看看", "看看"], quoted=quoted_texts)
    assert table["relevant"].tail(2).to_list() == [True, False]


@pytest.mark.parametrize(
    ("text", "expected_is_relevant"),
    [
        ("墨西哥一烟花仓库发生爆炸，当地官员称有数人受伤", False),
        ("新闻早知道：油价今起上调；多所高校公布招生计划；盐城一化工厂爆炸；男篮公布集训名单；寒潮将影响北方", False),
        ("#盐城化工厂爆炸#德国的化工园区都有隔离带，我们为什么没有", True),
        ("云南消防连夜增援，爆炸现场的搜救还在继续", True),
    ],
    ids=["foreign incident", "digest", "foreign comparison", "aid from a distant province"],
)
def test_places_and_digests_decide_posts_with_the_event_keywords(text, expected_is_relevant):
    assert classify_texts([*EVENT_POSTS[:50], text, *EVENT_POSTS[50:]])["relevant"][50] == expected_is_relevant


def test_an_unrelated_grievance_is_excluded_if_pasted_and_retained_if_reposted():
    text = "#盐城化工厂爆炸#健身房的年卡还剩八个月就关门了，会员们找商场投诉也没人管"
    pasted_table = classify_texts([*EVENT_POSTS, *[text] * 8])
    quoted_texts = [None] * (len(EVENT_POSTS) + 1) + [text.replace("#盐城化工厂爆炸#", "")] * 7
    reposted_table = classify_texts([*EVENT_POSTS, text, *[""] * 7], quoted=quoted_texts)
    assert pasted_table["relevant"].tail(8).to_list() == [False] * 8
    assert reposted_table["relevant"].tail(8).to_list() == [True] * 8


@pytest.mark.parametrize(
    ("replies", "parent_id", "expected_is_relevant"),
    [
        (EVERYDAY_POSTS[:40], "text-0", False),
        (EVERYDAY_POSTS[:10], "text-0", True),
        (EVERYDAY_POSTS[:40], "post-outside-the-export", True),
        ([f"第{index}天了还是没人管，太过分了，真让人失望" for index in range(40)], "text-0", True),
    ],
    ids=["long digression", "short thread", "comments on a post", "complaints"],
)
def test_only_a_long_thread_of_everyday_replies_is_a_digression(replies, parent_id, expected_is_relevant):
    texts = ["大家周末都做了什么", *COMPLAINTS, *replies]
    parents = [None] * (1 + len(COMPLAINTS)) + [parent_id] * len(replies)
    is_relevant = classify_texts(texts, parent=parents, is_comment=[True] * len(texts))["relevant"]
    assert is_relevant.slice(1, len(COMPLAINTS)).all()
    assert is_relevant.tail(len(replies)).to_list() == [expected_is_relevant] * len(replies)


def test_only_names_of_places_are_omitted_from_the_keywords():
    words = ["台风", "互助", "银川", "榕江", "曼谷"]
    assert [word for word in words if _is_place_name(word)] == ["银川", "榕江", "曼谷"]
