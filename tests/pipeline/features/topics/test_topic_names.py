import numpy as np
import polars as pl
import pytest

from pipeline.features.topics.algorithms.act_objects import ActObjects
from pipeline.features.topics.algorithms.frame_names import name_frame_topic
from pipeline.features.topics.algorithms.frames import load_acts
from pipeline.features.topics.algorithms.hashtags import remove_hashtag_words, split_hashtags
from pipeline.features.topics.algorithms.naming import name_topics
from pipeline.features.topics.algorithms.sampling import _find_fragments
from pipeline.features.topics.algorithms.subject_names import SubjectNamer
from pipeline.features.topics.algorithms.tagging import build_tagger
from pipeline.features.topics.algorithms.wording import TopicName, WordingContext
from pipeline.text.corpus import Corpus

STATION_TEXTS = [
    "#金安桥地铁车站积水封闭# 地铁车站封闭了，只好走回去",
    "【金安桥地铁车站积水封闭】受降雨影响，列车通过不停车",
    "#金安桥地铁车站积水封闭# 地铁车站里积水到膝盖了",
    "#某明星生日快乐# 听说地铁车站封闭了",
    "地铁口全是积水，车站也封闭了",
]
STATION_WORDS = ["积水", "封闭", "地铁", "车站", "降雨"]


def build_context(texts, search_words=(), stop_words=(), polarity="neutral"):
    texts = pl.Series(texts)
    documents = split_hashtags(texts).with_columns(
        text=texts, copies=1, is_news=texts.str.starts_with("【"), polarity=pl.lit(polarity)
    )
    return WordingContext(documents, list(search_words), tuple(stop_words), build_tagger((), list(search_words)))


def select_verified_text(texts, words, **fields):
    context = build_context(texts, **fields)
    name = SubjectNamer(context).select_verified_name(words, context.sample)
    return name and name.text


def name_acts(mass_by_key, texts, **fields):
    context = build_context(texts, **fields)
    masses = np.array([mass_by_key.get(act.key, 0.0) for act in load_acts()])
    return name_frame_topic(list(mass_by_key), context.sample["body"], masses, ActObjects(context)).text


def test_subject_is_named_by_a_headline_that_its_posts_support():
    assert select_verified_text(STATION_TEXTS, STATION_WORDS) == "金安桥地铁车站积水封闭"


def test_headline_of_a_minority_of_the_posts_is_rejected():
    other_texts = [f"今天{place}也有积水" for place in "东南西北中"] * 2
    assert select_verified_text(STATION_TEXTS + other_texts, STATION_WORDS) is None


@pytest.mark.parametrize(
    "headline",
    ["膨胀珍珠岩是常见保温材料", "所谓可降解材料很难分解", "体育馆屋顶坍塌已致3人死亡", "网传水库大坝连夜泄洪"],
)
def test_definition_fragment_toll_or_hearsay_is_no_name(headline):
    assert select_verified_text([f"【{headline}】详情如下"] * 5, []) is None


def test_denied_or_only_private_claim_is_no_name():
    assert select_verified_text(["【遇难司机家属获得巨额赔偿】该消息系编造，请勿轻信"] * 4, []) is None
    assert select_verified_text(["#海湾酒店房价连夜上涨#海湾酒店房价连夜上涨了"] * 4, []) is None


@pytest.mark.parametrize(
    ("texts", "words", "polarity", "expected"),
    [
        (
            ["排班太满了", "绩效又扣了", "排班没人管", "绩效没道理"],
            ["排班", "绩效"],
            "negative",
            "围绕排班与绩效问题的争议",
        ),
        (["押金能退吗", "押金还在里面", "问下押金"], ["押金"], "neutral", "关于押金问题的讨论"),
        (["站在桌子上", "桌子换了吗", "那张桌子", "孩子爬桌子"], ["桌子", "孩子"], "negative", None),
        (["不去了", "反正不去", "哪家店啊"], ["不去", "哪家店"], "negative", None),
        (["老罗来了", "罗永浩发文", "支持老罗", "罗永浩直播"], ["老罗", "罗永浩"], "neutral", None),
    ],
)
def test_only_informative_nouns_name_a_discussion(texts, words, polarity, expected):
    assert select_verified_text(texts, words, polarity=polarity) == expected


@pytest.mark.parametrize(
    ("mass_by_key", "texts", "expected"),
    [
        ({"tribute": 9, "donation": 1}, ["致敬消防", "消防员辛苦了", "谢谢消防员"] * 2, "致敬消防员"),
        ({"tribute": 9, "donation": 1}, ["谢谢大家"], "表达感谢与敬意"),
        ({"rescue": 5, "evacuation": 4, "recovery": 1}, ["救援"], "抢险救援与转移安置"),
        ({"rescue": 4, "evacuation": 3, "recovery": 3}, ["救援"], "抢险救援与善后处置"),
        ({"oversight": 5, "punishment": 4}, ["严惩"], "质疑监管不到位，要求追责严惩"),
        ({"avoidance": 1}, ["不敢去泰国了", "谁还去泰国", "别去泰国"], "表示不敢再去泰国"),
        ({"avoidance": 1}, ["不去了", "不敢吃了"], "表示抵制或不再消费"),
        ({"definition": 1}, ["奶茶的定义", "奶茶的标准", "奶茶国标"], "争论奶茶的界定与标准"),
    ],
)
def test_frame_topic_is_named_by_its_acts_and_their_objects(mass_by_key, texts, expected):
    assert name_acts(mass_by_key, texts) == expected


@pytest.mark.parametrize(
    ("text", "search_words", "expected"),
    [
        ("宁波暴雨把店淹了", ["暴雨"], "诉说宁波暴雨带来的困扰与不满"),
        ("蓝桥道歉太敷衍", ["蓝桥"], "对蓝桥的批评与不满"),
        ("蓝桥航空道歉太敷衍", ["蓝桥", "航空"], "对蓝桥航空的批评与不满"),
        ("太过分了", [], "围绕此次事件的批评与不满"),
    ],
)
def test_criticism_has_a_target_only_outside_a_natural_hazard(text, search_words, expected):
    assert name_acts({"conduct": 1}, [text] * 5, search_words=search_words) == expected


def test_stop_word_is_no_object():
    texts, fields = ["蓝桥道歉太敷衍"] * 5, {"search_words": ["蓝桥"], "stop_words": ["蓝桥"]}
    assert name_acts({"response": 1}, texts, **fields) == "不满涉事方的回应与态度"


def test_every_placeholder_has_a_default():
    names = [name_acts({act.key: 1}, ["内容"]) for act in load_acts() if act.name]
    assert len(set(names)) == len(names)
    assert not [name for name in names if "{" in name]


@pytest.mark.parametrize(
    ("earlier_names", "expected"),
    [
        ({}, ["金安桥地铁车站积水封闭", "积水、封闭、地铁"]),
        ({1: TopicName("金安桥地铁车站积水封闭")}, ["积水、封闭、地铁", "金安桥地铁车站积水封闭"]),
    ],
)
def test_names_are_distinct_and_earlier_names_are_retained(earlier_names, expected):
    objects, rules = (
        ActObjects(build_context(STATION_TEXTS * 2)),
        pl.DataFrame({"acts": [[]] * 2, "keywords": [[]] * 2}),
    )
    names = name_topics(objects, np.zeros((10, 1)), np.repeat([0, 1], 5), rules, [STATION_WORDS] * 2, earlier_names)
    assert [name.text for name in names] == expected


def test_stop_word_excludes_a_headline():
    assert select_verified_text(STATION_TEXTS, STATION_WORDS, stop_words=["金安桥"]) is None


def test_word_cut_from_two_other_words_is_a_fragment():
    bodies = pl.Series(
        ["盼着多死点吗", "再多死点才好", "多死点人", "回收商则称无变化", "鼠兔受惊", "有鼠兔在", "小鼠兔跑了", "积水"]
    )
    words = ["死点", "商则", "鼠兔", "积水"]
    assert _find_fragments(words, bodies, ()).tolist() == [True, True, False, False]
    assert not _find_fragments(["商则"], bodies, ("商则",)).any()


def test_hashtag_words_are_removed_unless_they_are_the_headline_or_the_whole_post():
    texts = pl.Series(["#地铁积水#停电了", "#地铁积水#积水很深", "【#地铁积水#】停电", "#地铁积水#"])
    corpus = Corpus(
        pl.DataFrame({"words": [[0, 1, 2], [0, 1, 1], [0, 1, 2], [0, 1]]}, {"words": pl.List(pl.UInt32)}),
        pl.DataFrame({"word": ["地铁", "积水", "停电"]}),
    )
    words = remove_hashtag_words(corpus, split_hashtags(texts)["hashtags"]).table["words"]
    assert words.to_list() == [[2], [1], [0, 1, 2], [0, 1]]
