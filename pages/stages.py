"""Which stages has the event passed through?"""

from pages.components.posts.filters import render_filter_bar, select_time_unit
from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.stages.editor import render_stage_settings
from pages.components.stages.window_editor import render_window_settings
from pages.components.widgets import display_errors, open_lazy_expander
from pipeline.core.i18n import t
from pipeline.features.stages.presenter import build_stages_page
from pipeline.posts.schema import STAGES_STEP, WINDOW_STEP

context = start_page()
selection = render_filter_bar(context)
fold.enable_fold()
with display_errors():
    unit = select_time_unit(context, selection.apply_filters(stage=None))
    clicked_value = render_blocks(context.query_cached(build_stages_page, selection, unit), context)
    render_post_list(context, selection, clicked_value)
if context.can_edit:
    if expander := open_lazy_expander("settings", t("topics.stages.settings"), STAGES_STEP not in context.results):
        with expander:
            render_stage_settings(context)
    if WINDOW_STEP in context.results and (expander := open_lazy_expander("editor", t("window.title"))):
        with expander:
            render_window_settings(context)
