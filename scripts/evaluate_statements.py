"""Measure the statement check on invented pairs: python -m scripts.evaluate_statements [--split S]

Tune on `dev` only.
"""

import argparse

import polars as pl

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.features.concerns.algorithms.statement import match_statement


def predict_pairs(split: str) -> pl.DataFrame:
    """Return the pairs of `split` with the predicted `verdict`, and `is_correct` for answered against unanswered."""
    pairs = pl.read_csv(ASSETS_DIRECTORY / "concerns" / "invented_pairs.csv").filter(split=split)
    verdicts = [
        match_statement([[question]], statement)[0].verdict
        for question, statement in pairs.select("question", "statement").rows()
    ]
    return pairs.with_columns(verdict=pl.Series(verdicts)).with_columns(
        is_correct=(pl.col("verdict") == "answered") == (pl.col("label") == "answered")
    )


def main() -> None:
    """Print the accuracy by label and overall."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    pairs = predict_pairs(parser.parse_args().split)
    for (label,), subset in [*pairs.group_by("label", maintain_order=True), (("all",), pairs)]:
        print(f"{label}: {subset['is_correct'].sum()} of {subset.height} correct")


if __name__ == "__main__":
    main()
