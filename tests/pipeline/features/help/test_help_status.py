import io
import json

import polars as pl
import pytest

from pipeline.core.digests import hash_text
from pipeline.features import registry
from pipeline.features.concerns.settings import ConcernOverride, Statement
from pipeline.features.help.presenter import build_request_table
from pipeline.features.help.queries import build_export_table, load_requests
from pipeline.features.help.settings import RequestStatuses
from pipeline.features.help.statuses import set_status
from pipeline.posts.selection import Selection
from pipeline.storage.migrations import StoredEvent, migrate_event
from pipeline.text.help_cues import has_resolution_statement
from pipeline.text.localities import extract_localities
from tests.pipeline.features.help.support import (
    SUPPLIES,
    TARGETS,
    TRAPPED,
    VILLAGES,
    build_export_csv,
    create_event,
    list_statuses,
)
from tests.support import open_page


def list_displayed_keys(page):
    return [button.key.split(".")[1] for button in page.button if (button.key or "").endswith(".dismissed")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("已获救，谢谢大家", True),
        ("更新：人已经找到了", True),
        ("已联系上，但一直没人去救", False),
        ("已核实，还没得到救援", False),
        ("孩子已救出，两位老人仍然被困", False),
        ("已经联系上了，救援队还没到", False),
        ("希望已经获救", False),
        ("已经解决了吗", False),
    ],
)
def test_resolution_statement_is_detected(text, expected):
    assert pl.select(has_resolution_statement(pl.lit(text))).item() is expected


def test_resolution_text_does_not_change_status(workspace):
    digest = "求助汇总 1.荷塘村老人已获救 2.桂湖村十人被困急需救援 3.东湾村孕妇被困，求救援"
    texts = [f"已联系上，但一直没人去救！{TRAPPED}", digest, f"转发理由:已解决 原始用户:某人 转发内容:{SUPPLIES}"]
    results = create_event(workspace, texts).load_results()
    requests = load_requests(results).sort("row")
    assert requests.select("status", "resolution_hint").rows() == [("open", False), ("open", False), ("open", True)]
    assert ["已解决" in needs for needs in build_request_table(results, requests).rows["需求"]] == [False, False, True]


def test_set_status_is_idempotent_reversible_and_stores_no_text(workspace):
    event = create_event(workspace, [TRAPPED, SUPPLIES])
    key, variant_keys = load_requests(event.load_results()).select("key", "variant_keys").row(0)
    for status in ("handed_over", "resolved", "dismissed", "dismissed"):
        set_status(event, key, variant_keys, status)
        assert list_statuses(event) == [status, "open"]
        assert event.read_stored_sections()["help_status"].isascii()
    set_status(event, key, variant_keys, "open")
    assert event.load_settings(RequestStatuses) == RequestStatuses()


def test_status_survives_an_append_that_merges_the_request(workspace):
    event = create_event(workspace, [f"好担心，{SUPPLIES}"])
    set_status(event, *load_requests(event.load_results()).select("key", "variant_keys").row(0), "handed_over")
    event.add_source("later.csv", io.BytesIO(build_export_csv([f"好担心，{SUPPLIES}", SUPPLIES, SUPPLIES])))
    registry.run_pipeline(workspace, event, TARGETS)
    assert list_statuses(event) == ["handed_over"]


def test_dismissal_from_two_tabs_preserves_card_order(workspace):
    event = create_event(workspace, [TRAPPED.replace("荷塘村", village) for village in VILLAGES])
    tabs = [open_page("help", event), open_page("help", event)]
    assert any("不是接警调度系统" in warning.value for warning in tabs[0].warning)
    keys = list_displayed_keys(tabs[0])
    for tab in tabs:
        tab.button(key=f"request.{keys[0]}.dismissed").click().run()
        assert list_displayed_keys(tab) == keys
        assert list_statuses(event) == ["dismissed"] + ["open"] * 8
    tabs[0].button(key=f"request.{keys[0]}.open").click().run()
    assert list_statuses(event) == ["open"] * 9


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (TRAPPED, "荷塘村"),
        ("救救荷塘村，全村被淹", "荷塘村"),
        ("我们在金水区文化路阳光花园小区3号楼", "阳光花园"),
        ("地址：锦绣江南小区", "锦绣江南小区"),
        ("巩义米河镇急需物资", "米河镇"),
        ("整个村都被淹了，农村的老人出不来", None),
        ("我们小区停水了", None),
    ],
)
def test_extract_localities(text, expected):
    assert extract_localities(pl.Series([text]), ("巩义",)).to_list() == [expected]


def test_export_lists_each_village_once_before_repeating_one(workspace):
    texts = [
        TRAPPED,
        "荷塘村还有孕妇被困在房顶上，水一直在涨，求救援，我们联系不上消防",
        "求助！鄱阳县桂湖村我家三口人被困，急需救援",
        "今天雨好大",
    ]
    table = build_export_table(create_event(workspace, texts).load_results())
    assert table.columns[:6] == ["source", "source_row", "urgency", "status", "place", "county"]
    assert table["locality"].to_list() == ["荷塘村", "桂湖村", "荷塘村"]
    assert table["group"][0] == table["group"][2] != table["group"][1]
    assert table.row(1)[:2] == ("export.csv", 4)


def test_equal_village_names_in_different_counties_are_separate_groups(workspace):
    event = create_event(workspace, [TRAPPED, TRAPPED.replace("鄱阳县油墩街镇", "永修县")])
    assert load_requests(event.load_results())["group"].n_unique() == 2


def test_county_correction_reaches_a_forwarded_request_and_the_filter(workspace):
    event = create_event(workspace, [f"转发理由:帮转 原始用户:某人 转发内容:{TRAPPED}"])
    event.set_labels([(event.load_results()["posts"].read_table("posts")["id"][0], "place", "360425")])
    results = registry.run_pipeline(workspace, event, TARGETS)
    assert load_requests(results, Selection(place="360425")).select("place", "county").rows() == [("360400", "360425")]
    assert any("九江 · 永修县" in box.options for box in open_page("help", event).selectbox)


def test_format_1_dismissals_and_overrides_migrate_to_digests(workspace):
    event = create_event(workspace, [TRAPPED, f"{SUPPLIES}，联系人：张建国，电话13812345678"])
    old_key = "永修县三角乡安置点急需饮用水和帐篷请大家帮忙联系人张建国电话电话"
    sections = {
        "help_dismissed": json.dumps({"keys": [old_key]}),
        "statement": json.dumps({"text": "通报", "rulings": [{"sentence": "为什么不预警", "answered": True}]}),
    }
    migrate_event(StoredEvent(sections, {}), 1)
    event.save_stored_sections(sections)
    assert list_statuses(event) == ["open", "dismissed"]
    assert event.load_settings(Statement) == Statement("通报", (ConcernOverride(hash_text("为什么不预警"), True),))
    assert set(sections) == {"help_status", "statement"}


def test_format_1_dismissal_with_a_name_migrates_through_the_cached_text(workspace, tmp_path):
    text = "寻人：张建国，男，72岁，昨晚在河边走失，家人非常着急"
    old_key = "寻人张建国男72岁昨晚在河边走失家人非常着急"
    (tmp_path / "help-1").mkdir()
    pl.DataFrame({"key": [old_key], "text": [text]}).write_parquet(tmp_path / "help-1" / "requests.parquet")
    sections = {"help_dismissed": json.dumps({"keys": [old_key]})}
    migrate_event(StoredEvent(sections, {}, tmp_path), 1)
    event = create_event(workspace, [text])
    event.save_stored_sections(sections)
    assert list_statuses(event) == ["dismissed"]


def test_export_of_an_event_with_no_request_has_the_columns(workspace):
    table = build_export_table(create_event(workspace, ["今天雨好大"]).load_results())
    assert table.shape == (0, 14)
