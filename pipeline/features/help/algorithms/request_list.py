"""Extraction and deduplication of help requests from all posts, including noise and irrelevant ones.

Most requests reach an export as reposts, so the quoted original and each link of a //@ chain are read as well as
the author's own text. Merging is conservative: two requests on one template may differ only in a village name, and
must remain separate.
"""

from collections.abc import Callable

import polars as pl

from ....core.digests import hash_text
from ....text.help_cues import ADDRESS
from ....text.help_requests import NEED_PATTERNS
from ...geo.algorithms.locating import locate_posts
from ...geo.settings import PlaceSettings
from .mentions import describe_request_texts

#: A comment with an address and this many characters is a request by itself, even under another request.
_MIN_STANDALONE_LENGTH = 25
#: Fewer characters than this can be the same by chance.
_MIN_DISTINCTIVE_LENGTH = 12
#: A copy may add this share of characters, such as a line asking others to pass it on.
_MAX_ADDED_SHARE = 0.3
_MAX_MERGE_TARGET_COUNT = 2_000
#: Longer wordings merge only when equal. This bounds the memory of the substring automaton and of its matches.
_MAX_MERGED_LENGTH = 600


def _resolve_mentions(post_mentions: pl.DataFrame, posts: pl.LazyFrame) -> pl.DataFrame:
    """Return one row per mention in `post_mentions`, with its post's `row`."""
    mentions = post_mentions.select("mentions").with_row_index("row").drop_nulls().explode("mentions")
    mentions = mentions.unnest("mentions")
    # Two people who both write "被困了，急需救援" have not copied each other.
    is_author_specific = (
        (pl.col("part") == "own")
        & ~pl.col("remark")
        & ~pl.col("addressed")
        & (pl.col("length") < _MIN_DISTINCTIVE_LENGTH)
    )
    rows = mentions.filter(is_author_specific)["row"].implode()
    authors = posts.filter(pl.col("row").is_in(rows)).select("row", author=pl.coalesce("author", "id")).collect()
    key = pl.when(is_author_specific).then(pl.concat_str("key", "author")).otherwise("key")
    return mentions.join(authors, on="row", how="left", maintain_order="left").with_columns(key=key).drop("author")


def _propagate_to_reposts(mentions: pl.DataFrame, posts: pl.LazyFrame) -> pl.DataFrame:
    """Assign the parent post's request to each repost that does not embed its original."""
    links = posts.filter(pl.col("is_repost"), pl.col("quoted").is_null()).select("row", id="parent")
    sources = posts.select("row", "id").join(mentions.lazy().filter(part="own"), on="row").drop("row")
    return links.join(sources, on="id").with_columns(part=pl.lit("quoted")).select(mentions.columns).collect()


def _select_primary_mentions(mentions: pl.DataFrame) -> pl.DataFrame:
    """Drop short comments ("pregnant woman, pass it on") in favour of the request that the post forwards."""
    ranked_mentions = mentions.sort(
        "row", pl.col("part") == "quoted", "length", "request", descending=[False, True, True, False]
    )
    is_standalone = pl.col("addressed") & (pl.col("length") >= _MIN_STANDALONE_LENGTH)
    # A reposter's "救命" or "都是老人" is uninformative without the post that it comments on.
    is_informative = (
        ~pl.col("remark") | pl.col("addressed") | pl.col("key").str.contains("|".join(NEED_PATTERNS.values()))
    )
    return ranked_mentions.filter(pl.col("row").is_first_distinct() | is_standalone, is_informative)


def _merge_variants(mentions: pl.DataFrame) -> pl.DataFrame:
    """Replace each key with a frequent key that it contains with only a few characters added."""
    keys = mentions.group_by("key").agg(pl.len(), pl.first("length")).filter(pl.col("length") <= _MAX_MERGED_LENGTH)
    merge_targets = (
        keys.filter(pl.col("length") >= _MIN_DISTINCTIVE_LENGTH)
        .sort("len", "key", descending=True)
        .head(_MAX_MERGE_TARGET_COUNT)
    )
    substring_matches = (
        keys.with_columns(
            inner=pl.col("key").str.extract_many(merge_targets["key"].implode(), overlapping=True).list.unique()
        )
        .explode("inner")
        .filter(pl.col("inner").str.len_chars() >= pl.col("length") * (1 - _MAX_ADDED_SHARE))
        .filter(~pl.col("key").str.replace(pl.col("inner"), "", literal=True).str.contains(ADDRESS))
        .sort(pl.col("inner").str.len_chars(), "inner")
        .unique("key", keep="first")
    )
    return mentions.with_columns(pl.col("key").replace(substring_matches["key"], substring_matches["inner"]))


def _locate_forwarded_requests(requests: pl.DataFrame, settings: PlaceSettings) -> pl.DataFrame:
    """Locate forwarded requests by their own text, falling back to the forwarding post's location."""
    forwarded_requests = requests.filter(pl.col("part") != "own")
    if forwarded_requests.is_empty():
        return requests
    locations = locate_posts(forwarded_requests["text"], settings).select(
        "place", "county", request=forwarded_requests["request"]
    )
    return requests.update(locations.drop_nulls("place"), on="request", include_nulls=True)


def _apply_place_corrections(requests: pl.DataFrame, mentions: pl.DataFrame) -> pl.DataFrame:
    """An analyst's correction of any post that carries a request overrides the request's place."""
    corrections = mentions.filter("is_relocated").unique("key", keep="first").select("key", "place", "county")
    return requests.update(corrections, on="key", include_nulls=True)


def _assign_groups(requests: pl.DataFrame) -> pl.DataFrame:
    """Add `group`: the lowest `request` among the requests of one `locality`.

    Equal names in different prefectures or counties are different groups. A request that lacks its county or
    prefecture joins the others of its name if they agree on one.
    """

    def infer_adcode(column: str, *partition: str) -> pl.Expr:
        non_null_adcodes = pl.col(column).drop_nulls()
        return pl.coalesce(
            column, pl.when(non_null_adcodes.n_unique() == 1).then(non_null_adcodes.first()).over(*partition)
        )

    first_request = pl.col("request").min().over("locality", "group_place", "group_county")
    return (
        requests.with_columns(group_place=infer_adcode("place", "locality"))
        .with_columns(group_county=infer_adcode("county", "locality", "group_place"))
        .with_columns(group=pl.when(pl.col("locality").is_null()).then("request").otherwise(first_request))
        .drop("group_place", "group_county")
    )


def _hash_keys(mentions: pl.DataFrame) -> pl.DataFrame:
    """Replace `key` and `variant_key` with their digests."""
    keys = pl.concat([mentions["key"], mentions["variant_key"]]).unique()
    digests = pl.Series([hash_text(key) for key in keys.to_list()], dtype=pl.String)
    return mentions.with_columns(pl.col("key", "variant_key").replace(keys, digests))


def find_requests(
    posts: pl.LazyFrame,
    post_mentions: pl.DataFrame,
    settings: PlaceSettings,
    relocated_ids: pl.Series,
    describe_texts: Callable[[pl.DataFrame], pl.DataFrame] = describe_request_texts,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The requests, most urgent first, and the posts that carry them.

    `post_mentions` is `extract_mentions` of `posts`, and `describe_texts` may cache its results.
    `relocated_ids` are the ids of the posts whose place an analyst corrected.
    Requests have `request` (from 1), `key` (a digest of the wording), `variant_keys` (the digests of every wording
    merged into it), `text`, `row` and `part` (where it was first seen), `place`, `county`, `locality`, `group`,
    `resolution_hint` (the latest update says that help came), `is_digest` (it lists several cases) and the columns of
    `describe_requests`. A request without a need or an urgency indicator is omitted if all its posts are off-topic.
    Members have `row`, `part` and `request`.
    """
    mentions = _resolve_mentions(post_mentions, posts)
    mentions = _select_primary_mentions(pl.concat([mentions, _propagate_to_reposts(mentions, posts)]))
    mentions = _merge_variants(mentions.with_columns(variant_key="key"))
    mentions = mentions.unique(["row", "key"], keep="first", maintain_order=True)
    updates = posts.filter(pl.col("row").is_in(mentions["row"].implode())).select(
        "row", "time", "place", "county", "relevant", is_relocated=pl.col("id").is_in(relocated_ids.implode())
    )
    mentions = mentions.join(updates.collect(engine="streaming"), on="row").sort("row", "key")
    mentions = _hash_keys(mentions).with_columns(post_mentions["resolution_hint"].gather(mentions["row"]))
    requests = mentions.group_by("key", maintain_order=True).agg(
        pl.first("row", "part", "place", "county"),
        pl.col("resolution_hint").drop_nulls().last().fill_null(False),
        variant_keys=pl.col("variant_key").unique(maintain_order=True),
        text=pl.first("request"),
        last=pl.max("time"),
        is_relevant=pl.any("relevant"),
    )
    requests = (
        requests.hstack(describe_texts(requests.select("text")))
        .with_columns(pl.col("resolution_hint") & ~pl.col("is_digest"))
        .filter(pl.col("is_relevant") | (pl.col("urgency") > 0))
        .drop("is_relevant")
        .sort("urgency", "last", "key", descending=[True, True, False])
        .with_row_index("request", 1)
    )
    members = mentions.select("row", "part", "key").join(
        requests.select("key", "request"), on="key", maintain_order="left"
    )
    requests = _apply_place_corrections(_locate_forwarded_requests(requests.drop("last"), settings), mentions)
    return _assign_groups(requests), members.drop("key")
