"""Upgrades of stored data from one format version to the next, for workspaces and event archives alike."""

import json
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .post_text_migration import replace_post_text
from .report_draft_migration import convert_report_drafts

#: Increment this, and add a migration, whenever a released workspace would no longer open as it is.
FORMAT_VERSION = 2


@dataclass
class StoredEvent:
    """What analysts entered for one event, in the format being upgraded. A migration edits it in place."""

    #: The JSON text of each settings section, by section name.
    sections: dict[str, str]
    #: The (post id, field, value) triples of each label origin.
    labels: dict[str, list[tuple[str, str, str]]]
    #: The event's cached results in the format being upgraded. An archive has none.
    results_directory: Path | None = None
    #: The published result key of each step.
    result_keys: dict[str, str] = field(default_factory=dict)

    def get_result_directory(self, step: str) -> Path | None:
        """Return the directory of the published result of `step`, or None."""
        key = self.result_keys.get(step)
        return self.results_directory / key if self.results_directory and key else None


@dataclass(frozen=True)
class Migration:
    """One change that data older than `target_version` needs."""

    target_version: int
    #: Runs on each event of a workspace, and on the event of an imported archive.
    migrate_event: Callable[[StoredEvent], None] | None = None
    #: Statements for `workspace.sqlite`. A new database starts with format 1's tables and runs them too.
    sql_statements: tuple[str, ...] = ()


def _remove_request_sections(event: StoredEvent) -> None:
    for name in ("model_trial", "model_training"):
        event.sections.pop(name, None)


#: In the order of application.
MIGRATIONS: tuple[Migration, ...] = (
    Migration(2, lambda event: replace_post_text(event.sections, event.results_directory)),
    Migration(2, lambda event: convert_report_drafts(event.sections, event.get_result_directory("stages"))),
    # Format 1 stored trial and training requests and the model cache status as settings sections.
    Migration(
        2,
        _remove_request_sections,
        (
            "ALTER TABLE runs ADD COLUMN parameters TEXT NOT NULL DEFAULT '{}'",
            "UPDATE runs SET parameters = ("
            "SELECT json_group_object(iif(name = 'model_trial', 'try_model', 'train_model'), json(value))"
            " FROM sections WHERE owner = runs.event AND name IN ('model_trial', 'model_training'))"
            " WHERE state IN ('queued', 'running')",
            "CREATE TABLE status (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
            "INSERT INTO status SELECT name, value FROM sections WHERE owner = '' AND name = 'model_cache'",
            "DELETE FROM sections WHERE owner = '' AND name = 'model_cache'",
        ),
    ),
    Migration(
        2,
        sql_statements=(
            "CREATE TABLE routines (event TEXT PRIMARY KEY REFERENCES events ON DELETE CASCADE, directory TEXT,"
            " briefing_hour INTEGER, language TEXT NOT NULL, directory_failure TEXT, briefing_failure TEXT)",
            "CREATE TABLE watched_files (event TEXT NOT NULL REFERENCES events ON DELETE CASCADE, path TEXT NOT NULL,"
            " size INTEGER NOT NULL, modified_ns INTEGER NOT NULL, state TEXT NOT NULL, digest TEXT NOT NULL,"
            " failure TEXT, attempt_count INTEGER NOT NULL, updated TEXT NOT NULL, PRIMARY KEY (event, path))",
        ),
    ),
)


def migrate_event(event: StoredEvent, stored_version: int) -> None:
    """Upgrade `event` in place from `stored_version` to `FORMAT_VERSION`."""
    for migration in MIGRATIONS:
        if migration.target_version > stored_version and migration.migrate_event:
            migration.migrate_event(event)


def migrate_database(connection: sqlite3.Connection) -> None:
    """Upgrade the database to `FORMAT_VERSION` inside the caller's transaction, so that a failure changes nothing."""
    stored_version = connection.execute("PRAGMA user_version").fetchone()[0]
    if stored_version >= FORMAT_VERSION:
        return
    # Replaced values may hold personal data, which must not remain in the file's free pages.
    connection.execute("PRAGMA secure_delete = ON")
    for migration in MIGRATIONS:
        if migration.target_version > stored_version:
            for statement in migration.sql_statements:
                connection.execute(statement)
    for (event_id,) in connection.execute("SELECT id FROM events").fetchall():
        event = _read_event(connection, event_id)
        migrate_event(event, stored_version)
        _write_event(connection, event_id, event)
    connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")


def _read_event(connection: sqlite3.Connection, event_id: str) -> StoredEvent:
    sections = connection.execute("SELECT name, value FROM sections WHERE owner = ?", (event_id,))
    database_path = Path(connection.execute("PRAGMA database_list").fetchone()[2])
    event = StoredEvent(dict(map(tuple, sections)), {}, database_path.parent / "events" / event_id / "results")
    published = connection.execute("SELECT published FROM events WHERE id = ?", (event_id,)).fetchone()[0]
    event.result_keys = json.loads(published).get("keys", {})
    labels = connection.execute("SELECT origin, id, field, value FROM labels WHERE event = ?", (event_id,))
    for origin, post_id, field_name, value in labels:
        event.labels.setdefault(origin, []).append((post_id, field_name, value))
    return event


def _write_event(connection: sqlite3.Connection, event_id: str, event: StoredEvent) -> None:
    connection.execute("DELETE FROM sections WHERE owner = ?", (event_id,))
    connection.execute("DELETE FROM labels WHERE event = ?", (event_id,))
    sections = [(event_id, name, value) for name, value in event.sections.items()]
    labels = [(event_id, origin, *label) for origin, triples in event.labels.items() for label in triples]
    connection.executemany("INSERT INTO sections (owner, name, value) VALUES (?, ?, ?)", sections)
    connection.executemany("INSERT INTO labels (event, origin, id, field, value) VALUES (?, ?, ?, ?, ?)", labels)
