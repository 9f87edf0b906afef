"""An import that reuses stored segments equals a fresh import of the same files."""

import pytest
from polars.testing import assert_frame_equal

from pipeline.posts.importing import merging, steps
from tests.pipeline.posts.importing.test_batching import import_rows


def build_row(index, minute=None, parent="", author=None):
    minute = index if minute is None else minute
    time = f"2021-07-20 {10 + minute // 60}:{minute % 60:02}"
    return [f"p{index}", author or f"虚构用户{index}", f"第{index}条，雨很大", time, "", parent]


STORED_ROWS = [build_row(index, parent="p99" if index == 15 else "") for index in range(35)]


@pytest.fixture
def written_offsets(monkeypatch):
    """The first row number of each segment that is built instead of copied."""
    offsets, classify = [], steps.classify_text_origins
    monkeypatch.setattr(merging, "PARTITION_ROW_COUNT", 10)
    monkeypatch.setattr(
        steps, "classify_text_origins", lambda posts: offsets.append(posts["row"][0]) or classify(posts)
    )
    return offsets


@pytest.mark.parametrize(
    ("added_row", "expected_offsets"),
    [
        pytest.param(build_row(50), [30], id="later post"),
        pytest.param(build_row(50, minute=22), [20, 30], id="earlier post"),
        pytest.param(build_row(5, parent="p1"), [0], id="repeated post with a parent"),
        pytest.param(build_row(99), [10, 30], id="parent of a stored post"),
        pytest.param(build_row(34, author="改名用户"), [0, 10, 20, 30], id="renamed author"),
    ],
)
def test_an_append_rebuilds_only_changed_segments(workspace, written_offsets, added_row, expected_offsets):
    event = workspace.create_event("appended")
    import_rows(workspace, event, STORED_ROWS)
    written_offsets.clear()
    result = import_rows(workspace, event, [added_row])
    assert written_offsets == expected_offsets
    expected = import_rows(workspace, workspace.create_event("fresh"), STORED_ROWS, [added_row])
    assert result.metadata == expected.metadata
    assert_frame_equal(result.read_table("posts"), expected.read_table("posts"))
    assert result.read_rows("posts", [31, 2, 19])["row"].to_list() == [31, 2, 19]
    hashes = result.scan_hashes("posts", ["text", "id"]).collect()
    assert hashes["text"].equals(result.read_table("posts")["text"].hash())


def test_a_corrupt_segment_is_rebuilt(workspace, written_offsets):
    event = workspace.create_event("appended")
    import_rows(workspace, event, STORED_ROWS).get_file_path("posts.1.parquet").write_bytes(b"damaged")
    written_offsets.clear()
    assert import_rows(workspace, event, [build_row(50)]).read_table("posts")["row"].to_list() == list(range(36))
    assert written_offsets == [10, 30]
