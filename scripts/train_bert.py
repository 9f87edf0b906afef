"""Train the shipped adapter of `bert`: `python -m scripts.train_bert DATA WORK`. About an hour on one core.

The first round reads most of SMP2020, less some of the posts that n-grams already get right. The second adds the
rest, the flood and brand posts twice, and part of the first again. Each round leaves a checkpoint in WORK, and a
round whose checkpoint is there is skipped.
"""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.model_selection import KFold, cross_val_predict

from pipeline.features.sentiment import hub
from pipeline.features.sentiment.algorithms.auxiliary_features import fit_auxiliary_features
from pipeline.features.sentiment.algorithms.bert import load_encoder
from pipeline.features.sentiment.algorithms.bert_training import (
    BATCH_SIZE,
    build_bert_config,
    calibrate_bert,
    fit_adapter,
)
from pipeline.features.sentiment.algorithms.engine import POLARITY_SLICE
from pipeline.features.sentiment.algorithms.normalization import normalize_model_input
from pipeline.features.sentiment.algorithms.targets import TrainingSet
from pipeline.features.sentiment.algorithms.training_loop import TrainingSchedule, set_weights, to_weights
from pipeline.features.sentiment.model_store import get_bundled_directory
from scripts.sentiment_data import DOMAIN_WEIGHTS, build_data_parser, build_sentiment_examples, load_training_posts

SCHEDULES = (TrainingSchedule(1, BATCH_SIZE, 7e-4, final_rate_ratio=0.5), TrainingSchedule(1, BATCH_SIZE, 4e-4, seed=1))
LABEL_SMOOTHING = 0.03


def compute_true_label_probabilities(posts: pl.DataFrame, examples: TrainingSet) -> NDArray[np.float64]:
    """Return each post's out-of-fold n-gram probability of its true polarity, or 1 for unlabelled and held-out rows."""
    polarity = examples.targets[: len(posts), POLARITY_SLICE]
    rows = np.flatnonzero(polarity.any(axis=1) & ~examples.holdout_mask[: len(posts)])
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), min_df=3, sublinear_tf=True)
    classifier = SGDClassifier(loss="log_loss", alpha=5e-6, max_iter=8, tol=None, random_state=0)
    features, true_labels = (
        vectorizer.fit_transform(normalize_model_input(posts["text"].gather(rows))),
        polarity[rows].argmax(axis=1),
    )
    folds = KFold(4, shuffle=True, random_state=0)
    probabilities = cross_val_predict(classifier, features, true_labels, cv=folds, method="predict_proba")
    true_label_probabilities = np.ones(len(posts))
    true_label_probabilities[rows] = probabilities[np.arange(len(rows)), true_labels]
    return true_label_probabilities


def select_round_rows(posts: pl.DataFrame, examples: TrainingSet) -> list[NDArray[np.intp]]:
    """Return the row indices of each training round. SMP2020's rows must come first in `posts`."""
    smp_posts = posts.filter(pl.col("domain").is_in(["usual", "virus"]))
    true_label_probabilities, virus_mask = (
        compute_true_label_probabilities(smp_posts, examples),
        (smp_posts["domain"] == "virus").to_numpy(),
    )
    retention_draws, deferral_draws, repeat_draws = np.random.default_rng(0).random((3, len(smp_posts)))
    retention_probability = np.where(
        virus_mask, np.where(true_label_probabilities < 0.9, 1, 0.5), np.where(true_label_probabilities < 0.8, 1, 0.3)
    )
    retained_mask = (retention_draws < retention_probability) & ~examples.holdout_mask[: len(smp_posts)]
    deferred_mask = deferral_draws < np.where(virus_mask, 0.35, 0.17)
    event_rows = examples.training_indices[examples.training_indices >= len(smp_posts)]
    second_round_rows = np.flatnonzero(retained_mask & (deferred_mask | virus_mask | (repeat_draws < 0.35)))
    return [np.flatnonzero(retained_mask & ~deferred_mask), np.concatenate([second_round_rows, event_rows, event_rows])]


def print_progress(completed_steps: float, total_steps: float) -> None:
    """Print the progress and the CPU time every 50 steps."""
    if completed_steps % 50 == 0:
        print(f"{completed_steps:.0f} of {total_steps:.0f} steps, {time.process_time():.0f} s", flush=True)


def main(data_directory: Path, work_directory: Path) -> None:
    """Train and calibrate the adapter, and save it as the shipped `bert`."""
    posts = load_training_posts(data_directory)
    examples = build_sentiment_examples(posts)
    smoothed_targets = examples.targets.copy()
    polarity = smoothed_targets[:, POLARITY_SLICE]
    polarity += LABEL_SMOOTHING * (polarity.mean(axis=1, keepdims=True) - polarity)
    torch.manual_seed(0)
    config = {**build_bert_config(hub.BERT), "emotions": True, "int8": True}
    encoder, tokenizer = load_encoder(config, None, print_progress)
    activation_cache: dict[int, torch.Tensor] = {}
    work_directory.mkdir(parents=True, exist_ok=True)
    for round_number, (rows, schedule) in enumerate(
        zip(select_round_rows(posts, examples), SCHEDULES, strict=True), start=1
    ):
        checkpoint = work_directory / f"round{round_number}.safetensors"
        if not checkpoint.exists():
            fit_adapter(
                encoder,
                tokenizer,
                replace(examples, targets=smoothed_targets),
                rows,
                schedule,
                print_progress,
                activation_cache,
            )
            save_file(to_weights(encoder.get_adapter_weights()), checkpoint)
        set_weights(encoder.get_adapter_weights(), load_file(checkpoint))
    weights = {
        **to_weights(encoder.get_adapter_weights()),
        **fit_auxiliary_features(build_sentiment_examples(posts, DOMAIN_WEIGHTS), seed=0),
    }
    calibrate_bert(config, weights, examples).save(get_bundled_directory("bert"))


if __name__ == "__main__":
    arguments = build_data_parser(__doc__, has_work_directory=True).parse_args()
    main(arguments.data, arguments.work)
