"""How does it spread?"""

import streamlit as st

from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.shell.view_options import select_tab
from pages.components.widgets import open_lazy_expander
from pipeline.core.i18n import t
from pipeline.features.spread.presenters.capacity import build_capacity_blocks
from pipeline.features.spread.presenters.cascades import (
    build_cascade_blocks,
    build_cascades_table,
    build_reach_blocks,
    build_spread_summary_blocks,
    get_cascade_rows,
)
from pipeline.features.spread.presenters.communities import build_community_blocks, build_community_detail_blocks
from pipeline.features.spread.settings import SpreadSettings
from pipeline.posts.selection import Selection

context = start_page()
fold.enable_fold()
render_blocks(context.query_cached(build_spread_summary_blocks), context, "summary")
fold.add_height(50)
tab_name, tab = select_tab(
    {name: t(f"spread.{name}.heading") for name in ("cascades", "communities", "reach", "capacity")}
)
with tab:
    if tab_name == "cascades":
        cascade = render_blocks([context.query_cached(build_cascades_table)], context, "cascades") or 1
        st.caption(t("spread.cascades.pick"))
        render_blocks(context.query_cached(build_cascade_blocks, cascade), context, "cascade")
        rows = context.query_cached(get_cascade_rows, cascade)
        render_post_list(context, Selection(includes_excluded=True), rows=rows)
    elif tab_name == "communities":
        community = render_blocks(context.query_cached(build_community_blocks), context, "communities") or 1
        render_blocks(context.query_cached(build_community_detail_blocks, community), context, "community")
    else:
        render_blocks(
            context.query_cached(build_reach_blocks if tab_name == "reach" else build_capacity_blocks),
            context,
            tab_name,
        )

if context.can_edit and (expander := open_lazy_expander("settings", t("spread.page.settings"))):
    settings = context.event.load_settings(SpreadSettings)
    with expander, st.form(f"spread.{context.event.id}", border=False):
        left, middle, right = st.columns(3)
        eta = left.number_input(t("spread.page.eta"), 1.0, 50.0, settings.eta, 1.0, help=t("spread.page.eta_help"))
        theta = middle.number_input(t("spread.page.theta"), 1, 10, settings.theta)
        influencer_percent = right.number_input(
            t("spread.page.influencers"), 0.1, 100.0, 100 * settings.influencer_share, 1.0
        )
        if st.form_submit_button(t("spread.page.apply"), type="primary"):
            context.request_analysis(SpreadSettings(eta, theta, influencer_percent / 100))
