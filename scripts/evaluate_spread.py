"""Check the spread model on real repost trees, and print the figures of docs/methods/spread.md.

    python -m scripts.evaluate_spread cascades.csv.gz

The file has the columns cascade, id, parent_id, user_id, created_at and text; an empty parent is the original post,
which has no row. The trees come from different years, so the model's checks move each to start on the same day, at its
own time of day, and keep the first three days.
"""

import argparse
from collections import Counter
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.spread import NO_GAPS
from pipeline.core.errors import InsufficientDataError
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.schema import TIME_DTYPE
from pipeline.features import registry
from pipeline.features.spread.algorithms.capacity import compute_expression_capacity
from pipeline.features.spread.algorithms.cascades import describe_cascades
from pipeline.features.spread.algorithms.event_spread import analyse_spread
from pipeline.features.spread.algorithms.graph import Graph
from pipeline.features.spread.algorithms.trees import build_trees, select_spread_columns
from pipeline.features.spread.algorithms.whatif import simulate_interventions
from pipeline.features.spread.rounds import Rounds
from pipeline.features.spread.settings import SpreadSettings, WhatIfSettings
from pipeline.posts.schema import POSTS_STEP
from pipeline.storage.workspace import Workspace

START_DATE = datetime(2013, 1, 1)
WINDOW_HOURS = 72


def analyze_cascades(rows: pl.DataFrame, directory: Path) -> pl.DataFrame:
    """Run the pipeline on `rows` and return the scored posts with their `cascade`."""
    time = pl.col("created_at")
    export = rows.select(
        "id",
        "user_id",
        created_at=time - time.min().over("cascade").dt.truncate("1d") + START_DATE,
        retweet_id=pl.coalesce("parent_id", "origin" + pl.col("cascade").cast(pl.String)),
        text=pl.col("text").fill_null("转发微博"),
    )
    export.write_csv(directory / "cascades.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    workspace = Workspace(directory / "home")
    event = workspace.create_event("cascades")
    with (directory / "cascades.csv").open("rb") as content:
        event.add_source("cascades.csv", content)
    posts = registry.run_pipeline(workspace, event, ["posts"])[POSTS_STEP].read_table("posts")
    return posts.with_columns(cascade=rows["cascade"].gather(posts["source_row"] - 2))


def check_trees(rows: pl.DataFrame, posts: pl.DataFrame) -> None:
    """Compare the tree sizes and depths with a row-by-row traversal of the file's parent ids."""
    parents = dict(rows.select("id", "parent_id").rows())
    sizes: Counter[str] = Counter()
    depths: Counter[str] = Counter()
    for cascade, post_id in rows.select("cascade", "id").rows():
        depth = 0
        while post_id in parents:
            post_id, depth = parents[post_id], depth + 1
        root = post_id or f"origin{cascade}"
        sizes[root] += 1
        depths[root] = max(depths[root], depth)
    cascades = describe_cascades(
        build_trees(select_spread_columns(posts.lazy().with_columns(counted=True, relevant=True)))
    )["cascades"]
    is_equal = sorted(cascades.select("size", "depth").rows()) == sorted((sizes[root], depths[root]) for root in sizes)
    print(f"{len(sizes)} trees of {sizes.total()} reposts, up to {max(depths.values())} deep. Equal: {is_equal}")


def build_spread_inputs(posts: pl.DataFrame) -> tuple[Graph, Rounds, np.ndarray]:
    """Return the graph, the rounds and the post count per round of `posts`."""
    tables, metadata = analyse_spread(posts.lazy(), NO_GAPS, True, SpreadSettings())
    graph = Graph(tables["nodes"], tables["edges"], tables["statements"])
    return graph, Rounds(**metadata["rounds"]), tables["heat"]["posts"].to_numpy()


def evaluate_repost_prediction(posts: pl.DataFrame, split_time: pl.Expr) -> None:
    """Print the AUC of predicting reposts after `split_time`, among accounts that posted before it.

    NE is evaluated at H = 1, where it has the fewest ties.
    """
    graph, _, _ = build_spread_inputs(posts.filter(pl.col("time") < split_time))
    later_parent_ids = posts.filter(pl.col("time") >= split_time)["parent"]
    reposted_mask = graph.nodes["account"].is_in(
        posts.filter(pl.col("id").is_in(later_parent_ids.implode()))["author"].implode()
    )
    phi, has_posts_mask = graph.nodes["phi"].to_numpy(), graph.nodes["posts"].to_numpy() > 0
    scores = {"NE": compute_expression_capacity(phi, 1, 10), "phi": phi, "degree": graph.sum_edges("source")}
    print(f"{reposted_mask.sum()} of {has_posts_mask.sum()} accounts were reposted in the second half. AUC:")
    print(
        {
            name: round(roc_auc_score(reposted_mask.filter(has_posts_mask), score[has_posts_mask]), 3)
            for name, score in scores.items()
        }
    )


def main() -> None:
    """Print the tree check, the repost prediction and the simulation errors."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cascades", type=Path)
    rows = pl.read_csv(parser.parse_args().cascades, try_parse_dates=True)
    with TemporaryDirectory() as directory:
        posts = analyze_cascades(rows, Path(directory))
    check_trees(rows, posts)

    start = pl.lit(START_DATE.replace(tzinfo=CHINA_TIMEZONE)).cast(TIME_DTYPE)
    posts = posts.filter(pl.col("time") < start + timedelta(hours=WINDOW_HOURS))
    evaluate_repost_prediction(posts, start + timedelta(hours=WINDOW_HOURS / 2))
    tables, metadata = simulate_interventions(*build_spread_inputs(posts), SpreadSettings(), WhatIfSettings())
    pl.Config(tbl_rows=-1, float_precision=4, tbl_formatting="ASCII_MARKDOWN")
    print(f"All trees together, {len(posts)} posts", metadata, tables["mitigation"], tables["sensitivity"], sep="\n")

    errors = []
    for tree in posts.partition_by("cascade"):
        with suppress(InsufficientDataError):
            _, metadata = simulate_interventions(
                *build_spread_inputs(tree), SpreadSettings(), WhatIfSettings(runs=5, reach=0)
            )
            errors.append((metadata["error"], metadata["unchanged_error"]))
    simulated_errors, baseline_errors = np.array(errors).T
    print(f"Tree by tree: better in {(simulated_errors < baseline_errors).sum()} of {len(errors)}")
    print(f"Mean error {simulated_errors.mean():.1f} against {baseline_errors.mean():.1f}")


if __name__ == "__main__":
    main()
