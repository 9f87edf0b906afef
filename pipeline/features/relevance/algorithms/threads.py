"""Detection of long comment threads that digress from the event."""

import numpy as np
import polars as pl

from ...sentiment.algorithms.linear import FloatArray
from .post_texts import PostTexts

_MIN_REPLY_COUNT = 20
#: The largest threads are read up to this total, and this many comments estimate the keyword rate.
_MAX_READ_COUNT, _MAX_SAMPLE_SIZE = 20_000, 2_000
#: A thread digresses if the log-ratio of its expected to its observed number of keyword matches exceeds this.
_MIN_LOG_RATIO = 2.0
#: A thread with a higher mean `negativity` may raise a new complaint in words of its own.
_MAX_NEGATIVITY = 0.5


def _select_thread_members(comments: pl.DataFrame) -> pl.DataFrame:
    """Return `row` and `thread` of the replies in long threads whose wording is neither negative nor an incident's.

    The comments on a post are no thread: those on an obituary, for example, need not name the event.
    """
    replies = comments.join(comments.select(parent="id", thread="row"), on="parent")
    threads = (
        replies.group_by("thread")
        .agg(pl.len(), pl.col("negativity", "off_topic_genre").cast(pl.Float64).mean())
        .filter(
            pl.col("len").is_between(_MIN_REPLY_COUNT, _MAX_READ_COUNT),
            pl.col("negativity") < _MAX_NEGATIVITY,
            pl.col("off_topic_genre") > 0,
        )
        .sort("len", "thread", descending=True)
        .filter(pl.col("len").cum_sum() <= _MAX_READ_COUNT)
    )
    return replies.join(threads, "thread", "semi").select("row", "thread")


def compute_digression_logits(scores: pl.DataFrame, texts: PostTexts, keywords: list[str]) -> FloatArray:
    """Return a logit per post, positive for a reply in a thread that has far fewer `keywords` than other comments.

    It is -inf for all other posts, for a reply with a keyword, and for the replies to a comment with one.
    """
    logits = np.full(scores.height, -np.inf, np.float32)
    comments = scores.select("row", "id", "parent", "is_comment", "negativity", "off_topic_genre").filter("is_comment")
    if (members := _select_thread_members(comments)).is_empty():
        return logits

    def match_keywords(rows: pl.Series) -> pl.Series:
        own_texts = texts.read_rows(rows.to_list())["own_text"].fill_null("")
        return own_texts.str.contains_any(keywords, ascii_case_insensitive=True)

    sample_matches = match_keywords(comments["row"].gather_every(1 + comments.height // _MAX_SAMPLE_SIZE))
    members = members.with_columns(
        has_keyword=match_keywords(members["row"]), parent_has_keyword=match_keywords(members["thread"])
    )
    expected_count = pl.len().over("thread") * sample_matches.to_numpy().mean()
    log_ratio = ((expected_count + 1) / (pl.col("has_keyword").sum().over("thread") + 1)).log()
    digressions = members.with_columns(logit=log_ratio - _MIN_LOG_RATIO).filter(
        pl.col("logit") > 0, ~pl.any_horizontal("has_keyword", "parent_has_keyword")
    )
    logits[digressions["row"].to_numpy()] = digressions["logit"].to_numpy()
    return logits
