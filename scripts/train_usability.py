"""Fit the weights of pipeline/text/usability.py, and print each event's AUC when it is left out of the fit.

python -m scripts.train_usability DATA...
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from pipeline.core.digests import hash_text
from pipeline.posts.quotation_scores import MAX_SEARCHED_LENGTH
from pipeline.text.excerpts import list_varied_excerpts
from pipeline.text.usability import FEATURE_NAMES, WEIGHTS_PATH, extract_usability_features

from .event_labels import import_posts

LABELS_PATH = WEIGHTS_PATH.with_name("labels.csv")
INVERSE_REGULARIZATION = 0.5


def load_texts(path: Path) -> pl.Series:
    """Return the imported texts of the export at `path`, or of the epidemic posts if it is the emotion data set."""
    if not path.name.startswith("emotion"):
        return import_posts(path)["text"]
    with TemporaryDirectory() as directory:
        export_path = Path(directory) / "epidemic.csv"
        posts = pl.read_csv(path).filter(domain="virus")
        posts.select("text", time=pl.lit("2020-01-25 12:00:00")).write_csv(export_path)
        return import_posts(export_path)["text"]


def load_labelled_excerpts(data_directories: Sequence[Path]) -> pl.DataFrame:
    """Return the labels with their `excerpt`, omitting those whose digest matches no excerpt of their source."""
    labels = pl.read_csv(LABELS_PATH)
    excerpt_by_digest = {
        hash_text(excerpt): excerpt
        for source in labels["source"].unique()
        for directory in data_directories
        if (directory / source).exists()
        for text in load_texts(directory / source)
        for excerpt in list_varied_excerpts(text[:MAX_SEARCHED_LENGTH])
    }
    excerpts = pl.Series("excerpt", map(excerpt_by_digest.get, labels["digest"]), pl.String)
    return labels.with_columns(excerpts).drop_nulls()


def main() -> None:
    """Print the leave-one-event-out AUC and write the weights fitted on all labels."""
    labels = load_labelled_excerpts(list(map(Path, sys.argv[1:])))
    features, targets = extract_usability_features(labels["excerpt"].to_list()), labels["usable"].to_numpy()
    model = LogisticRegression(C=INVERSE_REGULARIZATION)
    for source in labels["source"].unique(maintain_order=True):
        test_mask = (labels["source"] == source).to_numpy()
        scores = model.fit(features[~test_mask], targets[~test_mask]).decision_function(features[test_mask])
        print(f"{source}: {test_mask.sum()} excerpts, AUC {roc_auc_score(targets[test_mask], scores):.2f}")
    model.fit(features, targets)
    weights = dict(zip((*FEATURE_NAMES, "intercept"), (*model.coef_[0], *model.intercept_), strict=True))
    rounded_weights = {name: round(float(weight), 3) for name, weight in weights.items()}
    WEIGHTS_PATH.write_text(json.dumps(rounded_weights, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
