"""What comes next?"""

import streamlit as st

from pages.components.forecast.controls import render_forecast_settings, select_forecast_measure
from pages.components.posts.filters import render_filter_bar
from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pages.components.shell.view_options import select_tab
from pages.components.widgets import display_errors
from pipeline.core.i18n import t
from pipeline.features.forecast.presenters.backtest import build_backtest_blocks, build_replay_blocks
from pipeline.features.forecast.presenters.forecast import build_alerts_block, build_forecast_blocks
from pipeline.features.forecast.presenters.formatting import format_time, translate_unit_text
from pipeline.features.forecast.queries import load_forecast, select_highest_alert

context = start_page()
selection = render_filter_bar(context, page_filters=("topic",))
measure = select_forecast_measure(context, selection)
with display_errors():
    forecast_result = context.query_cached(load_forecast, selection, measure)
    issue_times, summary_container = forecast_result.issue_times, st.container()
    issue_time = issue_times[-1]
    if len(issue_times) > 1:
        labels = {index: format_time(forecast_result.unit, time) for index, time in enumerate(issue_times)}
        issue_time = issue_times[
            st.select_slider(t("forecast.page.moment"), list(labels), len(issue_times) - 1, labels.__getitem__)
        ]
    *summary_blocks, verdict, thresholds = build_forecast_blocks(forecast_result, issue_time)
    with summary_container:
        render_blocks(summary_blocks, context, "ahead")
    render_blocks([verdict, thresholds], context, "lines")
    fold.enable_fold()
    fold.add_height(150)
    fold.stop_below_fold()

    tab_name, tab = select_tab({name: t(f"forecast.{name}.title") for name in ("alerts", "replay", "record")})
    with tab:
        if tab_name == "alerts":
            if clicked_value := render_blocks([build_alerts_block(forecast_result)], context, "alerts"):
                render_post_list(context, forecast_result.selection, clicked_value)
            elif alert_selection := select_highest_alert(forecast_result):
                st.caption(t("forecast.page.pick"))
                render_post_list(context, alert_selection)
        elif tab_name == "replay":
            render_blocks(build_replay_blocks(forecast_result), context, "replay")
        else:
            step_count = st.slider(translate_unit_text(forecast_result.unit, "ahead"), 1, forecast_result.unit.horizon)
            render_blocks(build_backtest_blocks(forecast_result, step_count), context, "record")
if context.can_edit:
    render_forecast_settings(context)
