"""What might an official response change?"""

import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.shell.app_shell import start_page
from pages.components.spread.whatif_controls import render_whatif_form
from pages.components.widgets import display_errors
from pipeline.features.spread.presenters.whatif import build_whatif_detail_blocks, build_whatif_section
from pipeline.features.spread.schema import SPREAD_STEP, WHATIF_STEP

context = start_page()
metadata = context.results[SPREAD_STEP].metadata
summary_container = st.container()
if context.can_edit:
    render_whatif_form(context, metadata)
with summary_container, display_errors():
    render_blocks(context.query_cached(build_whatif_section), context)
if WHATIF_STEP in context.results:
    render_blocks(context.query_cached(build_whatif_detail_blocks), context, "details")
