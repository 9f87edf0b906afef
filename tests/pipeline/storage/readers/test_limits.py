"""Limits are enforced before parsing, and memory below them does not depend on empty cells."""

import gzip
import io
import json
import random
import zipfile
from datetime import datetime

import openpyxl
import polars as pl
import pytest

from pipeline import cli
from pipeline.core.errors import UserError
from pipeline.features.archive import event_archive
from pipeline.features.geo import boundary_files
from pipeline.storage import files
from pipeline.storage.readers import compression, limits, workbooks
from pipeline.storage.readers.tables import open_sheets, read_table

HEADER, ROW = "text,time\n", "上午的雨很大,2021-07-20 10:00\n"
RECORD = {"text": "上午的雨很大", "time": "2021-07-20 10:00"}


def get_error_key(function, *arguments):
    with pytest.raises(UserError) as raised:
        function(*arguments)
    return raised.value.message.key.rpartition(".")[2]


def open_first_sheet(path):
    return next(open_sheets(path))


def build_zip(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return buffer.getvalue()


def build_parquet(table):
    buffer = io.BytesIO()
    table.write_parquet(buffer)
    return buffer.getvalue()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "export"


def test_command_line_refuses_an_oversized_file_before_hashing(path, monkeypatch, capsys):
    path.write_text(HEADER + ROW, encoding="utf-8")
    monkeypatch.setattr(limits, "FILE_BYTES", 10)
    monkeypatch.setattr(files, "compute_digest", lambda _: pytest.fail("the file was hashed"))
    assert cli.main(["analyze", str(path), "--out", str(path.parent / "out"), "--lang", "en"]) == 1
    assert "over the limit" in capsys.readouterr().err


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_row_limit_ignores_empty_lines_and_line_breaks_in_cells(path, monkeypatch, encoding):
    monkeypatch.setattr(limits, "ROWS", 60_000)
    row = '"上午的雨很大\n下午停了",2021-07-20 10:00\r\n\r\n'
    path.write_bytes((HEADER + row * 60_000).encode(encoding))
    assert read_table(path).height == 60_000
    path.write_bytes((HEADER + row * 60_001).encode(encoding))
    monkeypatch.setattr(
        "pipeline.storage.readers.tables.read_delimited_grids", lambda *_: pytest.fail("rows were parsed")
    )
    assert get_error_key(open_first_sheet, path) == "too_many_rows"


def test_parquet_limits_come_from_the_footer(path, monkeypatch):
    monkeypatch.setattr(pl, "scan_parquet", lambda *_: pytest.fail("data pages were read"))
    nested = pl.DataFrame({f"c{index}": [1] for index in range(limits.COLUMNS + 1)}).select(pl.struct(pl.all()))
    path.write_bytes(build_parquet(nested))
    assert get_error_key(open_first_sheet, path) == "too_many_columns"
    monkeypatch.setattr(limits, "ROWS", 2)
    path.write_bytes(build_parquet(pl.DataFrame([RECORD] * 3)))
    assert get_error_key(open_first_sheet, path) == "too_many_rows"


def test_json_over_the_document_limit_must_consist_of_short_records(path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 2**20)
    monkeypatch.setattr(limits, "JSON_RECORD_CHARACTERS", 1000)
    path.write_text(json.dumps([RECORD] * 20_000))
    assert read_table(path).height == 20_000
    path.write_text(json.dumps({"data": [RECORD] * 20_000}))
    assert get_error_key(open_first_sheet, path) == "too_large"


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: json.dumps([RECORD | {"text": text}]).encode(),
        lambda text: build_parquet(pl.DataFrame([RECORD | {"text": text}])),
        lambda text: f"<table><tr><td>text<td>time<tr><td>{text}<td>2021-07-20</table>".encode(),
    ],
    ids=["json", "parquet", "html"],
)
def test_cell_limit_applies_to_every_format(path, monkeypatch, encode):
    monkeypatch.setattr(limits, "CELL_CHARACTERS", 100)
    path.write_bytes(encode("a" * 100))
    assert read_table(path)["text"].to_list() == ["a" * 100]
    path.write_bytes(encode("a" * 101))
    assert get_error_key(read_table, path) == "long_cell"


def test_gzip_size_is_known_from_a_sample(monkeypatch):
    monkeypatch.setattr(compression, "_GZIP_SAMPLE_BYTES", 2**20)
    content = random.Random(0).randbytes(2**21).hex().encode()
    assert compression.estimate_gzip_size(io.BytesIO(gzip.compress(content, 1))) == len(content)
    members = gzip.compress(content[: 2**18], 1) * 16
    assert compression.estimate_gzip_size(io.BytesIO(members)) == pytest.approx(len(content), rel=0.05)


def test_underestimated_gzip_is_refused_while_it_is_read(path, monkeypatch):
    monkeypatch.setattr("pipeline.storage.readers.tables.estimate_gzip_size", lambda _: 1)
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    path.write_bytes(gzip.compress((HEADER + ROW * 1000).encode()))
    assert get_error_key(read_table, path) == "too_large"


def test_truncated_gzip_is_damaged_after_the_first_batch(path):
    path.write_bytes(gzip.compress((HEADER + ROW * 400_000).encode(), 1)[:-100])
    assert get_error_key(read_table, path) == "damaged"


def test_member_limit_is_checked_before_the_directory_is_read(path, monkeypatch, workspace):
    path.write_bytes(build_zip({f"{index}.csv": "" for index in range(limits.ARCHIVE_MEMBERS + 1)}))
    monkeypatch.setattr(zipfile, "ZipFile", lambda *_: pytest.fail("the central directory was read"))
    assert get_error_key(read_table, path) == "too_many_members"
    assert get_error_key(boundary_files.read_boundaries, path, "a.zip") == "too_many_members"
    assert (
        get_error_key(event_archive.import_event, workspace, io.BytesIO(path.read_bytes()), "a") == "too_many_members"
    )


def test_boundary_limits_are_checked_before_parsing(path, monkeypatch):
    path.write_bytes(b'{"features": [' + b'{"type": "Feature", "geometry": {"type": "Polygon"}},' * 3001)
    assert get_error_key(boundary_files.read_boundaries, path, "a.json") == "count"
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 1000)
    assert get_error_key(boundary_files.read_boundaries, path, "a.json") == "too_large"


@pytest.mark.parametrize("stray_cell", ["A1048576", "BZ1048576"])
def test_stray_cell_keeps_values_and_row_numbers(tmp_path, monkeypatch, stray_cell):
    book = openpyxl.Workbook()
    for row in (["text", "time", "likes"], ["雨", datetime(2021, 7, 20, 10), 3], [], ["风", "7月20日", 1.5]):
        book.active.append(row)
    book.save(tmp_path / "clean.xlsx")
    book.active[stray_cell] = "x"
    book.save(tmp_path / "stray.xlsx")
    expected = read_table(tmp_path / "clean.xlsx", numbered=True)
    monkeypatch.setattr(workbooks, "CalamineWorkbook", None)
    actual = read_table(tmp_path / "stray.xlsx", numbered=True)
    assert actual.head(2).select(expected.columns).equals(expected)
    assert actual["#row"].to_list() == [2, 4, 1_048_576]


def test_one_wide_row_shortens_the_batches(path, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_CELLS", 50_000)
    path.write_text("text,time" + "," * 40 + "\n" + ROW * 2000, encoding="utf-8")
    sheets = open_sheets(path)
    batches = list(next(sheets).batches())
    assert sum(batch.height for batch in batches) == 2000
    assert max(batch.height * batch.width for batch in batches) < 55_000


def test_parquet_in_a_zip_has_no_named_file_to_remove(path, tmp_path, monkeypatch):
    """Windows cannot remove a directory while a file in it is open."""
    monkeypatch.setattr("tempfile.mkdtemp", lambda *_, **__: pytest.fail("a temporary directory was created"))
    member = build_parquet(pl.DataFrame([RECORD] * 3))
    path.write_bytes(build_zip({"a.parquet": member, "b.parquet": member}))
    assert [sheet.first.height for sheet in open_sheets(path)] == [3, 3]


def test_categorical_parquet_columns_are_read_as_text(path):
    columns = {"text": ["雨", None, "风"], "time": [None] * 3, "kind": ["b", "a", "b"]}
    schema = {"text": pl.Categorical, "time": pl.Categorical, "kind": pl.Enum(["a", "b"])}
    path.write_bytes(build_parquet(pl.DataFrame(columns, schema)))
    assert read_table(path).to_dict(as_series=False) == columns
