"""What one import may hold. Each limit lies above what exports bring; past it a file is refused at once."""

from typing import IO

from ...core.errors import UserError
from ...core.formatting import format_byte_size

FILE_BYTES = 4 * 2**30
#: Workbooks, and JSON files that are one object, are held in memory whole.
DOCUMENT_BYTES = 2**30
UNPACKED_BYTES = 8 * 2**30
ARCHIVE_MEMBERS = 5_000
ROWS = 10_000_000
COLUMNS = 2_000
CELL_CHARACTERS = 1_000_000
JSON_DEPTH = 64
#: In a JSON file larger than `DOCUMENT_BYTES`, the longest top-level value or array item.
JSON_RECORD_CHARACTERS = 16_000_000
#: Not a limit on input: readers shorten the batches of wide tables to about this many cells.
BATCH_CELLS = 8_000_000


def check_size(name: str, byte_count: int, limit: int) -> None:
    if byte_count > limit:
        raise UserError(
            "ingest.error.too_large", file=name, size=format_byte_size(byte_count), limit=format_byte_size(limit)
        )


def check_columns(name: str, count: int) -> None:
    if count > COLUMNS:
        raise UserError("ingest.error.too_many_columns", file=name, limit=COLUMNS)


def check_row_count(name: str, row_count: int) -> None:
    if row_count > ROWS:
        raise UserError("ingest.error.too_many_rows", file=name, limit=ROWS)


def check_member_count(name: str, member_count: int) -> None:
    if member_count > ARCHIVE_MEMBERS:
        raise UserError("ingest.error.too_many_members", file=name, limit=ARCHIVE_MEMBERS)


def check_parquet_metadata(name: str, file: IO[bytes]) -> None:
    """Check the column count, row count and uncompressed size that the footer records. Rewinds `file`."""
    import pyarrow
    from pyarrow.parquet import read_metadata

    try:
        metadata = read_metadata(file)
    except (pyarrow.ArrowException, OSError, ValueError):
        raise UserError("ingest.error.damaged", file=name) from None
    check_columns(name, metadata.num_columns)
    check_row_count(name, metadata.num_rows)
    row_groups = map(metadata.row_group, range(metadata.num_row_groups))
    check_size(name, sum(group.total_byte_size for group in row_groups), FILE_BYTES)
    file.seek(0)
