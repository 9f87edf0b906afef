"""The in-memory cache of small table files."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipeline.storage import table_files
from pipeline.storage.results import ResultStore, StepOutput


def store_column(directory, values):
    return ResultStore(directory).put("key", StepOutput({"rows": pl.DataFrame({"value": values})}))


def test_cached_tables_equal_their_files(event, monkeypatch):
    results = event.load_results()
    stored_results = filter(None, map(results.get, results.published.keys))
    cached_tables = [(item, name, item.read_table(name)) for item in stored_results for name in item.manifest.tables]
    assert len(cached_tables) > 20
    monkeypatch.setattr(table_files, "_MAX_CACHED_FILE_BYTES", 0)
    for result, name, cached_table in cached_tables:
        assert_frame_equal(cached_table, result.read_table(name), check_exact=True)


def test_small_file_is_decoded_once_and_not_modified_by_a_reader(tmp_path, monkeypatch):
    result = store_column(tmp_path, [1, 2])
    result.read_table("rows")["value"].scatter(0, 9)
    monkeypatch.delattr(pl, "scan_parquet")
    assert result.read_table("rows")["value"].to_list() == [1, 2]


def test_file_above_the_row_limit_is_read_completely(tmp_path):
    row_count = table_files.ROW_GROUP_SIZE + 2
    assert store_column(tmp_path, [0] * row_count).read_table("rows").height == row_count


def test_replaced_file_is_read_again(tmp_path):
    assert store_column(tmp_path, [1]).read_table("rows").height == 1
    assert store_column(tmp_path, [1, 2, 3]).read_table("rows").height == 3


def test_corrupt_or_missing_file_raises_after_a_cached_read(tmp_path):
    result = store_column(tmp_path, [1, 2])
    result.read_table("rows")
    path = result.get_file_path("rows.parquet")
    path.write_bytes(b"corrupt")
    with pytest.raises(pl.exceptions.PolarsError):
        result.read_table("rows")
    path.unlink()
    with pytest.raises(FileNotFoundError):
        result.read_table("rows")
