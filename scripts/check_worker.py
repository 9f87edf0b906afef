"""Analyse an export through the dashboard's worker process: `python -m scripts.check_worker EXPORT`.

Exits with 1 if the run stalls, a step fails or the Word report cannot be rendered.
"""

import argparse
import platform
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.engine import worker
from pipeline.reporting.export import generate_report_files
from pipeline.storage.import_schema import IMPORT_STEP
from pipeline.storage.run_queue import Run
from pipeline.storage.workspace import Workspace

_POLL_INTERVAL_SECONDS = 0.5


def wait_for_run(workspace: Workspace, event_id: str, stall_timeout: float) -> Run:
    """Return the finished run. Exit if it reports no progress for `stall_timeout` seconds."""
    previous_run, deadline = None, 0.0
    while (run := workspace.run_queue.get_current_run(event_id)) and run.is_active:
        if run != previous_run:
            deadline = time.monotonic() + stall_timeout
            if previous_run is None or run.step != previous_run.step:
                print(f"{run.share:4.0%} {run.step or run.state}", flush=True)
        if time.monotonic() > deadline:
            sys.exit(f"FAILED: no progress for {stall_timeout:.0f} s in step {run.step} at {run.share:.0%}")
        previous_run = run
        time.sleep(_POLL_INTERVAL_SECONDS)
    return run or sys.exit(f"FAILED: event {event_id} has no run")


def check_export(workspace: Workspace, export_path: Path, stall_timeout: float) -> None:
    """Analyse `export_path` through the worker and render its Word report. Exit on any failure."""
    event = workspace.create_event("worker check")
    with export_path.open("rb") as content:
        event.add_source(export_path.name, content)
    workspace.run_queue.enqueue_run(event.id)
    worker.ensure_running(workspace)
    try:
        run = wait_for_run(workspace, event.id, stall_timeout)
    finally:
        worker.stop_worker(workspace)
    results = event.load_results()
    if run.state != "done" or results.published.failures:
        sys.exit(f"FAILED: state={run.state}, message={run.message!a}, failures={results.published.failures!a}")
    report_size = len(generate_report_files(results, ("docx",))["docx"])
    print(
        f"OK on {sys.platform}, Python {platform.python_version()}: {results[IMPORT_STEP].metadata['posts']} posts, "
        f"{len(results.published.keys)} steps, Word report of {report_size} bytes"
    )


def main() -> None:
    """Check the export in a temporary workspace."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export_path", type=Path)
    parser.add_argument("--stall-timeout", type=float, default=300, metavar="SECONDS")
    options = parser.parse_args()
    with TemporaryDirectory(ignore_cleanup_errors=True) as workspace_directory:
        check_export(Workspace(Path(workspace_directory)), options.export_path, options.stall_timeout)


if __name__ == "__main__":
    main()
