"""Charts and maps that the analyst pinned on a page. Each is stored as it was displayed, in an attachment."""

import io
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from pathlib import Path

from ..core.digests import hash_text
from ..core.formatting import format_datetime, join_sentences
from ..core.i18n import t
from ..posts.presenters.listing import format_selection
from ..posts.selection import ALL_POSTS, Selection
from ..posts.window.queries import get_window_result
from ..rendering.block_codec import decode_graphic, encode_graphic
from ..rendering.blocks import Chart, GraphicBlock
from ..storage.event import Event
from ..storage.results import Results
from .document import compute_digest
from .settings import PinnedChart, PinnedCharts


def build_chart_key(block: GraphicBlock, selection: Selection) -> str:
    """Return an identifier of `block` under the filters `selection` that does not depend on its values."""
    series_names = [series.name for series in block.series] if isinstance(block, Chart) else []
    return hash_text(repr((type(block).__name__, block.title, series_names, selection)))


def list_pinned_charts(results: Results) -> tuple[PinnedChart, ...]:
    """Return the pinned charts in the order of pinning."""
    return results.load_current_settings(PinnedCharts).charts


def is_chart_stale(results: Results, chart: PinnedChart) -> bool:
    """Return whether the event's post count or sentiment has changed since `chart` was pinned."""
    return chart.digest != compute_digest(results, ALL_POSTS)


def _replace_chart(event: Event, key: str, chart: PinnedChart | None) -> None:
    """Replace the pin `key` with `chart` at the same index, append `chart` if `key` is new, or remove it if None."""
    previous_charts: list[PinnedChart] = []

    def update_charts(stored: PinnedCharts) -> PinnedCharts:
        previous_charts.extend(stored.charts)
        chart_by_key: dict[str, PinnedChart | None] = {item.key: item for item in stored.charts}
        return PinnedCharts(tuple(filter(None, (chart_by_key | {key: chart}).values())))

    retained_names = {item.attachment for item in event.update_settings(PinnedCharts, update_charts).charts}
    for name in {item.attachment for item in previous_charts} - retained_names:
        event.get_attachment_path(name).unlink(missing_ok=True)


def pin_chart(event: Event, results: Results, block: GraphicBlock, selection: Selection) -> None:
    """Store `block`, with a note that names the filters `selection` and the data cut-off."""
    filters = format_selection(results, selection)
    cutoff = format_datetime(datetime.fromisoformat(get_window_result(results).metadata["last"]), include_year=True)
    note = join_sentences(
        block.note,
        t("editor.chart.filters", filters=filters) if filters else "",
        t("editor.chart.cutoff", time=cutoff),
    )
    attachment = event.add_attachment("chart.json", io.BytesIO(encode_graphic(replace(block, note=note))))
    key = build_chart_key(block, selection)
    _replace_chart(event, key, PinnedChart(key, attachment, compute_digest(results, ALL_POSTS)))


def unpin_chart(event: Event, key: str) -> None:
    """Remove the pin `key` and its attachment."""
    _replace_chart(event, key, None)


@lru_cache(maxsize=16)
def _read_chart(path: Path) -> GraphicBlock:
    return decode_graphic(path.read_bytes())


def load_chart(results: Results, chart: PinnedChart) -> GraphicBlock:
    """Return the block that `chart` stores."""
    return _read_chart(results.get_attachment_path(chart.attachment))
