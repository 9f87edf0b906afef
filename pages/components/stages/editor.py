"""Choosing how the event is divided into stages."""

from dataclasses import replace
from typing import get_args

import polars as pl
import streamlit as st

from pages.components.shell.context import EventContext
from pages.components.widgets import display_errors, escape_markdown
from pipeline.core.i18n import get_language, t
from pipeline.features.stages.manual_stages import parse_manual_stages, validate_manual_stages
from pipeline.features.stages.search_index import parse_index_series
from pipeline.posts.schema import STAGES_STEP
from pipeline.posts.selection import ALL_POSTS, get_time_range
from pipeline.posts.settings import Phase, StageDefinition, StageMethod, StageSettings
from pipeline.storage.readers.tables import read_table


def _edit_onset(context: EventContext, settings: StageSettings) -> StageSettings:
    first_date, last_date = (edge.date() for edge in context.query_cached(get_time_range, ALL_POSTS))
    min_date = min(settings.onset or first_date, first_date.replace(year=first_date.year - 1, day=1))
    onset = st.date_input(
        t("topics.stages.onset"),
        settings.onset,
        min_date,
        max(settings.onset or last_date, last_date),
        format="YYYY-MM-DD",
        width=260,
    )
    return replace(settings, onset=onset)


def _edit_search_index(context: EventContext, settings: StageSettings) -> StageSettings | None:
    if upload := st.file_uploader(t("topics.stages.index_file"), ["csv", "tsv", "txt", "xlsx", "xls"]):
        table = read_table(
            context.event.get_attachment_path(context.event.add_attachment(upload.name, upload)), upload.name
        )
        series = parse_index_series(table, upload.name, context.query_cached(get_time_range, ALL_POSTS)[0].year)
        column = st.selectbox(t("topics.stages.index_column"), list(series), width=260)
        settings = replace(settings, index=series[column])
    if not settings.index:
        return None
    first_date, last_date = settings.index[0][0], settings.index[-1][0]
    st.caption(escape_markdown(t("topics.stages.index_read", n=len(settings.index), first=first_date, last=last_date)))
    return settings


def _edit_manual_stages(context: EventContext, settings: StageSettings) -> StageSettings:
    """Render the manual stage editor, prefilled with the current stages so that changing one boundary or name is one
    edit.
    """
    stages = settings.by_hand
    if (result := context.results.get(STAGES_STEP)) and (settings.method != "manual" or not stages):
        current_stages = result.read_table("stages").select(pl.col("start").dt.replace_time_zone(None), "phase", "name")
        stages = tuple(StageDefinition(*row) for row in current_stages.rows())
    phases = {t(f"topics.phase.{phase}"): phase for phase in get_args(Phase)}
    rows = [(stage.start, t(f"topics.phase.{stage.phase}"), stage.name) for stage in stages]
    # No column is `required`, since the editor omits an added row that lacks a required value.
    column_config = {
        "start": st.column_config.DatetimeColumn(t("topics.column.start"), format="YYYY-MM-DD HH:mm", step=3600),
        "phase": st.column_config.SelectboxColumn(t("topics.column.phase"), options=list(phases)),
        "name": st.column_config.TextColumn(t("topics.column.own_name"), max_chars=30),
    }
    table = pl.DataFrame(rows, schema={"start": pl.Datetime, "phase": pl.String, "name": pl.String}, orient="row")
    edited_table = st.data_editor(
        table.to_pandas(),
        column_config=column_config,
        num_rows="dynamic",
        hide_index=True,
        key=f"stages.{context.results.published.keys.get('stages')}.{get_language()}",
    )
    input_rows = [(start, phases.get(phase), name) for start, phase, name in pl.from_pandas(edited_table).rows()]
    return replace(settings, by_hand=parse_manual_stages(input_rows))


def render_stage_settings(context: EventContext) -> None:
    """Render the segmentation method selector and the selected method's inputs."""
    saved_settings = context.event.load_settings(StageSettings)
    methods: dict[StageMethod, str] = {method: t(f"topics.method.{method}.name") for method in get_args(StageMethod)}
    method = st.radio(
        t("topics.stages.method"),
        list(methods),
        list(methods).index(saved_settings.method),
        methods.__getitem__,
        horizontal=True,
    )
    st.caption(t(f"topics.method.{method}.help"))
    with display_errors():
        edit_settings = {"weeks": _edit_onset, "index": _edit_search_index, "manual": _edit_manual_stages}.get(method)
        settings = edit_settings(context, saved_settings) if edit_settings else saved_settings
        if st.button(t("topics.apply"), type="primary", disabled=settings is None, key="stages.apply") and settings:
            if method == "manual":
                validate_manual_stages(settings.by_hand, *context.query_cached(get_time_range, ALL_POSTS))
            context.request_analysis(replace(settings, method=method))
