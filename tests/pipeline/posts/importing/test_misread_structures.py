"""Merged cells, Extended JSON, reposts with their own keys and weiboSpider's text output import every post."""

import json

import openpyxl
import pytest

from tests.pipeline.posts.importing.case_files import CASES_DIRECTORY, TEXTS, TIMES, format_times
from tests.pipeline.posts.importing.support import format_csv, import_files, write_export

MERGED_TIMES = ["2023-07-30 12:00"] * 3 + ["2023-07-31 12:00"] * 3


def test_merged_date_cells_fill_every_row():
    assert format_times(import_files(CASES_DIRECTORY / "merged-date-cells.xlsx")[0]) == MERGED_TIMES


def test_merged_header_and_author_cells_are_expanded(tmp_path):
    workbook = openpyxl.Workbook()
    for row in (["作者", "正文", "发布时间", "互动"], ["", "", "", "点赞数", "评论数"]):
        workbook.active.append(row)
    for index, (text, time) in enumerate(zip(TEXTS, TIMES, strict=True)):
        workbook.active.append(["虚构甲", text, time, index, 1])
    for cell_range in ("A1:A2", "B1:B2", "C1:C2", "D1:E1", "A3:A20"):
        workbook.active.merge_cells(cell_range)
    workbook.save(tmp_path / "a.xlsx")
    posts, skipped = import_files(tmp_path / "a.xlsx")
    assert posts["likes"].to_list() == list(range(6))
    assert (posts["author"].null_count(), posts["author"].n_unique(), skipped.height) == (0, 1, 0)


@pytest.mark.parametrize(
    ("header", "first_row", "other_row"),
    [
        (
            "<table><tr><td colspan=9999>舆情<tr><th>日期<th>正文",
            "<tr><td rowspan=3>{date}<td>{text}",
            "<tr><td>{text}",
        ),
        ("<table><tr><th>正文<th>日期", "<tr><td>{text}<td rowspan='3'>{date}", "<tr><td>{text}"),
        (
            '<?xml version="1.0"?><Row><Cell>日期</Cell><Cell>正文</Cell></Row>',
            '<Row><Cell ss:MergeDown="2">{date}</Cell><Cell>{text}</Cell></Row>',
            '<Row><Cell ss:Index="2">{text}</Cell></Row>',
        ),
    ],
)
def test_markup_row_spans_are_expanded(header, first_row, other_row, tmp_path):
    rows = [
        (other_row if index % 3 else first_row).format(date=MERGED_TIMES[index][:10], text=text)
        for index, text in enumerate(TEXTS)
    ]
    posts, _ = import_files(write_export(tmp_path / "a.xls", header + "".join(rows)))
    assert dict(zip(posts["text"], format_times(posts), strict=True)) == dict(zip(TEXTS, MERGED_TIMES, strict=True))


def test_mongoexport_ids_are_parsed():
    posts, _ = import_files(CASES_DIRECTORY / "mongoexport-numberlong.json")
    assert posts["id"].to_list() == [str(4929115178142651 + index * 16861103081) for index in range(6)]
    assert posts["parent"].to_list() == [None, "4929115178142651"] * 3


@pytest.mark.parametrize("date", ["2023-07-30T00:15:00.000Z", {"$numberLong": "1690676100000"}, 1690676100000])
def test_canonical_extended_json_is_parsed(date, tmp_path):
    record = {"_id": {"$oid": "64c5a0"}, "text": TEXTS[0], "created_at": {"$date": date}, "likes": {"$numberInt": "7"}}
    posts, _ = import_files(write_export(tmp_path / "a.json", json.dumps(record)))
    assert (format_times(posts), posts["likes"].to_list()) == ([TIMES[0]], [7])
    assert posts["id"].item() != "64c5a0"


@pytest.mark.parametrize("is_wrapped", [False, True])
@pytest.mark.parametrize("key", ["repost_text", "转发理由", "retweet_content", "content", "comment", "reason", "note"])
def test_repost_text_is_read_from_alternative_keys(key, is_wrapped, tmp_path):
    records = [
        {"user_name": f"虚构{index}", "created_at": time, key if index % 2 else "text": text}
        for index, (text, time) in enumerate(zip(TEXTS, TIMES, strict=True))
    ]
    posts, _ = import_files(write_export(tmp_path / "a.json", json.dumps({"data": records} if is_wrapped else records)))
    assert posts["text"].to_list() == TEXTS


@pytest.mark.parametrize(
    "original", [{"retweeted_status": {"text": TEXTS[0], "created_at": TIMES[0]}}, {"origin_content": TEXTS[0]}]
)
def test_repost_is_not_replaced_by_its_original(original, tmp_path):
    records = [
        {"text": TEXTS[0], "created_at": TIMES[0]},
        {"repost_text": TEXTS[1], "created_at": TIMES[1], **original},
    ]
    posts, _ = import_files(write_export(tmp_path / "a.json", json.dumps(records)))
    assert posts.select("text", "quoted", "is_repost").rows() == [(TEXTS[0], None, False), (TEXTS[1], TEXTS[0], True)]


def test_unrelated_column_does_not_fill_a_blank_text(tmp_path):
    rows = [
        [text if index else "", time, "已转交街道处理。"]
        for index, (text, time) in enumerate(zip(TEXTS, TIMES, strict=True))
    ]
    posts, _ = import_files(write_export(tmp_path / "a.csv", format_csv([["正文", "发布时间", "处理意见"], *rows])))
    assert posts["text"].to_list() == TEXTS[1:]


def test_spider_text_export_is_parsed():
    posts, _ = import_files(CASES_DIRECTORY / "weibospider-txt.txt")
    assert (posts["text"].to_list(), format_times(posts)) == (TEXTS, TIMES)
    assert posts.select("likes", "reposts", "comments", "checkin").unique().rows() == [(1, 0, 0, None)]
    assert posts["source_row"][0] == 9


def test_spider_text_with_appended_runs_and_a_truncated_end(tmp_path):
    profile = "用户信息：\n用户昵称：{}\n用户id：99\n微博数：2\n\n微博内容：\n"
    fields = "\n微博位置：郑州\n发布时间：{}\n点赞数：3\n转发数：2\n评论数：1\n发布工具：无\n\n"
    repost = f"转发理由:{TEXTS[1]}\n原始用户: 虚构甲\n转发内容: {TEXTS[0]}"
    runs = [("虚构甲", TEXTS[0], TIMES[0]), ("虚构乙", repost, TIMES[1])]
    content = "".join(profile.format(author) + text + fields.format(time) for author, text, time in runs) + TEXTS[2]
    posts, skipped = import_files(write_export(tmp_path / "a.txt", content))
    assert posts.select("text", "quoted", "reposts").rows() == [(TEXTS[0], None, 2), (TEXTS[1], TEXTS[0], 2)]
    assert posts["parent_author"][1] == posts["author"][0] != posts["author"][1]
    assert skipped["reason"].to_list() == ["no_time"]
