import polars as pl
import pytest

from pipeline.text.masking import mask_contacts


def mask_text(text):
    return mask_contacts(pl.Series([text])).item()


@pytest.mark.parametrize(
    "text",
    [
        "求助！场坝附近老楼，两位老人困在三楼",
        "平永、八开的村子断了信号，急需救援",
        "有人被困吗？谁知道车民那边的情况",
        "桂平被困群众已转移",
        "救命，水尚仁佳小区进水了",
        "东辛庄我奶奶被困",
        "省道林桐线被冲毁，有人被困",
        "孕妇被困在尚锦佳园，尚锦和园也进水了",
        "尚义路向东方向漏电，求助",
    ],
)
def test_place_in_a_request_is_retained(text):
    assert mask_text(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "田全被淹，罗汉果棚子也倒了",
        "正在转移被困群众，余震仍在持续",
        "多处被淹，柳江超警",
        "被困时要淡定，先求救",
        "一名高危孕妇需要转移",
        "妈妈和妹妹被困",
        "两名伤者均为女性",
        "有人受伤，疑凶14岁",
        "蔚来、理想等车企回应车主被困",
        "#康师傅致歉# 求求了",
        "多名富士康工人被困",
    ],
)
def test_word_or_brand_spelled_like_a_name_is_retained(text):
    assert mask_text(text) == text


@pytest.mark.parametrize(
    "text",
    [
        "#洪灾致6人遇难##陆景珩新剧开机# 今天也要开心",
        "#陆景珩超话# 国民儿子陆景珩太好看了",
        "#两名司机失联##陆景珩新专辑#",
        "#陆景珩道歉# 陆景珩这次没得洗，求求别洗了",
        "失联人员仍在搜救（记者：宋海涛、李文哲、袁晓明）",
        "韩建国大使看望遇难者家属",
        "党委书记陈志明看望被困学生，陈志明要求尽快转移",
        "雷军捐了款，可被困的村子还没水喝",
        "龚俊粉丝为被困群众捐款",
    ],
)
def test_public_figure_in_a_hashtag_or_headline_is_retained(text):
    assert mask_text(text) == text


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("#寻人# #周晓彤# 穿白色羽绒服", "周晓彤"),
        ("#周晓彤加油# 已经失联三天", "周晓彤"),
        ("#何静怡失联三天# 请大家帮着问问", "何静怡"),
        ("#帮薛宝珍回家# #寻人#", "薛宝珍"),
        ("#暴雨互助#赵红军在配电房里#台风互助#求救", "赵红军"),
        ("#陆景珩超话# 联系人：陆景珩", "：陆景珩"),
        ("我爸张杰被困在仓库", "张杰"),
        ("成龙飞被困在厂房顶", "龙飞"),
        ("走失老人祝英台，穿红色外套", "祝英台"),
        ("我叔叔平永被困", "平永"),
        ("有人被困，窦桂梅在现场，电话13700010001", "窦桂梅"),
        ("有人被困，窦桂梅在现场，快去", "窦桂梅"),
        ("罗汉果 13700010001", "罗汉果"),
        ("失联人员 潘志刚男42岁", "潘志刚"),
        ("小吕送外卖时失联了", "小吕"),
        ("求助，胡小敏在医院，药快用完了", "胡小敏"),
    ],
)
def test_exemption_does_not_apply_to_a_contact_or_a_victim(text, name):
    assert name not in mask_text(text)
