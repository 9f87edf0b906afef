import numpy as np
import polars as pl
import pytest
import torch

from pipeline.core.errors import InsufficientDataError, UserError
from pipeline.core.label_values import POLARITIES
from pipeline.features.sentiment import hub
from pipeline.features.sentiment.algorithms import bert_training, cache, catalogue, int8
from pipeline.features.sentiment.algorithms.bert_tokens import MAX_TOKENS, BatchTokenizer
from pipeline.features.sentiment.algorithms.targets import CALIBRATION_SHARE, sample_by_hash
from pipeline.features.sentiment.settings import TRAINABLE_MODELS, SentimentSettings, TrainingOptions

UNSEEN_TEXTS = pl.Series(["码头失望透顶", "码头发布通知", "码头非常开心"])
EDGE_CASE_TEXTS = pl.Series(["", None, "[泪]", "很长" * 400])


@pytest.fixture
def tiny_base_models(monkeypatch, transformer_factory):
    monkeypatch.setattr(hub, "BERT", hub.ModelSource(str(transformer_factory())))
    monkeypatch.setattr(hub, "XLM_R", hub.ModelSource(str(transformer_factory(family="xlm-roberta"))))
    monkeypatch.setattr(bert_training, "ENCODER_ARCHITECTURE", {"frozen_layers": 1, "layers": 2, "rank": 8})
    monkeypatch.setattr(bert_training, "LEARNING_RATE", 2e-2)


@pytest.mark.parametrize("model_type", TRAINABLE_MODELS)
def test_each_model_type_trains_and_round_trips(model_type, labelled_posts, tmp_path, tiny_base_models):
    engine = catalogue.train_engine(model_type, labelled_posts, TrainingOptions(epochs=8))
    predicted_labels = engine.predict(labelled_posts["text"]).to_frame()["polarity"].cast(pl.String)
    correct_mask = (predicted_labels == labelled_posts["polarity"]).filter(
        labelled_posts["polarity"] != "neutral" if model_type == "snownlp" else predicted_labels != ""
    )
    assert correct_mask.mean() > 0.85
    engine.save(tmp_path)
    loaded_engine, texts = (
        catalogue.load_engine(SentimentSettings(str(tmp_path))),
        pl.concat([UNSEEN_TEXTS, EDGE_CASE_TEXTS]),
    )
    probabilities = loaded_engine.predict(texts).polarity
    assert loaded_engine.revision == engine.revision
    assert probabilities == pytest.approx(engine.predict(texts).polarity, abs=1e-5)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert probabilities[0] == pytest.approx(loaded_engine.predict(texts[:1]).polarity[0], abs=1e-4)
    assert loaded_engine.predict(texts.clear()).polarity.shape == (0, len(POLARITIES))
    assert loaded_engine.predict(UNSEEN_TEXTS).emotion is None


def test_insufficient_labels_error_reports_count(labelled_posts):
    with pytest.raises(InsufficientDataError, match="现有 5 条"):
        catalogue.train_engine("cnn", labelled_posts.head(5), TrainingOptions())


@pytest.mark.parametrize("model_type", ["fast", "svm", "bigru", "bert"])
def test_training_accepts_two_classes_and_empty_holdout(model_type, labelled_posts, tiny_base_models):
    training_subset = labelled_posts.filter(
        ~sample_by_hash(labelled_posts["text"], CALIBRATION_SHARE, 0), pl.col("polarity") != "neutral"
    )[::4]
    assert np.isfinite(
        catalogue.train_engine(model_type, training_subset, TrainingOptions(epochs=1)).predict(UNSEEN_TEXTS).polarity
    ).all()


def test_attention_peaks_on_sentiment_word():
    words = dict(cache.get_engine("bigru").compute_attention("今天下午在车站等车，真是气死了"))
    assert sum(words.values()) == pytest.approx(1, abs=1e-3)
    assert "气" in max(words, key=words.get)


def test_fine_tuning_preserves_pretrained_emotions(labelled_posts):
    engine = catalogue.train_engine("bigru", labelled_posts, TrainingOptions(epochs=1, from_shipped=True))
    assert engine.revision != cache.get_engine("bigru").revision
    assert engine.predict(pl.Series(["半夜打雷，吓死我了，好害怕"])).to_frame()["emotion"].item() == "fear"


def test_adapter_rejects_mismatched_base_model(labelled_posts, tmp_path, tiny_base_models, transformer_factory):
    catalogue.train_engine("plain-bert", labelled_posts, TrainingOptions(epochs=1)).save(tmp_path)
    (transformer_factory(seed=1) / "model.safetensors").replace(f"{hub.BERT.name}/model.safetensors")
    with pytest.raises(UserError, match="不配套"):
        catalogue.load_engine(SentimentSettings(str(tmp_path)))


def test_tokenizer_groups_words_and_truncates_middle(transformer_factory):
    _, tokenizer = hub.load_pretrained(transformer_factory())
    tokens = BatchTokenizer(tokenizer).tokenize_texts(
        pl.Series(["学校，开心[开心]", "学校" + "地铁小区" * 99 + "开心"])
    )
    short_ids, long_ids = tokens.ids.tolist()
    assert tokens.word_indices[0, :12].tolist() == [0, 1, 1, 1, 2, 2, 3, 3, 3, 3, 4, -1]
    assert (tokens.lengths[1], long_ids[1:3], long_ids[-3:-1]) == (MAX_TOKENS, short_ids[1:3], short_ids[4:6])


@pytest.mark.parametrize("isolates_han", [True, False])
def test_batch_tokenizer_returns_ids_of_wrapped_tokenizer(transformer_factory, isolates_han):
    _, tokenizer = hub.load_pretrained(transformer_factory())
    tokenizer.backend_tokenizer.normalizer.handle_chinese_chars = isolates_han
    texts = ["", "地铁ok 12😭，好 难过", "", "\u200d", "𠮷学校", "好"]
    tokens = BatchTokenizer(tokenizer).tokenize_texts(pl.Series(texts))
    unpadded_ids = [ids[:length].tolist() for ids, length in zip(tokens.ids, tokens.lengths, strict=True)]
    assert unpadded_ids == tokenizer(texts)["input_ids"]


@pytest.mark.skipif(not int8.select_engine(), reason="needs an x86 processor")
def test_int8_is_accurate_with_outliers_and_batch_independent():
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(64, 32), torch.randn(2, 10, 64)
    inputs[..., 0] *= 30
    quantized = int8.Int8Linear(linear, inputs.abs().amax((0, 1)))
    with torch.inference_mode():
        assert (quantized(inputs) - linear(inputs)).norm() < 0.02 * linear(inputs).norm()
        assert np.allclose(quantized(inputs)[:1], quantized(inputs[:1]), atol=1e-6)
