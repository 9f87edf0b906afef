"""Damaged files and nonsense cells give posts or a message, never another error. FUZZ_ROUNDS lengthens the search.

Rejecting every file would satisfy that, so damage that is confined to known rows must leave the other rows imported.
"""

import os
import random
from contextlib import suppress
from functools import cache

import polars as pl
import pytest

from pipeline.core.errors import UserError
from pipeline.core.schema import IMPORTED_POST_SCHEMA
from pipeline.posts.coverage import detect_coverage
from pipeline.storage.readers.counts import parse_counts
from pipeline.storage.readers.tables import read_table
from pipeline.storage.readers.times import parse_times
from pipeline.text.cleaning import extract_own_text
from tests.pipeline.posts.importing.support import (
    EXPECTED,
    EXPORTS_DIRECTORY,
    import_files,
    read_fixture_rows,
    write_export,
)

ROUND_COUNT = int(os.environ.get("FUZZ_ROUNDS", "12"))
FUZZ_TOKENS = [
    *"\"',;\t\n\r{}[]:<>&@#*^$\\/.-+ 0129年月日万点eE\0\ufeff\u200b٣²", "null", "true",
    "//@", "转发理由:", "昨天", "分钟前",
    "2021-07-20", "12:30", "99", "1e308", "4.66109E+15", "9" * 19, "+0800", "pm", "Jul", "\\ud83d", "&#0;", "&#xD800;",
    "#row", "text", "time", "[[", "的微博视频", "02-29", "1626730800",
]  # fmt: skip


def generate_fuzz_text(rng):
    return "".join(rng.choices(FUZZ_TOKENS, k=rng.randint(1, 5)))


def assert_valid_import(path, rng):
    with suppress(UserError):
        assert read_table(path).height
    with suppress(UserError):
        posts, _ = import_files(path, year=2021, crawled_at=rng.choice([None, "2021-07-22 12:35"]), comments=True)
        assert posts.schema == IMPORTED_POST_SCHEMA
        assert posts["id"].is_unique().all()
        assert not any(posts[name].has_nulls() for name in ("id", "time", "text", "own_text", "is_repost", "has_clock"))
        assert detect_coverage(posts["time"], posts["has_clock"]).until > posts["time"][0]


@pytest.mark.parametrize("seed", range(ROUND_COUNT))
def test_corrupt_bytes_give_posts_or_a_user_error(seed, tmp_path):
    rng = random.Random(seed)
    data = (EXPORTS_DIRECTORY / rng.choice(list(EXPECTED["fixtures"]))).read_bytes()
    for _ in range(rng.choice([1, 2, 6])):
        offset = rng.randrange(min(len(data), rng.choice([200, 10**6])) + 1)
        data = (
            data[:offset]
            + rng.choice([b"", generate_fuzz_text(rng).encode(), rng.randbytes(2)])
            + data[offset + rng.choice([0, 1, 2, 40, 900]) :]
        )
    (tmp_path / "a").write_bytes(data)
    assert_valid_import(tmp_path / "a", rng)


@pytest.mark.parametrize("seed", range(ROUND_COUNT))
def test_fuzzed_cells_give_posts_or_a_user_error(seed, tmp_path):
    rng = random.Random(seed)
    rows = read_fixture_rows(
        rng.choice(["weibo_search_21col.csv", "page_scrape_inferred.csv", "mediacrawler_comments.csv"])
    )
    fuzzed_share = rng.choice([0.03, 0.3, 0.8])
    columns = rng.sample(range(len(rows[0])), len(rows[0]) - rng.randint(0, 3))
    rows = [
        [generate_fuzz_text(rng) if rng.random() < fuzzed_share * (1 if n else 0.2) else row[i] for i in columns]
        for n, row in enumerate(rows)
    ]
    assert_valid_import(write_export(tmp_path / "a.csv", rows[: rng.choice([2, 3, 99])]), rng)


CSV_FIXTURES = (
    "weibo_search_21col.csv",
    "weibo_search_17col.csv",
    "superspider_topic.csv",
    "mediacrawler_comments.csv",
)
LINE_FIXTURES = ("nghuyong_tweets.jsonl", "mediacrawler_contents_2026.jsonl", "weibo_search_21col.csv")


@cache
def import_fixture_posts(fixture_name):
    return import_files(EXPORTS_DIRECTORY / fixture_name)[0]


def assert_intact_posts_imported(path, fixture_name, damaged_row_count):
    expected = import_fixture_posts(fixture_name)
    actual = import_files(path, year=2021, crawled_at="2021-07-22 12:35", date_order="ymd")[0]
    intact_posts = expected.join(actual, on=["id", "time", "text"], how="semi")
    assert intact_posts.height >= expected.height - damaged_row_count >= 8


@pytest.mark.parametrize("seed", range(ROUND_COUNT))
def test_fuzzed_cells_lose_only_their_rows(seed, tmp_path):
    rng = random.Random(seed)
    fixture_name = rng.choice(CSV_FIXTURES)
    header, *rows = read_fixture_rows(fixture_name)
    damaged_rows = rng.sample(rows, rng.randint(1, 3))
    for row in damaged_rows:
        for index in rng.sample(range(len(row)), rng.randint(1, len(row))):
            row[index] = generate_fuzz_text(rng)
    assert_intact_posts_imported(write_export(tmp_path / "a.csv", [header, *rows]), fixture_name, len(damaged_rows))


@pytest.mark.parametrize("seed", range(ROUND_COUNT))
def test_a_damaged_line_loses_only_its_row(seed, tmp_path):
    rng = random.Random(seed)
    fixture_name = rng.choice(LINE_FIXTURES)
    lines = (EXPORTS_DIRECTORY / fixture_name).read_text(encoding="utf-8").split("\n")
    index = rng.randrange(1, len(lines) - 1)
    offset = rng.randrange(1, len(lines[index]))
    lines[index] = lines[index][:offset] + generate_fuzz_text(rng) + lines[index][offset + rng.choice([0, 1, 40]) :]
    assert_intact_posts_imported(write_export(tmp_path / "a", "\n".join(lines)), fixture_name, 1)


def test_parsers_return_valid_values_for_fuzzed_cells():
    rng = random.Random(0)
    cells = pl.Series([generate_fuzz_text(rng) for _ in range(250 * ROUND_COUNT)])
    assert parse_times(cells, 2021, "dmy").dt.year().is_between(1989, 2100).all()
    assert (parse_counts(cells) >= 0).all()
    assert not extract_own_text(cells).has_nulls()
