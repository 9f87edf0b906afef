import numpy as np
import polars as pl

from pipeline.engine import batches
from pipeline.engine.pool import ExecutorPool


def test_batches_are_bounded_by_rows_and_bytes():
    table = pl.DataFrame({"text": ["a", None, "b", "雨雨", "雨雨", "c" * 50, "d"], "row": range(7)})
    slices = batches.get_batch_slices(batches.get_text_sizes(table), max_rows=3, max_bytes=10)
    assert [(rows.start, rows.stop) for rows in slices] == [(0, 3), (3, 4), (4, 5), (5, 6), (6, 7)]
    assert list(batches.get_batch_slices(np.array([], np.int64), max_rows=3)) == []


def test_batch_file_with_repeated_texts_is_not_read_for_every_chunk(tmp_path, monkeypatch):
    def map_values(cache, values):
        rows = pl.DataFrame({"value": values})
        outputs = cache.map_rows(
            rows.hash_rows(), rows.slice, lambda batch: batch * 2, ExecutorPool(), "here", 10, lambda *_: None
        )
        assert outputs["value"].to_list() == [2 * value for value in values]

    map_values(batches.BatchCache(tmp_path), range(30))
    cache, read_paths, scan_parquet = batches.BatchCache(tmp_path), [], pl.scan_parquet

    def record_scan(path, **options):
        read_paths.append(path)
        return scan_parquet(path, **options)

    monkeypatch.setattr(pl, "scan_parquet", record_scan)
    for value in range(10):
        map_values(cache, [29, value, 15, 29])
    assert len(read_paths) == 3
