"""How accurate is the model on this event, and how can the analyst improve it?"""

import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.review.forms import (
    load_polarity_labels,
    render_adaptation_form,
    render_label_form,
    render_opinion_filter_form,
)
from pages.components.shell.app_shell import start_page
from pages.components.widgets import display_errors
from pipeline.core.i18n import t
from pipeline.features.review.presenters.audit import build_audit_section
from pipeline.features.review.schema import AUDIT_STEP, INFORMATIVE_STEP
from pipeline.features.review.settings import MIN_AUDIT_LABELS, RECOMMENDED_AUDIT_LABELS

context = start_page()
with st.container(), display_errors():
    render_blocks(context.query_cached(build_audit_section))

if context.can_edit:
    tasks = {task: t(f"review.task.{task}") for task in ("audit", "teach", "adapt", "filter")}
    task = st.segmented_control(
        t("review.task.choose"),
        list(tasks),
        default="audit",
        required=True,
        format_func=tasks.__getitem__,
        key="task",
        label_visibility="collapsed",
    )
    if task == "audit":
        labelled_count = len(load_polarity_labels(context, "audit"))
        st.markdown(t("review.audit.intro", minimum=MIN_AUDIT_LABELS, advised=RECOMMENDED_AUDIT_LABELS))
        st.progress(
            min(1.0, labelled_count / RECOMMENDED_AUDIT_LABELS),
            t("review.audit.progress", n=labelled_count, advised=RECOMMENDED_AUDIT_LABELS),
        )
        st.caption(t("review.form.rules"))
        render_label_form(context, AUDIT_STEP, "audit")
    elif task == "teach":
        st.markdown(t("review.teach.intro", n=len(load_polarity_labels(context, "correction"))))
        st.caption(t("review.form.rules"))
        render_label_form(context, INFORMATIVE_STEP, "correction")
    elif task == "adapt":
        render_adaptation_form(context)
    else:
        render_opinion_filter_form(context)
