"""The real worker process, killed at seeded points."""

import io
import random
import time

import pytest
from polars.testing import assert_frame_equal

from pipeline.engine import worker
from pipeline.engine.worker import ensure_running
from tests.support import build_sample_csv


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("seed", range(2))
def test_a_killed_worker_resumes_and_gives_the_same_results(seed, event, workspace, monkeypatch):
    # The worker uses all cores and `event` used one, so the results must not depend on the thread count either.
    monkeypatch.delenv("POLARS_MAX_THREADS")
    interrupted_event = workspace.create_event("被中断的事件")
    interrupted_event.add_source("export.csv", io.BytesIO(build_sample_csv()))
    interrupted_event.set_labels([("no such post", "kind", "help")])
    workspace.run_queue.enqueue_run(interrupted_event.id)
    try:
        for fraction in sorted(random.Random(seed).uniform(0.02, 0.8) for _ in range(2)):
            ensure_running(workspace)
            wait_until(
                lambda fraction=fraction: workspace.run_queue.get_current_run(interrupted_event.id).share >= fraction
            )
            worker.stop_worker(workspace)
            assert interrupted_event.load_results().verify_checksums()
        ensure_running(workspace)
        wait_until(lambda: not workspace.run_queue.get_current_run(interrupted_event.id).is_active)
    finally:
        worker.stop_worker(workspace)
    run = workspace.run_queue.get_current_run(interrupted_event.id)
    assert (run.state, run.attempts > 1) == ("done", True)
    assert interrupted_event.read_labels().height == 1
    assert_frame_equal(
        interrupted_event.load_results()["posts"].read_table("posts"), event.load_results()["posts"].read_table("posts")
    )
