import csv
import io

import pytest

from pipeline.posts.quotations import has_engagement_counts, load_quotations, select_quotations
from pipeline.posts.selection import select_posts
from pipeline.text.excerpts import extract_excerpt
from pipeline.text.quotability import is_sincere_approval, score_quotability
from tests.support import create_analysed_event

WATER_POST = "#临江暴雨##临江加油#小区停水已经三天了，为什么还没有送水车？[泪] #临江超话#"
POSTS = [
    WATER_POST,
    "#临江暴雨# 小区停水已经三天了，为什么还没有送水车啊",
    "临江暴雨之后地下车库被淹，车辆损失到底由谁来承担？",
    "卧槽，临江暴雨之后小区停水三天，车库也被淹了",
    "#临江暴雨#",
    "临江的排水系统果然是全国最先进的，一场暴雨就能看海[doge]",
]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (WATER_POST, "小区停水已经三天了，为什么还没有送水车？"),
        ("大家都在#临江暴雨#下面留言求助。//@用户1a2b3c4d:扩散", "大家都在临江暴雨下面留言求助。"),
        ("回复 @用户1a2b3c4d :车库进水了，物业不管🙏 @用户5e6f7a8b", "车库进水了，物业不管"),
        ("【#临江水库开始泄洪#】下游居民请撤离。", "临江水库开始泄洪"),
        ("河水已经漫过堤岸了。沿街的商铺全部进水，损失很大，至今没有人来登记。", "河水已经漫过堤岸了。"),
        (
            "河水已经漫过堤岸了，沿街的商铺全部进水，损失很大，至今没有人来登记",
            "河水已经漫过堤岸了，沿街的商铺全部进水……",
        ),
        ("#临江暴雨# [泪]", ""),
        ("河水已经漫过堤岸了。.", "河水已经漫过堤岸了。"),
    ],
)
def test_excerpt_is_cleaned_and_ends_at_a_sentence_or_clause(text, expected):
    assert extract_excerpt(text, max_length=24) == expected


def test_excerpt_matches_the_subject():
    text = "今天一整天都在下雨，哪里也去不了。小区停水三天了，没有人管。"
    assert extract_excerpt(text, "小区停水", max_length=20) == "小区停水三天了，没有人管。"


@pytest.mark.parametrize(
    "text",
    [
        "太大了",
        "漂亮国的枪击案比这里多得多",
        "小区停水三天了还没有人管！！！",
        "卧槽这场雨也太大了吧真的",
        "转发这条微博抽奖送雨伞一把",
        "请联系〔电话〕领取救灾物资",
        "这家店口味难吃就算了，血妈贵",
        "最新消息本地代开发票办证5gg3",
        "小区停水三天了没有人管ಥಥ",
    ],
)
def test_unsuitable_text_is_not_quotable(text):
    assert score_quotability(text) == 0


@pytest.mark.parametrize(
    "text",
    [
        "感谢老板让我们吃上两年前的菜[doge]",
        "这公关做得真不错，笑死我了",
        "真是“良心”企业，值得点赞",
        "本来很喜欢这家店",
        "今天天气晴朗",
    ],
)
def test_mockery_and_reservations_are_not_approval(text):
    assert not is_sincere_approval(extract_excerpt(text), text)


def test_cheering_is_approval_only_outside_a_dispute():
    assert is_sincere_approval(*["续航很不错，用了一周很满意"] * 2, accepts_cheering=False)
    assert is_sincere_approval(*["临江加油，一定要挺住"] * 2)
    assert not is_sincere_approval(*["支持老板，加油"] * 2, accepts_cheering=False)


@pytest.mark.parametrize("like_count", [None, 120])
def test_quotations_are_varied_keep_their_row_and_claim_only_known_reach(workspace, like_count):
    buffer = io.StringIO()
    rows = [(text, f"2022-07-01 1{index}:00", like_count) for index, text in enumerate(POSTS)]
    csv.writer(buffer).writerows([("微博正文", "发布时间", "点赞数"), *rows])
    results = create_analysed_event(workspace, buffer.getvalue().encode(), targets=["posts"]).load_results()
    quotations = select_quotations(results, select_posts(results), 5).sort("source_row")
    assert ["停水" in text for text in quotations["text"]] == [True, False]
    assert all(text in POSTS[row - 2] for text, row in quotations.select("text", "source_row").rows())
    assert has_engagement_counts(results) == bool(like_count)
    assert set(quotations["note"]) == {"赞120" if like_count else ""}
    assert load_quotations(results, [4, 0])["text"].to_list() == ["小区停水已经三天了，为什么还没有送水车？"]
    assert select_quotations(results, select_posts(results), 5, cues=["损失"])["text"].to_list() == [POSTS[2]]
    assert select_quotations(results, select_posts(results).head(0), 5).is_empty()


def test_denied_claim_is_never_quoted(workspace):
    texts = [
        "网传“临江水库大坝已经决堤”，经核实系谣言。",
        "临江水库大坝已经决堤，希望下游居民尽快撤离。",
        "临江暴雨之后地下车库被淹，车辆损失到底由谁来承担？",
    ]
    buffer = io.StringIO()
    rows = [(text, f"2022-07-01 1{index}:00") for index, text in enumerate(texts)]
    csv.writer(buffer).writerows([("微博正文", "发布时间"), *rows])
    results = create_analysed_event(workspace, buffer.getvalue().encode(), targets=["posts"]).load_results()
    quotations = select_quotations(results, select_posts(results), 5)["text"].to_list()
    assert texts[2] in quotations
    assert texts[1] not in quotations
