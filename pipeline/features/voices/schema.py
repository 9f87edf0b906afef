"""The identifiers and result types of the `stance` and `reactions` steps."""

from typing import Literal, TypedDict, get_args

from ...posts.schema import EmptyMetadata
from ...storage.results import StepId

Party = Literal["brand", "critics", "media", "regulators"]
PARTIES: tuple[Party, ...] = get_args(Party)
STANCES = ("criticised", "unclear", "defended")
#: The keys of the tables of `assets/voices/reactions.toml`.
REACTIONS = (
    "prayer",
    "mourning",
    "praise",
    "accountability",
    "boycott",
    "disgust",
    "fear",
    "caution",
    "restraint",
    "testimony",
    "joking",
)
PRAISED_GROUPS = ("firefighters", "soldiers", "police", "medics", "volunteers", "workers")
BLAMED_GROUPS = ("regulators", "government", "businesses", "media", "forecasters")


class StanceMetadata(TypedDict):
    """The `names` in force for each party, and the `brand_name` to display: empty if none was found."""

    names: dict[Party, list[str]]
    brand_name: str


#: The table `stances` has `row`, `party` and `stance`: one row per sampled post and party that it mentions.
STANCE_STEP = StepId[StanceMetadata]("stance")
#: The table `reactions` has one row per sampled post in the public's own words; see `detect_reactions`.
REACTIONS_STEP = StepId[EmptyMetadata]("reactions")
