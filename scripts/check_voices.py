"""Measure help requests, the statement check and the lexicon: python -m scripts.check_voices DATA_FOLDER [--split S]

`test` gives the figures in docs/methods/voices.md. Work on `dev` only.
"""

import argparse
import tomllib
from pathlib import Path

import polars as pl
from sklearn.metrics import f1_score

from pipeline.core.label_values import POLARITIES
from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.features.concerns.algorithms.statement import match_statement
from pipeline.features.lexicon.algorithms.discovery import MIN_Z, compute_so_pmi, find_seed_occurrences
from pipeline.text.help_requests import is_help_request
from pipeline.text.lexicon import load_base_lexicon, load_default_seeds
from pipeline.text.lexicon_scoring import extract_sentiment_terms, score_texts
from scripts.labelled_posts import load_labelled_posts, load_source_texts


def predict_statement_pairs(data_directory: Path, split: str) -> pl.DataFrame:
    """Return the labelled concern-statement pairs of `split`, with the prediction `judged` and its `score`."""
    statements = tomllib.loads((ASSETS_DIRECTORY / "concerns" / "statements.toml").read_text(encoding="utf-8"))
    pairs = (
        pl.read_csv(ASSETS_DIRECTORY / "concerns" / "pairs.csv")
        .filter(split=split)
        .join(load_source_texts(data_directory), on=["file", "row", "part"], maintain_order="left")
        .with_columns(concern=pl.col("text").str.slice("start", pl.col("end") - pl.col("start")))
    )
    matches = [
        match_statement([[concern]], statements[name])[0]
        for concern, name in pairs.select("concern", "statement").rows()
    ]
    return pairs.with_columns(judged=pl.Series([result.answered for result in matches]))


def _format_precision_recall(expected: pl.Series, predicted: pl.Series) -> str:
    correct_count = int((expected & predicted).sum())
    totals = {"precision": int(predicted.sum()), "recall": int(expected.sum())}
    return ", ".join(f"{name} {correct_count / total:.2f} ({correct_count}/{total})" for name, total in totals.items())


def check_help(labelled_posts_table: pl.DataFrame) -> None:
    """Print the precision and recall of help detection on the flood posts."""
    flood_posts = labelled_posts_table.filter(domain="flood")
    flood_posts = flood_posts.with_columns(wanted=pl.col("kind") == "help", found=is_help_request(flood_posts["text"]))
    is_whole_post = pl.col("part").is_in(["post", "quoted"])
    for name, subset in (
        ("whole posts", flood_posts.filter(is_whole_post)),
        ("reposters' remarks", flood_posts.filter(~is_whole_post)),
        ("all", flood_posts),
    ):
        print(f"Help requests, {name} ({subset.height}): {_format_precision_recall(subset['wanted'], subset['found'])}")


def check_scoring(name: str, labelled_posts_table: pl.DataFrame) -> None:
    """Print the macro-F1 of the lexicon's polarity predictions."""
    probabilities = score_texts(labelled_posts_table["text"], load_base_lexicon()).select(
        f"p_{polarity}" for polarity in POLARITIES
    )
    predicted_labels = pl.Series(POLARITIES).gather(probabilities.to_numpy().argmax(1))
    print(
        f"Lexicon, {name} ({labelled_posts_table.height}): "
        f"macro-F1 {f1_score(labelled_posts_table['polarity'], predicted_labels, average='macro'):.2f}"
    )


def check_so_pmi(texts: pl.Series) -> None:
    """Print how often SO-PMI agrees with the lexicon on the polarity of its non-seed words."""
    seeds = load_default_seeds()
    occurrences = extract_sentiment_terms(texts, load_base_lexicon()).filter(
        ~pl.col("word").str.contains_any([seed for pair in seeds for seed in pair])
    )
    words = compute_so_pmi(occurrences.select("post", "word").unique(), find_seed_occurrences(texts, seeds), len(texts))
    significant_words = words.filter(pl.col("z").abs() >= MIN_Z, pl.col("z") * pl.col("so_pmi") > 0).join(
        load_base_lexicon(), on="word"
    )
    print(
        f"SO-PMI: {(significant_words['so_pmi'] * significant_words['value'] > 0).sum()} "
        f"of {significant_words.height} clear words agree with the lexicon"
    )


def main() -> None:
    """Run every check on the selected split."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    options = parser.parse_args()
    is_test = options.split == "test"
    labelled_posts_table = load_labelled_posts(options.data).filter(split="test" if is_test else "train")
    check_help(labelled_posts_table)
    pairs = predict_statement_pairs(options.data, options.split)
    correct_count = (pairs["judged"] == pairs["answered"]).sum()
    print(
        f"Statement check: {correct_count} of {pairs.height} right; "
        f"answered: {_format_precision_recall(pairs['answered'], pairs['judged'])}"
    )
    emotions = pl.read_csv(options.data / f"emotion_{'valid' if is_test else 'train'}.csv.gz").filter(
        pl.col("polarity") != ""
    )
    for table in (emotions, labelled_posts_table):
        for (domain,), subset in table.drop_nulls("polarity").group_by("domain", maintain_order=True):
            check_scoring(str(domain), subset)
    check_so_pmi(pl.read_csv(options.data / "emotion_train.csv.gz")["text"])


if __name__ == "__main__":
    main()
