"""Select the most informative posts to label: uncertain, frequently duplicated and mutually dissimilar."""

import numpy as np
import polars as pl

from ...sentiment.algorithms.ngrams import compute_ngram_features

MAX_CANDIDATE_COUNT = 1500
MAX_QUEUE_SIZE = 600


def select_uncertain_posts(posts: pl.DataFrame) -> pl.DataFrame:
    """Return `row` and `worth` of the best candidates, from each post's scores, `relevant`, `copy_group` and `copies`.

    Uncertainty is 1 minus the margin between the two most probable polarities.
    """
    probability_columns = "p_negative", "p_neutral", "p_positive"
    max_probability, min_probability = pl.max_horizontal(probability_columns), pl.min_horizontal(probability_columns)
    uncertainty = 1 - (max_probability - (1 - max_probability - min_probability))
    return (
        posts.lazy()
        .with_row_index("row")
        .filter(pl.col("kind") != "noise", "relevant", pl.col("copy_group") == pl.col("row"))
        .select("row", worth=uncertainty * (1 + pl.col("copies").log10() / 2))
        .top_k(MAX_CANDIDATE_COUNT, by=["worth", "row"], reverse=[False, True])
        .sort("row")
        .collect()
    )


def rank_by_diversity(candidates: pl.DataFrame) -> pl.DataFrame:
    """Order `candidates` (`own_text`, `worth`) greedily, discounting each by its similarity to earlier selections."""
    features = compute_ngram_features(candidates["own_text"])
    posts_by_feature = features.T.tocsr()
    utility = candidates["worth"].to_numpy()
    max_similarity, order = np.zeros(len(candidates)), list[int]()
    for _ in range(min(MAX_QUEUE_SIZE, len(candidates))):
        gain = utility * (1 - max_similarity)
        gain[order] = -np.inf
        order.append(int(gain.argmax()))
        span = slice(*features.indptr[order[-1] : order[-1] + 2])
        max_similarity = np.maximum(max_similarity, features.data[span] @ posts_by_feature[features.indices[span]])
    return candidates[order] if order else candidates
