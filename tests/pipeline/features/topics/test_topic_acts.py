import tomllib
from collections import Counter

import numpy as np
import polars as pl

from pipeline.features.topics.algorithms.act_model import ActModel
from pipeline.features.topics.algorithms.frames import FRAMES_PATH, count_cues, group_acts, load_acts

KEYS = [act.key for act in load_acts()]
RESCUE_NEWS = ["【最新】消防救援队已赶赴现场搜救"]


def build_documents(texts, polarity="neutral"):
    bodies = pl.Series(texts)
    return pl.DataFrame({"body": bodies, "is_news": bodies.str.starts_with("【"), "polarity": polarity})


def predict_keys(texts, polarity="neutral"):
    probabilities = ActModel.fit(build_documents(texts, polarity), [], is_hazard=False)[1]
    return [KEYS[index] for index in probabilities.argmax(axis=1)]


def build_shares(**share_by_key):
    return np.array([share_by_key.get(key, 0.0) for key in KEYS])


def test_post_without_a_cue_gets_the_act_of_its_wording():
    texts = ["必须严惩", "一定要追责", "请严惩凶手", "该抓的抓，该判的判", "价格太贵", "又贵又少", "卖这么贵"]
    assert not count_cues(pl.Series(texts[3:4])).any()
    assert predict_keys(texts, "negative") == ["punishment"] * 4 + ["price"] * 3


def test_news_item_performs_no_personal_act():
    (key,) = predict_keys(["【时评】雪山不需要这样的表演，让人痛心"])
    assert not load_acts()[KEYS.index(key)].is_personal


def test_act_is_excluded_from_an_event_without_its_prerequisite():
    texts = ["看得好难过，太痛心了"] * 10
    assert "grief" not in predict_keys(texts, "negative")
    assert predict_keys(texts + RESCUE_NEWS, "negative")[:10] == ["grief"] * 10


def test_stored_model_predicts_as_the_fitted_one():
    documents = build_documents(["必须严惩", "逝者安息", "", *RESCUE_NEWS] * 10)
    model, probabilities = ActModel.fit(documents, ["现场"], is_hazard=False)
    assert np.allclose(ActModel.from_table(model.to_table()).predict_acts(documents), probabilities, atol=1e-5)
    assert KEYS[probabilities[2].argmax()] == "chatter"


def test_ignored_word_masks_the_cue_inside_it():
    counts = count_cues(pl.Series(["太贵了", "贵州下雨", "加油站排队", "暂无人员伤亡"]))
    assert counts.sum(axis=1).tolist() == [1, 0, 0, 0]


def test_each_cue_belongs_to_one_act():
    ignored_words = tomllib.loads(FRAMES_PATH.read_text(encoding="utf-8"))["ignored"].split()
    counts = Counter([*ignored_words, *(cue for act in load_acts() for cue in act.cues.split())])
    assert [cue for cue, count in counts.items() if count > 1] == []


def test_frequent_act_is_separated_only_while_the_count_allows():
    shares = build_shares(forecast=0.1, advice=0.08, help=0.3, compensation=0.01)
    assert group_acts(shares, 2) == [["help"], ["forecast", "advice"]]
    assert group_acts(shares, 5) == [["help"], ["advice"], ["forecast"]]


def test_oversized_frame_is_divided_beyond_the_count():
    assert group_acts(build_shares(forecast=0.3, advice=0.2), 1) == [["advice"], ["forecast"]]
