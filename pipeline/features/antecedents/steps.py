"""The QCA and NCA step. It runs on the unlisted event that `queries.request_study` creates."""

from dataclasses import asdict

import numpy as np
import polars as pl

from ...engine.step import Step
from ...engine.step_context import StepContext
from ...storage.results import StepOutput
from .algorithms.study import run_study
from .schema import ANTECEDENTS_STEP, StudyMetadata
from .settings import AntecedentSettings, CaseTable


def _run_antecedents_step(context: StepContext) -> StepOutput:
    study = run_study(context.load_settings(CaseTable), context.load_settings(AntecedentSettings))
    ceilings = pl.DataFrame(
        {name: np.asarray(value).tolist() for name, value in asdict(ceiling).items()}
        for ceiling in study.ceilings.values()
    )
    tables = {"necessity": study.necessity, "truth_table": study.truth_table, "ceilings": ceilings}
    metadata: StudyMetadata = {
        "outcome": study.outcome,
        "conditions": study.conditions,
        "cases": study.cases.tolist(),
        "raw_values": {name: values.tolist() for name, values in study.raw_values.items()},
        "anchors": study.anchors,
        "notes": [asdict(note) for note in study.notes],
    }
    return StepOutput(tables if study.solutions is None else tables | {"solutions": study.solutions}, metadata)


STEPS = (Step(ANTECEDENTS_STEP, _run_antecedents_step, settings_types=(CaseTable, AntecedentSettings), on_demand=True),)
