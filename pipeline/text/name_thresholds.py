"""The log odds that a candidate name needs in order to be masked, by the cues around it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from . import name_cues as cues
from .code_points import MAX_TOKEN_LENGTH, Scores
from .name_cues import CONTEXT_LENGTH, HAN

#: Minimum log odds by context.
_LABEL_THRESHOLD, NUMBER_THRESHOLD, _CUE_THRESHOLD, DISTRESS_THRESHOLD = -5.0, -1.0, 1.5, 4.75
#: Minimum log odds of a full name after a private role, and of one with no adjacent cue near an appeal.
_ROLE_THRESHOLD, _APPEAL_THRESHOLD = 1.0, 5.5
#: Minimum log odds before `LOCATIVE_AFTER`, with no adjacent cue.
_LOCATIVE_THRESHOLD = 8.0
#: Subtracted from the threshold when both sides have a cue, or for each side with no adjacent Chinese character.
_TWO_CUE_BONUS, _DELIMITER_BONUS = 2.5, 1.25
#: Added to the threshold of an adjacent cue when no distress cue is within `_DISTRESS_DISTANCE` characters.
_NO_DISTRESS_PENALTY, _DISTRESS_DISTANCE = 2.5, 40
CONTEXT_RADIUS = _DISTRESS_DISTANCE + MAX_TOKEN_LENGTH


class Evidence(NamedTuple):
    """The cues around a candidate name."""

    #: Whether it is a contact, or is introduced as a victim near a distress cue. Such a name has no exemption.
    is_private: bool
    #: Whether it follows a cue or a label, or precedes a sex or an age.
    is_introduced: bool
    has_right_cue: bool
    has_role: bool
    has_distress: bool


def compute_min_thresholds(texts: pl.Series) -> Scores:
    """Return a lower bound of the thresholds of all spans of each text."""
    has_strong_cue = texts.str.contains(f"〔|{cues.LABEL}").to_numpy()
    return np.where(has_strong_cue, _LABEL_THRESHOLD, _ROLE_THRESHOLD) - _TWO_CUE_BONUS


def filter_by_threshold(candidates: pl.DataFrame, windows: pl.Series) -> pl.DataFrame:
    """Return the `candidates` whose `log_odds` exceed the threshold of the span from `start` to `end` of their `text`.

    `text` is an excerpt of the window at index `row` of `windows`, and covers `CONTEXT_RADIUS` characters around
    `start`. Adds `threshold`, `delimiter_count` (the sides with no adjacent Chinese character) and the fields of
    `Evidence`.
    """
    text, start, end = pl.col("text").str, pl.col("start"), pl.col("end")
    left, right, log_odds = pl.col("left").str, pl.col("right").str, pl.col("log_odds")
    candidates = candidates.with_columns(
        left=text.slice((start - CONTEXT_LENGTH).clip(0), start.clip(upper_bound=CONTEXT_LENGTH)),
        right=text.slice(end, _DISTRESS_DISTANCE),
    )
    candidates = candidates.with_columns(
        has_left_cue=left.contains(f"{cues.LABEL_BEFORE}|{cues.NUMBER_BEFORE.pattern}|{cues.CUE_BEFORE}"),
        has_right_cue=right.contains(f"^(?:{cues.NUMBER_AFTER}|{cues.CUE_AFTER})"),
        has_role=left.contains(cues.PRIVATE_ROLE_BEFORE.pattern),
        delimiter_count=pl.sum_horizontal(~left.contains(f"{HAN}$"), ~right.contains(f"^{HAN}")),
    )
    has_adjacent_cue = pl.col("has_left_cue") | pl.col("has_right_cue")
    has_two_cues = pl.col("has_left_cue") & pl.col("has_right_cue")
    bonus = pl.when(has_two_cues).then(_TWO_CUE_BONUS).otherwise(_DELIMITER_BONUS * pl.col("delimiter_count"))
    # This removes most candidates before the remaining searches.
    candidates = candidates.filter(has_adjacent_cue | pl.col("has_role") | (log_odds > DISTRESS_THRESHOLD - bonus))
    if candidates.is_empty():
        return candidates.with_columns(threshold=0.0, **dict.fromkeys(Evidence._fields, False))
    rows = candidates["row"].unique()
    emergency_rows = rows.filter(windows.gather(rows).str.contains(cues.EMERGENCY))
    candidates = _add_context_flags(candidates).with_columns(
        has_emergency=pl.col("row").is_in(emergency_rows.implode())
    )
    is_full_name, has_role, has_appeal = end - start >= 3, pl.col("has_role"), pl.col("has_appeal")
    has_colon_label = pl.col("has_label") & left.contains(r"[:：]\s*$")
    threshold = (
        pl.when(has_colon_label).then(_LABEL_THRESHOLD)
        .when("has_number").then(NUMBER_THRESHOLD)
        .when(pl.col("has_label") | pl.col("is_list_item")).then(NUMBER_THRESHOLD + 1)
        .when(is_full_name & has_role).then(_ROLE_THRESHOLD)
        .when(~pl.col("has_emergency") & ~(has_appeal & (is_full_name | has_role))).then(np.inf)
        .when(has_adjacent_cue).then(_CUE_THRESHOLD + _NO_DISTRESS_PENALTY * ~has_appeal)
        .when("is_likely_place").then(np.inf)
        .when(has_appeal & right.contains(f"^(?:{cues.LOCATIVE_AFTER})")).then(_LOCATIVE_THRESHOLD)
        .when("has_distress").then(DISTRESS_THRESHOLD)
        .when(has_appeal & is_full_name).then(_APPEAL_THRESHOLD)
        .otherwise(np.inf)
    )  # fmt: skip
    candidates = candidates.with_columns(threshold=threshold - bonus).filter(log_odds > pl.col("threshold"))
    candidates = candidates.with_columns(has_details=right.contains(f"^{cues.PERSON_DETAILS}"))
    is_victim = pl.col("has_distress") & (has_role | pl.col("has_label") | pl.col("has_details"))
    return candidates.with_columns(
        is_private=has_colon_label | pl.col("has_number") | is_victim,
        is_introduced=pl.col("has_left_cue") | has_role | pl.col("has_details"),
    )


def _add_context_flags(candidates: pl.DataFrame) -> pl.DataFrame:
    text, start, end = pl.col("text").str, pl.col("start"), pl.col("end")
    left, right, nearby = pl.col("left").str, pl.col("right").str, pl.col("nearby").str
    nearby_start = (start - _DISTRESS_DISTANCE).clip(0)
    candidates = candidates.with_columns(nearby=text.slice(nearby_start, end + _DISTRESS_DISTANCE - nearby_start))
    candidates = candidates.with_columns(
        has_label=left.contains(cues.LABEL_BEFORE),
        has_number=left.contains(cues.NUMBER_BEFORE.pattern) | right.contains(f"^(?:{cues.NUMBER_AFTER})"),
        is_list_item=left.ends_with(f"{cues.PERSON}、") & right.contains("^(?:、|$)"),
        is_likely_place=left.contains(cues.LIKELY_PLACE_BEFORE)
        | (left.contains(f"{HAN}$") & text.slice(start, 1).str.contains(f"[{cues.PLACE_SUFFIXES}]"))
        | text.slice(start + 1, CONTEXT_LENGTH).str.contains(f"^{cues.LIKELY_PLACE_INSIDE}"),
        has_distress=nearby.contains(cues.DISTRESS),
        has_appeal=nearby.contains(cues.APPEAL),
    )
    return candidates.with_columns(pl.col("has_appeal") | pl.col("has_distress"))
