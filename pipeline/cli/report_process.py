"""A second process for the report of `analyze`.

For a small export, loading the report's libraries and drawing its graphics take as long as the analysis. This process
loads them during the analysis, then composes the report and draws half of the graphics.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.garbage_collection import reduce_garbage_collection
from ..core.i18n import Language, get_language, use_language
from ..engine import pool
from ..reporting.settings import PRESENTATION_FORMAT, ReportPlan
from ..storage.results import Results
from ..storage.workspace import Workspace

if TYPE_CHECKING:
    from ..rendering.report import Report

#: For larger sources the analysis needs every core, and the process's memory would add to the peak.
MAX_SOURCE_BYTES = 20 * 2**20


def _preload_libraries() -> None:
    reduce_garbage_collection()
    from ..rendering.blocks import Chart, Series
    from ..rendering.graphics.charts import render_chart_png
    from ..reporting import export  # noqa: F401

    # The first chart loads the fonts.
    render_chart_png(Chart("", [Series("", ["图"], [1])]))


def _compose_report(results: Results, plan: ReportPlan, workspace_directory: Path, language: Language) -> "Report":
    from ..reporting.contents import compose_report

    with use_language(language):
        return compose_report(results, plan, Workspace(workspace_directory))


def start_report_process(paths: Sequence[Path], formats: Sequence[str]) -> Executor | None:
    """Start the process for a report in `formats` on the sources at `paths`; None if it would save no time."""
    is_small = sum(path.stat().st_size for path in paths) <= MAX_SOURCE_BYTES
    if not (is_small and pool.MAX_WORKERS > 1 and set(formats) - {PRESENTATION_FORMAT, "xlsx"}):
        return None
    executor = pool.create_process_executor(1)
    executor.submit(_preload_libraries)
    return executor


def render_reports(
    results: Results, formats: Sequence[str], plan: ReportPlan, workspace: Workspace, executor: Executor | None
) -> dict[str, bytes]:
    """Return the report in each of `formats`, sharing the work with `executor` from `start_report_process`."""
    future = executor.submit(_compose_report, results, plan, workspace.root, get_language()) if executor else None
    from ..reporting.export import generate_report_files

    report = future.result() if future else None
    return generate_report_files(results, formats, plan, workspace, report=report, executor=executor)
