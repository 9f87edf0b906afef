"""Which words are rising?"""

from pages.components.keywords.word_lists import render_related_words, render_word_lists
from pages.components.posts.filters import render_filter_bar
from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.shell.view_options import select_tab
from pages.components.widgets import display_errors, open_lazy_expander
from pipeline.core.i18n import t
from pipeline.features.keywords import presenter
from pipeline.features.keywords.queries import load_word_statistics

context = start_page()
selection = render_filter_bar(context)
fold.enable_fold()
fold.add_height(50)
with display_errors():
    statistics = context.query_cached(load_word_statistics, selection)
    render_blocks(presenter.build_words_summary(statistics))
    tab_renderers = {
        "hot": lambda: render_blocks(presenter.build_hot_words_blocks(statistics), context, "hot"),
        "rising": lambda: render_blocks(
            context.query_cached(presenter.build_rising_words_blocks, selection), context, "rising"
        ),
        "keywords": lambda: render_blocks(
            presenter.build_keywords_blocks(
                context.results, context.query_cached(load_word_statistics, selection, True)
            ),
            context,
            "keywords",
        ),
        "pairs": lambda: render_blocks(
            presenter.build_cooccurrence_blocks(context.results, statistics), context, "pairs"
        ),
        "related": lambda: render_related_words(context),
    }
    tab_name, tab = select_tab({name: t(f"topics.words.tab.{name}") for name in tab_renderers})
    with tab, display_errors():
        render_post_list(context, selection, tab_renderers[tab_name]())
if context.can_edit and (expander := open_lazy_expander("settings", t("topics.lists.title"))):
    with expander:
        render_word_lists(context)
