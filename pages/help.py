"""Where is help asked for, and what kind?"""

import streamlit as st

from pages.components.help.request_list import render_request_list
from pages.components.posts.filters import render_filter_bar
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.widgets import display_errors
from pipeline.core.i18n import t
from pipeline.features.help.presenter import build_help_summary
from pipeline.features.help.schema import HELP_STEP
from pipeline.posts.selection import ALL_POSTS

context = start_page()
selection = render_filter_bar(context)
fold.enable_fold()
fold.add_height(80)
if selection.apply_filters(start=None, end=None, stage=None, place=None, words="") != ALL_POSTS:
    st.caption(t("voices.help.unfiltered"))
clicked_value = None
with display_errors():
    clicked_value = render_blocks(context.query_cached(build_help_summary, selection), context)
if HELP_STEP in context.results and context.results[HELP_STEP].metadata["requests"]:
    fold.stop_below_fold()
    with display_errors():
        render_request_list(context, selection, clicked_value)
