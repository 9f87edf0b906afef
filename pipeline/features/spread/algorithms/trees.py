"""Repost and reply trees, from parent ids and `//@` chains."""

import numpy as np
import polars as pl

from ....core.errors import InsufficientDataError

_CHAIN_PATTERN = r"//@[^\s:：/@]+"
_TEXT_LINKS = {
    "chain": pl.when(pl.col("text").str.contains("//@", literal=True))
    .then("text")
    .str.extract_all(_CHAIN_PATTERN)
    .list.eval(pl.element().str.slice(3)),
    "has_text": pl.col("own_text").fill_null("") != "",
    "quoted_hash": pl.when(pl.col("quoted") != "").then(pl.col("quoted").hash()),
}
#: The columns that `extract_text_links` reads.
LINK_INPUT_COLUMNS = ("text", "own_text", "quoted")


def extract_text_links(posts: pl.DataFrame) -> pl.DataFrame:
    """Return each post's `chain` of account names, `has_text` and `quoted_hash`."""
    return posts.select(**_TEXT_LINKS)


def select_spread_columns(posts: pl.LazyFrame) -> pl.DataFrame:
    """Select the spread model's columns, without post text. Only a counted post with words has an opinion.

    A repost with no parent id is filed under the text that it quotes, or else the account that it came from.
    The texts are not read if `posts` has the columns of `extract_text_links`.
    """
    if "chain" not in posts.collect_schema():
        posts = posts.with_columns(**_TEXT_LINKS)
    chain, has_text, quoted = pl.col("chain"), pl.col("has_text"), pl.col("quoted_hash").cast(pl.String)
    return posts.select(
        "row",
        "id",
        "time",
        "account_type",
        "author",
        "parent_author",
        "counted",
        parent=pl.coalesce("parent", '"' + quoted, "@" + pl.coalesce("parent_author", chain.list.last())),
        chain=chain,
        noise=~pl.col("relevant"),
        opinion=pl.when(has_text & pl.col("counted")).then(2 * pl.col("sentiment") - 1).cast(pl.Float32),
        topic=pl.col("topic").cast(pl.Int32),
    ).collect(engine="streaming")


def find_roots(parent_indices: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each node's root and the sum of `steps` on the path to it. A root is its own parent, with step 0."""
    for _ in range(len(parent_indices).bit_length()):
        ancestor_indices = parent_indices[parent_indices]
        if (ancestor_indices == parent_indices).all():
            break
        steps, parent_indices = steps + steps[parent_indices], ancestor_indices
    return parent_indices, steps


def build_trees(posts: pl.DataFrame) -> pl.DataFrame:
    """Return the posts in a tree, then a placeholder (with a null `row`) for each parent missing from the export.

    Adds `up` and `root` (positions in this table), `depth`, and `stance`: the opinion of the post or else of its
    nearest ancestor that has one. `topic` is inherited likewise. `chain` is kept only where the post came through
    reposts that the export lacks. Off-topic trees and off-topic leaves are omitted.
    """
    has_parent = (pl.col("parent") != pl.col("id")).fill_null(False)
    trees = posts.filter(has_parent | pl.col("id").is_in(pl.col("parent").filter(has_parent).implode()))
    if trees.is_empty():
        raise InsufficientDataError("spread.no_links")
    trees = trees.with_columns(author=pl.coalesce("author", "#" + pl.col("id")))
    missing_parents = (
        trees.filter(has_parent & ~pl.col("parent").is_in(pl.col("id").implode()))
        .group_by("parent", maintain_order=True)
        .agg(pl.col("time").min(), author=pl.col("parent_author").drop_nulls().first())
        .select("time", id="parent", author=pl.coalesce("author", "#" + pl.col("parent")))
    )
    trees = pl.concat([trees, missing_parents], how="diagonal").with_row_index("at")
    # Joining the whole table would copy every column.
    parents = trees.select(parent="id", up="at").filter(pl.col("parent").is_in(trees["parent"].unique().implode()))
    trees = (
        trees.select("parent")
        .join(parents, on="parent", how="left", maintain_order="left")
        .hstack(trees.drop("id", "parent", "parent_author"))
    )

    indices = np.arange(len(trees))
    parent_indices = trees["up"].fill_null(trees["at"]).to_numpy().astype(np.intp)
    terminal_indices, _ = find_roots(parent_indices, 0 * indices)
    parent_indices = np.where(
        parent_indices[terminal_indices] == terminal_indices, parent_indices, indices
    )  # Parent ids that form a cycle are dropped.
    root, _ = find_roots(parent_indices, 0 * indices)
    trees = _resolve_chain_parents(trees.with_columns(up=parent_indices, root=root))

    parent_indices = trees["up"].to_numpy()
    _, depth = find_roots(
        parent_indices, (parent_indices != indices) + trees["chain"].list.len().fill_null(0).to_numpy()
    )
    inherited = {
        name: trees[column].gather(
            find_roots(np.where(trees[column].is_null(), parent_indices, indices), 0 * indices)[0]
        )
        for name, column in (("stance", "opinion"), ("topic", "topic"))
    }
    retained_mask = _find_relevant_nodes(trees)
    if not (retained_mask & (parent_indices != indices)).any():
        raise InsufficientDataError("spread.no_links")
    new_indices = retained_mask.cumsum() - 1
    trees = trees.with_columns(depth=depth, up=new_indices[parent_indices], root=new_indices[root], **inherited).filter(
        retained_mask
    )
    return trees.select(
        "row", "time", "author", "account_type", "chain", "opinion", "stance", "topic", "up", "root", "depth"
    )


def _find_relevant_nodes(trees: pl.DataFrame) -> np.ndarray:
    """Return a mask without off-topic leaves, and without trees whose root or whose majority is off-topic.

    The majority decides only where the root has no counted text, because replies to an on-topic post may digress.
    """
    noise_mask, counted_mask = (trees[name].fill_null(False).to_numpy() for name in ("noise", "counted"))
    root, parent_indices, node_count = trees["root"].to_numpy(), trees["up"].to_numpy(), len(trees)
    has_noise_majority = np.bincount(root, noise_mask, node_count) > np.bincount(root, counted_mask, node_count)
    is_off_topic_root = noise_mask | (has_noise_majority & ~counted_mask)
    is_leaf = np.bincount(parent_indices, minlength=node_count) == 0
    return np.asarray(~is_off_topic_root[root] & ~(noise_mask & is_leaf))


def _resolve_chain_parents(trees: pl.DataFrame) -> pl.DataFrame:
    """Resolve each repost's parent from the first name in its chain, since most exports give the original post."""
    has_chain = (pl.col("up") == pl.col("root")) & (pl.col("up") != pl.col("at")) & (pl.col("chain").list.len() > 0)
    candidates = trees.select("root", via="author", at="at", through=pl.col("at").cast(pl.Int64))
    chain_parents = trees.select("root", "at", via=pl.when(has_chain).then(pl.col("chain").list.first())).join_asof(
        candidates.filter(trees["up"] == trees["root"]),
        on="at",
        by=["root", "via"],
        allow_exact_matches=False,
        check_sortedness=False,
    )["through"]
    return trees.with_columns(
        up=pl.coalesce(chain_parents, "up"), chain=pl.when(has_chain & chain_parents.is_null()).then("chain")
    )
