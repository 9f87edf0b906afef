"""Party detection and stance on an invented brand event."""

import polars as pl
import pytest

from pipeline.features.voices.algorithms.parties import find_party_names
from pipeline.features.voices.algorithms.stance import classify_stances
from pipeline.features.voices.presenter import format_stances
from pipeline.features.voices.queries import filter_reliable_stances

NAMES = {"brand": ["云岭茶语"], "critics": ["周海峰"]}


@pytest.mark.parametrize("brand", ["云岭茶语", "星驰", "NOVA"])
def test_parties_are_found_from_their_contexts(brand):
    texts = [
        f"{brand}回应了，一点诚意都没有",
        f"打了三次{brand}客服都没人接",
        f"以前很喜欢{brand}，现在不敢了",
        f"看了{brand}创始人陈建华的采访",
        "陈总还是少说两句吧",
        "周海峰曝光的视频我看了",
        "老周这次说得对",
        "这种公司老板都一个样",
        "顾客投诉有什么用",
    ]
    assert find_party_names(pl.Series(texts * 6)) == {
        "brand": [brand, "陈建华", "陈总"],
        "critics": ["周海峰", "老周"],
    }


def test_a_two_character_executive_is_not_extended_by_a_frequent_verb():
    texts = [
        "星驰回应了",
        "星驰客服不理人",
        "#李斌回应事故#太迟了",
        "李斌回应质疑",
        "李斌该道歉",
        "创始人李斌说两句吧",
        "李总出来",
    ]
    assert find_party_names(pl.Series(texts * 6)) == {"brand": ["星驰", "李斌", "李总"], "critics": []}


def test_no_party_is_found_without_a_name():
    assert find_party_names(pl.Series(["这家公司客服不理人", "商家回应了"] * 10)) == {"brand": [], "critics": []}


@pytest.mark.parametrize(
    ("text", "p_negative", "expected"),
    [
        ("支持周海峰，云岭茶语太傲慢", 0.8, {"brand": "criticised", "critics": "defended"}),
        ("云岭茶语没错，周海峰就是碰瓷", 0.8, {"brand": "defended", "critics": "criticised"}),
        ("我不支持云岭茶语", 0.3, {"brand": "criticised"}),
        ("云岭茶语真的不好吃", 0.3, {"brand": "criticised"}),
        ("云岭茶语其实不贵", 0.3, {"brand": "unclear"}),
        ("云岭茶语惹周海峰干什么", 0.9, {"brand": "criticised", "critics": "unclear"}),
        ("云岭茶语真有良心[doge]", 0.6, {"brand": "criticised"}),
        ("这次我站云岭茶语", 0.8, {"brand": "defended"}),
        ("好几个同行老板都支持云岭茶语", 0.6, {"brand": "criticised"}),
        ("这次我站云岭茶语，因为对面站不下了", 0.6, {"brand": "criticised"}),
        ("周海峰只是吐槽了一句", 0.6, {"critics": "defended"}),
        ("周海峰不就是为了博流量吗", 0.6, {"critics": "criticised"}),
        ("骂云岭茶语的都是跟风黑", 0.9, {"brand": "unclear"}),
        ("云岭茶语这回麻烦了", 0.55, {"brand": "unclear"}),
        ("媒体又在带节奏", 0.9, {"media": "criticised"}),
        ("今天真倒霉", 0.9, {}),
    ],
)
def test_stance_is_classified_per_party(text, p_negative, expected):
    posts = pl.DataFrame({"row": [0], "text": [text], "p_negative": [p_negative], "p_positive": [0.1]})
    assert dict(classify_stances(posts, NAMES).select("party", "stance").rows()) == expected


def test_staff_are_not_taken_for_the_brand():
    assert find_party_names(pl.Series(["店员道歉了", "顾客回应了"] * 10))["brand"] == []


@pytest.mark.parametrize(
    ("party", "post_count", "criticised", "defended", "expected"),
    [
        ("brand", 1000, 0.6, 0.02, "提到星驰的1,000条发言中，批评约占60%。"),
        ("brand", 1000, 0.1, 0.0, ""),
        ("brand", 100, 0.2, 0.4, "提到星驰的100条发言中，支持约占40%，批评约占20%。"),
        ("brand", 30, 0.2, 0.1, ""),
        ("critics", 500, 0.02, 0.06, "对质疑方明确表态的40条发言中，支持约占75%，批评约占25%。"),
        ("critics", 100, 0.02, 0.06, ""),
        ("media", 100, 0.0, 0.0, ""),
    ],
)
def test_only_reliable_shares_are_printed(party, post_count, criticised, defended, expected):
    row = {"party": party, "posts": post_count, "criticised": criticised, "unclear": 1 - criticised - defended}
    shares = filter_reliable_stances(pl.DataFrame([row | {"defended": defended}]))
    assert format_stances(shares, "星驰") == expected


def test_a_critic_is_found_across_an_adverb_but_not_across_a_passive():
    texts = ["星驰回应了", "星驰客服不理人", "陈建华只是吐槽了一句", "陈建华，真敢说", "王志强被质疑", "王志强，出来"]
    assert find_party_names(pl.Series(texts * 6)) == {"brand": ["星驰"], "critics": ["陈建华"]}
