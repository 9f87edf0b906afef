import polars as pl
import pytest

from pipeline.text.masking import mask_contacts


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("我叫蒲小燕，住在硚口区", "蒲小燕"),
        ("叔叔宗立国尿毒症今天必须透析，哪家医院还能收", "宗立国"),
        ("我婆婆席桂花的救心丸吃完了", "席桂花"),
        ("团北村 涂家旺 七十多岁不肯走 现在水到窗台了 谁有船", "涂家旺"),
        ("岳父祝连城脑出血，救护车来不了", "连城"),
        ("宝宝果果高烧抽搐，电话13700010058", "果果"),
    ],
)
def test_name_is_masked_after_a_private_role_or_near_an_appeal(text, name):
    assert name not in mask_contacts(pl.Series([text])).item()


@pytest.mark.parametrize("text", ["昨天晚上和妈妈说了很久", "妈妈说贾老板给的太少", "求扩散，郭家嘴水库水位还在涨"])
def test_ordinary_words_near_a_role_or_an_appeal_are_retained(text):
    assert mask_contacts(pl.Series([text])).item() == text
