import json
import zipfile
from datetime import date

import geopandas
import polars as pl
import pytest
import shapely

from pipeline.core.errors import UserError
from pipeline.features.geo import side_tables
from pipeline.features.geo.boundary_files import read_boundaries
from pipeline.features.geo.shapes import load_outlines, parse_outlines
from pipeline.features.geo.zones import assign_zones


def build_text_table(header, *rows):
    return pl.DataFrame(list(rows), dict.fromkeys(header.split(), pl.String), orient="row")


def test_points_of_interest_by_code_name_or_position():
    table = build_text_table(
        "名称 adcode 城市 区县 经度 纬度",
        ("甲乙小区", "420106", None, None, None, None),
        ("丙丁大厦", None, "长春市", "朝阳区", None, None),
        ("戊己码头", None, None, None, "114.31", "30.55"),
        ("无处可寻", "999999", "火星", None, "abc", "nan"),
        ("KFC", "420106", None, None, None, None),
        *(("公共厕所", code, None, None, None, None) for code in ("110101", "120101", "310101", "420106")),
    )
    assert side_tables.parse_points_of_interest(table, "poi.csv").rows() == [
        ("丙丁大厦", "220100", "220104"),
        ("戊己码头", "420100", "420106"),
        ("甲乙小区", "420100", "420106"),
    ]


def test_population_in_ten_thousands():
    table = build_text_table(
        "地区 常住人口（万人）", ("武汉市", "1364.5"), ("武汉市东湖高新区", "90"), ("湖北省", "5800"), ("歙县", "36")
    )
    assert side_tables.parse_population(table, "p.csv").rows() == [("341021", 360_000), ("420100", 13_645_000)]


def test_an_incident_needs_a_date_but_no_known_place():
    table = build_text_table(
        "日期 地点 事件", ("7月9日", "鄱阳县", "圩堤溃口"), ("2020-07-08", "江西", "提升响应"), ("不详", "九江", "x")
    )
    assert side_tables.parse_incidents(table, "e.csv", 2020).select("date", "county", "where").rows() == [
        (date(2020, 7, 8), None, "江西"),
        (date(2020, 7, 9), "361128", "鄱阳县"),
    ]


@pytest.mark.parametrize("reader", [side_tables.parse_points_of_interest, side_tables.parse_population])
@pytest.mark.parametrize(
    ("table", "expected_key_suffix"),
    [
        (build_text_table("a b", ("1", "2")), "columns"),
        (build_text_table("名称 城市 人口", ("甲乙", "火星", "-5")), "no_rows"),
    ],
)
def test_invalid_table_error_names_file(reader, table, expected_key_suffix):
    with pytest.raises(UserError, match=r"mine\.csv") as error:
        reader(table, "mine.csv")
    assert error.value.message.key.endswith(expected_key_suffix)


@pytest.fixture(scope="module")
def custom_boundaries():
    """Wuhan as shipped, and two squares inside Jiujiang."""
    shapes = [
        parse_outlines([load_outlines("prefecture")["420100"]])[0],
        *(shapely.box(x, 29.3, x + 0.1, 29.4) for x in (115.5, 115.6)),
    ]
    return geopandas.GeoDataFrame({"NAME": ["武汉市", "江洲镇", "@@东区块"]}, geometry=shapes, crs=4326)


@pytest.mark.parametrize("file_format", ["geojson", "gpkg", "zip"])
def test_boundaries_are_read_from_each_format(custom_boundaries, file_format, tmp_path):
    path = tmp_path / f"own.{file_format}"
    if file_format == "zip":
        custom_boundaries.to_crs(3857).to_file(tmp_path / "边界.shp", encoding="gbk")
        with zipfile.ZipFile(path, "w") as archive:
            for suffix in ("shp", "shx", "dbf", "prj"):
                archive.write(tmp_path / f"边界.{suffix}", f"folder/边界.{suffix}")
    else:
        custom_boundaries.to_crs(3857).to_file(path)
    zones = read_boundaries(path, path.name)
    assert zones.select("name", "replaces", "neighbours").rows() == [
        ("武汉市", "420100", []),
        ("江洲镇", None, ["zone2"]),
        ("@@东区块", None, ["zone1"]),
    ]
    posts = pl.DataFrame(
        {
            "place": ["420100", "360400", "360400", "110000", "360400"],
            "county": ["420106", None, None, None, None],
            "place_evidence": ["武昌", "九江 江洲镇", "GPS", "北京", "九江"],
            "longitude": [None, None, 115.65, 115.65, None],
            "latitude": [None, None, 29.35, 29.35, None],
        }
    )
    assert assign_zones(posts, zones).to_list() == ["zone0", "zone1", "zone2", None, None]


def encode_feature(geometry):
    return json.dumps({"type": "Feature", "properties": {}, "geometry": shapely.geometry.mapping(geometry)}).encode()


@pytest.mark.parametrize(
    ("content", "expected_key_suffix"),
    [
        (b"", "unreadable"),
        (b"[1]", "unreadable"),
        (b"PK\x03\x04broken", "unreadable"),
        (b"SQLite format 3\x00broken", "unreadable"),
        (b"<OGRVRTDataSource></OGRVRTDataSource>", "unreadable"),
        (encode_feature(shapely.Point(114, 30)), "count"),
        (encode_feature(shapely.box(5e5, 3e6, 6e5, 4e6)), "no_projection"),
    ],
)
def test_invalid_boundaries_error_names_cause(content, expected_key_suffix, tmp_path):
    (tmp_path / "own.geojson").write_bytes(content)
    with pytest.raises(UserError) as error:
        read_boundaries(tmp_path / "own.geojson", "own.geojson")
    assert error.value.message.key.endswith(expected_key_suffix)
