"""Recovery of uploads that the database does not list, after it was emptied or replaced by an older copy.

Each run copies the event's database rows to `recovery.json` in the event's directory.
"""

import logging
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from ..core.errors import UserError
from ..core.formatting import CHINA_TIMEZONE
from ..core.i18n import t
from . import files
from .event import Event
from .migrations import FORMAT_VERSION, StoredEvent, migrate_event
from .workspace import Workspace

logger = logging.getLogger(__name__)

_RECORD_FILE_NAME = "recovery.json"


@dataclass(frozen=True)
class RecoveryRecord:
    """A copy of an event's database rows, stored as `recovery.json`."""

    format_version: int
    name: str
    created: datetime
    demo: str | None
    #: The user's name for each file in `uploads/`, by stored file name, in upload order.
    upload_names: dict[str, str]
    contents: StoredEvent
    #: The (name, created, attachment, facts) of each saved report.
    reports: list[tuple[str, str, str, str]]


@dataclass(frozen=True)
class RecoverableEvent:
    """An event directory with uploads that the database does not list."""

    directory: Path
    name: str
    #: The user's name for each unlisted upload, by path, in upload order.
    uploads: dict[Path, str]
    #: The record to restore. None if there is none, or if the event is listed and only lacks `uploads`.
    record: RecoveryRecord | None

    @property
    def id(self) -> str:
        return self.directory.name


def _read_record(directory: Path) -> RecoveryRecord | None:
    try:
        record = msgspec.json.decode((directory / _RECORD_FILE_NAME).read_bytes(), type=RecoveryRecord)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        logger.warning("ignoring corrupt %s: %s", directory / _RECORD_FILE_NAME, error)
        return None
    return record if record.format_version <= FORMAT_VERSION else None


def _list_uploads(directory: Path, record: RecoveryRecord | None) -> dict[Path, str]:
    """Return the name of each upload by path: first those in `record`, then the others by modification time."""
    stored_paths = sorted(directory.glob("uploads/[0-9a-f]*"), key=lambda path: path.stat().st_mtime_ns)
    upload_names = (record.upload_names if record else {}).items()
    recorded_uploads = {
        path: name for file_name, name in upload_names if (path := directory / "uploads" / file_name) in stored_paths
    }
    return recorded_uploads | {path: path.name for path in stored_paths if path not in recorded_uploads}


def save_recovery_record(event: Event, overwrite: bool = True) -> None:
    """Write the event's `recovery.json`. An event with no upload, such as a command-line cache, has none."""
    if not overwrite and (event.directory / _RECORD_FILE_NAME).exists():
        return
    uploads = _list_uploads(event.directory, _read_record(event.directory))
    event_rows = event.database.fetch_rows("SELECT name FROM events WHERE id = ?", event.id)
    if not (uploads and event_rows):
        return
    upload_names = {source.path.name: source.name for source in event.list_sources()}
    upload_names |= {path.name: name for path, name in uploads.items() if path.name not in upload_names}
    contents = StoredEvent(event.read_stored_sections(), {})
    for origin, *label in event.database.fetch_rows(
        "SELECT origin, id, field, value FROM labels WHERE event = ?", event.id
    ):
        contents.labels.setdefault(origin, []).append(tuple(label))
    query = "SELECT name, created, attachment, facts FROM reports WHERE event = ? ORDER BY id"
    reports = [tuple(row) for row in event.database.fetch_rows(query, event.id)]
    name = event_rows[0]["name"]
    record = RecoveryRecord(FORMAT_VERSION, name, event.created, event.demo, upload_names, contents, reports)
    with files.reserve_temporary_path(event.directory) as temporary_path:
        temporary_path.write_bytes(msgspec.json.encode(record))
        temporary_path.replace(event.directory / _RECORD_FILE_NAME)


def list_recoverable_events(workspace: Workspace) -> list[RecoverableEvent]:
    """Return the orphaned directories that have uploads, then the listed events that have unlisted uploads."""
    recoverable_events = []
    for directory in workspace.list_orphaned_directories():
        record = _read_record(directory)
        name = record.name if record else t("workspace.recovered_name", id=directory.name[:12])
        if record and record.name == record.demo:
            name = t(f"workspace.demo.{record.demo}")
        recoverable_events.append(RecoverableEvent(directory, name, _list_uploads(directory, record), record))
    for event in workspace.list_events():
        unlisted_paths = _list_uploads(event.directory, None).keys() - {source.path for source in event.list_sources()}
        if unlisted_paths:
            uploads = _list_uploads(event.directory, _read_record(event.directory))
            unlisted_uploads = {path: name for path, name in uploads.items() if path in unlisted_paths}
            recoverable_events.append(RecoverableEvent(event.directory, event.name, unlisted_uploads, None))
    return [recoverable for recoverable in recoverable_events if recoverable.uploads]


def _restore_record(connection: sqlite3.Connection, event_id: str, record: RecoveryRecord) -> None:
    migrate_event(record.contents, record.format_version)
    connection.executemany(
        "INSERT OR REPLACE INTO sections (owner, name, value) VALUES (?, ?, ?)",
        [(event_id, *section) for section in record.contents.sections.items()],
    )
    connection.executemany(
        "INSERT OR REPLACE INTO labels (event, origin, id, field, value) VALUES (?, ?, ?, ?, ?)",
        [(event_id, origin, *label) for origin, labels in record.contents.labels.items() for label in labels],
    )
    connection.executemany(
        "INSERT INTO reports (event, name, created, attachment, facts) VALUES (?, ?, ?, ?, ?)",
        [(event_id, *report) for report in record.reports],
    )


def recover_event(workspace: Workspace, recoverable: RecoverableEvent) -> Event:
    """List the event and its uploads again, in one transaction, and queue its analysis. Idempotent."""
    record = recoverable.record
    if record:
        name, created, demo = record.name, record.created, record.demo
    else:
        name, created, demo = (
            recoverable.name,
            datetime.fromtimestamp(recoverable.directory.stat().st_mtime, CHINA_TIMEZONE),
            None,
        )
    with workspace.database.begin_transaction() as connection:
        inserted_count = connection.execute(
            "INSERT OR IGNORE INTO events (id, name, created, demo, listed) VALUES (?, ?, ?, ?, 1)",
            (recoverable.id, name, created.isoformat(), demo),
        ).rowcount
        if record and inserted_count:
            _restore_record(connection, recoverable.id, record)
        for path, upload_name in recoverable.uploads.items():
            connection.execute(
                "INSERT OR IGNORE INTO files (event, digest, name, path) VALUES (?, ?, ?, ?)",
                (recoverable.id, path.name.partition(".")[0], upload_name, f"uploads/{path.name}"),
            )
    workspace.run_queue.enqueue_run(recoverable.id)
    if (event := workspace.get_event(recoverable.id)) is None:
        raise UserError("workspace.event_missing")
    return event


def delete_recoverable_event(workspace: Workspace, recoverable: RecoverableEvent) -> None:
    """Delete an orphaned directory; for a listed event, delete only its unlisted uploads."""
    if event := workspace.get_event(recoverable.id):
        for path in recoverable.uploads.keys() - {source.path for source in event.list_sources()}:
            files.remove_path(path)
    else:
        files.remove_path(recoverable.directory)
