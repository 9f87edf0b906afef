"""Column schemas of the post table."""

from datetime import timedelta

import polars as pl

from .label_values import ACCOUNT_TYPES, EMOTIONS, EXCLUSION_REASONS, POLARITIES, POST_KINDS, TEXT_ORIGINS

TIMEZONE_NAME = "Asia/Shanghai"
TIME_DTYPE = pl.Datetime("us", TIMEZONE_NAME)

KIND_DTYPE = pl.Enum(POST_KINDS)
POLARITY_DTYPE = pl.Enum(POLARITIES)
EMOTION_DTYPE = pl.Enum(EMOTIONS)
EXCLUSION_REASON_DTYPE = pl.Enum(EXCLUSION_REASONS)
ACCOUNT_TYPE_DTYPE = pl.Enum(ACCOUNT_TYPES)
TEXT_ORIGIN_DTYPE = pl.Enum(TEXT_ORIGINS)

#: One row per distinct post, in time order. Every text column is masked. Null means unknown.
IMPORTED_POST_SCHEMA = pl.Schema(
    {
        "row": pl.UInt32(),  # position in this table; changes when a file is appended
        "source": pl.String(),  # name of the file
        "source_row": pl.Int64(),
        "id": pl.String(),  # never null and stable across appends; derived when the export has none
        "parent": pl.String(),
        "time": TIME_DTYPE,
        "has_clock": pl.Boolean(),  # false when only the date is known
        "author": pl.String(),  # a pseudonym, unless the account is an institution
        "account_type": ACCOUNT_TYPE_DTYPE,  # never null
        "parent_author": pl.String(),
        "is_repost": pl.Boolean(),
        "is_comment": pl.Boolean(),
        "text": pl.String(),  # as shown: hashtags and //@ chains kept
        "own_text": pl.String(),  # as scored: the author's own words with [emoticons]; empty for a bare repost
        "relayed": pl.String(),  # the //@ chain with [emoticons], where the author adds too few words to score
        "quoted": pl.String(),  # the reposted original, where the export embeds it
        "truncated": pl.Boolean(),
        "reposts": pl.Int64(),
        "comments": pl.Int64(),
        "likes": pl.Int64(),
        "checkin": pl.String(),
        "latitude": pl.Float64(),
        "longitude": pl.Float64(),
        "ip_region": pl.String(),
    }
)

#: `sentiment` is P(positive) + P(neutral) / 2; `opinion` is 1 when the post expresses a view or feeling.
SCORE_SCHEMA = pl.Schema(
    {
        "kind": KIND_DTYPE,
        "opinion": pl.Int8(),
        "polarity": POLARITY_DTYPE,
        "emotion": EMOTION_DTYPE,
        "sentiment": pl.Float32(),
        "p_negative": pl.Float32(),
        "p_neutral": pl.Float32(),
        "p_positive": pl.Float32(),
    }
)

#: `place` and `county` are 6-digit adcodes; `place_evidence` holds the matched words.
PLACE_SCHEMA = pl.Schema({"place": pl.String(), "county": pl.String(), "place_evidence": pl.String()})


# Integer arithmetic is several times as fast as time zone conversion, and China has used a fixed UTC+8 since 1992.
_UTC_OFFSET_US, _DAY_US = 8 * 3600 * 10**6, 24 * 3600 * 10**6
_LOCAL_EPOCH_US = pl.col("time").dt.epoch("us") + _UTC_OFFSET_US
#: The local date of each post's `time`.
POST_DATE = (_LOCAL_EPOCH_US // _DAY_US).cast(pl.Int32).cast(pl.Date).alias("date")
#: Copies the string columns. After a sparse filter they would otherwise keep the buffers of all scanned rows in memory.
COMPACT_STRINGS = pl.col(pl.String) + ""


def build_period_start(period: timedelta) -> pl.Expr:
    """Return an expression that truncates `time` to a multiple of `period` in UTC+8."""
    period_us = period // timedelta(microseconds=1)
    return (_LOCAL_EPOCH_US // period_us * period_us - _UTC_OFFSET_US).cast(TIME_DTYPE)
