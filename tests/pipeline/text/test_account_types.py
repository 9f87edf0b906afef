"""Account types and retained names, with and without a verification column."""

import re

import polars as pl
import pytest

from pipeline.posts.importing.preparation import read_texts
from pipeline.posts.text_origin import classify_text_origins
from pipeline.text.account_names import classify_account_names
from tests.pipeline.posts.importing.support import SECRET, write_export

PSEUDONYM = "用户[0-9a-f]{8}"
NEWS_TEXT = "【城区三条主干道今晨恢复通行】积水已经排空。"


def import_posts(tmp_path, header, *rows):
    return read_texts(write_export(tmp_path / "export.csv", [header, *rows]), SECRET)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *((name, "media") for name in ("人民日报", "央视财经", "河南交通广播", "人民网四川频道", "云州晚报")),
        *((name, "official") for name in ("郑州发布", "平安北京", "江宁公安在线", "中国驻泰国大使馆", "云州消防")),
        *((name, "organisation") for name in ("中国红十字会", "郑州地铁", "武汉大学")),
        *((name, None) for name in ("摸鱼日报", "江湖日报", "郑州消防员小王", "人民日报读者", "平安喜乐", "小江日报")),
        *((name, None) for name in ("家里蹲大学", "北京夜宵局", "新歌发布", "@发布", "")),
    ],
)
def test_name_must_parse_completely_as_an_institution(name, expected):
    assert classify_account_names(pl.Series([name])).get(name) == expected


def test_institutions_keep_names_in_authors_mentions_and_repost_chains(tmp_path):
    posts = import_posts(
        tmp_path,
        ("用户昵称", "text"),
        ("郑州发布", "请减少外出"),
        ("小雨点", "@河南消防 辛苦了//@路人甲:转//@央视新闻:最新消息"),
    )
    assert posts["account_type"].to_list() == ["official", "public"]
    assert posts["author"][0] == "郑州发布"
    assert re.fullmatch(PSEUDONYM, posts["author"][1])
    assert re.fullmatch(f"@河南消防 辛苦了//@{PSEUDONYM}:转//@央视新闻:最新消息", posts["text"][1])


@pytest.mark.parametrize(
    ("column", "verified_value", "personal_value"),
    [("user_authentication", "蓝V", "黄V"), ("user_authentication", "蓝V", ""), ("是否认证", "是", "否")],
)
def test_personal_verification_overrides_the_name(tmp_path, column, verified_value, personal_value):
    posts = import_posts(
        tmp_path,
        ("用户昵称", column, "text"),
        ("郑州发布", verified_value, "感谢@北京天气 的提醒"),
        ("北京天气", personal_value, "下雨了"),
    )
    assert posts["account_type"].to_list() == ["official", "public"]
    assert "北京天气" not in "".join([*posts["author"], *posts["text"]])


def test_weak_suffix_requires_news_posts(tmp_path):
    posts = import_posts(
        tmp_path, ("用户昵称", "text"), ("灯塔新闻", NEWS_TEXT), ("柚子新闻", "今天好困"), ("小雨点", NEWS_TEXT)
    )
    assert posts["account_type"].to_list() == ["media", "public", "public"]


@pytest.mark.parametrize(
    ("text", "account_type", "expected"),
    [
        (f"#暴雨# {NEWS_TEXT}", "public", "news"),
        ("据市应急管理局消息，转移群众已全部安置。", "public", "news"),
        ("早安", "media", "news"),
        ("【求助】家里进水了", "public", "own"),
        ("据我所知，记者从来没来过", "public", "own"),
        ("雨太大了", "public", "own"),
        ("", "public", "relayed"),
    ],
)
def test_text_origin_follows_account_type_and_form(text, account_type, expected):
    assert classify_text_origins(pl.DataFrame({"own_text": [text], "account_type": [account_type]})).item() == expected
