"""Corrections and topic edits are published ahead of the slow steps."""

import io
from dataclasses import replace

import pytest

from pipeline.engine import runner
from pipeline.features import registry
from pipeline.features.topics.settings import TopicSettings
from pipeline.posts import steps as posts_steps
from pipeline.posts.presenters.naming import get_topic_names, load_fitted_topics
from pipeline.posts.settings import TopicEdits
from pipeline.reporting.contents import compose_report
from pipeline.reporting.settings import ReportPlan
from tests.support import build_sample_csv

SLOW_STEPS = ("keywords", "concerns", "chronology", "forecast", "spread")


def correct_post(event, row):
    """Give the post at `row` another polarity, and return that polarity."""
    post = event.load_results()["posts"].read_rows("posts", [row], ["id", "polarity"]).row(0, named=True)
    polarity = "positive" if post["polarity"] == "negative" else "negative"
    event.set_labels([(post["id"], "polarity", polarity)])
    return polarity


def read_polarity(event, row):
    return event.load_results()["posts"].read_rows("posts", [row], ["polarity"]).item()


def test_correction_is_visible_before_slow_steps_and_a_later_one_preempts_them(workspace, event, monkeypatch):
    expected_by_row, computed_steps = {0: correct_post(event, 0)}, []
    compute_step = runner._StepScheduler.compute_step

    def record_step(scheduler, step, key):
        if step.name in SLOW_STEPS and 1 not in expected_by_row:
            expected_by_row[1] = None
            assert read_polarity(event, 0) == expected_by_row[0]
            expected_by_row[1] = correct_post(event, 1)
            workspace.run_queue.enqueue_run(event.id)
        compute_step(scheduler, step, key)
        computed_steps.append(step.name)

    monkeypatch.setattr(runner._StepScheduler, "compute_step", record_step)
    workspace.run_queue.enqueue_run(event.id)
    registry.execute_run(workspace, workspace.run_queue.claim_next_run())
    assert set(computed_steps).isdisjoint(SLOW_STEPS)

    registry.execute_run(workspace, workspace.run_queue.claim_next_run())
    assert workspace.run_queue.get_current_run(event.id).state == "done"
    assert {row: read_polarity(event, row) for row in expected_by_row} == expected_by_row
    assert event.load_results().published.keys == registry.run_pipeline(workspace, event).published.keys


def test_correction_recomputes_only_its_segment(workspace, event, monkeypatch):
    monkeypatch.setattr(posts_steps, "_SEGMENT_ROW_COUNT", 100)
    computed_indices, scan_segment = [], posts_steps._scan_labelled_segment

    def record_segment(context, segment_index, corrections):
        computed_indices.append(segment_index)
        return scan_segment(context, segment_index, corrections)

    monkeypatch.setattr(posts_steps, "_scan_labelled_segment", record_segment)
    original_posts = event.load_results()["posts"].read_table("posts")
    expected_by_row = {}
    for row in (0, 99, 100):
        computed_indices.clear()
        expected_by_row[row] = correct_post(event, row)
        assert registry.publish_edits(workspace, event)
    assert computed_indices == [1]
    posts = event.load_results()["posts"].read_table("posts")
    assert dict(posts.filter("corrected").select("row", "polarity").rows()) == expected_by_row
    assert posts.filter(~posts["corrected"]).equals(original_posts.filter(~posts["corrected"]))


def test_correction_with_a_corrupt_import_is_applied_by_the_complete_run(workspace, event):
    expected_polarity = correct_post(event, 0)
    import_path = event.load_results()["import"].get_file_path("posts.parquet")
    import_path.unlink()
    import_path.write_bytes(b"corrupt")
    workspace.run_queue.enqueue_run(event.id)
    registry.execute_run(workspace, workspace.run_queue.claim_next_run())
    assert workspace.run_queue.get_current_run(event.id).state == "done"
    assert read_polarity(event, 0) == expected_polarity


def test_merged_topics_are_published_beside_previous_results(workspace, event):
    previous = event.load_results()
    topics = sorted(get_topic_names(previous))
    event.save_settings(load_fitted_topics(previous)[0].merge_topics(TopicEdits(), topics[:2]))
    assert registry.publish_edits(workspace, event)
    results = event.load_results()
    assert topics[1] not in get_topic_names(results)
    assert topics[1] not in results["posts"].read_table("posts", ["topic"])["topic"]
    assert all(results.published.keys[step] == previous.published.keys[step] for step in SLOW_STEPS)
    assert compose_report(results, ReportPlan("full"), workspace).sections


@pytest.mark.parametrize("change", ["sources", "settings", "version", "nothing"])
def test_previous_results_are_never_mixed_with_other_changes(workspace, event, change):
    if change != "nothing":
        correct_post(event, 0)
    if change == "sources":
        event.add_source("more.csv", io.BytesIO(build_sample_csv(row_stride=997)))
    elif change == "settings":
        event.save_settings(TopicSettings(count=3))
    elif change == "version":
        event.publish_results(replace(event.load_results().published, edition="earlier"))
    previous = event.load_results().published
    assert not registry.publish_edits(workspace, event)
    assert event.load_results().published == previous
