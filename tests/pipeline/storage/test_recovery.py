"""Only a user deletes an upload, and a corrupt database gives an accurate message."""

import io
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from pipeline.core.errors import UserError
from pipeline.features import registry
from pipeline.features.response.settings import ResponseTimeline
from pipeline.storage import recovery
from pipeline.storage.workspace import Workspace
from tests.support import open_page, run_page


def create_event_with_upload(workspace, name="暴雨"):
    event = workspace.create_event(name)
    event.add_source("第一批.csv", io.BytesIO(name.encode()))
    return event


def truncate_database(workspace):
    workspace.database.path.write_bytes(b"")
    return Workspace()


def execute_sql(workspace, statement):
    with closing(sqlite3.connect(workspace.database.path, isolation_level=None)) as connection:
        connection.execute(statement)


def test_a_run_and_a_prune_keep_the_uploads_of_an_unlisted_event(workspace):
    (source,) = create_event_with_upload(workspace).list_sources()
    workspace = truncate_database(workspace)
    workspace.run_queue.enqueue_run(workspace.create_event("其他").id)
    registry.execute_run(workspace, workspace.run_queue.claim_next_run())
    workspace.prune_caches()
    assert source.path.read_bytes() == "暴雨".encode()


def test_recovery_restores_files_settings_labels_and_reports(workspace):
    event = create_event_with_upload(workspace)
    event.add_source("第二批.csv", io.BytesIO(b"2"))
    event.save_settings(ResponseTimeline(window=6))
    event.set_labels([("1", "polarity", "negative")], "audit")
    event.save_report("简报.docx", io.BytesIO(b"report"), {"kind": "briefing"})
    recovery.save_recovery_record(event)
    expected_sources = event.list_sources()

    workspace = truncate_database(workspace)
    (recoverable,) = recovery.list_recoverable_events(workspace)
    recovery.recover_event(workspace, recoverable)
    recovered_event = recovery.recover_event(workspace, recoverable)

    assert (recovered_event.id, recovered_event.name, recovered_event.list_sources()) == (
        event.id,
        "暴雨",
        expected_sources,
    )
    assert recovered_event.load_settings(ResponseTimeline).window == 6
    assert recovered_event.read_labels("audit").rows() == [("1", "polarity", "negative")]
    assert [report.path.read_bytes() for report in recovered_event.list_reports()] == [b"report"]
    assert recovery.list_recoverable_events(workspace) == []


@pytest.mark.parametrize("record_content", [None, b"{corrupt"])
def test_uploads_are_recovered_without_a_usable_record(record_content, workspace):
    event = create_event_with_upload(workspace)
    if record_content:
        (event.directory / "recovery.json").write_bytes(record_content)
    workspace = truncate_database(workspace)
    (source,) = recovery.recover_event(workspace, *recovery.list_recoverable_events(workspace)).list_sources()
    assert (source.path.read_bytes(), source.name[-4:]) == ("暴雨".encode(), ".csv")


def test_an_upload_newer_than_a_restored_database_is_recovered(workspace, tmp_path):
    event = create_event_with_upload(workspace)
    shutil.copy(workspace.database.path, tmp_path / "backup")
    event.add_source("第二批.csv", io.BytesIO(b"2"))
    recovery.save_recovery_record(event)
    shutil.copy(tmp_path / "backup", workspace.database.path)
    recovery.save_recovery_record(event)
    recovery.recover_event(workspace, *recovery.list_recoverable_events(workspace))
    assert [source.name for source in event.list_sources()] == ["第一批.csv", "第二批.csv"]


def test_files_written_after_deletion_are_removed_and_not_recoverable(workspace):
    event = create_event_with_upload(workspace)
    workspace.run_queue.enqueue_run(event.id)
    workspace.run_queue.claim_next_run()
    workspace.delete_event(event)
    event.store.root.mkdir(parents=True)
    assert workspace.list_orphaned_directories() == []
    workspace.finish_pending_deletions()
    assert not event.directory.exists()


def test_a_deleted_directory_copied_back_from_a_backup_is_kept(workspace, tmp_path):
    event = create_event_with_upload(workspace)
    shutil.copytree(event.directory, tmp_path / "backup")
    workspace.delete_event(event)
    shutil.copytree(tmp_path / "backup", event.directory)
    workspace.finish_pending_deletions()
    assert [recoverable.id for recoverable in recovery.list_recoverable_events(workspace)] == [event.id]


def test_an_analysed_event_is_recovered_on_the_events_page(event, workspace):
    expected_post_count = event.load_results()["import"].metadata["posts"]
    workspace = truncate_database(workspace)
    open_page("events").button(key=f"recovery.recover.{event.id}").click().run()
    (recovered_event,) = workspace.list_events()
    assert recovered_event.name == event.name
    assert (
        registry.run_pipeline(workspace, recovered_event, ["import"])["import"].metadata["posts"] == expected_post_count
    )


def test_a_user_can_delete_an_unlisted_event(workspace):
    event = create_event_with_upload(workspace)
    truncate_database(workspace)
    open_page("storage").button(key=f"recovery.delete.{event.id}").click().run()
    assert not event.directory.exists()


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET published = '{\"keys'",
        "UPDATE events SET created = 'x'",
        "UPDATE sections SET value = '{'",
        "DELETE FROM workspace",
        "DROP TABLE runs",
        "PRAGMA user_version = 0",
    ],
)
def test_an_invalid_value_or_schema_is_reported_as_corruption(statement, workspace):
    create_event_with_upload(workspace).save_settings(ResponseTimeline())
    execute_sql(workspace, statement)
    app = run_page("events")
    assert not app.exception
    assert "已损坏" in app.error[0].value


def test_corruption_of_any_page_is_reported(workspace):
    event = create_event_with_upload(workspace)
    event.set_labels((str(index), "polarity", "negative") for index in range(300))
    original_bytes, page_size = workspace.database.path.read_bytes(), 4096
    for offset in range(0, len(original_bytes), page_size):
        random_bytes = random.Random(offset).randbytes(page_size)
        workspace.database.path.write_bytes(
            original_bytes[:offset] + random_bytes + original_bytes[offset + page_size :]
        )
        with pytest.raises(UserError, match="已损坏"):
            Workspace(shutil.copytree(workspace.root, workspace.root.with_name(f"copy-{offset}")))


def test_corruption_after_opening_is_reported_without_the_stored_value(workspace):
    create_event_with_upload(workspace)
    execute_sql(workspace, "UPDATE events SET name = CAST(x'736563726574ff' AS TEXT)")
    with pytest.raises(UserError, match="已损坏") as raised:
        workspace.list_events()
    assert "secret" not in str(raised.value)


def test_a_write_to_a_deleted_event_names_the_cause(workspace):
    event = workspace.create_event("暴雨")
    workspace.delete_event(event)
    with pytest.raises(UserError, match="已被删除"):
        event.set_labels([("1", "kind", "help")])
