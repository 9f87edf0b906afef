import polars as pl
import pytest

from pipeline.text.masking import mask_contacts


def mask_text(text):
    return mask_contacts(pl.Series([text])).item()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("负责人田野 13700010001 缺帐篷", "负责人〔姓名〕 〔电话〕 缺帐篷"),
        ("发电机在时建设那里，13700010001", "发电机在〔姓名〕那里，〔电话〕"),
        ("志强，13700010001，会游泳", "〔姓名〕，〔电话〕，会游泳"),
        ("联系人：小叶子，13700010001", "联系人：〔姓名〕，〔电话〕"),
        ("要沙袋找二虎，要船找建民，电话都是13700010001", "要沙袋找〔姓名〕，要船找〔姓名〕，电话都是〔电话〕"),
        ("被困 许 文 杰 13700010001", "被困 〔姓名〕 〔电话〕"),
        ("两人受伤 阿布都热依木 13700010001", "两人受伤 〔姓名〕 〔电话〕"),
        ("起火的是对门，苏奶奶还在屋里，快来人", "起火的是对门，〔姓名〕奶奶还在屋里，快来人"),
    ],
)
def test_name_with_low_log_odds_is_masked_by_position(text, expected):
    assert mask_text(text) == expected


@pytest.mark.parametrize("wording", ["船已进水", "已获救", "圩堤漏水", "路断了", "鸭场被淹", "没人接", "会游泳"])
def test_request_wording_beside_a_number_is_retained(wording):
    assert mask_text(f"联系人王建国13700010001，{wording}") == f"联系人〔姓名〕〔电话〕，{wording}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("求助，我同事宦峰困在电梯里", "求助，我同事〔姓名〕困在电梯里"),
        ("求助，爷爷刘妮的氧气瓶只够到今晚", "求助，爷爷〔姓名〕的氧气瓶只够到今晚"),
    ],
)
def test_mask_excludes_the_word_after_a_two_character_name(text, expected):
    assert mask_text(text) == expected


@pytest.mark.parametrize("brand", ["康师傅", "李宁", "张小泉", "周大福"])
@pytest.mark.parametrize("template", ["{}客服电话4000000000打不通", "{}公布退货办法，消费者可联系购买渠道"])
def test_brand_named_like_a_person_is_retained(brand, template):
    assert mask_text(template.format(brand)) == template.format(brand)


def test_contact_before_company_wording_is_masked():
    assert mask_text("联系人：张小泉售后 13700010001").startswith("联系人：〔姓名〕")
