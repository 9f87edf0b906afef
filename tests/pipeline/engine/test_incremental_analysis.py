"""An analysis in chunks, or with an append, agrees with a fresh analysis of the same rows."""

import io

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from pipeline.engine import step_context
from pipeline.features import registry
from pipeline.posts import segmentation
from pipeline.posts.importing import merging
from pipeline.posts.presenters.overview import compute_headline_statistics
from tests.support import build_sample_csv, create_analysed_event

#: These depend on a fit that an append reuses.
FITTED_COLUMNS = ("topic", "exclusion_reason", "counted", "relevant", "kind")
SOURCE_COLUMNS = ("source", "source_row")

pytestmark = pytest.mark.usefixtures("disabled_file_cache")


def read_posts(results):
    return results["posts"].read_table("posts")


def compute_headline_shares(results):
    statistics = compute_headline_statistics(results)
    counted_count = statistics.tone["posts"]
    return {
        "counted": counted_count / results["import"].metadata["posts"],
        "negative": statistics.tone["negative_share"],
        "tendency": statistics.tone["p_tend"],
        "located": statistics.located / counted_count,
        "help": statistics.help / counted_count,
    }


def test_chunked_steps_give_the_same_tables(workspace, event, monkeypatch):
    monkeypatch.setattr(step_context, "CHUNK_ROW_COUNT", 700)
    results = create_analysed_event(workspace, build_sample_csv(), targets=["labelled", "words"]).load_results()
    for step, table_name in (("labelled", "posts"), ("words", "words"), ("words", "vocabulary")):
        expected = event.load_results()[step].read_table(table_name)
        assert_frame_equal(results[step].read_table(table_name), expected, abs_tol=1e-5)


def test_append_gives_the_same_posts_and_headline_shares_as_a_fresh_run(workspace, event, monkeypatch):
    # These limits enable the reuse of segments and of the corpus, as in a large event.
    monkeypatch.setattr(merging, "PARTITION_ROW_COUNT", 500)
    monkeypatch.setattr(segmentation, "MIN_REUSE_POST_COUNT", 0)
    rows = pl.read_csv(build_sample_csv(), infer_schema=False).sort("发布时间")
    split_index = round(rows.height / 1.05)
    appended_event = create_analysed_event(workspace, rows[:split_index].write_csv().encode(), targets=["posts"])
    appended_event.add_source("more.csv", io.BytesIO(rows[split_index:].write_csv().encode()))
    results, expected = registry.run_pipeline(workspace, appended_event, ["posts"]), event.load_results()

    assert results["words"].metadata["previous_key"]
    posts, expected_posts = (read_posts(item).sort("id").drop("row", "copy_group") for item in (results, expected))
    assert_frame_equal(
        posts.drop(*FITTED_COLUMNS, *SOURCE_COLUMNS),
        expected_posts.drop(*FITTED_COLUMNS, *SOURCE_COLUMNS),
        abs_tol=1e-5,
    )
    assert (posts["counted"] != expected_posts["counted"]).mean() <= 0.005
    assert compute_headline_shares(results) == pytest.approx(compute_headline_shares(expected), abs=0.005)
