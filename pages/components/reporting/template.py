"""The controls for the office's Word template."""

import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors, escape_markdown
from pipeline.core.i18n import t
from pipeline.reporting import templates
from pipeline.reporting.settings import Letterhead


def render_template_controls(context: EventContext) -> None:
    """Render the template in use, the sample's download button and the uploader."""
    name = context.workspace.load_settings(Letterhead).template_name
    st.caption(escape_markdown(t("editor.template.about")))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            t("editor.template.sample"),
            templates.get_sample_template_path().read_bytes,
            t("editor.template.sample_file"),
            on_click="ignore",
            icon=":material/download:",
        )
        if name:
            st.button(
                t("editor.template.remove"),
                "template.remove",
                on_click=templates.remove_template,
                args=(context.workspace,),
            )
    upload_count = st.session_state.get("template.uploads", 0)
    if upload := st.file_uploader(
        t("editor.template.upload"),
        type="docx",
        key=f"template.upload.{upload_count}",
    ):
        with display_errors():
            templates.save_template(context.workspace, templates.WordTemplate(upload.name, upload.getvalue()))
            st.session_state["template.uploads"] = upload_count + 1
            st.rerun()
