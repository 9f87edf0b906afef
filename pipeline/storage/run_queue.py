"""The run queue, through which pages submit work to the worker and poll its progress."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec

from ..core.i18n import Message
from .database import Database
from .settings_store import encode_json

RunState = Literal["queued", "running", "done", "failed", "cancelled"]
#: A run that crashes the worker this many times is not retried.
MAX_RUN_ATTEMPTS = 3


@dataclass(frozen=True)
class Run:
    """A row of the `runs` table. `step_share` and `share` are the completed fractions of the step and the run."""

    id: int
    event: str
    #: Explicitly requested step names. An empty tuple means the default analysis.
    targets: tuple[str, ...]
    state: RunState
    step: str | None
    step_share: float
    share: float
    message: Message | None
    attempts: int
    #: The parameter values of on-demand steps, by step name.
    parameters: dict[str, Any]

    @property
    def is_active(self) -> bool:
        """Whether the run is queued or running."""
        return self.state in ("queued", "running")


def _parse_run(row: sqlite3.Row) -> Run:
    json_values = {column: json.loads(row[column] or "null") for column in ("targets", "message", "parameters")}
    return msgspec.convert(dict(row) | json_values, Run)


@dataclass(frozen=True)
class RunQueue:
    """A FIFO queue of runs, stored in the workspace database."""

    database: Database

    def enqueue_run(
        self, event_id: str, targets: Sequence[str] = (), parameters: Mapping[str, object] | None = None
    ) -> None:
        """Queue a run of `targets` with `parameters` by step name, unless an identical run is already queued."""
        self.database.execute_write(
            "INSERT INTO runs (event, targets, parameters, state) SELECT id, ?2, ?3, 'queued' FROM events"
            " WHERE id = ?1 AND NOT EXISTS"
            " (SELECT 1 FROM runs WHERE event = ?1 AND targets = ?2 AND parameters = ?3 AND state = 'queued')",
            event_id,
            json.dumps(sorted(targets)),
            encode_json(parameters or {}),
        )

    def get_current_run(self, event_id: str) -> Run | None:
        """Return the event's running run, otherwise its most recent one, or None."""
        query = "SELECT * FROM runs WHERE event = ? ORDER BY state = 'running' DESC, id DESC LIMIT 1"
        return next(map(_parse_run, self.database.fetch_rows(query, event_id)), None)

    def has_pending_runs(self) -> bool:
        """Return whether any run is queued or running."""
        return bool(self.database.fetch_rows("SELECT 1 FROM runs WHERE state IN ('queued', 'running') LIMIT 1"))

    def has_queued_run(self, event_id: str) -> bool:
        """Return whether a run of the event is waiting for the worker."""
        return bool(self.database.fetch_rows("SELECT 1 FROM runs WHERE event = ? AND state = 'queued'", event_id))

    def cancel_runs(self, event_id: str) -> None:
        """Cancel the event's queued and running runs."""
        self.database.execute_write(
            "UPDATE runs SET state = 'cancelled' WHERE event = ? AND state IN ('queued', 'running')", event_id
        )

    def claim_next_run(self) -> Run | None:
        """Mark the oldest queued run as running and return it, or return None if none is queued."""
        with self.database.begin_transaction() as connection:
            rows = connection.execute(
                "UPDATE runs SET state = 'running', attempts = attempts + 1"
                " WHERE id = (SELECT min(id) FROM runs WHERE state = 'queued') RETURNING *"
            ).fetchall()
        return next(map(_parse_run, rows), None)

    def report_progress(self, run: Run, step: str, step_fraction: float, run_fraction: float) -> bool:
        """Record progress. Return False if `run` was cancelled or its event was deleted."""
        query = "UPDATE runs SET step = ?, step_share = ?, share = ? WHERE id = ? AND state = 'running'"
        return bool(self.database.execute_write(query, step, step_fraction, run_fraction, run.id))

    def finish_run(self, run: Run, failure: Message | None = None) -> None:
        """Mark `run` as done, or as failed with `failure`, and delete the event's earlier runs that are not queued."""
        with self.database.begin_transaction() as connection:
            connection.execute(
                "UPDATE runs SET state = ?, message = ? WHERE id = ? AND state = 'running'",
                ("failed" if failure else "done", encode_json(failure), run.id),
            )
            connection.execute("DELETE FROM runs WHERE event = ? AND id < ? AND state != 'queued'", (run.event, run.id))

    def recover_interrupted_runs(self) -> None:
        """Requeue the runs of a crashed worker, or fail them after `MAX_RUN_ATTEMPTS`. Requires the worker lock."""
        with self.database.begin_transaction() as connection:
            connection.execute(
                "UPDATE runs SET state = 'failed', message = ? WHERE state = 'running' AND attempts >= ?",
                (encode_json(Message("workflow.keeps_dying")), MAX_RUN_ATTEMPTS),
            )
            connection.execute("UPDATE runs SET state = 'queued' WHERE state = 'running'")
