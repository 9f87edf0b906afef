"""How do people feel?"""

from pages.components.posts.filters import render_filter_bar, select_time_unit
from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_filtered_section
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pipeline.features.sentiment.presenters.sentiment_summary import build_sentiment_section

context = start_page()
selection = render_filter_bar(context)
fold.enable_fold()
clicked_value = render_filtered_section(
    context, build_sentiment_section, selection, select_time_unit(context, selection)
)
render_post_list(context, selection, clicked_value)
