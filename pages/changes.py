"""What is different since the last briefing or stage?"""

from datetime import datetime
from itertools import pairwise

import streamlit as st

from pages.components.posts.post_list import render_post_list
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page
from pipeline.core.formatting import format_datetime
from pipeline.core.i18n import t
from pipeline.posts.presenters.naming import get_stage_names
from pipeline.reporting.changes import build_changes_section, select_comparison_periods
from pipeline.reporting.history import list_earlier_cutoffs

context = start_page()
sources_by_cutoff = list_earlier_cutoffs(context.event, context.results)
baselines: dict[str, tuple[int | None, datetime | None]] = {
    t("report.changes.basis_report", until=format_datetime(until)): (None, until) for until in sources_by_cutoff
}
for (_, previous_stage_name), (stage, stage_name) in reversed(
    list(pairwise(context.query_cached(get_stage_names).items()))
):
    baselines[t("report.changes.basis_stage", now=stage_name, before=previous_stage_name)] = (stage, None)
baselines[t("report.changes.basis_day")] = (None, None)

selected_baseline = st.selectbox(t("report.changes.basis"), list(baselines), width=420)
selected_stage, since = baselines[selected_baseline]
known_sources = sources_by_cutoff[since] if since else ()
fold.enable_fold()
fold.add_height(110)
clicked_value = render_blocks(
    context.query_cached(build_changes_section, selected_stage, since, known_sources), context, selected_baseline
)
render_post_list(
    context, context.query_cached(select_comparison_periods, selected_stage, since)[1].selection, clicked_value
)
