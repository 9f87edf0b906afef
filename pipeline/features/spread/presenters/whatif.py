"""The what-if simulation. Every block here says that it is simulated."""

import polars as pl

from ....core.errors import InsufficientDataError
from ....core.formatting import format_datetime, format_number, format_percent, join_sentences
from ....core.i18n import t
from ....posts.selection import ALL_POSTS, Selection
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Mark, Metric, MetricGroup, Row, Section, Series, Table, Text
from ....storage.results import Result, Results
from ..rounds import Rounds
from ..schema import LEAD_STRATEGY, SPREAD_STEP, STRATEGIES, WHATIF_STEP, WhatIfMetadata
from ..settings import WhatIfSettings

MAX_ERROR_RATIO = 0.9
#: A result depends on α if halving or doubling α leaves less than this share of the mitigation.
MIN_ROBUST_SHARE = 0.5
ARM_COLOURS = {
    "nothing": palette.POLARITY["negative"],
    "degree": palette.PRIMARY,
    "staged": palette.get_category_colour(2),
    "random": palette.get_category_colour(1),
}


def _build_interval_series(arm: str, rows: pl.DataFrame, x_column: str) -> Series:
    x_values, mean, low, high = (rows[name].to_list() for name in (x_column, "mean", "low", "high"))
    return Series(t(f"spread.whatif.arm.{arm}"), x_values, mean, "line", ARM_COLOURS[arm], low, high)


def _build_observed_series(whatif: Result) -> Series:
    observed_table = whatif.read_table("real")
    return Series(
        t("spread.whatif.real"),
        observed_table["time"].to_list(),
        observed_table["negative"].to_list(),
        colour=palette.INK,
    )


def build_validation_verdict(metadata: WhatIfMetadata) -> Text:
    """Build the text that compares the simulation's validation error with the no-change baseline."""
    error, unchanged = metadata["error"], metadata["unchanged_error"]
    fields = {"error": format_number(error, 1), "unchanged": format_number(unchanged, 1)}
    if error < MAX_ERROR_RATIO * unchanged:
        return Text(t("spread.whatif.check.better", **fields))
    return Text(t("spread.whatif.check.worse", **fields), "warning")


def format_alpha_sensitivity(sensitivity: pl.DataFrame) -> str:
    """Format the lead strategy's mitigation with α halved and doubled, from the `sensitivity` table."""
    mitigation = dict(sensitivity.select("scenario", LEAD_STRATEGY).rows())
    halved, doubled = mitigation["alpha_low"], mitigation["alpha_high"]
    is_sensitive = mitigation["base"] > 0 and min(halved, doubled) < MIN_ROBUST_SHARE * mitigation["base"]
    return t(
        f"spread.whatif.lead.{'alpha_sensitive' if is_sensitive else 'alpha'}",
        halved=format_percent(halved),
        doubled=format_percent(doubled),
    )


def build_whatif_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the simulation summary for reports and the page. It covers the whole event, ignoring `selection`."""
    rounds = Rounds(**results[SPREAD_STEP].metadata["rounds"])
    if "whatif" not in {*results.published.keys, *results.published.failures}:
        raise InsufficientDataError("spread.whatif.not_run")
    whatif, settings = results[WHATIF_STEP], results.load_settings(WhatIfSettings)
    response_time, curves = rounds.starts[whatif.metadata["round"]], whatif.read_table("curves")
    reductions = {
        row["strategy"]: row
        for row in whatif.read_table("mitigation").filter(nodes=whatif.metadata["nodes"]).to_dicts()
    }
    shares = {
        arm: {name: format_percent(row[name]) for name in ("mean", "low", "high")} for arm, row in reductions.items()
    }
    outcome = "lower" if reductions[LEAD_STRATEGY]["low"] > 0 else "unclear"
    lead = join_sentences(
        t(
            f"spread.whatif.lead.{outcome}",
            time=format_datetime(response_time),
            nodes=format_number(whatif.metadata["nodes"]),
            **shares[LEAD_STRATEGY],
        ),
        format_alpha_sensitivity(whatif.read_table("sensitivity")),
        t("spread.whatif.lead.paper", **shares["staged"]),
    )

    mean, low, high = map(format_number, curves.filter(arm="nothing").select("mean", "low", "high").row(-1))
    metrics = [Metric(t("spread.whatif.figure.nothing"), mean, t("spread.whatif.figure.range", low=low, high=high))]
    for arm in STRATEGIES:
        label = t("spread.whatif.figure.arm", arm=t(f"spread.whatif.arm.{arm}"))
        metrics.append(Metric(label, shares[arm]["mean"], t("spread.whatif.figure.range", **shares[arm])))
    chart = Chart(
        t("spread.whatif.chart"),
        [
            _build_observed_series(whatif),
            *(_build_interval_series(arm, curves.filter(arm=arm), "time") for arm in ARM_COLOURS),
        ],
        y=Axis(t("spread.whatif.accounts")),
        marks=[Mark(response_time, t("spread.whatif.answer"))],
        note=t("spread.whatif.chart_note", runs=settings.runs),
    )
    remarks = [
        t("spread.whatif.caveat", boost=format_percent(settings.boost, 0), nudge=format_percent(settings.nudge, 0))
    ]
    if any(row["high"] < 0 for row in reductions.values()):
        remarks.append(t("spread.whatif.backfire"))
    best_strategy = max(STRATEGIES, key=lambda arm: reductions[arm]["mean"])
    if reductions[best_strategy]["low"] > reductions[LEAD_STRATEGY]["high"]:
        remarks.insert(
            0, t("spread.whatif.best", arm=t(f"spread.whatif.arm.{best_strategy}"), mean=shares[best_strategy]["mean"])
        )
    caveat = Text(join_sentences(*remarks))
    return Section(
        t("spread.whatif.title"),
        [Text(lead, "lead"), caveat, build_validation_verdict(whatif.metadata), MetricGroup(metrics), chart],
    )


def build_whatif_detail_blocks(results: Results) -> list[Block]:
    """Build the mitigation and validation charts and the sensitivity and intervention tables."""
    whatif = results[WHATIF_STEP]
    by_size = Chart(
        t("spread.whatif.by_size"),
        [
            _build_interval_series(arm, whatif.read_table("mitigation").filter(strategy=arm), "nodes")
            for arm in STRATEGIES
        ],
        Axis(t("spread.whatif.reached")),
        Axis(t("spread.whatif.mitigation"), percent=True),
    )
    return [
        Row([by_size, _build_validation_chart(whatif, results[SPREAD_STEP].metadata["rounds"]["hours"])]),
        _build_sensitivity_table(whatif),
        _build_intervention_table(whatif),
    ]


def _build_validation_chart(whatif: Result, hours: int) -> Chart:
    validation, metadata = whatif.read_table("check"), whatif.metadata
    unchanged = Series(
        t("spread.whatif.check.unchanged"),
        validation["time"].to_list(),
        validation["unchanged"].to_list(),
        "dashed",
        palette.MUTED,
    )
    fit_note = t(
        "spread.whatif.check.note", hours=hours, **{name: f"{metadata[name]:.2g}" for name in ("beta", "mu", "alpha")}
    )
    return Chart(
        t("spread.whatif.check.chart"),
        [_build_observed_series(whatif), _build_interval_series("nothing", validation, "time"), unchanged],
        y=Axis(t("spread.whatif.accounts")),
        note=join_sentences(fit_note, t("spread.whatif.check.assumed") if metadata["mu_is_assumed"] else ""),
    )


def _build_sensitivity_table(whatif: Result) -> Table:
    sensitivity = whatif.read_table("sensitivity").select("scenario", "baseline", "degree", "mean", "low", "high")
    names = pl.Series([t(f"spread.whatif.scenario.{scenario}") for scenario in sensitivity["scenario"]])
    rows = sensitivity.with_columns(scenario=names).rename(lambda name: t(f"spread.whatif.column.{name}"))
    return Table(t("spread.whatif.sensitivity"), rows, rows.columns[2:], digits=0)


def _build_intervention_table(whatif: Result) -> Table:
    rows = whatif.read_table("curves").filter(arm=LEAD_STRATEGY).select("time", "boosted", "nudged", negative="mean")
    return Table(t("spread.whatif.log"), rows.rename(lambda name: t(f"spread.whatif.column.{name}")), digits=0)
