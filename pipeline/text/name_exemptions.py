"""Candidates that exceed their threshold but are not a private person's name: homographs, brands and public figures."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cache

import polars as pl

from ..core.paths import ASSETS_DIRECTORY
from . import name_cues as cues
from .code_points import MAX_TOKEN_LENGTH
from .name_cues import CONTEXT_LENGTH
from .name_model import load_name_model
from .name_thresholds import Evidence

_NUMBER = re.compile(cues.NUMBER)
_HASHTAG = re.compile("#[^#。]{1,40}#")
#: The hashtag of a fan community ends with this.
_FAN_COMMUNITY_SUFFIX = "超话#"
_HASHTAG_CUE = re.compile("|".join([*cues.ROW_CUES, "回家", cues.PERSON]))
#: Other occurrences of a name are searched for an office within this many characters.
_OFFICE_DISTANCE = 200


def is_homograph(text: str, start: int, end: int, evidence: Evidence) -> bool:
    """Whether `text[start:end]` is within a word, a brand or a place, and `evidence` does not introduce a person.

    A cue after the span, such as 被困, follows places as well. It overrides only an ambiguous homograph, as does a
    personal number in `text`.
    """
    if evidence.is_introduced:
        return False
    is_ambiguous_by_token, has_personal_cue = _load_homographs(), evidence.has_right_cue or _NUMBER.search(text)
    return any(
        token in is_ambiguous_by_token and not (has_personal_cue and is_ambiguous_by_token[token])
        for token in _list_covering_tokens(text, start, end)
    )


def is_public_person(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is within a listed public figure's name, or occurs beside a public office."""
    if not load_name_model().public_figures.isdisjoint(_list_covering_tokens(text, start, end)):
        return True
    # A surname alone also occurs in other people's names.
    radius, name = _OFFICE_DISTANCE if end - start > 1 else 0, text[start:end]
    index = text.find(name, max(0, start - radius), end + radius)
    while index >= 0:
        has_office_before = cues.OFFICE_BEFORE.search(text, max(0, index - CONTEXT_LENGTH), index)
        if has_office_before or cues.OFFICE_AFTER.match(text, index + len(name)):
            return True
        index = text.find(name, index + 1, end + radius)
    return False


@dataclass(frozen=True)
class PublicHashtags:
    """The hashtags of one text that contain no cue.

    Fans and advertisers append their hashtags to posts on any trending event, so a cue elsewhere in the text is no
    evidence about a name inside one.
    """

    text: str
    #: Ascending `(start, end)` spans, including the `#` characters.
    spans: list[tuple[int, int]]
    #: The concatenation of all these hashtags, and of those that name a fan community.
    joined_hashtags: str
    joined_fan_hashtags: str
    #: Whether the text outside all hashtags reports a missing person.
    has_missing_person: bool

    @classmethod
    def from_text(cls, text: str) -> "PublicHashtags":
        """Find the public hashtags of `text`."""
        matches = [match for match in _HASHTAG.finditer(text) if not _HASHTAG_CUE.search(match[0])]
        return cls(
            text,
            [match.span() for match in matches],
            "".join(match[0] for match in matches),
            "".join(match[0] for match in matches if match[0].endswith(_FAN_COMMUNITY_SUFFIX)),
            bool(matches and cues.MISSING_PERSON.search(_HASHTAG.sub(" ", text))),
        )

    def has_subject(self, start: int, end: int, evidence: Evidence) -> bool:
        """Whether `text[start:end]` is the subject of a public hashtag, inside that hashtag or elsewhere."""
        name = self.text[start:end]
        if name not in self.joined_hashtags:
            return False
        if len(name) > 1 and name in self.joined_fan_hashtags:
            return True
        if self.has_missing_person:
            return False
        index = bisect_right(self.spans, (start, start)) - 1
        if index < 0 or end >= self.spans[index][1]:
            return len(name) > 1 and not (evidence.has_distress or evidence.has_role)
        # A call can consist of hashtags alone, as in #寻人# #张三#.
        return not (evidence.has_distress and self.spans[index] == (start - 1, end + 1))


def _list_covering_tokens(text: str, start: int, end: int) -> list[str]:
    """Return the substrings of up to `MAX_TOKEN_LENGTH` characters that contain `text[start:end]`."""
    return [
        text[token_start:token_end]
        for token_start in range(max(0, end - MAX_TOKEN_LENGTH), start + 1)
        for token_end in range(end, token_start + MAX_TOKEN_LENGTH + 1)
    ]


@cache
def _load_homographs() -> dict[str, bool]:
    table = pl.read_parquet(ASSETS_DIRECTORY / "privacy/homographs.parquet")
    return dict(zip(table["token"].to_list(), table["is_ambiguous"].to_list(), strict=True))
