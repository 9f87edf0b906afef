import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from pipeline.core.errors import UserError
from pipeline.core.paths import ASSETS_DIRECTORY, PROJECT_ROOT
from pipeline.core.softmax import compute_softmax
from pipeline.features.sentiment import model_store
from pipeline.features.sentiment.algorithms import cache, catalogue
from pipeline.features.sentiment.algorithms.engine import Prediction
from pipeline.features.sentiment.algorithms.fast import build_character_lookup
from pipeline.features.sentiment.algorithms.fast_training import adapt_fast_model
from pipeline.features.sentiment.algorithms.ngrams import CharacterBatch, compute_ngram_features
from pipeline.features.sentiment.algorithms.scoring import classify_posts
from pipeline.features.sentiment.algorithms.targets import TrainingSet, apply_calibration, sample_by_hash
from pipeline.features.sentiment.settings import SentimentSettings

EDGE_CASE_TEXTS = pl.Series(["", None, "\n", "a", "😭" * 5_000, "好\n好", "@某人 http://t.cn/x"])


def test_ngram_features_are_unique_and_unit_length():
    row = compute_ngram_features(pl.Series(["哈哈哈"]))
    # With ^ and $ for the ends: ^ 哈, ^哈 哈哈 哈$, ^哈哈 哈哈哈 哈哈$ 哈$$.
    assert row.nnz == 9
    assert (row.data**2).sum() == pytest.approx(1)


def test_links_names_and_case_are_not_features():
    assert (
        compute_ngram_features(pl.Series(["OK了 @用户1a2b http://t.cn/A6x"]))
        != compute_ngram_features(pl.Series(["ok了"]))
    ).nnz == 0


def test_a_score_does_not_depend_on_the_batch(labelled_posts):
    texts = pl.concat([EDGE_CASE_TEXTS, labelled_posts["text"]] * 15)  # more than one chunk
    engine = cache.get_engine("fast")
    batch_probabilities = engine.predict(texts).polarity
    for row in (*range(8), 2047, 2048, len(texts) - 1):
        assert batch_probabilities[row] == pytest.approx(engine.predict(texts[row : row + 1]).polarity[0], abs=1e-5)
    assert engine.predict(texts.clear()).to_frame().is_empty()


def test_integer_lookups_match_convolution():
    engine, characters = cache.get_engine("fast"), CharacterBatch.from_texts(pl.Series(["雨停了，真好"]))
    weights = engine.model.weights
    ids = build_character_lookup(weights["alphabet"])[np.stack(characters.build_windows())]
    activations = (weights["characters"].astype(np.float32)[ids] @ weights["filters"]).sum(axis=0) + weights[
        "thresholds"
    ]
    assert engine.filters(characters)[0] == pytest.approx(activations.max(axis=0).clip(0), abs=0.01)


def test_bundled_model_classifies_unambiguous_texts():
    texts = [
        "物业一整天不接电话，气死我了",
        "市气象台今日发布暴雨蓝色预警信号",
        "谢谢救援队，你们辛苦了！",
        "水还在涨，好害怕",
    ]
    assert cache.get_engine("fast").predict(pl.Series(texts)).to_frame().select("polarity", "emotion").rows() == [
        ("negative", "angry"),
        ("neutral", "neutral"),
        ("positive", "happy"),
        ("negative", "fear"),
    ]


def test_the_default_model_imports_no_heavy_library():
    code = (
        "import sys, polars as pl; from pipeline.features.sentiment.algorithms import cache, scoring;"
        "cache.get_default_engine().predict(pl.Series(['好']));"
        "print({'torch', 'transformers', 'sklearn', 'gensim', 'huggingface_hub'} & set(sys.modules))"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=PROJECT_ROOT, capture_output=True).stdout.strip() == b"set()"
    )


def test_shipped_weights_are_small_and_have_cards():
    assert sum(file.stat().st_size for file in ASSETS_DIRECTORY.rglob("*.safetensors")) < 50e6
    assert (model_store.get_bundled_directory("fast") / "weights.safetensors").stat().st_size < 25e6
    for name in ("fast", "bert", "bigru"):
        model = model_store.Model.from_directory(model_store.get_bundled_directory(name))
        assert (
            model.card.revision
            == model_store.Model.from_weights(model.card.family, model.card.config, model.weights).card.revision
        )
        assert (model_store.get_bundled_directory(name) / "README.md").is_file()


def test_adaptation_learns_new_word_without_mutating_base(labelled_posts, tmp_path):
    base, unseen_texts = cache.get_engine("fast"), pl.Series(["工地咕噜啪了", "谢谢大家，太开心了"])
    before = base.predict(unseen_texts).polarity
    new_word_examples = pl.DataFrame(
        {"text": labelled_posts["text"].str.head(2).unique() + "咕噜啪了", "polarity": "negative"}
    )
    adapt_fast_model(base, pl.concat([labelled_posts, new_word_examples])).save(tmp_path)
    after = catalogue.load_engine(SentimentSettings(str(tmp_path))).predict(unseen_texts).polarity
    assert after.argmax(axis=1).tolist() == [0, 2]
    assert after[0, 0] > before[0, 0] + 0.1
    assert np.array_equal(base.predict(unseen_texts).polarity, before)


def test_emotion_matches_polarity_except_surprise():
    polarity = np.array([[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]], dtype=np.float32)
    emotion = np.array([[0.1, 0.2, 0.1, 0, 0.6, 0], [0, 0, 0, 0.9, 0.1, 0]], dtype=np.float32)
    table = Prediction(polarity, emotion).to_frame()
    assert table["emotion"].to_list() == ["sad", "surprise"]
    assert table["sentiment"].to_list() == pytest.approx([0.25, 0.8])


def test_binary_score_is_preserved_with_neutral_interval():
    scores = np.array([0, 0.39, 0.41, 0.59, 0.61, 1], dtype=np.float32)
    table = Prediction.from_score(scores).to_frame()
    assert table["polarity"].to_list() == ["negative"] * 2 + ["neutral"] * 2 + ["positive"] * 2
    assert table["sentiment"].to_numpy() == pytest.approx(scores, abs=1e-6)


def test_calibration_undoes_overconfidence():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(4_000, 3)).astype(np.float32)
    true_labels = (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)
    examples = TrainingSet(
        pl.Series([""] * 4_000), np.eye(9, dtype=np.float32)[true_labels], np.ones(4_000, dtype=bool)
    )
    assert (
        np.abs(apply_calibration(3 * logits, examples.fit_calibration(3 * logits)) - compute_softmax(logits)).mean()
        < 0.02
    )


def test_samples_with_different_seeds_are_independent():
    texts = pl.Series([f"第{index}条" for index in range(5_000)])
    assert (sample_by_hash(texts, 0.2, 1) & sample_by_hash(texts, 0.5, 2)).mean() == pytest.approx(0.1, abs=0.02)


def test_ambiguous_repost_uses_chain_and_empty_text_is_neutral():
    chain = "//@用户1:气死我了，太过分了"
    posts = pl.DataFrame({"own_text": ["", "嗯", "太开心了", ""], "relayed": [chain] * 3 + [None], "is_repost": True})
    scores = classify_posts(posts, SentimentSettings())
    assert scores["polarity"].to_list() == ["negative", "negative", "positive", "neutral"]
    assert (scores["kind"][0], scores["sentiment"][3]) == ("noise", 0.5)


@pytest.mark.parametrize("name", ["", "..", "a/b", "fast", "BERT", "end.", "x" * 61])
def test_invalid_model_name_is_rejected(name):
    with pytest.raises(UserError, match="模型名称"):
        model_store.get_model_directory(name)


def test_corrupt_weights_raise_user_error(tmp_path):
    cache.get_engine("fast").save(tmp_path)
    (tmp_path / "weights.safetensors").write_bytes(b"half a file")
    with pytest.raises(UserError, match="已损坏"):
        catalogue.load_engine(SentimentSettings(str(tmp_path)))
