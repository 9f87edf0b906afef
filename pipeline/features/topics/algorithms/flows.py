"""Each topic's words per stage, and the flows between the topics of consecutive stages."""

from itertools import pairwise

import numpy as np
import polars as pl

from ....text.corpus import Corpus
from .engines import Weights
from .quality import normalize_rows

SCORED_WORD_COUNT, DISPLAYED_WORD_COUNT = 60, 8
STAGE_WORDS_SCHEMA = pl.Schema({"stage": pl.Int32(), "topic": pl.Int32(), "words": pl.List(pl.String)})
FLOWS_SCHEMA = pl.Schema(
    {
        "stage": pl.Int32(),
        "topic": pl.Int32(),
        "next_stage": pl.Int32(),
        "next_topic": pl.Int32(),
        "share": pl.Float64(),
    }
)


def solve_optimal_transport(similarities: Weights, source_shares: Weights, target_shares: Weights) -> Weights:
    """Return flows that favour high `similarities`, with row sums `source_shares` and column sums `target_shares`
    (Sinkhorn, 1967).
    """
    flow = np.exp(12 * similarities)
    for _ in range(200):
        flow = normalize_rows(flow) * source_shares[:, None]
        flow = normalize_rows(flow.T).T * target_shares
    return flow


def score_stage_words(corpus: Corpus, posts: pl.DataFrame, topic_sizes: pl.DataFrame) -> pl.DataFrame:
    """Return `topic_sizes` (stage, fitted, posts) with each row's leading `words` and their TF-IDF `scores`.

    `posts` (stage, fitted) is aligned with `corpus`; `topic_sizes` counts all the event's posts.
    """
    groups = topic_sizes.with_row_index("group")
    group_indices = posts.join(groups, on=["stage", "fitted"], how="left", maintain_order="left")["group"]
    counts = corpus.build_group_matrix(group_indices, groups.height).toarray()
    scores = counts * (counts >= 2) * np.log((len(corpus) + 1) / (counts.sum(axis=0) + 1)).clip(0)
    word_ids = [ids[row[ids] > 0] for row in scores for ids in [np.argsort(-row, kind="stable")[:SCORED_WORD_COUNT]]]
    return topic_sizes.with_columns(
        words=pl.Series([[corpus.words[word_id] for word_id in ids] for ids in word_ids], dtype=pl.List(pl.String)),
        scores=pl.Series(
            [row[ids].tolist() for row, ids in zip(scores, word_ids, strict=True)], dtype=pl.List(pl.Float32)
        ),
    )


def compute_topic_flows(stage_scores: pl.DataFrame, fitted: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the stage-words table and the flows table.

    `stage_scores` is a result of `score_stage_words`, and `fitted` maps its `fitted` to the edited `topic`.
    """
    groups = stage_scores.join(fitted.select("fitted", "topic").drop_nulls(), on="fitted")
    topic_sizes = groups.group_by("stage", "topic").agg(pl.sum("posts")).sort("stage", "topic").with_row_index("group")
    entries = (
        groups.join(topic_sizes.drop("posts"), on=["stage", "topic"])
        .explode("words", "scores", empty_as_null=False)
        .with_columns(word_id=pl.col("words").rank("dense") - 1)
    )
    vocabulary = entries["words"].unique().sort().to_list()
    word_scores = np.zeros((topic_sizes.height, len(vocabulary)))
    np.add.at(word_scores, (entries["group"].to_numpy(), entries["word_id"].to_numpy()), entries["scores"].to_numpy())
    words = [
        [vocabulary[word_id] for word_id in np.argsort(-row, kind="stable")[:DISPLAYED_WORD_COUNT] if row[word_id]]
        for row in word_scores
    ]
    unit_vectors = word_scores / np.linalg.norm(word_scores, axis=1, keepdims=True).clip(1e-9)
    flows = []
    for before, after in pairwise(topic_sizes.partition_by("stage")):
        similarities = unit_vectors[before["group"]] @ unit_vectors[after["group"]].T
        similarities[before["topic"].to_numpy()[:, None] == after["topic"].to_numpy()] = 1
        flow = solve_optimal_transport(
            similarities,
            *((stage_sizes["posts"] / stage_sizes["posts"].sum()).to_numpy() for stage_sizes in (before, after)),
        )
        flows += [
            (before["stage"][0], topic, after["stage"][0], next_topic, float(flow[row, column]))
            for row, topic in enumerate(before["topic"])
            for column, next_topic in enumerate(after["topic"])
        ]
    stage_words = topic_sizes.select("stage", "topic", words=pl.Series(words, dtype=STAGE_WORDS_SCHEMA["words"]))
    return stage_words.cast(STAGE_WORDS_SCHEMA), pl.DataFrame(flows, schema=FLOWS_SCHEMA, orient="row")
