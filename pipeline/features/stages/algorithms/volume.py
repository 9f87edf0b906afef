"""Post counts per day (per few hours for a short event), with each bin's exposure."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl

from ....core.array_types import FloatArray
from ....posts.coverage import compute_observed_shares

HOUR = timedelta(hours=1)
#: Weibo's usual activity by hour of the day. Assumed, since a short event has too little data to estimate it.
DIURNAL_PROFILE = np.array(
    [40, 21, 12, 8, 7, 9, 18, 33, 45, 52, 55, 55, 55, 52, 49, 49, 50, 52, 51, 51, 55, 60, 63, 56]
)
#: The assumed profile is least reliable at night, so these hours are merged into the midnight bin.
NIGHT_HOURS = (1, 2, 3, 4, 5)
#: An event is binned by hours when 90% of its posts fall within this duration.
MAX_SHORT_EVENT_DURATION = timedelta(days=3)
SHORT_BIN_HOURS = 2
_MAX_SHORT_BIN_COUNT = 3_000


@dataclass(frozen=True)
class ImportCoverage:
    """Coverage metadata of an import: `gaps` (start, end), the end of the data, and whether posts have clock times."""

    gaps: pl.DataFrame
    until: str | None
    has_clock: bool


@dataclass(frozen=True)
class VolumeBins:
    """Binned post counts.

    `exposure` is the expected share of an average full bin: lower at night, in a gap and at either end.
    """

    starts: pl.Series
    counts: FloatArray
    exposure: FloatArray
    bin_hours: int


def choose_bin_hours(times: pl.Series, has_clock: bool) -> int:
    """Return the bin width in hours for sorted `times`: `SHORT_BIN_HOURS` for a short event, otherwise 24."""
    central_duration = times[int(0.95 * (len(times) - 1))] - times[int(0.05 * (len(times) - 1))]
    is_within_bin_limit = times[-1] - times[0] < _MAX_SHORT_BIN_COUNT * SHORT_BIN_HOURS * HOUR
    return SHORT_BIN_HOURS if has_clock and is_within_bin_limit and central_duration < MAX_SHORT_EVENT_DURATION else 24


def is_outside_gaps(starts: pl.Series, gaps: pl.DataFrame) -> np.ndarray:
    """Return a mask of the `starts` that lie outside all `gaps`, treating gaps as closed intervals."""
    timestamps, gap_starts, gap_ends = (
        column.dt.epoch().sort().to_numpy() for column in (starts, gaps["start"], gaps["end"])
    )
    return np.searchsorted(gap_starts, timestamps, "right") == np.searchsorted(gap_ends, timestamps, "left")


def bin_post_counts(times: pl.Series, coverage: ImportCoverage, bin_hours: int) -> VolumeBins:
    """Count sorted `times` in bins of `bin_hours`.

    A bin that starts in a gap or is mostly unobserved is merged into the previous bin, so no stage can start there.
    """
    first_day, last_day = times[[0, -1]].dt.truncate("1d")
    hour_starts = pl.datetime_range(first_day, last_day + 24 * HOUR, HOUR, closed="left", eager=True)
    counts = np.diff(times.search_sorted(hour_starts).to_numpy(), append=len(times)).astype(float)
    if coverage.has_clock:
        hourly_exposure = compute_observed_shares(hour_starts, HOUR, coverage.gaps, coverage.until) * np.resize(
            DIURNAL_PROFILE / DIURNAL_PROFILE.mean(), len(hour_starts)
        )
        hourly_exposure[: np.flatnonzero(counts)[0]] = 0
    else:
        hourly_exposure = np.repeat(
            compute_observed_shares(hour_starts.gather_every(24), 24 * HOUR, coverage.gaps, None), 24
        )
    # The few posts of an under-collected day have no exposure, so they would inflate the bin that absorbs it.
    rate_counts = counts * (compute_observed_shares(hour_starts, HOUR, coverage.gaps) > 0)
    edges = np.arange(np.flatnonzero(counts)[0] // bin_hours * bin_hours, len(hour_starts), bin_hours)
    bin_start_mask = is_outside_gaps(hour_starts[edges], coverage.gaps) & (
        np.add.reduceat(hourly_exposure, edges) >= 0.15 * bin_hours
    )
    bin_start_mask &= ~np.isin(edges % 24, NIGHT_HOURS)
    edges = np.concatenate([edges[:1], edges[1:][bin_start_mask[1:]]])
    exposure = np.maximum(np.add.reduceat(hourly_exposure, edges) / bin_hours, 0.02)
    return VolumeBins(hour_starts[edges], np.add.reduceat(rate_counts, edges), exposure, bin_hours)
