"""Names of the topics that consist of acts, completed with words from the event's own posts."""

import re

import numpy as np
import polars as pl

from .act_objects import ActObjects
from .engines import Weights
from .frames import load_acts
from .wording import TopicName

#: One act, or two, name a topic if they have this share of its probability mass. Otherwise its frame names it.
MIN_SINGLE_ACT_SHARE, MIN_ACT_PAIR_SHARE = 0.66, 0.75
MAX_JOINED_LENGTH = 16
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def _join_names(first: str, second: str = "") -> str:
    """Join the names of two acts; empty if the result would hold more than two parts."""
    if second and set("与，") & set(first + second):
        return ""
    return ("与" if max(len(first), len(second)) <= 6 and first[:2] not in "追问要求质疑提出" else "，").join(
        filter(None, (first, second))
    )


def name_frame_topic(keys: list[str], bodies: pl.Series, act_masses: Weights, objects: ActObjects) -> TopicName:
    """Return the name of the topic of the acts with `keys`.

    `bodies` are its posts, and `act_masses` is the sum of their probabilities per act.
    """
    acts = load_acts()
    indices = sorted((index for index, act in enumerate(acts) if act.key in keys), key=lambda index: -act_masses[index])
    shares = np.cumsum(act_masses[indices]) / max(act_masses[indices].sum(), 1e-9)
    named_count = 1 if shares[0] >= MIN_SINGLE_ACT_SHARE or len(indices) == 1 else 2
    template = _join_names(*(acts[index].name for index in sorted(indices[:named_count])))
    if named_count == 2 and not (shares[1] >= MIN_ACT_PAIR_SHARE and 0 < len(template) <= MAX_JOINED_LENGTH):
        template, named_count = acts[indices[0]].frame_name, len(indices)
    text = _PLACEHOLDER.sub(lambda match: objects.select_object(match[1], bodies), template)
    named_acts = [acts[index] for index in indices[:named_count]]
    # Any news item supports a name for reports in general.
    is_report = any(act.is_general and act.voice == "factual" for act in named_acts)
    cues = [] if is_report else [cue for act in named_acts for cue in act.cues.split()]
    return TopicName(text, cues, all(act.is_personal for act in named_acts))
