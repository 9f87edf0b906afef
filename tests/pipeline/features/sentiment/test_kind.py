import polars as pl
import pytest

from pipeline.core.errors import InsufficientDataError, UserError
from pipeline.features.review.settings import OPINION_FILTERS
from pipeline.features.sentiment.algorithms import cache, word_pairs
from pipeline.features.sentiment.algorithms.kind import predict_kind
from pipeline.features.sentiment.algorithms.opinion_filters import OpinionFilters, train_opinion_filters
from pipeline.features.sentiment.algorithms.word_pairs import Arc, Parse, parse_texts
from pipeline.features.sentiment.settings import KindSettings


def classify_texts(texts, settings=None):
    posts = pl.DataFrame({"own_text": pl.Series(texts, dtype=pl.String)}).with_columns(is_repost=False)
    return predict_kind(posts, *cache.get_fast_engine().predict_with_features(posts["own_text"]), settings)


@pytest.mark.parametrize(
    ("text", "kind", "opinion"),
    [
        ("", "noise", 0),
        (None, "noise", 0),
        ("转发微博", "noise", 0),
        ("@用户12ab34cd @用户56ef78ab", "noise", 0),
        ("转发本条微博，抽两位送保温杯", "noise", 0),
        ("羽绒服反季特卖，全场三折，戳链接", "noise", 0),
        ("好心酸", "opinion", 1),
        ("[悲伤]", "opinion", 1),
        ("抽奖都是内定的，恶心", "opinion", 1),
        ("【地铁二号线今晚提前停运】记者从运营公司获悉，末班车提前至21时", "report", 0),
    ],
)
def test_predict_kind_returns_expected_labels(text, kind, opinion):
    assert classify_texts([text]).row(0) == (kind, opinion)


@pytest.mark.parametrize("name", ["default", *OPINION_FILTERS])
def test_opinion_filter_does_not_affect_help_or_noise(name):
    predictions = classify_texts(["水到二楼了，六个人被困在王村，求救援", "", "！"], KindSettings(name))
    assert predictions["kind"].to_list()[:2] == ["help", "noise"]
    assert classify_texts([], KindSettings(name)).is_empty()


def test_word_pairs_match_paper_example():
    (parse,) = parse_texts(["杭州的雨下太久了心情很不好"], "patterns")
    assert parse.list_combinations() == ["雨/下/太久", "心情/很/不好"]


def test_an_attribute_extends_a_combination():
    parse = Parse(["新", "店", "卖", "假货"], [Arc("ATT", 1, 0), Arc("SBV", 2, 1), Arc("VOB", 2, 3)])
    assert parse.list_combinations() == ["店/卖/假货", "新/店/卖/假货"]


def test_pairs_beyond_max_distance_are_excluded():
    (parse,) = parse_texts(["天气真的已经非常非常糟糕"], "patterns")
    assert "非常/糟糕" in parse.list_features()
    assert "天气/糟糕" not in parse.list_features()


def test_missing_parser_raises_user_error(monkeypatch):
    monkeypatch.setattr(word_pairs, "is_parser_installed", lambda: False)
    word_pairs._load_parser.cache_clear()
    with pytest.raises(UserError, match="spaCy"):
        classify_texts(["心情很不好"], KindSettings("w2_nb", "dependency"))


def test_naive_bayes_matches_known_probabilities():
    # Three words with Laplace's correction: P(good | opinion) = 3/6, P(good | none) = 1/4, and prior odds of 3/2.
    filters = OpinionFilters.train(pl.Series(["good day", "good", "rain"]), pl.Series([True, True, False]).to_numpy())
    assert filters.predict_probabilities("nb", pl.Series(["good", "unseen"])) == pytest.approx([3 / 4, 3 / 5], abs=1e-6)


def test_custom_filters_are_saved_and_used():
    # The labels are the reverse of the shipped filters' answers.
    texts = [f"{index}号 服务很差" for index in range(40)] + [f"{index}号 公司发布公告" for index in range(40)]
    examples = pl.DataFrame({"text": texts, "label": ["none"] * 40 + ["opinion"] * 40})
    name = train_opinion_filters(examples, "patterns")
    for filter_name in OPINION_FILTERS:
        assert classify_texts(["服务很差", "公司发布公告"], KindSettings(filter_name, trained=name))[
            "opinion"
        ].to_list() == [0, 1]
    with pytest.raises(InsufficientDataError):
        train_opinion_filters(examples.head(10), "patterns")
    with pytest.raises(UserError, match="找不到"):
        classify_texts(["好"], KindSettings("nb", trained="../gone"))
