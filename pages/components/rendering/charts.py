"""Conversion of chart blocks to Plotly figure specifications."""

import html
from collections.abc import Sequence
from datetime import date, datetime
from itertools import groupby
from typing import Any

from pipeline.core.i18n import get_language
from pipeline.rendering import geometry, palette
from pipeline.rendering.blocks import Axis, Chart, Heatmap, Network, Sankey, Series
from pipeline.rendering.document_text import measure_width_ems

PlotlySpec = dict[str, Any]
_DAY_MS = 86_400_000
#: In pixels.
_NUMBER_LABEL_WIDTH, _MAX_LABEL_WIDTH, _AXIS_TITLE_SIZE = 52, 200, 36


def _escape_text(value: str) -> str:
    """Escape `value`, because Plotly interprets some HTML, and `%{...}` in templates."""
    return html.escape(value, quote=False).replace("%{", "%\u2060{").replace("\n", "<br>")


def _to_plotly_value(value: Any) -> Any:
    if isinstance(value, datetime):
        return geometry.to_naive_china_time(value).isoformat()
    return value.isoformat() if isinstance(value, date) else _escape_text(value) if isinstance(value, str) else value


def _format_rgba(colour: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*palette.parse_rgb(colour), opacity)


def _build_figure(data: list[PlotlySpec], height: int, **layout: Any) -> PlotlySpec:
    legend = {"orientation": "h", "x": 0, "y": 1, "yref": "container", "yanchor": "top", "traceorder": "normal"}
    default_layout = {"template": {}, "height": height, "margin": {"l": 4, "r": 4, "t": 24, "b": 4}, "legend": legend}
    # Streamlit passes a copy of the figure to Plotly again after mounting it. Unless `datarevision` is set, Plotly
    # takes the copied arrays for new data and draws everything twice. New data mounts a new chart.
    default_layout["datarevision"] = 1
    return {"data": data, "layout": {**default_layout, "font": {"color": palette.INK}, **layout}}


def _build_axis(axis: Axis, sample: Any = 0) -> PlotlySpec:
    spec: PlotlySpec = {
        "title": {"text": _escape_text(axis.label) or None},
        "automargin": True,
        "gridcolor": palette.GRID,
        "zeroline": False,
    }
    if isinstance(sample, date):
        day_format = "%-m月%-d日" if get_language() == "zh" else "%-d %b"
        tick_format_stops = [{"dtickrange": [None, _DAY_MS - 1], "value": f"%H:%M\n{day_format}"}]
        hover_format = f"{day_format} %H:%M" if isinstance(sample, datetime) else day_format
        return spec | {
            "type": "date",
            "tickformat": day_format,
            "tickformatstops": tick_format_stops,
            "hoverformat": hover_format,
        }
    if isinstance(sample, str):
        return spec | {"type": "category"}
    spec |= (
        {"tickformat": ".1~%", "hoverformat": ".1%"} if axis.percent else {"tickformat": ",~f", "hoverformat": ",.2~f"}
    )
    if axis.log:
        return spec | {"type": "log", "dtick": 1}
    return spec | ({"range": axis.limits} if axis.limits else {})


def _build_error_bars(series: Series, low: Sequence[float | None], high: Sequence[float | None]) -> PlotlySpec:
    def compute_lengths(bounds: Sequence[float | None]) -> list[float | None]:
        return [
            None if y is None or bound is None else abs(bound - y) for y, bound in zip(series.y, bounds, strict=True)
        ]

    return {
        "array": compute_lengths(high),
        "arrayminus": compute_lengths(low),
        "color": palette.MUTED,
        "thickness": 1,
        "width": 3,
    }


def _build_band_outline(
    x: list[Any], low: Sequence[float | None], high: Sequence[float | None]
) -> tuple[list[Any], list[Any]]:
    """Return the x and y outline of an interval band, closed around each segment with no missing value."""
    outline: list[tuple[Any, Any]] = []
    for is_missing, points in groupby(zip(x, low, high, strict=True), key=lambda point: None in point[1:]):
        if not is_missing:
            segment_x, segment_low, segment_high = zip(*points, strict=True)
            outline += [*zip(segment_x + segment_x[::-1], segment_high + segment_low[::-1], strict=True), (None, None)]
    return [point[0] for point in outline], [point[1] for point in outline]


def _build_traces(chart: Chart, series: Series, index: int) -> tuple[PlotlySpec, list[PlotlySpec]]:
    """Return the series' trace and its interval band traces."""
    colour = geometry.get_series_colour(series, index)
    x = [_to_plotly_value(value) for value in series.x]
    domain_axis, value_axis = ("y", "x") if chart.horizontal else ("x", "y")
    trace: PlotlySpec = {
        domain_axis: x,
        value_axis: list(series.y),
        "name": _escape_text(series.name),
        "showlegend": bool(series.name),
    }
    trace |= {"marker": {"color": colour}, "yaxis": "y2" if series.second else "y"}
    if series.hover:
        trace |= {
            "hovertext": [_escape_text(text) for text in series.hover],
            "hovertemplate": "%{hovertext}<extra></extra>",
        }
    if series.kind in ("bar", "points") or not isinstance(colour, str):
        if series.low and series.high:
            trace[f"error_{value_axis}"] = _build_error_bars(series, series.low, series.high)
        if series.kind == "bar":
            return trace | {"type": "bar", "orientation": "h" if chart.horizontal else "v"}, []
        return trace | {"type": "scatter", "mode": "markers", "marker": {"color": colour, "size": 8}}, []
    line = {"color": colour, "width": 2, "dash": "dash" if series.kind == "dashed" else "solid"}
    trace |= {"type": "scatter", "line": line | {"shape": "hv" if series.kind == "step" else "linear"}}
    # Only markers can be clicked.
    trace |= {"mode": "lines+markers" if series.keys or len(x) < 3 else "lines"}
    trace["marker"]["size"] = 5 if len(x) <= 40 else 3 if None in series.y else 1
    if series.kind == "area":
        trace |= {"stackgroup": "all"} if chart.stacked else {"fill": "tozeroy"}
        trace |= {"fillcolor": _format_rgba(colour, 0.8 if chart.stacked else 0.25), "line": line | {"width": 1}}
    if not (series.low and series.high):
        return trace, []
    band: PlotlySpec = dict(
        zip((domain_axis, value_axis), _build_band_outline(x, series.low, series.high), strict=True)
    )
    band |= {"type": "scatter", "mode": "none", "fill": "toself", "fillcolor": _format_rgba(colour, 0.16)}
    return trace, [band | {"hoverinfo": "skip", "showlegend": False, "yaxis": trace["yaxis"]}]


def _to_shape_value(chart: Chart, value: Any) -> Any:
    """Return `value` for a shape. A time inside a break moves to its end, since Plotly would misplace it."""
    span = geometry.find_break(chart, value) if isinstance(value, date) else None
    return _to_plotly_value(span.end if span else value)


def _build_shapes(chart: Chart) -> list[PlotlySpec]:
    shapes = []
    for index, span in enumerate(span for span in chart.spans if span.kind != "break"):
        is_gap = span.kind == "gap"
        fill = (
            _format_rgba(palette.MUTED, 0.3) if is_gap else _format_rgba(palette.PRIMARY, 0.02 if index % 2 else 0.08)
        )
        label: PlotlySpec = {"text": _escape_text(span.label), "font": {"size": 11, "color": palette.MUTED}}
        label |= {"textangle": -90} if is_gap else {"textposition": "top center", "yanchor": "bottom"}
        shapes.append(
            {
                "type": "rect",
                "x0": _to_shape_value(chart, span.start),
                "x1": _to_shape_value(chart, span.end),
                "yref": "paper",
                "y0": 0,
                "y1": 1,
            }
            | {"fillcolor": fill, "line": {"width": 0}, "layer": "below", "label": label}
        )
    for span in (span for span in chart.spans if span.kind == "break"):
        label = {"text": _escape_text(span.label), "font": {"size": 11, "color": palette.MUTED}, "textangle": 0}
        label |= {"xanchor": "right", "padding": 8}
        shapes.append(
            {"type": "line", "x0": _to_plotly_value(span.end), "x1": _to_plotly_value(span.end), "yref": "paper"}
            | {"y0": 0, "y1": 1, "line": {"color": palette.MUTED, "width": 1.2, "dash": "dash"}, "label": label}
        )
    for mark in chart.marks:
        mark_axis, cross_axis = ("x", "y") if geometry.is_vertical_mark(chart, mark) else ("y", "x")
        colour = mark.colour or palette.MUTED
        label = {"text": _escape_text(mark.label), "font": {"size": 11, "color": colour}, "textangle": 0}
        label |= {"textposition": "end"} | ({"xanchor": "left", "yanchor": "top"} if mark_axis == "x" else {})
        shapes.append(
            {
                "type": "line",
                f"{mark_axis}0": _to_shape_value(chart, mark.at),
                f"{mark_axis}1": _to_shape_value(chart, mark.at),
                f"{cross_axis}ref": "paper",
            }
            | {
                f"{cross_axis}0": 0,
                f"{cross_axis}1": 1,
                "line": {"color": colour, "width": 1.2, "dash": "dot"},
                "label": label,
            }
        )
    return shapes


def _estimate_axis_margins(chart: Chart, sample: Any) -> dict[str, int]:
    """Return the left, right and bottom margins in pixels. If one is too small, Plotly widens it and draws again."""
    left_axis, bottom_axis = (chart.x, chart.y) if chart.horizontal else (chart.y, chart.x)
    label_width = _NUMBER_LABEL_WIDTH
    if chart.horizontal:
        widths = (measure_width_ems(str(value)) for series in chart.series for value in series.x)
        label_width = min(_MAX_LABEL_WIDTH, round(12 * max(widths, default=0)) + 16)
    has_second_axis = any(series.second for series in chart.series)
    return {
        "l": label_width + _AXIS_TITLE_SIZE * bool(left_axis.label),
        "r": _NUMBER_LABEL_WIDTH + _AXIS_TITLE_SIZE * bool(chart.second.label) if has_second_axis else 4,
        "b": (44 if isinstance(sample, datetime) else 28) + _AXIS_TITLE_SIZE * bool(bottom_axis.label),
    }


def _has_only_small_counts(chart: Chart) -> bool:
    """Return whether all values are integers from 0 to 3, for which Plotly would choose fractional ticks."""
    values = (value for series in chart.series for value in series.y if value is not None)
    return not chart.y.percent and all(isinstance(value, int) and 0 <= value <= 3 for value in values)


def compute_plot_height(chart: Chart) -> int:
    """Return the height of the figure for `chart` in pixels, with a legend of one line."""
    if not chart.horizontal:
        return 340
    return max(240, 90 + 26 * len({value for series in chart.series for value in series.x}))


def build_chart_figure(chart: Chart) -> PlotlySpec:
    """Return the figure for `chart`. Trace n is series n; band traces follow."""
    series_traces = [_build_traces(chart, series, index) for index, series in enumerate(chart.series)]
    sample = next((value for series in chart.series for value in series.x), 0)
    domain_axis, value_axis = _build_axis(chart.x, sample) | {"showgrid": False}, _build_axis(chart.y)
    if tick_days := geometry.list_broken_axis_ticks(chart):
        domain_axis["tickvals"] = list(map(_to_plotly_value, tick_days))
        domain_axis["tickformatstops"] = []
        domain_axis["rangebreaks"] = [
            {"bounds": [_to_plotly_value(span.start), _to_plotly_value(span.end)]}
            for span in chart.spans
            if span.kind == "break"
        ]
    if _has_only_small_counts(chart):
        value_axis["dtick"] = 1
    if chart.stacked and not chart.horizontal and any(mark.label and mark.axis == "x" for mark in chart.marks):
        # Leaves room for the marks' labels above the highest bar.
        value_axis.setdefault("range", (0, 1.15 * max(geometry.sum_values_by_x(chart).values(), default=1)))
    layout: PlotlySpec = {"xaxis": domain_axis, "yaxis": value_axis}
    if chart.horizontal:
        layout = {"xaxis": value_axis, "yaxis": domain_axis | {"autorange": "reversed"}}
    if any(series.second for series in chart.series):
        layout["yaxis2"] = _build_axis(chart.second) | {"overlaying": "y", "side": "right", "showgrid": False}
        layout["yaxis2"]["tickmode"] = "auto"
    has_legend = len(chart.series) > 1 and any(series.name for series in chart.series)
    # A long legend wraps, at about 170 bytes of names a line.
    legend_extra_height = (
        22 * (sum(len(series.name.encode()) + 10 for series in chart.series) // 170) if has_legend else 0
    )
    # With unified hovering, a click cannot tell the segments of a stacked bar apart.
    has_segment_keys = chart.stacked and any(series.keys != chart.series[0].keys for series in chart.series)
    is_unified = isinstance(sample, date) and not chart.horizontal and not has_segment_keys
    return _build_figure(
        [trace for trace, _ in series_traces] + [band for _, bands in series_traces for band in bands],
        compute_plot_height(chart) + legend_extra_height,
        **layout,
        showlegend=has_legend,
        margin=_estimate_axis_margins(chart, sample)
        | {"t": (34 + legend_extra_height if has_legend else 6) + (20 if chart.spans else 0)},
        barmode="relative" if chart.stacked else "group",
        bargap=0.25 if isinstance(sample, str) else 0.08,
        hovermode="x unified" if is_unified else "closest",
        shapes=_build_shapes(chart),
    )


def build_heatmap_figure(heatmap: Heatmap) -> PlotlySpec:
    """Return the figure for `heatmap`."""
    value_template = "%{z:.0%}" if heatmap.percent else "%{z:,.2~f}"
    trace = {
        "type": "heatmap",
        "z": [list(row) for row in heatmap.values],
        "x": [_escape_text(name) for name in heatmap.columns],
        "y": [_escape_text(name) for name in heatmap.rows],
        "colorscale": [[0, "#F5F8FB"], [1, palette.PRIMARY]],
        "showscale": False,
        "xgap": 1,
        "ygap": 1,
        "hoverongaps": False,
        "texttemplate": value_template if len(heatmap.columns) <= 24 else "",
        "hovertemplate": f"%{{y}} · %{{x}}: {value_template}<extra></extra>",
    }
    axis = _build_axis(Axis(), "") | {"showgrid": False}
    return _build_figure(
        [trace], max(240, 110 + 25 * len(heatmap.rows)), xaxis=axis, yaxis=axis | {"autorange": "reversed"}
    )


def build_network_figure(network: Network) -> PlotlySpec:
    """Return the figure for `network`. The last trace holds the nodes."""
    nodes = network.nodes
    link_scales = geometry.normalize_magnitudes([link.weight for link in network.links])
    endpoints_by_style: dict[tuple[str, int], list[int | None]] = {}
    for link, scale in zip(network.links, link_scales, strict=True):
        width = 1 + round(3 * scale**0.5)
        endpoints_by_style.setdefault((link.colour or palette.SOFT, width), []).extend((link.source, link.target, None))
    data: list[PlotlySpec] = [
        {
            axis: [None if node_index is None else getattr(nodes[node_index], axis) for node_index in endpoints]
            for axis in "xy"
        }
        | {"mode": "lines", "line": {"color": _format_rgba(colour, 0.55), "width": width * 0.7}}
        | {"hoverinfo": "skip", "showlegend": False}
        for (colour, width), endpoints in endpoints_by_style.items()
    ]
    data += [
        {
            "x": [None],
            "y": [None],
            "mode": "markers",
            "name": _escape_text(label),
            "marker": {"color": colour, "size": 10},
        }
        for label, colour in network.legend.items()
    ]
    marker = {
        "color": [node.colour for node in nodes],
        "size": [6 + 34 * scale**0.5 for scale in geometry.normalize_magnitudes([node.size for node in nodes])],
    }
    data.append(
        {axis: [getattr(node, axis) for node in nodes] for axis in "xy"}
        | {"mode": "markers+text", "text": [_escape_text(node.label) for node in nodes], "textposition": "top center"}
        | {"hovertext": [_escape_text(node.hover or node.label) for node in nodes], "hoverinfo": "text"}
        | {"marker": marker | {"opacity": 0.9, "line": {"color": "white", "width": 1}}, "showlegend": False}
    )
    return _build_figure(data, 520, xaxis={"visible": False}, yaxis={"visible": False}, showlegend=bool(network.legend))


def build_sankey_figure(sankey: Sankey) -> PlotlySpec:
    """Return the figure for `sankey`."""
    nodes, links = sankey.nodes, sankey.links
    trace = {
        "type": "sankey",
        "valueformat": ",.0f",
        "textfont": {"color": palette.INK, "shadow": "none"},
        "node": {"label": [_escape_text(node.label) for node in nodes], "color": [node.colour for node in nodes]}
        | {"pad": 12, "thickness": 14, "line": {"width": 0}, "align": "left"},
        "link": {"source": [link.source for link in links], "target": [link.target for link in links]}
        | {"value": [link.weight for link in links]}
        | {"color": [_format_rgba(link.colour or nodes[link.source].colour, 0.25) for link in links]},
    }
    headings = [
        {"text": _escape_text(name), "x": index / max(1, len(sankey.columns) - 1), "y": 1, "yanchor": "bottom"}
        | {"xref": "paper", "yref": "paper", "showarrow": False}
        for index, name in enumerate(sankey.columns)
    ]
    return _build_figure([trace], 480, annotations=headings)
