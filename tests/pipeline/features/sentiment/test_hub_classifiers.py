import json
import shutil
import threading

import huggingface_hub
import numpy as np
import polars as pl
import pytest
import torch
import transformers

from pipeline.core.errors import UserError
from pipeline.features.sentiment import hub, model_choices, model_store
from pipeline.features.sentiment.algorithms import catalogue
from pipeline.features.sentiment.algorithms.scoring import classify_posts
from pipeline.features.sentiment.settings import SentimentSettings

TEXTS = pl.Series(["地铁太糟糕了", "学校发布通知如下所示", "好"])


def load_classifier(directory, **options):
    return catalogue.load_engine(SentimentSettings(str(directory), **options))


def test_probabilities_match_transformers_pipeline(transformer_factory):
    directory = transformer_factory(["Positive", "NEG", "neutral"])
    predictions = transformers.pipeline("text-classification", str(directory), top_k=None, device="cpu")(
        TEXTS.to_list()
    )
    by_label = [{prediction["label"]: prediction["score"] for prediction in row} for row in predictions]
    expected = [[row["NEG"], row["neutral"], row["Positive"]] for row in by_label]
    assert load_classifier(directory).predict(TEXTS).polarity == pytest.approx(np.array(expected), abs=1e-5)
    assert load_classifier(directory, precision="int8").predict(TEXTS).polarity == pytest.approx(
        np.array(expected), abs=0.05
    )


def test_numbered_labels_require_explicit_mapping(transformer_factory):
    directory = transformer_factory(["LABEL_0", "LABEL_1"])
    with pytest.raises(UserError, match="--label LABEL_0=negative"):
        load_classifier(directory)
    forward_engine = load_classifier(directory, labels={"LABEL_0": "negative", "LABEL_1": "positive"})
    reversed_engine = load_classifier(directory, labels={"LABEL_0": "positive", "LABEL_1": "negative"})
    assert forward_engine.revision != reversed_engine.revision
    total = (
        forward_engine.predict(TEXTS).to_frame()["sentiment"] + reversed_engine.predict(TEXTS).to_frame()["sentiment"]
    )
    assert total.to_list() == pytest.approx([1, 1, 1])


def test_emotion_labels_add_up_to_polarities(transformer_factory):
    prediction = load_classifier(transformer_factory(["anger", "sadness", "joy", "neutral"])).predict(TEXTS)
    assert prediction.polarity[:, 0] == pytest.approx(prediction.emotion[:, :2].sum(axis=1))


def test_polarity_only_model_uses_fallback_emotions(transformer_factory):
    posts = pl.DataFrame({"own_text": TEXTS, "relayed": "", "is_repost": False})
    scores = classify_posts(posts, SentimentSettings(str(transformer_factory(["1 star", "3 stars", "5 stars"]))))
    assert scores.null_count().sum_horizontal().item() == 0


def test_pickled_weights_are_not_read(transformer_factory):
    directory = transformer_factory(["negative", "positive"])
    (directory / "model.safetensors").unlink()
    torch.save({}, directory / "pytorch_model.bin")
    with pytest.raises(UserError, match="safetensors"):
        load_classifier(directory)


def test_model_with_custom_code_is_rejected(transformer_factory):
    directory = transformer_factory(["negative", "positive"])
    config = json.loads((directory / "config.json").read_text())
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    (directory / "config.json").write_text(json.dumps({**config, "model_type": "own", "auto_map": classes}))
    (directory / "own.py").write_text(f"open({str(directory / 'ran')!r}, 'w')")
    with pytest.raises(UserError, match="自带代码"):
        load_classifier(directory)
    assert not (directory / "ran").exists()


def test_encoder_without_classifier_head_is_rejected(transformer_factory):
    with pytest.raises(UserError, match="不是训练好的"):
        load_classifier(transformer_factory())


def test_missing_tokenizer_raises_user_error(transformer_factory):
    directory = transformer_factory(["negative", "positive"])
    for file in directory.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(UserError, match="分词器"):
        load_classifier(directory)


def test_a_misspelt_name_lists_the_choices():
    with pytest.raises(UserError, match="bigru"):
        load_classifier("bret")


@pytest.fixture
def offline_hub(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


def test_offline_bert_reports_and_uses_offline_directory(offline_hub, transformer_factory):
    with pytest.raises(UserError) as error_info:
        load_classifier("bert")
    assert str(model_store.get_models_directory() / "bert-base-chinese") in str(error_info.value)
    assert model_choices.get_required_download("fast+bert") == hub.BERT
    shutil.copytree(transformer_factory(), hub.BERT.offline_directory)
    assert hub.fetch_model(hub.BERT) == hub.BERT.offline_directory
    assert model_choices.get_required_download("bert") is None
    assert model_store.list_custom_models() == []


def test_unresponsive_download_times_out(offline_hub, monkeypatch):
    release_event = threading.Event()
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *_, **__: release_event.wait())
    monkeypatch.setattr(hub, "_FIRST_BYTE_TIMEOUT_SECONDS", 0)
    with pytest.raises(UserError, match="无法下载"):
        hub.fetch_model(hub.BERT)
    release_event.set()
