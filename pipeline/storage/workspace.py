"""The workspace: the directory that contains all events."""

import uuid
from pathlib import Path

from filelock import Timeout

from ..core.formatting import get_current_time
from ..core.paths import get_workspace_directory
from . import files
from .database import Database
from .event import Event, validate_event_name
from .run_queue import RunQueue
from .settings_store import SettingsOwner, encode_json


class Workspace(SettingsOwner):
    """All events, the run queue, and the settings that all events share."""

    def __init__(self, root: Path | None = None) -> None:
        self.root = root or get_workspace_directory()
        super().__init__(Database(self.root), "")
        self.run_queue = RunQueue(self.database)
        #: The directory of user-trained models.
        self.models_directory = self.root / "models"
        self.events_directory = self.root / "events"
        #: One empty file per deleted event whose directory may still be written to or was not fully removed.
        self._tombstone_directory = self.root / "deleted"

    @property
    def secret(self) -> str:
        """The pseudonymization key, without which a name cannot be tested against a pseudonym."""
        return str(self.database.fetch_rows("SELECT secret FROM workspace")[0][0])

    def read_status(self, name: str) -> str:
        """Return the JSON text of the status `name`, or an empty JSON object if none was saved."""
        rows = self.database.fetch_rows("SELECT value FROM status WHERE name = ?", name)
        return rows[0][0] if rows else "{}"

    def save_status(self, name: str, status: object) -> None:
        """Store the dataclass `status`, which the worker reports to all browser sessions, under `name`."""
        self.database.execute_write("INSERT OR REPLACE INTO status VALUES (?, ?)", name, encode_json(status))

    def list_events(self, listed: bool = True) -> list[Event]:
        """Return the listed or the unlisted events, newest first. Unlisted events are command-line caches."""
        rows = self.database.fetch_rows("SELECT * FROM events WHERE listed = ? ORDER BY rowid DESC", listed)
        return [Event(self.database, dict(row)) for row in rows]

    def get_event(self, event_id: str) -> Event | None:
        """Return the event with `event_id`, or None."""
        rows = self.database.fetch_rows("SELECT * FROM events WHERE id = ?", event_id)
        return Event(self.database, dict(rows[0])) if rows else None

    def create_event(
        self, name: str, *, event_id: str | None = None, demo: str | None = None, listed: bool = True
    ) -> Event:
        """Create and return an event, or return the existing one with `event_id`."""
        event_id = event_id or uuid.uuid4().hex[:12]
        with self.database.begin_transaction() as connection:
            connection.execute(
                "INSERT OR IGNORE INTO events (id, name, created, demo, listed) VALUES (?, ?, ?, ?, ?)",
                (event_id, validate_event_name(name), get_current_time().isoformat(), demo, listed),
            )
            row = connection.execute("SELECT * FROM events WHERE id = ?", (event_id,)).fetchone()
        return Event(self.database, dict(row))

    def mark_event_listed(self, event: Event, demo: str | None) -> Event:
        """Mark the unlisted `event` as listed, set its `demo` name, and return the updated event."""
        with self.database.begin_transaction() as connection:
            query = "UPDATE events SET listed = 1, demo = ? WHERE id = ? RETURNING *"
            return Event(self.database, dict(connection.execute(query, (demo, event.id)).fetchall()[0]))

    def delete_event(self, event: Event) -> None:
        """Delete `event`. An active run stops at its next batch, and the worker then removes its files."""
        run = self.run_queue.get_current_run(event.id)
        with self.database.begin_transaction() as connection:
            connection.execute("DELETE FROM events WHERE id = ?", (event.id,))
            connection.execute("DELETE FROM sections WHERE owner = ?", (event.id,))
        files.remove_path(event.directory)
        if event.directory.exists() or (run and run.state in ("running", "cancelled")):
            self._tombstone_directory.mkdir(exist_ok=True)
            (self._tombstone_directory / event.id).touch()

    def finish_pending_deletions(self) -> None:
        """Finish the deletions that `delete_event` recorded. A directory is never removed for being unlisted."""
        for tombstone in self._tombstone_directory.glob("*"):
            directory = self.events_directory / tombstone.name
            if self.get_event(tombstone.name) is None:
                files.remove_path(directory)
                if directory.exists():
                    continue
            tombstone.unlink(missing_ok=True)

    def list_orphaned_directories(self) -> list[Path]:
        """Return the event directories that the database does not list and that no user deleted."""
        return [
            directory
            for directory in sorted(self.events_directory.glob("*"))
            if directory.is_dir()
            and self.get_event(directory.name) is None
            and not (self._tombstone_directory / directory.name).exists()
        ]

    def _list_orphaned_caches(self) -> list[Path]:
        """Return the result stores of orphaned directories that have no upload, and so cannot be recovered."""
        directories = self.list_orphaned_directories()
        return [directory / "results" for directory in directories if not any(directory.glob("uploads/*"))]

    def compute_prunable_bytes(self) -> int:
        """Return the number of bytes that `prune_caches` would free."""
        unused_paths = [path for event in self.list_events() for path in event.list_unused_results()]
        unused_paths += self._list_orphaned_caches()
        return sum(
            map(files.compute_total_size, unused_paths + [event.directory for event in self.list_events(listed=False)])
        )

    def prune_caches(self) -> None:
        """Delete unreferenced results and command-line caches, skipping events whose results are locked."""
        unlisted_events = self.list_events(listed=False)
        for event in self.list_events() + unlisted_events:
            try:
                with event.get_results_lock().acquire(blocking=False):
                    if event in unlisted_events:
                        self.delete_event(event)
                    for path in event.list_unused_results():
                        files.remove_path(path)
            except Timeout:
                continue
        for path in self._list_orphaned_caches():
            files.remove_path(path)
        self.finish_pending_deletions()
