import pytest

from pipeline.text.usability import predict_usability


@pytest.mark.parametrize(
    "aside",
    [
        "我哥当年也买过这个牌子，早知道不买啦～",
        "不是，你咋还在这儿吃瓜呢，这波操作真离谱",
        "看来刹车大概是去度假了吧（狗都不信）",
    ],
)
def test_statement_is_usable_and_aside_is_not(aside):
    statement = "刹车问题已经影响行车安全，希望厂家尽快公布检测结果。"
    statement_probability, aside_probability = predict_usability([statement, aside])
    assert aside_probability < 0.3 < 0.6 < statement_probability


def test_no_excerpts_give_no_probabilities():
    assert predict_usability([]) == []
