import numpy as np
import polars as pl
import pytest

from pipeline.features.sentiment import settings
from pipeline.features.sentiment.algorithms import cache
from pipeline.features.sentiment.algorithms.network import WordNetworkEngine
from pipeline.features.sentiment.algorithms.scoring import Scorer
from pipeline.features.sentiment.settings import SentimentSettings
from scripts.sentiment_tuning.invented_posts import build_invented_posts, check_behaviour, load_behaviour_suite


def build_posts(texts):
    return pl.DataFrame({"own_text": texts}).with_columns(relayed=pl.lit(None, pl.String), is_repost=False)


def score_texts(texts, model=settings.DEFAULT_MODEL):
    return Scorer(SentimentSettings(model)).score_posts(build_posts(texts))


def test_default_model_keeps_its_behavioural_suite_pass_rate():
    assert check_behaviour(SentimentSettings())["passed"].mean() >= 0.9


def test_training_posts_exclude_behavioural_suite():
    assert not set(build_invented_posts()["text"]) & set(load_behaviour_suite()["text"])


@pytest.mark.parametrize("model", [settings.DEFAULT_MODEL, "fast"])
def test_negation_reverses_polarity(model):
    texts = ["水退了，现在一点也不担心了", "看到救援队来了就不害怕了", "我已经不生气了", "这个牌子从来没让我失望过"]
    assert "negative" not in score_texts(texts, model)["polarity"].to_list()
    assert score_texts(["我不快乐"], model)["polarity"].to_list() == ["negative"]


def test_numpy_bigru_matches_torch_network():
    texts = pl.Series([*load_behaviour_suite()["text"], "", None, "雨" * 500] * 2)
    engine = cache.get_engine("bigru")
    torch_engine = WordNetworkEngine(engine.model)
    torch_engine.move_to_device("cpu")
    actual, expected = engine.predict(texts), torch_engine.predict(texts)
    np.testing.assert_allclose(actual.polarity, expected.polarity, atol=1e-4)
    np.testing.assert_allclose(actual.emotion, expected.emotion, atol=1e-4)


def test_cascade_prefers_copied_texts_and_rescores_every_copy(monkeypatch):
    monkeypatch.setattr(settings, "RESCORED_TEXT_COUNT", 1)
    texts = ["这雨下得还行吧", *["物业一整天不接电话，有点烦"] * 2_000, "明天再看看"]
    changed_mask = (score_texts(texts)["p_negative"] - score_texts(texts, "fast")["p_negative"]).abs() > 1e-6
    assert changed_mask.to_list() == [False, *[True] * 2_000, False]


@pytest.mark.parametrize("texts", [[], [""], [None]])
def test_cascade_accepts_posts_without_text(texts):
    assert score_texts(pl.Series(texts, dtype=pl.String))["polarity"].to_list() == ["neutral"] * len(texts)


@pytest.mark.parametrize(("text_count", "expected_limit"), [(2_000, 2_000), (100_000, 30_000), (2_000_000, 8_000)])
def test_rescoring_limit_depends_on_text_count(text_count, expected_limit):
    assert SentimentSettings().get_rescoring_limit(text_count) == expected_limit
