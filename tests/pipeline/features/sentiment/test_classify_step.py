import io
import shutil
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from pipeline.core.schema import SCORE_SCHEMA
from pipeline.features import registry
from pipeline.features.sentiment import model_choices, model_store
from pipeline.features.sentiment.algorithms import cache, catalogue, scoring
from pipeline.features.sentiment.algorithms.engine import PROBABILITY_COLUMNS, Engine, Prediction
from pipeline.features.sentiment.cache_status import load_cache_status
from pipeline.features.sentiment.settings import SentimentSettings
from pipeline.text.settings import LexiconSettings, LexiconWord
from tests.support import open_page


def build_export_csv(texts):
    times = [f"2021-07-20 {index % 24:02}:{index // 24:02}" for index in range(len(texts))]
    return pl.DataFrame({"text": texts, "time": times}).write_csv().encode()


class AlwaysPositiveEngine(Engine):
    """A BERT stub that predicts positive for every text. Each text advances the fake clock by one second."""

    def __init__(self):
        super().__init__(model_store.Model.from_weights("bert", {}, {}))
        self.scored_texts, self.load_count = [], 0

    def predict(self, texts):
        self.scored_texts += texts.to_list()
        return Prediction(np.tile(np.float32([0, 0, 1]), (len(texts), 1)))


@pytest.fixture
def stub_bert(monkeypatch):
    engine = AlwaysPositiveEngine()

    def load_engine(settings, progress):
        engine.load_count += settings.model == "bert"
        return engine if settings.model == "bert" else catalogue.load_engine(settings)

    def get_fake_time():
        return float(len(engine.scored_texts))

    monkeypatch.setattr(cache, "MODEL_CACHE", cache.ModelCache(load=load_engine))
    monkeypatch.setattr(scoring, "time", SimpleNamespace(perf_counter=get_fake_time))
    return engine


@pytest.fixture
def classified_event(copy_analysed_event, labelled_posts):
    return copy_analysed_event(build_export_csv(labelled_posts["text"]), targets=["classify"])


def run_classify_step(workspace, event, *settings):
    for settings_group in settings:
        event.save_settings(settings_group)
    return registry.run_pipeline(workspace, event, ["classify"])["classify"]


def test_later_runs_load_nothing_and_score_only_new_texts(workspace, classified_event, stub_bert):
    scores = run_classify_step(workspace, classified_event, SentimentSettings("bert")).read_table("scores")
    assert (scores.schema, set(scores["polarity"]), len(stub_bert.scored_texts)) == (SCORE_SCHEMA, {"positive"}, 144)
    classified_event.add_source("more.csv", io.BytesIO(build_export_csv(["码头非常开心", "地铁好喜欢"])))
    assert run_classify_step(workspace, classified_event).read_table("scores").height == 146
    assert (stub_bert.scored_texts[144:], stub_bert.load_count) == (["码头非常开心"], 1)
    status = load_cache_status(workspace)
    assert {model.name for model in status.loaded} == {"fast", "bert"}
    status.speeds["fast"] = 10_000  # the measured throughput depends on machine load
    assert model_choices.estimate_scoring_seconds(SentimentSettings("bert"), 600, status) == pytest.approx(600, abs=1)


def test_cascade_rescores_fixed_count_of_lowest_confidence_posts(workspace, classified_event, stub_bert):
    before = run_classify_step(workspace, classified_event, SentimentSettings("fast")).read_table("scores")
    result = run_classify_step(workspace, classified_event, SentimentSettings("fast+bert", budget_seconds=1))
    changed_mask = result.read_table("scores")["p_positive"] != before["p_positive"]
    assert len(stub_bert.scored_texts) == result.metadata["rescored"] == changed_mask.sum() == 50
    confidence = before.select(pl.max_horizontal(PROBABILITY_COLUMNS)).to_series()
    unchanged_confidence = confidence.filter(~changed_mask & (before["kind"] != "noise"))
    assert confidence.filter(changed_mask).max() <= unchanged_confidence.min() + 1e-4


def test_cascade_append_rescores_only_new_texts(workspace, classified_event, stub_bert):
    run_classify_step(workspace, classified_event, SentimentSettings("fast+bert"))
    classified_event.add_source("more.csv", io.BytesIO(build_export_csv(["码头非常开心", "地铁好喜欢"])))
    assert run_classify_step(workspace, classified_event).metadata["rescored"] == 146
    assert stub_bert.scored_texts[144:] == ["码头非常开心"]


def test_accepted_words_affect_only_lexicon_model(workspace, classified_event):
    lexicon_settings = LexiconSettings(accepted=(LexiconWord("开会", -5),))
    assert (
        run_classify_step(workspace, classified_event).key
        == run_classify_step(workspace, classified_event, lexicon_settings).key
    )
    meeting_mask = classified_event.load_results()["import"].read_table("posts")["text"].str.contains("开会")
    polarity = run_classify_step(workspace, classified_event, SentimentSettings("lexicon")).read_table("scores")[
        "polarity"
    ]
    assert set(polarity.filter(meeting_mask)) == {"negative"}


def run_queued_jobs(workspace):
    while run := workspace.run_queue.claim_next_run():
        registry.execute_run(workspace, run)


@pytest.fixture
def models_page(copy_analysed_event, labelled_posts, monkeypatch):
    monkeypatch.setattr(registry.STEP_GRAPH, "default_targets", ["posts"])
    event = copy_analysed_event(build_export_csv(labelled_posts["text"]), targets=["posts"])
    return event, open_page("models", event)


def find_model_selectbox(app):
    return next(box for box in app.selectbox if box.label == "情感模型")


def test_custom_model_cannot_be_deleted_while_selected(workspace, models_page, labelled_posts):
    event, app = models_page
    posts = event.load_results()["import"].read_table("posts", ["id", "text"]).join(labelled_posts, on="text")
    event.set_labels((post, "polarity", polarity) for post, _, polarity in posts.iter_rows())
    app.text_input("model.name").input("汛情一号").run()
    app.button("model.train").click().run()
    run_queued_jobs(workspace)
    assert "训练完成" in app.run().success[0].value
    assert model_store.read_card(model_store.get_model_directory("汛情一号")).notes["f1"] > 0.9
    assert "已经有名为" in app.button("model.train").click().run().error[0].value
    find_model_selectbox(app).select("汛情一号").run()
    app.button("model.use").click().run()
    run_queued_jobs(workspace)
    assert event.load_results()["classify"].metadata["model"] == "汛情一号"
    assert "还在使用" in app.run().button("model.delete.汛情一号").click().run().error[0].value
    event.save_settings(SentimentSettings())
    app.button("model.delete.汛情一号").click().run()
    assert model_store.list_custom_models() == []


def test_hub_classifier_requires_trial_before_use(workspace, models_page, transformer_factory):
    event, app = models_page
    shutil.copytree(transformer_factory(["LABEL_0", "LABEL_1"]), model_store.get_models_directory() / "outside")
    find_model_selectbox(app.run()).select("outside").run()
    app.selectbox("meaning.outside.LABEL_0").select("negative")
    app.selectbox("meaning.outside.LABEL_1").select("positive").run()
    assert app.button("model.use").disabled
    app.button("model.try").click().run()
    run_queued_jobs(workspace)
    assert "本机实测" in app.run().info[0].value
    app.button("model.use").click().run()
    assert event.load_settings(SentimentSettings).labels == {"LABEL_0": "negative", "LABEL_1": "positive"}


def test_models_page_rejects_server_directory(models_page, tmp_path):
    _, app = models_page
    find_model_selectbox(app).select("*").run()
    assert "不是 Hugging Face" in app.text_input("model.hub").input(str(tmp_path)).run().error[0].value
