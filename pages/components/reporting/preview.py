"""The report's preview: the pages of the PDF, or the Word file itself if it uses the office's template."""

import streamlit as st

from pages.components.shell.context import EventContext
from pipeline.core.i18n import t
from pipeline.rendering.report import Report
from pipeline.reporting.templates import WordTemplate, load_template

PREVIEW_HEIGHT = 820


@st.cache_resource(max_entries=8, show_spinner=False)
def _render_page_images(key: str, _report: Report) -> list[bytes]:
    from pipeline.reporting.export import render_report_preview

    return render_report_preview(_report)


@st.cache_resource(max_entries=4, show_spinner=False)
def _build_word_frame(key: str, _report: Report, _template: WordTemplate) -> str:
    from pipeline.rendering.word_preview import render_word_preview
    from pipeline.reporting.export import render_report_files

    return render_word_preview(render_report_files(_report, ["docx"], _template)["docx"])


def _render_pdf_preview(report: Report, report_key: str) -> None:
    with st.spinner(t("report.download.working")):
        page_images = _render_page_images(report_key, report)
    if report.one_page and len(page_images) > 1:
        st.warning(t("report.too_long"))
    with st.container(height=PREVIEW_HEIGHT if len(page_images) > 1 else "content", border=True):
        for page_image in page_images:
            st.image(page_image, width="stretch")


def render_preview(context: EventContext, report: Report, report_key: str) -> None:
    """Render `report`, which `report_key` identifies together with the template."""
    if template := load_template(context.workspace):
        labels = {name: t(f"editor.template.preview.{name}") for name in ("docx", "pdf")}
        preview_format = st.segmented_control(
            t("editor.template.preview.label"),
            list(labels),
            default="docx",
            required=True,
            format_func=labels.__getitem__,
            key="report.preview_format",
            label_visibility="collapsed",
        )
        if preview_format == "docx":
            with st.spinner(t("report.download.working")):
                frame = _build_word_frame(report_key, report, template)
            with st.container(border=True):
                st.iframe(frame, height=PREVIEW_HEIGHT)
            return
    _render_pdf_preview(report, report_key)
