import re
from types import SimpleNamespace

import polars as pl
import pytest

from pipeline.core.i18n import load_catalogue
from pipeline.reporting import concern_advice
from pipeline.reporting.concern_advice import AUTHORITY_ASPECTS, OVERSEAS_ASPECTS, _choose_action
from pipeline.text.sentence_vectors import load_aspects


def build_concern(aspect):
    return SimpleNamespace(aspect=aspect, department="供电部门", place=None)


def test_every_aspect_has_its_own_action_and_a_translated_addressee():
    aspects = load_aspects().filter(pl.col("stance").is_null())
    actions = [_choose_action(build_concern(aspect), "disaster", False)[1] for aspect in aspects["en"]]
    assert len(set(actions)) == aspects.height
    for column in ("department", "team"):
        assert {f"concerns.{column}.{name}" for name in aspects[column].drop_nulls()} <= set(load_catalogue("concerns"))
    assert {name for names in OVERSEAS_ASPECTS.values() for name in names} <= set(aspects["en"])


@pytest.mark.parametrize("aspect", ["Dangerous goods", "Minors", "Power supply", None])
def test_a_foreign_domestic_matter_gets_no_advice(aspect):
    assert _choose_action(build_concern(aspect), "general", True) is None


def test_refunds_after_an_event_abroad_go_to_tourism():
    addressee, action = _choose_action(build_concern("Refunds"), "general", True)
    assert addressee == "文旅部门" and re.search("退改", action)


@pytest.mark.parametrize("aspect", AUTHORITY_ASPECTS)
def test_a_company_is_not_advised_to_speak_for_an_authority(aspect):
    brand_action, general_action = (
        _choose_action(build_concern(aspect), name, False)[1] for name in ("brand", "general")
    )
    assert brand_action != general_action and re.search("内部|自查|主动", brand_action)


@pytest.mark.parametrize(
    ("aspect", "expected_keys"),
    [("Power supply", ["follow_up"]), ("Buses and metro", []), ("Flood discharge", ["concern.key"])],
)
def test_an_old_concern_of_a_disaster_is_followed_up_dropped_or_still_open(aspect, expected_keys, monkeypatch):
    concern = build_concern(aspect)
    lifetime = load_aspects().filter(en=aspect)["lifetime"].item()
    vars(concern).update(key="key", subject="标题", own_count=20, answered=False, lifetime=lifetime)
    item = SimpleNamespace(concern=concern, rows=(0,), is_need=False)
    replacements = {
        "get_event_type": "disaster",
        "is_overseas_event": False,
        "load_key_concerns": [item],
        "_is_old": True,
    }
    for name, value in replacements.items():
        monkeypatch.setattr(concern_advice, name, lambda *arguments, value=value: value)
    advice = concern_advice.build_concern_advice(SimpleNamespace(results=None, selection=None))
    assert [paragraph.key for paragraph in advice] == expected_keys
