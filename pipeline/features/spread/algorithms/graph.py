"""The signed graph of accounts. An edge runs from the account reposted or answered to the one that did so."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ....core.errors import InsufficientDataError
from ..schema import NEGATIVE_THRESHOLD

UNKNOWN_AGREEMENT = 0.5  # A repost is mild approval where either opinion is unknown.


@dataclass(frozen=True)
class Graph:
    """The account graph. A node is a row index of `nodes`.

    - `nodes`: account, account_type, posts, topics (a bit set), opinion (the mean), joined, is_source. A source
      appeared before it had reposted anyone.
    - `edges`, sorted by target: source, target, weight (from -1 to 1), links, negative_links (to negative posts),
      and opened: when the original of its earliest tree appeared.
    - `statements`, in time order: node, row, time, stance and topic of the posts by these accounts.
    """

    nodes: pl.DataFrame
    edges: pl.DataFrame
    statements: pl.DataFrame

    def sum_edges(self, endpoint: str, column: str | None = None) -> np.ndarray:
        """Return, per node, the count of edges with it as `endpoint`, or the sum of `column` over those edges."""
        weights = self.edges[column].to_numpy() if column else None
        return np.bincount(self.edges[endpoint].to_numpy(), weights, len(self.nodes))


def _extract_links(trees: pl.DataFrame) -> pl.DataFrame:
    """Return one row per repost or reply, and one per hop that is known only from a chain."""
    parent_index, is_direct = pl.col("up"), pl.col("chain").is_null()
    posts = trees.with_columns(
        above=pl.col("author").gather(parent_index), said=pl.when(is_direct).then(pl.col("stance").gather(parent_index))
    )
    posts = posts.filter(pl.col("depth") > 0)
    observed_links = posts.select(
        "root",
        "time",
        "said",
        source=pl.coalesce(pl.col("chain").list.first(), "above"),
        target="author",
        agreement=1 - (pl.col("stance") - pl.col("said")).abs(),
    )
    hops = (
        posts.filter(~is_direct)
        .select("root", "time", target="chain", source=pl.concat_list(pl.col("chain").list.slice(1), "above"))
        .explode("source", "target")
        .unique(["root", "source", "target"], keep="first", maintain_order=True)
        .join(observed_links, on=["root", "source", "target"], how="anti", maintain_order="left")
    )
    links = pl.concat([observed_links, hops], how="diagonal").filter(pl.col("source") != pl.col("target"))
    return links.with_columns(opened=pl.min_horizontal("time", trees["time"].gather(links["root"])))


def build_graph(posts: pl.DataFrame, trees: pl.DataFrame) -> Graph:
    """Build the account graph. An edge's weight is the mean of 1 - |opinion difference| over its links.

    It is negative between strongly opposed accounts.
    """
    links = _extract_links(trees)
    if links.is_empty():
        raise InsufficientDataError("spread.no_links")
    accounts = pl.concat([links["source"], links["target"]]).unique(maintain_order=True).to_frame("author")
    accounts = accounts.with_row_index("node")
    for endpoint in ("source", "target"):
        node_indices = accounts.select(pl.col("author").alias(endpoint), "node")
        links = links.join(node_indices, on=endpoint, maintain_order="left").drop(endpoint).rename({"node": endpoint})
    edges = links.group_by("target", "source").agg(
        weight=pl.col("agreement").fill_null(UNKNOWN_AGREEMENT).mean(),
        links=pl.len(),
        opened=pl.col("opened").min(),
        negative_links=(pl.col("said") < NEGATIVE_THRESHOLD).sum(),
    )

    columns = ["author", "row", "time", "account_type", "stance", "topic"]
    is_standalone = pl.col("counted") & ~pl.col("row").is_in(trees["row"].implode())
    standalone_posts = posts.lazy().filter(is_standalone).rename({"opinion": "stance"}).select(columns)
    statements = (
        pl.concat([trees.lazy().drop_nulls("row").select(columns), standalone_posts])
        .join(accounts.lazy(), on="author")
        .drop("author")
        .sort("row")
        .collect()
    )
    account_statistics = statements.group_by("node").agg(
        pl.col("account_type").drop_nulls().first(),
        posts=pl.len(),
        topics=(pl.lit(2, pl.UInt64) ** (pl.col("topic") % 64).cast(pl.UInt32)).bitwise_or(),
        opinion=pl.col("stance").mean(),
        spoke=pl.col("time").min(),
    )
    first_link_times = [
        links.group_by(node=endpoint).agg(pl.col("time").min().alias(endpoint)) for endpoint in ("source", "target")
    ]
    nodes = accounts
    for table in (account_statistics, *first_link_times):
        nodes = nodes.join(table, on="node", how="left", maintain_order="left")
    joined = pl.min_horizontal("spoke", "source", "target")
    nodes = nodes.select(
        "account_type",
        "opinion",
        pl.col("posts", "topics").fill_null(0),
        account="author",
        joined=joined,
        is_source=(joined < pl.col("target")).fill_null(True),
    )
    return Graph(nodes, edges.sort("target", "source"), statements.drop("account_type"))
