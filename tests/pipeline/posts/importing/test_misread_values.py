"""Cells that an import could silently misread give the correct value, or an error that names the cause."""

from datetime import datetime, timedelta

import polars as pl
import pytest

from pipeline.core.errors import UserError
from pipeline.storage.readers.mojibake import detect_misdecoded
from tests.pipeline.posts.importing.case_files import CASES_DIRECTORY, TEXTS, TIMES, format_times
from tests.pipeline.posts.importing.support import format_csv, import_files, read_export, write_export

HEADER = ["微博正文", "发布时间"]
ROWS = [list(row) for row in zip(TEXTS, TIMES, strict=True)]


def get_import_error(path):
    with pytest.raises(UserError) as exception_info:
        import_files(path)
    return exception_info.value.message.key.removeprefix("ingest.error."), exception_info.value.message.fields.get(
        "row"
    )


def import_text(text, tmp_path):
    return import_files(write_export(tmp_path / "a.csv", [HEADER, [text, "2023-07-29 08:00"], *ROWS]))[0].row(
        0, named=True
    )


def make_post_id(time):
    seconds = int((datetime.fromisoformat(time) - datetime(1970, 1, 1, 8)).total_seconds())
    return ((seconds - 515_483_463) << 22) + 1


@pytest.mark.parametrize("name", ["mojibake-resaved.csv", "mixed-encodings.csv"])
def test_misdecoded_case_is_rejected(name):
    assert get_import_error(CASES_DIRECTORY / name)[0] == "misdecoded"


@pytest.mark.parametrize("header", [HEADER, ["text", "time"]])
@pytest.mark.parametrize("encodings", [("utf-8", "gbk"), ("utf-8", "cp1252"), ("gbk", "latin-1"), ("gbk", "utf-8")])
def test_resaved_mojibake_is_rejected(header, encodings, tmp_path):
    rows = [[cell.encode(encodings[0]).decode(encodings[1], "replace") for cell in row] for row in [header, *ROWS]]
    assert get_import_error(write_export(tmp_path / "a.csv", rows, "utf-8-sig"))[0] == "misdecoded"


@pytest.mark.parametrize("encodings", [("gbk", "utf-8"), ("utf-8", "gbk")])
def test_second_encoding_after_the_detection_sample_is_rejected_with_its_row(encodings, tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(
        format_csv([HEADER, *ROWS * 1000]).encode(encodings[0]) + format_csv(ROWS * 50).encode(encodings[1])
    )
    assert get_import_error(path) == ("misdecoded", 6002)


def test_file_saved_without_chinese_characters_is_rejected(tmp_path):
    path = tmp_path / "a.csv"
    path.write_bytes(format_csv([["text", "time"], *ROWS]).encode("cp1252", "replace"))
    assert get_import_error(path) == ("question_marks", 2)


def test_one_misdecoded_row_is_skipped(tmp_path):
    mojibake = TEXTS[0].encode().decode("gbk", "replace")
    posts, skipped = import_files(write_export(tmp_path / "a.csv", [HEADER, *ROWS, [mojibake, TIMES[0]]]))
    assert (posts["text"].to_list(), skipped["reason"].to_list()) == (TEXTS, ["garbled"])


def test_unusual_scripts_are_not_mojibake():
    texts = [
        "鑫淼鍾麟 鐵路鐘樓",
        "Déjà vu à São Tomé, où ça?",
        "ÁÉÍ好看",
        "网页全是锟斤拷，根本打不开",
        "ฝนตกหนัก\ufffd",
        "×××××",
    ]
    assert not detect_misdecoded(pl.Series(texts)).any()


def test_spreadsheet_errors_are_blank(tmp_path):
    posts, skipped = import_files(CASES_DIRECTORY / "excel-name-error.csv")
    assert posts["text"].to_list() == [TEXTS[index] for index in (0, 2, 4, 5)]
    assert skipped["reason"].to_list() == ["no_text"] * 2
    rows = [[*HEADER, "用户昵称"], ["#VALUE!", TIMES[0], "甲"], ["Err:510", TIMES[0], "乙"], [*ROWS[1], "#NAME?"]]
    assert import_files(write_export(tmp_path / "a.csv", rows))[0].select("text", "author").rows() == [(TEXTS[1], None)]


def test_unavailable_notices_are_skipped():
    posts, skipped = import_files(CASES_DIRECTORY / "unavailable-notices.csv")
    assert (posts["text"].to_list(), skipped["reason"].to_list()) == (TEXTS[:4], ["deleted"] * 2)


def test_notices_are_skipped_and_complaints_are_kept(tmp_path):
    notices = [
        "根据博主设置，此内容无法访问。", "该内容暂时无法显示", "此微博已被作者删除。查看帮助：http://t.cn/abc",
        "暂无查看权限",
        "抱歉，你暂时没有这条微博的查看权限哦。", "该微博不存在", "博主设置仅展示半年内微博", "该评论已被删除",
        "抱歉，此微博不适宜对外公开。如需帮助，请联系客服。", "Sorry, this Weibo post has been deleted.",
    ]  # fmt: skip
    complaints = ["我的微博被删除了", "该微博已删除，是心虚了吗", "评论被删除", "暂时无法访问", "为什么内容暂不可见？"]
    posts, skipped = import_files(
        write_export(tmp_path / "a.csv", [HEADER, *([text, TIMES[0]] for text in notices + complaints)])
    )
    assert sorted(posts["text"]) == sorted(complaints)
    assert skipped["reason"].to_list() == ["deleted"] * len(notices)


def test_crawl_time_case_takes_times_from_ids():
    path = CASES_DIRECTORY / "crawl-time-as-post-time.csv"
    assert format_times(import_files(path)[0]) == TIMES
    assert read_export(path).repairs == {"crawl_times": 6}


@pytest.mark.parametrize(
    "crawl_times",
    [
        ["2025-01-05"] * 6,
        [f"2023-07-30 14:0{5 - index}:07" for index in range(6)],
        [f"2023-08-0{index + 1} 09:37" for index in range(6)],
    ],
)
def test_crawl_times_are_replaced(crawl_times, tmp_path):
    rows = [[text, crawled, make_post_id(time)] for text, crawled, time in zip(TEXTS, crawl_times, TIMES, strict=True)]
    assert format_times(import_files(write_export(tmp_path / "a.csv", [[*HEADER, "id"], *rows]))[0]) == TIMES


@pytest.mark.parametrize(
    "post_ids",
    [
        [4_000_000_000_000_001 + index for index in range(6)],
        [make_post_id("2023-07-29 08:00")] * 3 + [make_post_id("2023-07-29 20:00")] * 3,
        [make_post_id(f"20{year}-01-01 08:00") for year in range(20, 26)],
    ],
    ids=["serial numbers", "ids of commented posts", "unrelated numbers"],
)
def test_ids_that_hold_no_post_time_change_no_time(post_ids, tmp_path):
    rows = [[*row, post_id] for row, post_id in zip(ROWS, post_ids, strict=True)]
    path = write_export(tmp_path / "a.csv", [[*HEADER, "id"], *rows])
    assert format_times(read_export(path).collect_rows()) == TIMES


@pytest.mark.parametrize("first_day", [datetime(2020, 3, 8), datetime(2020, 10, 1)])
def test_ambiguous_date_follows_the_other_rows(first_day, tmp_path):
    rows = [[f"积水第{index}处", f"{first_day + timedelta(hours=index):%Y-%m-%d %H:%M}"] for index in range(30)]
    posts, _ = import_files(write_export(tmp_path / "a.csv", [HEADER, *rows, [TEXTS[0], "3/10/2020"]]))
    assert posts["time"][-1].date() == (first_day + timedelta(days=2)).date()


@pytest.mark.parametrize(
    ("header", "prefix"), [("region", "发布于 "), ("region", ""), ("from", "来自"), ("列7", "IP属地：")]
)
def test_ip_region_is_identified_by_its_values(header, prefix, tmp_path):
    regions = ["河南", "北京", "广东", "泰国", "上海", "四川"]
    rows = [[*row, prefix + region] for row, region in zip(ROWS, regions, strict=True)]
    assert (
        import_files(write_export(tmp_path / "a.csv", [[*HEADER, header], *rows]))[0]["ip_region"].to_list() == regions
    )


@pytest.mark.parametrize(
    ("raw_text", "expected"),
    [
        ("平安\ufffd\ufffd", "平安"),
        ("#暴雨# 注意安全 " + "\ufffd" * 60, "#暴雨# 注意安全"),
        ("A<B and C>D", "A<B and C>D"),
        ("if x<i or y>p", "if x<i or y>p"),
        ('<a  href="/n/x">水深</a><b>一米</b><span class=x>了</span>', "水深一米了"),
        ("停电了_x000D_\n还停水_x000d__x000A_", "停电了 还停水"),
        ("#暴雨##xe627;气象 35#xb0;", "#暴雨# 气象 35°"),
        ("&amp;#xe627;水深&amp;lt;1米 A&amp;B", "水深<1米 A&B"),
        (r"风速55米\/秒。\r\n请注意 D:\new", r"风速55米/秒。 请注意 D:\new"),
        ("下雨??了，伞坏了????", "下雨了，伞坏了"),
        ("还不来电吗?? 怎么回事??", "还不来电吗?? 怎么回事??"),
        ("还涨价????离谱???", "还涨价????离谱???"),
        ("太贵了[doge_金箍]", "太贵了"),
        ("风很大#香港[地点]#", "风很大#香港#"),
    ],
)
def test_text_is_cleaned(raw_text, expected, tmp_path):
    assert import_text(raw_text, tmp_path)["text"] == expected


@pytest.mark.parametrize(
    "suffix", [" t...展开全文c", "...展开全文c L某台的微博视频", "..全文：O某报", "...全文： 某报"]
)
def test_truncation_marker_is_removed_and_flagged(suffix, tmp_path):
    post = import_text("河水还在涨" + suffix, tmp_path)
    assert (post["text"], post["truncated"]) == ("河水还在涨", True)


@pytest.mark.parametrize("suffix", [" 2佛山 · 大沥镇", " 2佛山·大沥镇 2佛山·大沥镇", " 2佛山 · 大沥镇¡查看图片"])
def test_checkin_label_moves_to_its_column(suffix, tmp_path):
    post = import_text("风很大" + suffix, tmp_path)
    assert (post["text"], post["checkin"]) == ("风很大", "佛山·大沥镇")


def test_misdecoded_header_with_ascii_names_is_rejected_in_its_own_row(tmp_path):
    content = format_csv([["id", *HEADER], *([index, *row] for index, row in enumerate(ROWS))])
    assert get_import_error(write_export(tmp_path / "a.csv", content.encode().decode("gbk", "replace"))) == (
        "misdecoded",
        1,
    )
