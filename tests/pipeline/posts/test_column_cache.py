from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipeline.features import registry
from pipeline.posts import column_cache, selection
from pipeline.posts.schema import POSTS_STEP
from pipeline.posts.selection import ALL_POSTS, Selection, load_posts_by_row, select_posts
from tests.support import build_sample_csv, create_analysed_event, open_page

LARGE_LIMIT_BYTES = 2**30
SELECTIONS = (
    ALL_POSTS,
    Selection(words="救援", place="360000"),
    Selection(place_name="九江"),
    Selection(words="无此词"),
)


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, disabled_file_cache):
    monkeypatch.setattr(column_cache, "_columns_by_root", {})


def list_cached_columns(result):
    return [values.name for values in column_cache._columns_by_root.get(result.root, {}).values()]


def run_queries(results):
    selection._match_words.cache_clear()
    tables = [load_posts_by_row(results, [7, 3, 7]), load_posts_by_row(results, [], ["text", "id"])]
    for posts in (select_posts(results, item) for item in SELECTIONS):
        counts = posts.group_by("stage").len()
        tables += [posts.collect(), posts.select(pl.len()).collect(), posts.select("id", "time").head(3).collect()]
        tables += [posts.join(counts, on="stage").select("row", "len").sort("row").collect(engine="streaming")]
    return tables


@pytest.mark.parametrize("max_bytes", [0, 60_000, LARGE_LIMIT_BYTES])
def test_concurrent_queries_return_the_same_tables_with_any_cache_size(event, max_bytes):
    results = event.load_results()
    expected_tables = run_queries(results)
    column_cache.load_columns(results[POSTS_STEP], max_bytes)
    cached_columns = list_cached_columns(results[POSTS_STEP])
    assert ("time" in cached_columns, "text" in cached_columns) == (max_bytes > 0, max_bytes == LARGE_LIMIT_BYTES)
    with ThreadPoolExecutor(5) as executor:
        for tables in executor.map(run_queries, [results] * 5):
            for table, expected_table in zip(tables, expected_tables, strict=True):
                assert_frame_equal(table, expected_table)


def test_queries_on_cached_columns_open_no_file(event, monkeypatch):
    results = event.load_results()
    column_cache.load_columns(results[POSTS_STEP], LARGE_LIMIT_BYTES)
    select_posts(results)
    monkeypatch.delattr(pl, "scan_parquet")
    assert select_posts(results, Selection(words="水位")).group_by("topic").len().collect().height


def test_a_correction_is_visible_before_the_cache_is_reloaded(event, workspace):
    results = event.load_results()
    column_cache.load_columns(results[POSTS_STEP], LARGE_LIMIT_BYTES)
    post = select_posts(results, Selection(polarities=("negative",))).head(1).collect().row(0, named=True)
    event.set_labels([(post["id"], "polarity", "positive")])
    results = registry.run_pipeline(workspace, event, [POSTS_STEP])
    assert select_posts(results).filter(row=post["row"]).select("polarity").collect().item() == "positive"
    assert load_posts_by_row(results, [post["row"]], ["polarity"]).item() == "positive"


def test_another_event_is_evicted_only_above_the_limit(event, workspace):
    first_result = event.load_results()[POSTS_STEP]
    second_event = create_analysed_event(workspace, build_sample_csv(row_stride=200), targets=[POSTS_STEP])
    second_result = second_event.load_results()[POSTS_STEP]
    for result in (first_result, second_result):
        column_cache.load_columns(result, LARGE_LIMIT_BYTES)
    assert list_cached_columns(first_result) == list_cached_columns(second_result) == list(column_cache.CACHED_COLUMNS)
    column_cache.load_columns(second_result, 200_000)
    assert list_cached_columns(first_result) == []
    assert "text" in list_cached_columns(second_result)


@pytest.mark.parametrize("name", ["overview", "map", "posts"])
def test_pages_render_from_cached_columns(event, name):
    event.rename("缓存的列")
    column_cache.load_columns(event.load_results()[POSTS_STEP], LARGE_LIMIT_BYTES)
    assert open_page(name, event).title
