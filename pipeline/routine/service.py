"""Runs the routines on a background scheduler in the worker process."""

import logging
import os
from contextlib import suppress
from datetime import UTC, datetime

from filelock import FileLock, Timeout

from ..storage.workspace import Workspace
from .briefings import BriefingWriter
from .watcher import DEFAULT_SETTLE_SECONDS, DirectoryWatcher

_MAX_POLL_INTERVAL_SECONDS = 5.0


def get_settle_seconds() -> float:
    """Return `GUANCHAO_SETTLE_SECONDS` if it is a positive integer, otherwise the default."""
    value = os.environ.get("GUANCHAO_SETTLE_SECONDS", "")
    return float(value) if value.isdecimal() and int(value) else DEFAULT_SETTLE_SECONDS


def start_routines(workspace: Workspace) -> None:
    """Start the daemon scheduler. Each pass scans the directories first, so a briefing sees all pending files."""
    from apscheduler.schedulers.background import BackgroundScheduler

    watcher, writer = DirectoryWatcher(workspace, get_settle_seconds()), BriefingWriter(workspace)

    def run_routines() -> None:
        # Two servers may share one workspace.
        with suppress(Timeout), FileLock(workspace.root / "routine.lock", blocking=False):
            watcher.poll_directories()
            writer.write_due_briefings()

    # A pass that reads a large file outlasts the interval, and each skipped pass would log a warning.
    logging.getLogger("apscheduler.scheduler").setLevel(logging.ERROR)
    scheduler = BackgroundScheduler(timezone=UTC)
    scheduler.add_job(
        run_routines,
        "interval",
        seconds=min(_MAX_POLL_INTERVAL_SECONDS, get_settle_seconds()),
        next_run_time=datetime.now(UTC),
        coalesce=True,
        misfire_grace_time=None,
    )
    scheduler.start()
