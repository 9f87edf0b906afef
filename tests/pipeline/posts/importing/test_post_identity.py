"""One post stays one post across re-exports, truncation, nicknames and workspaces. All posts are invented."""

import io
import random
from datetime import datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipeline.core.errors import UserError
from pipeline.features import registry
from pipeline.features.archive.event_archive import export_event, import_event
from pipeline.posts.importing.settings import ImportSettings
from pipeline.storage.workspace import Workspace
from tests.pipeline.posts.importing.support import (
    format_csv,
    import_files,
    merge_files,
    prepare_file,
    write_export,
)
from tests.support import open_page

HEADER = ["user_id", "用户昵称", "发布时间", "微博正文", "点赞数"]
LONG_TEXT = "今天沿着江边走了一圈，水位比昨天又高了不少，步道已经看不见了，堤上的人还在搬沙袋，大家路过的时候尽量绕开"
TRUNCATED_TEXT = LONG_TEXT[:30] + "...全文"


def make_mid(time, serial):
    return str(
        (int((time - datetime(1970, 1, 1, 8)).total_seconds()) - 515_483_463) * 2**22 // 10 * 10 + serial % 9 + 1
    )


def generate_posts(generator, post_count=40):
    """Posts crowded into five minutes, where many accounts share a text."""
    posts = {}
    for serial in range(post_count):
        account = generator.randrange(12)
        time = datetime(2021, 7, 20, 10) + timedelta(seconds=serial * 7)
        text = generator.choice(["加油", "转发微博", f"#暴雨#{LONG_TEXT}", f"@虚构友人 第{serial}次巡堤，{LONG_TEXT}"])
        # Without an id or seconds, nothing could tell one account's equal texts of one minute apart.
        posts[account, time.minute, text] = (make_mid(time, serial), account, time, text, serial)
    return list(posts.values())


def render_export(generator, posts, crawl_index):
    """`posts` as one tool would export them: with or without ids, seconds and full texts, under current nicknames."""
    has_ids, has_seconds, truncates, renames = (generator.random() < 0.5 for _ in range(4))
    rows = [["id", *HEADER]]
    for mid, account, time, text, likes in generator.sample(posts, len(posts)):
        nickname = f"虚构{account}号" + (f"改{crawl_index}" if renames and account % 2 else "")
        text = text[:36] + "...全文" if truncates and len(text) > 36 else text
        written_time = time.strftime("%F %T" if has_seconds else "%F %R")
        rows.append([mid, 1000 + account, nickname, written_time, text, likes + crawl_index])
    return rows if has_ids else [row[1:] for row in rows]


@pytest.mark.parametrize("seed", range(12))
def test_any_order_and_overlap_of_appends_gives_the_same_posts(seed, tmp_path):
    generator = random.Random(seed)
    posts = generate_posts(generator)
    subsets = [generator.sample(posts, generator.randint(10, len(posts))) for _ in range(4)]
    paths = [
        write_export(tmp_path / f"{n}.csv", render_export(generator, subset, n)) for n, subset in enumerate(subsets)
    ]
    expected_likes = {post: post[4] + n for n, subset in enumerate(subsets) for post in subset}
    files = [prepare_file(path) for path in paths]
    expected = merge_files(files)[0].drop("row", "source", "source_row").sort("id")
    assert sorted(expected["likes"]) == sorted(expected_likes.values())
    assert expected["id"].is_unique().all()
    for reordered in (files[::-1], generator.sample([*files, generator.choice(files)], 5)):
        assert_frame_equal(merge_files(reordered)[0].select(expected.columns).sort("id"), expected)


def append_rows(workspace, event, rows, name="export.csv"):
    event.add_source(name, io.BytesIO(format_csv(rows).encode()))
    return registry.run_pipeline(workspace, event, ["import"])["import"]


def move_event(event, workspace):
    content = io.BytesIO()
    export_event(event, content)
    content.seek(0)
    return import_event(workspace, content, "event.guanchao")[0]


@pytest.mark.parametrize("seed", range(4))
def test_a_re_export_adds_no_post_in_another_workspace(seed, workspace, tmp_path):
    generator = random.Random(seed)
    posts = generate_posts(generator)
    event, other_workspace = workspace.create_event("x"), Workspace(tmp_path / "other")
    rows = render_export(generator, posts, 0)
    append_rows(workspace, event, rows)
    moved_event = move_event(event, other_workspace)
    result = append_rows(other_workspace, moved_event, rows)
    assert result.metadata["posts"] == len(posts)
    result = append_rows(other_workspace, moved_event, render_export(generator, posts, 0), "again.csv")
    assert result.metadata["posts"] == len(posts)
    assert result.read_table("posts")["author"].n_unique() == len({post[1] for post in posts})


def test_an_account_keeps_its_pseudonym_in_another_workspace(workspace, tmp_path):
    first, second = [1, "虚构甲", "2021-07-20 10:00", "加油", 0], [1, "虚构甲", "2021-07-21 10:00", "雨停了", 0]
    other_account_row = [2, "虚构乙", "2021-07-20 10:00", "加油", 0]
    event, other_workspace = workspace.create_event("x"), Workspace(tmp_path / "other")
    append_rows(workspace, event, [HEADER, first])
    posts = append_rows(
        other_workspace, move_event(event, other_workspace), [HEADER, first, other_account_row, second]
    ).read_table("posts")
    assert (posts.height, posts["author"].n_unique()) == (3, 2)


@pytest.mark.parametrize(
    ("other_row", "expected_count"),
    [
        ([1, "虚构甲", "2021-07-20 10:00:15", TRUNCATED_TEXT, 0], 1),
        ([1, "改名了", "2021-07-20 10:00:15", LONG_TEXT, 0], 1),
        ([2, "虚构乙", "2021-07-20 10:00:15", LONG_TEXT, 0], 2),
        ([2, "虚构乙", "2021-07-20 10:00:15", TRUNCATED_TEXT, 0], 2),
        ([1, "虚构甲", "2021-07-20 10:00:45", LONG_TEXT, 0], 2),
        ([1, "虚构甲", "2021-07-20 10:00:15", LONG_TEXT[:30], 0], 2),
    ],
)
@pytest.mark.parametrize("in_one_file", [False, True])
def test_rows_without_ids_are_compared_by_account_time_and_text(other_row, expected_count, in_one_file, tmp_path):
    row = [1, "虚构甲", "2021-07-20 10:00:15", LONG_TEXT, 0]
    tables = [[other_row, row]] if in_one_file else [[other_row], [row]]
    posts, _ = import_files(*(write_export(tmp_path / f"{n}.csv", [HEADER, *rows]) for n, rows in enumerate(tables)))
    assert posts.height == expected_count
    assert LONG_TEXT in posts["text"]


def test_a_date_only_export_matches_one_with_times(tmp_path):
    paths = [
        write_export(tmp_path / f"{len(time)}.csv", [HEADER, [1, "虚构甲", time, LONG_TEXT, 0]])
        for time in ("2021-07-20", "2021-07-20 08:30")
    ]
    assert import_files(*paths)[0]["time"].dt.strftime("%R").to_list() == ["08:30"]


def test_a_later_crawl_of_earlier_posts_updates_their_counts(tmp_path):
    early, late = [1, "虚构甲", "2021-07-20 10:00", "水涨了"], [2, "虚构乙", "2021-07-22 10:00", "水退了"]
    first = write_export(tmp_path / "first.csv", [HEADER, [*early, 5], [*late, 1]])
    second = write_export(tmp_path / "second.csv", [HEADER, [*early, 900]])
    assert (
        import_files(first, second)[0]["likes"].to_list()
        == import_files(second, first)[0]["likes"].to_list()
        == [900, 1]
    )


def test_crawl_times_decide_when_a_count_fell(tmp_path):
    row = [1, "虚构甲", "2021-07-20 10:00", "水涨了"]
    rows = [[*HEADER, "crawl_time"], [*row, 7, "2021-07-22 09:00"], [*row, 9, "2021-07-21 09:00"]]
    assert import_files(write_export(tmp_path / "a.csv", rows))[0]["likes"].to_list() == [7]


def test_comment_rows_do_not_overwrite_the_counts_of_their_post(tmp_path):
    post = [make_mid(datetime(2021, 7, 20, 10), 0), 1, "虚构甲", "2021-07-20 10:00", "水涨了"]
    rows_with_comments = [["id", *HEADER, "评论内容"], [*post, 50, ""], [*post, 0, "注意安全"], [*post, 800, "已转告"]]
    assert import_files(write_export(tmp_path / "beside.csv", rows_with_comments))[0]["likes"].to_list() == [50]
    comments = [["id", "用户昵称", "发布时间", "评论内容", "点赞数"], [post[0], "虚构甲", post[3], "补充：已转移", 800]]
    paths = (
        write_export(tmp_path / "comments.csv", comments),
        write_export(tmp_path / "posts.csv", [["id", *HEADER], [*post, 50]]),
    )
    assert import_files(*paths)[0].filter(id=post[0]).select("text", "likes").rows() == [("水涨了", 50)]


def get_labelled_texts(event, origin="correction"):
    posts = event.load_results()["import"].read_table("posts", ["id", "text"])
    return dict(event.read_labels(origin).join(posts, on="id", how="left").select("text", "value").rows())


def get_post_id(event, text):
    return event.load_results()["import"].read_table("posts").filter(pl.col("text").str.starts_with(text))["id"].item()


def test_labels_and_the_audit_survive_a_change_of_year(workspace, tmp_path):
    rows = [HEADER, *([n, f"虚构{n}", f"07月20日 10:{n:02}", f"第{n}处积水很深，让人担心", 0] for n in range(60))]
    event = workspace.create_event("x")
    event.save_settings(ImportSettings(year=2020))
    append_rows(workspace, event, rows)
    queue = registry.run_pipeline(workspace, event, ["audit"])["audit"].read_table("queue")
    event.set_labels([(post_id, "polarity", "negative") for post_id in queue["id"][:35]], "audit")
    audit_labels = get_labelled_texts(event, "audit")
    expected = {}
    for index, year in enumerate((2021, 2020, 2019)):
        expected[text := f"第{index}处积水很深，让人担心"] = "positive"
        event.set_labels([(get_post_id(event, text), "polarity", "positive")])
        event.save_settings(ImportSettings(year=year))
        results = registry.run_pipeline(workspace, event, ["audit"])
        assert set(results["labelled"].read_table("posts").filter("corrected")["text"]) == set(expected)
        assert results["audit"].metadata["audit"]["labels"] == 35
    other_workspace = Workspace(tmp_path / "other")
    moved_event = move_event(event, other_workspace)
    assert registry.run_pipeline(other_workspace, moved_event, ["audit"])["audit"].metadata["audit"]["labels"] == 35
    assert (get_labelled_texts(moved_event), get_labelled_texts(moved_event, "audit")) == (expected, audit_labels)


def test_a_label_follows_its_post_to_the_full_text_and_can_be_undone(workspace):
    row = [1, "虚构甲", "2021-07-20 10:00"]
    event = workspace.create_event("x")
    append_rows(workspace, event, [HEADER, [*row, TRUNCATED_TEXT, 0]])
    event.set_labels([(get_post_id(event, "今天"), "polarity", "positive")])
    mid = make_mid(datetime(2021, 7, 20, 10), 0)
    append_rows(workspace, event, [["id", *HEADER], [mid, *row, LONG_TEXT, 0]], "full.csv")
    event.remove_source(event.list_sources()[0])
    registry.run_pipeline(workspace, event, ["import"])
    assert event.read_labels().rows() == [(mid, "polarity", "positive")]
    event.set_labels([(mid, "polarity", None)])
    assert event.read_labels().is_empty()


def test_labels_do_not_move_between_posts_with_the_same_row_number_as_id(workspace):
    event = workspace.create_event("x")
    append_rows(workspace, event, [["id", *HEADER], [1, 1, "虚构甲", "2021-07-21 10:00", "水退了", 0]])
    event.set_labels([(get_post_id(event, "水退了"), "polarity", "positive")])
    append_rows(workspace, event, [["id", *HEADER], [1, 2, "虚构乙", "2021-07-20 10:00", "水涨了", 0]], "earlier.csv")
    assert get_labelled_texts(event) == {"水退了": "positive"}
    event.set_labels([(get_post_id(event, "水涨了"), "polarity", "negative")])
    assert get_labelled_texts(event) == {"水退了": "positive", "水涨了": "negative"}


def test_an_imported_event_keeps_its_ledger(workspace, tmp_path):
    row = [1, "虚构甲", "2021-07-20 10:00", "水涨了", 0]
    event, other_workspace = workspace.create_event("x"), Workspace(tmp_path / "other")
    append_rows(workspace, event, [HEADER, row, row, [2, "虚构乙", "2021-07-20 10:05", "", 0]], "第一天.csv")
    expected = append_rows(
        workspace, event, [HEADER, row, [3, "虚构丙", "2021-07-21 09:00", "水退了", 0]], "第二天.csv"
    )
    actual = registry.run_pipeline(other_workspace, move_event(event, other_workspace), ["import"])["import"]
    for name in ("rows_read", "posts", "skipped", "tables", "repairs"):
        assert actual.metadata[name] == expected.metadata[name]
    for name in ("posts", "skipped"):
        assert_frame_equal(actual.read_table(name), expected.read_table(name))


def test_an_export_after_a_failed_append_is_refused_with_the_file_name(workspace):
    event = workspace.create_event("x")
    append_rows(workspace, event, [HEADER, [1, "虚构甲", "2021-07-20 10:00", "水涨了", 0]])
    with pytest.raises(UserError):
        append_rows(workspace, event, [HEADER, [1, "虚构甲", "07月21日 10:00", "水退了", 0]], "缺年份.csv")
    with pytest.raises(UserError, match="缺年份"):
        export_event(event, io.BytesIO())
    assert any("缺年份" in caption.value for caption in open_page("storage").caption)
    event.remove_source(event.list_sources()[1])
    export_event(event, io.BytesIO())
