"""The worker process, which executes queued runs one at a time and keeps models loaded between them."""

import os
import subprocess
import sys
import time
from pathlib import Path

from filelock import FileLock, Timeout

from ..core.paths import PROJECT_ROOT
from ..storage import files
from ..storage.recovery import save_recovery_record
from ..storage.results import StepParameters
from ..storage.run_queue import Run
from ..storage.workspace import Workspace
from . import runner
from .step_graph import StepGraph

_POLL_INTERVAL_SECONDS = 0.1
_PROGRESS_INTERVAL_SECONDS = 0.25
# A new event is published as soon as its posts are labelled, before the slower steps run.
_PREVIEW_STEP, _DEFERRED_STEPS, _PREVIEW_FRACTION = "posts", ("topics",), 0.45
#: The part of the progress bar for publishing an analyst's edits ahead of the other steps.
_EDIT_FRACTION = 0.2
_process_by_workspace: dict[Path, subprocess.Popen[bytes]] = {}


def _get_worker_lock(workspace: Workspace) -> FileLock:
    return FileLock(workspace.root / "worker.lock")


def ensure_running(workspace: Workspace) -> None:
    """Start a worker unless `workspace` has one. The worker exits when this process does."""
    if (process := _process_by_workspace.get(workspace.root)) and process.poll() is None:
        return
    try:
        with _get_worker_lock(workspace).acquire(blocking=False):
            # Raises UserError for a corrupt database, on which every new worker would exit at once.
            Workspace(workspace.root)
            # The PID is explicit because, in a Windows venv, the worker's direct parent is a launcher process.
            command = [sys.executable, "-m", "pipeline.cli.worker", str(workspace.root), str(os.getpid())]
            _process_by_workspace[workspace.root] = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, cwd=PROJECT_ROOT
            )
    except Timeout:
        return


def stop_worker(workspace: Workspace) -> None:
    """Kill the worker that this process started. Its run resumes under the next one."""
    if process := _process_by_workspace.pop(workspace.root, None):
        process.kill()
        process.wait()


def execute_run(graph: StepGraph, workspace: Workspace, run: Run) -> None:
    """Execute `run` and record its outcome."""
    last_report_time, last_step, max_fraction, progress_scale = 0.0, "", 0.0, 1.0
    is_preemptible = False

    def report_progress(step: str, step_fraction: float, run_fraction: float) -> None:
        nonlocal last_report_time, last_step, max_fraction
        max_fraction = max(max_fraction, run_fraction * progress_scale)
        if step != last_step or time.monotonic() - last_report_time > _PROGRESS_INTERVAL_SECONDS:
            last_report_time, last_step = time.monotonic(), step
            if not workspace.run_queue.report_progress(run, step, step_fraction, max_fraction):
                raise runner.RunCancelled
        # A queued run updates the same steps, and its edits must not wait for this one.
        if is_preemptible and workspace.run_queue.has_queued_run(run.event):
            raise runner.RunCancelled

    failure = None
    try:
        if event := workspace.get_event(run.event):
            previous_run = event.load_results().published
            if event.is_listed and _PREVIEW_STEP not in previous_run.keys:
                progress_scale = _PREVIEW_FRACTION
                runner.run_pipeline(
                    graph, workspace, event, [_PREVIEW_STEP], report_progress, excluded_steps=_DEFERRED_STEPS
                )
            elif event.is_listed:
                progress_scale = _EDIT_FRACTION
                is_preemptible = runner.publish_edits(graph, workspace, event, report_progress) and not run.targets
            progress_scale = 1.0
            # An unlisted event is the cache of a workspace-level step, and has no posts to analyse.
            targets = [*graph.default_targets, *run.targets] if event.is_listed else run.targets
            parameters = {step: StepParameters(run.id, values) for step, values in run.parameters.items()}
            results = runner.run_pipeline(graph, workspace, event, targets, report_progress, parameters=parameters)
            if previous_run.keys and previous_run.edition != results.published.edition:
                # Results of an earlier pipeline version may hold personal data that the current one masks.
                with event.get_results_lock():
                    for path in event.list_unused_results():
                        files.remove_path(path)
            failure = next(filter(None, map(results.published.failures.get, run.targets)), None)
    except runner.RunCancelled:
        pass
    except Exception as error:
        failure = runner.format_error(error)
    workspace.run_queue.finish_run(run, failure)
    workspace.finish_pending_deletions()


def process_queue(graph: StepGraph, workspace: Workspace) -> None:
    """Acquire the worker lock, requeue interrupted runs, and execute queued runs indefinitely."""
    with _get_worker_lock(workspace):
        workspace.run_queue.recover_interrupted_runs()
        for event in workspace.list_events():
            save_recovery_record(event, overwrite=False)
        while True:
            if workspace.run_queue.has_pending_runs() and (run := workspace.run_queue.claim_next_run()):
                execute_run(graph, workspace, run)
            else:
                time.sleep(_POLL_INTERVAL_SECONDS)
