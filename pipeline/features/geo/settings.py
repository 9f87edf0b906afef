"""Settings for locating posts, finding opinion centres and drawing maps."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from ...core.settings import SettingsGroup

Measure = Literal["posts", "negative", "negative_share", "help", "per_head"]
WeightsType = Literal["contiguity", "nearest", "distance"]
PValueMethod = Literal["analytic", "permutation"]


@dataclass(frozen=True)
class PlaceSettings(SettingsGroup):
    """Custom place names and the inputs used to locate posts."""

    section: ClassVar[str] = "place"

    #: The analyst's own names, each with the adcode of a prefecture or county. They replace any shipped meaning.
    added: tuple[tuple[str, str], ...] = ()
    #: Words that name no place in this event, nor does any name inside them.
    blocked: tuple[str, ...] = ()
    #: The attachment that holds the analyst's table of points of interest.
    poi: str = ""
    #: Whether check-ins and coordinates vote beside the text.
    checkins: bool = True


@dataclass(frozen=True)
class HotspotSettings(SettingsGroup):
    """Spatial weights and significance parameters of the Gi* test."""

    section: ClassVar[str] = "hotspots"

    weights: WeightsType = "contiguity"
    #: How many neighbours `nearest` weights take.
    neighbours: int = 6
    #: How far `distance` weights reach, between the centres of prefectures. Counties use a third of it.
    distance_km: int = 250
    p_values: PValueMethod = "analytic"
    permutations: int = 9999
    #: Benjamini-Hochberg control of the false-discovery rate over the places of one period.
    corrected: bool = True
    #: A place and its neighbours need this many posts between them to be a hot spot.
    least_posts: int = 5


@dataclass(frozen=True)
class MapFiles(SettingsGroup):
    """Attachments that only maps read, so changing one runs no step."""

    section: ClassVar[str] = "map_files"

    population: str = ""
    boundaries: str = ""
    incidents: str = ""
