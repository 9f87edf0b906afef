import contextlib
import subprocess
import sys

import psutil

from pipeline.core.paths import PROJECT_ROOT
from pipeline.engine import worker
from pipeline.engine.worker import ensure_running


def test_worker_has_no_stdin_pipe(workspace, monkeypatch):
    """A pending read on a stdin pipe deadlocks DLL loading on Windows."""
    monkeypatch.setattr(worker, "_process_by_workspace", {})
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: options)
    ensure_running(workspace)
    assert worker._process_by_workspace.pop(workspace.root)["stdin"] == subprocess.DEVNULL


def test_worker_exits_when_the_server_is_killed(workspace):
    source = """
import time
from pipeline.engine import worker
from pipeline.storage.workspace import Workspace
workspace = Workspace()
worker.ensure_running(workspace)
workspace.run_queue.enqueue_run(workspace.create_event("empty").id)
while workspace.run_queue.has_pending_runs():
    time.sleep(0.1)
print(worker._process_by_workspace[workspace.root].pid, flush=True)
time.sleep(300)
"""
    server = subprocess.Popen([sys.executable, "-c", source], cwd=PROJECT_ROOT, stdout=subprocess.PIPE)
    worker_process = psutil.Process(int(server.stdout.readline()))
    try:
        server.kill()
        server.communicate(timeout=60)  # the worker inherits stdout, so end of file means that it has exited too
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            worker_process.kill()
