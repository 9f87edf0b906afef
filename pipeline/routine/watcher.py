"""Appends the exports in each event's watched directory, once each and only when completely written."""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..core.errors import UserError
from ..core.i18n import Message
from ..engine.runner import format_error
from ..posts.importing.settings import ImportSettings, RememberedMappings
from ..storage import files
from ..storage.event import Event
from ..storage.readers import limits
from ..storage.staging import create_staging_directory
from ..storage.workspace import Workspace
from .directories import resolve_directory, scan_exports
from .store import RoutineStore, WatchedFile

DEFAULT_SETTLE_SECONDS = 30.0
#: A file whose read crashes the worker this many times is marked as failed.
MAX_READ_ATTEMPTS = 3


class _FileChangedError(Exception):
    """The file was modified or replaced after it was scanned."""


def _get_version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _copy_export(path: Path, status: os.stat_result, target_directory: Path) -> Path:
    """Copy the file at `path` if it is still the one that `status` describes, and return the copy's path."""
    limits.check_size(path.name, status.st_size, limits.FILE_BYTES)
    with path.open("rb") as file:
        # A symlink that replaced the file after the scan opens a different inode.
        if not os.path.samestat(os.fstat(file.fileno()), status):
            raise _FileChangedError
        copy_path = files.store_by_digest(target_directory, file, path.name)
    if _get_version(path.lstat()) != _get_version(status) or copy_path.stat().st_size != status.st_size:
        raise _FileChangedError
    return copy_path


def _build_file_settings(workspace: Workspace, event: Event) -> ImportSettings:
    """Return the settings of the event's latest file. Its year and crawl time may not hold for a later file."""
    sources = event.list_sources()
    latest = event.load_settings(ImportSettings).get_file_settings(sources[-1].digest if sources else "")
    mappings = latest.mappings | workspace.load_settings(RememberedMappings).mappings
    return replace(latest, year=None, crawled_at=None, mappings=mappings, files={})


def _append_export(workspace: Workspace, event: Event, name: str, copy_path: Path, digest: str) -> None:
    """Read the whole export first, because one unreadable source would fail every later run of the event."""
    from ..posts.importing.exports import read_exports
    from ..storage.spool import Spool

    settings = _build_file_settings(workspace, event)
    with Spool() as spool:
        read_exports([(copy_path, name)], settings, spool)
    event.update_settings(ImportSettings, lambda stored: replace(stored, files=stored.files | {digest: settings}))
    if workspace.get_event(event.id):
        with copy_path.open("rb") as content:
            event.add_source(name, content)


class DirectoryWatcher:
    """Compares watched directories with the stored record of their files.

    A file is complete when its size and modification time have been constant for `settle_seconds` of `clock`, so a
    file server's clock offset has no effect. Every write is idempotent and the record is written last, so a crash at
    any point neither skips nor repeats a file.
    """

    def __init__(
        self,
        workspace: Workspace,
        settle_seconds: float = DEFAULT_SETTLE_SECONDS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._workspace, self._settle_seconds, self._clock = workspace, settle_seconds, clock
        #: The `clock` time from which each waiting file may be read, by event id and path.
        self._ready_times: dict[tuple[str, str], float] = {}

    def poll_directories(self) -> None:
        """Scan every watched directory once. A failure is stored with its event, and the other events continue."""
        for event in self._workspace.list_events():
            store = RoutineStore(event)
            if (directory := store.load_routine().directory) is None:
                continue
            try:
                self._poll_directory(store, directory)
            except Exception as error:
                store.save_failure("directory_failure", format_error(error))
            else:
                store.save_failure("directory_failure", None)

    def _poll_directory(self, store: RoutineStore, directory: str) -> None:
        directory_path = resolve_directory(self._workspace, directory)
        statuses = {str(PurePosixPath(directory, name)): item for name, item in scan_exports(directory_path).items()}
        records = {file.path: file for file in store.list_files()}
        for record in records.values():
            if record.path not in statuses and record.state in ("waiting", "failed"):
                store.delete_file(record.path)
        for path, status in statuses.items():
            file, key = records.get(path), (store.event.id, path)
            if file is None or (file.size, file.modified_ns) != _get_version(status):
                file = WatchedFile(path, *_get_version(status), digest=file.digest if file else "")
                store.save_file(file)
                self._ready_times.pop(key, None)
            if file.state != "waiting":
                continue
            now = self._clock()
            if now >= self._ready_times.setdefault(key, now + self._settle_seconds):
                del self._ready_times[key]
                store.save_file(self._import_file(store, file, directory_path / PurePosixPath(path).name, status))

    def _import_file(self, store: RoutineStore, file: WatchedFile, path: Path, status: os.stat_result) -> WatchedFile:
        """Try to append one file, and return its new record."""
        if file.attempt_count >= MAX_READ_ATTEMPTS:
            return replace(file, state="failed", failure=Message("routine.error.crashed"))
        store.save_file(replace(file, attempt_count=file.attempt_count + 1))
        event = store.event
        try:
            with create_staging_directory() as staging_directory:
                copy_path = _copy_export(path, status, staging_directory)
                digest = copy_path.name.partition(".")[0]
                is_new = digest != file.digest and all(source.digest != digest for source in event.list_sources())
                if is_new:
                    _append_export(self._workspace, event, path.name, copy_path, digest)
            # An interrupted attempt may have added the source without queuing its run.
            if is_appended := is_new or (file.attempt_count > 0 and digest != file.digest):
                self._workspace.run_queue.enqueue_run(event.id)
        except _FileChangedError:
            return file
        except Exception as error:
            # A lock held by the writer, a dropped connection or a full disk is transient, so the file stays waiting.
            is_transient = isinstance(error, OSError) and error.errno is not None
            is_transient |= isinstance(error, UserError) and error.message.key == "workspace.database_busy"
            if is_transient:
                return replace(file, failure=format_error(error), attempt_count=min(file.attempt_count, 1))
            return replace(file, state="failed", failure=format_error(error))
        return replace(file, state="appended" if is_appended else "duplicate", digest=digest, failure=None)
