"""Breaks of the time axis over long runs of quiet days."""

from datetime import date, datetime, timedelta

import plotly.graph_objects as go
import polars as pl
import pytest

from pages.components.rendering.charts import build_chart_figure
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.schema import TIME_DTYPE
from pipeline.posts.presenters.timeline import build_break_spans, find_axis_breaks
from pipeline.rendering import geometry
from pipeline.rendering.blocks import Chart, Series
from pipeline.rendering.graphics.charts import render_chart_png

TWO_WAVES = [500, 900, 300, *[1] * 40, 200, 50]


def build_timeline(daily_counts):
    start = datetime(2021, 7, 1, tzinfo=CHINA_TIMEZONE)
    times = [start + timedelta(days=index) for index in range(len(daily_counts))]
    return pl.DataFrame({"time": pl.Series(times).cast(TIME_DTYPE), "posts": daily_counts})


def build_chart(daily_counts):
    table = build_timeline(daily_counts)
    series = Series("", table["time"].dt.date().to_list(), daily_counts, "bar")
    return Chart("", [series], spans=build_break_spans(table, "day"))


def test_a_break_keeps_both_waves_and_names_what_it_omits():
    chart = build_chart(TWO_WAVES)
    (series,) = chart.series
    visible_counts = [y for x, y in zip(series.x, series.y, strict=True) if not geometry.find_break(chart, x)]
    assert visible_counts == [500, 900, 300, 1, 1, 1, 1, 200, 50]
    assert [span.label for span in chart.spans] == ["略去36天"]
    assert date(2021, 8, 11) in geometry.list_broken_axis_ticks(chart)


@pytest.mark.parametrize(
    "daily_counts",
    [[900, *[1] * 7], [900, *[40] * 30], [900, *[25] * 300], [900, *[None] * 30, 5], [*[900] * 30, *[1] * 9]],
    ids=["short tail", "visible tail", "most posts in the tail", "coverage gap", "little to gain"],
)
def test_the_axis_stays_whole(daily_counts):
    assert find_axis_breaks(build_timeline(daily_counts)).is_empty()


def test_both_renderers_cut_the_break():
    chart = build_chart(TWO_WAVES)
    (range_break,) = go.Figure(build_chart_figure(chart)).layout.xaxis.rangebreaks
    assert range_break.bounds == ("2021-07-05T12:00:00", "2021-08-10T12:00:00")
    swapped_counts = [*TWO_WAVES[:20], 0, 2, *TWO_WAVES[22:]]
    assert render_chart_png(build_chart(swapped_counts)) == render_chart_png(chart)
