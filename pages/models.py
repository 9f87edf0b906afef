"""Which model scores sentiment?"""

import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.sentiment.model_forms import render_custom_models, render_model_selector, render_training_form
from pages.components.shell.app_shell import start_page
from pages.components.widgets import display_errors
from pipeline.core.i18n import t
from pipeline.features.sentiment.cache_status import get_memory_budget, load_cache_status
from pipeline.features.sentiment.presenters.models import build_loaded_models_blocks, build_model_status_section
from pipeline.features.sentiment.schema import TRAIN_MODEL_STEP

context = start_page()
status = load_cache_status(context.workspace)
render_blocks(build_model_status_section(context.results, status))
if context.can_edit:
    with st.container(border=True), display_errors():
        render_model_selector(context, status)
    with st.expander(t("models.train.title"), expanded=TRAIN_MODEL_STEP in context.results), display_errors():
        render_training_form(context)
    with display_errors():
        render_custom_models(context)
with st.expander(t("models.cache.title")):
    render_blocks(build_loaded_models_blocks(status, get_memory_budget()), name="loaded")
