"""Edited and resaved exports give the same posts as the original file, or an error that names the cause."""

import gzip
import io
import json
import zipfile
from datetime import datetime, timedelta

import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipeline.core.errors import UserError
from pipeline.core.paths import SAMPLE_DATA_DIRECTORY
from pipeline.posts.importing.preparation import read_texts
from pipeline.storage.readers import delimited, limits, records
from pipeline.storage.readers.tables import open_sheets, read_table
from tests.pipeline.posts.importing.support import (
    EXPECTED,
    EXPORTS_DIRECTORY,
    SECRET,
    format_csv,
    import_files,
    read_fixture_rows,
    write_export,
)

FIXTURE_ROWS = read_fixture_rows()
#: Without ids, which would correct a misparsed time: author, text, time, three counts.
HEADER, *ROWS = [[row[i] for i in (3, 4, 12, 9, 10, 11)] for row in FIXTURE_ROWS]
TIMES = [row["time"] for row in EXPECTED["rows"]]


def drop_source_columns(posts):
    return posts.drop("source", "source_row")


@pytest.fixture(scope="module")
def expected_posts(tmp_path_factory):
    return drop_source_columns(
        import_files(write_export(tmp_path_factory.mktemp("clean") / "a.csv", [HEADER, *ROWS]))[0]
    )


def format_row_times(pattern):
    return [HEADER, *([*row[:2], datetime.fromisoformat(row[2]).strftime(pattern), *row[3:]] for row in ROWS)]


def get_import_error(path, **settings):
    with pytest.raises(UserError) as exception_info:
        import_files(path, **settings)
    assert path.name in str(exception_info.value)
    return exception_info.value.message.key.removeprefix("ingest.error."), exception_info.value.message.fields


def format_iso_times(posts):
    return [time.isoformat() for time in posts["time"]]


VARIANTS = {
    "titles": format_csv([["暴雨舆情"], ["导出人：甲", "导出时间：2021-07-22"], [], HEADER, *ROWS]),
    "semicolons": "sep=;\n" + format_csv([HEADER, *ROWS], delimiter=";"),
    "pipes": format_csv([HEADER, *ROWS], delimiter="|"),
    "carriage returns": format_csv([HEADER, *ROWS], lineterminator="\r"),
    "empty rows": format_csv([HEADER, [], *ROWS[:5], [""] * 6, [" "], *ROWS[5:], []]),
    "repeated header": format_csv([HEADER, *ROWS[:5]]) + "\ufeff" + format_csv([HEADER, *ROWS[5:]], quoting=1),
    "english": format_csv([[" User Name", "CONTENT", "Publish-Time", "Reposts", "comments ", "LIKES"], *ROWS]),
    "unknown headers": format_csv([["求助人", "情况说明", "登记时刻", "转发次数", "回复量", "获赞"], *ROWS]),
    "row names": format_csv([HEADER, *([number, *row] for number, row in enumerate(ROWS))]),
    "unquoted commas": "\n".join(",".join(row) for row in [HEADER, *ROWS]),
    "date and clock": format_csv(
        [[*HEADER[:2], "日期", "时间", *HEADER[3:]], *([*r[:2], *r[2].split(), *r[3:]] for r in ROWS)]
    ),
    "day first": format_csv(format_row_times("%d/%m/%Y %H:%M")),
    "short year": format_csv(format_row_times("%m/%d/%y %I:%M %p")),
    "chinese": format_csv(format_row_times("%Y年%m月%d日 %H时%M分")),
    "json lines": "\n".join(json.dumps(dict(zip(HEADER, row, strict=True))) for row in ROWS),
    "json columns": json.dumps({name: {str(n): row[i] for n, row in enumerate(ROWS)} for i, name in enumerate(HEADER)}),
    "html": "<table>" + "".join("<tr>" + "".join(f"<td>{c.replace('<', '&lt;')}" for c in r) for r in [HEADER, *ROWS]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_format_variant_gives_the_expected_posts(variant, expected_posts, tmp_path):
    assert_frame_equal(
        drop_source_columns(import_files(write_export(tmp_path / "export.xls", VARIANTS[variant]))[0]), expected_posts
    )


def test_parquet_gzip_and_zip_give_the_expected_posts(expected_posts, tmp_path):
    table = pl.DataFrame(ROWS, schema=HEADER, orient="row")
    utc = pl.col(HEADER[2]).str.to_datetime(time_zone="Asia/Shanghai").dt.convert_time_zone("UTC")
    table.with_columns(utc, pl.col(HEADER[3]).cast(pl.Float64)).write_parquet(tmp_path / "a[1].parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(format_csv([HEADER, *ROWS]).encode()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("结果/一.csv", format_csv([HEADER, *ROWS[:8]]).encode("gb18030"))
        archive.writestr("结果/二.csv", format_csv([HEADER, *ROWS[6:]]))
        archive.writestr("users.csv", "用户id,粉丝数\n1,2")
        archive.writestr("__MACOSX/._a.csv", b"\0\5\x16\7")
    for name in ("a[1].parquet", "a.csv.gz", "a.zip"):
        assert_frame_equal(drop_source_columns(import_files(tmp_path / name)[0]), expected_posts)


def test_excel_97_workbook_gives_the_expected_posts(expected_posts):
    assert_frame_equal(drop_source_columns(import_files(EXPORTS_DIRECTORY / "excel_97.xls")[0]), expected_posts)


@pytest.mark.parametrize("identity", ["13812345678", "张三"])
def test_an_id_column_of_phones_or_names_is_not_exposed(identity, expected_posts, tmp_path):
    path = write_export(tmp_path / "a.csv", [["ID", *HEADER], *([identity, *row] for row in ROWS)])
    assert_frame_equal(drop_source_columns(import_files(path)[0]), expected_posts)


def test_small_blocks_and_buffers_change_nothing(monkeypatch):
    paths = [
        EXPORTS_DIRECTORY / name
        for name in ("weibo_crawler_current.csv", "mediacrawler_contents.json", "nghuyong_tweets.jsonl")
    ]
    baseline_posts = [import_files(path)[0] for path in paths]
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 900)
    monkeypatch.setattr(records, "_READ_CHARACTERS", 97)
    monkeypatch.setattr(records, "_JSON_BATCH", 1)
    for path, posts in zip(paths, baseline_posts, strict=True):
        assert_frame_equal(import_files(path)[0], posts)


def test_the_timestamp_without_a_header_is_found(tmp_path):
    header, *rows = read_fixture_rows("weibo_crawler_2021_date_only.csv")
    timestamped_rows = [
        [f"p{n}", "", *row[2:14], TIMES[n][:19].replace("T", " "), *row[14:]] for n, row in enumerate(rows)
    ]
    posts, _ = import_files(write_export(tmp_path / "a.csv", [header, *timestamped_rows]))
    assert format_iso_times(posts) == TIMES
    assert posts["parent"].to_list() == [row["parent"] for row in EXPECTED["rows"]]


@pytest.mark.parametrize("shifted_row_count", [2, 10])
def test_mixed_column_layouts_are_realigned(shifted_row_count, tmp_path):
    header, *rows = read_fixture_rows("weibo_crawler_shifted_2025.csv")
    posts, _ = import_files(
        write_export(
            tmp_path / "a.csv", [header, *rows[:shifted_row_count], *(r[:6] + r[7:] for r in rows[shifted_row_count:])]
        )
    )
    for field in ("likes", "checkin", "parent"):
        assert posts[field].to_list() == [row[field] for row in EXPECTED["rows"]]


def test_unmatched_quote_loses_no_rows(tmp_path):
    lines = ["text,time,likes", '"没有结尾,2021-07-20 10:00,1', "正常,2021-07-20 11:00,2", '"又一个,2021-07-20 12:00,3']
    posts, _ = import_files(write_export(tmp_path / "a.csv", "\n".join(lines)))
    assert posts.select("text", "likes").rows() == [('"没有结尾', 1), ("正常", 2), ('"又一个', 3)]
    paired = [*lines[:2], *[lines[2]] * 4, '结尾",2021-07-20 12:00,3']
    assert get_import_error(write_export(tmp_path / "b.csv", "\n".join(paired))) == (
        "open_quote",
        {"file": "b.csv", "row": 2},
    )


def test_every_skipped_row_has_its_number_and_reason(tmp_path):
    invalid_rows = [
        ["甲", "", "2021-07-20 10:00"],
        ["乙", "电话13812345678", "前不久"],
        ["丙", "没写时间", ""],
        ROWS[0],
        HEADER,
    ]
    posts, skipped = import_files(write_export(tmp_path / "a.csv", [["标题"], HEADER, *ROWS, [], *invalid_rows]))
    assert posts["source_row"].to_list() == list(range(3, 15))
    reasons = ["no_text", "bad_time", "no_time", "duplicate", "repeated_header"]
    assert skipped.select("source_row", "reason").rows() == list(zip(range(16, 21), reasons, strict=True))
    assert skipped.select("time", "text").row(1) == ("前不久", "电话〔电话〕")


def test_damaged_json_loses_only_the_damaged_records(tmp_path):
    lines = (EXPORTS_DIRECTORY / "nghuyong_tweets.jsonl").read_text(encoding="utf-8").splitlines()
    lines[3], lines[-1] = lines[3][:50], lines[-1][:200]
    lines[0] = lines[0].replace("气象台", "\\ud83d气象台")
    posts, skipped = import_files(write_export(tmp_path / "a.jsonl", "\n".join(lines)))
    assert posts.height == 10
    assert posts["text"][0] == EXPECTED["rows"][0]["text"]
    assert skipped.select("source_row", "reason").rows() == [(4, "unreadable"), (12, "unreadable")]


def test_comment_rows_are_skipped_unless_enabled(tmp_path):
    header = [*FIXTURE_ROWS[0], "评论人昵称", "评论时间", "评论内容"]
    rows = [[*FIXTURE_ROWS[4], f"路人{n}", f"Tue Jul 20 18:0{n}:00 +0800 2021", f"第{n}条评论"] for n in range(3)]
    path = write_export(tmp_path / "a.csv", [header, *rows])
    posts, skipped = import_files(path)
    assert (posts.height, skipped["reason"].to_list()) == (1, ["comment_row"] * 2)
    comments = import_files(path, comments=True)[0].filter("is_comment")
    assert comments.select("text", "parent", "is_repost").rows() == [
        (f"第{n}条评论", FIXTURE_ROWS[4][0], False) for n in range(3)
    ]


@pytest.mark.parametrize("corrupt_id", ["4.66109E+15", "4661087832112880", "1"])
def test_posts_with_the_same_corrupt_id_are_not_merged(corrupt_id, tmp_path):
    rows = [[corrupt_id, *row] for row in [*ROWS, ROWS[3]]] + [[corrupt_id, "另一人", *ROWS[8][1:]]]
    posts, skipped = import_files(write_export(tmp_path / "a.csv", [["id", *HEADER], *rows]))
    assert (posts["id"].n_unique(), skipped["reason"].to_list()) == (13, ["duplicate"])


def test_ambiguous_times_require_settings(tmp_path):
    scrape_path = EXPORTS_DIRECTORY / "page_scrape_inferred.csv"
    assert get_import_error(scrape_path) == (
        "needs_year",
        {"file": scrape_path.name, "row": 2, "value": "07月19日 21:40", "count": 9},
    )
    posts, skipped = import_files(scrape_path, year=2021)
    assert (format_iso_times(posts), skipped["reason"].to_list()) == (TIMES[:9], ["crawled_at"] * 3)
    path = write_export(tmp_path / "a.csv", [["text", "time"], ["甲", "01/02/2021 10:00"], ["乙", "03/02/2021 10:00"]])
    assert get_import_error(path)[0] == "needs_date_order"
    assert format_iso_times(import_files(path, date_order="dmy")[0])[1].startswith("2021-02-03")


@pytest.mark.parametrize(("pattern", "hours"), [("%m月%d日 %H:%M", 0), ("今天 %H:%M", 0), ("%F %R", -8), ("%F", 0)])
def test_ids_complete_and_correct_times(pattern, hours, tmp_path):
    raw_times = [
        (datetime.fromisoformat(row[12]) + timedelta(hours=hours)).strftime(pattern) for row in FIXTURE_ROWS[1:]
    ]
    rows = [[row[0], row[4], time] for row, time in zip(FIXTURE_ROWS[1:], raw_times, strict=True)]
    posts, _ = import_files(write_export(tmp_path / "a.csv", [["id", "text", "time"], *rows]))
    assert [time[:16] for time in format_iso_times(posts)] == [time[:16] for time in TIMES]
    assert posts["has_clock"].all()


@pytest.mark.parametrize("pattern", ["%Y-%m-%d", "%Y-%m-%d 00:00:00"])
def test_bare_dates_have_no_clock_and_are_not_at_midnight(pattern, tmp_path):
    posts, _ = import_files(write_export(tmp_path / "a.csv", format_row_times(pattern)))
    assert not posts["has_clock"].any()
    assert format_iso_times(posts) == [f"{row['date']}T12:00:00+08:00" for row in EXPECTED["rows"]]


def test_two_possible_columns_are_not_guessed_but_can_be_chosen(tmp_path):
    path = write_export(
        tmp_path / "a.csv", [["甲", "乙", "丙"], *([row[1], "2020-01-01 08:00", row[2]] for row in ROWS)]
    )
    assert get_import_error(path)[0] == "no_time_column"
    signature = next(open_sheets(path)).signature()
    assert format_iso_times(import_files(path, mappings={signature: {"time": "丙"}})[0]) == TIMES


def test_volunteer_sheet_columns_are_inferred(tmp_path):
    rows = [
        ["暴雨互助登记表（请勿删除他人内容）"],
        ["序号", "填表人昵称", "详细地址", "需求描述", "信息发布时间", "核实时间", "联系方式", "备注"],
        [
            1,
            "甲",
            "某市某区花园路与纬五路交叉口向东两百米",
            "两位老人被困",
            "7.20 22:00左右",
            "7月21日",
            "13812345678",
            "已核实",
        ],
        [2, "乙", "某市某县某镇某村村委会旁边的小学", "缺饮用水和奶粉", "7月21日 早上6点半", "7月21日", "", ""],
    ]
    posts, _ = import_files(write_export(tmp_path / "a.csv", rows), year=2021)
    assert posts.select("text", "checkin").rows() == [(row[3], row[2]) for row in rows[2:]]
    assert format_iso_times(posts) == ["2021-07-20T22:00:00+08:00", "2021-07-21T06:30:00+08:00"]
    assert posts["author"].n_unique() == 2


def test_headerless_table_and_template_are_imported(tmp_path):
    assert format_iso_times(import_files(write_export(tmp_path / "a.csv", ROWS))[0]) == TIMES
    assert import_files(SAMPLE_DATA_DIRECTORY / "template.csv")[0]["likes"].to_list() == [None, 45, 23_000]


def build_zip(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name.replace("_", "."), data)
    return content.getvalue()


INVALID_CONTENTS = {
    "empty": b"",
    "no_rows": b"text,time\n",
    "not_a_table": b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 9,
    "no_text_column": b"time,likes\n2021-07-20 10:00,3",
    "no_time_column": "text,likes\n下雨了,3".encode(),
    "all_bad_time": "text,time\n下雨了,很久以前".encode(),
    "all_no_text": b"text,time\n,2021-07-20 10:00",
    "damaged": (EXPORTS_DIRECTORY / "monitor_24col.xlsx").read_bytes()[:3000],
    "no_table_inside": build_zip(a_png=b"x"),
    "bad_json": b'[{"text": "a" "time": "2021-07-20 10:00"}]',
    "too_deep": b'{"a":' * 5000 + b"1" + b"}" * 5000,
    "long_cell": b"text,time\n" + b"a" * 1_000_001 + b",2021-07-20",
    "too_many_columns": b"a," * 2001,
}


@pytest.mark.parametrize("cause", INVALID_CONTENTS)
def test_bad_input_names_its_cause(cause, tmp_path):
    (tmp_path / "a.csv").write_bytes(INVALID_CONTENTS[cause])
    assert get_import_error(tmp_path / "a.csv")[0] == cause


@pytest.mark.parametrize(
    ("limit", "cause"), [("FILE_BYTES", "too_large"), ("UNPACKED_BYTES", "too_large"), ("ROWS", "too_many_rows")]
)
def test_exceeded_limit_raises_an_error(limit, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, limit, 10)
    (tmp_path / "a.zip").write_bytes(build_zip(a_csv=format_csv([HEADER, *ROWS])))
    assert get_import_error(tmp_path / "a.zip")[0] == cause


def test_read_table_normalizes_headers_and_numbers_rows(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["人口（万人）"], [], [None, "*名称", "名称"], [410100, "郑州", 1260.5], [], [410700, " 新乡 "]):
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    table = read_table(tmp_path / "a.xlsx", numbered=True)
    assert table.columns == ["#row", "#1", "名称", "名称 (2)"]
    assert table.rows() == [(4, "410100", "郑州", "1260.5"), (6, "410700", "新乡", None)]


@pytest.mark.parametrize(
    "text",
    [
        'text\n好,真好\n\n好,真好\n""\n',
        'id,review\n1,"好,真好"\n2,\n\n3,"好,真好"\n4,\n',
        '[{"text":"好,真好"},{"text":null},{"text":"好,真好"},{"text":""}]',
    ],
)
def test_read_texts_retains_every_row(text, tmp_path):
    assert read_texts(write_export(tmp_path / "a.csv", text), SECRET)["own_text"].to_list() == [
        "好,真好",
        "",
        "好,真好",
        "",
    ]
