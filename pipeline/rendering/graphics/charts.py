"""Static rendering of `Chart` blocks."""

from collections.abc import Callable, Sequence
from datetime import date, datetime, time
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.axis import Axis as PlotAxis
from matplotlib.collections import PolyCollection
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullFormatter

from ...core.formatting import format_date
from .. import geometry, palette
from ..blocks import Axis, Chart, Series
from ..document_text import measure_width_ems
from .canvas import (
    SMALL_FONT_SIZE,
    add_legend,
    create_axes,
    create_legend_patches,
    encode_png,
    measure_label_width_mm,
    select_non_overlapping_labels,
    truncate_label,
)

CHART_HEIGHT_MM = 60
PLOT_WIDTH_MM = 138
#: A lower chart, as in a briefing, has a short legend at its side.
MIN_BOTTOM_LEGEND_HEIGHT_MM = 40
#: More bars than this are drawn as one filled outline, since the gaps between them would hardly be visible.
MAX_INDIVIDUAL_BARS = 100
MAX_SPAN_LINE_COUNT, MAX_MARK_LINE_COUNT = 2, 4
#: As a fraction of the plot's height.
MARK_LINE_HEIGHT = 0.09

CoordinateConverter = Callable[[Any], float]


def _to_date_number(value: date) -> float:
    return float(dates.date2num(geometry.to_naive_china_time(value) if isinstance(value, datetime) else value))


def _build_time_converter(chart: Chart) -> CoordinateConverter:
    """Return the conversion of a time to its x coordinate, in days, without the breaks before it."""
    breaks = [(_to_date_number(span.start), _to_date_number(span.end)) for span in chart.spans if span.kind == "break"]

    def to_coordinate(value: date) -> float:
        number = _to_date_number(value)
        return number - sum(min(max(number, start), end) - start for start, end in breaks)

    return to_coordinate


def _to_float_array(values: Sequence[float | None]) -> np.ndarray:
    return np.array(values, dtype=float)


def _configure_axis(plot_axis: PlotAxis, axis: Axis) -> None:
    axes, name = plot_axis.axes, plot_axis.axis_name  # type: ignore[attr-defined]
    label = truncate_label(axis.label, 24)
    if name == "y" and 0 < measure_width_ems(label) == len(label) < 9:
        plot_axis.set_label_text("\n".join(label), rotation=0, va="center", linespacing=1.1)  # vertical CJK text
        plot_axis.labelpad = 9
    else:
        plot_axis.set_label_text(label)
    if axis.log:
        axes.set(**{f"{name}scale": "log"})
        plot_axis.set_minor_formatter(NullFormatter())
    if axis.limits:
        axes.set(**{f"{name}lim": axis.limits})
    plot_axis.set_major_formatter(
        FuncFormatter(lambda coordinate, _: f"{100 * coordinate:.6g}%" if axis.percent else f"{coordinate:,.10g}")
    )


def _set_time_ticks(axes: Axes, has_clock: bool) -> None:
    def format_tick(coordinate: float, _: object) -> str:
        timestamp = dates.num2date(coordinate).replace(tzinfo=None)
        return (
            format_date(timestamp, include_year=day_count > 400) if timestamp.time() == time() else f"{timestamp:%H:%M}"
        )

    day_count = float(np.ptp(axes.get_xlim()))
    if day_count > 3 or not has_clock:
        axes.xaxis.set_major_locator(MaxNLocator(7 if day_count < 400 else 4, integer=True, min_n_ticks=1))
    else:
        hour_step = next(step for step in (1, 2, 3, 6, 12) if day_count * 24 / step <= 8)
        axes.xaxis.set_major_locator(dates.HourLocator(range(0, 24, hour_step)))
    axes.xaxis.set_major_formatter(FuncFormatter(format_tick))


def _set_category_ticks(axes: Axes, categories: Sequence[str], horizontal: bool) -> None:
    if horizontal:
        axes.set_yticks(range(len(categories)), [truncate_label(name, 18) for name in categories])
        axes.set_ylim(len(categories) - 0.4, -0.6)
        return
    margin = max(0.6, (5 - len(categories)) / 2)
    axes.set_xlim(-margin, len(categories) - 1 + margin)
    tick_step = len(categories) // 25 + 1
    labels = [truncate_label(name, 12) for name in categories[::tick_step]]
    is_crowded = (max(map(measure_width_ems, labels)) + 0.6) * len(labels) > 46
    rotation_options: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(0, len(categories), tick_step), labels, **rotation_options)


def _draw_series(
    axes: Axes, chart: Chart, series: Series, x: np.ndarray, base: np.ndarray, width: float, colour: Any
) -> Any:
    """Draw one series and return its legend handle."""
    y = _to_float_array(series.y)
    primary_colour = colour if isinstance(colour, str) else colour[0]
    coordinates = (y, x) if chart.horizontal else (x, y)
    if series.low is not None and series.high is not None:
        low, high = _to_float_array(series.low), _to_float_array(series.high)
        if series.kind in ("bar", "points"):
            (axes.hlines if chart.horizontal else axes.vlines)(x, low, high, color=palette.INK, lw=0.7, zorder=3)
        else:
            axes.fill_between(x, low, high, color=primary_colour, alpha=0.18, lw=0)
    if series.kind == "points":
        return axes.scatter(*coordinates, s=16, c=colour, zorder=4)
    if series.kind in ("line", "dashed", "step"):
        # A point between two missing values has no line segment, so it needs a marker.
        valid_mask = np.pad(np.isfinite(y), 1)
        return axes.plot(
            *coordinates,
            color=primary_colour,
            lw=1.4,
            zorder=3,
            ls="--" if series.kind == "dashed" else "-",
            marker="o",
            ms=2.5,
            markevery=list(valid_mask[1:-1] & ~valid_mask[:-2] & ~valid_mask[2:]),
            drawstyle="steps-post" if series.kind == "step" else "default",
        )[0]
    y = np.nan_to_num(y)
    if series.kind == "area":
        axes.fill_between(x, base, base + y, color=primary_colour, alpha=0.9 if chart.stacked else 0.45, lw=0)
    elif not chart.horizontal and len(x) > MAX_INDIVIDUAL_BARS and isinstance(colour, str):
        edges = np.column_stack([x - width / 1.6] * 2 + [x + width / 1.6] * 2).ravel()
        tops = np.column_stack([0 * y, y, y, 0 * y]).ravel()
        baseline = np.repeat(base, 4)
        axes.fill_between(edges, baseline, baseline + tops, color=primary_colour, lw=0)
    else:
        # One collection is many times as fast as the separate patches of `Axes.bar`.
        positions = x[:, None] + np.array([-0.5, -0.5, 0.5, 0.5]) * width
        values = base[:, None] + y[:, None] * np.array([0, 1, 1, 0])
        corners = np.stack([values, positions] if chart.horizontal else [positions, values], axis=2)
        axes.add_collection(PolyCollection(list(corners), facecolors=colour, linewidths=0))
        axes.autoscale_view()
    return create_legend_patches({series.name: primary_colour})[series.name]


def _assign_label_lines(labels: Sequence[tuple[float, str]], axis_length: float) -> list[int]:
    """Return the first line on which each of `labels`, a centre coordinate and a text, overlaps no earlier one."""
    line_indices: dict[int, int] = {}
    while pending_indices := [index for index in range(len(labels)) if index not in line_indices]:
        boxes = [(PLOT_WIDTH_MM * labels[index][0] / axis_length, 0, labels[index][1]) for index in pending_indices]
        line_index = max(line_indices.values(), default=-1) + 1
        line_indices |= {pending_indices[index]: line_index for index in select_non_overlapping_labels(boxes)}
    return [line_indices[index] for index in range(len(labels))]


def _draw_spans(axes: Axes, chart: Chart, to_coordinate: CoordinateConverter) -> None:
    left, right = axes.get_xlim()
    labels = []
    for index, span in enumerate(chart.spans):
        start, end = max(to_coordinate(span.start), left), min(to_coordinate(span.end), right)
        if span.kind == "break":
            axes.axvline(end, color=palette.MUTED, lw=0.8, ls="--")
            style: dict[str, Any] = {"size": SMALL_FONT_SIZE, "color": palette.MUTED, "ha": "center", "zorder": 5}
            box = {"color": "white", "pad": 1}
            axes.text(end, 0.4, span.label, transform=axes.get_xaxis_transform(), bbox=box, **style)
        elif start < end and span.kind == "gap":
            axes.axvspan(start, end, facecolor="#D9DEE4", edgecolor="white", hatch="////", lw=0, zorder=0.5)
        elif start < end:
            axes.axvspan(start, end, color=palette.GRID, alpha=0.6 * (index % 2), lw=0, zorder=0)
            labels.append(((start + end) / 2, truncate_label(span.label, 10)))
    # A label that would overlap its neighbour moves up one line.
    for (midpoint, label), line_index in zip(labels, _assign_label_lines(labels, right - left), strict=True):
        if line_index < MAX_SPAN_LINE_COUNT:
            axes.annotate(
                label,
                (midpoint, 1),
                (0, 3 + 9 * line_index),
                ("data", "axes fraction"),
                "offset points",
                ha="center",
                size=SMALL_FONT_SIZE,
            )
    axes.set_xlim(left, right)


def _draw_marks(axes: Axes, chart: Chart, to_coordinate: CoordinateConverter) -> None:
    """Draw the marks. The value axis is extended, so that the labels of vertical marks lie above the data."""
    left, right = axes.get_xlim()
    label_style: dict[str, Any] = {"size": SMALL_FONT_SIZE, "zorder": 5, "bbox": {"color": "white", "pad": 0.6}}
    labels, colours = [], []
    for mark in chart.marks:
        colour = mark.colour or palette.INK
        coordinate = to_coordinate(mark.at) if mark.axis == "x" else mark.at
        if not geometry.is_vertical_mark(chart, mark):
            axes.axhline(coordinate, lw=0.8, ls=":", color=colour)
            position: dict[str, Any] = {"transform": axes.get_yaxis_transform(), "va": "bottom"}
            axes.text(0.005, coordinate, truncate_label(mark.label), color=colour, **position, **label_style)
            continue
        axes.axvline(coordinate, lw=0.8, ls=":", color=colour)
        if label := truncate_label(mark.label, 12):
            margin = measure_label_width_mm(label) / 2 * (right - left) / PLOT_WIDTH_MM
            labels.append((min(max(coordinate, left + margin), right - margin), label))
            colours.append(colour)
    line_indices = [index % MAX_MARK_LINE_COUNT for index in _assign_label_lines(labels, right - left)]
    position = {"transform": axes.get_xaxis_transform(), "ha": "center", "va": "top"}
    for (centre, label), colour, line_index in zip(labels, colours, line_indices, strict=True):
        axes.text(centre, 0.99 - MARK_LINE_HEIGHT * line_index, label, color=colour, **position, **label_style)
    if labels and not (chart.horizontal or chart.y.log):
        bottom, top = axes.get_ylim()
        if chart.y.limits:
            axes.set_yticks([tick for tick in axes.get_yticks() if bottom <= tick <= top])
        axes.set_ylim(bottom, bottom + (top - bottom) / (1 - MARK_LINE_HEIGHT * (max(line_indices) + 1)))


def render_chart_png(chart: Chart, height_mm: float = CHART_HEIGHT_MM) -> bytes:
    """Render `chart` as PNG. A horizontal chart derives its height from its categories, not `height_mm`."""
    trimmed_chart = geometry.trim_blank_start(chart)
    tick_days = geometry.list_broken_axis_ticks(trimmed_chart)
    chart = geometry.filter_chart_values(trimmed_chart, lambda value: not geometry.find_break(trimmed_chart, value))
    visible_series = [series for series in chart.series if len(series.x)]
    x_values = [value for series in visible_series for value in series.x]
    is_time_axis = bool(x_values) and isinstance(x_values[0], date)
    categories = list(dict.fromkeys(x_values)) if x_values and isinstance(x_values[0], str) else []
    to_coordinate: CoordinateConverter = (
        categories.index if categories else _build_time_converter(chart) if is_time_axis else float
    )
    bar_series = [series for series in visible_series if series.kind == "bar"]
    bars_per_group = 1 if chart.stacked else max(len(bar_series), 1)
    if chart.horizontal:
        height_mm = min(18 + len(categories) * (3 + 2.2 * bars_per_group), 150)
    axes = create_axes(height_mm + 4 * (len(visible_series) // 4))
    secondary_axes = axes.twinx() if any(series.second for series in visible_series) else axes
    bar_positions = sorted({to_coordinate(value) for series in bar_series for value in series.x})
    bar_width = (
        0.8 * min((b - a for a, b in pairwise(bar_positions)), default=1 / 24 if is_time_axis else 0.6) / bars_per_group
    )
    stack_heights: dict[float, float] = {}
    handles = {}
    for index, series in [(index, series) for index, series in enumerate(chart.series) if len(series.x)]:
        x = np.array([to_coordinate(value) for value in series.x], dtype=float)
        base = np.zeros(len(x))
        if chart.stacked and series.kind in ("bar", "area") and not series.second:
            base = np.array([stack_heights.get(coordinate, 0.0) for coordinate in x])
            stack_heights.update(zip(x, base + np.nan_to_num(_to_float_array(series.y)), strict=True))
        elif series.kind == "bar":
            x += bar_width * (bar_series.index(series) - (bars_per_group - 1) / 2)
        target_axes = secondary_axes if series.second else axes
        handles[series.name] = _draw_series(
            target_axes, chart, series, x, base, bar_width, geometry.get_series_colour(series, index)
        )
    domain_axis, value_axis = (axes.yaxis, axes.xaxis) if chart.horizontal else (axes.xaxis, axes.yaxis)
    if is_time_axis:  # include hours with missing values, so that charts of one event share their x limits
        axes.update_datalim(
            [(to_coordinate(timestamp), 0) for timestamp in (min(x_values), max(x_values))], updatey=False
        )
    if not chart.y.percent and all(isinstance(y, int | None) for series in visible_series for y in series.y):
        value_axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.margins(x=0.03 if chart.horizontal else 0.01)
    axes.use_sticky_edges = False
    filled_values = [
        y for series in visible_series if series.kind in ("bar", "area") and not series.second for y in series.y
    ]
    if filled_values and not chart.y.log and all((y or 0) >= 0 for y in filled_values):
        (axes.set_xlim if chart.horizontal else axes.set_ylim)(
            0, None if any(filled_values) or len(visible_series) > 1 else 1
        )
    _configure_axis(value_axis, chart.y)
    value_axis.grid(True)
    if secondary_axes is not axes:
        _configure_axis(secondary_axes.yaxis, chart.second)
        secondary_axes.spines.right.set_visible(True)
    if categories:
        _set_category_ticks(axes, categories, chart.horizontal)
    elif tick_days:
        axes.set_xticks(list(map(to_coordinate, tick_days)), list(map(format_date, tick_days)))
    elif is_time_axis:
        _set_time_ticks(axes, isinstance(x_values[0], datetime))
    else:
        _configure_axis(domain_axis, chart.x)
    _draw_spans(axes, chart, to_coordinate)
    _draw_marks(axes, chart, to_coordinate)
    if len(handles) > 1:
        is_at_side = height_mm < MIN_BOTTOM_LEGEND_HEIGHT_MM and len(handles) <= 3 and not chart.horizontal
        add_legend(axes, {name: handle for name, handle in handles.items() if name}, is_at_side)
    return encode_png(axes)
