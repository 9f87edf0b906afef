import csv
import io
from dataclasses import replace
from types import SimpleNamespace

import polars as pl
import pytest

from pipeline.core.digests import hash_text
from pipeline.core.errors import InsufficientDataError
from pipeline.features.concerns.algorithms.grouping import _remove_restatements, find_concerns
from pipeline.features.concerns.algorithms.space import ConcernSpace
from pipeline.features.concerns.algorithms.spans import score_sentences
from pipeline.features.concerns.queries import build_concerns_export, get_concern_rows, load_concerns, load_viewpoints
from pipeline.features.concerns.settings import ConcernEdit, ConcernEdits, ConcernSettings
from pipeline.posts.selection import ALL_POSTS
from pipeline.reporting import key_concerns
from pipeline.reporting.context import ReportContext
from pipeline.reporting.reactions import build_reactions_report_section
from pipeline.reporting.settings import ReportPlan
from pipeline.text.sentence_vectors import load_aspects
from tests.pipeline.features.concerns.test_concerns import REFUND, build_posts, count_members
from tests.support import create_analysed_event, open_page

BOYCOTT = [
    "以后再也不买这家店的东西了",
    "坚决抵制这种无良企业",
    "这个品牌已经拉黑了，太恶心",
    "消费者只能用脚投票，气死了",
    "不整改就不会再去这家店消费",
    "全家都抵制这个垃圾品牌",
]
PRICES = ["一碗面的价格太贵了", "为什么菜品的价格这么高", "这家店涨价太离谱", "门店凭什么又涨价"]
PRAISE = ["这次救援的速度太给力了", "抢修的效率高，必须点赞", "政府反应快，很给力", "救援队伍真给力"]


@pytest.fixture
def brand_event(workspace):
    content = io.StringIO()
    rows = [(f"2024-08-01 {hour:02}:00:00", text) for hour, text in enumerate(BOYCOTT + PRICES)]
    csv.writer(content).writerows([("time", "text"), *rows])
    return create_analysed_event(workspace, content.getvalue().encode(), targets=["posts", "concerns"])


def test_stances_are_viewpoints_and_complaints_are_concerns():
    result = find_concerns(build_posts(BOYCOTT + REFUND), ConcernSettings(), "brand")
    assert result.concerns.select("key", "is_viewpoint").rows() == [("aspect:Refunds", False), ("aspect:Boycott", True)]
    assert any(result.concerns["title"][1] in text for text in BOYCOTT)


def test_a_post_counts_toward_one_concern_and_one_viewpoint():
    result = find_concerns(build_posts([*BOYCOTT, *PRICES, "价格太贵了，再也不买了"]), ConcernSettings(), "brand")
    assert count_members(result) == {("Prices", "own"): 5, ("Boycott", "own"): 7}


def test_praise_is_a_viewpoint_only_in_positive_posts():
    result = find_concerns(build_posts(PRAISE, polarity="positive"), ConcernSettings(), "disaster")
    assert count_members(result) == {("Response praised", "own"): 4}
    negative_texts = ["天气太不给力了", "手机信号不给力", "队友真不给力啊", "今天的网速不给力"]
    with pytest.raises(InsufficientDataError):
        find_concerns(build_posts(negative_texts), ConcernSettings(), "disaster")


def test_satisfied_posts_form_no_concern():
    texts = ["公交司机开得很稳", "地铁延长了运营时间，很方便", "公交班次很多", "地铁站的服务很好"]
    with pytest.raises(InsufficientDataError):
        find_concerns(build_posts(texts, polarity="positive"), ConcernSettings(), "disaster")


@pytest.mark.parametrize("sentence", ["有没有刚出城的说下路况", "受困群众可到学校领取食品", "唯独鸡蛋买不到一个"])
def test_questions_to_other_users_tips_and_fragments_are_not_titles(sentence):
    assert score_sentences(pl.Series([sentence]))["quality"].item() < 0.06


def test_report_lists_a_viewpoint_with_its_posts(brand_event):
    results = brand_event.load_results()
    (viewpoint,) = load_viewpoints(results)
    paragraph = build_reactions_report_section(ReportContext(results, ReportPlan("briefing"))).blocks[0]
    assert paragraph.text == f"主要观点有“{viewpoint.subject}”（同类{len(BOYCOTT)}条）。"
    assert paragraph.rows == get_concern_rows(results, ALL_POSTS, viewpoint.id, "own") == tuple(range(len(BOYCOTT)))
    assert viewpoint.subject not in build_concerns_export(results)["name"]
    assert viewpoint.id not in [concern.id for concern in load_concerns(results)]


def test_page_lists_a_viewpoint_in_its_own_tab(brand_event):
    (viewpoint,) = load_viewpoints(brand_event.load_results())
    page = open_page("concerns", brand_event)
    page.query_params["tab"] = "viewpoints"
    page.run()
    selector = next(box for box in page.selectbox if box.label == "查看哪种观点的微博")
    assert not page.exception and selector.options == [f"1. {viewpoint.subject}"]


def test_hidden_viewpoint_is_not_listed(brand_event):
    (viewpoint,) = load_viewpoints(brand_event.load_results())
    brand_event.save_settings(ConcernEdits((ConcernEdit(hash_text(viewpoint.key), hidden=True),)))
    with pytest.raises(InsufficientDataError):
        load_viewpoints(brand_event.load_results())


def test_a_minority_side_is_reported_beside_larger_viewpoints(brand_event, monkeypatch):
    (viewpoint,) = load_viewpoints(brand_event.load_results())
    stances = ["critical", "critical", "neutral", "critical", "critical", "defending"]
    viewpoints = [
        replace(viewpoint, id=index, stance=stance, own_count=own_count)
        for index, (stance, own_count) in enumerate(zip(stances, [200, 150, 120, 90, 80, 6], strict=True))
    ]
    monkeypatch.setattr(key_concerns, "load_viewpoints", lambda *arguments: viewpoints)
    context = SimpleNamespace(results=None, selection=ALL_POSTS)
    assert [item.id for item in key_concerns.select_key_viewpoints(context)] == [0, 1, 2, 5]


@pytest.mark.parametrize(
    ("title", "aspect", "is_retained"),
    [
        ("以后再也不敢去青禾门店了", "Boycott", False),
        ("不敢去青禾门店的人想多了", "Continued support", True),
        ("青禾门店贵不是重点，新鲜才是", "The real issue", True),
    ],
)
def test_a_critical_viewpoint_restates_a_concern_only_by_words_besides_the_event_name(title, aspect, is_retained):
    space = ConcernSpace.fit(pl.Series([f"青禾门店{index}" for index in range(100)]), [])
    rows = [
        {"title": "青禾门店更不敢去了", "aspect": None, "is_viewpoint": False},
        {"title": title, "aspect": load_aspects()["en"].index_of(aspect), "is_viewpoint": True},
    ]
    points = [(row, pl.DataFrame({"said": [index]})) for index, row in enumerate(rows)]
    assert len(_remove_restatements(points, space)) == 1 + is_retained
