"""Requesting and reading the antecedent analysis.

The case table belongs to the workspace, but runs and results belong to events. Each distinct pair of case table and
settings therefore has an unlisted event, which holds a copy of both and is pruned with the other caches.
"""

import numpy as np

from ...core.i18n import Message
from ...engine.step import build_cache_key
from ...storage.event import Event
from ...storage.results import Results
from ...storage.workspace import Workspace
from .algorithms.study import run_study
from .schema import ANTECEDENTS_STEP, CeilingResult, StudyResult
from .settings import AntecedentSettings, CaseTable
from .steps import STEPS


def _build_event_id(table: CaseTable, settings: AntecedentSettings) -> str:
    return build_cache_key(ANTECEDENTS_STEP, [step.version for step in STEPS], table, settings)


def has_stored_study(results: Results) -> bool:
    """Return whether `results` holds an intact study, or the reason that the cases are insufficient."""
    return ANTECEDENTS_STEP in results.published.keys and results.verify_checksums()


def request_study(workspace: Workspace, table: CaseTable, settings: AntecedentSettings) -> Event:
    """Return the study's unlisted event. Queue a run unless the study is stored, active, failed or cancelled."""
    event_id = _build_event_id(table, settings)
    event = workspace.get_event(event_id) or workspace.create_event(ANTECEDENTS_STEP, event_id=event_id, listed=False)
    run = workspace.run_queue.get_current_run(event_id)
    if (run is None or run.state == "done") and not has_stored_study(event.load_results()):
        event.save_settings(table)
        event.save_settings(settings)
        workspace.run_queue.enqueue_run(event_id, [ANTECEDENTS_STEP])
    return event


def read_study(results: Results) -> StudyResult:
    """Decode the study in `results`. Raise `InsufficientDataError` if its cases were insufficient."""
    result = results[ANTECEDENTS_STEP]
    metadata = result.metadata
    ceilings = [
        CeilingResult(
            effects=np.array(row["effects"]),
            p_values=np.array(row["p_values"]),
            corners=np.array(row["corners"]),
            line=tuple(row["line"]),
            accuracy=row["accuracy"],
            bottlenecks=np.array(row["bottlenecks"]),
        )
        for row in result.read_table("ceilings").to_dicts()
    ]
    return StudyResult(
        outcome=metadata["outcome"],
        conditions=metadata["conditions"],
        cases=np.array(metadata["cases"]),
        raw_values={name: np.array(values) for name, values in metadata["raw_values"].items()},
        anchors=metadata["anchors"],
        necessity=result.read_table("necessity"),
        ceilings=dict(zip(metadata["conditions"], ceilings, strict=True)),
        truth_table=result.read_table("truth_table"),
        solutions=result.read_table("solutions") if "solutions" in result.manifest.tables else None,
        notes=[Message(**note) for note in metadata["notes"]],
    )


def load_study(workspace: Workspace | None, table: CaseTable, settings: AntecedentSettings) -> StudyResult:
    """Return the stored study of `table`, or compute it: a report cannot wait, and a viewer cannot queue a run."""
    event = workspace.get_event(_build_event_id(table, settings)) if workspace else None
    if event and has_stored_study(results := event.load_results()):
        return read_study(results)
    return run_study(table, settings)
