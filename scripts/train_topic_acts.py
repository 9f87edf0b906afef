"""Fit the model of the acts that posts perform: `python -m scripts.train_topic_acts DATA [--evaluate]`.

`--evaluate` prints the accuracy on each real export with that export left out of the training, and writes nothing.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from scipy.optimize import minimize

from pipeline.core.softmax import compute_softmax
from pipeline.features.topics.algorithms.act_model import WEIGHT_STEP, WEIGHTS_PATH, extract_features
from pipeline.features.topics.algorithms.engines import Weights
from pipeline.features.topics.algorithms.frames import load_acts
from pipeline.features.topics.algorithms.hashtags import split_hashtags
from pipeline.text.corpus import Ids
from scripts.event_labels import ROW_KEY, import_posts

EXAMPLES_PATH, LABELS_PATH = WEIGHTS_PATH.with_name("act_examples.csv"), WEIGHTS_PATH.with_name("act_labels.csv")
GENERAL_SOURCE, EXAMPLE_SOURCE = "unlabelled.csv.gz", "examples"
#: The posts of `GENERAL_SOURCE` were labelled by keyword, so they have a lower weight.
GENERAL_WEIGHT = 0.5
L2_PENALTY, ITERATION_COUNT = 0.06, 60
MIN_FEATURE_COUNT = 2
#: A feature in a higher share of an export's posts names its event, and is removed from them.
MAX_EVENT_FEATURE_SHARE = 0.15


def load_examples(data_directory: Path) -> pl.DataFrame:
    """Return (source, act, text) of the invented examples, the cues and the labelled posts in `data_directory`."""
    labels = pl.read_csv(LABELS_PATH)
    general_posts = pl.read_csv(data_directory / GENERAL_SOURCE).select(
        source=pl.lit(GENERAL_SOURCE), source_row=pl.int_range(pl.len()), is_comment=False, text="text"
    )
    text = pl.concat_str(pl.col("text").fill_null(""), "quoted", separator="//@:", ignore_nulls=True)
    exports = [
        import_posts(data_directory / source).select(*ROW_KEY, text=text)
        for source in labels["source"].unique(maintain_order=True)
        if source != GENERAL_SOURCE
    ]
    posts = labels.join(pl.concat([general_posts, *exports], how="vertical_relaxed"), on=ROW_KEY, maintain_order="left")
    examples = pl.read_csv(EXAMPLES_PATH).select(source=pl.lit(EXAMPLE_SOURCE), act="act", text="text")
    cues = [(EXAMPLE_SOURCE, act.key, cue) for act in load_acts() for cue in act.cues.split()]
    return pl.concat([examples, pl.DataFrame(cues, examples.columns, orient="row"), posts.select(examples.columns)])


def build_feature_matrix(examples: pl.DataFrame) -> sparse.csr_array:
    """Return the features of `examples`, without those that name the event of their `source`."""
    matrix = extract_features(split_hashtags(examples["text"])["body"])
    matrix.sum_duplicates()
    for source in set(examples["source"]) - {GENERAL_SOURCE, EXAMPLE_SOURCE}:
        row_mask = (examples["source"] == source).to_numpy()
        entry_mask = np.repeat(row_mask, np.diff(matrix.indptr))
        counts = np.bincount(matrix.indices[entry_mask], minlength=matrix.shape[1])
        matrix.data[entry_mask & (counts[matrix.indices] > MAX_EVENT_FEATURE_SHARE * row_mask.sum())] = 0
    matrix.eliminate_zeros()
    return matrix


def encode_acts(examples: pl.DataFrame) -> Ids:
    """Return the act index of each of `examples`."""
    return examples["act"].cast(pl.Enum([act.key for act in load_acts()])).to_physical().to_numpy().astype(int)


def fit_act_weights(examples: pl.DataFrame) -> tuple[Ids, Weights]:
    """Return the retained features and their weights per act, with classes partly balanced and no intercept."""
    matrix, labels = build_feature_matrix(examples), encode_acts(examples)
    feature_counts = np.bincount(matrix.indices)
    features = np.flatnonzero(feature_counts >= MIN_FEATURE_COUNT)
    # Scaling by the IDF lowers the penalty on specific features.
    scales = np.log(examples.height / (feature_counts[features] + 5))
    scales = np.sqrt(scales / scales.mean()).astype(np.float32)
    matrix, targets = (matrix[:, features] * scales).tocsr(), np.eye(len(load_acts()), dtype=np.float32)[labels]
    example_weights = np.where(examples["source"] == GENERAL_SOURCE, GENERAL_WEIGHT, 1)
    class_sizes = np.bincount(labels, example_weights)
    example_weights = (example_weights * (class_sizes.mean() / class_sizes[labels]) ** 0.75).astype(np.float32)

    def compute_loss(parameters: Weights) -> tuple[float, Weights]:
        weights = parameters.astype(np.float32).reshape(len(features), -1)
        probabilities = compute_softmax(matrix @ weights)
        loss = -example_weights @ np.log((probabilities * targets).sum(axis=1)) + L2_PENALTY / 2 * (weights**2).sum()
        gradient = matrix.T @ ((probabilities - targets) * example_weights[:, None]) + L2_PENALTY * weights
        return float(loss), gradient.ravel()

    initial_parameters, options = np.zeros(len(features) * targets.shape[1]), {"maxiter": ITERATION_COUNT, "maxcor": 4}
    solution = minimize(compute_loss, initial_parameters, jac=True, method="L-BFGS-B", options=options)
    return features, solution.x.reshape(len(features), -1) * scales[:, None]


def write_act_weights(features: Ids, weights: Weights, path: Path = WEIGHTS_PATH) -> None:
    """Write the result of `fit_act_weights` to `path`, quantised to `WEIGHT_STEP`."""
    steps = np.round(weights / WEIGHT_STEP).clip(-127, 127).astype(np.int8)
    table = pl.DataFrame(steps, [act.key for act in load_acts()]).with_columns(feature=features.astype(np.uint32))
    table.write_parquet(path, compression_level=19)


def main() -> None:
    """Write the weights, or print the leave-one-export-out accuracy."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--evaluate", action="store_true")
    options = parser.parse_args()
    examples = load_examples(options.data_directory)
    if not options.evaluate:
        write_act_weights(*fit_act_weights(examples))
        return
    for source in sorted(set(examples["source"]) - {GENERAL_SOURCE, EXAMPLE_SOURCE}):
        features, weights = fit_act_weights(examples.filter(pl.col("source") != source))
        held_out = examples.filter(source=source)
        predictions = (build_feature_matrix(held_out)[:, features] @ weights).argmax(axis=1)
        print(f"{source}: {(predictions == encode_acts(held_out)).mean():.0%} of {held_out.height} posts")


if __name__ == "__main__":
    main()
