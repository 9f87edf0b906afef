"""What happened, and in what order?"""

from pages.components.chronology.editor import render_chronology_editor, render_name_proposal
from pages.components.chronology.summary import render_chronology_blocks, render_event_summary
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pipeline.features.chronology.presenter import build_chronology_section

context = start_page()
if context.can_edit:
    render_name_proposal(context)
render_event_summary(context)
fold.enable_fold()
fold.add_height(130)
render_chronology_blocks(context, context.query_cached(build_chronology_section).blocks)
if context.can_edit:
    fold.stop_below_fold()
    render_chronology_editor(context)
