"""The fitted topics as tables, with the analysts' merging and hiding applied."""

import numpy as np
import polars as pl

from ....posts.schema import ALL_STAGES
from ....posts.settings import TopicEdits
from ....posts.topic_edits import FittedTopics
from .quality import normalize_rows, select_top_words
from .topic_fit import NO_TOPIC, TopicFit

TOPICS_SCHEMA = pl.Schema(
    {
        "topic": pl.Int32(),
        "name": pl.String(),  # the default; `get_topic_names` applies the analysts' names
        "cues": pl.List(pl.String),  # a post that supports the default name contains one
        "is_personal": pl.Boolean(),  # the default name says what private people do
        "words": pl.List(pl.String),  # the top ten
        "weights": pl.List(pl.Float64),
        "posts": pl.Int64(),
        "share": pl.Float64(),  # of all counted posts
    }
)


def build_topic_tables(
    fit: TopicFit, assignments: pl.DataFrame, counted_mask: pl.Series, edits: TopicEdits
) -> dict[str, pl.DataFrame]:
    """Return the tables `topics`, `fitted` and, per post, `assignments` (topic, fitted, typicality).

    `fitted` (fitted, topic, name, words, share) lists the topics before edits; `topic` is null for a hidden one.
    """
    weights, topic_indices = fit.model.weights_by_stage[ALL_STAGES], assignments["fitted"].to_numpy()
    topic_sizes = np.bincount(
        topic_indices[counted_mask.to_numpy() & (topic_indices != NO_TOPIC)], minlength=len(weights)
    )
    counted_total = int(counted_mask.sum())
    visible_topics = np.array(
        [topic or 0 for topic in FittedTopics(fit.identities["words"].to_list()).resolve_visible_topics(edits)],
        np.int32,
    )
    fitted = fit.identities.select(
        fitted=pl.int_range(1, pl.len() + 1, dtype=pl.Int32),
        topic=pl.Series(visible_topics).replace(0, None),
        name="name",
        words="words",
        share=topic_sizes / counted_total,
    )

    # Hidden topics stay in the comparison, so that hiding one does not reorder the others' words.
    topics = np.unique(visible_topics)
    merged_weights = np.stack([weights[visible_topics == topic].sum(axis=0) for topic in topics])
    top_word_ids = select_top_words(merged_weights)
    post_counts = np.bincount(visible_topics, topic_sizes)[topics]
    columns = [
        topics,
        fit.identities["name"].gather(topics - 1).to_list(),
        fit.identities["cues"].gather(topics - 1).to_list(),
        fit.identities["is_personal"].gather(topics - 1).to_list(),
        [fit.vocabulary.gather(word_ids).to_list() for word_ids in top_word_ids],
        np.take_along_axis(normalize_rows(merged_weights), top_word_ids, axis=1).tolist(),
        post_counts.astype(np.int64),
        post_counts / counted_total,
    ]
    table = pl.DataFrame(columns, schema=TOPICS_SCHEMA, orient="col").filter(pl.col("topic") > 0, pl.col("posts") > 0)
    # A topic without counted posts has no name in `table`, so uncounted posts do not refer to it either.
    listed_topics = np.where(np.isin(visible_topics, table["topic"]), visible_topics, 0)
    per_post = assignments.with_columns(
        fitted=topic_indices + 1, topic=np.append(listed_topics, np.int32(0))[topic_indices]
    )
    return {
        "topics": table.sort("posts", "topic", descending=[True, False]),
        "fitted": fitted,
        "assignments": per_post.select(pl.col("topic", "fitted").replace(0, None), "typicality"),
    }
