"""Export and import of an event as one file, for transfer or backup.

The ZIP archive holds the imported posts and skipped rows (masked and pseudonymous; never the original exports), the
ledger, the settings and the attachments they reference, the labels, the saved reports and the event's trained
models. It holds no results: the importing machine recomputes them.
"""

import zipfile
import zlib
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO, Literal, get_args

import msgspec
import polars as pl

from ...core.errors import UserError
from ...core.formatting import format_list
from ...core.label_values import EMOTIONS, POLARITIES, POST_KINDS
from ...core.schema import IMPORTED_POST_SCHEMA
from ...posts.importing.archived_posts import write_archived_posts
from ...posts.importing.exports import IMPORTED_SUFFIX
from ...storage import files
from ...storage.event import Event, LabelOrigin
from ...storage.import_schema import IMPORT_STEP
from ...storage.label_keys import get_label_keys, resolve_labels
from ...storage.migrations import FORMAT_VERSION, StoredEvent, migrate_event
from ...storage.readers.compression import open_zip
from ...storage.readers.limits import DOCUMENT_BYTES, FILE_BYTES, UNPACKED_BYTES, check_parquet_metadata, check_size
from ...storage.results import Result
from ...storage.settings_store import decode_settings
from ...storage.workspace import Workspace
from ..registry import STEP_GRAPH
from ..sentiment import model_store
from ..sentiment.algorithms.opinion_filters import get_filter_path
from ..sentiment.settings import BUILT_IN_MODELS, CASCADE_MODELS, KindSettings, SentimentSettings

ARCHIVE_SUFFIX = ".guanchao"
_MANIFEST_ENTRY, _POSTS_ENTRY, _FILTERS_ENTRY = "event.json", f"event{IMPORTED_SUFFIX}", "filters.safetensors"
_MAX_MANIFEST_BYTES = 256 << 20
_LABEL_VALUES = {"kind": POST_KINDS, "polarity": POLARITIES, "emotion": EMOTIONS}


@dataclass(frozen=True)
class _ArchiveHeader:
    format: int


@dataclass(frozen=True)
class _ArchivedReport:
    name: str
    created: datetime
    attachment: str
    facts: dict[str, Any]


@dataclass(frozen=True)
class _ArchiveManifest(_ArchiveHeader):
    name: str
    demo: Literal["flood", "brand"] | None
    sections: dict[str, str]
    labels: dict[LabelOrigin, list[tuple[str, str, str]]]
    reports: list[_ArchivedReport]


def check_exportable(event: Event) -> None:
    """Raise `UserError` when an archive would omit a file, because its import failed or has not finished."""
    metadata = event.load_results()[IMPORT_STEP].metadata
    if "source_digests" in metadata:
        missing = [source.name for source in event.list_sources() if source.digest not in metadata["source_digests"]]
    else:
        # A result of format 1 lists only names.
        names = [table["name"] for table in metadata["tables"]]
        missing = [
            source.name
            for source in event.list_sources()
            if not any(name.startswith(source.duplicate_name or source.name) for name in names)
        ]
    if missing:
        raise UserError("archive.files_not_imported", files=format_list(missing))


def _export_labels(event: Event, origin: LabelOrigin, imported: Result) -> list[tuple[str, str, str]]:
    """Return the labels of `origin`, each under its post's primary label key."""
    labels = resolve_labels(event.read_stored_labels(origin), imported)
    return labels.with_columns(id=get_label_keys(labels["id"], imported)).rows()


def _export_posts(imported: Result, path: Path) -> None:
    post_ids = imported.read_table("posts", ["id"])["id"]
    posts, skipped = imported.scan_table("posts"), imported.scan_table("skipped")
    if "source_digests" not in imported.metadata:
        # A result of format 1 was masked by that release's narrower rules.
        from ...text.stored_masking import mask_stored_posts

        posts = mask_stored_posts(posts.collect()).lazy()
        padded = pl.concat([skipped.collect(), IMPORTED_POST_SCHEMA.to_frame().drop("time")], how="diagonal")
        skipped = mask_stored_posts(padded).select(skipped.collect_schema().names()).lazy()
    posts = pl.concat([posts, get_label_keys(post_ids, imported).to_frame("label_key").lazy()], how="horizontal")
    write_archived_posts(path, posts, skipped, imported.metadata)


def export_event(event: Event, target: BinaryIO) -> None:
    """Write the archive of `event` to `target`."""
    check_exportable(event)
    imported = event.load_results()[IMPORT_STEP]
    # Requests for training and comparing name files of raw labelled text, and are no part of the analysis.
    on_demand_sections = {
        settings_type.section
        for step in STEP_GRAPH.step_by_name.values()
        if step.on_demand
        for settings_type in step.settings_types
    }
    on_demand_sections -= {
        settings_type.section
        for step in STEP_GRAPH.step_by_name.values()
        if not step.on_demand
        for settings_type in step.settings_types
    }
    sections = event.read_stored_sections()
    settings_json = " ".join(text for name, text in sections.items() if name not in on_demand_sections)
    reports = [
        _ArchivedReport(saved_report.name, saved_report.created, saved_report.path.name, saved_report.metadata)
        for saved_report in reversed(event.list_reports())
    ]
    labels = {origin: _export_labels(event, origin, imported) for origin in get_args(LabelOrigin)}
    manifest = _ArchiveManifest(FORMAT_VERSION, event.name, event.demo, sections, labels, reports)  # type: ignore[arg-type]
    with zipfile.ZipFile(target, "w") as archive, files.reserve_temporary_path(event.directory) as posts_path:
        archive.writestr(_MANIFEST_ENTRY, msgspec.json.encode(manifest), zipfile.ZIP_DEFLATED)
        _export_posts(imported, posts_path)
        archive.write(posts_path, _POSTS_ENTRY)
        for path in sorted(event.attachments_directory.glob("[0-9a-f]*")):
            if path.name in settings_json or any(report.attachment == path.name for report in reports):
                archive.write(path, f"attachments/{path.name}")
        workspace_directory, model = event.database.path.parent, event.load_settings(SentimentSettings).model
        for card_path in model_store.get_models_directory(workspace_directory).glob(f"*/{model_store.CARD_FILENAME}"):
            if card_path.parent.name == model:
                for path in card_path.parent.iterdir():
                    archive.write(path, f"model/{path.name}")
        if (filter_path := get_filter_path(event.load_settings(KindSettings).trained, workspace_directory)).is_file():
            archive.write(filter_path, _FILTERS_ENTRY)


def _read_manifest(archive: zipfile.ZipFile, name: str) -> _ArchiveManifest:
    check_size(name, sum(entry.file_size for entry in archive.infolist()), UNPACKED_BYTES)
    member_limits = {_MANIFEST_ENTRY: _MAX_MANIFEST_BYTES, _FILTERS_ENTRY: DOCUMENT_BYTES}
    for entry in archive.infolist():
        check_size(f"{name}/{entry.filename}", entry.file_size, member_limits.get(entry.filename, FILE_BYTES))
    with archive.open(_MANIFEST_ENTRY) as file:
        text = file.read(_MAX_MANIFEST_BYTES)
    if (format_version := msgspec.json.decode(text, type=_ArchiveHeader).format) > FORMAT_VERSION:
        raise UserError("storage.newer", found=format_version, known=FORMAT_VERSION)
    manifest = msgspec.json.decode(text, type=_ArchiveManifest)
    stored = StoredEvent(manifest.sections, dict(manifest.labels.items()))
    migrate_event(stored, manifest.format)
    manifest = replace(manifest, sections=stored.sections, labels=stored.labels)  # type: ignore[arg-type]
    for step in STEP_GRAPH.step_by_name.values():
        for settings_type in step.settings_types:
            decode_settings(settings_type, manifest.sections)
    for _, field, value in (label for labels in manifest.labels.values() for label in labels):
        if field in _LABEL_VALUES and value not in ("", *_LABEL_VALUES[field]):
            raise ValueError(f"invalid value {value!r} for label field {field!r}")
    return manifest


def _import_filters(archive: zipfile.ZipFile, workspace: Workspace, event: Event) -> None:
    target = get_filter_path(event.load_settings(KindSettings).trained, workspace.root)
    if _FILTERS_ENTRY in archive.namelist() and not target.exists():
        with files.reserve_temporary_path(target.parent) as temporary_path:
            temporary_path.write_bytes(archive.read(_FILTERS_ENTRY))
            temporary_path.replace(target)


def _import_model(archive: zipfile.ZipFile, workspace: Workspace, event: Event, temporary_directory: Path) -> bool:
    """Restore the event's sentiment model. Return False if the archive lacks it and the default is used."""
    settings = event.load_settings(SentimentSettings)
    if settings.model in (*BUILT_IN_MODELS, *CASCADE_MODELS):
        return True
    # Never resolve a model name from another machine: it could name any directory or trigger a download.
    event.save_settings(SentimentSettings())
    if f"model/{model_store.CARD_FILENAME}" not in archive.namelist():
        return False
    for name in archive.namelist():
        if name.startswith("model/"):
            archive.extract(name, temporary_directory)
    model = model_store.Model.from_directory(temporary_directory / "model")
    directory = model_store.get_model_directory(settings.model, workspace.root)
    if directory.exists() and model_store.get_model_revision(str(directory)) != model.card.revision:
        directory = directory.with_name(f"{settings.model[:40]}-{event.id[:6]}")
    if not directory.exists():
        model.save(directory)
    event.save_settings(replace(settings, model=directory.name))
    return True


def import_event(workspace: Workspace, content: BinaryIO, name: str) -> tuple[Event, bool]:
    """Create an event from the archive `content`; return it and whether its sentiment model was restored.

    An invalid archive raises `UserError` and leaves no event behind.
    """
    # The event stays unlisted, and therefore prunable, until the import completes.
    event = workspace.create_event(name[:40] or ARCHIVE_SUFFIX, listed=False)
    try:
        with (
            event.get_results_lock(),
            open_zip(name, content) as archive,
            files.reserve_temporary_path(event.directory) as temporary_directory,
        ):
            manifest = _read_manifest(archive, name)
            with event.add_source(_POSTS_ENTRY, archive.open(_POSTS_ENTRY)).path.open("rb") as file:
                check_parquet_metadata(name, file)
            for entry in archive.namelist():
                if entry.startswith("attachments/"):
                    event.add_attachment(entry, archive.open(entry))
            for origin, labels in manifest.labels.items():
                event.set_labels(labels, origin)
            for report in manifest.reports:
                with event.get_attachment_path(report.attachment).open("rb") as file:
                    event.save_report(report.name, file, report.facts, report.created)
            event.save_stored_sections(manifest.sections)
            _import_filters(archive, workspace, event)
            model_restored = _import_model(archive, workspace, event, temporary_directory)
            event.rename(manifest.name)
            return workspace.mark_event_listed(event, manifest.demo), model_restored
    except BaseException as error:
        workspace.delete_event(event)
        if isinstance(
            error, zipfile.BadZipFile | KeyError | ValueError | FileNotFoundError | RuntimeError | zlib.error
        ):
            raise UserError("storage.not_an_event", file=name) from error
        raise
