"""The result type of the attention level."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

AttentionLevel = Literal["normal", "blue", "yellow", "orange", "red"]
#: In ascending order.
ATTENTION_LEVELS: tuple[AttentionLevel, ...] = get_args(AttentionLevel)
#: Ratios of the 24-hour post count to its maximum so far.
MIN_HIGH_VOLUME_RATIO, MAX_DECLINE_RATIO = 0.5, 0.1
#: The scored factors, in the order in which their reasons are printed.
FACTORS = ("casualties", "requests", "concern", "negative", "anger", "surge", "volume", "coverage", "decline")


@dataclass(frozen=True)
class Indicators:
    """The figures from which the level at `time` was computed."""

    time: datetime
    #: The non-zero points by factor, in the order of `FACTORS`.
    points: dict[str, int]
    death_count: int
    missing_count: int
    #: Includes the ill.
    injured_count: int
    critical_count: int
    #: Whether the post count of the 24 hours before `time` is below `MAX_DECLINE_RATIO` of its maximum so far.
    has_faded: bool
    #: Of the public's own posts in those 24 hours if `is_recent_share`, otherwise of all up to `time`.
    negative_share: float
    is_recent_share: bool
    #: The rank, from 1, and the first post time of the unanswered concern that scores; None if none does.
    concern_rank: int | None
    concern_time: datetime | None


@dataclass(frozen=True)
class Attention:
    """The attention level at the end of a period, and its maximum in that period."""

    #: The analyst's level if `is_overridden`, otherwise `computed_level`.
    level: AttentionLevel
    computed_level: AttentionLevel
    is_overridden: bool
    override_reason: str
    latest: Indicators
    #: Whether an answer to a concern could have been found in the data.
    has_answer_sources: bool
    #: The highest computed level, and the start and indicators of the busiest row of its first day.
    peak_level: AttentionLevel
    peak_time: datetime
    peak: Indicators
