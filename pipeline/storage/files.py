"""Atomic file writes, digests and checksums."""

import hashlib
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

TEMPORARY_PREFIX = ".unfinished-"
_CHUNK_BYTES = 1 << 20


@contextmanager
def reserve_temporary_path(directory: Path) -> Iterator[Path]:
    """Yield an unused path in `directory`, and on exit remove it unless the caller has renamed it."""
    directory.mkdir(parents=True, exist_ok=True)
    path = directory / f"{TEMPORARY_PREFIX}{uuid.uuid4().hex}"
    try:
        yield path
    finally:
        remove_path(path)


def remove_path(path: Path) -> None:
    """Delete the file or directory tree at `path`, if it exists."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def compute_digest(path: Path) -> str:
    """Return the first 128 bits of the file's SHA-256, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def compute_checksum(path: Path) -> int:
    """Return the file's CRC-32, for fast detection of corruption."""
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            crc = zlib.crc32(chunk, crc)
    return crc


def store_by_digest(directory: Path, content: IO[bytes], name: str) -> Path:
    """Store `content` in `directory` under its digest and return the path.

    Only a sanitized suffix of `name` is used.
    """
    suffix_match = re.search(r"(\.[a-z0-9]{1,10})?(\.gz)?$", name.lower())
    with reserve_temporary_path(directory) as temporary_path:
        with temporary_path.open("wb") as file:
            shutil.copyfileobj(content, file, _CHUNK_BYTES)
            file.flush()
            os.fsync(file.fileno())
        return temporary_path.replace(
            directory / f"{compute_digest(temporary_path)}{suffix_match[0] if suffix_match else ''}"
        )


def compute_total_size(path: Path) -> int:
    """Return the size in bytes of the file or directory tree at `path`."""
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())
