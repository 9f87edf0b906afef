"""Measure the recognition of institutions by account name, with no verification column.

Usage: python -m scripts.evaluate_account_types [EXPORT ...]

An EXPORT is a file in which private accounts are already named 用户 plus a hexadecimal code, so that every other
author is an institution.
"""

import argparse
import tomllib
from pathlib import Path

import polars as pl

from pipeline.core.label_values import INSTITUTION_TYPES
from pipeline.core.paths import ASSETS_DIRECTORY
from pipeline.posts.importing.exports import read_exports
from pipeline.posts.importing.settings import ImportSettings
from pipeline.storage.spool import Spool
from pipeline.text.account_names import classify_account_names
from pipeline.text.account_types import classify_authors


def _evaluate_name_lists(file_name: str) -> None:
    lists = tomllib.loads((ASSETS_DIRECTORY / "voices" / file_name).read_text(encoding="utf-8"))
    expected = {name: group for group, names in lists.items() for name in names.split()}
    predicted = classify_account_names(pl.Series(list(expected)))
    institutions = {name for name, group in expected.items() if group in INSTITUTION_TYPES}
    recognised = institutions & predicted.keys()
    print(f"{file_name}: {len(institutions)} institutions, {len(expected) - len(institutions)} private names")
    print(f"precision {len(recognised) / len(predicted):.3f}, recall {len(recognised) / len(institutions):.3f}")
    print("false positives:", *sorted(predicted.keys() - institutions))
    print("false negatives:", *sorted(institutions - recognised))
    print("wrong type:", *sorted(name for name in recognised if predicted[name] != expected[name]))


def _evaluate_export(path: Path) -> None:
    with Spool() as spool:
        rows = read_exports([(path, path.name)], ImportSettings(), spool).collect_rows()
    rows = rows.with_columns(verified=pl.lit(None, pl.String))
    institutions = set(rows["author"].drop_nulls().filter(~rows["author"].drop_nulls().str.contains("^用户[0-9a-f]+$")))
    missed = institutions - set(classify_authors(rows.lazy())["author"])
    print(f"{path.name}: {len(institutions) - len(missed)} of {len(institutions)}; false negatives:", *sorted(missed))


def main() -> None:
    """Print precision and recall on the bundled name lists, and recall on each export."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", nargs="*", type=Path)
    exports = parser.parse_args().exports
    for file_name in ("development_names.toml", "held_out_names.toml"):
        _evaluate_name_lists(file_name)
    for path in exports:
        _evaluate_export(path)


if __name__ == "__main__":
    main()
