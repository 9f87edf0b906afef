"""The wordings of candidates, and their selection by attention, on invented news items."""

from datetime import timedelta

import polars as pl
import pytest

from pipeline.features.chronology.algorithms.attention import measure_attention
from pipeline.features.chronology.algorithms.candidates import find_candidates
from pipeline.features.chronology.algorithms.event_name import find_latin_name
from pipeline.features.chronology.algorithms.headlines import extract_headlines
from pipeline.features.chronology.algorithms.paraphrases import build_claim, find_repetitions
from pipeline.features.chronology.algorithms.passages import Passage, list_passages, remove_restated_title
from pipeline.features.chronology.algorithms.sentences import extract_sentences
from pipeline.features.chronology.schema import KIND_BY_ROLE
from tests.pipeline.features.chronology.test_extraction import (
    START,
    SUBJECT,
    build_documents,
    find_test_developments,
    list_latest_figures,
)


def list_headline_passages(text):
    candidates = find_candidates(build_documents(text), SUBJECT)
    return [
        passage.text
        for candidate in candidates
        if not candidate.is_sentence and candidate.role in KIND_BY_ROLE
        for passage in list_passages(candidate, SUBJECT)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("【水务局回应停水质疑】管网受损，正连夜抢修。", ["水务局回应停水质疑：管网受损，正连夜抢修"]),
        ("#水务局回应停水质疑# 工作人员称管网受损。", ["水务局回应停水质疑：工作人员称管网受损"]),
        ("#水务局回应停水质疑# 多所学校今起停课。", []),
        ("【澜星汽车公布赔偿方案】", []),
        ("【澜星汽车道歉】", ["澜星汽车道歉"]),
        ("【关于网友关心问题的回答】据澜星汽车，车辆并非自燃。", ["澜星汽车称，车辆并非自燃"]),
        ("【关于网友关心问题的回答】车辆并非自燃。", []),
        ("【城区多条道路中断】网传有一座大桥也被震塌。", ["城区多条道路中断"]),
        ("【城区多条道路中断】已造成3人死亡。", ["城区多条道路中断"]),
        ("【城区多条道路中断】山区明后两天将有大雨。", ["城区多条道路中断"]),
        ("【小伙徒手救出6人】他家住在村口。", ["小伙徒手救出6人"]),
        ("【卫星能否预警山体滑坡】", []),
        ("【夸大宣传该管管了】", []),
    ],
)
def test_a_passage_has_content_and_continues_only_with_facts(text, expected):
    assert list_headline_passages(text) == expected


def test_a_leading_hashtag_is_not_the_subject_of_a_sentence():
    assert extract_sentences("#大理地震#将继续调集大型机械支援漾濞。") == []


def test_a_restatement_of_a_selected_passage_is_not_selected():
    developments = find_test_developments(
        "【大理地震致多条道路中断】", "【地震后大理多条道路已中断通行】", "【大理中小学因地震停课】"
    )
    assert sorted("道路" in item.headline for item in developments) == [False, True]


def test_distinct_posts_give_a_word_more_attention_than_copies():
    texts = [
        *(f"{opening}帐篷不够" for opening in "甲乙丙丁戊己"),
        *(f"保险已经开通理赔的绿色通道，来源{index}" for index in range(6)),
    ]
    posts = pl.DataFrame({"subject_text": texts}).with_columns(
        time=START + timedelta(hours=1), engagement=0, is_public_opinion=False
    )
    tent_weight, insurance_weight = measure_attention(posts, ["帐篷", "保险"]).word_weights
    assert tent_weight > 2 * insurance_weight


def test_a_breakdown_of_deaths_does_not_hide_the_losses_after_it():
    assert list_latest_figures("地震造成13人死亡，其中9人被砸身亡，倒塌房屋800间，直接经济损失2亿元。") == [
        "13人死亡",
        "倒塌房屋800间",
        "直接经济损失2亿元",
    ]
    assert list_latest_figures("地震造成13人死亡，其中大理倒塌房屋800间。") == ["13人死亡"]


@pytest.mark.parametrize(
    ("claim", "text", "expected"),
    [
        ("青龙水库大坝震裂", "青龙那个水库坝体开裂了", True),
        ("动物园老虎出逃", "老虎从动物园逃跑了", True),
        ("动物园老虎出逃", "动物园的老虎没有逃跑", False),
        ("动物园老虎出逃", "秋老虎太热了", False),
        ("青龙水库大坝震裂", "青龙水库离家十公里", False),
        ("今晚大理将发生8级大地震", "21时48分在大理发生6.4级地震，震源深度8千米", False),
    ],
)
def test_paraphrases_of_a_claim(claim, text, expected):
    assert find_repetitions(pl.Series([text]), build_claim(claim, SUBJECT)).to_list() == [expected]


@pytest.mark.parametrize(("word", "expected"), [("lumio", "Lumio"), ("LUMIO", "LUMIO"), ("vlog", ""), ("up", "")])
def test_a_name_in_latin_letters(word, expected):
    texts = [f"楼下{word}的店员很好", f"{word}的排班太紧", f"看了{word}的声明", f"再也不看{word}", f"{word}是什么"]
    assert find_latin_name(pl.Series(texts)) == expected


@pytest.mark.parametrize(
    ("title", "body", "retains_title"),
    [
        ("两部门紧急预拨2亿元", "财政部、应急管理部向灾区下达救灾资金2亿元", False),
        ("大理涉事门店店长被控制", "公安机关已依法控制该门店的店长和股东", False),
        ("大理多条道路中断", "抢修队伍已经连夜出发", True),
    ],
)
def test_a_title_is_omitted_if_its_body_states_the_same_fact(title, body, retains_title):
    (headline,) = extract_headlines(*build_documents(f"【{title}】{body}。"))
    passage = Passage(f"{title}：{body}", headline)
    assert remove_restated_title(passage).text == (passage.text if retains_title else body)
