import random
import re

import polars as pl
import pytest

from pipeline.posts.importing.preparation import read_texts
from pipeline.text.cleaning import extract_own_text
from pipeline.text.masking import mask_contacts
from pipeline.text.pseudonyms import Pseudonymizer
from tests.pipeline.posts.importing.support import SECRET, write_export

WORDS = [
    "地铁2号线停运",
    "积水<30厘米",
    "#暴雨#",
    "雨太大了！",
    "看原图更清楚",
    "O型血告急",
    "A&B路口",
    "3小时降雨201.9毫米",
    "🙏",
]
BOILERPLATE = [
    " O网页链接", " http://t.cn/A6f8rFLm", " L某位博主的微博视频", " \u200b\u200b", "\xa0[组图共9张]\xa0原图",
    " 显示地图 ", " <a href='/x'><span class=\"surl-text\">网页链接</span></a>", "<br />",
    " 2郑州·金水区", " ...全文", " 收起全文d",
]  # fmt: skip


def import_rows(tmp_path, *rows, header=("text",)):
    return read_texts(write_export(tmp_path / "a.csv", [header, *rows]), SECRET)


def test_cleaning_removes_boilerplate_and_retains_content():
    rng = random.Random(0)
    texts = ["，".join(rng.sample(WORDS, rng.randint(1, 4))) for _ in range(500)]
    raw_texts = [
        text + "".join(BOILERPLATE[i] for i in sorted(rng.sample(range(len(BOILERPLATE)), 3))) for text in texts
    ]
    assert extract_own_text(pl.Series(raw_texts)).to_list() == texts
    assert extract_own_text(pl.Series(texts)).to_list() == texts


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("轉發微博", ""),
        ("//@甲:太惨了", ""),
        ("同意[泪]http://t.cn/A6x1//@甲:太惨了", "同意[泪]"),
        ("回复@甲:注意安全", "注意安全"),
        ("颱風來了，請大家注意安全", "台风来了，请大家注意安全"),
        ("乾隆白菜 2个人吃", "乾隆白菜 2个人吃"),
        ("OLED屏幕不错L数码ABC的微博视频", "OLED屏幕不错"),
        ("&lt;b&gt;是标签", "<b>是标签"),
        ("#互助[超话]#加油", "#互助超话#加油"),
    ],
)
def test_extract_own_text_returns_cleaned_author_text(raw, expected):
    assert extract_own_text(pl.Series([raw])).item() == expected


def test_scraped_repost_is_split_from_quoted_post(tmp_path):
    raw = (
        "  甲甲  \xa0转发了\xa0@乙乙\xa0的微博:[求助]船在哪里 乙乙的微博视频"
        "  \xa0原文转发[3] \xa0原文评论[6]  转发理由: 扩[泪]//@丙丙:急[心]"
        "  \xa0 07月21日 16:17  \xa0关注她 \xa0举报\xa0收藏\xa0操作 "
    )
    posts = import_rows(tmp_path, [raw], ["没写完...全文"]).to_dicts()
    parent_pseudonym, chain_pseudonym = Pseudonymizer(SECRET).replace_account_names(pl.Series(["乙乙", "丙丙"]))
    assert (posts[0]["text"], posts[0]["own_text"], posts[0]["relayed"]) == (
        f"扩//@{chain_pseudonym}:急",
        "扩[泪]",
        f"//@{chain_pseudonym}:急[心]",
    )
    assert (posts[0]["quoted"], posts[0]["parent_author"], posts[0]["is_repost"]) == (
        "【求助】船在哪里",
        parent_pseudonym,
        True,
    )
    assert [(row["truncated"], row["own_text"]) for row in posts] == [(False, "扩[泪]"), (True, "没写完")]


def test_quoted_text_excludes_removal_notices_and_retains_apologies(tmp_path):
    originals = [
        "抱歉，此微博已被作者删除。查看帮助：http://t.cn/Rfd3rQV",
        "该账号因被投诉违反法律法规和《微博社区公约》的相关规定，现已无法查看。查看帮助",
        "抱歉，这批产品确有问题，我们全部召回",
    ]
    posts = import_rows(tmp_path, *([f"某人 转发了微博:{original} 转发理由:看看"] for original in originals))
    assert posts["quoted"].to_list() == [None, None, originals[2]]


def test_only_verified_organisations_keep_their_names(tmp_path):
    posts = import_rows(
        tmp_path,
        ["某市应急发布", "蓝V", "谢谢@小雨_A 提醒", ""],
        ["小雨_A", "金V", "@某市应急发布 @路人甲快来帮忙，写信到 rain@example.com", "某市应急发布,路人甲"],
        ["某某日报", "蓝V", "快讯", ""],
        header=("用户昵称", "user_authentication", "text", "艾特用户"),
    )
    author_pseudonym, mention_pseudonym = Pseudonymizer(SECRET).replace_account_names(pl.Series(["小雨_A", "路人甲"]))
    assert re.fullmatch("用户[0-9a-f]{8}", author_pseudonym)
    assert posts.select("author", "account_type").rows() == [
        ("某市应急发布", "official"),
        (author_pseudonym, "public"),
        ("某某日报", "media"),
    ]
    assert posts["text"][:2].to_list() == [
        f"谢谢@{author_pseudonym} 提醒",
        f"@某市应急发布 @{mention_pseudonym} 快来帮忙，写信到 〔邮箱〕",
    ]
    assert Pseudonymizer("another secret").replace_account_names(pl.Series(["小雨_A"])).item() != author_pseudonym


def test_any_mobile_number_is_masked_in_any_spelling():
    rng = random.Random(0)
    spellings = [
        lambda n: n,
        lambda n: f"+86 {n[:3]} {n[3:7]} {n[7:]}",
        lambda n: f"{n[:3]}-{n[3:7]}-{n[7:]}",
        lambda n: f"{n[:4]} {n[4:7]} {n[7:]}",
        lambda n: " ".join(n),
        lambda n: n.translate(str.maketrans("0123456789", "０１２３４５６７８９")),
        lambda n: n.translate(str.maketrans("0123456789", "零幺二三四五六七八九")),
        lambda n: "".join(f"{digit}\ufe0f\u20e3" for digit in n),
        lambda n: n + n,
    ]
    numbers = [f"1{rng.randint(3, 9)}{rng.randrange(10**9):09d}" for _ in range(900)]
    texts = pl.Series([f"联系{rng.choice(spellings)(number)}急" for number in numbers])
    assert mask_contacts(texts).unique().to_list() == ["联系〔电话〕急"]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("138-1234-5678一家三口", "〔电话〕一家三口"),
        ("13812345678/15912345678", "〔电话〕/〔电话〕"),
        ("座机(0371)6123 4567，电话：61234567", "座机〔电话〕，电话：〔电话〕"),
        ("身份证41010519900307123X", "身份证〔证件号〕"),
        ("卡号6222 0212 3456 7890 123", "卡号〔卡号〕"),
        ("微信：rain_2021，QQ群123456，加vx abc123", "微信：〔账号〕，QQ群〔账号〕，加vx 〔账号〕"),
        ("金水区花园路12号阳光小区3号楼2单元501室被困", "金水区花园路〔门牌〕阳光小区〔门牌〕被困"),
        (
            "5栋1203有老人，联系人：王小二电话见图，车牌豫A12345",
            "〔门牌〕有老人，联系人：〔姓名〕电话见图，车牌〔车牌〕",
        ),
    ],
)
def test_details_are_masked(raw, expected):
    assert mask_contacts(pl.Series([raw])).item() == expected


def test_public_numbers_and_quantities_are_not_masked():
    texts = pl.Series(
        [
            "请拨打110、119、120或12345，客服400-820-8820",
            "2021-07-20 16:00至17:00降雨201.9毫米，损失120060000000元",
            "水位13.52 14.20 15.66 17.01米，受灾13664300人",
            "2333333333333，圆周率3.14159265358979",
            "紫荆山路5号线停运，3号楼停电，10栋500多人，第一单元测验",
            "微信支付崩了，iPhone13没信号",
        ]
    )
    assert mask_contacts(texts).to_list() == texts.to_list()
