"""The whole antecedent analysis of twelve conditions by 250 cases, on noise, which is the hardest to minimise."""

from pathlib import Path

import numpy as np

from benchmarks.measure import Measurement, measure_seconds
from pipeline.features.antecedents.algorithms.study import run_study
from pipeline.features.antecedents.settings import AntecedentSettings, Case, CaseTable


def run_benchmark(directory: Path) -> list[Measurement]:
    """Time the antecedent analysis of a random case table."""
    columns = CaseTable().columns
    values = np.random.default_rng(0).integers(0, 2, (250, len(columns)))
    table = CaseTable(columns, tuple(Case(str(index), tuple(row)) for index, row in enumerate(values.tolist())))
    return [
        Measurement(
            "antecedents, 12 conditions by 250 cases",
            measure_seconds(lambda: run_study(table, AntecedentSettings())),
            limit=30,
        )
    ]
