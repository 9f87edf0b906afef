"""The result store: Parquet files and a manifest in a directory named by the result's key, written atomically."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

import msgspec
import polars as pl

from ..core.errors import InsufficientDataError, StepFailedError, UserError
from ..core.i18n import Message
from ..core.schema import COMPACT_STRINGS
from . import files
from .settings_store import SettingsT, decode_settings
from .table_files import OutputTable, TablePart, restrict_parts, write_table

_MANIFEST_FILE_NAME = "manifest.json"

MetadataT = TypeVar("MetadataT", bound=Mapping[str, Any])


class StepId(str, Generic[MetadataT]):
    """The stored name of a step, parameterised by the `TypedDict` of its result's metadata."""


class CorruptResultError(UserError):
    """A stored result is unreadable. The next run rebuilds it."""

    def __init__(self, key: str = "workspace.damaged", /, **fields: Any) -> None:
        super().__init__(key, **fields)


@dataclass(frozen=True)
class StepOutput:
    """The return value of a step: tables, JSON-serializable `metadata`, and additional file contents by name."""

    tables: Mapping[str, OutputTable] = field(default_factory=dict)
    metadata: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Manifest:
    """The stored description of a result: its tables, metadata (`facts`), file checksums and dependencies."""

    tables: dict[str, list[TablePart]]
    facts: dict[str, Any]
    checksums: dict[str, int]
    #: Other entries of the store that this result was built from, and that pruning keeps.
    uses: list[str]
    unavailable: Message | None


@dataclass(frozen=True)
class _ManifestEnvelope:
    checksum: int
    manifest: msgspec.Raw


@dataclass(frozen=True)
class Result(Generic[MetadataT]):
    """Read access to one stored result."""

    root: Path
    key: str
    manifest: Manifest = field(compare=False)

    @property
    def metadata(self) -> MetadataT:
        """The JSON metadata that the step returned."""
        return cast("MetadataT", self.manifest.facts)

    def get_table_parts(self, name: str, columns: Sequence[str] | None = None) -> list[TablePart]:
        """Return the parts of the table `name`, restricted to `columns` if given."""
        parts = self.manifest.tables[name]
        return parts if columns is None else restrict_parts(parts, columns)

    def scan_table(self, name: str, columns: Sequence[str] | None = None) -> pl.LazyFrame:
        """Return the table `name` as a lazy frame, restricted to `columns` if given."""
        scans = [part.scan_files(self.root).select(part.columns) for part in self.get_table_parts(name, columns)]
        table = pl.concat(scans, how="horizontal") if len(scans) > 1 else scans[0]
        return table if columns is None else table.select(columns)

    def read_table(self, name: str, columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Read the table `name`, restricted to `columns` if given."""
        return self.scan_table(name, columns).collect()

    def read_rows(self, name: str, row_indices: Sequence[int], columns: Sequence[str] | None = None) -> pl.DataFrame:
        """Read the rows at `row_indices`, in that order, loading only the row groups that contain them."""
        requested_indices = pl.Series(row_indices, dtype=pl.get_index_type())
        sorted_indices = requested_indices.unique().sort()
        requested_mask = pl.col("_at").is_in(sorted_indices.implode())
        # Polars skips row groups only when the index comes straight after the scan.
        part_scans = [
            part.scan_files(self.root)
            .with_row_index("_at")
            .filter(requested_mask)
            .select(part.columns)
            .with_columns(COMPACT_STRINGS)
            for part in self.get_table_parts(name, columns)
        ]
        table = pl.concat(pl.collect_all(part_scans), how="horizontal")[sorted_indices.search_sorted(requested_indices)]
        return table if columns is None else table.select(columns)

    def scan_hashes(self, name: str, columns: Sequence[str]) -> pl.LazyFrame:
        """Return `columns` of the table `name` with each value replaced by its hash, without reading hashed texts."""
        scans = [
            part.scan_files(self.root).select(map(part.select_hash, part.columns))
            for part in self.get_table_parts(name, columns)
        ]
        return (pl.concat(scans, how="horizontal") if len(scans) > 1 else scans[0]).select(columns)

    def get_file_path(self, name: str) -> Path:
        """Return the path of the result's file `name`."""
        return self.root / self.key / name

    def verify_file(self, name: str) -> bool:
        """Return whether the result's file `name` exists and matches its checksum."""
        path = self.get_file_path(name)
        return path.is_file() and files.compute_checksum(path) == self.manifest.checksums[name]

    def verify_table(self, name: str) -> bool:
        """Return whether the result has the table `name`, and its file matches its checksum."""
        return name in self.manifest.tables and self.verify_file(f"{name}.parquet")

    def verify_checksums(self) -> bool:
        """Return whether every file in the manifest exists and matches its checksum."""
        return all(map(self.verify_file, self.manifest.checksums))


@dataclass(frozen=True)
class ResultStore:
    """A directory of results, addressed by cache key."""

    root: Path

    def get(self, key: str) -> Result | None:
        """Return the result for `key`, or None if it is missing or its manifest is corrupt."""
        try:
            envelope = msgspec.json.decode((self.root / key / _MANIFEST_FILE_NAME).read_bytes(), type=_ManifestEnvelope)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            return None
        if zlib.crc32(envelope.manifest) != envelope.checksum:
            return None
        return Result(self.root, key, msgspec.json.decode(envelope.manifest, type=Manifest))

    def get_verified(self, key: str) -> Result | None:
        """Return the result for `key` if all its files match their checksums, otherwise None."""
        result = self.get(key)
        return result if result and result.verify_checksums() else None

    def put(
        self,
        key: str,
        output: StepOutput,
        dependency_keys: Sequence[str] = (),
        unavailable_reason: Message | None = None,
    ) -> Result:
        """Write `output` under `key`, replacing any existing entry, and return the stored result.

        Pruning retains `dependency_keys` with it. `unavailable_reason` records why the step has no data.
        """
        with files.reserve_temporary_path(self.root) as temporary_directory:
            temporary_directory.mkdir()
            tables = {name: write_table(table, temporary_directory, key, name) for name, table in output.tables.items()}
            for name, content in output.files.items():
                (temporary_directory / name).write_bytes(content)
            checksums = {file.name: files.compute_checksum(file) for file in temporary_directory.iterdir()}
            encoded_manifest = msgspec.json.encode(
                Manifest(tables, dict(output.metadata), checksums, list(dependency_keys), unavailable_reason)
            )
            (temporary_directory / _MANIFEST_FILE_NAME).write_bytes(
                msgspec.json.encode(_ManifestEnvelope(zlib.crc32(encoded_manifest), msgspec.Raw(encoded_manifest)))
            )
            files.remove_path(self.root / key)
            temporary_directory.rename(self.root / key)
        # Round-trip the manifest, so that a new result and a cached one hold identical values.
        return Result(self.root, key, msgspec.json.decode(encoded_manifest, type=Manifest))

    def list_unused_entries(self, keys: Sequence[str]) -> list[Path]:
        """Return the entries other than `keys` and their transitive dependencies."""
        reachable_keys: set[str] = set()
        pending_keys = list(keys)
        while pending_keys:
            if (key := pending_keys.pop()) not in reachable_keys:
                reachable_keys.add(key)
                pending_keys += result.manifest.uses if (result := self.get(key)) else []
        return [entry for entry in self.root.glob("*") if entry.name not in reachable_keys]


@dataclass(frozen=True)
class StepParameters:
    """A step's run parameters. `run_id` enters the cache key, so a repeated request executes the step again."""

    run_id: int
    values: dict[str, Any]


@dataclass(frozen=True)
class PublishedRun:
    """The record of a completed run: each step's key and duration, the failed steps, and the settings used."""

    keys: dict[str, str] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)
    failures: dict[str, Message] = field(default_factory=dict)
    sections: dict[str, str] = field(default_factory=dict)
    #: The pipeline version: a digest of the step versions, which may differ between releases.
    edition: str = ""
    #: The most recent run parameters of each on-demand step.
    parameters: dict[str, StepParameters] = field(default_factory=dict)
    #: Whether an edit was published beside results that do not reflect it yet; see `runner.publish_edits`.
    is_partial: bool = False


@dataclass(frozen=True)
class Results:
    """One consistent set of results, by step name. `results["posts"].scan_table("posts")` is every post."""

    store: ResultStore
    published: PublishedRun
    title: str
    is_synthetic: bool = False
    sections: dict[str, str] = field(default_factory=dict)

    def __getitem__(self, step: StepId[MetadataT]) -> Result[MetadataT]:
        """Return the result of `step`.

        Raise `StepFailedError` if it failed, and `InsufficientDataError` if it did not run or the data is
        insufficient.
        """
        if self.has_failed(step):
            raise StepFailedError(step, self.published.failures[step])
        if step not in self.published.keys:
            raise InsufficientDataError("workspace.not_run")
        result = self.store.get(self.published.keys[step])
        if result is None:
            raise CorruptResultError
        if reason := result.manifest.unavailable:
            raise InsufficientDataError(reason.key, **reason.fields)
        return result

    def has_failed(self, step: str) -> bool:
        """Return whether `step` raised an error in the published run."""
        return step in self.published.failures

    def get(self, step: StepId[MetadataT]) -> Result[MetadataT] | None:
        """Return an optional input, or None. Check `has_failed` before presenting None as an empty result."""
        if self.has_failed(step):
            return None
        try:
            return self[step]
        except InsufficientDataError:
            return None

    def __contains__(self, step: StepId) -> bool:
        return self.get(step) is not None

    def get_attachment_path(self, name: str) -> Path:
        """Return the path of the attachment `name`, to which a setting refers."""
        return self.store.root.with_name("attachments") / Path(name).name

    def get_unavailable_reasons(self) -> dict[str, Message]:
        """Return the reason for each step that failed or had insufficient data."""
        result_by_step = {step: self.store.get(key) for step, key in self.published.keys.items()}
        reason_by_step = {step: result.manifest.unavailable for step, result in result_by_step.items() if result}
        return {step: reason for step, reason in reason_by_step.items() if reason} | self.published.failures

    def verify_checksums(self) -> bool:
        """Return whether every published result exists and matches its checksums."""
        return all(map(self.store.get_verified, self.published.keys.values()))

    def load_settings(self, settings_type: type[SettingsT]) -> SettingsT:
        """Return the `settings_type` values that the published run used."""
        return decode_settings(settings_type, self.published.sections)

    def load_current_settings(self, settings_type: type[SettingsT]) -> SettingsT:
        """Return the current `settings_type` values, for names and notes that no step reads."""
        return decode_settings(settings_type, self.sections)
