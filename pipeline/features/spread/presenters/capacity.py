"""Event intensity, expression capacity, and the classes of influencer nodes over time."""

import math

import polars as pl

from ....core.formatting import format_datetime, format_number, format_percent
from ....core.i18n import t
from ....rendering import palette
from ....rendering.blocks import Axis, Block, Chart, Row, Series, Table, Text
from ....storage.results import Result, Results
from ..schema import SPREAD_STEP
from ..settings import SpreadSettings
from .cascades import translate_spread_headers

MAX_INTENSITY_POINTS = 500


def build_capacity_blocks(results: Results) -> list[Block]:
    """Build the influencer class charts, intensity chart, capacity histogram and wave table."""
    spread, settings = results[SPREAD_STEP], results.load_settings(SpreadSettings)
    classes = spread.read_table("classes").to_dict(as_series=False)
    times, accounts = classes["time"], Axis(t("spread.column.accounts"))
    polarity_series = [
        Series(
            t(f"spread.capacity.{name}"),
            times,
            classes[name],
            "dashed" if name == polarity else "line",
            palette.POLARITY[polarity],
        )
        for polarity in ("negative", "positive")
        for name in (f"active_{polarity}", polarity)
    ]
    activity_series = [
        Series(t(f"spread.capacity.{name}"), times, classes[name], "area", colour)
        for name, colour in (("active", palette.PRIMARY), ("inactive", palette.SOFT))
    ]
    summary = t(
        "spread.capacity.summary",
        n=format_number(spread.metadata["influencers"]),
        negative=format_number(max(classes["negative"])),
        active=format_number(max(classes["active_negative"])),
        now=format_number(classes["active_negative"][-1]),
    )
    rule = t("spread.capacity.rule", eta=f"{settings.eta:g}", theta=settings.theta)
    charts = [
        Chart(t("spread.capacity.classes"), polarity_series, y=accounts),
        Chart(t("spread.capacity.activity"), activity_series, y=accounts, stacked=True, note=rule),
    ]
    return [
        Text(summary),
        Row(charts),
        Row([_build_intensity_chart(spread), _build_capacity_histogram(spread)]),
        _build_waves_table(spread),
    ]


def _build_intensity_chart(spread: Result) -> Chart:
    intensity_table = spread.read_table("heat")
    sampled_columns = intensity_table.gather_every(len(intensity_table) // MAX_INTENSITY_POINTS + 1).to_dict(
        as_series=False
    )
    series = [
        Series(t("spread.capacity.volume"), sampled_columns["time"], sampled_columns["smooth"], "area", palette.SOFT),
        Series("H", sampled_columns["time"], sampled_columns["heat"], colour=palette.INK, second=True),
    ]
    return Chart(t("spread.capacity.heat"), series, second=Axis("H", limits=(0, 1.05)))


def _build_capacity_histogram(spread: Result) -> Chart:
    metadata, counts = spread.metadata, spread.read_table("capacity").to_dict(as_series=False)
    shares = {
        name: format_percent(metadata[name] / metadata["accounts"], 0)
        for name in ("one_post", "default_phi", "no_opinion")
    }
    return Chart(
        t("spread.capacity.histogram"),
        [Series("", [str(value) for value in counts["capacity"]], counts["accounts"], "bar")],
        Axis("NE"),
        Axis(t("spread.column.accounts")),
        note=t(
            "spread.capacity.defaults",
            phi=format_number(metadata["mean_phi"], 2),
            inherited=format_number(metadata["inherited"]),
            **shares,
        ),
    )


def _build_waves_table(spread: Result) -> Table:
    waves = spread.read_table("waves")
    rows = waves.select(
        *(pl.Series(name, [format_datetime(time) for time in waves[name]]) for name in ("start", "peak")),
        "alpha",
        half_life=pl.when(pl.col("alpha") > 0).then(math.log(2) / pl.col("alpha")).round().cast(pl.Int64),
    )
    return Table(
        t("spread.capacity.waves"), translate_spread_headers(rows), digits=3, note=t("spread.capacity.waves_note")
    )
