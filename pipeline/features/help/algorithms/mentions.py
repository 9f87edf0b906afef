"""The row-wise part of the help list, which can be cached: each post's requests, and each request's description."""

import polars as pl

from ....core.admin_units import ADMIN_LEVELS, load_units
from ....posts.forwarded_text import extract_chain_texts, extract_quoted_texts
from ....text.help_cues import ADDRESS, has_resolution_statement, is_digest, is_still_waiting, normalize_request
from ....text.help_requests import TRIGGER_PATTERN, describe_requests, is_help_request
from ....text.localities import extract_localities

#: The columns that `extract_mentions` reads.
INPUT_COLUMNS = ("text", "own_text", "quoted", "is_repost", "kind")


def _list_mentions(posts: pl.DataFrame) -> pl.DataFrame:
    """Return `row`, `request`, `part` and `remark` of each request that a post states or forwards."""
    reposts = posts.lazy().filter("is_repost").filter(pl.col("text").str.contains(TRIGGER_PATTERN))
    forwarded_texts = pl.concat(
        [
            extract_quoted_texts(posts.lazy()).with_columns(part=pl.lit("quoted"), remark=False),
            extract_chain_texts(reposts).with_columns(part=pl.lit("chain"), remark=True),
        ]
    ).collect()
    if forwarded_texts.height:
        forwarded_texts = forwarded_texts.filter(is_help_request(forwarded_texts["text"]))
    own_texts = posts.filter(kind="help").select("row", text="own_text", part=pl.lit("own"), remark="is_repost")
    return pl.concat([forwarded_texts, own_texts]).rename({"text": "request"})


def extract_mentions(posts: pl.DataFrame) -> pl.DataFrame:
    """Return each post's `mentions` and `resolution_hint`, from `INPUT_COLUMNS`.

    A mention has `request` (its text), `part` (quoted, chain or own), `remark` (whether it is a comment added to a
    repost), `key` (the normalised wording), its `length`, and `addressed`. `resolution_hint` is true or false for a
    post that may carry a request and reports on the outcome, and null for any other.
    """
    posts, key, own_text = posts.with_row_index("row"), pl.col("key"), pl.col("own_text")
    mentions = _list_mentions(posts)
    distinct_texts = mentions.select(pl.col("request").unique()).with_columns(key=normalize_request(pl.col("request")))
    distinct_texts = distinct_texts.with_columns(length=key.str.len_chars(), addressed=key.str.contains(ADDRESS))
    mentions = mentions.join(distinct_texts, on="request", maintain_order="left")
    # A repost that does not embed its original carries the request of its parent post.
    may_carry_request = pl.col("row").is_in(mentions["row"].implode()) | (
        pl.col("is_repost") & pl.col("quoted").is_null()
    )
    hints = posts.filter(may_carry_request).select(
        "row",
        resolution_hint=pl.when(has_resolution_statement(own_text))
        .then(True)
        .when(is_still_waiting(own_text))
        .then(False)
        .when(has_resolution_statement(pl.col("quoted")))
        .then(True),
    )
    mention_lists = mentions.group_by("row").agg(mentions=pl.struct(mentions.columns[1:]))
    return (
        posts.select("row")
        .join(mention_lists, on="row", how="left", maintain_order="left")
        .join(hints, on="row", how="left", maintain_order="left")
        .drop("row")
    )


def describe_request_texts(requests: pl.DataFrame) -> pl.DataFrame:
    """Return the columns of `describe_requests`, `is_digest` and `locality` for each `text`."""
    unit_names = sorted(
        {unit.short_name for level in ADMIN_LEVELS for unit in load_units(level).values()},
        key=lambda name: (-len(name), name),
    )
    digest_mask = requests.select(is_digest=is_digest(pl.col("text"))).to_series()
    # A digest concerns several places.
    locality = pl.when(~digest_mask).then(extract_localities(requests["text"], tuple(unit_names)))
    return describe_requests(requests["text"]).with_columns(digest_mask, locality=locality)
