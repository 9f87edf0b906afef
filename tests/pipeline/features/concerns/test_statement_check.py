from dataclasses import replace
from datetime import datetime

import pytest

from pipeline.engine.step import build_cache_key
from pipeline.features.concerns.algorithms.statement import match_statement
from pipeline.features.concerns.presenter import format_statement_summary
from pipeline.features.concerns.queries import load_concerns
from pipeline.features.concerns.settings import Statement
from tests.support import open_page


def load_power_concern(event):
    return next(concern for concern in load_concerns(event.load_results()) if concern.category == "供电")


@pytest.mark.parametrize(
    ("question", "statement", "verdict", "evasion"),
    [
        ("什么时候才能来水", "水厂抢修完毕，今晚起逐步送水。", "answered", None),
        ("什么时候恢复供电", "供电线路正在抢修，预计今晚10点恢复。", "answered", None),
        ("什么时候恢复供电", "供电线路正在抢修。", "deferred", "promise"),
        ("事故原因是什么", "事故已造成3人死亡，原因正在调查。", "deferred", "promise"),
        ("到底有多少人死亡", "事故已造成3人死亡，原因正在调查。", "answered", None),
        ("必须对官员追责", "对造谣者依法追责。", "deferred", "threat"),
        ("必须对官员追责", "两名责任人已被免职。对造谣者依法追责。", "answered", None),
        ("为什么没有媒体报道", "感谢媒体的关注和报道。", "deferred", "courtesy"),
        ("赔偿标准是什么", "赔偿标准暂不便透露。", "deferred", "refusal"),
        ("问题产品为什么还不下架", "是否下架，公司还在讨论。", "deferred", "promise"),
        ("为什么还不道歉", "我们向所有顾客道歉。", "answered", None),
        ("余额能退吗", "水厂抢修完毕，今晚起逐步送水。", "unanswered", None),
    ],
)
def test_only_facts_answer_a_question(question, statement, verdict, evasion):
    (match,) = match_statement([[question]], statement)
    assert (match.verdict, match.evasion) == (verdict, evasion)


@pytest.mark.parametrize("statement", ["", "。。。", "123 <b>", "的了"])
def test_a_statement_without_words_answers_nothing(statement):
    assert [result.answered for result in match_statement([["什么时候来水"], ["？？？"]], statement)] == [False, False]


def test_summary_counts_a_promise_as_unanswered(event):
    event.save_settings(Statement("供电问题正在调查。"))
    concern = replace(load_power_concern(event), detected_answer=None)
    assert concern.verdict == "deferred" and not concern.answered
    assert "1项关切中，1项未找到直接回应" in format_statement_summary([concern])


def test_answer_has_the_publication_time_of_the_statement(event):
    event.save_settings(Statement("全市已于今天恢复供电。", published=datetime(2020, 6, 1, 9)))
    answer = load_power_concern(event).answer
    assert (answer.row, answer.time.isoformat()) == (None, "2020-06-01T09:00:00+08:00")


def test_statement_verdict_can_be_overridden_on_page(event):
    page = open_page("concerns", event)
    page.query_params["tab"] = "statement"
    page.run()
    page.text_area[0].set_value("全市已于今天恢复供电。")
    next(button for button in page.button if button.label == "对照关切").click().run()
    concern = load_power_concern(event)
    assert concern.answered
    for override_count, label, verdict in ((1, "改为未回应", False), (0, "改为已回应", True)):
        page.button(key=build_cache_key("overrule", concern.key, label)).click().run()
        assert len(event.load_settings(Statement).rulings) == override_count
        assert load_power_concern(event).answered is verdict
