"""Detection of what posts express, such as mourning or a demand for accountability, and of whom they name."""

import polars as pl

from ....text.segmenting import HASHTAG
from ..schema import BLAMED_GROUPS, PRAISED_GROUPS, REACTIONS
from .vocabulary import load_pattern

#: In a longer post, a cue is usually incidental.
MAX_SEARCHED_LENGTH = 200
#: A cue that directly follows one of these is not the author's own reaction.
_NEGATION = "(?:不要|不用|不必|不会|没什么|没那么|一点[也都]不|并不|[^特]别|^别)"


def detect_reactions(posts: pl.DataFrame) -> pl.DataFrame:
    """Return one boolean column per reaction, `praised.GROUP` and `blamed.GROUP`.

    `posts` has `own_text`, whose hashtags are ignored, and `emotion`.
    """
    text = pl.col("text")
    posts = posts.with_columns(text=pl.col("own_text").str.replace_all(HASHTAG, " ").str.head(MAX_SEARCHED_LENGTH))
    patterns = {name: load_pattern("reactions", "reactions", name) for name in REACTIONS}
    reactions = {
        name: text.str.count_matches(pattern) > text.str.count_matches(_NEGATION + pattern)
        for name, pattern in patterns.items()
    }
    # In an angry post, encouragement and thanks are sarcastic.
    is_angry = pl.col("emotion") == "angry"
    reactions |= {name: reactions[name] & ~is_angry for name in ("prayer", "praise")}
    # Weibo's laughing emoticons also accompany grief and fear.
    reactions["joking"] &= ~reactions["mourning"] & ~reactions["prayer"] & ~reactions["fear"]
    groups = {
        f"{role}.{name}": condition & text.str.contains(load_pattern("reactions", role, name))
        for role, names, condition in (
            ("praised", PRAISED_GROUPS, reactions["praise"]),
            ("blamed", BLAMED_GROUPS, is_angry),
        )
        for name in names
    }
    return posts.lazy().select(**reactions, **groups).fill_null(False).collect()
