"""Editing the case table and the settings of its analysis."""

from dataclasses import replace

import polars as pl
import streamlit as st

from pages.components.rendering.blocks import render_blocks
from pages.components.shell.context import PageContext
from pages.components.widgets import bind_language, display_errors, write_temporary_upload
from pipeline.core.errors import InsufficientDataError, UserError
from pipeline.core.formatting import MISSING_VALUE_TEXT
from pipeline.core.i18n import get_language, t
from pipeline.engine.step import build_cache_key
from pipeline.features.antecedents.case_files import read_cases
from pipeline.features.antecedents.event_cases import fill_case_table, measure_event
from pipeline.features.antecedents.presenters.summary import format_column_name
from pipeline.features.antecedents.settings import (
    EVENT_TYPES,
    SUBJECT_TYPES,
    AntecedentSettings,
    Case,
    CaseTable,
    check_anchors,
)
from pipeline.posts.schema import POSTS_STEP
from pipeline.rendering.blocks import Table

_ANCHOR_NAMES = ("out", "crossover", "full")


def _translate_label(name: str) -> str:
    return t(f"antecedents.page.{name}")


def _build_case_frame(table: CaseTable) -> pl.DataFrame:
    # The trailing space keeps the name's heading apart from the other columns, whose headings are trimmed.
    schema = {f"{t('antecedents.head.case')} ": pl.String} | {
        format_column_name(name): pl.Float64 for name in table.columns
    }
    return pl.DataFrame([(case.name, *case.values) for case in table.cases], schema, orient="row")


def _build_workbook(table: CaseTable) -> bytes:
    from pipeline.rendering.writers.excel import render_tables_xlsx

    return render_tables_xlsx([Table(_translate_label("cases"), _build_case_frame(table))])


def render_case_editor(context: PageContext, saved_table: CaseTable, displayed_table: CaseTable) -> None:
    """Render the case table editor. `displayed_table` is the synthetic example while `saved_table` is empty."""
    with st.expander(_translate_label("cases")):
        if displayed_table.invented or not context.can_edit:
            render_blocks(
                [
                    Table(
                        "",
                        _build_case_frame(displayed_table),
                        note=t("antecedents.invented") if displayed_table.invented else "",
                    )
                ],
                name="cases",
            )
        if context.can_edit:
            with display_errors():
                _render_case_form(context, saved_table)
            with display_errors():
                _render_fill_button(context)
            with display_errors():
                _render_case_uploader(context)
        st.download_button(
            _translate_label("download"),
            bind_language(lambda: _build_workbook(displayed_table)),
            "cases.xlsx",
            on_click="ignore",
        )


def _render_case_form(context: PageContext, table: CaseTable) -> None:
    """Render the case form.

    Saving fails if the stored table differs from the displayed one, which protects another session's edit.
    """
    displayed_table, st.session_state["cases.drawn"] = st.session_state.get("cases.drawn", table), table
    binary_column = st.column_config.NumberColumn(min_value=0, max_value=1)
    with st.form("cases", border=False):
        st.caption(_translate_label("edit"))
        edited_rows = st.data_editor(
            _build_case_frame(table),
            num_rows="dynamic",
            placeholder=MISSING_VALUE_TEXT,
            column_config={format_column_name(name): binary_column for name in (*EVENT_TYPES, *SUBJECT_TYPES)},
            key=build_cache_key("cases", table, get_language()),
        )
        if st.form_submit_button(_translate_label("save"), type="primary", key="cases.save"):
            rows = [row for row in edited_rows.fill_nan(None).rows() if any(value is not None for value in row)]
            cases = tuple(
                Case(name or str(row_number), tuple(values)) for row_number, (name, *values) in enumerate(rows, start=1)
            )

            def apply_edit(stored_table: CaseTable) -> CaseTable:
                if stored_table != displayed_table:
                    raise UserError("antecedents.error.stale")
                return replace(stored_table, cases=cases) if cases else CaseTable()

            _finish_table_update(context, context.workspace.update_settings(CaseTable, apply_edit), table)


def _render_fill_button(context: PageContext) -> None:
    if st.button(_translate_label("fill"), help=_translate_label("fill_help")):
        event_results = [
            (event.name, event.load_results()) for event in context.workspace.list_events() if not event.demo
        ]
        event_measures = [(name, measure_event(results)) for name, results in event_results if POSTS_STEP in results]
        if not event_measures:
            raise InsufficientDataError("antecedents.page.no_events")
        context.workspace.update_settings(CaseTable, lambda table: fill_case_table(table, event_measures))
        st.rerun()


def _render_case_uploader(context: PageContext) -> None:
    if upload := st.file_uploader(_translate_label("upload"), ["csv", "tsv", "txt", "xlsx", "xls"], max_upload_size=5):
        with write_temporary_upload(upload) as path:
            table = read_cases(path, upload.name, allow_blanks=True)
        if st.button(t("antecedents.page.replace", n=len(table.cases))):
            previous_table = context.workspace.load_settings(CaseTable)
            context.workspace.save_settings(table)
            _finish_table_update(context, table, previous_table)


def _finish_table_update(context: PageContext, table: CaseTable, previous_table: CaseTable) -> None:
    """Reset the settings if the columns changed, because they refer to column names, then rerun the page."""
    if table.columns != previous_table.columns:
        context.workspace.save_settings(AntecedentSettings())
    st.rerun()


def render_antecedent_settings(context: PageContext, table: CaseTable, settings: AntecedentSettings) -> None:
    """Render the form for the outcome, conditions, cutoffs, anchors and expectations."""
    names = {column: format_column_name(column) for column in table.columns}
    expectation_labels: dict[object, str] = {
        expectation: t(f"antecedents.expect.{expectation}") for expectation in ("present", "absent", "either")
    }
    headings = {name: t(f"antecedents.head.{name}") for name in ("column", *_ANCHOR_NAMES, "expectation")}
    rows = pl.DataFrame(
        [
            (names[column], *settings.anchors.get(column, [None] * 3), settings.expectations.get(column, "present"))
            for column in table.columns
        ],
        {"column": pl.String, **dict.fromkeys(_ANCHOR_NAMES, pl.Float64), "expectation": pl.String},
        orient="row",
    )
    expectation_column = st.column_config.SelectboxColumn(
        headings["expectation"],
        options=list(map(str, expectation_labels)),
        format_func=expectation_labels.__getitem__,
        required=True,
    )
    with (
        st.expander(_translate_label("settings"), expanded=settings.outcome not in names),
        st.form(build_cache_key("settings", table.columns, settings), border=False),
        display_errors(),
    ):
        columns = st.columns(4)
        index = table.columns.index(settings.outcome) if settings.outcome in names else None
        outcome = columns[0].selectbox(
            _translate_label("outcome"), table.columns, index, names.__getitem__, placeholder=_translate_label("choose")
        )
        cutoff = columns[1].number_input(_translate_label("cutoff"), 0.5, 1.0, settings.cutoff, 0.05)
        pri_cutoff = columns[2].number_input(_translate_label("pri"), 0.0, 1.0, settings.pri_cutoff, 0.05)
        min_case_count = columns[3].number_input(_translate_label("least"), 1, 100, settings.least_cases)
        saved_conditions = [column for column in settings.conditions if column in names]
        conditions = st.multiselect(
            _translate_label("conditions"),
            table.columns,
            saved_conditions,
            names.__getitem__,
            placeholder=t("posts.all"),
        )
        st.caption(_translate_label("anchors"))
        edited_rows = st.data_editor(
            rows,
            column_config=headings | {"expectation": expectation_column},
            disabled=["column"],
            hide_index=True,
            placeholder=MISSING_VALUE_TEXT,
        )
        if st.form_submit_button(_translate_label("save"), type="primary", key="antecedents.save"):
            if outcome is None:
                raise UserError("antecedents.page.no_outcome")
            rows_by_column = dict(zip(table.columns, edited_rows.fill_nan(None).rows(), strict=True))
            anchors = {column: row[1:4] for column, row in rows_by_column.items() if row[1:4] != (None,) * 3}
            for column, anchor_values in anchors.items():
                check_anchors(names[column], anchor_values)
            expectations = {column: row[4] for column, row in rows_by_column.items() if row[4] != "present"}
            context.workspace.save_settings(
                AntecedentSettings(
                    outcome, tuple(conditions), anchors, expectations, cutoff, pri_cutoff, min_case_count
                )
            )
            st.rerun()
