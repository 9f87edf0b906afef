"""Watched directories: completeness, failures, restarts and confinement."""

import os

import pytest

from pipeline.core.errors import UserError
from pipeline.features import registry
from pipeline.posts.importing import exports
from pipeline.routine import directories
from pipeline.routine.store import RoutineStore
from pipeline.routine.watcher import MAX_READ_ATTEMPTS, DirectoryWatcher
from pipeline.storage.run_queue import RunQueue


class SimulatedCrash(BaseException):
    pass


def raise_crash(*arguments):
    raise SimulatedCrash


def build_export(*hours):
    return ("正文,发布时间\n" + "".join(f"郑州{hour}点的雨太大了,2021-07-20 {hour}:00\n" for hour in hours)).encode()


def poll_until_settled(workspace):
    """Poll twice with a new watcher, as a restarted server does."""
    watcher = DirectoryWatcher(workspace, settle_seconds=0)
    watcher.poll_directories()
    watcher.poll_directories()


def list_source_names(store):
    return [source.name for source in store.event.list_sources()]


def get_states(store):
    return {file.path.removeprefix("flood/"): file.state for file in store.list_files()}


@pytest.fixture
def directory(tmp_path, monkeypatch):
    (tmp_path / "exports/flood").mkdir(parents=True)
    monkeypatch.setenv("GUANCHAO_IMPORT_FOLDER", str(tmp_path / "exports"))
    return tmp_path / "exports/flood"


@pytest.fixture
def store(workspace, directory):
    store = RoutineStore(workspace.create_event("暴雨"))
    store.save_routine("flood", None, "zh")
    return store


def test_a_file_is_appended_only_after_it_stops_changing(workspace, store, directory):
    current_time = 0
    watcher = DirectoryWatcher(workspace, 30, lambda: current_time)
    for current_time, content in ((0, build_export(10)[:-9]), (20, build_export(10, 11))):  # noqa: B007
        (directory / "a.csv").write_bytes(content)
        os.utime(directory / "a.csv", (0, 0))
        watcher.poll_directories()
    current_time = 49
    watcher.poll_directories()
    assert (get_states(store), list_source_names(store)) == ({"a.csv": "waiting"}, [])
    current_time = 50
    watcher.poll_directories()
    assert [source.path.read_bytes() for source in store.event.list_sources()] == [build_export(10, 11)]
    assert workspace.run_queue.get_current_run(store.event.id).state == "queued"


def test_a_failed_file_has_a_cause_and_blocks_no_other_file(workspace, store, directory):
    (directory / "a.csv").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (directory / "b.csv").write_bytes(build_export(10, 11))
    for name in ("~$b.xlsx", ".b.csv", "c.csv.part"):
        (directory / name).write_bytes(build_export(12))
    poll_until_settled(workspace)
    assert get_states(store) == {"a.csv": "failed", "b.csv": "appended"}
    assert any("不是表格" in str(file.failure) for file in store.list_files())
    assert registry.run_pipeline(workspace, store.event, ["import"])["import"].metadata["posts"] == 2
    (directory / "a.csv").write_bytes(build_export(13))
    poll_until_settled(workspace)
    assert list_source_names(store) == ["b.csv", "a.csv"]


def test_a_locked_file_is_appended_once_it_is_released(workspace, store, directory, monkeypatch):
    def raise_sharing_violation(path, *arguments):
        raise PermissionError(13, "in use", str(path))

    (directory / "a.csv").write_bytes(build_export(10))
    with monkeypatch.context() as patch:
        patch.setattr("pipeline.routine.watcher._copy_export", raise_sharing_violation)
        for _ in range(MAX_READ_ATTEMPTS):
            poll_until_settled(workspace)
    assert "in use" in str(store.list_files()[0].failure)
    poll_until_settled(workspace)
    assert (get_states(store), store.list_files()[0].failure) == ({"a.csv": "appended"}, None)


def test_copies_and_removed_sources_are_not_appended_again(workspace, store, directory):
    (directory / "a.csv").write_bytes(build_export(10))
    poll_until_settled(workspace)
    (directory / "copy.csv").write_bytes(build_export(10))
    poll_until_settled(workspace)
    assert get_states(store) == {"a.csv": "appended", "copy.csv": "duplicate"}
    store.event.remove_source(store.event.list_sources()[0])
    os.utime(directory / "a.csv", (0, 0))
    poll_until_settled(workspace)
    assert list_source_names(store) == []


def test_an_overwritten_file_adds_only_its_new_posts(workspace, store, directory):
    for hours in ((10, 11), (10, 11, 12)):
        (directory / "a.csv").write_bytes(build_export(*hours))
        poll_until_settled(workspace)
    assert registry.run_pipeline(workspace, store.event, ["import"])["import"].metadata["posts"] == 3


@pytest.mark.parametrize("target", [(exports, "read_exports"), (RunQueue, "enqueue_run")])
def test_a_crash_neither_skips_nor_repeats_a_file(workspace, store, directory, monkeypatch, target):
    (directory / "a.csv").write_bytes(build_export(10))
    with monkeypatch.context() as patch, pytest.raises(SimulatedCrash):
        patch.setattr(*target, raise_crash)
        poll_until_settled(workspace)
    poll_until_settled(workspace)
    assert (get_states(store), list_source_names(store)) == ({"a.csv": "appended"}, ["a.csv"])
    workspace.run_queue.finish_run(workspace.run_queue.claim_next_run())
    poll_until_settled(workspace)
    assert not workspace.run_queue.has_pending_runs()


def test_a_file_that_always_crashes_fails_until_it_is_retried(workspace, store, directory, monkeypatch):
    (directory / "a.csv").write_bytes(build_export(10))
    with monkeypatch.context() as patch:
        patch.setattr(exports, "read_exports", raise_crash)
        for _ in range(MAX_READ_ATTEMPTS):
            with pytest.raises(SimulatedCrash):
                poll_until_settled(workspace)
    poll_until_settled(workspace)
    assert get_states(store) == {"a.csv": "failed"}
    store.retry_file("flood/a.csv")
    poll_until_settled(workspace)
    assert list_source_names(store) == ["a.csv"]


def test_a_missing_directory_is_reported_until_it_returns(workspace, store, directory):
    directory.rmdir()
    poll_until_settled(workspace)
    assert store.load_routine().directory_failure.key == "routine.error.no_directory"
    directory.mkdir()
    poll_until_settled(workspace)
    assert store.load_routine().directory_failure is None


def test_nothing_outside_the_watch_root_is_listed_or_read(workspace, store, directory, tmp_path):
    outside_directory = tmp_path / "outside"
    outside_directory.mkdir()
    (outside_directory / "a.csv").write_bytes(build_export(10))
    (directory / "link.csv").symlink_to(outside_directory / "a.csv")
    (directory.parent / "link").symlink_to(outside_directory)
    assert directories.list_directories(workspace) == [".", "flood"]
    poll_until_settled(workspace)
    for name in ("link", "../outside", str(outside_directory)):
        with pytest.raises(UserError, match="允许的范围"):
            directories.resolve_directory(workspace, name)
        store.save_routine(name, None, "zh")
        poll_until_settled(workspace)
    assert (get_states(store), list_source_names(store)) == ({}, [])
