"""Where does the event stand?"""

import streamlit as st

from pages.components.attention.level import render_attention_level
from pages.components.chronology.summary import render_chronology_blocks, render_event_summary
from pages.components.posts.filters import render_filter_bar, select_time_unit
from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_filtered_section
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.voices.controls import render_event_type_selector
from pages.components.watch_list.card import render_watch_list
from pipeline.features.chronology.presenter import build_marked_overview, build_opening_blocks

context = start_page()
with context.heading:
    render_event_type_selector(context)
render_attention_level(context)
selection = render_filter_bar(context)
metrics_container = st.container()
render_event_summary(context)
render_watch_list(context)
fold.add_height(200)
render_chronology_blocks(context, context.query_cached(build_opening_blocks, selection))
unit = select_time_unit(context, selection)
fold.enable_fold()
clicked_value = render_filtered_section(
    context, build_marked_overview, selection, unit, metrics_container=metrics_container
)
render_post_list(context, selection, clicked_value)
