"""Which events need attention, and were their files read correctly?"""

import streamlit as st

from pages.components.importing.event_list import render_selected_event
from pages.components.importing.recovery import render_recoverable_events
from pages.components.importing.upload import render_upload_form
from pages.components.routine.board import DETAILS_KEY, render_event_board, scroll_to_details
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page_without_event
from pages.components.widgets import display_errors
from pipeline.core.i18n import t

context = start_page_without_event()
with st.container():
    render_recoverable_events(context)
with st.container():
    render_event_board(context)
if context.can_edit:
    with st.container(), display_errors():
        render_upload_form(context)
    fold.add_height(200)
if context.selected_event:
    fold.enable_fold()
    with st.container(key=DETAILS_KEY):
        render_selected_event(context, context.selected_event)
    scroll_to_details()
elif not context.can_edit:
    st.info(t("shell.no_results_viewer"))
