import json
from dataclasses import replace
from datetime import date
from xml.etree import ElementTree

import geopandas
import pyogrio
import pytest

from pages.components.rendering.svg_map import build_map_svg
from pipeline.core.admin_units import load_units
from pipeline.core.errors import InsufficientDataError
from pipeline.core.i18n import use_language
from pipeline.features.geo.boundary_files import encode_geopackage
from pipeline.features.geo.presenters import centres
from pipeline.features.geo.presenters.evolution import build_evolution_section, build_export_layers
from pipeline.features.geo.presenters.maps import build_national_map
from pipeline.features.geo.queries import HotspotScope, list_centre_adcodes, query_hotspots
from pipeline.features.geo.settings import MapFiles, PlaceSettings
from pipeline.features.geo.shapes import load_outlines, parse_outlines
from pipeline.posts.selection import ALL_POSTS, Selection
from pipeline.rendering.blocks import flatten_blocks
from pipeline.rendering.map_block import Map, MapMarker, Shape
from tests.support import create_analysed_event, open_page


def get_map_svg(app):
    return ElementTree.fromstring(json.loads(app.get("bidi_component")[0].proto.json))


def list_map_labels(app):
    return {label.text for label in get_map_svg(app).iter("text")}


def get_lead_text(app):
    return next(text.value for text in app.markdown if text.value.startswith("####"))


def test_regions_section_lists_centres_on_complete_national_map(event):
    results = event.load_results()
    assert {"420100", "360400", "361100"} <= set(list_centre_adcodes(results))
    section = centres.build_regions_section(results)
    assert "九江" in section.blocks[0].text
    national_map = next(block for block in section.blocks if isinstance(block, Map))
    assert {"710000", "460300"} <= {shape.adcode for shape in national_map.shapes}
    assert national_map.sea_line
    assert national_map.affected
    with use_language("en"):
        assert "Jiujiang" in centres.build_regions_section(results).blocks[0].text


def test_drilling_down_recomputes_inside_the_region(event):
    results = event.load_results()
    nation, province, city = (
        query_hotspots(results, Selection(place=code), HotspotScope()) for code in (None, "360000", "360400")
    )
    assert [len(result.areas) for result in (nation, province, city)] == [372, 11, 13]
    national_row, provincial_row = (
        result.table.filter(adcode="360400").row(0, named=True) for result in (nation, province)
    )
    assert national_row["posts"] == provincial_row["posts"] == city.post_counts[True]
    assert 0 < provincial_row["z"] < national_row["z"]


def test_the_export_opens_as_a_geopackage(event, tmp_path):
    path = tmp_path / "out.gpkg"
    path.write_bytes(encode_geopackage(build_export_layers(event.load_results(), ALL_POSTS, HotspotScope())))
    assert [name for name, _ in pyogrio.list_layers(path)] == ["places", "daily_spots", "paths"]
    wuhan = geopandas.read_file(path, layer="places").set_index("name").loc["武汉市"]
    assert wuhan.level == 99
    assert wuhan.geometry.centroid.x == pytest.approx(114.3, abs=0.2)


def test_insufficient_data_raises_with_reason(workspace):
    content = "微博正文,发布时间\n雨好大啊,2020-07-01 08:00\n{}积水了,2020-07-01 09:00\n"
    unlocated_event, single_day_event = (
        create_analysed_event(workspace, content.format(place_name).encode(), targets=["posts", "hotspots"])
        for place_name in ("", "武汉")
    )
    with pytest.raises(InsufficientDataError, match="没有提到"):
        centres.build_regions_section(unlocated_event.load_results())
    with pytest.raises(InsufficientDataError, match="只有一天"):
        build_evolution_section(single_day_event.load_results(), ALL_POSTS, HotspotScope())
    with pytest.raises(InsufficientDataError, match="IP"):
        centres.build_author_regions_section(single_day_event.load_results())
    assert list_centre_adcodes(single_day_event.load_results()) == []
    assert "武汉" in centres.build_regions_section(single_day_event.load_results()).blocks[0].text


def test_the_slider_changes_the_day(event):
    app = open_page("map", event)
    app.select_slider[0].set_value(date(2020, 7, 2)).run()
    assert "7月2日" in get_lead_text(app)
    assert "武汉" in get_lead_text(app)
    assert "武汉" in list_map_labels(app)


def test_zoomable_map_has_the_same_labels_and_fetches_nothing(event):
    app = open_page("map", event)
    expected_labels = list_map_labels(app)
    assert not app.get("deck_gl_json_chart")
    spec = json.loads(app.toggle[0].set_value(True).run().get("deck_gl_json_chart")[0].proto.json)
    assert "http" not in json.dumps(spec)
    assert spec.get("mapProvider") is None
    assert {label["text"] for label in spec["layers"][-1]["data"]} == expected_labels


def test_svg_map_escapes_text_and_keeps_islets():
    markup = '"><img src=x onerror=alert(1)>'
    shapes = [Shape("460300", load_outlines("prefecture", True)["460300"], hover=markup)]
    block = build_national_map("", shapes, {}, spots=[MapMarker(110, 30, 1, "#000000", markup)])
    svg = ElementTree.fromstring(build_map_svg(block, markup))
    area = svg.find(".//path[@data-adcode='460300']")
    assert [svg.get("aria-label"), svg.findtext("text"), area.get("data-hover")] == [markup] * 3
    assert area.get("d").count("M") == sum(map(len, json.loads(shapes[0].outline)))


def test_place_filter_drills_down_and_button_returns_to_province(event):
    app = open_page("map", event)
    app.query_params["place"] = "360400"
    assert "永修县" in list_map_labels(app.run())
    app.button(key="geo.go.province").click().run()
    assert "上饶" in list_map_labels(app)


def test_city_card_contains_four_charts(event):
    card = centres.build_city_section(event.load_results(), Selection(place="360400"))
    assert card.title == "九江"
    assert len([block for block in flatten_blocks(card.blocks) if getattr(block, "series", None)]) == 4


def test_uploaded_map_files_are_applied(event):
    jiangxi = [code for code, city in load_units().items() if city.province == "360000"]
    shapes = parse_outlines([load_outlines("prefecture")[code] for code in jiangxi])
    uploads = [
        ("people.csv", ("adcode,人口\n" + "".join(f"{code},1000000\n" for code in jiangxi)).encode()),
        ("events.csv", "日期,地点,事件\n7月9日,鄱阳县,@@圩堤溃口\n".encode()),
        ("own.geojson", geopandas.GeoDataFrame({"name": jiangxi}, geometry=shapes).to_json().encode()),
    ]
    app = open_page("places", event)
    for name, content in uploads:
        app.file_uploader[1].set_value((name, content, "text/plain")).run()
        assert not app.error
    results = event.load_results()
    assert all(vars(results.load_current_settings(MapFiles)).values())
    per_head = query_hotspots(results, ALL_POSTS, HotspotScope(measure="per_head", granularity="zone"))
    assert per_head.get_period_rows(True)["value"][0] == pytest.approx(per_head.get_period_rows(True)["posts"][0] / 10)
    assert (
        per_head.table["posts"].sum()
        == query_hotspots(results, Selection(place="360000"), HotspotScope()).table["posts"].sum()
    )
    blocks = flatten_blocks(build_evolution_section(results, ALL_POSTS, HotspotScope()).blocks)
    assert [mark.label for mark in blocks[2].marks] == ["1"]
    assert any("圩堤溃口" in spot.label for block in blocks if isinstance(block, Map) for spot in block.spots)
    assert any("圩堤溃口" in spot.label for spot in centres.build_period_map(results).spots)


def test_names_are_added_and_blocked(event):
    app = open_page("places", event)
    app.text_input[0].set_value("老码头，新码头")
    app.text_input[1].set_value("长沙茶业")
    save_button = next(button for button in app.button if "保存" in button.label)
    save_button.click().run()
    assert "请选择" in app.error[0].value
    app.main.selectbox[0].set_value("360402")
    next(button for button in app.button if "保存" in button.label).click().run()
    added = (("老码头", "360402"), ("新码头", "360402"))
    assert event.load_settings(PlaceSettings) == replace(PlaceSettings(), added=added, blocked=("长沙茶业",))


def test_per_head_map_uses_the_census_without_an_upload(event):
    hotspots = query_hotspots(event.load_results(), ALL_POSTS, HotspotScope(measure="per_head"))
    wuhan = hotspots.table.filter(adcode="420100").row(0, named=True)
    assert wuhan["value"] == pytest.approx(wuhan["posts"] / 124, rel=0.01)
    unclustered = replace(hotspots, table=hotspots.table.with_columns(level=0))
    leader = hotspots.table.drop_nulls("value").sort("value")["adcode"][-1]
    assert f"最密集的是{load_units()[leader].label}" in centres.format_centres_summary(unclustered, True)


def test_one_city_event_opens_on_the_city_map(workspace):
    rows = [f"北京{name}第{index}处积水了,2020-08-12 09:{index:02}" for index in range(10) for name in ("海淀", "房山")]
    event = create_analysed_event(workspace, "\n".join(["微博正文,发布时间", *rows]).encode())
    assert len(centres.build_period_map(event.load_results()).shapes) == 16
    app = open_page("map", event)
    assert "海淀区" in list_map_labels(app)
    app.query_params["region"] = "nation"
    assert "海淀区" not in list_map_labels(app.run())
