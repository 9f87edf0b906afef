"""The share of negative posts over time, and its peak."""

import polars as pl

from ...core.formatting import format_number, format_percent, join_sentences
from ...core.i18n import t
from ...rendering import palette
from ...rendering.blocks import Axis, Chart, Mark, Series
from ...storage.results import Results
from ..periods import MIN_COMPARISON_POST_COUNT
from ..selection import Selection
from . import timeline
from .timeline import TimeUnit

#: A period's share is drawn only if its post count reaches all three minimums: an absolute one, a fraction of the mean
#: period's count, and a fraction of the total, which is capped.
MIN_PERIOD_POST_COUNT = 10
MIN_MEAN_COUNT_FRACTION = 0.2
MIN_TOTAL_COUNT_FRACTION, SUFFICIENT_POST_COUNT = 0.01, 50


def _compute_shares(results: Results, selection: Selection, unit: TimeUnit) -> tuple[pl.DataFrame, int]:
    """Return the timeline, with null shares in periods that have too few posts, and the minimum post count."""
    # A sentiment filter would fix the share at 0 or 1.
    table = timeline.compute_timeline(results, selection.apply_filters(polarities=(), emotion=None), unit)
    mean_count, total_count = table.select(mean=pl.mean("posts"), total=pl.sum("posts")).row(0)
    min_count = max(
        MIN_PERIOD_POST_COUNT,
        round(MIN_MEAN_COUNT_FRACTION * mean_count),
        min(SUFFICIENT_POST_COUNT, round(MIN_TOTAL_COUNT_FRACTION * total_count)),
    )
    shares = pl.col("negative_share", "negative_low", "negative_high")
    return table.with_columns(pl.when(pl.col("posts") >= min_count).then(shares)), min_count


def _find_peak_index(table: pl.DataFrame) -> int | None:
    """Return the index of the highest share, if it has enough posts and significantly exceeds the mean share."""
    shares = table["negative_share"]
    if shares.count() < 2 or (index := shares.arg_max()) is None:
        return None
    mean_share = table.select(pl.sum("negative") / pl.sum("posts")).item()
    is_significant = table["negative_low"][index] > mean_share
    return index if is_significant and table["posts"][index] >= MIN_COMPARISON_POST_COUNT else None


def format_negative_peak(results: Results, selection: Selection, unit: TimeUnit) -> str:
    """Return a sentence on the period with the highest negative share; empty unless it is a significant peak."""
    table, _ = _compute_shares(results, selection, unit)
    if selection.polarities or selection.emotion or (index := _find_peak_index(table)) is None:
        return ""
    peak = table.row(index, named=True)
    return t(
        "overview.negative_peak",
        when=timeline.format_period_start(peak["time"], unit),
        share=format_percent(peak["negative_share"]),
        negative=format_number(peak["negative"]),
        n=format_number(peak["posts"]),
    )


def build_negative_share_charts(results: Results, selection: Selection, unit: TimeUnit) -> list[Chart]:
    """Build the chart of the negative share per `unit`, with its peak marked; none if no period has enough posts."""
    table, min_count = _compute_shares(results, selection, unit)
    if not table["negative_share"].count():
        return []
    x, spans = timeline.build_time_axis(results, table, unit)
    shares, low, high = (table[f"negative_{name}"].to_list() for name in ("share", "low", "high"))
    colour, keys = palette.POLARITY["negative"], timeline.build_click_keys(table, unit, polarities=("negative",))
    index = _find_peak_index(table)
    marks = (
        []
        if index is None
        else [Mark(x[index], t("overview.peak_mark", share=format_percent(shares[index])), "x", colour)]
    )
    return [
        Chart(
            t(f"overview.negative_timeline.{unit}"),
            [Series(t("overview.negative_share"), x, shares, "line", colour, low, high, keys=keys)],
            y=Axis(percent=True, limits=(0, max(filter(None, high)) + 0.05)),
            spans=spans,
            marks=marks,
            note=join_sentences(
                t("overview.negative_timeline.note", n=format_number(min_count)),
                t("overview.negative_timeline.unfiltered") if selection.polarities or selection.emotion else "",
            ),
        )
    ]
