"""Pre-train the forecasters in assets/forecast.

    python -m scripts.train_forecast hourly_series.csv.gz

The file has the columns series, time and count. Series that `assign_split` assigns to the test part are never used.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from sklearn.tree import DecisionTreeRegressor

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.features.forecast.algorithms.network import NETWORKS, Architecture, get_weight_shapes, run_network
from pipeline.features.forecast.algorithms.trees import TREE_DEPTH, build_tree_features, run_trees
from pipeline.features.forecast.algorithms.windows import HOURS_PER_DAY
from scripts.forecast_examples import ForecastExamples, build_training_examples, fit_rhythm, read_series

BATCH_SIZE = 256
WINDOW_LENGTHS = (4, 4, 6, 8, 12, 18, 24, 24, 24, 24)  # One set of weights serves every window that a user may set.
TREE_SAMPLE_SIZE = 12_000


def train_network(
    design: Architecture, examples: ForecastExamples, update_count: int, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Minimise the pinball loss of the 10%, 50% and 90% quantiles, drawing examples in proportion to their weight."""
    weights = {
        name: torch.tensor(_initialize_weights(name, shape, rng), dtype=torch.float32, requires_grad=True)
        for name, shape in get_weight_shapes(design).items()
    }
    optimiser = torch.optim.AdamW(weights.values(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.012, total_steps=update_count, pct_start=0.1)
    sample_weights = examples.weights.sum(axis=1, dtype=float)
    for rows in rng.choice(len(sample_weights), (update_count, BATCH_SIZE), p=sample_weights / sample_weights.sum()):
        steps = torch.from_numpy(examples.steps[rows, -rng.choice(WINDOW_LENGTHS) :])
        median, lower_offset, upper_offset = run_network(design, weights, steps, torch)
        error = torch.from_numpy(examples.targets[rows]) - median
        loss = _compute_pinball_loss(error, 0.5) + 0.5 * (
            _compute_pinball_loss(error + lower_offset, 0.1) + _compute_pinball_loss(error - upper_offset, 0.9)
        )
        optimiser.zero_grad()
        (loss * torch.from_numpy(examples.weights[rows] / sample_weights[rows, None])).mean().mul(
            HOURS_PER_DAY
        ).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        schedule.step()
    return {name: value.detach().numpy() for name, value in weights.items()}


def _initialize_weights(name: str, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    if name.endswith("bias"):
        return np.zeros(shape)
    return rng.normal(0, (0.1 if name == "output" else 0.7) / np.sqrt(shape[-2]), shape)


def _compute_pinball_loss(error: torch.Tensor, quantile: float) -> torch.Tensor:
    return torch.maximum(quantile * error, (quantile - 1) * error)


def train_trees(examples: ForecastExamples, tree_count: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Fit stochastic gradient boosting on a smoothed absolute error, weighting near horizons most in splits."""
    features = build_tree_features(examples.steps)
    sample_weights = examples.weights.sum(axis=1, dtype=float)
    horizon_weights = 1 / np.arange(1, HOURS_PER_DAY + 1) ** 0.8
    residuals, valid_mask = examples.targets.copy(), examples.weights > 0
    trees = []
    for tree_index, rows in enumerate(
        rng.choice(len(features), (tree_count, TREE_SAMPLE_SIZE), p=sample_weights / sample_weights.sum())
    ):
        gradient = np.clip(residuals[rows] / 0.15, -1, 1) * valid_mask[rows]
        regressor = DecisionTreeRegressor(
            max_depth=TREE_DEPTH, min_samples_leaf=80, max_features=0.35, random_state=tree_index
        )
        tree = _to_heap_arrays(regressor.fit(features[rows], gradient * horizon_weights))
        tree["leaves"] = (tree["leaves"] / horizon_weights * (0.11 - 0.08 * tree_index / tree_count)).astype(np.float16)
        residuals -= run_trees(tree | {"leaves": tree["leaves"].astype(np.float32)}, features)
        trees.append(tree)
    return {name: np.concatenate([tree[name] for tree in trees]) for name in trees[0]}


def _to_heap_arrays(regressor: DecisionTreeRegressor) -> dict[str, np.ndarray]:
    """Convert `regressor` to a complete binary tree in heap order.

    A leaf above the full depth is copied to both children.
    """
    tree, nodes = regressor.tree_, [0]
    for node_index in range(2**TREE_DEPTH - 1):
        node = nodes[node_index]
        nodes += [tree.children_left[node], tree.children_right[node]] if tree.children_left[node] >= 0 else [node] * 2
    splits, leaves = nodes[: 2**TREE_DEPTH - 1], nodes[2**TREE_DEPTH - 1 :]
    return {
        "feature": np.maximum(tree.feature[splits], 0).astype(np.uint8)[None],
        "threshold": tree.threshold[splits].astype(np.float32)[None],
        "leaves": tree.value[leaves, :, 0][None],
    }


def main() -> None:
    """Train every forecaster and save the weights as one safetensors file."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("series", type=Path)
    parser.add_argument("--out", type=Path, default=ASSETS_DIRECTORY / "forecast" / "weights.safetensors")
    parser.add_argument("--parts", nargs="+", choices=["train", "development"], default=["train", "development"])
    parser.add_argument("--updates", type=int, default=1800, help="optimiser steps for each network")
    parser.add_argument("--trees", type=int, default=160)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    torch.set_num_threads(1)
    rng = np.random.default_rng(arguments.seed)
    series = read_series(arguments.series, arguments.parts)
    rhythm = fit_rhythm(series)
    examples = build_training_examples(series, rhythm, rng)
    models = {"daily": {"rhythm": rhythm}, "boosting": train_trees(examples, arguments.trees, rng)}
    for name, design in NETWORKS.items():
        models[name] = train_network(design, examples, arguments.updates, rng)
    save_file({f"{model}.{name}": value for model in models for name, value in models[model].items()}, arguments.out)


if __name__ == "__main__":
    main()
