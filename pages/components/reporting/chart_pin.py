"""The button that pins a chart or map for reports."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pages.components.shell.context import EventContext
from pipeline.core.i18n import t
from pipeline.posts.selection import Selection
from pipeline.rendering.blocks import GraphicBlock
from pipeline.reporting import chart_pins


def _apply_change(context: EventContext, change: Callable[[], None]) -> None:
    change()
    # A fragment reruns with the same context.
    context.results.sections.update(context.event.read_stored_sections())


def render_chart_pin_button(context: EventContext, block: GraphicBlock, selection: Selection, key: str) -> None:
    """Render the button that pins `block`, updates its stale pin, or unpins it. `selection` is its filters."""
    results, chart_key = context.results, chart_pins.build_chart_key(block, selection)
    chart = next((chart for chart in chart_pins.list_pinned_charts(results) if chart.key == chart_key), None)
    label, change = "editor.pin", partial(chart_pins.pin_chart, context.event, results, block, selection)
    if chart and chart_pins.is_chart_stale(results, chart):
        label = "editor.chart.update"
    elif chart:
        label, change = "editor.unpin", partial(chart_pins.unpin_chart, context.event, chart_key)
    st.button(
        t(label),
        key=f"{key}.pin_chart",
        on_click=_apply_change,
        args=(context, change),
        type="tertiary",
        icon=":material/push_pin:" if chart else None,
    )
