"""Masking posts that were prepared earlier, possibly by a release with fewer rules."""

import polars as pl

from .conditional_rewrite import replace_pattern
from .masking import mask_contacts

_TEXT_COLUMNS = ("text", "own_text", "relayed", "quoted", "checkin", "written_time")
#: The part of a nickname after a separator, which format version 1 left beside the pseudonym.
_NICKNAME_REMAINDER = r"(@用户[0-9a-f]{8})[・･‧∙⋅][\w・･‧∙⋅·-]{1,15}"


def mask_stored_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """Apply the current masks to every text column. Existing marks and pseudonyms are unchanged."""
    return posts.with_columns(
        mask_contacts(replace_pattern(posts[column], _NICKNAME_REMAINDER, "${1}")).alias(column)
        for column in _TEXT_COLUMNS
        if column in posts.columns
    )
