"""The forecast page's choice of series, and its settings."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from pages.components.posts.filters import render_choice_filter
from pages.components.shell.context import EventContext
from pages.components.shell.view_options import select_option
from pages.components.widgets import display_errors, open_lazy_expander
from pipeline.core.i18n import t
from pipeline.features.forecast.schema import MEASURES
from pipeline.features.forecast.settings import ALERT_LEVELS, MAX_WINDOW_HOURS, MIN_WINDOW_HOURS, ForecastSettings
from pipeline.posts.presenters.naming import get_topic_names
from pipeline.posts.selection import Selection


def select_forecast_measure(context: EventContext, selection: Selection) -> str:
    """Render the measure selector and the topic filter, and return the measure."""
    measures = {measure: t(f"forecast.measure.{measure}") for measure in MEASURES}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        measure = select_option("series", t("forecast.page.measure"), measures)
        render_choice_filter("topic", context.query_cached(get_topic_names), selection.topic, width=360)
    if selection.start or selection.stage or selection.polarities:
        st.caption(t("forecast.page.filters"))
    return measure


def _render_level_inputs(name: str, values: Sequence[float | None], **limits: Any) -> tuple[Any, ...]:
    st.caption(t(f"forecast.page.{name}"))
    return tuple(
        column.number_input(t(f"forecast.level.{level}"), value=value, key=f"{name}.{level}.{value}", **limits)
        for column, level, value in zip(st.columns(len(ALERT_LEVELS)), ALERT_LEVELS, values, strict=True)
    )


def render_forecast_settings(context: EventContext) -> None:
    """Render the form for the alert thresholds and forecast settings."""
    if not (expander := open_lazy_expander("settings", t("forecast.page.settings"))):
        return
    settings = context.event.load_settings(ForecastSettings)
    with (
        expander,
        st.form(f"forecast.{context.event.id}", border=False),
        display_errors(),
    ):
        multiples = _render_level_inputs("multiples", settings.multiples, min_value=1.0, max_value=1000.0, step=0.5)
        fixed_thresholds = _render_level_inputs(
            "fixed", settings.fixed_lines or [None] * len(ALERT_LEVELS), min_value=1, max_value=10**9
        )
        columns = st.columns(4)
        min_post_count = columns[0].number_input(t("forecast.page.least"), 1, 10**9, settings.least_posts)
        warning_probability = columns[1].number_input(t("forecast.page.chance"), 0.05, 0.95, settings.warn_chance, 0.05)
        window = columns[2].number_input(
            t("forecast.page.window"),
            MIN_WINDOW_HOURS,
            MAX_WINDOW_HOURS,
            settings.window,
            help=t("forecast.page.window_help"),
        )
        history_days = columns[3].number_input(t("forecast.page.history"), 2, 366, settings.history_days)
        should_adapt = st.checkbox(t("forecast.page.adapt"), settings.adapt)
        if st.form_submit_button(t("forecast.page.apply"), type="primary"):
            context.request_analysis(
                ForecastSettings(
                    window,
                    should_adapt,
                    history_days,
                    multiples,
                    min_post_count,
                    tuple(filter(None, fixed_thresholds)),
                    warning_probability,
                )
            )
