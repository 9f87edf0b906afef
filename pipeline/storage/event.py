"""An event and its source files, settings, labels, saved reports and results."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import IO, Any, Literal

import msgspec
import polars as pl
from filelock import FileLock

from ..core.errors import UserError
from ..core.formatting import get_current_time
from ..core.i18n import t
from . import files, label_keys
from .database import Database
from .import_schema import IMPORT_STEP
from .results import PublishedRun, Result, Results, ResultStore
from .settings_store import SettingsOwner, encode_json
from .source_names import deduplicate_names, make_unique_name

#: A correction overrides the model's label. An audit label is on a random sample and only evaluates the model.
LabelOrigin = Literal["correction", "audit", "relevance"]
MAX_NAME_LENGTH = 80


@dataclass(frozen=True)
class SourceFile:
    """An export file. `name` is the user's file name; `path` has the same suffix."""

    name: str
    digest: str
    path: Path
    #: The stored name, where it repeats another file's and so differs from `name`. Format 1 results cite this one.
    duplicate_name: str | None = None


@dataclass(frozen=True)
class SavedReport:
    """An exported report that is stored with its event."""

    id: int
    name: str
    created: datetime
    path: Path
    metadata: dict[str, Any]


def validate_event_name(name: str) -> str:
    """Return `name` with whitespace collapsed. Raise `UserError` if it is empty or exceeds `MAX_NAME_LENGTH`."""
    name = " ".join(name.split())
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise UserError("workspace.bad_name", limit=MAX_NAME_LENGTH)
    return name


class Event(SettingsOwner):
    """The stored inputs and results of one public-opinion event."""

    def __init__(self, database: Database, row: Mapping[str, Any]) -> None:
        super().__init__(database, row["id"])
        self.id: str = row["id"]
        self.created = datetime.fromisoformat(row["created"])
        #: The name of the synthetic demo dataset, or None for a user's event.
        self.demo: str | None = row["demo"]
        #: False for a cache, which no page lists.
        self.is_listed = bool(row["listed"])
        self._name: str = row["name"]
        self.directory = database.path.parent / "events" / self.id
        self.attachments_directory = self.directory / "attachments"
        self.row_registry_path = self.directory / "row_registry.parquet"
        self.store = ResultStore(self.directory / "results")

    @property
    def name(self) -> str:
        """The display name. That of a demo is translated unless the demo was renamed."""
        return t(f"workspace.demo.{self.demo}") if self._name == self.demo else self._name

    def rename(self, name: str) -> None:
        """Validate and store a new `name`."""
        self._name = validate_event_name(name)
        self.database.execute_write("UPDATE events SET name = ? WHERE id = ?", self._name, self.id)

    def replace_name(self, expected_name: str, name: str) -> None:
        """Store `name` only if the stored name is `expected_name`, so that a concurrent rename is not lost."""
        statement = "UPDATE events SET name = ? WHERE id = ? AND name = ?"
        self.database.execute_write(statement, validate_event_name(name), self.id, expected_name)
        for (stored_name,) in self.database.fetch_rows("SELECT name FROM events WHERE id = ?", self.id):
            self._name = stored_name

    def get_results_lock(self) -> FileLock:
        """Return the reentrant file lock that must be held to write or prune results."""
        return FileLock(self.directory / "results.lock", is_singleton=True)

    def _fetch_source_rows(self) -> list[sqlite3.Row]:
        return self.database.fetch_rows("SELECT * FROM files WHERE event = ? ORDER BY rowid", self.id)

    def list_sources(self, digest: str | None = None) -> list[SourceFile]:
        """Return the source files in insertion order, or only the one with `digest`."""
        rows = self._fetch_source_rows()
        names = deduplicate_names([row["name"] for row in rows])
        return [
            SourceFile(name, row["digest"], self.directory / row["path"], row["name"] if name != row["name"] else None)
            for name, row in zip(names, rows, strict=True)
            if digest in (None, row["digest"])
        ]

    def _list_archived_table_names(self, source_names: Iterable[str]) -> list[str]:
        """The `source` values inside an imported event archive, whose original files are not among the sources."""
        has_archive = any(name.endswith(".imported.parquet") for name in source_names)
        imported = self.get_published_import() if has_archive else None
        return [table["name"] for table in imported.metadata["tables"]] if imported else []

    def add_source(self, name: str, content: IO[bytes]) -> SourceFile:
        """Store a copy of the export `content`. Adding identical bytes again returns the existing source."""
        taken_names = set(deduplicate_names([row["name"] for row in self._fetch_source_rows()]))
        table_names = self._list_archived_table_names(taken_names)
        name = make_unique_name(name, lambda new: new in taken_names or any(n.startswith(new) for n in table_names))
        path = files.store_by_digest(self.directory / "uploads", content, name)
        digest = path.name.partition(".")[0]
        self.database.execute_write(
            "INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)", self.id, digest, name, f"uploads/{path.name}"
        )
        (source,) = self.list_sources(digest)
        if source.path != path:
            path.unlink()
        return source

    def set_sources(self, sources: Sequence[SourceFile]) -> None:
        """Replace the source list with `sources`, which are referenced by path and not copied."""
        with self.database.begin_transaction() as connection:
            connection.execute("DELETE FROM files WHERE event = ?", (self.id,))
            rows = [(self.id, source.digest, source.name, str(source.path.resolve())) for source in sources]
            connection.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?, ?)", rows)

    def remove_source(self, source: SourceFile) -> None:
        """Unregister `source`, and delete its file if it is inside the event's directory."""
        # Store the display names, so that the remaining files are not renumbered.
        rows = [(other.name, self.id, other.digest) for other in self.list_sources() if other.duplicate_name]
        with self.database.begin_transaction() as connection:
            connection.executemany("UPDATE files SET name = ? WHERE event = ? AND digest = ?", rows)
            connection.execute("DELETE FROM files WHERE event = ? AND digest = ?", (self.id, source.digest))
        if source.path.is_relative_to(self.directory):
            source.path.unlink(missing_ok=True)

    def add_attachment(self, name: str, content: IO[bytes]) -> str:
        """Store an auxiliary file, such as a place table, and return the name by which settings refer to it."""
        return files.store_by_digest(self.attachments_directory, content, name).name

    def get_attachment_path(self, name: str) -> Path:
        """Return the path of the attachment `name`, ignoring any directory components in it."""
        return self.attachments_directory / Path(name).name

    def read_labels(self, origin: LabelOrigin = "correction") -> pl.DataFrame:
        """Return the labels of `origin` as `id`, `field` (a post column) and `value` (empty for no value)."""
        return label_keys.resolve_labels(self.read_stored_labels(origin), self.get_published_import())

    def read_stored_labels(self, origin: LabelOrigin) -> pl.DataFrame:
        """Return the same table as `read_labels`, but with label keys in `id`; see `label_keys`."""
        query = "SELECT id, field, value FROM labels WHERE event = ? AND origin = ? ORDER BY id, field"
        rows = [tuple(row) for row in self.database.fetch_rows(query, self.id, origin)]
        return pl.DataFrame(rows, schema=dict.fromkeys(("id", "field", "value"), pl.String), orient="row")

    def set_labels(self, labels: Iterable[tuple[str, str, str | None]], origin: LabelOrigin = "correction") -> None:
        """Store (post id, field, value) triples atomically. A value of None deletes the label."""
        labels = list(labels)
        post_ids = pl.Series([post_id for post_id, _, _ in labels], dtype=pl.String)
        aliases = label_keys.get_key_aliases(post_ids, self.get_published_import())
        with self.database.begin_transaction() as connection:
            for post_id, field, value in labels:
                rows = [(self.id, origin, label_key, field) for label_key in aliases[post_id]]
                connection.executemany("DELETE FROM labels WHERE (event, origin, id, field) = (?, ?, ?, ?)", rows)
                if value is not None:
                    connection.execute("INSERT INTO labels VALUES (?, ?, ?, ?, ?)", (*rows[0], value))

    def get_published_import(self) -> Result | None:
        """Return the published result of the `import` step, or None if it is missing or corrupt."""
        key = self.load_results().published.keys.get(IMPORT_STEP)
        return self.store.get(key) if key else None

    def save_report(
        self, name: str, content: IO[bytes], metadata: Mapping[str, Any], created: datetime | None = None
    ) -> None:
        """Store an exported report unchanged, with JSON-serializable `metadata`."""
        query = "INSERT INTO reports (event, name, created, attachment, facts) VALUES (?, ?, ?, ?, ?)"
        self.database.execute_write(
            query,
            self.id,
            name,
            (created or get_current_time()).isoformat(),
            self.add_attachment(name, content),
            encode_json(metadata),
        )

    def list_reports(self) -> list[SavedReport]:
        """Return the saved reports, newest first."""
        return [
            SavedReport(
                row["id"],
                row["name"],
                datetime.fromisoformat(row["created"]),
                self.get_attachment_path(row["attachment"]),
                json.loads(row["facts"]),
            )
            for row in self.database.fetch_rows("SELECT * FROM reports WHERE event = ? ORDER BY id DESC", self.id)
        ]

    def load_results(self) -> Results:
        """Return the results that the last completed run published; empty before the first run."""
        rows = self.database.fetch_rows("SELECT published FROM events WHERE id = ?", self.id)
        published = msgspec.json.decode(rows[0][0] if rows else "{}", type=PublishedRun)
        return Results(self.store, published, self.name, self.demo is not None, self.read_stored_sections())

    def publish_results(self, published: PublishedRun) -> None:
        """Make `published` the event's current results."""
        self.database.execute_write("UPDATE events SET published = ? WHERE id = ?", encode_json(published), self.id)

    def list_unused_results(self) -> list[Path]:
        """Return the store entries that the published results do not depend on."""
        return self.store.list_unused_entries(list(self.load_results().published.keys.values()))
