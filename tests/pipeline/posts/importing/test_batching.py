"""The import's result does not depend on how files are grouped, batched or spooled."""

import io

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipeline.core.errors import UserError
from pipeline.core.paths import get_workspace_directory
from pipeline.engine.runner import RunCancelled
from pipeline.features import registry
from pipeline.posts.importing import exports, merging, rows, source_groups, steps
from pipeline.posts.importing.preparation import collect_account_names, prepare_posts
from pipeline.posts.importing.settings import ImportSettings
from pipeline.storage import spool
from pipeline.storage.readers import delimited
from pipeline.storage.results import ResultStore, StepOutput
from tests.pipeline.posts.importing.support import SECRET, format_csv, prepare_file, write_export

HEADER = ["id", "用户昵称", "微博正文", "发布时间", "认证类型", "retweet_id"]


def import_rows(workspace, event, *files):
    for file_rows in files:
        event.add_source("export.csv", io.BytesIO(format_csv([HEADER, *file_rows]).encode()))
    return registry.run_pipeline(workspace, event, ["import"])["import"]


def generate_rows(indices):
    return [
        [f"p{index}", f"虚构用户{index % 7}", f"第{index}条，雨很大", f"2021-07-20 {index * 7 % 24:02}:30", "",
         f"p{index // 2}"]
        for index in indices
    ]  # fmt: skip


def test_files_read_together_are_each_judged_on_their_own_rows(tmp_path):
    files = {
        "day_first": [["a1", "郑州发布", "@郑州发布 雨很大", "13/07/2021 10:00", "普通用户", ""],
                      ["a2", "甲", "积水", "01/07/2021 10:00", "", ""]],
        "month_first": [["b1", "郑州发布", "@郑州发布 请注意", "07/13/2021 10:00", "政府", ""],
                        ["b2", "乙", "停电", "07/01/2021 10:00", "", ""]],
        "dates_only": [["c1", "丙", "雨停了", "2021-07-21 00:00", "", "a1"],
                       ["c2", "丁", "", "2021-07-22 00:00", "", ""]],
    }  # fmt: skip
    paths = [write_export(tmp_path / f"{name}.csv", [HEADER, *file_rows]) for name, file_rows in files.items()]
    export = exports.read_exports([(path, path.name) for path in paths], ImportSettings(), spool.Spool())
    assert len(export.batches) == 1
    assert [table.rows for table in export.tables] == [2, 2, 2]
    together = prepare_posts(collect_account_names(export.batches[0], SECRET), export.collect_rows())
    assert_frame_equal(together.drop("file"), pl.concat(map(prepare_file, paths)).drop("file"))
    assert together["time"].dt.day().to_list() == [13, 1, 13, 1, 21, 22]
    assert together["has_clock"].to_list() == [True] * 4 + [False] * 2
    assert together["text"].str.contains("郑州发布").to_list()[:3] == [False, False, True]


def test_an_error_among_files_read_together_names_its_file(tmp_path):
    paths = [
        write_export(tmp_path / "valid.csv", [HEADER, *generate_rows(range(200))]),
        write_export(tmp_path / "yearless.csv", [HEADER, ["a", "甲", "雨很大", "7月20日 10:00", "", ""]]),
    ]
    with pytest.raises(UserError) as error:
        exports.read_exports([(path, path.name) for path in paths], ImportSettings(), spool.Spool())
    assert (error.value.message.key, error.value.message.fields["file"]) == ("ingest.error.needs_year", "yearless.csv")


def test_spooled_batches_give_the_same_result_and_leave_no_file(workspace, monkeypatch):
    files = generate_rows(range(60)), generate_rows(range(50, 90))
    expected = import_rows(workspace, workspace.create_event("in memory"), *files)
    for module, name, value in (
        (spool, "MAX_MEMORY_BYTES", 0),
        (delimited, "_BLOCK_CHARACTERS", 1_500),
        (rows, "_BATCH_BYTES", 1),
        (source_groups, "_BATCH_ROW_COUNT", 30),
        (steps, "_BATCH_ROW_COUNT", 35),
        (merging, "PARTITION_ROW_COUNT", 25),
    ):
        monkeypatch.setattr(module, name, value)
    result = import_rows(workspace, workspace.create_event("spooled"), *files)
    assert result.metadata == expected.metadata
    assert (result.metadata["posts"], result.metadata["skipped"]) == (90, {"duplicate": 10})
    for name in ("posts", "skipped"):
        assert_frame_equal(result.read_table(name), expected.read_table(name))
    assert not list((get_workspace_directory() / "staging").iterdir())


def test_a_group_of_files_is_not_reread_after_an_append(workspace, monkeypatch):
    event = workspace.create_event("x")
    import_rows(workspace, event, generate_rows(range(5)), generate_rows(range(5, 10)))
    read_names, open_sheets = [], exports.open_sheets
    monkeypatch.setattr(exports, "open_sheets", lambda path, name: read_names.append(name) or open_sheets(path, name))
    assert import_rows(workspace, event, generate_rows(range(10, 15))).metadata["posts"] == 15
    assert read_names == ["export (3).csv"]
    event.remove_source(event.list_sources()[0])
    assert import_rows(workspace, event).metadata["posts"] == 10
    assert read_names[1:] == ["export (2).csv"]


def test_cancelling_a_streamed_table_raises_and_stores_nothing(tmp_path):
    def iter_batches():
        yield from [pl.DataFrame({"value": [1]})] * 3
        raise RunCancelled

    with pytest.raises(RunCancelled):
        ResultStore(tmp_path).put("key", StepOutput({"rows": iter_batches()}))
    assert not list(tmp_path.iterdir())
