from datetime import date
from pathlib import Path

import polars as pl
import pytest

from pipeline.core.admin_units import ADMIN_LEVELS, GEO_DIRECTORY, find_unit, load_units
from pipeline.core.schema import PLACE_SCHEMA
from pipeline.features.geo.algorithms import locating
from pipeline.features.geo.algorithms.locating import locate_posts
from pipeline.features.geo.settings import PlaceSettings
from pipeline.features.geo.shapes import load_outlines, load_sea_line

DATA_DIRECTORY = Path(__file__).parent


@pytest.mark.parametrize(("file_name", "min_accuracy"), [("place_sentences.csv", 1.0), ("fresh_sentences.csv", 0.96)])
def test_accuracy_meets_minimum(file_name, min_accuracy):
    sentences = pl.read_csv(DATA_DIRECTORY / file_name, infer_schema=False)
    assert locate_posts(sentences["text"])["place"].eq_missing(sentences["place"]).mean() >= min_accuracy


EXPECTED_PLACES = {
    "杭州的雨下太久了心情很不好": "330100",
    "五大连池下雨了": "231100",
    "南京路积水": None,
    "北京时间八点": None,
    "来一碗兰州拉面": None,
    "端午安康": None,
    "这箱水还未开封": None,
    "今天水位很高": None,
    "挂了两天水才好": None,
    "长春朝阳区积水": "220100",
    "朝阳区积水": "110000",
    "武汉向郑州送去了物资": "410100",
    "武汉消防驰援河南": None,
    "北京日报：邢台暴雨": "130500",
    "河南暴雨": None,
    "从江西来的朋友": None,
    "惠州西湖涨水": "441300",
    "@北京小王 你那里下雨了吗": None,
    "长沙、南昌、合肥、福州、贵阳": None,
    "🌧🌧🌧郑州": "410100",
    "": None,
}


def test_context_disambiguates_names():
    assert (
        dict(zip(EXPECTED_PLACES, locate_posts(pl.Series(list(EXPECTED_PLACES)))["place"], strict=True))
        == EXPECTED_PLACES
    )


def test_result_includes_county_and_evidence():
    assert locate_posts(pl.Series(["郑州巩义米河镇被淹"])).row(0) == ("410100", "410181", "郑州 巩义 米河镇")


@pytest.mark.parametrize("texts", [[], [None], ["没有地名"]])
def test_texts_without_names_have_null_place(texts):
    result = locate_posts(pl.Series(texts, dtype=pl.String))
    assert result.schema == PLACE_SCHEMA
    assert result["place"].to_list() == [None] * len(texts)


def test_the_text_outweighs_checkin_and_coordinates():
    posts = pl.DataFrame(
        {
            "text": ["郑州加油", "下雨了", "下雨了", "下雨了", "下雨了", "转发"],
            "quoted": [None, None, None, None, None, "卫辉告急"],
            "checkin": ["上海·外滩", "北京·南京大牌档", "日本·大阪", None, None, None],
            "latitude": [31.24, None, None, 30.55, 0.0, None],
            "longitude": [121.49, None, None, 114.31, 0.0, None],
        }
    )
    assert locate_posts(posts)["place"].to_list() == ["410100", "110000", None, "420100", None, "410700"]
    assert locate_posts(posts)["county"][3] == "420106"
    assert locate_posts(posts, PlaceSettings(checkins=False))["place"].to_list() == ["410100", *[None] * 4, "410700"]


def test_tie_resolves_to_daily_leader_among_candidates():
    texts = ["长春下雨"] * 6 + ["朝阳区积水", "沈阳和长春", "鼓楼区积水", "朝阳区积水", "沈阳和长春"]
    days = pl.Series([date(2020, 7, 1)] * 9 + [date(2020, 7, 2)] * 2)
    votes = locating.compute_place_votes(locating.add_missing_inputs(pl.DataFrame({"text": texts})), PlaceSettings())
    assert locating.resolve_ties(votes, days)["place"].to_list()[6:] == [
        "220100",
        "220100",
        "320100",
        "110000",
        "210100",
    ]


def test_only_a_bare_repost_inherits_its_parents_place():
    posts = pl.DataFrame({"id": ["a", "b", "c"], "parent": [None, "a", "a"], "has_no_own_text": [False, True, False]})
    places = locate_posts(pl.Series(["九江告急", "", "唉"]))
    assert locating.inherit_parent_places(places, posts)["place"].to_list() == ["360400", "360400", None]


def test_name_precedence_is_custom_then_bundled_then_poi(tmp_path):
    poi_path = tmp_path / "poi.parquet"
    pl.DataFrame({"name": ["锦绣龙腾苑", "清华大学"], "place": "420100", "county": ["420111", None]}).write_parquet(
        poi_path
    )
    settings = PlaceSettings(added=(("老码头", "360402"), ("外滩", "330200")), blocked=("长沙茶业",))
    texts = pl.DataFrame(
        {"text": ["老码头进水", "外滩积水", "长沙茶业道歉", "长沙下雨", "锦绣龙腾苑停电", "清华大学积水"]}
    )
    result = locating.compute_place_votes(locating.add_missing_inputs(texts), settings, poi_path)
    assert result["place"].to_list() == ["360400", "330200", None, "430100", "420100", "110000"]
    assert result["county"].gather([0, 4]).to_list() == ["360402", "420111"]


def test_gazetteer_contains_all_landmarks_and_valid_adcodes():
    names = pl.read_parquet(GEO_DIRECTORY / "gazetteer.parquet")
    lines = [
        line for line in (GEO_DIRECTORY / "landmarks.txt").read_text(encoding="utf-8").splitlines() if line[0] != "#"
    ]
    source_landmarks = {name for line in lines for name in line.partition(": ")[2].split()}
    assert len(source_landmarks & set(names.filter(kind="landmark")["name"])) >= 3000
    assert source_landmarks <= set(names["name"]), "run scripts/build_gazetteer.py"
    pairs = names.drop_nulls("county").select(pl.col("place", "county").cast(pl.String)).unique().rows()
    assert all(load_units("county")[county].prefecture == place for place, county in pairs)


def test_boundaries_are_complete_and_consistent():
    assert [len(load_units(level)) for level in ADMIN_LEVELS] == [34, 372, 2888]
    for level in ADMIN_LEVELS:
        assert load_outlines(level).keys() == load_outlines(level, coarse=True).keys() == load_units(level).keys()
        assert all(
            code in load_units(level)[neighbour_code].neighbours
            for code, admin_unit in load_units(level).items()
            for neighbour_code in admin_unit.neighbours
        )
    assert {"710000", "460300"} <= load_units().keys()
    assert len(load_sea_line()) >= 9
    assert {find_unit(code).short_name for code in find_unit("110000").neighbours} == {
        "天津",
        "廊坊",
        "保定",
        "张家口",
        "承德",
    }
