"""Which combinations of conditions go with intense negative opinion, across a table of cases."""

from collections.abc import Sequence

import polars as pl

from ....core.formatting import format_list, format_number, format_percent, join_sentences
from ....core.i18n import t
from ....rendering.blocks import Block, Metric, MetricGroup, Section, Table, Text
from ..schema import ABSENT, ANY, OVERALL_TERM, PRESENT, StudyResult
from ..settings import CONDITIONS, DECREASING_CONDITIONS, NUMERIC_CONDITIONS, OUTCOME

SOLUTION_TYPES = ("intermediate", "parsimonious", "conservative")
MIN_NECESSITY_CONSISTENCY, MIN_NECESSITY_RELEVANCE = 0.9, 0.5
MAX_CHART_TERMS = 5
_SYMBOLS = {(PRESENT, True): "●", (ABSENT, True): "⊗", (PRESENT, False): "•", (ABSENT, False): "×"}


def format_column_name(column: str) -> str:
    """Return the translated name of a standard `column`, or a custom column's own name."""
    return t(f"antecedents.column.{column}") if column in (*CONDITIONS, OUTCOME) else column


def format_set_name(result: StudyResult, column: str, present: bool = True) -> str:
    """Return the label of the set of `column`, or of its negation if not `present`."""
    if column in (*NUMERIC_CONDITIONS, OUTCOME):
        has_default_direction = result.is_decreasing(column) == (column in DECREASING_CONDITIONS)
        return t(f"antecedents.{'present' if present == has_default_direction else 'absent'}.{column}")
    return format_column_name(column) if present else t("antecedents.not", name=format_column_name(column))


def translate_headings(rows: pl.DataFrame) -> pl.DataFrame:
    """Return `rows` with translated column names."""
    return rows.rename(lambda name: t(f"antecedents.head.{name}"))


def _format_term(result: StudyResult, values: Sequence[int]) -> str:
    names = [
        format_set_name(result, name, value == PRESENT)
        for name, value in zip(result.conditions, values, strict=True)
        if value != ANY
    ]
    return f" {t('antecedents.and')} ".join(names) or t("antecedents.solution.any")


def _format_symbol(value: int, core: bool) -> str:
    return (
        "" if value == ANY else f"{_SYMBOLS[value, core]} {t('antecedents.core' if core else 'antecedents.peripheral')}"
    )


def _build_configuration_table(result: StudyResult, terms: pl.DataFrame) -> Table:
    visible_terms = terms.head(MAX_CHART_TERMS)
    columns = {t("antecedents.head.condition"): [format_set_name(result, name) for name in result.conditions]}
    for term_number, (values, core) in enumerate(visible_terms.select("values", "core").rows(), start=1):
        columns[t("antecedents.chart.column", n=term_number)] = list(map(_format_symbol, values, core))
    configuration_rows = pl.DataFrame(columns).filter(pl.any_horizontal(pl.nth(range(1, len(columns))) != ""))
    truncation_note = (
        t("antecedents.chart.more", total=len(terms), n=MAX_CHART_TERMS) if len(terms) > MAX_CHART_TERMS else ""
    )
    return Table(
        t("antecedents.chart.title"),
        configuration_rows,
        note=join_sentences(t("antecedents.chart.note"), truncation_note),
    )


def build_solution_table(result: StudyResult, solutions: pl.DataFrame, solution: str) -> Table:
    """Build the table of `solution`: the overall row, then its terms, numbered as in the configuration table."""
    rows = solutions.filter(solution=solution).sort(pl.col("term") != OVERALL_TERM, maintain_order=True)
    terms = [
        f"{term_number}. {_format_term(result, values)}"
        for term_number, values in enumerate(rows["values"][1:], start=1)
    ]
    rows = rows.select(
        pl.Series("term", [t("antecedents.solution.whole"), *terms]),
        "consistency",
        "pri",
        raw_coverage="coverage",
        unique_coverage="unique_coverage",
        n=pl.col("cases").list.len(),
    )
    return Table(t(f"antecedents.solution.{solution}"), translate_headings(rows), digits=3)


def _format_necessary_conditions(result: StudyResult) -> str:
    necessary_rows = result.necessity.filter(
        pl.col("consistency") >= MIN_NECESSITY_CONSISTENCY, pl.col("relevance") >= MIN_NECESSITY_RELEVANCE
    )
    names = [
        format_set_name(result, name, present) for name, present in necessary_rows.select("condition", "present").rows()
    ]
    return t("antecedents.necessary", conditions=format_list(names)) if names else t("antecedents.none_necessary")


def build_study_summary_blocks(result: StudyResult, is_synthetic: bool) -> list[Block]:
    """Build the lead, warnings, metrics and configuration table of the intermediate solution."""
    message_fields = {"cases": len(result.cases), "outcome": format_set_name(result, result.outcome)}
    warning_blocks = [Text(t("antecedents.invented"), "warning")] if is_synthetic else []
    for note in result.notes:
        fields = {name: format_column_name(value) if name == "column" else value for name, value in note.fields.items()}
        warning_blocks.append(Text(t(note.key, **fields), "note" if ".ambiguous." in note.key else "warning"))
    if result.solutions is None:
        return [
            Text(t("antecedents.lead_none", **message_fields), "lead"),
            *warning_blocks,
            Text(_format_necessary_conditions(result)),
        ]

    intermediate_rows = result.solutions.filter(solution="intermediate")
    terms, overall_row = intermediate_rows[:-1], intermediate_rows.row(-1, named=True)
    lead = t("antecedents.lead", n=len(terms), coverage=format_percent(overall_row["coverage"], 0), **message_fields)
    top_term_text = t("antecedents.widest", term=_format_term(result, terms["values"][0]))
    metrics = [
        Metric(
            t("antecedents.figure.cases"),
            format_number(len(result.cases)),
            t("antecedents.figure.conditions", n=len(result.conditions)),
        ),
        Metric(t("antecedents.figure.terms"), format_number(len(terms)), t("antecedents.solution.intermediate")),
        *(
            Metric(
                t(f"antecedents.head.{name}"),
                format_number(overall_row[name], 3),
                help=t(f"antecedents.figure.{name}_help"),
            )
            for name in ("consistency", "coverage")
        ),
    ]
    body = Text(join_sentences(top_term_text, _format_necessary_conditions(result), t("antecedents.caveat")))
    return [Text(lead, "lead"), body, *warning_blocks, MetricGroup(metrics), _build_configuration_table(result, terms)]


def build_antecedents_section(result: StudyResult, is_synthetic: bool) -> Section:
    """Build the report section: the summary and the intermediate solution."""
    terms = [] if result.solutions is None else [build_solution_table(result, result.solutions, "intermediate")]
    return Section(t("antecedents.title"), [*build_study_summary_blocks(result, is_synthetic), *terms])
