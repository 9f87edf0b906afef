"""The summaries of invented events, from their posts to the text."""

import csv
import io
from collections import defaultdict
from datetime import datetime, timedelta

import pytest

from pipeline.features.chronology import queries
from pipeline.features.chronology.algorithms.documents import Document
from pipeline.features.chronology.algorithms.headlines import extract_headlines
from pipeline.features.chronology.algorithms.sentences import extract_sentences
from pipeline.features.chronology.edits import override_development
from pipeline.features.chronology.presenter import build_chronology_section
from pipeline.features.chronology.schema import Development, Excerpt
from pipeline.features.chronology.settings import ChronologyEdits
from pipeline.features.chronology.story import StoryItem, build_story_sentences
from pipeline.features.chronology.summary import MAX_SUMMARY_LENGTH, build_summary_sentences
from tests.support import create_analysed_event

START = datetime(2024, 5, 6, 8)
COMPLAINTS = ["太让人失望了", "必须给消费者一个说法", "质量太差了", "再也不买了", "售后态度恶劣", "让车主很愤怒"]
BRAND_NEWS = [
    (0, "【#云驰汽车被曝刹车失灵#】5月5日21时许，一辆云驰汽车在杭州高架上刹车失灵后追尾货车。"),
    (5, "【#云驰汽车回应刹车失灵#】公司称后台数据显示制动系统正常，已向警方提交数据。"),
    (7, "【雨天开车如何避免刹车失灵】云驰汽车车主请收好这份指南。"),
    (26, "【云驰汽车股价大跌12%】市值一天蒸发80亿元。"),
    (30, "【市场监管总局约谈云驰汽车】要求其排查刹车隐患。"),
    (50, "【云驰汽车召回3万辆轿车】即日起免费更换刹车部件。"),
    (74, "【云驰汽车被罚款500万元】因隐瞒刹车缺陷。"),
]


def analyse_posts(workspace, news=(), opinions=()):
    """Analyse `news` by an outlet and `opinions` by private accounts, both as pairs of hours from START and a text."""
    rows = [(text, START + timedelta(hours=hours), "云岭日报", "蓝V") for hours, text in news]
    rows += [
        (text, START + timedelta(hours=hours, minutes=index), f"网友{index}", "普通用户")
        for index, (hours, text) in enumerate(opinions)
    ]
    buffer = io.StringIO()
    csv.writer(buffer).writerows([("微博正文", "发布时间", "用户昵称", "user_authentication"), *rows])
    return create_analysed_event(workspace, buffer.getvalue().encode(), targets=["chronology", "posts"])


def list_complaints(hours, openings):
    return [(hours, f"{opening}，{complaint}") for opening in openings for complaint in COMPLAINTS]


def summarize_by_role(event):
    texts = defaultdict(str)
    for sentence in build_summary_sentences(event.load_results()):
        texts[sentence.role] += sentence.text
    return dict(texts)


def test_a_brand_crisis_is_told_from_trigger_to_penalty(workspace):
    openings = ["云驰汽车的刹车", "云驰汽车这次", "云驰汽车客服", "刹车失灵的云驰汽车", "云驰汽车的回应"]
    event = analyse_posts(workspace, BRAND_NEWS, [*list_complaints(1, openings), *list_complaints(27, openings[:2])])
    summary = summarize_by_role(event)
    assert list(summary) == ["event", "development"]
    assert summary["event"] == "据云岭日报消息，5月5日21时许，一辆云驰汽车在杭州高架上刹车失灵后追尾货车。"
    assert summary["development"] == (
        "5月6日消息，云驰汽车回应刹车失灵：公司称后台数据显示制动系统正常，已向警方提交数据。"
        "5月7日消息，市场监管总局约谈云驰汽车：要求其排查刹车隐患。云驰汽车股价大跌12%：市值一天蒸发80亿元。"
        "5月8日消息，云驰汽车召回3万辆轿车：即日起免费更换刹车部件。"
        "5月9日消息，云驰汽车被罚款500万元。"
    )
    assert len("".join(summary.values())) <= MAX_SUMMARY_LENGTH
    assert event.load_results().title == "测试事件"
    assert event.load_results()[queries.CHRONOLOGY_STEP].metadata["name"] == "云驰汽车刹车失灵事件"

    developments = queries.load_developments(event.load_results())
    assert not any("如何" in item.headline for item in developments)
    shares, fine = (next(item for item in developments if word in item.headline) for word in ("股价", "罚款"))
    edits = override_development(ChronologyEdits(), shares, is_hidden=True)
    event.save_settings(override_development(edits, fine, headline="监管部门作出处罚", kind="recovery"))
    summary = summarize_by_role(event)
    assert "股价" not in summary["development"]
    assert summary["development"].endswith("5月9日消息，监管部门作出处罚。")


def test_a_dispute_opens_with_its_most_posted_first_title_and_each_apology_keeps_its_date(workspace):
    news = [
        (0, "【#云驰主播让顾客找找自己原因#】5月5日晚，云驰主播在直播中让嫌贵的顾客反思自己。"),
        (5, "【#云驰主播道歉#】6日中午，云驰主播发文致歉，称自己说了不恰当的话。"),
        (30, "【#云驰主播哭着道歉#】7日下午，云驰主播再次致歉，称辜负了顾客的信任。"),
    ]
    openings = [f"#云驰主播让顾客找找自己原因#云驰{noun}" for noun in ("主播", "客服", "品牌", "的价格", "的产品")]
    event = analyse_posts(workspace, news, list_complaints(1, openings))
    assert "5月5日晚，云驰主播在直播中让嫌贵的顾客反思自己" in summarize_by_role(event)["event"]
    developments = queries.load_developments(event.load_results())
    assert [(item.kind, item.time.day) for item in developments] == [("incident", 6), ("response", 6), ("response", 7)]


def test_an_earthquake_is_not_confused_with_an_aftershock_or_an_earlier_one(workspace):
    news = [
        (0, "【地震快讯】中国地震台网自动测定：5月6日7时55分在云南大理附近发生5.9级左右地震，最终结果以正式速报为准。"),
        (0.2, "【#云南大理6.1级地震#】中国地震台网正式测定：5月6日7时55分在云南大理发生6.1级地震，震源深度8千米。"),
        (2, "【大理再发生4.2级余震】5月6日9时40分，云南大理发生4.2级余震。"),
        (3, "【云南启动地震二级应急响应】救援力量赶往大理。"),
        (4, "【云南6.5级地震造成617人死亡】那次地震的震中也在山区。"),
        (9, "【大理地震已致9人遇难】截至6日16时，地震造成9人遇难。"),
    ]
    opinions = list_complaints(1, ["#云南大理6.1级地震#救援太慢", "大理地震后还在停电", "地震把房子震裂了"])
    event = analyse_posts(workspace, news, opinions)
    summary = summarize_by_role(event)
    assert summary["event"].endswith("5月6日7时55分在云南大理发生6.1级地震，震源深度8千米。")
    assert "9人遇难" in summary["tolls"]
    assert "617" not in "".join(summary.values())
    assert event.load_results()[queries.CHRONOLOGY_STEP].metadata["name"] == "云南大理6.1级地震"


def test_comments_give_unverified_retellings_and_the_new_terms_of_a_later_wave(workspace):
    openings = [f"云驰{noun}" for noun in ("的刹车", "客服", "老板", "门店", "的产品", "刹车问题", "这个品牌")]
    opinions = [*list_complaints(0, openings), *list_complaints(1, ["云驰道歉没有诚意"]), (2, "云驰已经发文道歉了")]
    later_openings = [
        f"云驰员工{words}" for words in ("的工资", "被欠工资", "没拿到工资", "讨要工资", "半年没工资", "工资")
    ]
    event = analyse_posts(workspace, opinions=[*opinions, *list_complaints(24 * 20, later_openings)])
    summary = summarize_by_role(event)
    assert summary["retellings"] == "据网民转述（未经核实）：“云驰已经发文道歉了”。"
    assert summary["waves"].startswith("5月26日讨论再度升温")
    assert "“工资”" in summary["waves"]
    results = event.load_results()
    assert not queries.has_news_chronology(results)
    assert queries.load_official_responses(results) == []
    assert "未经核实" in build_chronology_section(results).blocks[0].text


def test_everyday_discussion_is_not_presented_as_an_event(workspace):
    opinions = [
        (0, f"云驰手机的{part}{praise}")
        for part in ("屏幕", "拍照", "续航", "外观", "手感", "系统")
        for praise in ("很好用", "真不错，很喜欢", "太棒了", "让人惊喜", "非常满意", "值得推荐")
    ]
    summary = summarize_by_role(analyse_posts(workspace, opinions=opinions))
    assert list(summary) == ["subject"]
    assert "日常讨论" in summary["subject"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("记者从应急局获悉，6日8时，大理一仓库发生火灾，造成3人死亡。", ["6日8时，大理一仓库发生火灾"]),
        ("【快讯】16日，#台风白鹭# 在浙江温岭沿海登陆。#台风#", ["16日，台风白鹭在浙江温岭沿海登陆"]),
        ("由于降雨可能加强，浙江省防指将应急响应提升至Ⅰ级。", ["浙江省防指将应急响应提升至Ⅰ级"]),
        ("网传昨夜发生意外，大理一座大桥发生垮塌事故。", []),
        ("企业负责人表示，涉事产品不存在质量问题。", ["企业负责人表示，涉事产品不存在质量问题"]),
        ("大理一座大桥发生垮塌事故？经核实系谣言。", []),
        ("5月6日，云南大理。其中两人已经被送往医院。", []),
        ("05月06日大理一仓库发生火灾，救援正在进行来源：云岭日报", ["5月6日大理一仓库发生火灾"]),
        ("消防员已经赶到火灾现场，伤亡情况正在核实。", ["消防员已经赶到火灾现场"]),
    ],
)
def test_sentences_keep_their_meaning_outside_their_post(text, expected):
    assert extract_sentences(text) == expected


def test_the_story_that_the_public_discusses_displaces_routine_news(workspace):
    measures = [
        "消防调派车辆赶赴震区",
        "医疗队抵达震区救治伤员",
        "电力部门抢修受损线路",
        "通信公司调集应急基站",
        "民政部门调拨棉被",
        "武警官兵连夜转移群众",
        "交警对进城道路实施管制",
        "财政部门下拨救灾资金",
        "疾控部门开展环境消杀",
        "全州景区暂停开放",
        "铁路部门扣停过境列车",
        "地质专家排查滑坡隐患",
    ]
    news = [(0, "【云南大理发生6.1级地震】震源深度8千米。"), *((2, f"【大理地震：{text}】") for text in measures)]
    news.append((3, "【大理地震致青龙水库渗水】下游村庄被淹。"))
    openings = ["大理地震后青龙水库渗水", "地震让水库下游被淹", "大理水库渗水没人管", "地震后下游村庄没人通知"]
    summary = summarize_by_role(analyse_posts(workspace, news, list_complaints(4, openings)))
    assert "青龙水库渗水：下游村庄被淹" in summary["development"]
    assert not all(text in summary["development"] for text in measures)


def test_a_day_is_one_paragraph_that_gives_its_date_once_and_its_unverified_claims_last():
    def build_item(text, is_news=True):
        development = Development(text, START, True, "response", text, 1, None, False, 0)
        return StoryItem(development, Excerpt(text, text, 0, START, False, None, False, is_news, False))

    items = [build_item("门店已关闭", False), build_item("5月6日，约谈开始"), build_item("公司5月6日称将于5月16日召回")]
    assert [paragraph.text for paragraph in build_story_sentences(items)] == [
        "5月6日消息，约谈开始。公司当日称将于5月16日召回。有网帖称（未经核实），门店已关闭。"
    ]


def test_a_hashtag_on_an_unrelated_post_does_not_make_its_author_the_source():
    def is_unrelated(text):
        (headline,) = extract_headlines(Document(text, 0, START, True, 1, 0, "云岭日报"))
        return headline.is_unrelated_tag()

    assert is_unrelated("#云驰汽车股价低开#网传“车主在门店晕倒”图片系旧图拼接，与本次事件无关。")
    assert not is_unrelated("#云驰汽车股价低开#受刹车事件影响，云驰汽车股价开盘后一度下跌超过百分之四。")


def test_a_file_of_comments_is_outlined_by_its_distinctive_terms(workspace):
    openings = [
        "云驰汽车刹车异响",
        "云驰汽车的方向盘抖动",
        "云驰汽车电池鼓包",
        "云驰汽车车门生锈",
        "云驰汽车今天又这样",
    ]
    sentences = build_summary_sentences(analyse_posts(workspace, opinions=list_complaints(0, openings)).load_results())
    (terms,) = [sentence.text for sentence in sentences if sentence.role == "terms"]
    assert "异响" in terms and "云驰" not in terms and "今天" not in terms


def test_the_cut_clause_of_a_truncated_post_is_not_printed(workspace):
    news = [*BRAND_NEWS, (80, "【云驰汽车董事长辞职】公司已任命新的负责人，并将全面更 ...展开全文c")]
    results = analyse_posts(workspace, news, list_complaints(1, ["云驰汽车刹车失灵"])).load_results()
    headlines = [item.headline for item in queries.load_extracted_developments(results)]
    assert any("辞职" in text for text in headlines) and not any("全面更" in text for text in headlines)
