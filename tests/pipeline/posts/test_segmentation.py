"""After an append, the `words` step updates its previous result and adds the new names of the appended posts."""

import io

import pytest
from polars.testing import assert_frame_equal

from pipeline.features import registry
from pipeline.posts import segmentation
from tests.pipeline.posts.importing.support import format_csv

WORDS = ["道路", "积水", "学校", "停课", "医院", "电梯", "超市", "排队", "邻居", "帮忙", "公交"]


def build_rows(indices, term=""):
    return [
        [f"p{index}", f"{WORDS[index % 11]}，{term}，{WORDS[index % 7]}", f"2021-07-20 {index * 7 % 24:02}:30"]
        for index in indices
    ]


STORED_ROWS = [*build_rows(range(199)), *build_rows([199], "温比亚")]


def segment_files(workspace, event, *files):
    for rows in files:
        event.add_source("export.csv", io.BytesIO(format_csv([["id", "微博正文", "发布时间"], *rows]).encode()))
    return registry.run_pipeline(workspace, event, ["words"])["words"]


@pytest.fixture(autouse=True)
def allow_reuse(monkeypatch):
    monkeypatch.setattr(segmentation, "MIN_REUSE_POST_COUNT", 0)


@pytest.mark.parametrize(
    ("added_rows", "is_updated"),
    [
        pytest.param(build_rows(range(200, 215), "帐篷"), True, id="new dictionary word"),
        pytest.param(build_rows(range(200, 215), "帐篷") + build_rows([3], "地铁"), True, id="changed text"),
        pytest.param(build_rows(range(5)), True, id="repeated posts only"),
        pytest.param(build_rows(range(200, 260)), False, id="large append"),
        pytest.param(
            [[post_id, text.replace("，", ""), time] for post_id, text, time in build_rows(range(200, 230), "温比亚")],
            True,
            id="new name",
        ),
    ],
)
def test_an_append_gives_the_corpus_of_a_fresh_run(workspace, added_rows, is_updated):
    event = workspace.create_event("appended")
    previous = segment_files(workspace, event, STORED_ROWS)
    result = segment_files(workspace, event, added_rows)
    assert result.metadata["previous_key"] == (previous.key if is_updated else None)
    expected = segment_files(workspace, workspace.create_event("fresh"), STORED_ROWS, added_rows)
    for name in ("words", "vocabulary"):
        assert_frame_equal(result.read_table(name), expected.read_table(name))


def test_removing_a_small_file_restores_the_previous_corpus(workspace):
    event = workspace.create_event("appended")
    expected = segment_files(workspace, event, STORED_ROWS)
    segment_files(workspace, event, build_rows(range(200, 210), "帐篷"))
    event.remove_source(event.list_sources()[1])
    result = segment_files(workspace, event, build_rows(range(5)))
    assert result.metadata["changed_posts"] == 20
    for name in ("words", "vocabulary"):
        assert_frame_equal(result.read_table(name), expected.read_table(name))
