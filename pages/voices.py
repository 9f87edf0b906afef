"""Who is speaking, and whom do they criticise or defend?"""

from pages.components.posts.filters import render_filter_bar
from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks, render_filtered_section
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.shell.view_options import select_tab
from pages.components.voices.controls import render_event_type_selector, render_party_form
from pages.components.widgets import display_errors
from pipeline.core.i18n import t
from pipeline.features.voices.presenter import build_reactions_section, build_stance_section, build_voices_section
from pipeline.posts.event_type import get_event_type

context = start_page()
with context.heading:
    render_event_type_selector(context)
selection = render_filter_bar(context)
fold.enable_fold()
tab_labels = {"voices": t("speakers.tab"), "reactions": t("report.part.reactions")}
if get_event_type(context.results) == "brand":
    tab_labels["stance"] = t("speakers.stance.title")
tab_name, tab = select_tab(tab_labels)
with tab:
    with display_errors():
        if tab_name == "voices":
            render_post_list(context, selection, render_filtered_section(context, build_voices_section, selection))
        elif tab_name == "reactions":
            render_blocks(context.query_cached(build_reactions_section, selection), context)
        else:
            render_blocks(context.query_cached(build_stance_section, selection), context)
    if tab_name == "stance" and context.can_edit:
        render_party_form(context)
