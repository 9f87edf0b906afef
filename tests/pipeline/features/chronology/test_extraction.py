"""Extraction of headlines, citations, tolls and corrections from invented news items."""

from dataclasses import replace
from datetime import datetime, timedelta

import polars as pl
import pytest

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.i18n import use_language
from pipeline.features.chronology.algorithms.attention import measure_attention
from pipeline.features.chronology.algorithms.candidates import find_candidates
from pipeline.features.chronology.algorithms.citations import find_cited_institution
from pipeline.features.chronology.algorithms.corrections import find_corrections
from pipeline.features.chronology.algorithms.developments import find_developments
from pipeline.features.chronology.algorithms.documents import Document
from pipeline.features.chronology.algorithms.event_name import find_hazard_name
from pipeline.features.chronology.algorithms.headlines import extract_headlines
from pipeline.features.chronology.algorithms.subject import Subject
from pipeline.features.chronology.algorithms.tolls import find_tolls
from pipeline.features.chronology.as_of import format_as_of
from pipeline.features.chronology.schema import KIND_BY_ROLE
from pipeline.features.chronology.summary import format_toll

START = datetime(2024, 5, 6, 8, tzinfo=CHINA_TIMEZONE)
SUBJECT = Subject({"地震": 0.8, "云南": 0.5, "大理": 0.4}, ("云南",), {START.date(): 100}, ("地震",), START.date())


def build_documents(*texts, institution="云岭发布"):
    return [
        Document(text, index, START + timedelta(hours=index), True, 1, 0, institution)
        for index, text in enumerate(texts)
    ]


def list_latest_figures(*texts, institution="云岭发布"):
    tolls = find_tolls(build_documents(*texts, institution=institution), SUBJECT)[0]
    return [format_toll(toll) for toll in tolls if toll.is_latest]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("【突发！#云南大理发生6.1级地震#】震源深度10千米。", [("云南大理发生6.1级地震", "incident")]),
        ("#地震已致3人遇难#愿平安", [("地震已致3人遇难", "impact")]),
        ("【情况通报】地震发生后，涉事门店已被责令停业。", [("涉事门店已被责令停业", "response")]),
        ("#澜星汽车道歉#责任在我们。", [("澜星汽车道歉", "response")]),
        ("【网传水库垮坝系谣言】大坝完好。", [("网传水库垮坝系谣言", "correction")]),
        ("【多家企业向灾区捐款】", [("多家企业向灾区捐款", "reaction")]),
        ("【小伙徒手救出6人】", [("小伙徒手救出6人", "reaction")]),
        ("【澜星航空解聘3名歧视乘客空乘】", [("澜星航空解聘3名歧视乘客空乘", "response")]),
        ("#大理人到底有多团结#", []),
        ("【近年多起地震事故盘点】大理涉事企业负责人已被追究刑责。", []),
        ("【幸存者讲述大楼倒塌瞬间】", []),
        ("【地震来了如何自救】", []),
        ("【地震避险自救思维导图】", []),
        ("【2008年地震造成重大伤亡】", []),
        ("【如果发生地震水库可能垮塌】", []),
    ],
)
def test_headlines_and_their_kinds(text, expected):
    candidates = find_candidates(build_documents(text), SUBJECT)
    assert [(item.text, KIND_BY_ROLE[item.role]) for item in candidates if item.role in KIND_BY_ROLE] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("记者从大理州应急管理局获悉，地震造成3人遇难。", "大理州应急管理局"),
        ("中国地震台网正式测定：5月6日发生6.1级地震。", "中国地震台网"),
        ("5月6日下午，云南省人民政府新闻办公室举行发布会。", "云南省人民政府新闻办公室"),
        ("据“云岭发布”消息，道路已抢通。", "云岭发布"),
        ("据云南省抗震救灾指挥部5月6日通报，3人遇难。", "云南省抗震救灾指挥部"),
        ("记者从应急管理部了解到，3人遇难。", "应急管理部"),
        ("道路已抢通。（新华社记者李某）", "新华社"),
        ("据@云岭日报 ，3人遇难。", "云岭日报"),
        ("工作组已赶赴大理。 来源：应急管理部", "应急管理部"),
        ("工作组已赶赴大理。via@云岭日报", "云岭日报"),
        ("据@用户0a1b2c3d ，3人遇难。", None),
        ("据有关部门消息，3人遇难。", None),
        ("我朋友的医院说死了很多人。", None),
    ],
)
def test_cited_institution(text, expected):
    assert find_cited_institution(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("地震已造成3人遇难、12人受伤。", ["3人遇难", "12人受伤"]),
        ("大理地震致2死5伤", ["大理地震2人死亡", "大理地震5人受伤"]),
        ("地震死亡人数升至1,203人。", ["死亡人数升至1,203人"]),
        ("地震遇难人数上升到21人。", ["遇难人数上升到21人"]),
        ("地震造成十二人死亡，另有3人失联。", ["十二人死亡", "3人失联"]),
        ("地震已致4名工人遇难。", ["4名工人遇难"]),
        ("地震造成9人死亡，其中大理7人死亡。", ["9人死亡"]),
        ("地震造成直接经济损失3.2亿元。", ["直接经济损失3.2亿元"]),
        ("地震新增2人遇难。", []),
        ("地震造成中国公民1死1伤。", []),
        ("网传地震造成300人死亡。", []),
        ("地震致300人死亡？假的！", []),
        ("2014年云南地震造成617人死亡。", []),
        ("日本地震已造成40人死亡。", []),
        ("云南大理一工厂爆炸，13人受伤。", []),
    ],
)
def test_figures_of_one_report(text, expected):
    assert list_latest_figures(text) == expected


def test_a_private_post_gives_a_figure_only_as_a_news_item_with_a_cited_institution():
    assert list_latest_figures("地震已经300人遇难了。", "据警方消息，地震200人遇难", institution=None) == []
    (toll,), _ = find_tolls(build_documents("【地震】据云南省地震局通报，5人遇难。", institution=None), SUBJECT)
    assert (toll.value, toll.institution, toll.is_cited) == (5, "云南省地震局", True)


@pytest.mark.parametrize(
    ("counts", "expected_count"),
    [
        ([2, 5, 9], 9),
        ([2, 5, 9, 5], 9),  # a late copy of an old figure
        ([3, 3, 2, 2, 2], 2),  # a corroborated revision
        ([2, 2, 2, 1], 2),
        ([2, 40, 2, 2, 2, 2, 2], 2),  # an outlier
    ],
)
def test_the_figure_in_force(counts, expected_count):
    assert list_latest_figures(*(f"地震造成{count}人遇难。" for count in counts)) == [f"{expected_count}人遇难"]


def test_an_explicit_revision_lowers_the_figure_and_a_local_figure_does_not():
    assert list_latest_figures("地震致9人遇难。", "地震遇难人数更正为4人。") == ["遇难人数更正为4人"]
    assert list_latest_figures("云南地震致9人遇难。", "大理地震致7人遇难。", "大理7人遇难，地震救援继续。") == [
        "云南地震9人遇难"
    ]


@pytest.mark.parametrize(
    "denial",
    [
        "网传“青龙水库大坝震裂”，经核实，地震未影响大坝，该消息不实。",
        "【青龙水库大坝震裂？官方辟谣】地震未影响大坝。",
        "地震后网传青龙水库大坝震裂，经核实系谣言。",
        "#青龙水库大坝震裂系谣言#地震未影响大坝。",
    ],
)
def test_a_correction_counts_repetitions_before_and_after(denial):
    claim = "听说青龙水库大坝震裂了"
    posts = pl.LazyFrame(
        {
            "own_text": [claim, claim, "水库的鱼很好吃", claim, "青龙水库大坝震裂是谣言"],
            "time": [START + timedelta(hours=hours) for hours in (-2, -1, -1, 1, 2)],
            "account_type": "public",
        }
    )
    (correction,) = find_corrections(posts, build_documents(denial), SUBJECT)
    assert (correction.claim, correction.count_before, correction.count_after) == ("青龙水库大坝震裂", 2, 1)
    assert find_corrections(posts, build_documents(denial, institution=None), SUBJECT) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#云南大理发生6.1级地震#平安", "云南大理6.1级地震"),
        ("长沙的火灾太揪心了", "长沙火灾"),
        ("台风“海棠”今晚登陆", "台风“海棠”"),
        ("#杭州一商场发生火灾#", "杭州商场火灾"),
        ("今天的奶茶很好喝", ""),
    ],
)
def test_hazard_name(text, expected):
    assert find_hazard_name(pl.Series([text] * 10)) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("地震已造成四川、云南、贵州3省7人死亡", ["四川、云南等地7人死亡"]),
        ("地震已造成大理、保山、丽江、临沧4个州市受灾，死亡7人", ["大理、保山等地死亡7人"]),
        ("地震已造成大理和保山7人死亡", ["大理、保山7人死亡"]),
        ("地震已造成大理等地7人死亡", ["大理等地7人死亡"]),
        ("云南地震已造成大理7人死亡", ["大理7人死亡"]),
        ("地震已致１２万人受灾，3万人紧急避险转移", ["12万人受灾", "3万人紧急避险转移"]),
    ],
)
def test_toll_after_enumeration_is_not_attributed_to_one_place(text, expected):
    assert list_latest_figures(text) == expected


@pytest.mark.parametrize(
    ("injury_text", "expected"),
    [
        ("地震时保山一广告牌掉落，一人受伤", ["云南7人死亡"]),
        ("地震已致保山40人受伤", ["云南7人死亡", "保山40人受伤"]),
    ],
)
def test_earlier_local_injury_is_not_the_event_total(injury_text, expected):
    injury, deaths = build_documents(injury_text, "地震已造成云南7人死亡")
    tolls, _ = find_tolls([injury, replace(deaths, time=START + timedelta(days=2))], SUBJECT)
    assert [format_toll(toll) for toll in tolls] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("#第9号台风白鹭#", []),
        ("#台风白鹭强势来袭#", []),
        ("【台风“白鹭”消息】", []),
        ("#众志成城抗击大理地震#", []),
        ("【#超强台风白鹭#宁波全市停课一天】", ["宁波全市停课一天"]),
        ("【#超强台风白鹭#已登陆宁波】", ["超强台风白鹭已登陆宁波"]),
    ],
)
def test_labels_and_slogans_are_not_headlines(text, expected):
    assert [item.text for item in extract_headlines(build_documents(text, institution=None)[0])] == expected


def test_correction_statement_is_not_a_run_of_hashtags():
    text = "#云南大理地震##辟谣##微博辟谣# 【大理大桥垮塌？谣言！】经警方核实，视频摄于外地。"
    posts = pl.LazyFrame({"own_text": [text], "account_type": ["public"], "time": [START]})
    (correction,) = find_corrections(posts, build_documents(text, institution=None), SUBJECT)
    assert (correction.statement, correction.institution) == ("大理大桥垮塌？谣言", "警方")


def find_test_developments(*texts):
    documents = build_documents(*texts)
    posts = pl.DataFrame({"own_text": texts, "time": [document.time for document in documents]}).with_row_index("row")
    posts = posts.with_columns(
        *(pl.lit(0).alias(name) for name in ("likes", "reposts", "comments")),
        *(pl.lit(None, pl.String).alias(name) for name in ("quoted", "parent")),
        id=pl.col("row").cast(pl.String),
        has_clock=True,
        is_repost=False,
        account_type=pl.lit("media"),
        author=pl.lit("云岭发布"),
    )
    sample = posts.with_columns(subject_text="own_text", engagement=0, is_public_opinion=False)
    attention = measure_attention(sample, list(SUBJECT.term_shares))
    return [
        item for item in find_developments(posts.lazy(), documents, SUBJECT, attention, None)[0] if item.is_selected
    ]


def test_headline_about_an_unnamed_city_gets_the_place_of_its_post():
    (development,) = find_test_developments("#大理地震#【全市中小学校停课三天】")
    assert development.headline == "（大理）全市中小学校停课三天"


def list_additional_figures(official_texts, other_texts=()):
    documents = build_documents(*official_texts, *other_texts)
    documents[len(official_texts) :] = [replace(item, institution=None) for item in documents[len(official_texts) :]]
    subject = replace(SUBJECT, regions=("云南", "四川"))
    return [(format_toll(toll), bool(toll.institution)) for toll in find_tolls(documents, subject)[1]]


def test_deaths_in_another_province_are_not_lost():
    assert list_additional_figures(["地震致云南9人遇难。", "地震致四川4人遇难。"]) == [("四川4人遇难", True)]


@pytest.mark.parametrize(
    ("other_texts", "expected"),
    [
        (["【地震已致12人遇难】救援仍在继续。"], [("12人遇难", False)]),
        (["【地震已致7人遇难】救援仍在继续。"], []),
        (["地震300人遇难了", "天哪地震300人遇难", "地震有300人遇难"], []),
        (["【地震已致300人遇难】", "地震300人遇难是谣言"], []),
    ],
)
def test_a_later_figure_without_a_source_is_kept_apart(other_texts, expected):
    assert list_additional_figures(["地震致9人遇难。"], other_texts) == expected


def test_a_figure_takes_the_area_of_its_title_and_a_province_supersedes_its_city():
    assert list_latest_figures("【云南因灾死亡9人】地震另有3人失联。") == ["云南死亡9人", "云南3人失联"]
    assert list_latest_figures("地震致大理16人失联。", "地震后云南仍有2人失联。") == ["云南2人失联"]


def test_the_toll_of_an_accident_is_not_attributed_to_its_city():
    subject = replace(SUBJECT, term_shares={"火灾": 0.8}, hazards=("火灾",))
    (toll,), _ = find_tolls(build_documents("大理仓库火灾已致4人死亡。"), subject)
    assert format_toll(toll) == "4人死亡"


def test_an_outlet_that_relays_hearsay_reports_no_figure():
    assert list_latest_figures("有网友称，地震造成3名学生遇难。") == []


def test_a_party_that_denies_an_accusation_makes_no_correction():
    posts = pl.LazyFrame({"own_text": ["地震"], "account_type": ["public"], "time": [START]})
    assert find_corrections(posts, build_documents("【开发商否认地震倒塌楼房偷工减料】"), SUBJECT) == []


def test_a_denied_video_is_not_repeated_by_posts_that_name_the_event():
    subject = replace(SUBJECT, term_shares={"大理": 0.8, "地震": 0.9})
    posts = pl.LazyFrame(
        {"own_text": ["大理地震太吓人了", "大理地震已致3人遇难"], "time": START, "account_type": "public"}
    )
    (correction,) = find_corrections(posts, build_documents("网传“大理地震瞬间”视频系旧闻拼接。"), subject)
    assert (correction.claim, correction.count_before, correction.count_after) == ("大理地震瞬间视频", 0, 0)


@pytest.mark.parametrize(
    ("phrase", "expected_zh", "expected_en"),
    [
        ("5日下午3时20分", "5月5日下午3时20分", "5 May 15:20"),
        ("30日24时", "4月30日24时", "1 May 00:00"),
        ("5月4日", "5月4日", "4 May"),
    ],
)
def test_an_as_of_time_has_its_month_in_both_languages(phrase, expected_zh, expected_en):
    (toll,), _ = find_tolls(build_documents(f"截至{phrase}，大理地震已致3人死亡。"), SUBJECT)
    assert format_as_of(toll) == expected_zh
    with use_language("en"):
        assert format_as_of(toll) == expected_en


@pytest.mark.parametrize(
    ("institutions", "further_texts", "expected"),
    [
        (["云岭发布", "云岭日报"], [], ["无人员伤亡"]),
        (["云岭发布", "云岭发布"], [], []),
        (["云岭发布", "云岭日报"], ["大理地震已致2人受伤。"], []),
    ],
)
def test_no_casualties_needs_two_institutions_and_no_casualty_figure(institutions, further_texts, expected):
    statement = "截至6日8时，云南大理地震无人员伤亡。"
    documents = [document for name in institutions for document in build_documents(statement, institution=name)]
    _, additional_tolls = find_tolls([*documents, *build_documents(*further_texts)], SUBJECT)
    assert list(map(format_toll, additional_tolls)) == expected
