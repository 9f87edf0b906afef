"""Replay the attention level of an export hour by hour, and check it against the outbreaks and the nights.

python -m scripts.replay_attention EXPORT... [--comments] [--out DIRECTORY]

Each hour uses only the posts and tolls dated up to it. Labels and concern groups come from the whole export.
"""

import argparse
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from pipeline.core.csv_format import encode_csv
from pipeline.features import registry
from pipeline.features.attention.queries import load_attention_history
from pipeline.features.attention.schema import ATTENTION_LEVELS, FACTORS
from pipeline.posts.importing.settings import ImportSettings
from pipeline.posts.schema import STAGES_STEP
from pipeline.storage.results import Results
from pipeline.storage.workspace import Workspace

EVENING_HOUR, LAST_NIGHT_HOUR = 22, 6


def count_overnight_falls(history: pl.DataFrame) -> tuple[int, int]:
    """Return the number of evenings above normal, and of those followed by a normal hour up to `LAST_NIGHT_HOUR`."""
    night_length = 24 - EVENING_HOUR + LAST_NIGHT_HOUR
    night_level = pl.col("level").reverse().rolling_min(night_length + 1, min_samples=1).reverse()
    evenings = history.with_columns(night_level=night_level).filter(
        pl.col("time").dt.hour() == EVENING_HOUR, pl.col("level") > 0
    )
    return len(evenings), len(evenings.filter(night_level=0))


def print_replay(results: Results) -> pl.DataFrame:
    """Print the level before and during each outbreak and the overnight falls, and return the history."""
    history, stages = load_attention_history(results), results.get(STAGES_STEP)
    outbreaks = (
        stages.read_table("stages").filter(pl.col("phase").is_in(["outbreak", "resurgence"])).to_dicts()
        if stages
        else []
    )
    for stage in outbreaks:
        earlier_levels = history.filter(pl.col("time") < stage["start"])["level"]
        levels = history.filter(pl.col("time").is_between(stage["start"], stage["end"] + timedelta(hours=1), "left"))
        before = ATTENTION_LEVELS[earlier_levels[-1]] if len(earlier_levels) else "no data"
        print(
            f"  {stage['phase']} {stage['start']:%Y-%m-%d %H:%M}: {before} -> {ATTENTION_LEVELS[max(levels['level'])]}"
        )
    evening_count, fall_count = count_overnight_falls(history)
    print(f"  fell to normal overnight after {fall_count} of {evening_count} evenings above normal")
    print(f"  final level: {ATTENTION_LEVELS[history['level'][-1]]}")
    return history


def main() -> None:
    """Analyse each export as its own event and print its replay."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exports", nargs="+", type=Path)
    parser.add_argument("--comments", action="store_true", help="as in `guanchao analyze`")
    parser.add_argument("--out", type=Path, help="an existing directory for one CSV file of hourly points per export")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory))
        for path in options.exports:
            event = workspace.create_event("replay")
            with path.open("rb") as content:
                event.add_source(path.name, content)
            event.save_settings(ImportSettings(None, None, None, options.comments))
            print(path.name)
            history = print_replay(registry.run_pipeline(workspace, event))
            if options.out:
                table = history.select("time", "posts", *FACTORS, "score", "level")
                (options.out / f"{path.name}.attention.csv").write_bytes(encode_csv(table))


if __name__ == "__main__":
    main()
