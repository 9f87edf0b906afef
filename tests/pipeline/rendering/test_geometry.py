from datetime import UTC, date, datetime

import pytest

from pipeline.rendering import geometry, palette
from pipeline.rendering.blocks import Chart, Mark, Series
from pipeline.rendering.graphics.charts import render_chart_png


def test_time_coordinates_are_naive_china_time():
    expected_time = datetime(2021, 7, 21, 1)
    assert geometry.to_naive_china_time(datetime(2021, 7, 20, 17, tzinfo=UTC)) == expected_time
    assert geometry.to_naive_china_time(expected_time) == expected_time


def test_magnitudes_are_relative_to_the_largest_absolute_value():
    assert geometry.normalize_magnitudes([1, -4, 0]) == [0.25, 1, 0]
    assert geometry.normalize_magnitudes([0, 0]) == [0, 0]
    assert geometry.normalize_magnitudes([]) == []


def test_an_empty_series_does_not_shift_default_colours():
    default_chart = Chart("", [Series("a", [], []), Series("b", [1, 2], [3, 4])])
    expected_chart = Chart("", [Series("b", [1, 2], [3, 4], colour=palette.get_category_colour(1))])
    assert render_chart_png(default_chart) == render_chart_png(expected_chart)


@pytest.mark.parametrize(("marked_days", "expected_first_day"), [((), 7), ((6,), 4), ((2,), 1)])
def test_a_blank_start_is_trimmed_up_to_the_first_bar_or_mark(marked_days, expected_first_day):
    days = [date(2021, 7, day) for day in range(1, 13)]
    marks = [Mark(date(2021, 7, day), "1") for day in marked_days]
    chart = Chart("", [Series("a", days, [1, *[0] * 7, 500, 300, 2, 0], "bar")], stacked=True, marks=marks)
    assert list(geometry.trim_blank_start(chart).series[0].x) == days[expected_first_day - 1 :]
