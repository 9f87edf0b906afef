"""Chart geometry shared by the Plotly backend (pages) and the Matplotlib backend (reports)."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from itertools import compress
from typing import Any

from ..core.formatting import CHINA_TIMEZONE
from . import palette
from .blocks import Chart, Mark, Series, Span

_MAX_DAY_TICK_COUNT = 8
#: A bar up to this share of the highest one is hardly visible.
_MAX_INVISIBLE_PEAK_SHARE = 0.01
#: A blank start of a time axis is removed if it has this share of the periods, except for `_CONTEXT_PERIOD_COUNT`.
_MIN_BLANK_START_SHARE, _CONTEXT_PERIOD_COUNT = 0.2, 2


def to_naive_china_time(timestamp: datetime) -> datetime:
    """Return `timestamp` as a naive UTC+8 time, the coordinate system of every time axis."""
    return timestamp.astimezone(CHINA_TIMEZONE).replace(tzinfo=None) if timestamp.tzinfo else timestamp


def _to_timestamp(value: date) -> datetime:
    return to_naive_china_time(value) if isinstance(value, datetime) else datetime.combine(value, time())


def find_break(chart: Chart, value: date) -> Span | None:
    """Return the break that cuts the x `value` out of the time axis of `chart`, if any."""
    breaks = (span for span in chart.spans if span.kind == "break")
    return next(
        (span for span in breaks if _to_timestamp(span.start) <= _to_timestamp(value) < _to_timestamp(span.end)), None
    )


def filter_chart_values(chart: Chart, is_retained: Callable[[Any], bool]) -> Chart:
    """Return `chart`, for static rendering, with only the points whose x value satisfies `is_retained`."""

    def filter_series(series: Series) -> Series:
        mask = list(map(is_retained, series.x))
        columns = {name: getattr(series, name) for name in ("x", "y", "low", "high", "colour")}
        filtered_columns: dict[str, Any] = {
            name: list(compress(values, mask)) for name, values in columns.items() if not isinstance(values, str | None)
        }
        return replace(series, keys=None, hover=None, **filtered_columns)

    return replace(chart, series=list(map(filter_series, chart.series)))


def sum_values_by_x(chart: Chart) -> dict[Any, float]:
    """Return the sum over all series of `chart` at each x value. A missing value counts as 0."""
    totals: dict[Any, float] = {}
    for series in chart.series:
        for x, y in zip(series.x, series.y, strict=True):
            totals[x] = totals.get(x, 0) + (y or 0)
    return totals


def trim_blank_start(chart: Chart) -> Chart:
    """Return `chart` without a long initial period with no visible value or mark, since print cannot be zoomed."""
    totals = sum_values_by_x(chart)
    if not all(isinstance(x, date) for x in totals) or len({type(x) for x in totals}) != 1:
        return chart
    times = sorted(x for x in totals if not find_break(chart, x))
    if chart.stacked:
        visible_times = [x for x in times if totals[x] > _MAX_INVISIBLE_PEAK_SHARE * max(totals.values())]
    else:
        visible_times = [x for series in chart.series for x, y in zip(series.x, series.y, strict=True) if y is not None]
    visible_times += [mark.at for mark in chart.marks if mark.axis == "x"]
    first_visible_time = min(map(_to_timestamp, visible_times), default=datetime.min)
    blank_count = sum(_to_timestamp(x) < first_visible_time for x in times)
    if blank_count <= _CONTEXT_PERIOD_COUNT or blank_count < _MIN_BLANK_START_SHARE * len(times):
        return chart
    start = times[blank_count - _CONTEXT_PERIOD_COUNT]
    spans = [span for span in chart.spans if _to_timestamp(span.end) > _to_timestamp(start)]
    return replace(filter_chart_values(chart, lambda x: x >= start), spans=spans)


def list_broken_axis_ticks(chart: Chart) -> list[date]:
    """Return the days to label on a time axis with breaks; empty if `chart` has none.

    The ticks are evenly spaced on the shortened axis, and restart on the first day after a break if there is room.
    """
    if not any(span.kind == "break" for span in chart.spans):
        return []
    days = sorted({_to_timestamp(value).date() for series in chart.series for value in series.x})
    days = [day for day in days if not find_break(chart, day)]
    step, indices = -(-len(days) // _MAX_DAY_TICK_COUNT), [0]
    for index in range(1, len(days)):
        follows_break = days[index] - days[index - 1] > timedelta(days=1)
        if index - indices[-1] >= step * (0.75 if follows_break else 1):
            indices.append(index)
        elif follows_break and indices[-1]:
            indices[-1] = index
    return [days[index] for index in indices]


def get_series_colour(series: Series, index: int) -> str | Sequence[str]:
    """Return the colour of `series`, by default the palette colour for its `index` in `Chart.series`."""
    return series.colour or palette.get_category_colour(index)


def is_vertical_mark(chart: Chart, mark: Mark) -> bool:
    """Return whether `mark` is a vertical line; a horizontal `chart` swaps its axes."""
    return (mark.axis == "x") != chart.horizontal


def normalize_magnitudes(values: Sequence[float]) -> list[float]:
    """Scale the absolute `values`, such as link weights or node sizes, so that the largest is 1."""
    max_magnitude = max(map(abs, values), default=0) or 1
    return [abs(value) / max_magnitude for value in values]
