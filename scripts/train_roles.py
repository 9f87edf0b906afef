"""Fit the weights of the chronology's role classifier, and print its accuracy on each event left out of the fit.

python -m scripts.train_roles DATA
"""

import sys
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
from ahocorasick_rs import AhoCorasick
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from pipeline.core.digests import hash_text
from pipeline.features.chronology.algorithms.headlines import list_headline_texts
from pipeline.features.chronology.algorithms.roles import (
    INTERCEPT_KEY,
    MODEL_ROLES,
    WEIGHTS_PATH,
    build_feature_matrix,
    normalize_text,
)
from pipeline.features.chronology.algorithms.sentences import extract_sentences

from .event_labels import import_posts

MATERIAL = tomllib.loads(WEIGHTS_PATH.with_name("roles.toml").read_text(encoding="utf-8"))
INVENTED = "invented"
INVERSE_REGULARIZATION = 20
#: The value of a role's shared cue feature, relative to that of one n-gram.
CUE_SCALE = 2.5
#: Half of the real examples have the role `other`, which would otherwise take every text with unfamiliar words.
OTHER_WEIGHT = 0.5


def load_examples(data_directory: Path) -> pl.DataFrame:
    """Return `source`, `text` and `role` of the invented examples, and of the labels whose digest matches a text."""
    labels = pl.read_csv(WEIGHTS_PATH.with_name("labels.csv"))
    text_by_digest = {
        hash_text(candidate): candidate
        for source in labels["source"].unique()
        for posts in [import_posts(data_directory / source)]
        for text in pl.concat([posts["own_text"], posts["quoted"]]).drop_nulls().unique()
        for candidate in (*list_headline_texts(text), *extract_sentences(text))
    }
    examples = [
        (INVENTED, line, role) for role in MODEL_ROLES for line in MATERIAL[role]["examples"].strip().split("\n")
    ]
    examples += [(source, text_by_digest.get(digest), role) for source, digest, role in labels.iter_rows()]
    return pl.DataFrame(examples, ["source", "text", "role"], orient="row").drop_nulls()


def list_patterns(examples: pl.DataFrame) -> list[str]:
    """Return the cues, and the 1- to 3-grams of general language: those that no single real event accounts for."""
    ngrams = pl.DataFrame(
        [
            (source, ngram)
            for source, raw_text in examples.select("source", "text").iter_rows()
            for text in [normalize_text(raw_text)]
            for ngram in {text[start : start + size] for size in (1, 2, 3) for start in range(len(text))}
        ],
        ["source", "ngram"],
        orient="row",
    )
    is_general = (pl.col("source") == INVENTED).any() | (pl.col("source").n_unique() > 1)
    ngrams = ngrams.filter((is_general & (pl.len() > 1)).over("ngram"))
    return sorted({*ngrams["ngram"], *(cue for role in MODEL_ROLES for cue in MATERIAL[role]["cues"].split())})


def fit_weights(examples: pl.DataFrame) -> pl.DataFrame:
    """Return the weight table. The cues of a role share one feature, whose weights are added to each cue's row."""
    patterns = list_patterns(examples)
    cue_sets = [set(MATERIAL[role]["cues"].split()) for role in MODEL_ROLES]
    cue_matrix = CUE_SCALE * np.array([[pattern in cues for cues in cue_sets] for pattern in patterns])
    features = build_feature_matrix(examples["text"].to_list(), AhoCorasick(patterns), len(patterns))
    model = LogisticRegression(
        C=INVERSE_REGULARIZATION, max_iter=500, class_weight={MODEL_ROLES.index("other"): OTHER_WEIGHT}
    )
    model.fit(hstack([features, csr_array(features @ cue_matrix)]), list(map(MODEL_ROLES.index, examples["role"])))
    weights = model.coef_.T[: len(patterns)] + cue_matrix @ model.coef_.T[len(patterns) :]
    table = pl.DataFrame(np.vstack([weights, model.intercept_]).round(2).astype(np.float32), MODEL_ROLES, orient="row")
    return table.with_columns(pattern=pl.Series([*patterns, INTERCEPT_KEY]))


def count_correct(training_examples: pl.DataFrame, test_examples: pl.DataFrame) -> int:
    """Return the number of `test_examples` that a fit on `training_examples` classifies as labelled."""
    table = fit_weights(training_examples)
    weights, patterns = table.select(MODEL_ROLES).to_numpy(), table["pattern"].to_list()[:-1]
    features = build_feature_matrix(test_examples["text"].to_list(), AhoCorasick(patterns), len(patterns))
    predictions = np.array(MODEL_ROLES)[(features @ weights[:-1] + weights[-1]).argmax(axis=1)]
    return int((predictions == test_examples["role"].to_numpy()).sum())


def main() -> None:
    """Print the held-out accuracies and write the weights fitted on all examples."""
    examples = load_examples(Path(sys.argv[1]))
    for (source,), test_examples in examples.filter(pl.col("source") != INVENTED).group_by(
        "source", maintain_order=True
    ):
        accuracy = count_correct(examples.filter(pl.col("source") != source), test_examples) / test_examples.height
        print(f"{source}: {test_examples.height} texts, accuracy {accuracy:.2f}")
    invented, real = examples.filter(source=INVENTED), examples.filter(pl.col("source") != INVENTED)
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(invented["text"], invented["role"])
    correct_count = sum(count_correct(pl.concat([real, invented[train]]), invented[test]) for train, test in folds)
    print(f"{INVENTED}: {invented.height} texts, five-fold accuracy {correct_count / invented.height:.2f}")
    fit_weights(examples).write_parquet(WEIGHTS_PATH, compression_level=19)


if __name__ == "__main__":
    main()
