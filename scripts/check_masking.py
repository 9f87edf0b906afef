"""Measure name recall on invented help posts, and how many real posts masking changes.

    python -m scripts.check_masking [DATA_DIRECTORY] [--show]

In the labelled files, {} encloses a contact's name, 〖〗 a victim's or missing person's, and <> a span that must be
retained. A name counts as masked only if none of its characters remains.
`--show` prints the misses and every masked span of the real posts.
"""

import argparse
import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

import polars as pl

from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.text.cleaning import convert_to_simplified
from pipeline.text.masking import MASK, mask_contacts

LABEL_KINDS = {"{": "contacts", "〖": "victims", "<": "public_spans"}
#: Text column by file. The rules were adjusted on the first group only.
DEVELOPMENT_FILES = {
    "henan_flood_2021.json": "content",
    "typhoon_mangkhut_2018.csv": "微博正文",
    "unlabelled.csv.gz": "text",
    "beijing_rain_2020.csv": "content",
    "bangkok_2023.csv.gz": "text",
    "restaurant_crisis_2025.csv": "content",
    "brand_search_2024.csv": "微博正文",
    "polarity_2018.csv.gz": "text",
}
HELD_OUT_FILES = {
    "emotion_train.csv.gz": "text",
    "emotion_valid.csv.gz": "text",
}


def find_masked_spans(original: str, masked: str) -> Iterator[tuple[int, int]]:
    """Yield the `(start, end)` spans of `original` that are replaced in `masked`."""
    matcher = SequenceMatcher(None, original, re.sub(MASK, "\0", masked), autojunk=False)
    yield from ((start, end) for operation, start, end, _, _ in matcher.get_opcodes() if operation != "equal")


def measure_recall(path: Path, show_misses: bool = False) -> dict[str, int]:
    """Return the total and correct span counts, by label type, of the labelled file at `path`."""
    lines = path.read_text(encoding="utf-8").splitlines()
    originals = [re.sub("[{}<>〖〗]", "", line) for line in lines]
    counts = Counter(posts=len(lines))
    for line, original, masked in zip(lines, originals, mask_contacts(pl.Series(originals)), strict=True):
        indices = {index for span in find_masked_spans(original, masked) for index in range(*span)}
        for label_index, label in enumerate(re.finditer("[{<〖](.+?)[}>〗]", line)):
            start = label.start() - 2 * label_index
            span = {start + offset for offset, character in enumerate(label[1]) if character != " "}
            label_type = LABEL_KINDS[label[0][0]]
            is_correct = not span & indices if label_type == "public_spans" else span <= indices
            counts[label_type] += 1
            counts[f"{label_type}_correct"] += is_correct
            if show_misses and not is_correct:
                print(label[0], masked)
    return dict(sorted(counts.items()))


def report_changes(path: Path, column: str, show_spans: bool) -> None:
    """Print how many distinct texts in `column` are changed by masking."""
    table = pl.read_json(path) if path.suffix == ".json" else pl.read_csv(path, infer_schema=False)
    originals = convert_to_simplified(table[column].drop_nulls().unique(maintain_order=True))
    pairs = pl.DataFrame({"original": originals, "masked": mask_contacts(originals)})
    changed = pairs.filter(pl.col("original") != pl.col("masked"))
    print(
        f"{path.name}: {changed.height} of {pairs.height} distinct posts changed ({changed.height / pairs.height:.2%})"
    )
    for original, masked in changed.iter_rows() if show_spans else ():
        for start, end in find_masked_spans(original, masked):
            print(f"  {original[max(0, start - 5) : start]}{{{original[start:end]}}}{original[end : end + 4]}")


def main() -> None:
    """Print recall on the labelled files and, given a data directory, the changes to real posts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, nargs="?")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    for path in sorted((ASSETS_DIRECTORY / "privacy").glob("help_posts_*.txt")):
        print(path.name, measure_recall(path, arguments.show))
    if arguments.data_directory:
        for name, column in (DEVELOPMENT_FILES | HELD_OUT_FILES).items():
            report_changes(arguments.data_directory / name, column, arguments.show)


if __name__ == "__main__":
    main()
