"""Streamlit rendering of presenter blocks."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any

import polars as pl
import streamlit as st
from plotly.basedatatypes import BaseFigure
from streamlit.delta_generator import DeltaGenerator

from pages.components.posts.filters import format_conditions, render_chip
from pages.components.posts.post_list import render_quote_card
from pages.components.rendering import charts
from pages.components.rendering.clicks import ClickGroup
from pages.components.reporting.chart_pin import render_chart_pin_button
from pages.components.shell import fold
from pages.components.shell.context import EventContext
from pages.components.shell.view_state import parse_click
from pages.components.widgets import escape_markdown
from pipeline.core.errors import InsufficientDataError
from pipeline.core.formatting import MISSING_VALUE_TEXT
from pipeline.core.i18n import t
from pipeline.core.schema import TIMEZONE_NAME
from pipeline.posts.selection import ALL_POSTS, Selection
from pipeline.rendering import blocks
from pipeline.rendering.blocks import Block, Section
from pipeline.rendering.document_text import measure_width_ems
from pipeline.rendering.map_block import Map

_PLOTLY_CONFIG = {"displayModeBar": False}
_MAX_UNSCROLLED_ROW_COUNT = 15
#: Streamlit clips a wider cell, and wraps text only in rows higher than 4 rem.
_MAX_CELL_WIDTH_EMS, _WRAPPED_ROW_HEIGHT = 36, 61


class _UnvalidatedFigure(BaseFigure):
    """Passes `spec` to Streamlit without Plotly's validation, which costs more than building it. Tests validate it."""

    def __init__(self, spec: charts.PlotlySpec) -> None:
        self._spec = spec

    def to_dict(self) -> charts.PlotlySpec:
        """Return the specification."""
        return self._spec


def _render_text(block: blocks.Text) -> None:
    text = escape_markdown(block.text)
    if block.style == "lead":
        st.markdown(f"#### {text}", anchors=False)
    elif block.style == "warning":
        st.warning(text)
    elif block.style == "note":
        st.caption(text)
    else:
        st.markdown(text)


def _render_metrics(block: blocks.MetricGroup) -> None:
    with st.grid(max(1, min(6, len(block.items))), min_column_width=125):
        for metric in block.items:
            with st.container(border=True, gap=None, height="stretch"):
                st.metric(
                    escape_markdown(metric.label),
                    escape_markdown(metric.value),
                    help=escape_markdown(metric.help) or None,
                )
                if metric.note:
                    st.caption(escape_markdown(metric.note))


def _select_row_height(rows: pl.DataFrame) -> int | None:
    """Return the height in pixels at which a short table's long texts wrap, or None for the default."""
    if rows.height > _MAX_UNSCROLLED_ROW_COUNT:
        return None
    widths = (measure_width_ems(cell) for row in rows.iter_rows() for cell in row if isinstance(cell, str))
    return _WRAPPED_ROW_HEIGHT if max(widths, default=0) > _MAX_CELL_WIDTH_EMS else None


def _render_table(block: blocks.Table, click_group: ClickGroup, key: str) -> None:
    rows = block.rows.with_columns(
        pl.selectors.datetime(time_zone="*").dt.convert_time_zone(TIMEZONE_NAME).dt.replace_time_zone(None),
        pl.selectors.float().fill_nan(None),
    ).with_columns(pl.col(name) * 100 for name in block.percent)
    column_config: dict[Any, Any] = {}
    for name, dtype in rows.schema.items():
        if name in block.percent or dtype.is_numeric():
            number_format = (
                "%.1f%%" if name in block.percent else f"%.{block.digits}f" if dtype.is_float() else "localized"
            )
            column_config[name] = st.column_config.NumberColumn(format=number_format)
        elif dtype == pl.Datetime:
            column_config[name] = st.column_config.DatetimeColumn(format="YYYY-MM-DD HH:mm")
    keys = block.keys or ()
    st.dataframe(
        rows,
        hide_index=True,
        height="content" if rows.height <= _MAX_UNSCROLLED_ROW_COUNT else "auto",
        row_height=_select_row_height(rows),
        column_config=column_config,
        placeholder=MISSING_VALUE_TEXT,
        key=key,
        on_select=click_group.create_click_callback(
            key, lambda widget_selection: (keys[row] for row, _ in widget_selection["cells"])
        )
        if keys
        else "ignore",
        selection_mode="single-cell",
    )


def _render_plot(figure: charts.PlotlySpec, keys_by_trace: dict[int, Any], click_group: ClickGroup, key: str) -> None:
    """Render `figure`. `keys_by_trace` maps a trace index to the click value of each of its points."""

    def read_selection(widget_selection: Any) -> Iterable[Any]:
        return (
            keys_by_trace[point["curve_number"]][point["point_index"]]
            for point in widget_selection["points"]
            if point["curve_number"] in keys_by_trace
        )

    on_select: Any = click_group.create_click_callback(key, read_selection) if keys_by_trace else "ignore"
    st.plotly_chart(
        _UnvalidatedFigure(figure), key=key, config=_PLOTLY_CONFIG, on_select=on_select, selection_mode="points"
    )


def _render_visualization(block: blocks.GraphicBlock | blocks.Table, click_group: ClickGroup, key: str) -> None:
    match block:
        case blocks.Table():
            _render_table(block, click_group, key)
        case blocks.Chart():
            _render_plot(
                charts.build_chart_figure(block),
                {index: series.keys for index, series in enumerate(block.series) if series.keys},
                click_group,
                key,
            )
        case blocks.Network():
            figure, keys = charts.build_network_figure(block), [node.key for node in block.nodes]
            is_clickable = any(node_key is not None for node_key in keys)
            _render_plot(figure, {len(figure["data"]) - 1: keys} if is_clickable else {}, click_group, key)
        case blocks.Heatmap():
            _render_plot(charts.build_heatmap_figure(block), {}, click_group, key)
        case blocks.Sankey():
            _render_plot(charts.build_sankey_figure(block), {}, click_group, key)
        case blocks.Cloud():
            st.image(_render_word_cloud_cached(repr(block), block), width="stretch", output_format="PNG")
        case Map():
            from pages.components.rendering.maps import render_map

            selected_adcode = parse_click(st.query_params.get(click_group.parameter, "")).get("place")
            render_map(block, key, selected_adcode, lambda adcode: click_group.record_click(key, {"place": adcode}))


@st.cache_resource(max_entries=32, show_spinner=False)
def _render_word_cloud_cached(key: str, _block: blocks.Cloud) -> bytes:
    from pipeline.rendering.graphics.word_cloud import render_cloud_png

    return render_cloud_png(_block)


def _render_note(note: str) -> None:
    if note:
        st.caption(escape_markdown(note))


def _render_block(block: Block, click_group: ClickGroup, block_path: str, selection: Selection) -> None:
    match block:
        case blocks.Text():
            _render_text(block)
        case blocks.Heading():
            st.subheader(escape_markdown(block.text), anchor=False)
        case blocks.MetricGroup():
            _render_metrics(block)
        case blocks.Row():
            with st.grid(max(1, len(block.blocks)), min_column_width=320):
                for index, child_block in enumerate(block.blocks):
                    with st.container(height="stretch"):
                        _render_block(child_block, click_group, f"{block_path}.{index}", selection)
        case blocks.Quotes():
            with st.card(escape_markdown(block.title or t("posts.quotes"))):
                for index, quote in enumerate(block.items):
                    render_quote_card(
                        quote, click_group.context, click_group.build_widget_key(f"{block_path}.{index}.{quote.id}")
                    )
        case _:
            with st.card(escape_markdown(block.title)) if block.title else st.container():
                context, key = click_group.context, click_group.build_widget_key(block_path)
                _render_visualization(block, click_group, key)
                if context and context.can_edit and not isinstance(block, blocks.Table):
                    with st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
                        _render_note(block.note)
                        render_chart_pin_button(context, block, selection, key)
                else:
                    _render_note(block.note)


def _estimate_height(block: Block) -> int:
    """Return a lower bound of the height of `block` on a wide page, in pixels, with the gap below it."""
    match block:
        case blocks.Text() | blocks.Heading():
            return 38
        case blocks.MetricGroup():
            return 115
        case blocks.Row():
            return max(map(_estimate_height, block.blocks), default=0)
        case blocks.Table():
            content_height = 33 * (1 + (block.rows.height if block.rows.height <= _MAX_UNSCROLLED_ROW_COUNT else 10))
        case blocks.Chart():
            content_height = charts.compute_plot_height(block)
        case Map():
            content_height = 640
        case _:
            content_height = 200
    return content_height + (75 if block.title else 15) + (35 if getattr(block, "note", "") else 0)


def _render_group(
    content: Iterable[Block],
    click_group: ClickGroup,
    metrics_container: DeltaGenerator | None = None,
    conditions: Mapping[str, Any] | None = None,
) -> Any:
    """Render `content`, with a chip below the clicked block. Return the clicked value, or None.

    `conditions` are the `Selection` fields that filter every block but the clicked one, besides the filter bar.
    """
    click_group.discard_stale_highlight()
    context, clicked_index, clicked_value = click_group.context, click_group.block_index, None
    selection = context.filter_selections[-1] if context and context.filter_selections else ALL_POSTS
    narrowed_selection = selection.narrow_filters(**conditions) if conditions else selection
    for index, block in enumerate(content):
        if not isinstance(block, blocks.Text | blocks.MetricGroup):
            fold.stop_below_fold()
        fold.add_height(_estimate_height(block))
        with metrics_container if metrics_container and isinstance(block, blocks.MetricGroup) else nullcontext():
            _render_block(block, click_group, str(index), selection if index == clicked_index else narrowed_selection)
        if index != clicked_index:
            continue
        clicked_value, label = click_group.resolve_click(block)
        if clicked_value is not None:
            drilldown_container = st.container(gap="xsmall")
            label = label or (format_conditions(context, clicked_value) if context else t("posts.clear_pick"))
            with drilldown_container:
                render_chip(label, click_group.build_widget_key("chip"), click_group.parameter)
            if context:
                context.drilldown_containers.append(drilldown_container)
    return clicked_value


def render_blocks(content: Section | Iterable[Block], context: EventContext | None = None, name: str = "") -> Any:
    """Render the blocks, without a section's title, and return the `key` of the clicked element, or None.

    A click on a map returns `{"place": adcode}`. With a `context`, quoted posts can be corrected. Pass a `name`
    when a page renders several block lists, or several sections with the same title.
    """
    title, block_list = (content.title, content.blocks) if isinstance(content, Section) else ("", content)
    return _render_group(block_list, ClickGroup.from_name(f"{title}.{name}", context))


def _list_titles(block: Block) -> set[str]:
    return {getattr(child_block, "title", "") for child_block in blocks.flatten_blocks([block])} - {""}


def render_filtered_section(
    context: EventContext,
    build_section: Callable[..., Section],
    selection: Selection,
    *arguments: Any,
    metrics_container: DeltaGenerator | None = None,
) -> Any:
    """Render `build_section(results, selection, *arguments)` and return the clicked `Selection` fields, or None.

    A click filters every block but the clicked one, which keeps its position and offers its other elements.
    The metrics are rendered in `metrics_container`, if given.
    """
    click_group = ClickGroup.from_name(build_section.__name__, context, is_cumulative=True)
    content = list(context.query_cached(build_section, selection, *arguments).blocks)
    index, conditions = click_group.block_index, parse_click(st.query_params.get(click_group.parameter, ""))
    if conditions and index is not None and index < len(content):
        clicked_block, titles = content[index], _list_titles(content[index])
        try:
            section = context.query_cached(build_section, selection.narrow_filters(**conditions), *arguments)
            content = [block for block in section.blocks if not _list_titles(block) & titles]
        except InsufficientDataError as reason:
            content = [blocks.Text(str(reason), "warning")]
        content += [blocks.Row([])] * (index - len(content))
        content.insert(index, clicked_block)
    return _render_group(content, click_group, metrics_container, conditions)
