"""Temporary directories for user data, kept inside the workspace instead of the system's temporary directory."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from ..core.paths import get_workspace_directory
from . import files


def remove_stale_staging() -> None:
    """Remove the staging directories whose lock is free, which means that their process was killed."""
    for path in (get_workspace_directory() / "staging").glob("*"):
        if path.is_dir():
            with suppress(OSError), FileLock(path.with_suffix(".lock"), blocking=False):
                files.remove_path(path)
            if not path.exists():
                _remove_lock_file(path)


def _remove_lock_file(directory: Path) -> None:
    with suppress(OSError):
        directory.with_suffix(".lock").unlink()


@contextmanager
def create_staging_directory() -> Iterator[Path]:
    """Yield an empty directory that is removed on exit or, after a kill, by `remove_stale_staging`."""
    remove_stale_staging()
    directory = get_workspace_directory() / "staging" / uuid.uuid4().hex
    directory.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        with FileLock(directory.with_suffix(".lock")):
            directory.mkdir()
            yield directory
    finally:
        files.remove_path(directory)
        _remove_lock_file(directory)
