"""Measure the forecast on the series that pre-training left out, and print the tables of docs/methods/forecast.md.

python -m scripts.evaluate_forecast hourly_series.csv.gz [--part test] [--export EXPORT.csv]
"""

import argparse
import tempfile
from pathlib import Path

import polars as pl

from pipeline.features import registry
from pipeline.features.forecast.algorithms.result_tables import (
    ForecastTables,
    build_forecast_tables,
    compute_error_metrics,
    concat_forecast_tables,
)
from pipeline.features.forecast.schema import FORECAST_STEP
from pipeline.features.forecast.series_files import read_count_series
from pipeline.features.forecast.settings import ForecastSettings
from pipeline.storage.workspace import Workspace
from scripts.forecast_examples import assign_split


def build_error_table(backtest: pl.DataFrame) -> pl.DataFrame:
    """Return all one-hour metrics per model, with the relative errors at 6 and 24 hours."""
    metrics = compute_error_metrics(backtest)
    table = metrics.filter(horizon=1).drop("horizon")
    for horizon in (6, 24):
        horizon_errors = metrics.filter(horizon=horizon).select(
            "model", pl.col("relative").alias(f"relative_{horizon}h")
        )
        table = table.join(horizon_errors, on="model", how="left", maintain_order="left")
    return table


def build_reliability_table(tables: ForecastTables, name: str, horizon_hours: int) -> pl.DataFrame:
    """Return the predicted probability and observed frequency of crossing the blue threshold, by probability bin."""
    future_maximum = pl.col("count").rolling_max(horizon_hours).shift(-horizon_hours).over("series")
    outcomes = (
        tables["status"].select(chance=f"{name}_blue", crossed=future_maximum >= pl.col("line_blue")).drop_nulls()
    )
    probability_bins = outcomes.group_by(band=(pl.col("chance") * 5).floor().clip(0, 4) / 5)
    return probability_bins.agg(pl.len(), pl.col("chance", "crossed").mean()).sort("band")


def main() -> None:
    """Print the error, coverage, reliability and warning tables."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("series", type=Path)
    parser.add_argument("--part", choices=["test", "development"], default="test")
    parser.add_argument("--export", type=Path, help="also analyse this Weibo export, and print its record")
    arguments = parser.parse_args()
    pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3, tbl_formatting="ASCII_MARKDOWN")

    series = [
        hourly_series
        for hourly_series in read_count_series(arguments.series)
        if assign_split(hourly_series.name) == arguments.part
    ]
    tables = concat_forecast_tables(
        build_forecast_tables(hourly_series, ForecastSettings()) for hourly_series in series
    )
    print(f"{len(series)} series, default settings", build_error_table(tables["backtest"]), sep="\n")
    print(
        "Coverage by horizon",
        compute_error_metrics(tables["backtest"]).filter(model="default")["coverage"].round(2).to_list(),
    )
    print(
        "Chances within 6 and 24 hours",
        build_reliability_table(tables, "soon", 6),
        build_reliability_table(tables, "later", 24),
        sep="\n",
    )
    print(tables["tally"].group_by("level").agg(pl.col("crossings", "warned", "warnings", "false").sum()).sort("level"))
    paper_tables = concat_forecast_tables(
        build_forecast_tables(hourly_series, ForecastSettings(window=4, adapt=False)) for hourly_series in series
    )
    print("The paper's window, without adaptation", build_error_table(paper_tables["backtest"]), sep="\n")

    if arguments.export:
        with tempfile.TemporaryDirectory() as workspace_directory, arguments.export.open("rb") as content:
            workspace = Workspace(Path(workspace_directory))
            event = workspace.create_event(arguments.export.stem)
            event.add_source(arguments.export.name, content)
            backtest = registry.run_pipeline(workspace, event, ["forecast"])[FORECAST_STEP].read_table("backtest")
            for (name,), rows in backtest.group_by("series", maintain_order=True):
                print(f"{arguments.export.name}: {name}", build_error_table(rows), sep="\n")


if __name__ == "__main__":
    main()
