"""Word export of each report type, from stored results to file content, on 200,000 posts."""

from functools import partial
from pathlib import Path

from benchmarks.exports import write_export
from benchmarks.measure import Measurement, measure_seconds
from pipeline.features import registry
from pipeline.reporting.export import generate_report_files
from pipeline.reporting.settings import REPORT_KINDS, ReportPlan
from pipeline.storage.workspace import Workspace

POST_COUNT = 200_000


def run_benchmark(directory: Path) -> list[Measurement]:
    """Time the Word export of each report type."""
    workspace = Workspace(directory / "home")
    event = workspace.create_event("benchmark")
    with write_export(directory / "export.csv", POST_COUNT, 8).open("rb") as content:
        event.add_source("export.csv", content)
    results = registry.run_pipeline(workspace, event)
    return [
        Measurement(
            f"{report_type} report as Word",
            measure_seconds(partial(generate_report_files, results, ["docx"], ReportPlan(report_type))),
            limit=15,
        )
        for report_type in reversed(REPORT_KINDS)
    ]
