"""Train the post-kind model and the three opinion filters, and score them on posts set aside.

    python -m scripts.train_kind DATA WORK [--pairs dependency]

Run it after `scripts.teach_opinion`, and again after `fast` is retrained. With `--pairs dependency`, only the filters
that use spaCy's parser are trained.
"""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from safetensors.numpy import save
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, classification_report, f1_score

from pipeline.core.label_values import POST_KINDS
from pipeline.features.review.settings import OPINION_FILTERS
from pipeline.features.sentiment.algorithms import cache, kind, opinion_filters
from pipeline.features.sentiment.algorithms.linear import FloatArray, fit_softmax
from pipeline.features.sentiment.algorithms.ngrams import BUCKET_COUNT, compute_ngram_features
from pipeline.features.sentiment.model_store import pack_json
from pipeline.features.sentiment.settings import KindSettings, PairSource
from pipeline.text.cleaning import extract_own_text, is_relayed
from pipeline.text.lexicon import load_base_lexicon
from scripts.labelled_posts import LABELS_PATH, load_labelled_posts
from scripts.sentiment_data import build_data_parser

TEST_SHARE = 0.2
SOFT_LABELS_FILE = "opinion.parquet"
#: Chosen within the training parts.
KIND_PENALTY, OPINION_PENALTY, EMOTION_C = 0.05, 0.3, 2.0
#: How much one post counts, beside 1 for a post labelled for the very question.
EVENT_WEIGHT_IN_OPINION, SOFT_LABEL_WEIGHT, EMOTION_WEIGHT_IN_KIND, INVENTED_WEIGHT = 0.1, 0.1, 0.15, 2.0
#: Only the buckets with the largest weights are shipped.
MAX_BUCKET_COUNT = 120_000
FEELING_WORDS = load_base_lexicon().filter(~pl.col("word").str.starts_with("["), role="feeling")["word"].to_list()


def add_post_columns(table: pl.DataFrame) -> pl.DataFrame:
    """Add the columns `own_text` and `is_repost`, derived from `text`."""
    return table.with_columns(own_text=extract_own_text(table["text"]), is_repost=is_relayed(table["text"]))


def load_opinion_posts(data_directory: Path) -> pl.DataFrame:
    """Return the public opinion set with a seeded `split` column."""
    posts = pl.read_csv(data_directory / "opinion.csv.gz")
    posts = posts[np.random.default_rng(0).permutation(len(posts))]
    test_mask = pl.int_range(pl.len()) < int(len(posts) * TEST_SHARE)
    return add_post_columns(
        posts.with_columns(split=pl.when(test_mask).then(pl.lit("test")).otherwise(pl.lit("train")))
    )


def _fit_logistic_regression(features: Any, labels: Any, inverse_penalty: float) -> FloatArray:
    model = LogisticRegression(C=inverse_penalty, solver="liblinear", dual=True, fit_intercept=False, random_state=0)
    return np.asarray(model.fit(features, labels).coef_[0], dtype=np.float32)


def _build_design_matrix(posts: pl.DataFrame, buckets: Any) -> Any:
    features = compute_ngram_features(posts["own_text"])
    return sparse.hstack(
        [features[:, buckets], sparse.csr_array(kind.build_cue_features(posts, features, FEELING_WORDS))], format="csr"
    )


def _concat_weighted(*parts: tuple[pl.DataFrame, float]) -> pl.DataFrame:
    return pl.concat([posts.with_columns(weight=pl.lit(weight)) for posts, weight in parts], how="diagonal_relaxed")


def fit_kinds(
    event_posts: pl.DataFrame, invented_posts: pl.DataFrame, emotion_posts: pl.DataFrame, buckets: Any
) -> FloatArray:
    """Fit the post-kind weights.

    Emotional everyday posts serve as opinions on subjects that the event labels lack.
    """
    emotional_posts = (
        emotion_posts.filter(pl.col("emotion") != "neutral").sample(3000, seed=0).with_columns(kind=pl.lit("opinion"))
    )
    posts = _concat_weighted(
        (event_posts, 1.0), (invented_posts, INVENTED_WEIGHT), (emotional_posts, EMOTION_WEIGHT_IN_KIND)
    )
    targets = (posts["kind"].to_numpy()[:, None] == np.array(POST_KINDS)) * posts["weight"].to_numpy()[:, None]
    return fit_softmax(
        _build_design_matrix(posts, buckets), targets.astype(np.float32), KIND_PENALTY, max_iterations=200
    )


def fit_emotion_directions(emotion_posts: pl.DataFrame, buckets: Any) -> FloatArray:
    """Fit one linear score per emotion, on ten times as many posts as have an opinion label."""
    design_matrix = _build_design_matrix(emotion_posts, buckets)
    names = ("neutral", "happy", "angry", "sad")
    return np.column_stack(
        [
            _fit_logistic_regression(design_matrix, emotion_posts["emotion"] == name, EMOTION_C) / np.float32(4)
            for name in names
        ]
    )


def fit_opinion(posts: pl.DataFrame, directions: FloatArray, buckets: Any) -> tuple[FloatArray, FloatArray]:
    """Return the n-gram and cue weights, with the linear emotion scores folded in, and the weights of `fast`'s
    probabilities.
    """
    design_matrix = _build_design_matrix(posts, buckets)
    sentiment_features = kind.build_sentiment_features(cache.get_fast_engine().predict(posts["own_text"]))
    extended_matrix = sparse.hstack(
        [design_matrix, sparse.csr_array(np.hstack([design_matrix @ directions, sentiment_features]))], format="csr"
    )
    probability, weight = pl.col("opinion"), pl.col("weight")
    targets = posts.select(no=(1 - probability) * weight, yes=probability * weight).cast(pl.Float32).to_numpy()
    weights = np.diff(fit_softmax(extended_matrix, targets, OPINION_PENALTY, max_iterations=150)).ravel()
    ngram_weights, direction_weights, feeling_weights = np.split(
        weights, [design_matrix.shape[1], -sentiment_features.shape[1]]
    )
    return np.asarray(ngram_weights + directions @ direction_weights, dtype=np.float32), feeling_weights


def select_common_buckets(*parts: tuple[pl.DataFrame, int]) -> Any:
    """Return the buckets that occur in at least `min_post_count` posts of any `(posts, min_post_count)` pair."""
    frequent_masks = [
        np.bincount(compute_ngram_features(posts["own_text"]).indices, minlength=BUCKET_COUNT) >= min_post_count
        for posts, min_post_count in parts
    ]
    return np.flatnonzero(np.any(frequent_masks, axis=0))


def train_default_model(
    public_posts: pl.DataFrame,
    event_posts: pl.DataFrame,
    emotion_posts: pl.DataFrame,
    soft_labelled_posts: pl.DataFrame,
) -> None:
    """Train the post-kind model and the default opinion filter, and write their weights."""
    invented_posts = add_post_columns(pl.read_csv(LABELS_PATH.with_name("invented.csv")))
    buckets = select_common_buckets((emotion_posts, 4), (public_posts, 2), (event_posts, 2), (invented_posts, 1))
    opinion_examples = _concat_weighted(
        (public_posts, 1.0), (event_posts, EVENT_WEIGHT_IN_OPINION), (soft_labelled_posts, SOFT_LABEL_WEIGHT)
    )
    opinion_weights, feeling_weights = fit_opinion(
        opinion_examples, fit_emotion_directions(emotion_posts, buckets), buckets
    )
    weights = np.column_stack([fit_kinds(event_posts, invented_posts, emotion_posts, buckets), opinion_weights])
    retained_indices = np.sort(np.argsort(-np.abs(weights[: len(buckets)]).max(axis=1))[:MAX_BUCKET_COUNT])
    tensors = {
        "buckets": buckets[retained_indices].astype(np.int32),
        "by_ngram": weights[retained_indices].astype(np.float16),
        "by_cue": weights[len(buckets) :],
        "by_feeling": feeling_weights,
        "feeling_words": pack_json(FEELING_WORDS),
    }
    kind.WEIGHTS_PATH.write_bytes(save(tensors))


def print_scores(settings: KindSettings, public_posts: pl.DataFrame, event_posts: pl.DataFrame) -> None:
    """Print the opinion filter's accuracy and macro-F1 and, for the default filter, the post-kind scores."""
    for name, posts in (("public", public_posts), ("events", event_posts)):
        predictions = kind.predict_kind(
            posts, *cache.get_fast_engine().predict_with_features(posts["own_text"]), settings
        )
        label_pair = posts["opinion"], predictions["opinion"]
        print(
            f"{settings.opinion_filter} opinion, {len(posts)} {name} posts:",
            f"accuracy {accuracy_score(*label_pair):.3f}, macro-F1 {f1_score(*label_pair, average='macro'):.3f}",
        )
    if settings.opinion_filter == "default":
        print(classification_report(event_posts["kind"], predictions["kind"].cast(pl.String), digits=3))


def main() -> None:
    """Train the models and print their scores on the test split."""
    parser = build_data_parser(__doc__, has_work_directory=True)
    parser.add_argument("--pairs", choices=["patterns", "dependency"], default="patterns")
    arguments = parser.parse_args()
    pair_source: PairSource = arguments.pairs
    tables = load_opinion_posts(arguments.data), add_post_columns(load_labelled_posts(arguments.data))
    (public_posts, event_posts), test_tables = (
        [table.filter(split=split) for table in tables] for split in ("train", "test")
    )

    if pair_source == "patterns":
        emotion_posts = add_post_columns(pl.read_csv(arguments.data / "emotion_train.csv.gz"))
        train_default_model(
            public_posts, event_posts, emotion_posts, pl.read_parquet(arguments.work / SOFT_LABELS_FILE)
        )
        print_scores(KindSettings(), *test_tables)
    filters = opinion_filters.OpinionFilters.train(
        public_posts["own_text"], public_posts["opinion"].to_numpy() == 1, pair_source
    )
    (opinion_filters.BUNDLED_FILTERS_DIRECTORY / f"{pair_source}.safetensors").write_bytes(filters.to_bytes())
    for name in OPINION_FILTERS:
        print_scores(KindSettings(name, pair_source), *test_tables)


if __name__ == "__main__":
    main()
