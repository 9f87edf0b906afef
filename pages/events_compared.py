"""How does this event compare with others?"""

import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page_without_event
from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors
from pipeline.core.i18n import t
from pipeline.posts.schema import POSTS_STEP
from pipeline.reporting.event_comparison import build_event_comparison_section, build_event_profile

MAX_EVENT_COUNT = 6
WINDOW_HOURS = (1, 6, 24)

page_context = start_page_without_event()
heading = st.container()
event_contexts = {
    event.id: EventContext(page_context.workspace, page_context.can_edit, event, event, results, heading)
    for event in page_context.workspace.list_events()
    if POSTS_STEP in (results := event.load_results())
}
if not event_contexts:
    st.info(t("report.compare.nothing"))
    st.stop()

titles = [context.results.title for context in event_contexts.values()]
names = {
    event_id: name if titles.count(name) == 1 else f"{name} ({event_id[:4]})"
    for event_id, name in zip(event_contexts, titles, strict=True)
}
ordered_event_ids = sorted(
    event_contexts,
    key=lambda event_id: page_context.selected_event is None or event_id != page_context.selected_event.id,
)
with st.container(horizontal=True, vertical_alignment="bottom"):
    selected_event_ids = st.multiselect(
        t("report.compare.choose"),
        list(event_contexts),
        ordered_event_ids[:3],
        names.__getitem__,
        max_selections=MAX_EVENT_COUNT,
    )
    window_hours = st.segmented_control(
        t("report.compare.window"),
        WINDOW_HOURS,
        default=24,
        required=True,
        format_func={hours: t("report.hours", hours=hours) for hours in WINDOW_HOURS}.__getitem__,
    )
    is_relative = st.toggle(t("report.compare.relative"), value=True)

profiles = []
for event_id in selected_event_ids:
    with display_errors():
        profiles.append(event_contexts[event_id].query_cached(build_event_profile))
if profiles:
    fold.enable_fold()
    fold.add_height(75)
    render_blocks(build_event_comparison_section(profiles, window_hours, is_relative))
else:
    st.info(t("report.compare.alone"))
