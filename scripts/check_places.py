"""Score the locator, and cpca beside it, on 200 real flood posts and on the invented test sentences.

    pip install cpca
    python -m scripts.check_places DATA_FOLDER

assets/geo/checked_places.csv holds each post's file, 0-based row and model-labelled place; the texts stay in the data
folder. "No place" counts as an answer. cpca reads the same cleaned text, with the quoted post and check-in appended.
"""

import argparse
from pathlib import Path

import cpca
import polars as pl

from pipeline.core.admin_units import GEO_DIRECTORY, find_unit
from pipeline.core.paths import PROJECT_ROOT
from pipeline.features.geo.algorithms.locating import locate_posts
from pipeline.posts.importing.preparation import read_texts


def locate_with_cpca(texts: list[str]) -> pl.Series:
    """Return the prefecture adcode that cpca assigns to each text, or null."""

    def find_prefecture(adcode: object) -> str | None:
        code = str(adcode)
        matched_unit = find_unit(code) or find_unit(f"{code[:4]}00") or find_unit(f"{code[:2]}0000")
        return (matched_unit.prefecture or None) if matched_unit else None

    return pl.Series([find_prefecture(adcode) for adcode in cpca.transform(texts)["adcode"]], dtype=pl.String)


def print_accuracy(name: str, true_places: pl.Series, predicted_places: pl.Series, texts: list[str]) -> None:
    """Print how many of `true_places` the locator and cpca each match."""
    correct_count, cpca_correct_count = (
        true_places.eq_missing(predicted_places).sum(),
        true_places.eq_missing(locate_with_cpca(texts)).sum(),
    )
    print(f"{name}: {correct_count} of {len(true_places)} right; cpca {cpca_correct_count}")


def main() -> None:
    """Print the accuracy on each test file."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    for name in ("place_sentences.csv", "fresh_sentences.csv"):
        sentences = pl.read_csv(PROJECT_ROOT / "tests/pipeline/features/geo" / name, infer_schema=False)
        print_accuracy(name, sentences["place"], locate_posts(sentences["text"])["place"], sentences["text"].to_list())
    labels = pl.read_csv(GEO_DIRECTORY / "checked_places.csv", schema_overrides={"place": pl.String})
    for (file_name,), file_labels in labels.group_by("file", maintain_order=True):
        posts, rows = read_texts(data_directory / str(file_name), secret="check"), file_labels["row"]
        texts = posts[rows].select(pl.concat_str("text", "quoted", "checkin", separator=" ", ignore_nulls=True))
        print_accuracy(
            str(file_name), file_labels["place"], locate_posts(posts)["place"].gather(rows), texts.to_series().to_list()
        )


if __name__ == "__main__":
    main()
