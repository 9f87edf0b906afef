"""The catalogue of general acts, such as mourning or demanding an inquiry, and their grouping into topics."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import polars as pl

from ....core.paths import ASSETS_DIRECTORY
from .engines import Weights

FRAMES_PATH = ASSETS_DIRECTORY / "topics" / "frames.toml"
#: A post shows its act within this many characters.
MAX_TEXT_LENGTH = 80
#: A group of acts becomes a topic from this share of the posts.
MIN_GROUP_SHARE = 0.025
#: An act is separated from the other acts of its frame if both parts have this share of the posts.
MIN_SEPARATE_SHARE = 0.045
#: A group with a higher share of the posts says too little, and is divided even beyond the maximum count.
MAX_GROUP_SHARE = 0.2


@dataclass(frozen=True)
class Act:
    """An entry of `FRAMES_PATH`. assets/topics/README.md describes its fields."""

    key: str
    #: The name of its frame; empty for an act that has no related acts.
    frame_name: str
    name: str = ""
    voice: Literal["any", "factual", "personal", "critical", "approving"] = "any"
    is_general: bool = False
    cues: str = ""
    prerequisites: str = ""

    @property
    def is_personal(self) -> bool:
        """Whether only private people perform the act, and news items do not."""
        return self.voice in ("personal", "critical", "approving")


@cache
def _load_catalogue() -> tuple[tuple[Act, ...], dict[str, int | None]]:
    """Load the acts, and the act index by cue, longest cue first. The index is None for a word that masks a cue."""
    frames = tomllib.loads(FRAMES_PATH.read_text(encoding="utf-8"))
    ignored_words = frames.pop("ignored").split()
    acts = tuple(
        Act(key, frame.get("name", ""), **fields) for frame in frames.values() for key, fields in frame["acts"].items()
    )
    index_by_cue = dict.fromkeys(ignored_words) | {cue: i for i, act in enumerate(acts) for cue in act.cues.split()}
    return acts, dict(sorted(index_by_cue.items(), key=lambda item: -len(item[0])))


def load_acts() -> tuple[Act, ...]:
    """Load the bundled acts. Their order is the column order of every post-by-act matrix."""
    return _load_catalogue()[0]


def count_cues(texts: pl.Series) -> Weights:
    """Return the text-by-act matrix of the number of distinct cues in each of `texts`."""
    acts, index_by_cue = _load_catalogue()
    cue_lists = texts.str.head(MAX_TEXT_LENGTH).str.extract_many(
        list(index_by_cue), leftmost=True, ascii_case_insensitive=True
    )
    matches = (
        pl.DataFrame({"cue": cue_lists})
        .with_row_index("text")
        .explode("cue", empty_as_null=False)
        .select("text", pl.col("cue").str.to_lowercase())
        .unique()
        .select("text", act=pl.col("cue").replace_strict(index_by_cue, default=None, return_dtype=pl.UInt32))
        .drop_nulls()
    )
    counts = np.zeros((len(texts), len(acts)), np.float32)
    np.add.at(counts, (matches["text"].to_numpy(), matches["act"].to_numpy()), 1)
    return counts


def build_act_memberships(act_groups: list[list[str]]) -> Weights:
    """Return the act-by-group matrix that is 1 where the group contains the act's key."""
    return np.array([[act.key in group for group in act_groups] for act in load_acts()], np.float32)


def group_acts(act_shares: Weights, max_group_count: int) -> list[list[str]]:
    """Return groups of act keys, given each act's share of the posts.

    The acts of each of the `max_group_count` largest frames form a group. Frequent acts are separated from theirs
    while there are fewer groups, or while it exceeds `MAX_GROUP_SHARE`.
    """
    share_by_key = {act.key: share for act, share in zip(load_acts(), act_shares, strict=True) if act.name}

    def sum_shares(group: list[str]) -> float:
        return sum(map(share_by_key.__getitem__, group))

    keys_by_frame: dict[str, list[str]] = {}
    for act in load_acts():
        if act.name:
            keys_by_frame.setdefault(act.frame_name or act.key, []).append(act.key)
    groups = sorted(keys_by_frame.values(), key=sum_shares, reverse=True)[:max_group_count]
    groups = [group for group in groups if sum_shares(group) >= MIN_GROUP_SHARE]
    general_keys = {act.key for act in load_acts() if act.is_general}
    for key in sorted(share_by_key.keys() - general_keys, key=lambda key: (-share_by_key[key], key)):
        group = next((group for group in groups if key in group), [key])
        is_divisible = min(share_by_key[key], sum_shares(group) - share_by_key[key]) >= MIN_SEPARATE_SHARE
        if is_divisible and (len(groups) < max_group_count or sum_shares(group) > MAX_GROUP_SHARE):
            group.remove(key)
            groups.append([key])
    return groups
