"""Constants and result types that the hot spot algorithms share with their presenters."""

from dataclasses import dataclass
from datetime import date

from .settings import Measure

#: ArcGIS's classes of emerging hot spots, and `earlier` for a former centre that fits none of them.
PATTERNS = (
    "new", "consecutive", "intensifying", "persistent", "diminishing",
    "sporadic", "oscillating", "historical", "earlier",
)  # fmt: skip


def get_count_column(measure: Measure) -> str:
    """Return the count column of the hot spot table from which `measure` is computed."""
    return {"negative_share": "negative", "per_head": "posts"}.get(measure, measure)


@dataclass(frozen=True)
class Cluster:
    """Adjacent hot spots on one day, with their centre weighted by post count."""

    day: date
    #: Posts by adcode.
    members: dict[str, int]
    lon: float
    lat: float
    #: The centre of the members that first joined on this day, if any did.
    new_member_centre: tuple[float, float] | None = None

    @property
    def leader(self) -> str:
        """The adcode of the member with the most posts."""
        return max(self.members, key=self.members.__getitem__)


@dataclass(frozen=True)
class Track:
    """The successive daily states of one cluster. A direction is None if the offset is too short."""

    clusters: list[Cluster]
    post_count: int
    #: The displacement from the first day's centre to the last day's.
    distance_km: float
    direction: str | None
    #: The mean offset of new members from the previous day's centre.
    spread_direction: str | None
