"""How do opinion centres rise, move and fade?"""

import streamlit as st

from pages.components.geo.controls import (
    render_method_panel,
    render_parent_region_buttons,
    render_place_details,
    select_map_region,
    select_scope,
)
from pages.components.posts.filters import render_filter_bar
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pipeline.features.geo.presenters.evolution import build_evolution_section

context = start_page()
filter_selection = render_filter_bar(context)
with st.container(horizontal=True, vertical_alignment="bottom"):
    selection = select_map_region(context, filter_selection)
    scope = select_scope(context, selection)
    render_parent_region_buttons(filter_selection)
fold.enable_fold()
fold.add_height(75)
clicked_value = render_blocks(
    context.query_cached(build_evolution_section, selection, scope), context, f"{selection.place}.{scope.granularity}"
)
render_place_details(context, selection, clicked_value or {}, {})
render_method_panel(context, selection, scope)
