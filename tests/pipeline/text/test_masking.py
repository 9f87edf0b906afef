import json
import re
from pathlib import Path

import polars as pl
import pytest

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.posts.importing.preparation import read_texts
from pipeline.text.masking import mask_contacts
from pipeline.text.pseudonyms import Pseudonymizer

CASE_DIRECTORY = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASE_DIRECTORY / "expected.json").read_text(encoding="utf-8"))


def mask_text(text):
    return mask_contacts(pl.Series([text])).item()


@pytest.mark.parametrize("file_name", EXPECTED)
def test_case_file_loses_only_its_personal_details(file_name):
    text = "\n".join(read_texts(CASE_DIRECTORY / file_name, "secret")["text"])
    assert [detail for detail in EXPECTED[file_name]["text_lacks"] if detail in text] == []
    assert [phrase for phrase in EXPECTED[file_name]["text_keeps"] if phrase not in text] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("联系人：张某某，李某某：13900001111", "联系人：〔姓名〕，〔姓名〕：〔电话〕"),
        ("13900001111（赵先生）", "〔电话〕（〔姓名〕先生）"),
        ("王村镇被困，联系张建国电话13900001111", "王村镇被困，联系〔姓名〕电话〔电话〕"),
        ("寻人：陈雨桐，女，19岁。雨桐看到请回电", "寻人：〔姓名〕，女，19岁。〔姓名〕看到请回电"),
        ("失联名单：周明、白雪、欧阳娜", "失联名单：〔姓名〕、〔姓名〕、〔姓名〕"),
        ("同事的父亲钱守义两天没消息了", "同事的父亲〔姓名〕两天没消息了"),
        ("联系人：买买提·艾力 电话见图", "联系人：〔姓名〕 电话见图"),
        ("联系人:王 磊 13900001111", "联系人:〔姓名〕 〔电话〕"),
        ("护照号E12345678，捡到EA1234567", "护照号〔证件号〕，捡到〔证件号〕"),
        ("台胞证 01234567，A123456789", "台胞证 〔证件号〕，〔证件号〕"),
        ("0912-345-678或+886 912 345 678", "〔电话〕或〔电话〕"),
        ("电话9123 4567，(852) 6123 4567", "电话〔电话〕，〔电话〕"),
        ("139、0000、1251", "〔电话〕"),
        ("座机0371-61234567/61234568", "座机〔电话〕/〔电话〕"),
        ("微信搜索 xugouhelp，加微信好友xugou88", "微信搜索 〔账号〕，加微信好友〔账号〕"),
        ("虚构小区12-1502，虚构村3排5号，房间号806", "虚构小区〔门牌〕，虚构村〔门牌〕，房间号〔门牌〕"),
        ("3号楼2门501，B座12楼1203", "〔门牌〕，〔门牌〕"),
    ],
)
def test_personal_details_are_masked(text, expected):
    assert mask_text(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "韩红基金会捐了物资，市长侯红看望被困群众",
        "王一博先生和钟南山都转发了求助",
        "李家庄、周口、张家港有人被困，被困人员安全转移",
        "联系人：村委会，联系人：见图",
        "王先生今天请我吃饭",
        "第1-2-3名，会期2021-7-20，小区3-5天来电，比分108-102",
        "合计1606500000000元，客服电话400-820-8820",
    ],
)
def test_public_names_and_figures_are_retained(text):
    assert mask_text(text) == text


def test_masking_is_idempotent():
    lines = (ASSETS_DIRECTORY / "privacy/help_posts_development.txt").read_text(encoding="utf-8").splitlines()
    masked = mask_contacts(pl.Series([*(re.sub("[{}<>〖〗]", "", line) for line in lines), "", None]))
    assert mask_contacts(masked).to_list() == masked.to_list()


@pytest.mark.parametrize("nickname", ["甲・乙", "甲‧乙", "Zoë甲"])
def test_mention_with_separator_gets_the_pseudonym_of_the_account(nickname):
    pseudonymizer = Pseudonymizer("secret")
    pseudonym = pseudonymizer.replace_account_names(pl.Series([nickname])).item()
    assert pseudonymizer.replace_mentions(pl.Series([f"谢谢@{nickname} 提醒"])).item() == f"谢谢@{pseudonym} 提醒"


def test_name_found_near_a_cue_is_masked_throughout_a_long_post():
    filler = "河水还在上涨。" * 100
    text = f"张建国上午来过。{filler}联系人张建国13900001111。{filler}王先生请客。{filler}寻人：陈雨桐，女"
    expected = f"〔姓名〕上午来过。{filler}联系人〔姓名〕〔电话〕。{filler}王先生请客。{filler}寻人：〔姓名〕，女"
    assert mask_text(text) == expected
