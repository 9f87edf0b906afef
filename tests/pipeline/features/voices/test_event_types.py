"""Event type detection on invented events."""

import polars as pl
import pytest

from pipeline.features.voices.algorithms.event_types import detect_event_type

REPLIES = ["真的假的", "关注后续", "转给家里人看看", "唉", "怎么会这样", "等一个结果"]
#: Expected type and posts, by event.
EVENTS = {
    "earthquake": ("disaster", ["刚才震感好强", "房子裂了，今晚睡帐篷", "余震不断", "已致12人遇难", "捐了点钱"]),
    "fire": ("disaster", ["对面商场浓烟滚滚", "消防员进去了", "老板说楼里还有人被困", "明火已扑灭", "餐厅先烧的"]),
    "gas_explosion": ("disaster", ["烧烤店发生爆炸", "救援还在进行", "老板被控制了", "31人遇难", "玻璃全碎了"]),
    "blizzard": ("disaster", ["高速上堵了一夜", "冻雨把树压断了", "高铁停运", "暴雪还要下两天", "车上的人被困20小时"]),
    "car_fire": ("brand", ["又一辆起火了", "车主说门打不开", "事故致2人死亡", "该召回了", "车企还不回应"]),
    "food_safety": ("brand", ["奶茶里喝出虫子", "后厨太脏了", "再也不买了", "道歉有什么用", "过期的还在用"]),
    "livestream": ("brand", ["主播带的货是假的", "必须退一赔三", "客服不理人", "月饼根本不是香港的", "虚假宣传"]),
    "bullying": ("general", ["学校为什么不管", "孩子太可怜了", "教育局已介入", "家长要求看监控", "手机里有视频"]),
    "examination": ("general", ["分数线出来了", "今年数学太难", "志愿怎么填", "复读一年吧", "考场空调坏了"]),
    "assault": ("general", ["打人的抓到了吗", "警方通报了", "必须严惩", "2人受伤", "就在烧烤摊门口"]),
}  # fmt: skip


def detect_type(texts, override=None):
    return detect_event_type(pl.Series(texts, dtype=pl.String), pl.repeat(False, len(texts), eager=True), override)


@pytest.mark.parametrize("name", EVENTS)
def test_event_type_of_invented_event(name):
    expected, texts = EVENTS[name]
    assert detect_type((texts + REPLIES) * 5)["event_type"] == expected


def test_override_replaces_only_the_type_in_force():
    metadata = detect_type(EVENTS["earthquake"][1] * 5, "general")
    assert (metadata["event_type"], metadata["detected_type"]) == ("general", "disaster")
    assert metadata["has_casualties"]


@pytest.mark.parametrize("texts", [[], ["客服不理人"]])
def test_too_few_posts_are_a_general_event(texts):
    assert detect_type(texts)["event_type"] == "general"
