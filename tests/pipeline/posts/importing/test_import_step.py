import csv
import io
from datetime import datetime

import pytest
from polars.testing import assert_frame_equal

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.i18n import use_language
from pipeline.features import registry
from pipeline.posts.importing import exports
from pipeline.posts.importing.presenter import build_data_note_section, build_ledger_section, export_skipped_csv
from pipeline.posts.importing.settings import ImportSettings
from tests.pipeline.posts.importing.support import EXPORTS_DIRECTORY, format_csv, read_fixture_rows
from tests.support import build_sample_csv, create_analysed_event

HEADER, *ROWS = read_fixture_rows()


def append_and_import(workspace, event, rows, name="next.csv"):
    event.add_source(name, io.BytesIO(rows if isinstance(rows, bytes) else format_csv(rows).encode()))
    return registry.run_pipeline(workspace, event, ["import"])["import"]


@pytest.mark.parametrize("newer_first", [False, True])
def test_overlaps_keep_the_newest_counts_and_the_whole_text(newer_first, workspace):
    older_rows = [HEADER, *ROWS[:7], [*ROWS[7][:4], "#暴雨互助#体育馆安置点已经开放，有热水...全文", *ROWS[7][5:]]]
    newer_rows = [HEADER, *([*row[:11], "2000000", *row[12:]] for row in ROWS[4:])]
    event = workspace.create_event("x")
    for rows in (newer_rows, older_rows) if newer_first else (older_rows, newer_rows):
        result = append_and_import(workspace, event, rows)
    posts = result.read_table("posts")
    assert (result.metadata["rows_read"], result.metadata["posts"], result.metadata["skipped"]) == (
        16,
        12,
        {"duplicate": 4},
    )
    assert posts["likes"].to_list() == [18, 0, 45, 1_000_000, *[2_000_000] * 8]
    assert posts["text"][7].endswith("电线杆。")
    assert not posts["truncated"].any()


def test_an_append_reads_only_the_new_file_and_the_same_file_changes_nothing(workspace, monkeypatch):
    event = workspace.create_event("x")
    first_result = append_and_import(workspace, event, [HEADER, *ROWS[:8]], "first.csv")
    assert append_and_import(workspace, event, [HEADER, *ROWS[:8]], "again.csv").key == first_result.key
    read_names, open_sheets = [], exports.open_sheets
    monkeypatch.setattr(exports, "open_sheets", lambda path, name: read_names.append(name) or open_sheets(path, name))
    source = event.add_source("scrape.csv", io.BytesIO((EXPORTS_DIRECTORY / "page_scrape_inferred.csv").read_bytes()))
    event.save_settings(ImportSettings(files={source.digest: ImportSettings(crawled_at="2021-07-22 12:35")}))
    result = registry.run_pipeline(workspace, event, ["import"])["import"]
    assert read_names == ["scrape.csv"]
    # The scrape has no ids, and is matched by author, minute and text.
    assert result.metadata["skipped"] == {"duplicate": 8}
    assert_frame_equal(result.read_table("posts").head(8), first_result.read_table("posts"))


def test_the_ledger_download_is_masked_and_holds_no_formula(workspace):
    event = workspace.create_event("x")
    append_and_import(
        workspace, event, [HEADER, *ROWS, [*ROWS[0][:4], "=1+1 打13812345678找@虚构用户02", *ROWS[0][5:]]]
    )
    _, row = csv.reader(io.StringIO(export_skipped_csv(event.load_results()).decode()))
    assert row[1:4] == ["14", "重复的微博", f"'{ROWS[0][0]}"]
    assert row[6].startswith("'=1+1 打〔电话〕找@用户")
    assert build_ledger_section(event.load_results()).blocks[-1].blocks[0].rows.to_series(1).to_list() == [12, 1, 13]


def test_six_hour_gap_is_reported_and_starts_no_stage(workspace):
    header, *rows = csv.reader(io.StringIO(build_sample_csv(row_stride=5).decode()))
    retained_rows = [row for row in rows if not "2020-07-08 10" <= row[header.index("发布时间")] < "2020-07-08 16"]
    results = create_analysed_event(
        workspace, format_csv([header, *retained_rows]).encode(), targets=["posts"]
    ).load_results()
    start, end = (datetime(2020, 7, 8, hour, tzinfo=CHINA_TIMEZONE) for hour in (10, 16))
    assert results["import"].read_table("gaps").rows() == [(start, end)]
    assert not [edge for edge in results["stages"].read_table("stages")["start"] if start <= edge <= end]
    with use_language("en"):
        assert "no posts from 8 Jul 10:00 to 8 Jul 16:00" in " ".join(
            block.text for block in build_data_note_section(results).blocks
        )
