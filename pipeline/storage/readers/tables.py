"""Opening any supported file as tables of text cells. The format is told from the content, not from the name."""

import gzip
import io
import re
import zipfile
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO, cast

import chardet
import polars as pl

from ...core.errors import UserError
from . import limits
from .compression import ARCHIVE_ERRORS, MemberStream, copy_to_anonymous_file, estimate_gzip_size, open_zip
from .delimited import read_delimited_grids
from .records import BROKEN, JSON_START, read_json_sheets, read_parquet_sheets
from .row_count import check_text_row_count
from .sheets import ROW, Sheet, build_sheet, drop_empty_unnamed_columns
from .sparse_workbooks import has_sparse_sheet
from .spider_text import SPIDER_TEXT_START, read_spider_text
from .workbooks import read_markup_sheets, read_sparse_sheets, read_workbook_sheets

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "xls", "ods", "json", "jsonl", "ndjson", "parquet", "zip", "gz")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "big5hkscs", "cp1252")
_ARCHIVE_DEPTH = 2
_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")
_GZIP_MAGIC, _XLS_MAGIC, _PARQUET_MAGIC = b"\x1f\x8b", b"\xd0\xcf\x11\xe0", b"PAR1"
#: Hashing a smaller file takes a fraction of a second, so its limits can wait until it is read.
_PRECHECK_BYTES = 2**27


def open_sheets(path: Path, name: str | None = None) -> Generator[Sheet, None, None]:
    """Every table in the file: the members of an archive, the sheets of a workbook. Read each before the next."""
    name = name or path.name
    if not path.is_file():
        raise UserError("ingest.error.no_file", file=name)
    limits.check_size(name, path.stat().st_size, limits.FILE_BYTES)
    found = False
    with path.open("rb") as file, closing(_read_sheets(name, file, path.stat().st_size, 0)) as sheets:
        for sheet in sheets:
            found = True
            batches = _check_batches(sheet)
            yield replace(sheet, first=next(batches), rest=batches)
    if not found:
        raise UserError("ingest.error.empty", file=name)


def check_file_limits(path: Path) -> None:
    """Apply the limits that show at the start of a large file, before the caller spends time on hashing it."""
    byte_count = path.stat().st_size
    limits.check_size(path.name, byte_count, limits.FILE_BYTES)
    if byte_count < _PRECHECK_BYTES or (path.suffix.lower() == ".xls" and byte_count <= limits.DOCUMENT_BYTES):
        return
    if zipfile.is_zipfile(path):
        with path.open("rb") as file, suppress(*ARCHIVE_ERRORS), open_zip(path.name, file) as archive:
            _check_zip_sizes(path.name, archive, 0)
    else:
        with closing(open_sheets(path)) as sheets:
            next(sheets)


def _check_batches(sheet: Sheet) -> Iterator[pl.DataFrame]:
    """Apply the limits on rows, cell length and total text size to the batches of any format."""
    row_count = byte_count = 0
    for batch in sheet.batches():
        columns = [column for column in batch.get_columns() if column.name != ROW]
        row_count += (
            batch.height
            if any(column.null_count() == 0 for column in columns)
            else batch.select(pl.any_horizontal(pl.lit(False), pl.exclude(ROW).is_not_null()).sum()).item()
        )
        limits.check_row_count(sheet.name, row_count)
        for column in columns:
            # Shared strings and dictionary pages let a small file repeat one long cell in every row.
            byte_count += int(column.estimated_size())
            limits.check_size(sheet.name, byte_count, 2 * limits.FILE_BYTES)
            if column.dtype != pl.String or column.estimated_size() <= limits.CELL_CHARACTERS:
                continue
            for index in (column.str.len_bytes() > limits.CELL_CHARACTERS).arg_true():
                if len(column[index]) > limits.CELL_CHARACTERS:
                    row = batch[ROW][index]
                    raise UserError("ingest.error.long_cell", file=sheet.name, row=row, limit=limits.CELL_CHARACTERS)
        yield batch


def read_table(path: Path, name: str | None = None, numbered: bool = False) -> pl.DataFrame:
    """The file's first table: trimmed text cells, null where blank, without titles or blank rows.

    With `numbered`, a first column `ROW` holds each row's number in the file, for messages.
    """
    with closing(open_sheets(path, name)) as sheets:
        table = pl.concat(next(sheets).batches(), how="diagonal").drop(BROKEN, strict=False)
    cells = pl.exclude(ROW)
    table = drop_empty_unnamed_columns(table).with_columns(cells.str.strip_chars().replace("", None))
    table = table.filter(pl.any_horizontal(pl.lit(False), cells.is_not_null()))
    if table.is_empty():
        raise UserError("ingest.error.no_rows", file=name or path.name)
    return table if numbered else table.drop(ROW)


def _read_sheets(name: str, file: IO[bytes], byte_count: int, depth: int) -> Generator[Sheet, None, None]:
    head = file.read(200_000)
    file.seek(0)
    if head.startswith((*_ZIP_MAGIC, _GZIP_MAGIC)):
        try:
            yield from _read_archive_sheets(name, file, depth, is_zip=head.startswith(_ZIP_MAGIC))
        except ARCHIVE_ERRORS:
            raise UserError("ingest.error.damaged", file=name) from None
    elif head.startswith(_XLS_MAGIC):
        limits.check_size(name, byte_count, limits.DOCUMENT_BYTES)
        yield from read_workbook_sheets(name, file)
    elif head.startswith(_PARQUET_MAGIC):
        yield from read_parquet_sheets(name, file)
    else:
        found = chardet.detect(head, include_encodings=_ENCODINGS, no_match_encoding="utf-8", compat_names=False)
        if found["encoding"] is None:
            raise UserError("ingest.error.not_a_table", file=name, kind=found["mime_type"])
        with io.TextIOWrapper(file, encoding=found["encoding"], errors="replace") as stream:
            yield from _read_text_sheets(name, stream, byte_count)


def _read_text_sheets(name: str, stream: io.TextIOWrapper, byte_count: int) -> Iterator[Sheet]:
    start = stream.read(4096).lstrip("\ufeff \n\t")
    is_json = bool(JSON_START.match(start))
    is_markup = bool(re.match(r"(?i)<(\?xml|!doctype|html|table|meta|head|body)", start))
    if not is_markup:
        check_text_row_count(name, cast(IO[bytes], stream.buffer), byte_count, stream.encoding, is_json)
    stream.seek(0)
    if is_json:
        yield from read_json_sheets(name, stream, byte_count)
    elif SPIDER_TEXT_START.match(start):
        yield from read_spider_text(name, stream)
    elif is_markup:
        limits.check_size(name, byte_count, limits.DOCUMENT_BYTES)
        yield from read_markup_sheets(name, stream)
    elif sheet := build_sheet(name, read_delimited_grids(name, stream)):
        yield sheet


def _read_archive_sheets(name: str, file: IO[bytes], depth: int, is_zip: bool) -> Iterator[Sheet]:
    if not is_zip:
        byte_count = estimate_gzip_size(file)
        with gzip.GzipFile(fileobj=file, mode="rb") as packed:
            yield from _read_compressed_sheets(name, packed, byte_count, depth)
        return
    with open_zip(name, file) as archive:
        _check_zip_sizes(name, archive, depth)
        if _is_workbook(archive):
            yield from (read_sparse_sheets if has_sparse_sheet(archive) else read_workbook_sheets)(name, file)
            return
        tables = [member for member in archive.infolist() if _is_table(member.filename)]
        if not tables:
            raise UserError("ingest.error.no_table_inside", file=name)
        for member in sorted(tables, key=lambda member: member.filename):
            if member.flag_bits & 1:
                raise UserError("ingest.error.password", file=name)
            with archive.open(member) as opened:
                yield from _read_compressed_sheets(
                    f"{name}/{_decode_member_name(member)}", opened, member.file_size, depth
                )


def _is_workbook(archive: zipfile.ZipFile) -> bool:
    return any(member.startswith("xl/") or member == "mimetype" for member in archive.namelist())


def _get_member_limit(depth: int) -> int:
    return int(limits.FILE_BYTES // 4**depth)


def _check_zip_sizes(name: str, archive: zipfile.ZipFile, depth: int) -> None:
    """Check the declared sizes. `zipfile` never returns more bytes than a member declares."""
    total_limit = limits.FILE_BYTES if _is_workbook(archive) else limits.UNPACKED_BYTES // 8**depth
    limits.check_size(name, sum(member.file_size for member in archive.infolist()), total_limit)
    for member in archive.infolist():
        if _is_table(member.filename):
            limits.check_size(f"{name}/{_decode_member_name(member)}", member.file_size, _get_member_limit(depth))


def _is_table(member: str) -> bool:
    path = PurePosixPath(member)
    return path.suffix.lower()[1:] in SUFFIXES and not path.name.startswith((".", "~$"))


def _decode_member_name(member: zipfile.ZipInfo) -> str:
    """Chinese Windows writes names in its own code page, without the flag that marks UTF-8."""
    return member.filename if member.flag_bits & 0x800 else member.filename.encode("cp437").decode("gb18030", "replace")


def _read_compressed_sheets(
    name: str, packed: IO[bytes] | gzip.GzipFile, byte_count: int, depth: int
) -> Iterator[Sheet]:
    """Text is decompressed as it is read. Only the formats that need random access are copied first."""
    if depth >= _ARCHIVE_DEPTH + 1:
        raise UserError("ingest.error.too_deep", file=name, limit=_ARCHIVE_DEPTH)
    limits.check_size(name, byte_count, _get_member_limit(depth))
    with io.BufferedReader(MemberStream(name, packed, _get_member_limit(depth)), 2**20) as stream:
        if stream.peek().startswith((*_ZIP_MAGIC, _GZIP_MAGIC, _PARQUET_MAGIC)):
            with copy_to_anonymous_file(stream) as file:
                yield from _read_sheets(name, file, byte_count, depth + 1)
        else:
            yield from _read_sheets(name, stream, byte_count, depth + 1)
