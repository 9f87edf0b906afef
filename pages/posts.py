"""What exactly was said?"""

import streamlit as st

from pages.components.posts.filters import render_choice_filter, render_filter_bar
from pages.components.posts.post_list import render_post_list
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.widgets import bind_language
from pipeline.core.formatting import format_number
from pipeline.core.i18n import t
from pipeline.core.label_values import EMOTIONS
from pipeline.posts.presenters import listing
from pipeline.posts.presenters.naming import get_topic_names
from pipeline.posts.schema import TOPICS_STEP


def build_posts_workbook() -> bytes:
    """Return the selected posts as an XLSX file."""
    from pipeline.rendering.writers.excel import render_tables_xlsx

    return render_tables_xlsx([listing.build_posts_table(context.results, selection)])


context = start_page()
selection = render_filter_bar(context, page_filters=("topic", "emotion"))
topics = context.query_cached(get_topic_names) if TOPICS_STEP in context.results else {}
emotions = {emotion: t(f"posts.emotion.{emotion}") for emotion in EMOTIONS}
with st.container(horizontal=True, vertical_alignment="bottom"):
    render_choice_filter("topic", topics, selection.topic)
    render_choice_filter("emotion", emotions, selection.emotion)
    st.download_button(
        t("posts.download"),
        bind_language(build_posts_workbook),
        "posts.xlsx",
        help=t("posts.download_help", n=format_number(listing.MAX_TABLE_ROW_COUNT)),
        on_click="ignore",
    )
fold.enable_fold()
fold.add_height(75)
render_post_list(context, selection, page_size=15)
