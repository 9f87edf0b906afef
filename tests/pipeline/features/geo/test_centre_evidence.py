from datetime import date, timedelta
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from scipy.stats import false_discovery_control

from pipeline.core.admin_units import load_units
from pipeline.features.geo.algorithms.evolution import classify_patterns, detect_surges
from pipeline.features.geo.algorithms.getis_ord import adjust_p_values
from pipeline.features.geo.algorithms.hotspots import compute_hotspots, count_posts_by_group
from pipeline.features.geo.algorithms.locating import locate_posts
from pipeline.features.geo.algorithms.product_names import remove_product_places
from pipeline.features.geo.population import load_census
from pipeline.features.geo.presenters.labels import place_labels
from pipeline.features.geo.queries import IS_CENTRE
from pipeline.features.geo.settings import HotspotSettings
from pipeline.features.geo.side_tables import parse_population
from pipeline.rendering.map_block import MapMarker

AREAS, FIRST_DAY = list(load_units().values()), date(2022, 6, 1)
WUHAN, EZHOU = "420100", "420700"


def build_posts(place, post_count, copy_group_count=10**6, author_count=10**6, day=0):
    index = pl.int_range(post_count, dtype=pl.UInt32)
    return pl.select(
        copy_group=index % copy_group_count,
        author=(index % author_count).cast(pl.String) if author_count else pl.lit(None, pl.String),
        place=pl.lit(place, pl.String),
        date=FIRST_DAY + timedelta(days=day),
        polarity=pl.lit("neutral"),
        kind=pl.lit("opinion"),
    )


def compute_daily_table(*post_tables):
    posts = pl.concat(post_tables).with_row_index("row").lazy()
    counts = count_posts_by_group(posts, "date", pl.col("place").alias("adcode"))
    return compute_hotspots(counts, "date", AREAS, HotspotSettings())


@pytest.mark.parametrize(
    ("options", "is_centre"),
    [({}, True), ({"author_count": 0}, True), ({"copy_group_count": 3}, False), ({"author_count": 1}, False)],
)
def test_centre_requires_independent_posts(options, is_centre):
    table = compute_daily_table(build_posts(EZHOU, 1), build_posts(WUHAN, 200, day=1, **options))
    assert table.filter(IS_CENTRE)["adcode"].to_list() == [WUHAN] * is_centre
    assert (table["level"].max() > 0) == is_centre
    assert detect_surges(table).height == is_centre


def test_place_named_by_a_negligible_share_of_posts_is_no_centre():
    assert compute_daily_table(build_posts(WUHAN, 8), build_posts(None, 200)).filter(IS_CENTRE).height == 1
    assert compute_daily_table(build_posts(WUHAN, 8), build_posts(None, 5000))["level"].max() == 0


def test_days_as_a_neighbour_do_not_prolong_a_centre():
    table = compute_daily_table(build_posts(EZHOU, 100), *(build_posts(WUHAN, 100, day=day) for day in (1, 2)))
    assert table.filter(adcode=EZHOU)["level"].min() > 0
    patterns = classify_patterns(table).filter(adcode=EZHOU)
    assert patterns.select("pattern", "days", "last").row(0) == ("earlier", 1, FIRST_DAY)


def test_adjusted_p_values_equal_scipy():
    rng = np.random.default_rng(0)
    p, mask = (rng.random((3, 50)) ** 4).round(3), rng.random((3, 50)) < 0.8
    for adjusted, values, row_mask in zip(adjust_p_values(p, mask), p, mask, strict=True):
        assert adjusted[row_mask] == pytest.approx(false_discovery_control(values[row_mask]))
        assert (adjusted[~row_mask] == 1).all()


def test_name_used_for_a_product_locates_only_posts_with_a_place_context():
    product_texts = ["青岛啤酒出事了", "再也不喝青岛了", "青岛真难喝", "昨天还喝了青岛", "青岛的味道变了"]
    bare_texts = ["青岛这次必须道歉", "我一直买青岛", "青岛股价跌了", "对青岛很失望", "请你去青岛"]
    place_texts = ["我在青岛看海", *(f"武汉第{index}次通报" for index in range(5)), "武汉热干面"]
    texts = pl.DataFrame({"text": [*product_texts, *bare_texts, *place_texts]})
    places = locate_posts(texts)
    expected_places = [*[None] * 10, "370200", *[WUHAN] * 5, None]
    assert remove_product_places(places, texts.lazy())["place"].to_list() == expected_places
    assert remove_product_places(places, texts.lazy(), ["青岛"]).equals(places)


@pytest.mark.parametrize(
    ("text", "expected_place"),
    [
        ("郫县的菜地全淹了", "510100"),
        ("户县涝河发大水了", "610100"),
        ("卢湾区的弄堂积水了", "310000"),
        ("闸北区停电了", "310000"),
        ("苕溪湖州段水位超警", "330500"),
        ("萧山东站积水", "330100"),
        ("新任县长到场", None),
        ("郫县豆瓣真香", None),
        ("请你吃沙县", None),
    ],
)
def test_former_and_overlapping_names(text, expected_place):
    assert locate_posts(pl.Series([text]))["place"][0] == expected_place


def test_census_covers_mainland_prefectures_and_recoded_counties():
    census = load_census()
    assert census["110000"] == 21_893_095
    assert set(load_units()) - set(census) == {"659011", "659012", "710000", "810000", "820000"}
    assert census["410308"] == 69_142 + 416_845
    assert "350405" in census


def test_population_with_thousands_separator_is_scaled():
    table = pl.DataFrame({"地区": ["武汉市"], "人口（万人）": ["1,232.65"]})
    assert parse_population(table, "people.csv").rows() == [(WUHAN, pytest.approx(12_326_500))]


def test_labels_of_close_markers_take_different_sides():
    markers = [MapMarker(116.4 + 0.05 * index, 39.9, 0.1, "#000000", f"第{index}区") for index in range(3)]
    placed_markers = place_labels(markers, (115.4, 39.4, 117.5, 41.1))
    assert all(marker.label for marker in placed_markers)
    assert all(first.label_direction != second.label_direction for first, second in combinations(placed_markers, 2))
