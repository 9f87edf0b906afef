"""The what-if page's controls."""

import streamlit as st

from pages.components.shell.context import EventContext
from pipeline.core.formatting import format_datetime
from pipeline.core.i18n import t
from pipeline.features.spread.rounds import Rounds, check_simulation_size, get_intervention_round
from pipeline.features.spread.schema import SPREAD_STEP, WHATIF_STEP, SpreadMetadata
from pipeline.features.spread.settings import WhatIfSettings


def _translate_label(name: str) -> str:
    return t(f"spread.whatif.page.{name}")


def render_whatif_form(context: EventContext, metadata: SpreadMetadata) -> None:
    """Render the simulation settings and queue the `whatif` step on submit. `metadata` is that of the spread step."""
    settings, rounds = context.event.load_settings(WhatIfSettings), Rounds(**metadata["rounds"])
    check_simulation_size(metadata["accounts"], rounds)
    times = {round_index: format_datetime(time) for round_index, time in enumerate(rounds.starts) if round_index}
    default_round = get_intervention_round(
        context.results[SPREAD_STEP].read_table("nodes", ["joined"])["joined"], rounds, settings
    )
    with st.form(f"whatif.{context.event.id}"):
        st.caption(_translate_label("intro"))
        top_columns, bottom_columns = st.columns(2, gap="large"), st.columns(2, gap="large")
        response_round = top_columns[0].select_slider(
            _translate_label("when"), list(times), default_round, times.__getitem__
        )
        reach_percent = top_columns[1].slider(_translate_label("reach"), 0.0, 25.0, 100 * settings.reach, 0.5)
        boost = bottom_columns[0].slider(
            _translate_label("boost"), 0.0, 1.0, settings.boost, 0.05, help=_translate_label("boost_help")
        )
        nudge = bottom_columns[1].slider(
            _translate_label("nudge"), 0.0, 1.0, settings.nudge, 0.05, help=_translate_label("nudge_help")
        )
        with st.expander(_translate_label("more")):
            columns = st.columns(5)
            stage_count = columns[0].number_input(_translate_label("stages"), 1, 10, settings.stages)
            stage_rounds = columns[1].number_input(_translate_label("stage_rounds"), 1, 12, settings.stage_rounds)
            nudge_after = columns[2].number_input(_translate_label("nudge_after"), 1, 10, settings.nudge_after)
            bound = columns[3].number_input(_translate_label("bound"), 0.1, 2.0, settings.bound, 0.1)
            run_count = columns[4].number_input(_translate_label("runs"), 10, 500, settings.runs, 10)
        if st.form_submit_button(_translate_label("run"), type="primary"):
            plan = WhatIfSettings(
                rounds.starts[response_round],
                reach_percent / 100,
                stage_count,
                stage_rounds,
                boost,
                nudge,
                nudge_after,
                bound,
                run_count,
            )
            context.request_analysis(plan, targets=(WHATIF_STEP,))
