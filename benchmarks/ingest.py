"""The import alone: of one large file against `pandas.read_csv`, and of many small files."""

import json
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import polars as pl

from benchmarks.end_to_end import measure_command
from benchmarks.exports import write_export
from benchmarks.measure import Measurement, measure_seconds

ROW_COUNT = 1_000_000
SMALL_FILE_COUNT = 500
#: A few pages of search results.
SMALL_FILE_ROW_COUNT = 200


def _measure_import(workspace_directory: Path, *paths: Path) -> tuple[float, float, float]:
    """Run `analyze --until import`. Return the seconds of the command and of its import step, and the peak GB."""
    output_directory = workspace_directory.with_suffix(".out")
    seconds, peak_memory = measure_command(
        workspace_directory, "analyze", *paths, "--until", "import", "--out", output_directory
    )
    return seconds, json.loads((output_directory / "summary.json").read_bytes())["seconds"]["import"], peak_memory


def _write_slices(rows: pl.DataFrame, directory: Path, row_count: int) -> list[Path]:
    directory.mkdir()
    for index, part in enumerate(rows.iter_slices(row_count)):
        part.write_csv(directory / f"{index:04}.csv")
    return sorted(directory.iterdir())


def run_benchmark(directory: Path, seed: int = 3, text_directory: Path | None = None) -> Iterator[Measurement]:
    """Time the import of generated exports, with the texts of the exports in `text_directory` if it is given."""
    export_path = write_export(directory / "import.csv", ROW_COUNT, seed, text_directory)
    baseline_seconds = measure_seconds(lambda: pd.read_csv(export_path))
    _, step_seconds, peak_memory = _measure_import(directory / "large", export_path)
    yield Measurement(f"import {ROW_COUNT:,} CSV rows", step_seconds, baseline_seconds, "pandas.read_csv", 8)
    yield Measurement(f"import {ROW_COUNT:,} CSV rows: peak memory", peak_memory, unit="GB")

    rows = pl.read_csv(export_path, infer_schema=False, n_rows=SMALL_FILE_COUNT * SMALL_FILE_ROW_COUNT)
    one_file_seconds, many_files_seconds = (
        _measure_import(directory / f"{name}-home", *_write_slices(rows, directory / name, row_count))[0]
        for name, row_count in (("one", rows.height), ("many", SMALL_FILE_ROW_COUNT))
    )
    name = f"import {SMALL_FILE_COUNT} files of {SMALL_FILE_ROW_COUNT:,} rows, whole command"
    yield Measurement(name, many_files_seconds, one_file_seconds, "the same rows in one file", 2)
