"""Antecedent analysis through the command line, the presenters and the page."""

from dataclasses import replace

import polars as pl
import pytest

from pipeline.cli import main
from pipeline.features.antecedents import queries
from pipeline.features.antecedents.case_files import EXAMPLE_SETTINGS, load_example_cases, read_cases
from pipeline.features.antecedents.event_cases import fill_case_table
from pipeline.features.antecedents.presenters import details
from pipeline.features.antecedents.presenters.summary import build_antecedents_section
from pipeline.features.antecedents.queries import load_study, request_study
from pipeline.features.antecedents.settings import AntecedentSettings, Case, CaseTable
from pipeline.features.registry import execute_run
from pipeline.posts.selection import select_posts
from pipeline.rendering.blocks import Table, Text
from pipeline.rendering.writers.excel import render_tables_xlsx
from tests.support import open_page

CASES_CSV = ",A,B,Y\np,0.9,0.8,0.9\nq,0.8,0.1,0.7\nr,0.2,0.9,0.1\ns,0.1,0.2,0.2\nt,0.7,0.6,0.8\nu,0.3,0.3,0.1\n"


def execute_queued_runs(workspace):
    while run := workspace.run_queue.claim_next_run():
        execute_run(workspace, run)


def run_antecedents_command(tmp_path, text, *options):
    (tmp_path / "cases.csv").write_text(text)
    return main(["antecedents", str(tmp_path / "cases.csv"), "--out", str(tmp_path / "out"), "--lang", "en", *options])


def click_button(app, label):
    next(button for button in app.button if button.label.startswith(label)).click().run()
    assert not app.exception
    assert not app.error


def test_command_writes_expected_solutions(tmp_path):
    assert run_antecedents_command(tmp_path, CASES_CSV, "--outcome", "Y") == 0
    solutions = pl.read_csv(tmp_path / "out" / "solutions.csv")
    assert solutions["term"].to_list() == ["A", "all"] * 3
    # Σ A = 3, Σ Y = 2.8, Σ min(A, Y) = 2.6 and Σ min(A, Y, 1 - Y) = 0.9.
    actual = solutions.select("consistency", "pri", "coverage").row(1)
    assert actual == pytest.approx((2.6 / 3, 1.7 / 2.1, 2.6 / 2.8), abs=1e-6)


def test_no_sufficient_row_gives_an_empty_file_and_the_reason(tmp_path, capsys):
    assert run_antecedents_command(tmp_path, CASES_CSV, "--outcome", "Y", "--cutoff", "1") == 0
    assert pl.read_csv(tmp_path / "out" / "solutions.csv").is_empty()
    assert "no solution" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "options", "expected_message"),
    [
        (CASES_CSV + "v,high,0,0\n", ["--outcome", "Y"], 'row 8, column "A": "high"'),
        (CASES_CSV + "v,0,,0\n", ["--outcome", "Y"], 'row 8, column "B"'),
        (CASES_CSV, ["--outcome", "Z"], "A, B, Y"),
        (CASES_CSV, ["--outcome", "Y", "--cutoff", "80"], "at most 1"),
        ("case,Y\np,1\nq,0\n", ["--outcome", "Y"], "three columns"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(tmp_path, capsys, text, options, expected_message):
    assert run_antecedents_command(tmp_path, text, *options) == 1
    stderr = capsys.readouterr().err
    assert "cases.csv" in stderr
    assert expected_message in stderr


def test_a_downloaded_table_can_be_uploaded_again(tmp_path):
    from pages.components.antecedents.editor import _build_case_frame

    (tmp_path / "cases.xlsx").write_bytes(
        render_tables_xlsx([Table("案例表", _build_case_frame(load_example_cases()))])
    )
    assert read_cases(tmp_path / "cases.xlsx", "cases.xlsx", True) == replace(load_example_cases(), invented=False)


def test_fill_case_table_preserves_existing_values():
    table = CaseTable(("media", "activity", "own"), (Case("a", (7, None, None)),))
    actual = fill_case_table(table, [("a", {"media": 1, "activity": 2}), ("b", {"media": 3})])
    assert actual.cases == (Case("a", (7, 2, None)), Case("b", (3, None, None)))


def test_the_page_shows_the_example_until_events_fill_the_table(event, workspace):
    app = open_page("antecedents", event, "en")
    assert not app.metric
    execute_queued_runs(workspace)
    assert "invented" in app.run().warning[0].value
    click_button(app, "Fill from stored events")
    table = workspace.load_settings(CaseTable)
    measurements = dict(zip(table.columns, table.cases[0].values, strict=True))
    assert measurements["negative_posts"] == len(
        select_posts(event.load_results()).filter(polarity="negative").collect()
    )
    assert measurements["activity"] >= 1
    assert measurements["government"] is None
    execute_queued_runs(workspace)
    assert "at least 5" in app.run().info[0].value


def test_an_upload_replaces_the_table_and_its_settings(workspace):
    app = open_page("antecedents", language="en")
    app.file_uploader[0].set_value(("mine.csv", CASES_CSV.encode(), "text/csv")).run()
    assert not workspace.load_settings(CaseTable).cases
    click_button(app, "Replace the table")
    assert "Choose the column to explain" in app.info[0].value
    outcome_selector = next(selectbox for selectbox in app.selectbox if selectbox.label == "Outcome")
    assert outcome_selector.value is None
    outcome_selector.set_value("Y")
    app.button(key="antecedents.save").click().run()
    assert workspace.load_settings(AntecedentSettings).outcome == "Y"
    execute_queued_runs(workspace)
    assert app.run().metric[0].value == "6"
    assert not workspace.list_events()
    app.number_input[0].set_value(0.9)
    app.button(key="antecedents.save").click().run()
    assert workspace.load_settings(AntecedentSettings).cutoff == 0.9


def test_edit_does_not_overwrite_concurrent_change(workspace):
    workspace.save_settings(CaseTable(("a", "negative_posts"), (Case("one", (1, 1)),)))
    app = open_page("antecedents", language="en")
    concurrent_table = CaseTable(("a", "negative_posts"), (Case("two", (0, 1)),))
    workspace.save_settings(concurrent_table)
    app.button(key="cases.save").click().run()
    assert "changed elsewhere" in app.error[0].value
    assert workspace.load_settings(CaseTable) == concurrent_table


def test_report_section_lists_configurations_with_synthetic_warning():
    section = build_antecedents_section(load_study(None, load_example_cases(), EXAMPLE_SETTINGS), is_synthetic=True)
    assert any(isinstance(block, Text) and "虚构" in block.text for block in section.blocks)
    chart, solution = (block.rows for block in section.blocks if isinstance(block, Table))
    assert ("回应快", "", "⊗ 核心") in chart.rows()
    assert solution[2, 0] == "2. 公共安全与突发事件 且 回应慢 且 媒体参与多"


@pytest.mark.parametrize("settings", [EXAMPLE_SETTINGS, replace(EXAMPLE_SETTINGS, cutoff=1.0, least_cases=50)])
def test_stored_study_equals_computed_study(workspace, monkeypatch, settings):
    def format_blocks(study):
        blocks = [
            build_antecedents_section(study, is_synthetic=True),
            *details.build_solution_blocks(study),
            details.build_necessity_table(study),
            details.build_nca_table(study, settings.permutations),
            details.build_truth_table_block(study),
            details.build_anchors_table(study),
            *(details.build_bottleneck_table(study, method) for method in details.CEILING_METHODS),
            *(details.build_ceiling_chart(study, condition) for condition in study.conditions),
        ]
        with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=-1, fmt_str_lengths=1000, fmt_float="full"):
            return repr(blocks)

    table = load_example_cases()
    expected = format_blocks(load_study(workspace, table, settings))
    request_study(workspace, table, settings)
    execute_queued_runs(workspace)
    monkeypatch.delattr(queries, "run_study")
    assert format_blocks(load_study(workspace, table, settings)) == expected
    request_study(workspace, table, settings)
    assert not workspace.run_queue.has_pending_runs()
