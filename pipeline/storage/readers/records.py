"""JSON, JSON Lines and Parquet: records with named, perhaps nested, values."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any, TextIO

import polars as pl

from ...core.errors import UserError
from . import limits
from .alternate_text import REPOST_HEADER
from .column_aliases import FIELD_OF, normalize_header
from .sheets import BATCH_ROWS, ROW, Sheet, deduplicate_names

#: True on a row that stands for a stretch of JSON that could not be read.
BROKEN = "#broken"
_JSON_BATCH = 10_000
_READ_CHARACTERS = 2**20
_KEY_DEPTH = 4
_EXTENDED_JSON_KEYS = frozenset(("$numberLong", "$numberInt", "$numberDouble", "$numberDecimal", "$date"))
_REMARK = r"(?://|```)[^\n]*"
_BETWEEN_VALUES = re.compile(rf"(?:[\s,\[\]\ufeff]+|{_REMARK})*")
JSON_START = re.compile(rf'(?:{_REMARK}\n\s*)*(?:[\[\s]*\{{\s*["}}]|\[\s*[\[\]])')
_SURROGATE = re.compile("[\ud800-\udfff]")


def _unwrap_extended_json(value: dict[str, Any]) -> Any:
    """The scalar in a MongoDB Extended JSON wrapper. An `$oid` becomes null: it identifies a copy, not the post."""
    if len(value) != 1:
        return value
    key = next(iter(value))
    return value[key] if key in _EXTENDED_JSON_KEYS else None if key == "$oid" else value


# Numbers stay as written: a float would lose the last digits of an id.
_DECODER = json.JSONDecoder(
    object_hook=_unwrap_extended_json, parse_int=str, parse_float=str, parse_constant=str, strict=False
)


def read_json_sheets(name: str, stream: TextIO, byte_count: int) -> Iterator[Sheet]:
    def iter_batches() -> Iterator[pl.DataFrame]:
        records = (
            record for value in _iter_json_values(name, stream, byte_count) for record in _extract_records(name, value)
        )
        names: dict[str, str] = {}
        number = 1
        while chunk := list(islice(records, _JSON_BATCH)):
            yield _build_table(name, chunk, names).with_row_index(ROW, number)
            number += len(chunk)

    rest = iter_batches()
    if (first := next(rest, None)) is not None:
        yield Sheet(name, first, rest)


def read_parquet_sheets(name: str, file: IO[bytes]) -> Iterator[Sheet]:
    limits.check_parquet_metadata(name, file)

    def iter_batches() -> Iterator[pl.DataFrame]:
        try:
            table = pl.scan_parquet(file)
            column_count = len(list(_flatten_columns(table.clear().collect(), "")))
            batch_rows = min(4 * BATCH_ROWS, limits.BATCH_CELLS // max(column_count, 1))
            for start in range(0, max(table.select(pl.len()).collect().item(), 1), batch_rows):
                columns = list(_flatten_columns(table.slice(start, batch_rows).collect(), ""))
                names = deduplicate_names(column.name for column in columns)
                yield pl.DataFrame(dict(zip(names, columns, strict=True))).with_row_index(ROW, start + 1)
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            raise UserError("ingest.error.damaged", file=name) from None

    rest = iter_batches()
    yield Sheet(name, next(rest), rest)


def _flatten_columns(table: pl.DataFrame, prefix: str) -> Iterator[pl.Series]:
    for column in table:
        if column.dtype == pl.Struct:
            yield from _flatten_columns(column.struct.unnest(), f"{prefix}{column.name}.")
        elif column.dtype in (pl.Categorical, pl.Enum):
            # A direct cast copies the category into every row; a lookup shares one copy.
            categories = column.drop_nulls().unique()
            codes, values = categories.to_physical(), categories.cast(pl.String)
            strings = column.to_physical().replace_strict(codes, values, default=None, return_dtype=pl.String)
            yield strings.alias(prefix + column.name)
        elif not column.dtype.is_nested() and column.dtype not in (pl.Duration, pl.Binary):
            yield column.cast(pl.String).alias(prefix + column.name)


def _iter_json_values(name: str, stream: TextIO, byte_count: int) -> Iterator[Any]:
    """The items of a top-level array, or values that follow one another, without holding the whole file.

    A line of JSON Lines that cannot be read, or the record in which a file breaks off, gives a `BROKEN` record.
    """
    text, position, line, ended, any_read = stream.read(_READ_CHARACTERS), 0, 1, False, False
    while True:
        position = _BETWEEN_VALUES.match(text, position).end()  # type: ignore[union-attr]
        if position == len(text) and ended:
            return
        try:
            value, position = _DECODER.raw_decode(text, position)
        except RecursionError:
            raise UserError("ingest.error.too_deep", file=name, limit=limits.JSON_DEPTH) from None
        except json.JSONDecodeError as error:
            breaks_off = error.msg.startswith("Unterminated") or error.pos > len(text) - 8
            next_record = text.find("\n{", position)
            if not ended and (breaks_off or next_record < 0):
                if len(text) - position > limits.JSON_RECORD_CHARACTERS:
                    limits.check_size(name, byte_count, limits.DOCUMENT_BYTES)
                # An escaped character takes up to 12 characters of JSON.
                if error.msg.startswith("Unterminated") and len(text) - error.pos > 12 * limits.CELL_CHARACTERS:
                    row, limit = line + text.count("\n", 0, error.pos), limits.CELL_CHARACTERS
                    raise UserError("ingest.error.long_cell", file=name, row=row, limit=limit) from None
                more = stream.read(max(_READ_CHARACTERS, 3 * (len(text) - position)))
                line += text.count("\n", 0, position)
                text, position, ended = text[position:] + more, 0, not more
                continue
            is_last_line = "\n" not in text[position:].strip() and text[position - 1 : position] in ("", "\n")
            if next_record < 0 and not (any_read and (breaks_off or is_last_line)):
                where = line + text.count("\n", 0, error.pos)
                raise UserError("ingest.error.bad_json", file=name, line=where) from None
            position = len(text) if next_record < 0 else next_record
            yield {BROKEN: True}
        else:
            any_read = True
            yield value


def _is_post(value: dict[str, Any]) -> bool:
    fields = {FIELD_OF.get(normalize_header(key)) for key, item in value.items() if not isinstance(item, dict | list)}
    if not fields & {"time", "comment_time"}:
        return False
    # A repost may have no text key of its own, only the embedded original or a key such as `repost_text`.
    return bool(fields & {"text", "comment_text", "reposts", "quoted", "parent", "original"}) or any(
        REPOST_HEADER.search(normalize_header(key)) for key, item in value.items() if not isinstance(item, list)
    )


def _is_sibling_of_post(value: Any, post: dict[str, Any]) -> bool:
    """Whether `value`, an item of the same array as `post`, has a time and mostly the same keys."""
    if not isinstance(value, dict) or len(value.keys() & post.keys()) * 2 < min(len(value), len(post)):
        return False
    return any(FIELD_OF.get(normalize_header(key)) == "time" for key in value)


def _find_nested_posts(name: str, value: Any, depth: int) -> Iterator[dict[str, Any]]:
    if depth > limits.JSON_DEPTH:
        raise UserError("ingest.error.too_deep", file=name, limit=limits.JSON_DEPTH)
    if isinstance(value, dict) and _is_post(value):
        yield value
    elif isinstance(value, dict):
        for item in value.values():
            yield from _find_nested_posts(name, item, depth + 1)
    elif isinstance(value, list):
        post = next((item for item in value if isinstance(item, dict) and _is_post(item)), None)
        for item in value:
            yield from [item] if post and _is_sibling_of_post(item, post) else _find_nested_posts(name, item, depth + 1)


def _extract_records(name: str, value: Any) -> list[dict[str, Any]]:
    """The posts in one value: itself, those in an API's wrapping, or a table in one of pandas' orientations."""
    if not isinstance(value, dict):
        return []
    if any(
        isinstance(item, str) and FIELD_OF.get(normalize_header(key)) == "text" and key != "message"
        for key, item in value.items()
    ):
        return [value]
    if posts := list(_find_nested_posts(name, value, 0)):
        return posts
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [
            dict(zip(map(str, value["columns"]), row, strict=False)) for row in value["data"] if isinstance(row, list)
        ]
    parts = list(value.values())
    if parts and all(isinstance(part, dict) and next(iter(part), "").isdigit() for part in parts):
        return [{key: part.get(index) for key, part in value.items()} for index in parts[0]]
    if "cards" in value or (isinstance(value.get("data"), dict) and "ok" in value):
        return []
    listed = max((part for part in parts if isinstance(part, list)), key=len, default=[])
    if len(listed) > 1 and all(isinstance(item, dict) for item in listed):
        return listed
    if len(parts) > 1 and all(isinstance(part, list) and len(part) == len(listed) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    return [value]


def _flatten_record(record: dict[str, Any], prefix: str, cells: dict[str, str], depth: int) -> None:
    for key, value in record.items():
        if isinstance(value, str):
            cells.setdefault(prefix + key, value)
        elif isinstance(value, bool):
            cells.setdefault(prefix + key, str(value))
        elif value is None:
            continue
        elif depth < _KEY_DEPTH and isinstance(value, dict):
            _flatten_record(value, f"{prefix}{key}.", cells, depth + 1)
        elif key == "coordinates" and isinstance(value, list):
            _flatten_record(dict(zip("01", value, strict=False)), f"{prefix}{key}.", cells, depth + 1)
        elif key in ("annotations", "tag_struct") and depth == 0:
            for item in value:
                if isinstance(item, dict):
                    _flatten_record(item, f"{key}.{item['otype']}." if "otype" in item else f"{key}.", cells, 1)


def _build_table(name: str, records: list[dict[str, Any]], names: dict[str, str]) -> pl.DataFrame:
    """`names` holds the column name of each key met so far in the file."""
    rows: list[dict[str, str]] = [{} for _ in records]
    for record, cells in zip(records, rows, strict=True):
        _flatten_record(record, "", cells, 0)
    # The first record's keys count even where every value is null.
    keys = list(dict.fromkeys(chain(*rows, records[0])))
    if new := [key for key in keys if key not in names]:
        limits.check_columns(name, len(names) + len(new))
        every = [*names, *new]
        names.update(zip(every, deduplicate_names(_SURROGATE.sub("", key) for key in every), strict=True))
    return pl.DataFrame(
        [
            _build_column(BROKEN if key == BROKEN else names[key], [cells.get(key) for cells in rows])
            for key in keys or [BROKEN]
        ]
    )


def _build_column(name: str, cells: list[str | None]) -> pl.Series:
    # A text cut in the middle of an emoji leaves half of a surrogate pair, which is not text.
    if _SURROGATE.search("".join(filter(None, cells))):
        cells = [cell and _SURROGATE.sub("", cell) for cell in cells]
    return pl.Series(name, cells, dtype=pl.String)
