"""The synthetic demo events, which are bundled with their results so that they open without an analysis."""

import zipfile
from pathlib import Path

import msgspec

from ...core.paths import SAMPLE_DATA_DIRECTORY
from ...storage import files
from ...storage.event import Event
from ...storage.recovery import save_recovery_record
from ...storage.results import PublishedRun
from ...storage.workspace import Workspace
from ..registry import STEP_GRAPH

DEMOS = ("flood", "brand")
_PUBLISHED_RUN_ENTRY = "published.json"


def get_bundle_path(demo: str) -> Path:
    """Return the path of the results bundle of `demo`, which `scripts/demo_results.py` writes."""
    return SAMPLE_DATA_DIRECTORY / f"{demo}.results"


def write_results_bundle(event: Event, path: Path) -> None:
    """Write the published results and the row registry of `event` to the ZIP file `path`, without the batch caches."""
    published = event.load_results().published
    result_paths = [file for key in published.keys.values() for file in (event.store.root / key).iterdir()]
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as bundle:
        bundle.writestr(_PUBLISHED_RUN_ENTRY, msgspec.json.encode(published))
        for file in sorted([event.row_registry_path, *result_paths]):
            bundle.write(file, file.relative_to(event.directory))


def _publish_results_bundle(event: Event, path: Path) -> None:
    """Publish the bundle at `path` as the results of the new `event`, unless another pipeline version wrote it."""
    with zipfile.ZipFile(path) as bundle, files.reserve_temporary_path(event.directory) as directory:
        published = msgspec.json.decode(bundle.read(_PUBLISHED_RUN_ENTRY), type=PublishedRun)
        if published.edition != STEP_GRAPH.compute_version():
            return
        bundle.extractall(directory)
        for target in (event.row_registry_path, event.store.root):
            files.remove_path(target)
            (directory / target.name).rename(target)
    event.publish_results(published)
    save_recovery_record(event)


def create_demo_event(workspace: Workspace, demo: str) -> Event:
    """Return the event of `demo` with its export, creating it on first use. Nothing is analysed or published."""
    event = workspace.create_event(demo, event_id=f"demo-{demo}", demo=demo)
    if not event.list_sources():
        with (SAMPLE_DATA_DIRECTORY / f"{demo}.zip").open("rb") as content:
            event.add_source(f"{demo}.zip", content)
    return event


def _is_unanalysed(workspace: Workspace, event: Event) -> bool:
    return workspace.run_queue.get_current_run(event.id) is None and not event.load_results().published.keys


def open_demo(workspace: Workspace, demo: str) -> Event:
    """Return the event of `demo`. On first use, publish its bundled results, or queue a run if they are outdated."""
    event = create_demo_event(workspace, demo)
    if _is_unanalysed(workspace, event):
        with event.get_results_lock():
            # Another session may have held the lock for the same purpose.
            if _is_unanalysed(workspace, event) and get_bundle_path(demo).is_file():
                _publish_results_bundle(event, get_bundle_path(demo))
            if _is_unanalysed(workspace, event):
                workspace.run_queue.enqueue_run(event.id)
    return event
