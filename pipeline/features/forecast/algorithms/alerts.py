"""Alerts (a threshold was crossed) and early warnings (a crossing is likely), replayed period by period."""

import numpy as np
import polars as pl

from ....core.array_types import FloatArray
from ..settings import ALERT_LEVELS
from .series import CountSeries
from .windows import build_past_windows


def find_runs(mask: np.ndarray, max_gap: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and last index of each run of true values, merging gaps of up to `max_gap`."""
    indices = np.flatnonzero(mask)
    starts = np.diff(indices, prepend=-max_gap - 2) > max_gap + 1
    return indices[starts], indices[np.roll(starts, -1)]


def build_alert_log(series: CountSeries, levels: FloatArray) -> pl.DataFrame:
    """Return each run at or above the lowest threshold, with its peak level (from 1) and count.

    `end` is exclusive.
    """
    first, last = find_runs(levels >= 1, series.unit.max_alert_gap)
    spans = [slice(start, end + 1) for start, end in zip(first, last, strict=True)]
    return pl.DataFrame(
        {
            "start": series.get_period_starts(first),
            "end": series.get_period_starts(last + 1),
            "level": np.array([np.nanmax(levels[span]) for span in spans], dtype=int),
            "peak": np.array([np.nanmax(series.counts[span]) for span in spans], dtype=int),
        }
    )


def replay_warnings(
    series: CountSeries, levels: FloatArray, probabilities: FloatArray, threshold: float
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the early warnings that would have fired, and their summary by level.

    A warning is active while the probability of a crossing within the short span is at least `threshold` and no
    alert of that level is open. It is a `hit` if a crossing occurs within the span after it was last active, `open`
    while that span has missing or future periods, and otherwise `false`. `lead` is the number of periods from
    firing until the crossing was observable.
    """
    span, max_gap = series.unit.spans[0], series.unit.max_alert_gap
    logs, summaries = [], []
    for level in range(1, len(ALERT_LEVELS) + 1):
        crossings, _ = find_runs(levels >= level, max_gap)
        open_alert_mask = (build_past_windows(levels, max_gap + 1) >= level).any(axis=1)
        first, last = find_runs((probabilities[:, level - 1] >= threshold) & ~open_alert_mask, max_gap)
        next_crossings = np.append(crossings, np.iinfo(np.int32).max)[np.searchsorted(crossings, first, side="right")]
        hit_mask = next_crossings <= last + span
        resolved_mask = np.array([(~np.isnan(levels[end + 1 :][:span])).sum() == span for end in last], dtype=bool)
        log = pl.DataFrame(
            {
                "fired": series.get_period_starts(first + 1),
                "level": np.full(len(first), level),
                "chance": probabilities[first, level - 1],
                "outcome": pl.Series(
                    np.where(hit_mask, "hit", np.where(resolved_mask, "false", "open")), dtype=pl.String
                ),
                "lead": pl.Series(np.where(hit_mask, next_crossings - first, np.nan), nan_to_null=True).cast(pl.Int64),
            }
        )
        logs.append(log)
        summaries.append(
            log.select(
                level=pl.lit(level),
                crossings=len(crossings),
                warned=len(set(next_crossings[hit_mask])),
                median_lead=pl.col("lead").median(),
                warnings=pl.len(),
                false=(pl.col("outcome") == "false").sum(),
            )
        )
    return pl.concat(logs).sort("fired", "level"), pl.concat(summaries)
