"""Migration from format 1 preserves every edit.

Release 0.1.0 wrote the `*-1-full` files from invented posts, with a non-default value in every settings section, every
kind of label, an own model and own opinion filters. `sections-1-full.json` lists the settings as it stored them.
"""

import io
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import polars as pl
import pytest

from pipeline.features import registry
from pipeline.features.archive.event_archive import export_event, import_event
from pipeline.features.concerns.queries import load_concerns
from pipeline.features.geo.settings import MapFiles
from pipeline.features.help.queries import load_requests
from pipeline.features.sentiment import model_store
from pipeline.features.sentiment.algorithms.opinion_filters import get_filter_path
from pipeline.features.sentiment.settings import KindSettings
from pipeline.posts.importing.settings import ImportSettings
from pipeline.posts.presenters.naming import get_topic_names, load_fitted_topics
from pipeline.posts.settings import TopicEdits
from pipeline.storage import migrations
from pipeline.storage.settings_store import encode_json
from pipeline.storage.workspace import Workspace
from tests.pipeline.storage.support import load_settings_types

FIXTURE_DIRECTORY = Path(__file__).with_name("stored")
FORMAT_1_SECTIONS = json.loads((FIXTURE_DIRECTORY / "sections-1-full.json").read_text(encoding="utf-8"))
#: The migration replaces their post text with digests, or converts their structure. Their effect is asserted instead.
REWRITTEN_SECTIONS = ("help_dismissed", "statement", "report_drafts")
#: These became run parameters and a status row.
MOVED_SECTIONS = {"model_trial", "model_training", "model_cache"}


def extract_workspace(root):
    with zipfile.ZipFile(FIXTURE_DIRECTORY / "workspace-1-full.zip") as archive:
        archive.extractall(root)


def assert_contains(actual, expected):
    """`actual` equals `expected`, apart from fields that were added since."""
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert_contains(actual[name], value)
    else:
        assert actual == expected


def assert_settings_preserved(owner, expected_sections):
    section_types = load_settings_types()
    for name in expected_sections.keys() - REWRITTEN_SECTIONS - MOVED_SECTIONS:
        assert_contains(json.loads(encode_json(owner.load_settings(section_types[name]))), expected_sections[name])


def assert_edits_applied(workspace, event):
    assert_settings_preserved(event, FORMAT_1_SECTIONS["event"])
    assert model_store.list_custom_models() == ["本单位模型"]
    assert get_filter_path(event.load_settings(KindSettings).trained).is_file()
    assert all(event.get_attachment_path(name).is_file() for name in vars(event.load_settings(MapFiles)).values())
    assert [report.path.read_bytes() for report in event.list_reports()] == [b"kept"]

    results = registry.run_pipeline(workspace, event)
    assert not results.published.failures
    posts = results["posts"].read_table("posts")

    def find_post(text):
        return posts.row(by_predicate=pl.col("text").str.contains(text), named=True)

    # Format 1 counted this post twice, truncated and whole, and each copy had one of the two corrections.
    assert posts.height == 242
    assert_contains(find_post("沿着江边"), {"truncated": False, "polarity": "positive", "place": "110000"})
    assert_contains(find_post("小河湾"), {"emotion": "surprise", "kind": "report", "place": "420100"})
    assert posts.filter("corrected", source="flood.csv").select("kind", "place").rows() == [("noise", None)]
    assert find_post("观澜书屋")["place"] == "360400"
    assert not find_post("代购面膜")["counted"]
    assert event.read_labels("audit")["id"].is_in(posts["id"].implode()).sum() == 40
    assert results["audit"].metadata["audit"]["labels"] >= 36
    assert results["stages"].read_table("stages")["name"].to_list() == ["起初", "告急"]
    assert "堤防抢险" in get_topic_names(results).values()
    fit, fitted_topics = load_fitted_topics(results)
    displayed_topic_by_id, edits = dict(fitted_topics.select("fitted", "topic").rows()), event.load_settings(TopicEdits)
    # The topics are fitted again, and the hidden one is small enough to dissolve. Either way it must not be shown.
    assert [displayed_topic_by_id.get(fit.find_topic(anchor)) for anchor in edits.hidden] == [None]
    assert len({displayed_topic_by_id[fit.find_topic(anchor)] for anchor in edits.merged[0]}) == 1
    closed_requests = load_requests(results).filter(pl.col("status") != "open")
    assert closed_requests.select("status", pl.col("text").str.contains("荻溪村")).rows() == [("dismissed", True)]
    assert [concern.answered for concern in load_concerns(results) if concern.override] == [True]
    assert "荻溪村" not in "".join(event.read_stored_sections().values())


def test_format_1_workspace_preserves_all_edits(tmp_path):
    extract_workspace(tmp_path / "home")
    workspace = Workspace()
    assert workspace.database.fetch_rows("PRAGMA user_version")[0][0] == migrations.FORMAT_VERSION
    assert_settings_preserved(workspace, FORMAT_1_SECTIONS["workspace"])
    assert_edits_applied(workspace, *workspace.list_events())


def test_format_1_archive_preserves_all_edits(workspace):
    with (FIXTURE_DIRECTORY / "event-1-full.guanchao").open("rb") as file:
        event, has_custom_model = import_event(workspace, file, file.name)
    assert has_custom_model
    assert_edits_applied(workspace, event)
    tables = event.load_results()["import"].metadata["tables"]
    assert [table["name"] for table in tables] == ["flood.csv", "notes.csv", "full.csv"]


def test_labels_of_format_1_survive_a_change_of_year_before_the_first_run(tmp_path):
    extract_workspace(tmp_path / "home")
    workspace = Workspace()
    (event,) = workspace.list_events()
    event.save_settings(ImportSettings(year=2021, mappings=event.load_settings(ImportSettings).mappings))
    posts = registry.run_pipeline(workspace, event, ["import"])["import"].read_table("posts")
    labelled_posts = event.read_labels().join(posts, on="id").filter(pl.col("text").str.contains("小河湾"))
    assert labelled_posts.select("value", pl.col("time").dt.year()).sort("value").rows() == [
        ("report", 2021),
        ("surprise", 2021),
    ]


def test_an_event_of_format_1_can_be_exported_before_the_first_run(tmp_path):
    extract_workspace(tmp_path / "home")
    workspace, content = Workspace(), io.BytesIO()
    (event,) = workspace.list_events()
    export_event(event, content)
    imported_event, _ = import_event(workspace, content, "copy.guanchao")
    import_result = registry.run_pipeline(workspace, imported_event, ["import"])["import"]
    assert import_result.metadata["rows_read"] == event.load_results()["import"].metadata["rows_read"]
    assert imported_event.read_labels()["id"].is_in(import_result.read_table("posts")["id"].implode()).sum() == 6


def test_a_failed_migration_leaves_format_1_unchanged(tmp_path, monkeypatch):
    def dump_database():
        with closing(sqlite3.connect(tmp_path / "home" / "workspace.sqlite")) as connection:
            return connection.execute("PRAGMA user_version").fetchone(), list(connection.iterdump())

    def raise_error(event):
        raise RuntimeError("interrupted")

    extract_workspace(tmp_path / "home")
    expected = dump_database()
    failing_migration = migrations.Migration(2, raise_error, ("DELETE FROM labels",))
    monkeypatch.setattr(migrations, "MIGRATIONS", (*migrations.MIGRATIONS, failing_migration))
    with pytest.raises(RuntimeError, match="interrupted"):
        Workspace()
    assert dump_database() == expected
