"""The place names that located the posts, and the analyst's custom names and map data."""

from pages.components.geo.uploads import render_custom_place_names, render_map_file_uploads
from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pipeline.features.geo.presenters.place_names import build_place_names_section
from pipeline.posts.selection import ALL_POSTS

context = start_page()
fold.enable_fold()
if clicked_value := render_blocks(context.query_cached(build_place_names_section), context):
    render_post_list(context, ALL_POSTS, clicked_value)
if context.can_edit:
    fold.stop_below_fold()
    render_custom_place_names(context)
    render_map_file_uploads(context)
