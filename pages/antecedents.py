"""Which conditions go with intense negative opinion?"""

import streamlit as st

from pages.components.antecedents.editor import render_antecedent_settings, render_case_editor
from pages.components.rendering.blocks import render_blocks
from pages.components.shell import fold
from pages.components.shell.app_shell import start_page_without_event
from pages.components.shell.progress import render_run_status
from pages.components.shell.view_options import select_tab
from pages.components.widgets import display_errors
from pipeline.core.i18n import t
from pipeline.features.antecedents.case_files import EXAMPLE_SETTINGS, load_example_cases
from pipeline.features.antecedents.presenters import details
from pipeline.features.antecedents.presenters.summary import build_study_summary_blocks, format_set_name
from pipeline.features.antecedents.queries import has_stored_study, load_study, read_study, request_study
from pipeline.features.antecedents.schema import StudyResult
from pipeline.features.antecedents.settings import AntecedentSettings, CaseTable

TAB_MESSAGE_KEYS = {
    "solutions": "page.solutions",
    "necessity": "page.necessity",
    "nca": "nca.title",
    "truth": "truth.title",
    "anchors": "anchors.title",
}


def render_ceilings(result: StudyResult, settings: AntecedentSettings) -> None:
    """Render the necessary condition analysis, with the ceiling of the selected condition."""
    render_blocks([details.build_nca_table(result, settings.permutations)], name="nca")
    ranked_conditions = sorted(result.conditions, key=lambda name: -result.ceilings[name].effects[0])
    labels = {name: format_set_name(result, name) for name in ranked_conditions}
    left, right = st.columns(2)
    condition = left.selectbox(t("antecedents.head.condition"), ranked_conditions, format_func=labels.__getitem__)
    method = right.radio(t("antecedents.page.method"), details.CEILING_METHODS, horizontal=True)
    render_blocks(
        [details.build_ceiling_chart(result, condition), details.build_bottleneck_table(result, method)], name="ceiling"
    )


def render_study(result: StudyResult, table: CaseTable, settings: AntecedentSettings) -> None:
    """Render the summary and the detail tabs of `result`, the study of `table` under `settings`."""
    render_blocks(build_study_summary_blocks(result, table.invented), name="summary")
    tab_name, tab = select_tab({name: t(f"antecedents.{key}") for name, key in TAB_MESSAGE_KEYS.items()})
    with tab:
        match tab_name:
            case "solutions":
                render_blocks(details.build_solution_blocks(result), name=tab_name)
            case "necessity":
                render_blocks([details.build_necessity_table(result)], name=tab_name)
            case "nca":
                render_ceilings(result, settings)
            case "truth":
                render_blocks([details.build_truth_table_block(result)], name=tab_name)
            case "anchors":
                render_blocks([details.build_anchors_table(result)], name=tab_name)


context = start_page_without_event()
fold.enable_fold()
saved_table, settings = context.workspace.load_settings(CaseTable), context.workspace.load_settings(AntecedentSettings)
table = saved_table if saved_table.cases else load_example_cases()
if not saved_table.cases:
    st.caption(t("antecedents.page.empty"))
    settings = EXAMPLE_SETTINGS if settings == AntecedentSettings() else settings
with st.container(), display_errors():
    if settings.outcome not in table.columns:
        st.info(t("antecedents.page.no_outcome"))
    elif context.can_edit:
        study_event = request_study(context.workspace, table, settings)
        results = study_event.load_results()
        render_run_status(context, study_event, results)
        if has_stored_study(results):
            render_study(read_study(results), table, settings)
    else:
        render_study(load_study(context.workspace, table, settings), table, settings)
fold.stop_below_fold()
render_case_editor(context, saved_table, table)
if context.can_edit:
    render_antecedent_settings(context, table, settings)
