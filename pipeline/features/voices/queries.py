"""Volume and sentiment per voice, the leading institutions and their posts, and stance shares."""

import polars as pl

from ...core.label_values import INSTITUTION_TYPES
from ...posts.quotations import has_engagement_counts, load_quotations
from ...posts.selection import ALL_POSTS, ENGAGEMENT, Selection, select_posts, select_top_posts
from ...posts.tendency import compute_tendency
from ...storage.results import Results
from .schema import PARTIES, STANCE_STEP, STANCES

#: The `Selection` fields of each voice, in display order. The voices partition the posts.
VOICE_FILTERS: dict[str, dict[str, str]] = {
    "own": {"text_origin": "own"},
    **{name: {"account_type": name} for name in INSTITUTION_TYPES},
    "news": {"account_type": "public", "text_origin": "news"},
    "relayed": {"text_origin": "relayed"},
}
#: A party is reported only if at least this many posts mention it.
MIN_PARTY_POST_COUNT = 20
#: A stance towards the brand is reported from this share of its mentions and this many posts. Rarer predictions are
#: mostly false positives, such as ironic support in a crisis.
MIN_STANCE_SHARE, MIN_STANCE_POST_COUNT = 0.05, 10
#: If fewer of the brand's mentions have a stance, most criticism may be implicit, and the shares would understate it.
MIN_STATED_SHARE = 0.25

_IS_INSTITUTION = pl.col("account_type") != "public"


def summarize_voices(results: Results, selection: Selection = ALL_POSTS) -> pl.DataFrame:
    """Return `compute_tendency` per non-empty `voice`, with its `share` of posts and its total `engagement`."""
    account_type, text_origin = (pl.col(name).cast(pl.String) for name in ("account_type", "text_origin"))
    voice = pl.when(_IS_INSTITUTION).then(account_type).otherwise(text_origin).cast(pl.Enum(list(VOICE_FILTERS)))
    posts = select_posts(results, selection).with_columns(voice=voice)
    engagement = posts.group_by("voice").agg(engagement=ENGAGEMENT.sum()).collect()
    summaries = compute_tendency(posts, "voice").join(engagement, on="voice", maintain_order="left")
    return summaries.with_columns(share=pl.col("posts") / pl.col("posts").sum())


def list_leading_institutions(results: Results, selection: Selection, count: int) -> pl.DataFrame:
    """Return `author`, `account_type`, `posts` and `engagement` of the top `count` institutions."""
    institutions = select_posts(results, selection).filter(_IS_INSTITUTION).group_by("author")
    totals = institutions.agg(pl.col("account_type").min(), posts=pl.len(), engagement=ENGAGEMENT.sum())
    return totals.sort("engagement", "posts", "author", descending=[True, True, False]).head(count).collect()


def select_leading_posts(results: Results, selection: Selection, account_type: str, count: int) -> pl.DataFrame:
    """Return excerpts of the top posts of `account_type`, one per account, ranked by engagement or else by copies."""
    rank = ENGAGEMENT if has_engagement_counts(results) else pl.col("copies")
    posts = select_posts(results, selection).filter(account_type=account_type, is_repost=False)
    top_posts = select_top_posts(results, posts, 10 * count, rank, ["row", "author"])
    rows = top_posts.unique("author", keep="first", maintain_order=True)["row"].to_list()
    return load_quotations(results, rows).head(count)


def compute_stance_shares(results: Results, selection: Selection = ALL_POSTS) -> pl.DataFrame:
    """Return `party`, the sampled `posts` that mention it, and the share of each of `STANCES`. Brand events only."""
    stances = results[STANCE_STEP].scan_table("stances").join(select_posts(results, selection).select("row"), on="row")
    shares = stances.group_by(pl.col("party").cast(pl.Enum(PARTIES))).agg(
        pl.len().alias("posts"), *((pl.col("stance") == name).mean().alias(name) for name in STANCES)
    )
    return shares.filter(pl.col("posts") >= MIN_PARTY_POST_COUNT).sort("party").collect()


def filter_reliable_stances(shares: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of `shares`, from `compute_stance_shares`, that can be printed. An unreliable share is null.

    Cues find a third of the stances towards a party other than the brand, which preserves their ratio but not their
    share of its mentions. Its `posts` and shares therefore refer to the posts that state a stance.
    """
    posts, stances = pl.col("posts"), pl.col("criticised", "defended")
    is_reliable = (stances >= MIN_STANCE_SHARE) & ((stances * posts).round() >= MIN_STANCE_POST_COUNT)
    brand_shares = (
        shares.filter(pl.sum_horizontal(stances) >= MIN_STATED_SHARE, party="brand")
        .with_columns(pl.when(is_reliable).then(stances))
        .filter(pl.any_horizontal(stances.is_not_null()))
        .with_columns(unclear=1 - pl.sum_horizontal(stances))
    )
    explicit_share = pl.col("criticised") + pl.col("defended")
    other_shares = shares.with_columns(
        stances / explicit_share,
        posts=(posts * explicit_share).round().cast(shares["posts"].dtype),
        unclear=pl.lit(None, pl.Float64),
    ).filter(pl.col("party") != "brand", posts >= MIN_PARTY_POST_COUNT)
    return pl.concat([brand_shares, other_shares])
