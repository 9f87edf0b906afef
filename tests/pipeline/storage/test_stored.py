"""Workspaces and event files as each format version wrote them. A new format adds files and changes none."""

import zipfile
from pathlib import Path

import pytest

from pipeline.features import registry
from pipeline.features.archive.event_archive import import_event
from pipeline.features.registry import STEP_GRAPH
from pipeline.features.response.settings import ResponseTimeline
from pipeline.storage.workspace import Workspace
from pipeline.text.settings import UserDictionary
from tests.support import open_page

FIXTURE_DIRECTORY = Path(__file__).with_name("stored")
FORMAT_VERSIONS = (1,)


def assert_event_intact(workspace, event):
    assert event.name == "旧版保存的事件"
    assert event.load_settings(UserDictionary).words == ("三角联圩",)
    assert len(event.load_settings(ResponseTimeline).responses) == 1
    for settings_type in {
        settings_type for step in STEP_GRAPH.step_by_name.values() for settings_type in step.settings_types
    }:
        event.load_settings(settings_type)
    assert (event.read_labels().height, event.read_labels("audit").height) == (2, 1)
    assert [report.path.read_bytes() for report in event.list_reports()] == [b"kept"]
    posts = registry.run_pipeline(workspace, event)["posts"].read_table("posts")
    assert posts.height == 151
    assert posts.filter("corrected").select("polarity", "place").rows() == [("positive", "420100")]
    assert open_page("overview", event).metric


@pytest.mark.parametrize("version", FORMAT_VERSIONS)
def test_a_stored_workspace_opens(version, tmp_path):
    zipfile.ZipFile(FIXTURE_DIRECTORY / f"workspace-{version}.zip").extractall(tmp_path / "home")
    workspace = Workspace()
    assert_event_intact(workspace, *workspace.list_events())


@pytest.mark.parametrize("version", FORMAT_VERSIONS)
def test_an_exported_event_opens(version, workspace):
    with (FIXTURE_DIRECTORY / f"event-{version}.guanchao").open("rb") as file:
        assert_event_intact(workspace, import_event(workspace, file, file.name)[0])


def test_results_of_another_pipeline_version_are_recomputed_before_display(event, workspace, monkeypatch):
    monkeypatch.setattr("pipeline.features.registry.STEP_GRAPH.compute_version", lambda: "a later one")
    assert not open_page("overview", event).metric
    assert workspace.run_queue.get_current_run(event.id).state == "queued"
