"""The tables behind the antecedent analysis: solutions, necessity, NCA, the truth table and the anchors."""

import numpy as np
import polars as pl

from ....core.formatting import format_number, format_percent
from ....core.i18n import t
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Series, Table, Text
from ..schema import OUTCOME_LEVELS, StudyResult
from .summary import SOLUTION_TYPES, build_solution_table, format_column_name, format_set_name, translate_headings

CEILING_METHODS = ("CE-FDH", "CR-FDH")


def build_solution_blocks(result: StudyResult) -> list[Block]:
    """Build a note and one table per solution type; nothing if there is no solution."""
    if result.solutions is None:
        return []
    tables = [build_solution_table(result, result.solutions, solution) for solution in SOLUTION_TYPES]
    return [Text(t("antecedents.solution.note"), "note"), *tables]


def build_necessity_table(result: StudyResult) -> Table:
    """Build the table of necessity measures, most consistent first."""
    rows = result.necessity.sort("consistency", descending=True, maintain_order=True)
    names = [format_set_name(result, name, present) for name, present in rows.select("condition", "present").rows()]
    rows = rows.drop("present").with_columns(condition=pl.Series(names))
    return Table(
        t("antecedents.necessity.title"), translate_headings(rows), digits=3, note=t("antecedents.necessity.note")
    )


def build_nca_table(result: StudyResult, permutations: int) -> Table:
    """Build the table of NCA effect sizes, p-values and accuracy per condition."""
    rows = [
        {t("antecedents.head.condition"): format_set_name(result, name)}
        | {
            f"{method} {label}": values[method_index]
            for method_index, method in enumerate(CEILING_METHODS)
            for label, values in (("d", fit.effects), ("p", fit.p_values))
        }
        | {t("antecedents.head.accuracy"): fit.accuracy}
        for name, fit in result.ceilings.items()
    ]
    title, note = t("antecedents.nca.title"), t("antecedents.nca.note", n=format_number(permutations))
    return Table(title, pl.DataFrame(rows), [t("antecedents.head.accuracy")], 3, note=note)


def build_bottleneck_table(result: StudyResult, method: str) -> Table:
    """Build the bottleneck table for the ceiling `method`, in each condition's raw units."""
    rows = []
    for name, fit in result.ceilings.items():
        shares = fit.bottlenecks[CEILING_METHODS.index(method)]
        sign, digits = "≤" if result.is_decreasing(name) else "≥", 0 if np.ptp(result.raw_values[name]) >= 100 else 2
        cells = [
            "NA" if np.isnan(share) else f"{sign} {format_number(value, digits)}" if share else "NN"
            for share, value in zip(shares, result.from_share(name, shares), strict=True)
        ]
        rows.append([format_column_name(name), *cells])
    headings = [t("antecedents.head.condition"), *(format_percent(level, 0) for level in OUTCOME_LEVELS)]
    title = t("antecedents.bottleneck.title", method=method)
    return Table(title, pl.DataFrame(rows, headings, orient="row"), note=t("antecedents.bottleneck.note"))


def build_ceiling_chart(result: StudyResult, condition: str) -> Chart:
    """Build the scatter plot of `condition` against the outcome, with its ceiling lines."""
    fit = result.ceilings[condition]
    x, y = (result.to_share(column).tolist() for column in (condition, result.outcome))
    corner_x, corner_y = np.vstack([fit.corners, [1, 1]]).T.tolist()
    series = [
        Series(t("antecedents.figure.cases"), x, y, "points", palette.PRIMARY, hover=result.cases.tolist()),
        Series(CEILING_METHODS[0], corner_x, corner_y, "step", palette.POLARITY["negative"]),
    ]
    if len(fit.corners) > 1:
        intercept, slope = fit.line
        series.append(
            Series(CEILING_METHODS[1], [0, 1], [intercept, intercept + slope], "dashed", palette.get_category_colour(1))
        )
    x_axis, y_axis = (Axis(format_set_name(result, name), True, (-0.03, 1.03)) for name in (condition, result.outcome))
    return Chart(
        t("antecedents.nca.plot", name=x_axis.label), series, x_axis, y_axis, note=t("antecedents.nca.plot_note")
    )


def build_truth_table_block(result: StudyResult) -> Table:
    """Build the table of observed configurations with their fit measures and cases."""
    rows = result.truth_table
    fit = rows.select(
        pl.col("cases").list.len().alias("n"), "consistency", "pri", "sufficient", cases=pl.col("cases").list.join(", ")
    )
    # The brackets keep a user's column name from clashing with a heading.
    condition_columns = pl.DataFrame(
        rows["row"].to_numpy(), [f"[{format_set_name(result, name)}]" for name in result.conditions], orient="row"
    )
    note = t(
        "antecedents.truth.note", rows=len(rows), remainders=format_number(2 ** len(result.conditions) - len(rows))
    )
    return Table(
        t("antecedents.truth.title"),
        translate_headings(fit[:, :-1]).hstack(condition_columns).hstack(translate_headings(fit[:, -1:])),
        digits=3,
        note=note,
    )


def build_anchors_table(result: StudyResult) -> Table:
    """Build the table of calibration anchors per column."""
    rows = [(format_column_name(name), *(anchors or [None] * 3)) for name, anchors in result.anchors.items()]
    schema = {"column": pl.String, "out": pl.Float64, "crossover": pl.Float64, "full": pl.Float64}
    table = translate_headings(pl.DataFrame(rows, schema, orient="row"))
    return Table(t("antecedents.anchors.title"), table, note=t("antecedents.anchors.note"))
