"""Reading case tables from files, and the analysis behind `guanchao antecedents`."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import polars as pl

from ...core.csv_format import encode_csv
from ...core.errors import UserError
from ...core.i18n import LANGUAGES, load_catalogue, t
from ...core.paths import ASSETS_DIRECTORY
from ...storage.output_files import write_output_files
from ...storage.readers.sheets import ROW
from ...storage.readers.tables import read_table
from .algorithms.study import run_study
from .schema import OUTCOME_LEVELS, StudyResult
from .settings import CONDITIONS, OUTCOME, AntecedentSettings, Case, CaseTable

EXAMPLE_CASES_PATH = ASSETS_DIRECTORY / "cases" / "invented.csv"
#: Six conditions, the usual size of such a study. All twelve give more configurations than anyone can read.
EXAMPLE_SETTINGS = AntecedentSettings(
    conditions=("public_safety", "enterprise", "response_hours", "leader_reach", "activity", "media"),
    expectations={"response_hours": "absent"},
    pri_cutoff=0.75,
)


def resolve_column_key(heading: str) -> str:
    """Return the key of a standard column from its name in either language; other headings are unchanged."""
    translations = load_catalogue("antecedents")
    key_by_heading = {
        translations[f"antecedents.column.{key}"][language_code]: key
        for key in (*CONDITIONS, OUTCOME)
        for language_code in LANGUAGES
    }
    return key_by_heading.get(heading, heading)


def read_cases(path: Path, name: str, allow_blanks: bool) -> CaseTable:
    """Read a case table whose first column holds case names and whose other columns hold numbers."""
    cells = read_table(path, name, numbered=True)
    row_numbers = cells.drop_in_place(ROW)
    if cells.width < 3:
        raise UserError("antecedents.error.shape", file=name)
    numbers = cells[:, 1:].select(pl.all().cast(pl.Float64, strict=False))
    for column in numbers.columns:
        invalid_mask = ~numbers[column].is_finite().fill_null(False) & (
            cells[column].is_not_null() | (not allow_blanks)
        )
        for row in invalid_mask.arg_true().head(1):
            value = cells[column][row] or ""
            raise UserError("antecedents.error.number", file=name, row=row_numbers[row], column=column, value=value)
    columns = tuple(map(resolve_column_key, numbers.columns))
    if len(set(columns)) < len(columns):
        raise UserError("antecedents.error.repeated", file=name)
    names = [label or str(row + 1) for row, label in enumerate(cells[:, 0])]
    return CaseTable(columns, tuple(map(Case, names, numbers.rows())))


@cache
def load_example_cases() -> CaseTable:
    """Load the bundled synthetic case table."""
    return replace(read_cases(EXAMPLE_CASES_PATH, EXAMPLE_CASES_PATH.name, allow_blanks=False), invented=True)


def analyze_case_file(
    path: Path, output_directory: Path, outcome: str, cutoff: float = AntecedentSettings.cutoff
) -> list[str]:
    """Analyse the cases at `path`, write CSV tables to `output_directory` and return notes for the user."""
    table = read_cases(path, path.name, allow_blanks=False)
    try:
        result = run_study(table, AntecedentSettings(resolve_column_key(outcome), cutoff=cutoff))
    except UserError as error:
        raise UserError("antecedents.error.in_file", file=path.name, reason=str(error)) from error
    joined_lists = pl.col(pl.List(pl.String)).list.join("; ")
    tables = {f"{name}.csv": rows.with_columns(joined_lists) for name, rows in _build_output_tables(result).items()}
    write_output_files(output_directory, {name: encode_csv(rows, float_precision=6) for name, rows in tables.items()})
    return [*map(str, result.notes), t("antecedents.file.done", n=len(result.cases), folder=output_directory)]


def _build_output_tables(result: StudyResult) -> dict[str, pl.DataFrame]:
    columns = ["solution", "term", "consistency", "pri", "coverage", "unique_coverage", "cases"]
    methods = ("ce_fdh", "cr_fdh")
    ceilings = [
        (name, method_index, method, fit)
        for name, fit in result.ceilings.items()
        for method_index, method in enumerate(methods)
    ]
    return {
        "solutions": pl.DataFrame(schema=columns) if result.solutions is None else result.solutions.select(columns),
        "necessity": result.necessity,
        "truth_table": result.truth_table.with_columns(
            pl.col("row").cast(pl.List(pl.Int8)).list.eval(pl.element().cast(pl.String)).list.join(" ")
        ).rename({"row": " ".join(f"[{name}]" for name in result.conditions)}),
        "calibration": pl.DataFrame(
            [(name, *(anchors or [None] * 3)) for name, anchors in result.anchors.items()],
            schema={"column": pl.String, "out": pl.Float64, "crossover": pl.Float64, "in": pl.Float64},
            orient="row",
        ),
        "nca": pl.DataFrame(
            {"condition": name, "ceiling": method, "effect": fit.effects[method_index], "p": fit.p_values[method_index]}
            for name, method_index, method, fit in ceilings
        ),
        "bottlenecks": pl.DataFrame(
            {"condition": name, "ceiling": method, "outcome_share": level, "least_share": min_share}
            for name, method_index, method, fit in ceilings
            for level, min_share in zip(OUTCOME_LEVELS, fit.bottlenecks[method_index], strict=True)
        ).fill_nan(None),
    }
