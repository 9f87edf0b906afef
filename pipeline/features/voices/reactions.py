"""The share of the public's own posts with each reaction, and the groups that they praise or blame."""

from dataclasses import dataclass

import polars as pl

from ...posts.event_type import get_event_type
from ...posts.schema import EVENT_TYPE_STEP
from ...posts.selection import ALL_POSTS, Selection, select_posts, summarize_selection_sentiment
from ...storage.query_cache import cache_query
from ...storage.results import Results
from .schema import BLAMED_GROUPS, PRAISED_GROUPS, REACTIONS, REACTIONS_STEP

#: A reaction is reported with this many posts and this share of the public's own posts.
MIN_REACTION_COUNT, MIN_REACTION_SHARE = 10, 0.015
#: In an event with casualties, laughing emoticons are mostly wry, so joking needs this share.
MIN_JOKING_SHARE = 0.1
#: A group is named with this many posts and this fraction of the most named group's.
MIN_GROUP_COUNT, MIN_GROUP_RATIO = 5, 0.4
#: The share of the public's own posts that must angrily name a group.
MIN_BLAMED_SHARE = 0.02


@dataclass(frozen=True)
class Reaction:
    """One of `REACTIONS` or `BLAMED_GROUPS`, and the `rows` of the sampled own posts that have it."""

    name: str
    #: Scaled to all own posts if `is_estimate`.
    post_count: int
    is_estimate: bool
    share: float
    rows: tuple[int, ...]


@cache_query
def _load_flags(results: Results, selection: Selection) -> pl.DataFrame:
    rows = select_posts(results, selection).select("row")
    return results[REACTIONS_STEP].scan_table("reactions").join(rows, on="row", how="semi").sort("row").collect()


def _list_by_share(results: Results, selection: Selection, names: tuple[str, ...], prefix: str = "") -> list[Reaction]:
    flags = _load_flags(results, selection)
    rows_by_name = {name: tuple(flags["row"].filter(flags[prefix + name])) for name in names}
    own_count = summarize_selection_sentiment(results, selection.apply_filters(text_origin="own"))["posts"]
    reactions = [
        Reaction(name, round(len(rows) * own_count / len(flags)), own_count != len(flags), len(rows) / len(flags), rows)
        for name, rows in rows_by_name.items()
        if rows
    ]
    return sorted(reactions, key=lambda reaction: -reaction.share)


def _select_leading_groups(groups: list[Reaction]) -> list[Reaction]:
    return [group for group in groups if len(group.rows) >= max(MIN_GROUP_COUNT, MIN_GROUP_RATIO * len(groups[0].rows))]


def load_reactions(results: Results, selection: Selection = ALL_POSTS) -> list[Reaction]:
    """Return the reactions that reach `MIN_REACTION_COUNT` and `MIN_REACTION_SHARE`, by descending share."""
    event_type = results.get(EVENT_TYPE_STEP)
    min_shares = {"joking": MIN_JOKING_SHARE} if event_type and event_type.metadata["has_casualties"] else {}
    return [
        reaction
        for reaction in _list_by_share(results, selection, REACTIONS)
        if len(reaction.rows) >= MIN_REACTION_COUNT
        and reaction.share >= min_shares.get(reaction.name, MIN_REACTION_SHARE)
    ]


def list_praised_groups(results: Results, selection: Selection = ALL_POSTS) -> list[Reaction]:
    """Return the groups that praising posts name most, by descending share."""
    return _select_leading_groups(_list_by_share(results, selection, PRAISED_GROUPS, "praised."))


def list_blamed_groups(results: Results, selection: Selection = ALL_POSTS) -> list[Reaction]:
    """Return the groups that angry posts name most, by descending share."""
    # In a brand event, the stance measures criticism of the business.
    names = tuple(name for name in BLAMED_GROUPS if name != "businesses" or get_event_type(results) != "brand")
    groups = _select_leading_groups(_list_by_share(results, selection, names, "blamed."))
    return [group for group in groups if len(group.rows) >= MIN_REACTION_COUNT and group.share >= MIN_BLAMED_SHARE]
