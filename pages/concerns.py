"""Which questions, complaints and viewpoints recur?"""

import streamlit as st

from pages.components.concerns.controls import (
    render_concern_editor,
    render_concern_posts,
    render_concern_settings,
    render_statement_check,
)
from pages.components.posts.filters import render_filter_bar
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.shell.view_options import select_tab
from pages.components.widgets import display_errors
from pipeline.core.i18n import t
from pipeline.features.concerns.presenter import build_concerns_summary, build_viewpoints_summary
from pipeline.features.concerns.queries import load_concerns, load_viewpoints

context = start_page()
selection = render_filter_bar(context)
fold.enable_fold()
fold.add_height(50)
tab_name, tab = select_tab(
    {
        "list": t("voices.concerns.tab.list"),
        "viewpoints": t("concerns.viewpoints.tab"),
        "statement": t("voices.concerns.tab.statement"),
    }
)
with tab, display_errors():
    is_viewpoint_tab = tab_name == "viewpoints"
    concerns = context.query_cached(load_viewpoints if is_viewpoint_tab else load_concerns, selection)
    if tab_name == "statement":
        render_statement_check(context, concerns)
    else:
        build_summary = build_viewpoints_summary if is_viewpoint_tab else build_concerns_summary
        clicked_value = render_blocks(context.query_cached(build_summary, selection), context)
        fold.stop_below_fold()
        with context.drilldown_containers.pop() if clicked_value else st.container():
            render_concern_posts(context, selection, concerns, clicked_value)
if context.can_edit:
    render_concern_editor(context)
    render_concern_settings(context)
