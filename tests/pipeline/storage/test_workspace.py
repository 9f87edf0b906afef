import io
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import polars as pl
import pytest

from pipeline.core.errors import UserError
from pipeline.core.settings import SettingsGroup
from pipeline.storage.database import FORMAT_VERSION
from pipeline.storage.results import ResultStore, StepOutput
from pipeline.storage.table_files import ColumnOverlay
from pipeline.storage.workspace import Workspace


@dataclass(frozen=True)
class NoteSettings(SettingsGroup):
    section = "notes"
    lines: tuple[int, ...] = ()


def test_event_persists_and_can_be_renamed_and_deleted(workspace):
    event = workspace.create_event("暴雨'; DROP TABLE events; --")
    event.add_source("a.csv", io.BytesIO(b"1"))
    event.save_settings(NoteSettings((1,)))
    event.rename("  郑州  暴雨 ")

    (reopened_event,) = Workspace().list_events()
    assert (reopened_event.name, reopened_event.load_settings(NoteSettings)) == ("郑州 暴雨", NoteSettings((1,)))
    assert reopened_event.list_sources()[0].path.read_bytes() == b"1"

    workspace.delete_event(reopened_event)
    assert workspace.list_events() == []
    assert not event.directory.exists()
    assert event.load_settings(NoteSettings) == NoteSettings()


def test_file_name_cannot_escape_the_event_directory(workspace):
    event = workspace.create_event("x")
    assert event.add_source("../../a.CSV", io.BytesIO(b"1")).path.parent == event.directory / "uploads"
    assert event.get_attachment_path("../../workspace.sqlite").parent == event.attachments_directory


def test_identical_uploads_are_deduplicated(workspace):
    event = workspace.create_event("x")
    first_source = event.add_source("a.csv", io.BytesIO(b"1"))
    assert event.add_source("b.txt", io.BytesIO(b"1")) == first_source
    assert list(first_source.path.parent.iterdir()) == [first_source.path]


def test_concurrent_edits_are_not_lost(workspace):
    event_id = workspace.create_event("x").id

    def edit_event(index):
        event = Workspace().get_event(event_id)
        event.set_labels([(f"post{index}", "polarity", "negative")])
        event.update_settings(NoteSettings, lambda notes: NoteSettings((*notes.lines, index)))

    with ThreadPoolExecutor(4) as executor:
        list(executor.map(edit_event, range(24)))
    event = workspace.get_event(event_id)
    assert event.read_labels().height == 24
    assert sorted(event.load_settings(NoteSettings).lines) == list(range(24))


def test_labels_are_saved_atomically(workspace):
    event = workspace.create_event("x")

    def generate_labels():
        yield "1", "kind", "help"
        raise OSError

    with pytest.raises(OSError):
        event.set_labels(generate_labels())
    assert event.read_labels().is_empty()


def test_newer_workspace_is_rejected_and_unchanged(workspace):
    sqlite3.connect(workspace.database.path).execute(f"PRAGMA user_version = {FORMAT_VERSION + 1}").connection.close()
    original_bytes = workspace.database.path.read_bytes()
    with pytest.raises(UserError, match="更新版本"):
        Workspace()
    assert workspace.database.path.read_bytes() == original_bytes


def test_column_overlay_reads_as_one_table(tmp_path):
    store = ResultStore(tmp_path / "[odd] folder")
    base_result = store.put("a", StepOutput({"t": pl.DataFrame({"text": ["x", "y", "z"], "n": [1, 2, 3]})}))
    overlay_result = store.put(
        "b", StepOutput({"t": ColumnOverlay(base_result.get_table_parts("t"), pl.DataFrame({"n": [7, 8, 9]}))})
    )
    assert overlay_result.read_table("t").rows() == [("x", 7), ("y", 8), ("z", 9)]
    assert overlay_result.read_rows("t", [2, 0], ["n", "text"]).rows() == [(9, "z"), (7, "x")]


def test_the_same_run_is_queued_once(workspace):
    event = workspace.create_event("x")
    workspace.run_queue.enqueue_run(event.id)
    workspace.run_queue.enqueue_run(event.id)
    assert workspace.run_queue.claim_next_run().event == event.id
    assert workspace.run_queue.claim_next_run() is None


def test_run_fails_after_repeated_worker_crashes(workspace):
    event = workspace.create_event("x")
    workspace.run_queue.enqueue_run(event.id)
    attempt_count = 0
    while workspace.run_queue.claim_next_run():
        attempt_count += 1
        workspace.run_queue.recover_interrupted_runs()
    assert attempt_count == 3
    assert workspace.run_queue.get_current_run(event.id).message.key == "workflow.keeps_dying"
