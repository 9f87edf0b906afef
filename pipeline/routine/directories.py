"""The directories that a routine may watch. All lie inside one root that the operator sets."""

import os
from pathlib import Path
from stat import S_ISREG

from ..core.errors import UserError
from ..core.paths import get_import_directory
from ..storage.event import Event
from ..storage.readers.tables import SUFFIXES
from ..storage.workspace import Workspace

#: Hidden files, and the lock files of Office and WPS.
_IGNORED_PREFIXES = (".", "~")
_MAX_LISTED_DIRECTORIES = 500


def get_watch_root(workspace: Workspace) -> Path:
    """Return the operator's import directory, or else the workspace's `inbox`."""
    return get_import_directory() or (workspace.root / "inbox").resolve()


def resolve_directory(workspace: Workspace, directory: str) -> Path:
    """Return the absolute path of `directory`. Raise `UserError` if it is outside the watch root or missing."""
    root = get_watch_root(workspace)
    # The lexical check comes first, because resolving a UNC path on Windows connects to its host.
    if not Path(os.path.normpath(root / directory)).is_relative_to(root):
        raise UserError("routine.error.outside_root")
    path = (root / directory).resolve()
    if not path.is_relative_to(root):
        raise UserError("routine.error.outside_root")
    if not path.is_dir():
        raise UserError("routine.error.no_directory", directory=str(path))
    return path


def list_directories(workspace: Workspace) -> list[str]:
    """Return the watch root (".") if the operator set it, and its subdirectories up to two levels deep."""
    root = get_watch_root(workspace)
    paths = (path for pattern in ("[!.]*/", "[!.]*/[!.]*/") for path in root.glob(pattern))
    names = [path.relative_to(root).as_posix() for path in paths if path.is_dir() and path.resolve() == path]
    return (["."] if get_import_directory() else []) + sorted(names)[:_MAX_LISTED_DIRECTORIES]


def create_event_directory(workspace: Workspace, event: Event) -> str:
    """Create a directory for `event` in the watch root, and return its relative path."""
    name = "".join(character for character in event.name if character.isalnum())[:20] + f"-{event.id[:6]}"
    (get_watch_root(workspace) / name).mkdir(parents=True, exist_ok=True)
    return name


def scan_exports(directory: Path) -> dict[str, os.stat_result]:
    """Return the status of each export in `directory` by name, oldest first. Symlinks and subdirectories are ignored.

    This is the snapshot of watchdog's polling observer. Native notifications are unreliable on network shares, and
    report nothing about the time while the server was stopped.
    """
    from watchdog.utils.dirsnapshot import DirectorySnapshot

    snapshot = DirectorySnapshot(str(directory), recursive=False, stat=os.lstat)
    statuses = ((Path(os.fsdecode(path)), snapshot.stat_info(path)) for path in snapshot.paths)
    return {
        path.name: status
        for path, status in sorted(statuses, key=lambda item: (item[1].st_mtime_ns, item[0]))
        if S_ISREG(status.st_mode)
        and path.suffix.lower()[1:] in SUFFIXES
        and not path.name.startswith(_IGNORED_PREFIXES)
    }
