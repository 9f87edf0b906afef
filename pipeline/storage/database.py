"""The workspace's SQLite database, which holds all data that cannot be recomputed."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path

from ..core.errors import UserError
from .migrations import FORMAT_VERSION, migrate_database

_EVENT_COLUMN = "event TEXT NOT NULL REFERENCES events ON DELETE CASCADE"
#: The tables of format 1. Every later change is in `migrations.MIGRATIONS`.
_TABLE_DEFINITIONS = (
    "workspace (secret TEXT NOT NULL)",
    "events (id TEXT PRIMARY KEY, name TEXT NOT NULL, created TEXT NOT NULL, demo TEXT, listed INTEGER NOT NULL,"
    " published TEXT NOT NULL DEFAULT '{}')",
    f"files ({_EVENT_COLUMN}, digest TEXT NOT NULL, name TEXT NOT NULL, path TEXT NOT NULL, UNIQUE (event, digest))",
    "sections (owner TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (owner, name))",
    f"labels ({_EVENT_COLUMN}, origin TEXT NOT NULL, id TEXT NOT NULL, field TEXT NOT NULL, value TEXT NOT NULL,"
    " PRIMARY KEY (event, origin, id, field))",
    f"reports (id INTEGER PRIMARY KEY, {_EVENT_COLUMN}, name TEXT NOT NULL, created TEXT NOT NULL,"
    " attachment TEXT NOT NULL, facts TEXT NOT NULL)",
    f"runs (id INTEGER PRIMARY KEY AUTOINCREMENT, {_EVENT_COLUMN}, targets TEXT NOT NULL, state TEXT NOT NULL,"
    " step TEXT, step_share REAL NOT NULL DEFAULT 0, share REAL NOT NULL DEFAULT 0, message TEXT,"
    " attempts INTEGER NOT NULL DEFAULT 0)",
)

#: Finds values that are not in their column's format. SQLite's integrity check does not read inside values.
_INVALID_VALUES_QUERY = (
    "SELECT 'sections' FROM sections WHERE NOT json_valid(value)"
    " UNION SELECT 'events' FROM events WHERE NOT json_valid(published) OR datetime(created) IS NULL"
    " UNION SELECT 'reports' FROM reports WHERE NOT json_valid(facts) OR datetime(created) IS NULL"
    " UNION SELECT 'runs' FROM runs WHERE NOT json_valid(targets) OR NOT json_valid(coalesce(message, 'null'))"
    " UNION SELECT 'workspace' WHERE NOT EXISTS (SELECT secret FROM workspace)"
)
_MESSAGE_KEY_BY_ERROR_CODE = {
    sqlite3.SQLITE_FULL: "workflow.disk_full",
    sqlite3.SQLITE_BUSY: "workspace.database_busy",
    sqlite3.SQLITE_LOCKED: "workspace.database_busy",
    sqlite3.SQLITE_CANTOPEN: "workspace.unreadable",
    sqlite3.SQLITE_IOERR: "workspace.unreadable",
    sqlite3.SQLITE_PERM: "workspace.unreadable",
    sqlite3.SQLITE_READONLY: "workspace.unreadable",
    sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY: "workspace.event_missing",
}


@contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    """Open the database at `path`, and translate SQLite's errors to a `UserError` that names the cause."""
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            connection.row_factory = sqlite3.Row
            connection.execute("PRAGMA foreign_keys = ON")
            yield connection
    except (sqlite3.ProgrammingError, sqlite3.DataError):
        raise
    except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
        # A corrupt schema can make SQLite's own error text undecodable. An extended code's low byte is its class.
        error_code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        message_key = _MESSAGE_KEY_BY_ERROR_CODE.get(error_code) or _MESSAGE_KEY_BY_ERROR_CODE.get(error_code & 0xFF)
        if message_key is None and isinstance(error, sqlite3.IntegrityError):
            raise
        # The text after "with text" quotes the stored value.
        cause = str(error).partition(" with text")[0][:120]
        raise UserError(message_key or "workspace.database_corrupt", file=str(path), cause=cause) from error


@lru_cache(maxsize=1)
def _verify_integrity(path: Path, modified_ns: int, size: int) -> None:
    """Raise `UserError` if the database is corrupt. `modified_ns` and `size` only key the cache."""
    with _connect(path) as connection:
        if (result := connection.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(result)
        if row := connection.execute(_INVALID_VALUES_QUERY).fetchone():
            raise sqlite3.DatabaseError(f"invalid value in table {row[0]}")


class Database:
    """The workspace database. Connections are short-lived, so any thread or process may use an instance."""

    def __init__(self, directory: Path) -> None:
        directory.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path = directory / "workspace.sqlite"
        stored_version = int(self.fetch_rows("PRAGMA user_version")[0][0])
        if stored_version > FORMAT_VERSION:
            raise UserError("workspace.newer", folder=str(directory), found=stored_version, known=FORMAT_VERSION)
        if stored_version:
            file_status = self.path.stat()
            _verify_integrity(self.path, file_status.st_mtime_ns, file_status.st_size)
        if stored_version < FORMAT_VERSION:
            self._create_or_migrate()

    def _create_or_migrate(self) -> None:
        with self.begin_transaction() as connection:
            if connection.execute("PRAGMA user_version").fetchone()[0] == 0:
                for table in _TABLE_DEFINITIONS:
                    connection.execute(f"CREATE TABLE {table}")
                connection.execute("INSERT INTO workspace VALUES (?)", (secrets.token_hex(32),))
                connection.execute("PRAGMA user_version = 1")
            migrate_database(connection)

    @contextmanager
    def begin_transaction(self) -> Iterator[sqlite3.Connection]:
        """Yield a connection that holds the write lock; commit on success and roll back on an exception."""
        with _connect(self.path) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def fetch_rows(self, query: str, *parameters: object) -> list[sqlite3.Row]:
        """Run `query` with `parameters` and return all rows."""
        with _connect(self.path) as connection:
            return connection.execute(query, parameters).fetchall()

    def execute_write(self, query: str, *parameters: object) -> int:
        """Run one statement in a transaction and return the number of changed rows."""
        with self.begin_transaction() as connection:
            return connection.execute(query, parameters).rowcount
