"""Reading the members of zip and gzip files without leaving an unpacked copy on disk."""

import gzip
import io
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

from ...core.errors import UserError
from . import limits

ARCHIVE_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)
_CHUNK_BYTES = 2**20
_GZIP_SAMPLE_BYTES = 2**25
_GZIP_SIZE_MODULUS = 2**32


class MemberStream(io.RawIOBase):
    """A member's decompressed bytes. Corrupt data, or reading past `max_bytes`, raises `UserError`."""

    def __init__(self, name: str, source: IO[bytes] | gzip.GzipFile, max_bytes: int) -> None:
        self._name, self._source, self._max_bytes = name, source, max_bytes

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._source.seek(offset, whence)

    def tell(self) -> int:
        return self._source.tell()

    def readinto(self, buffer: Any) -> int:
        try:
            chunk = self._source.read(len(buffer))
        except ARCHIVE_ERRORS:
            raise UserError("ingest.error.damaged", file=self._name) from None
        limits.check_size(self._name, self._source.tell(), self._max_bytes)
        buffer[: len(chunk)] = chunk
        return len(chunk)


@contextmanager
def copy_to_anonymous_file(source: IO[bytes]) -> Iterator[IO[bytes]]:
    """Give random access to `source`. The operating system deletes the copy even when the process is killed."""
    with tempfile.TemporaryFile() as file:
        shutil.copyfileobj(source, file, _CHUNK_BYTES)
        file.seek(0)
        yield file


def open_zip(name: str, file: IO[bytes]) -> zipfile.ZipFile:
    """Check the member count in the end record first: `ZipFile` builds an object for every member."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - 2**16 - 100))
    tail = file.read()
    member_count = 0
    if 0 <= (end_offset := tail.rfind(b"PK\x05\x06")) <= len(tail) - 22:
        (member_count,) = struct.unpack_from("<H", tail, end_offset + 10)
        if (zip64_offset := tail.rfind(b"PK\x06\x06", max(0, end_offset - 76), end_offset)) == end_offset - 76 >= 0:
            (member_count,) = struct.unpack_from("<Q", tail, zip64_offset + 32)
    limits.check_member_count(name, member_count)
    archive = zipfile.ZipFile(file)
    limits.check_member_count(name, len(archive.infolist()))
    return archive


def estimate_gzip_size(file: IO[bytes]) -> int:
    """Return the decompressed size without decompressing more than `_GZIP_SAMPLE_BYTES`.

    The trailer holds the size modulo 2**32, and of the last member only (RFC 1952). The compression ratio of the
    sample selects the multiple of 2**32, and is used alone when no multiple is near it.
    """
    compressed_size = file.seek(0, io.SEEK_END)
    file.seek(max(0, compressed_size - 4))
    trailer_size = int.from_bytes(file.read(4), "little")
    file.seek(0)
    decompressor, pending, sample_size = zlib.decompressobj(wbits=31), b"", 0
    while sample_size < _GZIP_SAMPLE_BYTES and (pending := pending or file.read(_CHUNK_BYTES)):
        sample_size += len(decompressor.decompress(pending, _CHUNK_BYTES))
        pending = decompressor.unconsumed_tail
        if decompressor.eof:
            pending, decompressor = decompressor.unused_data.lstrip(b"\0"), zlib.decompressobj(wbits=31)
    projected_size = sample_size * compressed_size // (file.tell() - len(pending))
    file.seek(0)
    wrap_count = max(0, round((projected_size - trailer_size) / _GZIP_SIZE_MODULUS))
    recorded_size = trailer_size + wrap_count * _GZIP_SIZE_MODULUS
    tolerance = 0.1 if wrap_count else 0.5
    is_consistent = abs(recorded_size - projected_size) <= tolerance * projected_size
    return recorded_size if sample_size >= _GZIP_SAMPLE_BYTES and is_consistent else projected_size
