"""The worker's entry point: `python -m pipeline.cli.worker WORKSPACE_DIRECTORY SERVER_PID`."""

import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from ..core.access import is_viewer_mode
from ..core.errors import UserError
from ..core.garbage_collection import reduce_garbage_collection
from ..core.memory_allocation import retain_freed_memory
from ..engine.pool import exit_after
from ..engine.worker import process_queue
from ..storage.workspace import Workspace

_POLL_INTERVAL_SECONDS = 0.1


def _wait_for_server_exit(server_pid: int) -> None:
    """Block until the server exits.

    Reading a stdin pipe cannot be used for this: on Windows a pending read blocks every other operation on that handle,
    so loading a DLL that inspects stdin, such as OpenBLAS, deadlocks.
    """
    if sys.platform == "win32":
        with suppress(psutil.NoSuchProcess):
            psutil.Process(server_pid).wait()
    else:
        # psutil would wait until the server is reaped, whereas an orphan is reparented immediately.
        while os.getppid() == server_pid:
            time.sleep(_POLL_INTERVAL_SECONDS)


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(name)s %(message)s")
    reduce_garbage_collection()
    retain_freed_memory()
    # A lower priority keeps pages responsive during an analysis.
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
    exit_after(lambda: _wait_for_server_exit(int(sys.argv[2])))
    # Imported after the priority is lowered, because the server is starting at the same time.
    from ..features.registry import STEP_GRAPH
    from ..routine.service import start_routines

    try:
        workspace = Workspace(Path(sys.argv[1]))
        if not is_viewer_mode():
            start_routines(workspace)
        process_queue(STEP_GRAPH, workspace)
    except UserError as error:
        sys.exit(str(error))
