"""Discrete simulation time: an event's main period, divided into at most 48 rounds of whole hours."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from ...core.errors import InsufficientDataError
from ...core.schema import TIME_DTYPE
from .settings import WhatIfSettings

MAX_ROUND_COUNT = 48
MIN_NODE_COUNT, MIN_ROUND_COUNT = 30, 4
TRIM_SHARE = 0.01  # This share of accounts at either end is excluded from the time range.


@dataclass(frozen=True)
class Rounds:
    """A sequence of `count` rounds of equal duration."""

    start: int  # seconds since 1970
    hours: int  # in each round
    count: int

    @classmethod
    def from_times(cls, times: pl.Series, has_clock: bool) -> "Rounds":
        """Create rounds that span `times`. Unless `has_clock`, a round is a whole number of days."""
        resolution_hours, trim_count = 1 if has_clock else 24, int(TRIM_SHARE * len(times))
        ends = times.sort().gather([trim_count, len(times) - 1 - trim_count]).dt.truncate("1h" if has_clock else "1d")
        first, last = ends.dt.epoch("s")
        period_count = (last - first) // (3600 * resolution_hours) + 1
        periods_per_round = -(-period_count // MAX_ROUND_COUNT)
        return cls(first, periods_per_round * resolution_hours, -(-period_count // periods_per_round))

    def get_round_indices(self, times: pl.Series) -> np.ndarray:
        """Return the round of each time.

        Earlier times map to 0 and later ones to `count`, which is never simulated.
        """
        return (
            ((times.dt.epoch("s").to_numpy() - self.start) // (3600 * self.hours)).clip(0, self.count).astype(np.int8)
        )

    def to_timestamps(self, hours: np.ndarray) -> pl.Series:
        """Convert offsets in `hours` from `start` to timestamps."""
        return pl.Series("time", (self.start + 3600 * hours.astype(np.int64)) * 1_000_000).cast(TIME_DTYPE)

    @property
    def starts(self) -> list[datetime]:
        """The start time of each round."""
        return self.to_timestamps(self.hours * np.arange(self.count)).to_list()

    @property
    def ends(self) -> list[datetime]:
        """The end time of each round."""
        return [start + timedelta(hours=self.hours) for start in self.starts]

    @property
    def midpoints(self) -> np.ndarray:
        """The midpoint of each round, in hours from `start`, at which the intensity H is evaluated."""
        return self.hours * np.arange(self.count) + (self.hours - 1) / 2


def check_simulation_size(node_count: int, rounds: Rounds) -> None:
    """Raise `InsufficientDataError` if there are too few nodes or rounds to simulate."""
    if node_count < MIN_NODE_COUNT or rounds.count < MIN_ROUND_COUNT:
        raise InsufficientDataError("spread.whatif.too_small", nodes=MIN_NODE_COUNT, rounds=MIN_ROUND_COUNT)


def get_intervention_round(joined: pl.Series, rounds: Rounds, settings: WhatIfSettings) -> int:
    """Return the round of `settings.answer_at`, by default when a quarter of the accounts have joined."""
    time = settings.answer_at or joined.sort()[len(joined) // 4]
    return int(rounds.get_round_indices(pl.Series([time])).clip(1, rounds.count - 1)[0])
