"""Whether the absence of an answer to a concern can be reported."""

import polars as pl

from ...posts.selection import ALL_POSTS, select_posts
from ...storage.results import Results
from ..concerns.schema import CONCERNS_STEP
from ..concerns.settings import Statement
from ..help.schema import HELP_STEP

#: With fewer posts by institutions, an export is not evidence that no answer was given.
MIN_INSTITUTION_POST_COUNT = 5
#: A concern is a need if help requests make up this share of its original posts.
MIN_REQUEST_SHARE = 0.4


def has_answer_sources(results: Results) -> bool:
    """Return whether there is a statement, a verdict by the analyst, or enough posts by institutions to search."""
    statement = results.load_current_settings(Statement)
    if statement.text or statement.rulings:
        return True
    institution_posts = select_posts(results).filter(
        pl.col("account_type").is_in(["media", "official", "organisation"])
    )
    return institution_posts.select(pl.len()).collect().item() >= MIN_INSTITUTION_POST_COUNT


def list_need_ids(results: Results) -> list[int]:
    """Return the ids of the concerns raised mainly in help requests, which call for action instead of an answer."""
    help_result = results.get(HELP_STEP)
    if help_result is None:
        return []
    request_rows = help_result.read_table("members", ["row"])["row"]
    members = results[CONCERNS_STEP].scan_table("members").filter(speaker="own")
    posts = members.join(select_posts(results, ALL_POSTS).select("row", "kind"), on="row")
    shares = posts.group_by("concern").agg(
        share=((pl.col("kind") == "help") | pl.col("row").is_in(request_rows.implode())).mean()
    )
    return shares.filter(pl.col("share") >= MIN_REQUEST_SHARE).collect()["concern"].to_list()
