"""The voices section of a report, which omits the minor voices."""

import polars as pl

from ...core.errors import InsufficientDataError
from ...core.i18n import t
from ...core.label_values import INSTITUTION_TYPES
from ...posts.presenters.tone import MIN_GROUP_POST_COUNT
from ...posts.selection import ALL_POSTS, Selection
from ...rendering.blocks import Section, Text
from ...storage.results import Results
from . import queries
from .presenter import build_institution_blocks, build_voice_table, format_voice_shares

MAX_INSTITUTION_COUNT, MAX_QUOTATION_COUNT = 5, 2
#: A voice is quoted only if it has this share of all reposts, comments and likes.
MIN_ENGAGEMENT_SHARE = 0.01


def list_major_voices(voices: pl.DataFrame) -> list[str]:
    """Return those of `voices`, from `summarize_voices`, with at least `MIN_GROUP_POST_COUNT` posts."""
    return voices.filter(pl.col("posts") >= MIN_GROUP_POST_COUNT)["voice"].to_list()


def build_voices_report_section(results: Results, selection: Selection = ALL_POSTS) -> Section:
    """Build the shares of all voices, the sentiment and posts of the major ones, and the leading institutions."""
    voices = queries.summarize_voices(results, selection)
    if voices.is_empty():
        raise InsufficientDataError("posts.none")
    is_major = pl.col("voice").is_in(list_major_voices(voices))
    quoted_voices = voices.filter(is_major, pl.col("engagement") >= MIN_ENGAGEMENT_SHARE * pl.sum("engagement"))
    quoted_types = [voice for voice in quoted_voices["voice"] if voice in INSTITUTION_TYPES]
    blocks = [
        Text(format_voice_shares(voices), "lead"),
        build_voice_table(results, voices.filter(is_major), has_share_column=False),
        *build_institution_blocks(results, selection, MAX_INSTITUTION_COUNT, quoted_types, MAX_QUOTATION_COUNT),
    ]
    return Section(t("shell.page.voices"), blocks)
