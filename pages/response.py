"""Were the official responses timely, and what followed?"""

from dataclasses import replace
from datetime import datetime
from functools import partial

import streamlit as st

from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.widgets import escape_markdown
from pipeline.core.formatting import CHINA_TIMEZONE, format_datetime
from pipeline.core.i18n import t
from pipeline.engine.step import build_cache_key
from pipeline.features.response.presenter import build_response_section
from pipeline.features.response.queries import get_incident_time, list_proposed_responses, resolve_title
from pipeline.features.response.settings import DEADLINE_HOURS, Response, ResponseTimeline
from pipeline.posts.selection import ALL_POSTS

context = start_page()
timeline = context.results.load_current_settings(ResponseTimeline)
fold.enable_fold()
clicked_value = render_blocks(context.query_cached(build_response_section), context)
if clicked_value:
    render_post_list(context, ALL_POSTS, clicked_value)


def to_naive_local_time(timestamp: datetime) -> datetime:
    """Return `timestamp` in China Standard Time, without a time zone."""
    return timestamp.astimezone(CHINA_TIMEZONE).replace(tzinfo=None)


def update_responses(add: Response | None = None, remove: Response | None = None) -> None:
    """Add or remove one response in the stored timeline."""

    def apply_change(stored_timeline: ResponseTimeline) -> ResponseTimeline:
        retained_responses = [response for response in stored_timeline.responses if response not in (add, remove)]
        return replace(
            stored_timeline,
            responses=tuple(sorted([*retained_responses, add] if add else retained_responses, key=lambda r: r.time)),
        )

    context.event.update_settings(ResponseTimeline, apply_change)


def format_response(response: Response) -> str:
    """Return the time, type and title of `response`."""
    title = context.query_cached(resolve_title, response).title
    parts = (format_datetime(response.time, include_year=True), t(f"report.response.kind.{response.kind}"), title)
    return " · ".join(filter(None, parts))


fold.stop_below_fold()
if context.can_edit and (proposals := context.query_cached(list_proposed_responses)):
    with st.card(t("chronology.proposals.title")):
        for proposal in proposals:
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                st.markdown(escape_markdown(format_response(proposal)), width="stretch")
                button_key = build_cache_key("accept", context.event.id, proposal)
                accept_proposal = partial(update_responses, add=proposal)
                st.button(t("chronology.proposals.accept"), key=button_key, on_click=accept_proposal, type="tertiary")
if context.can_edit:
    start_time = to_naive_local_time(context.query_cached(get_incident_time))
    kinds = {kind: t(f"report.response.kind.{kind}") for kind in DEADLINE_HOURS}
    with st.card(t("report.response.edit")):
        for response_number, response in enumerate(timeline.responses, 1):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(escape_markdown(f"{response_number}. {format_response(response)}"))
                st.button(
                    t("report.response.remove"),
                    key=build_cache_key("remove", context.event.id, response),
                    on_click=partial(update_responses, remove=response),
                    type="tertiary",
                )
        with (
            st.form(f"response.{context.event.id}", clear_on_submit=True, border=False),
            st.container(horizontal=True, vertical_alignment="bottom"),
        ):
            response_time = st.datetime_input(
                t("report.response.column.time"), start_time, step=300, format="YYYY-MM-DD", width=220
            )
            kind = st.selectbox(t("report.response.which"), list(kinds), format_func=kinds.__getitem__, width=220)
            title = st.text_input(t("report.response.title"), max_chars=60)
            if st.form_submit_button(t("report.response.add"), type="primary", key="add") and response_time:
                update_responses(add=Response(response_time.replace(tzinfo=CHINA_TIMEZONE), kind, title.strip()))
                st.rerun()
    with st.expander(t("report.response.settings")), st.form(f"clock.{context.event.id}", border=False):
        saved_time = to_naive_local_time(timeline.incident) if timeline.incident else None
        incident = st.datetime_input(
            t("report.response.incident"),
            saved_time,
            step=300,
            format="YYYY-MM-DD",
            width=220,
            help=t("incident.help"),
            key=f"incident.{context.event.id}.{saved_time}",
        )
        window_hours = st.number_input(t("report.response.window"), 1, 168, timeline.window, width=220)
        with st.container(horizontal=True):
            is_submitted = st.form_submit_button(t("report.save"), key="clock")
            is_cleared = st.form_submit_button(t("incident.clear"), key="clock.clear", disabled=not saved_time)
        if is_submitted or is_cleared:
            incident_time = incident.replace(tzinfo=CHINA_TIMEZONE) if incident and not is_cleared else None
            context.event.update_settings(
                ResponseTimeline, lambda old: replace(old, incident=incident_time, window=window_hours)
            )
            st.rerun()
