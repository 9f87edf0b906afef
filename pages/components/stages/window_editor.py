"""The form that moves the event's time window."""

from datetime import date

import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors, escape_markdown
from pipeline.core.formatting import format_number
from pipeline.core.i18n import t
from pipeline.posts.schema import WINDOW_STEP
from pipeline.posts.window.presenter import format_window_bounds
from pipeline.posts.window.queries import load_outside_counts, validate_window_settings
from pipeline.posts.window.settings import WindowSettings


def _select_day(name: str, value: date | None, first_day: date, last_day: date) -> date | None:
    # The bounds are whole years, so that a day outside the data gets an error message instead of being ignored.
    min_day = date(min(first_day, value or first_day).year, 1, 1)
    max_day = date(max(last_day, value or last_day).year, 12, 31)
    return st.date_input(t(f"window.{name}"), value, min_day, max_day, format="YYYY-MM-DD", width=260)


def render_window_settings(context: EventContext) -> None:
    """Render the current window, the days outside it, and the inputs for its bounds."""
    window, saved_settings = context.results[WINDOW_STEP], context.event.load_settings(WindowSettings)
    metadata, days = window.metadata, window.read_table("daily_counts")["date"]
    outside_counts = {
        "before": format_number(metadata["posts_before"]),
        "after": format_number(metadata["posts_after"]),
    }
    st.text(t("window.current", **format_window_bounds(metadata), **outside_counts))
    st.caption(escape_markdown(t("window.about")))
    if (outside_days := load_outside_counts(context.results)).height:
        table = outside_days.cast({"date": str}).rename(lambda name: t(f"window.column.{name}"))
        st.dataframe(table, hide_index=True, width=360)
    with st.form(f"window.{context.event.id}.{saved_settings}", border=False):
        with st.container(horizontal=True):
            settings = WindowSettings(
                _select_day("first_day", saved_settings.first_day, days[0], days[-1]),
                _select_day("last_day", saved_settings.last_day, days[0], days[-1]),
            )
        with st.container(horizontal=True):
            is_submitted = st.form_submit_button(t("window.apply"), type="primary", key="window.apply")
            is_reset = st.form_submit_button(
                t("window.reset"), key="window.reset", disabled=saved_settings == WindowSettings()
            )
        if is_reset:
            context.request_analysis(WindowSettings())
        elif is_submitted:
            with display_errors():
                validate_window_settings(context.results, settings)
                context.request_analysis(settings)
