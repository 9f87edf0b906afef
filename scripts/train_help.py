"""Fit the weights of the help-request cues: python -m scripts.train_help DATA_FOLDER

Requests come from the training part of assets/labels. Everyday posts from two other corpora, taken to hold no
request, teach the model that 救命 and 求求 are mostly figures of speech. The public data leaves out
calls that give contact details, so invented examples stand in for them, and each weight is shrunk toward the side
its cue was written for and never allowed to cross zero.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.sparse import csr_array, hstack
from scipy.special import expit

from pipeline.core.admin_units import load_units
from pipeline.text.help_cues import NON_REQUEST_CUES, extract_cue_features, extract_ngram_features, strip_metadata
from pipeline.text.help_requests import WEIGHTS_PATH, Weights, compute_wording_log_odds, has_trigger
from pipeline.text.help_victim_cues import extract_victim_features
from pipeline.text.masking import mask_contacts
from scripts.check_help import load_contact_non_requests, load_named_requests
from scripts.labelled_posts import load_labelled_posts

PRIOR_WEIGHT = 1.0
CUE_PENALTY = 2.0
NGRAM_PENALTY = 0.05
MAX_NGRAM_COUNT = 1_500
EVERYDAY_WEIGHT = 0.1
NAMED_WEIGHT = 0.5
#: Missing a request costs more than showing one too many. Both were chosen by cross-validation.
REQUEST_WEIGHT = 1.3
BIAS_OFFSET = 0.5
#: Everyday posts with this wording are often real requests, so they are not used as negative examples.
POSSIBLE_REQUEST_PATTERN = r"(救救|帮帮)[他她这我忙]|寻人|走失|丢失孩子|求支援|需要血"


def load_help_examples(data_directory: Path) -> pl.DataFrame:
    """Return `text, help, weight`. Repost comments were labelled together with their original, so they weigh less."""
    weight = pl.when(pl.col("part").is_in(["post", "quoted"])).then(1.0).otherwise(0.5)
    labelled_examples = (
        load_labelled_posts(data_directory)
        .filter(split="train")
        .select("text", help=pl.col("kind") == "help", weight=weight)
    )
    invented_examples = pl.read_csv(WEIGHTS_PATH.with_name("examples.csv")).select("text", "help", weight=1.5)
    everyday_examples = pl.concat(
        [
            pl.read_csv(data_directory / "emotion_train.csv.gz").filter(domain="usual").select("text"),
            pl.read_csv(data_directory / "unlabelled.csv.gz").select("text"),
        ]
    ).with_columns(help=False, weight=EVERYDAY_WEIGHT)
    everyday_examples = everyday_examples.filter(~pl.col("text").str.contains(POSSIBLE_REQUEST_PATTERN))
    return pl.concat([labelled_examples, invented_examples, everyday_examples])


def select_common_ngrams(texts: pl.Series) -> list[str]:
    """Return the character 1- to 3-grams that occur in at least three texts.

    Place names are removed first, because they would overfit the model to one flood.
    """
    place_names = {
        admin_unit.short_name
        for level in ("province", "prefecture", "county")
        for admin_unit in load_units(level).values()
    }
    cleaned_texts = (
        texts.to_frame("text")
        .select(strip_metadata(pl.col("text")))["text"]
        .str.replace_many(sorted(place_names), [" "])
    )
    document_counts = Counter(
        ngram
        for text in cleaned_texts
        for ngram in {text[start : start + length] for length in (1, 2, 3) for start in range(len(text) - length + 1)}
    )
    return sorted(ngram for ngram, count in document_counts.items() if count >= 3 and " " not in ngram)


def fit_logistic_regression(
    matrix: csr_array, table: pl.DataFrame, prior: np.ndarray, penalty: np.ndarray, offset: np.ndarray | float = 0.0
) -> list[float]:
    """Return weights shrunk toward `prior` and bounded to its sign. `offset` is added to each row's log odds."""
    true_labels = table["help"].to_numpy()
    sample_weights = table["weight"].to_numpy() * np.where(true_labels, REQUEST_WEIGHT, 1)

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds, deviation = matrix @ weights + offset, weights - prior
        value = sample_weights @ (np.logaddexp(0, log_odds) - true_labels * log_odds) + penalty @ deviation**2 / 2
        return value, matrix.T @ (sample_weights * (expit(log_odds) - true_labels)) + penalty * deviation

    bounds = [(0 if prior_value > 0 else None, 0 if prior_value < 0 else None) for prior_value in prior]
    return [round(float(weight), 2) for weight in minimize(compute_loss, prior, jac=True, bounds=bounds).x]


def fit_victim_weights(table: pl.DataFrame, weights: Weights) -> dict[str, float]:
    """Fit the victim cues on `table` and the invented posts with names, with the wording `weights` fixed."""
    named_examples = load_named_requests("varied").select("text", "help", weight=NAMED_WEIGHT)
    # These posts were written to test masking, and some of them offer help or report a resolved case.
    named_cues = extract_cue_features(named_examples["text"])
    named_examples = named_examples.filter(~(named_cues["offer"] | named_cues["resolved"]))
    non_requests = load_contact_non_requests("train").select("text", "help", weight=NAMED_WEIGHT)
    table = pl.concat([table.with_columns(text=mask_contacts(table["text"])), named_examples, non_requests])
    cue_table = extract_cue_features(table["text"])
    features = extract_victim_features(table["text"], cue_table)
    offset = compute_wording_log_odds(table["text"], cue_table, weights).to_numpy()
    prior, penalty = np.full(features.width, PRIOR_WEIGHT), np.full(features.width, CUE_PENALTY)
    fitted_weights = fit_logistic_regression(
        csr_array(features.to_numpy().astype(float)), table, prior, penalty, offset
    )
    return dict(zip(features.columns, fitted_weights, strict=True))


def fit_help_weights(table: pl.DataFrame, vocabulary: list[str]) -> Weights:
    """Fit a logistic regression with a ridge penalty around the prior, which is zero for n-grams."""
    features = extract_cue_features(table["text"]).with_columns(bias=True)
    ngram_values = extract_ngram_features(table["text"], vocabulary).with_columns(
        pl.col("gram").cast(pl.Enum(vocabulary)).to_physical()
    )
    ngram_matrix = csr_array(
        (ngram_values["value"], (ngram_values["text"], ngram_values["gram"])), shape=(table.height, len(vocabulary))
    )
    matrix = hstack([csr_array(features.to_numpy().astype(float)), ngram_matrix], format="csr")
    names = features.columns
    prior_signs = [-1 if name in NON_REQUEST_CUES else 0 if name in ("short", "long", "bias") else 1 for name in names]
    prior = PRIOR_WEIGHT * np.array(prior_signs + [0] * len(vocabulary))
    penalty = np.array([0 if name == "bias" else CUE_PENALTY for name in names] + [NGRAM_PENALTY] * len(vocabulary))
    fitted_weights = fit_logistic_regression(matrix, table, prior, penalty)
    return {
        "cues": dict(zip(names, fitted_weights, strict=False)),
        "grams": dict(zip(vocabulary, fitted_weights[len(names) :], strict=True)),
    }


def main() -> None:
    """Fit on all common n-grams, on the strongest `MAX_NGRAM_COUNT`, then on the victim cues; write the weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    table = load_help_examples(parser.parse_args().data)
    table = table.filter(has_trigger(table["text"]))
    initial_weights = fit_help_weights(
        table, select_common_ngrams(table.filter(pl.col("weight") > EVERYDAY_WEIGHT)["text"])
    )["grams"]
    weights = fit_help_weights(
        table, sorted(sorted(initial_weights, key=lambda ngram: -abs(initial_weights[ngram]))[:MAX_NGRAM_COUNT])
    )
    weights["cues"]["bias"] = round(weights["cues"]["bias"] + BIAS_OFFSET, 2)
    weights["victim_cues"] = fit_victim_weights(table, weights)
    WEIGHTS_PATH.write_text(json.dumps(weights, indent=0, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
