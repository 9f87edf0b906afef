"""Where does attention gather?"""

from dataclasses import replace

import streamlit as st

from pages.components.geo.controls import (
    render_method_panel,
    render_parent_region_buttons,
    select_geo_option,
    select_map_region,
    select_scope,
)
from pages.components.geo.player import render_map_player
from pages.components.posts.filters import render_filter_bar
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.widgets import display_errors
from pipeline.features.geo.presenters.centres import build_author_regions_section
from pipeline.features.geo.presenters.maps import compute_focus_bounds
from pipeline.features.geo.queries import PeriodType, query_hotspots
from pipeline.posts.schema import STAGES_STEP

context = start_page()
selection = render_filter_bar(context)
with context.heading:
    subject = select_geo_option("subject", ("about", "speakers"), is_label_hidden=True)
if subject == "speakers":
    render_blocks(context.query_cached(build_author_regions_section, selection), context)
else:
    controls = st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        period_types: list[PeriodType] = (
            ["date", "stage", "whole"] if STAGES_STEP in context.results else ["date", "whole"]
        )
        filter_selection, selection = selection, select_map_region(context, selection)
        period_type = select_geo_option("by", period_types)
        scope = replace(select_scope(context, selection), period_type=period_type)
        is_shaded = select_geo_option("fill", ("hotspots", "shaded")) == "shaded"
        render_parent_region_buttons(filter_selection)
    with display_errors():
        hotspot_result = context.query_cached(query_hotspots, selection, scope)
        with controls:
            is_focused = (
                bool(compute_focus_bounds(hotspot_result))
                and select_geo_option("extent", ("centres", "nation")) == "centres"
            )
        fold.enable_fold()
        fold.add_height(75)
        render_map_player(context, selection, hotspot_result, is_shaded, is_focused)
        render_method_panel(context, selection, scope)
