import pytest

from pipeline.features import registry
from pipeline.features.archive import demos
from pipeline.posts.schema import POSTS_STEP


@pytest.mark.parametrize("demo", demos.DEMOS)
def test_a_demo_opens_with_current_results_and_no_run(workspace, demo):
    event = demos.open_demo(workspace, demo)
    assert not workspace.run_queue.has_pending_runs(), "outdated bundle: run `python -m scripts.demo_results`"
    results = event.load_results()
    assert results.verify_checksums()
    assert set(results.published.keys) >= set(registry.STEP_GRAPH.default_targets)
    assert registry.run_pipeline(workspace, event).published.keys == results.published.keys


def test_a_correction_of_bundled_results_survives_reopening(workspace, event, tmp_path, monkeypatch):
    demos.write_results_bundle(event, tmp_path / "bundle")
    monkeypatch.setattr(demos, "get_bundle_path", lambda demo: tmp_path / "bundle")
    demo_event = demos.open_demo(workspace, "flood")
    assert demo_event.load_results().published == event.load_results().published
    demo_event.set_sources(event.list_sources())
    post_id = demo_event.load_results()[POSTS_STEP].read_rows("posts", [5], ["id"]).item()
    demo_event.set_labels([(post_id, "emotion", "surprise")])
    assert registry.publish_edits(workspace, demo_event)
    results = demos.open_demo(workspace, "flood").load_results()
    assert results[POSTS_STEP].read_rows("posts", [5], ["emotion", "corrected"]).row(0) == ("surprise", True)


def test_a_bundle_of_another_pipeline_version_is_ignored(workspace, event, tmp_path, monkeypatch):
    demos.write_results_bundle(event, tmp_path / "bundle")
    monkeypatch.setattr(demos, "get_bundle_path", lambda demo: tmp_path / "bundle")
    monkeypatch.setattr(registry.STEP_GRAPH, "compute_version", lambda: "newer")
    demo_event = demos.open_demo(workspace, "brand")
    assert not demo_event.load_results().published.keys
    assert workspace.run_queue.has_queued_run(demo_event.id)
