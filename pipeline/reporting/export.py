"""Export of reports to files and preview images."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial

from ..rendering.layout import Layout, build_layout
from ..rendering.one_page import fit_to_one_page
from ..rendering.report import Report
from ..rendering.writers.excel import render_report_xlsx
from ..rendering.writers.html import render_html
from ..rendering.writers.pdf import render_page_images, render_pdf
from ..rendering.writers.word import render_docx
from ..rendering.writers.word_template import render_docx_from_template
from ..storage.results import Results
from ..storage.workspace import Workspace
from .contents import compose_report
from .settings import PRESENTATION_FORMAT, ReportPlan
from .templates import WordTemplate, load_template

_WRITERS: dict[str, Callable[[Layout], bytes]] = {"docx": render_docx, "pdf": render_pdf, "html": render_html}


def _build_report_layout(report: Report, executor: Executor | None = None) -> Layout:
    layout = build_layout(report, executor)
    return fit_to_one_page(layout, report.retains_images) if report.one_page else layout


def render_report_files(
    report: Report, formats: Sequence[str], template: WordTemplate | None = None, executor: Executor | None = None
) -> dict[str, bytes]:
    """Return the bytes of `report` in each of `formats`, Word in `template`. Graphics are rendered once for all."""
    files = {"xlsx": render_report_xlsx(report)} if "xlsx" in formats else {}
    writers = dict(_WRITERS)
    if template:
        writers["docx"] = partial(render_docx_from_template, content=template.content, name=template.name)
    if layout_formats := [format_name for format_name in formats if format_name != "xlsx"]:
        layout = _build_report_layout(report, executor)
        files |= {format_name: writers[format_name](layout) for format_name in layout_formats}
    return files


def generate_report_files(
    results: Results,
    formats: Sequence[str],
    plan: ReportPlan | None = None,
    workspace: Workspace | None = None,
    *,
    report: Report | None = None,
    executor: Executor | None = None,
) -> dict[str, bytes]:
    """Compose a report in the current language and render it in `formats`; by default the full report.

    `workspace` supplies the organisation, the Word template and the case table. `report` is the result of
    `compose_report`, if the caller has it. `executor` shares the rendering of graphics.
    """
    files = {}
    if report_formats := [format_name for format_name in formats if format_name != PRESENTATION_FORMAT]:
        template = load_template(workspace) if "docx" in formats else None
        report = report or compose_report(results, plan or ReportPlan(), workspace)
        files = render_report_files(report, report_formats, template, executor)
    if PRESENTATION_FORMAT in formats:
        from .presentation import render_presentation

        files[PRESENTATION_FORMAT] = render_presentation(results)
    return files


def render_report_preview(report: Report) -> list[bytes]:
    """Return one PNG image per page of the PDF of `report`."""
    return render_page_images(_build_report_layout(report))
