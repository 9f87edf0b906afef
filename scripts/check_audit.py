"""Measure how often the audit's 95% interval covers the true negative share, on fully labelled posts.

python -m scripts.check_audit DATA_FOLDER
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.features.review.algorithms.audit import estimate_share
from pipeline.features.sentiment.algorithms import cache
from pipeline.text.cleaning import extract_own_text
from scripts.labelled_posts import load_labelled_posts

TRIAL_COUNT = 1000
SAMPLE_SIZES = (30, 50, 100, 200)


def main() -> None:
    """Print the interval's coverage and width for each population and sample size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    validation_posts = pl.read_csv(data_directory / "emotion_valid.csv.gz").drop_nulls("polarity")
    populations = {
        "everyday": validation_posts.filter(domain="usual"),
        "epidemic": validation_posts.filter(domain="virus"),
        "flood and brand": load_labelled_posts(data_directory).filter(split="test"),
    }
    for name, posts in populations.items():
        true_labels = (posts["polarity"] == "negative").to_numpy()
        negative_probabilities = (
            cache.get_engine("fast").predict(extract_own_text(posts["text"])).polarity[:, 0].astype(np.float64)
        )
        for sample_size in SAMPLE_SIZES:
            samples = [
                np.random.default_rng(seed).choice(len(posts), sample_size, replace=False)
                for seed in range(TRIAL_COUNT)
            ]
            assisted_estimates = [
                estimate_share(
                    true_labels[rows], negative_probabilities[rows], negative_probabilities.mean(), len(posts)
                )
                for rows in samples
            ]
            label_only_estimates = [
                estimate_share(true_labels[rows], np.zeros(sample_size), 0, len(posts)) for rows in samples
            ]
            coverage = np.mean([estimate.low <= true_labels.mean() <= estimate.high for estimate in assisted_estimates])
            width, label_only_width = (
                np.mean([estimate.high - estimate.low for estimate in estimates])
                for estimates in (assisted_estimates, label_only_estimates)
            )
            print(
                f"{name} ({len(posts)}), {sample_size} labels: covers {coverage:.1%}, "
                f"width {width:.3f} ({label_only_width:.3f})"
            )


if __name__ == "__main__":
    main()
