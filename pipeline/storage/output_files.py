"""Replacing a set of files in an output directory as one transaction."""

import errno
import io
import os
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from shutil import copyfileobj

from . import files


def write_output_files(output_directory: Path, contents: Mapping[str, bytes | Path]) -> None:
    """Write each entry of `contents` (file name to bytes, or to a file to copy) into `output_directory`.

    Every file is written and synced before the first one is replaced, so after an exception, such as a full disk or a
    file locked by Excel, the directory has its previous files only.
    """
    with files.reserve_temporary_path(output_directory) as staging_directory:
        staging_directory.mkdir()
        for name, content in contents.items():
            source = content.open("rb") if isinstance(content, Path) else io.BytesIO(content)
            with source, (staging_directory / name).open("wb") as target:
                copyfileobj(source, target)
                target.flush()
                os.fsync(target.fileno())
        _commit_files(staging_directory, output_directory, contents)


def _commit_files(staging_directory: Path, output_directory: Path, names: Iterable[str]) -> None:
    """Rename the staged files into `output_directory`, and reverse the completed renames if one fails.

    All previous files are moved out first, so that even a killed process leaves no mix of two runs.
    """
    targets = [output_directory / name for name in names]
    for target in filter(Path.is_dir, targets):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(target))
    renames = [(target, staging_directory / f"{target.name}.previous") for target in targets if target.exists()]
    renames += [(staging_directory / target.name, target) for target in targets]
    with ExitStack() as rollback:
        for source, destination in renames:
            source.replace(destination)
            rollback.callback(destination.replace, source)
        rollback.pop_all()
