import polars as pl
import pytest

from pipeline.text.help_requests import is_help_request


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("我妹〔姓名〕一个人在出租屋，门被水顶住打不开了", True),
        ("岳父〔姓名〕脑出血，救护车说路上水太深来不了", True),
        ("汉川 〔姓名〕师傅 〔电话〕 鱼塘棚子里困了俩人", True),
        ("牧场积雪一米 缺草料 〔姓名〕 〔电话〕", True),
        ("挖掘机两台随时待命，不收钱，塌方的村子联系〔姓名〕〔电话〕", False),
        ("明天的婚宴因暴雨改期，有疑问请联系〔姓名〕〔电话〕", False),
        ("〔姓名〕一家已经获救，请不要再打〔电话〕了", False),
        ("公司要上市了，〔姓名〕真的可能会失踪的", False),
        ("【商场枪击致三人死亡】〔姓名〕14岁，另有数人受伤", False),
    ],
)
def test_masked_person_in_danger_is_a_request_without_a_plea(text, expected):
    assert is_help_request(pl.Series([text])).to_list() == [expected]
