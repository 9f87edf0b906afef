import io
import json
import zipfile

import pytest
from polars.testing import assert_frame_equal

from pipeline.core.errors import UserError
from pipeline.core.paths import PROJECT_ROOT
from pipeline.features import registry
from pipeline.features.archive.event_archive import export_event, import_event
from pipeline.features.sentiment import model_store
from pipeline.features.sentiment.settings import KindSettings, SentimentSettings
from pipeline.storage.workspace import Workspace


def export_to_buffer(event):
    content = io.BytesIO()
    export_event(event, content)
    content.seek(0)
    return content


def test_event_round_trips_to_another_workspace(event, workspace, tmp_path):
    post_id = event.load_results()["posts"].read_table("posts", ["id"])["id"][3]
    event.set_labels([(post_id, "polarity", "positive")])
    event.save_report("专报.docx", io.BytesIO(b"report"), {"posts": 1})
    expected_posts = registry.run_pipeline(workspace, event, ["labelled"])["labelled"].read_table("posts")

    target_workspace = Workspace(tmp_path / "other")
    imported_event, model_restored = import_event(target_workspace, export_to_buffer(event), "x.guanchao")
    assert model_restored
    assert [listed_event.name for listed_event in target_workspace.list_events()] == [event.name]
    assert_frame_equal(
        registry.run_pipeline(target_workspace, imported_event, ["labelled"])["labelled"].read_table("posts"),
        expected_posts,
    )
    (report,) = imported_event.list_reports()
    assert (report.name, report.created, report.path.read_bytes()) == (
        "专报.docx",
        event.list_reports()[0].created,
        b"report",
    )


def import_trained_event(workspace):
    """Import an event that has a trained sentiment model and trained opinion filters."""
    with (PROJECT_ROOT / "tests/pipeline/storage/stored/event-1-full.guanchao").open("rb") as file:
        return import_event(workspace, file, file.name)[0]


def test_trained_models_move_between_separate_homes(tmp_path, monkeypatch):
    source, target = Workspace(tmp_path / "source"), Workspace(tmp_path / "target")
    event = import_trained_event(source)
    with monkeypatch.context() as patch:
        patch.setenv("GUANCHAO_HOME", str(source.root))
        expected_scores = registry.run_pipeline(source, event, ["classify"])["classify"]
    imported_event, model_restored = import_event(target, export_to_buffer(event), "x.guanchao")
    assert model_restored
    assert not (tmp_path / "home").exists()
    assert (target.root / "filters" / f"{event.load_settings(KindSettings).trained}.safetensors").is_file()

    monkeypatch.setenv("GUANCHAO_HOME", str(target.root))
    assert model_store.list_custom_models() == [imported_event.load_settings(SentimentSettings).model] == ["本单位模型"]
    scores = registry.run_pipeline(target, imported_event, ["classify"])["classify"]
    assert_frame_equal(scores.read_table("scores"), expected_scores.read_table("scores"))


def test_import_preserves_a_different_model_of_the_same_name(tmp_path):
    target = Workspace(tmp_path / "target")
    existing_model = model_store.Model.from_weights("fast", {}, {})
    existing_model.save(target.models_directory / "本单位模型")
    event = import_trained_event(target)
    assert event.load_settings(SentimentSettings).model == f"本单位模型-{event.id[:6]}"
    assert model_store.read_card(target.models_directory / "本单位模型") == existing_model.card


def test_archive_excludes_original_exports(event):
    event.add_attachment("forgotten.csv", io.BytesIO(b"13800138000"))
    assert zipfile.ZipFile(export_to_buffer(event)).namelist() == ["event.json", "event.imported.parquet"]


def test_import_ignores_foreign_model_path(event, workspace, tmp_path):
    event.save_settings(SentimentSettings(str(tmp_path)))
    imported_event, model_restored = import_event(workspace, export_to_buffer(event), "x.guanchao")
    assert (imported_event.load_settings(SentimentSettings).model, model_restored) == ("fast+bigru", False)


def build_archive(manifest):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr("event.json", json.dumps(manifest))
    return content


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (io.BytesIO(b"\x89PNG"), "不是观潮导出"),
        (build_archive({"format": 1}), "不是观潮导出"),
        (build_archive({"format": 99}), "更新版本"),
    ],
)
def test_invalid_archive_raises_and_leaves_no_event(content, expected_message, workspace):
    with pytest.raises(UserError, match=expected_message):
        import_event(workspace, content, "x.guanchao")
    assert workspace.list_events() == workspace.list_events(listed=False) == []
    assert not list(workspace.root.glob("events/*"))
