"""Each event's routine and the record of its watched files.

They have their own tables instead of settings sections, so that an imported event archive never starts a routine.
"""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import msgspec

from ..core.formatting import get_current_time
from ..core.i18n import Language, Message
from ..storage.event import Event
from ..storage.settings_store import encode_json

FileState = Literal["waiting", "appended", "duplicate", "failed"]


@dataclass(frozen=True)
class Routine:
    """A row of the `routines` table."""

    #: The watched directory, relative to the watch root; None to watch none.
    directory: str | None = None
    #: The hour of the daily briefing in China time; None for no briefing.
    briefing_hour: int | None = None
    language: Language = "zh"
    directory_failure: Message | None = None
    briefing_failure: Message | None = None


@dataclass(frozen=True)
class WatchedFile:
    """A row of the `watched_files` table: the latest version of one file."""

    #: Relative to the watch root.
    path: str
    size: int
    modified_ns: int
    state: FileState = "waiting"
    #: The digest of the last version that was appended or found to be a duplicate.
    digest: str = ""
    failure: Message | None = None
    #: The number of reads of this version that were started and did not finish.
    attempt_count: int = 0
    updated: datetime | None = None


def _decode_row(row: sqlite3.Row) -> dict[str, Any]:
    return {
        name: json.loads(value or "null") if name.endswith("failure") else value for name, value in dict(row).items()
    }


@dataclass(frozen=True)
class RoutineStore:
    """Reads and writes the routine of `event`."""

    event: Event

    def load_routine(self) -> Routine:
        """Return the stored routine, or an inactive one."""
        rows = self.event.database.fetch_rows("SELECT * FROM routines WHERE event = ?", self.event.id)
        return msgspec.convert(_decode_row(rows[0]), Routine) if rows else Routine()

    def save_routine(self, directory: str | None, briefing_hour: int | None, language: Language) -> None:
        """Replace the routine and clear its failures. The record of files is retained."""
        statement = "INSERT OR REPLACE INTO routines (event, directory, briefing_hour, language) VALUES (?, ?, ?, ?)"
        self.event.database.execute_write(statement, self.event.id, directory, briefing_hour, language)

    def save_failure(self, column: Literal["directory_failure", "briefing_failure"], failure: Message | None) -> None:
        """Store or clear the failure in `column`, unless it is unchanged."""
        if getattr(self.load_routine(), column) != failure:
            statement = f"UPDATE routines SET {column} = ? WHERE event = ?"
            self.event.database.execute_write(statement, encode_json(failure), self.event.id)

    def list_files(self) -> list[WatchedFile]:
        """Return the recorded files, most recently updated first."""
        query = "SELECT * FROM watched_files WHERE event = ? ORDER BY updated DESC"
        return msgspec.convert(
            list(map(_decode_row, self.event.database.fetch_rows(query, self.event.id))), list[WatchedFile]
        )

    def save_file(self, file: WatchedFile) -> None:
        """Store `file` with the current time."""
        self.event.database.execute_write(
            "INSERT OR REPLACE INTO watched_files VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(self.event.id, file.path, file.size, file.modified_ns, file.state, file.digest),
            *(encode_json(file.failure), file.attempt_count, get_current_time().isoformat()),
        )

    def delete_file(self, path: str) -> None:
        """Delete the record of `path`."""
        self.event.database.execute_write("DELETE FROM watched_files WHERE event = ? AND path = ?", self.event.id, path)

    def retry_file(self, path: str) -> None:
        """Make the failed file `path` eligible for another read."""
        self.event.database.execute_write(
            "UPDATE watched_files SET state = 'waiting', failure = NULL, attempt_count = 0"
            " WHERE event = ? AND path = ? AND state = 'failed'",
            self.event.id,
            path,
        )
